"""Our librosa features for Table 3: from GTZAN's archive, from a folder, or as stored."""

import logging
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from malr_crowd.commands.pipeline.run import Reproduction
from malr_utils import results
from malr_utils.data import DataUnavailable, gtzan
from malr_utils.data.turk import load_music
from malr_utils.experiments.audio import check_split
from malr_utils.files import data_dir

logger = logging.getLogger(__name__)
STORED = "stored"
TABLE = "librosa_features"
N_FEATURES = 124
FLOAT_FORMAT = "%.6g"  # processors agree to about 11 digits
LAST_DIGIT = 1e-5  # the most that one step of the sixth digit can be, as a share of the value


def check_source(source: str | None) -> None:
    """Raise at once if `source` is a folder that could not give a result. Reads no audio."""
    if source not in (None, gtzan.FULL, STORED):
        clips = gtzan.find_clips(str(source))
        check_split(load_music(), pd.Index(list(clips)))


def librosa_features(run: Reproduction) -> pd.DataFrame | None:
    """Write the run's table of features, and return it as written: Table 3 starts from that."""
    if clips := _find_audio(run):
        features = _from_audio(run, clips)
        run.recomputed.append(f"The librosa features of {len(features):,} clips, from the audio")
    elif path := _stored_path(run):
        features = _read(path)
        note = f"used those of the {len(features):,} clips stored in {path}"
        print(f"No audio was analysed for Table 3's librosa features: {note}.", flush=True)
        why = "" if run.gtzan == STORED else "GTZAN's archive could not be had; "
        run.not_recomputed.append(f"The librosa features: {why}{note}")
    else:
        run.not_recomputed.append("Table 3, music (librosa): needs GTZAN= or --gtzan")
        return None
    results.save(features.reset_index(), TABLE, run.folder, FLOAT_FORMAT)
    return _read(run.folder / f"{TABLE}.csv")


def _find_audio(run: Reproduction) -> gtzan.Clips | None:
    """The clips of the chosen source. With no choice: the archive's, if it can be had."""
    if run.gtzan == STORED:
        return None
    if run.gtzan and run.gtzan != gtzan.FULL:
        return gtzan.find_clips(run.gtzan)
    if not any(archive.is_at_hand() for archive in gtzan.ARCHIVES):
        print(
            f"Fetching GTZAN's audio: a download of 1.2 GB, and 2.6 GB in {data_dir()}.\n"
            "To do without it, stop this run and give GTZAN=stored (or --gtzan stored).",
            flush=True,
        )
    try:
        return gtzan.find_clips(gtzan.fetch_full())
    except DataUnavailable as error:
        if run.gtzan:  # asked for by name
            raise
        causes = [line for line in str(error).splitlines() if line.startswith("Could not get")]
        print(*causes, sep="\n", flush=True)
        return None


def _from_audio(run: Reproduction, clips: gtzan.Clips) -> pd.DataFrame:
    from malr_utils.features.audio_batch import extract_features  # librosa is slow to load

    features = extract_features(clips)
    check_split(load_music(), features.index)
    stored = _stored_if_sound(run).reindex(columns=features.columns)
    # A value on the edge of rounding must not change the file from one processor to the next.
    earlier = stored.reindex(features.index)
    features = features.mask(np.isclose(features, earlier, rtol=LAST_DIGIT, atol=0), earlier)
    if run.gtzan in (None, gtzan.FULL):  # one public archive has a corrupt clip
        unusable = stored.loc[stored.index.isin(clips) & ~stored.index.isin(features.index)]
        if len(unusable):
            logger.warning("Used the stored features of %s.", ", ".join(unusable.index))
            features = pd.concat([features, unusable]).sort_index()
    if len(features) < gtzan.N_CLIPS:
        logger.warning("Only %d of GTZAN's 1,000 clips are there and usable.", len(features))
    if lost := len(stored.index.difference(features.index)):
        logger.warning("This run's %s.csv lacks %d clips that the stored one has.", TABLE, lost)
    return features


def _stored_if_sound(run: Reproduction) -> pd.DataFrame:
    """The stored features, or no rows: a run from audio is how a damaged table is rebuilt."""
    try:
        if path := _stored_path(run):
            return _read(path)
    except ValueError as error:
        logger.warning("Not used: %s", error)
    return pd.DataFrame(dtype=float)


def _stored_path(run: Reproduction) -> Path | None:
    """The table in `results/`, else an earlier run's, else the copy that a wheel carries."""
    folders = [results.results_dir(), *run.earlier, Path(str(files("malr_utils.data")))]
    return next(filter(Path.is_file, (folder / f"{TABLE}.csv" for folder in folders)), None)


def _read(path: Path) -> pd.DataFrame:
    table = results.load(TABLE, path.parent)
    features = table.set_index(table.columns[0]).apply(pd.to_numeric, errors="coerce")
    music = load_music()
    is_sound = (
        features.shape[1] == N_FEATURES
        and np.isfinite(features.to_numpy()).all()
        and features.index.is_unique
        and features.index.isin([*music.train.index, *music.test.index]).all()
    )
    if not is_sound:
        raise ValueError(
            f"{path} is damaged: each row needs a clip of its own and {N_FEATURES} numbers. "
            "Restore it, or rebuild it with --gtzan."
        )
    return features
