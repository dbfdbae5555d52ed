"""Features of many clips: in parallel, kept clip by clip, and past any file that is unusable."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from malr_utils import cache
from malr_utils.features import audio
from malr_utils.files import data_dir, sha256
from malr_utils.messages import progress

logger = logging.getLogger(__name__)
WHOLE_SECONDS = 29  # GTZAN's clips last 30 s, give or take a fraction


def extract_features(
    clips: Mapping[str, Sequence[Path]], upsampling: str = "linear"
) -> pd.DataFrame:
    """Clips × 124, each from the first usable one of its files. A clip with none has no row."""
    jobs = (delayed(_first_usable)(files, upsampling) for files in clips.values())
    # Threads: the work is in numpy, and each process would have to load librosa again.
    done = Parallel(n_jobs=-1, prefer="threads", return_as="generator")(jobs)
    outcomes = list(progress(done, "Audio features", total=len(clips), unit="clip"))
    rows = {}
    for clip, (features, faults) in zip(clips, outcomes, strict=True):
        for fault in faults:  # only now, so that the bar does not run over them
            logger.warning(fault)
        if features is not None:
            rows[clip] = features
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="item"), audio.FEATURES)


def _first_usable(files: Sequence[Path], upsampling: str) -> tuple[pd.Series | None, list[str]]:
    folder, faults = data_dir() / "features" / "audio", []
    for path in files:
        try:
            content = sha256(path)
        except OSError as error:
            faults.append(f"Skipped {path}: {error.strerror}")
            continue
        entry = cache.entry(folder, content, upsampling, source=audio.__file__)
        try:
            features, seconds = cache.cached(entry, partial(audio.analyse, path, upsampling))
        except ValueError as error:
            faults.append(f"Skipped {path}: {error}")
            continue
        if seconds < WHOLE_SECONDS:
            faults.append(f"Used {path}, though it has only {seconds:.1f} s of a 30 s clip")
        return features, faults
    return None, faults
