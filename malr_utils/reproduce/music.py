"""Our librosa features for Table 3: from GTZAN's archive, from a folder, or as stored."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from malr_utils import results
from malr_utils.data import gtzan as audio_files
from malr_utils.data.registry import DataUnavailable
from malr_utils.data.turk import load_music
from malr_utils.experiments.audio import check_split
from malr_utils.files import data_dir
from malr_utils.reproduce.store import Skipped, Store

logger = logging.getLogger(__name__)
STORED = "stored"
TABLE = "librosa_features"
N_FEATURES = 124
FLOAT_FORMAT = "%.6g"  # processors agree to about 11 digits
LAST_DIGIT = 1e-5  # the most that one step of the sixth digit can be, as a share of the value


def check_source(source: str | None) -> None:
    """Raise at once if `source` is a folder that could not give a result. Reads no audio."""
    if source and source not in (audio_files.FULL, STORED):
        check_split(load_music(), pd.Index(list(audio_files.find_clips(source))))


def librosa_features(gtzan: str | None, store: Store) -> pd.DataFrame:
    """The features of the audio that `gtzan` names. With no audio, the stored table stays."""
    if clips := _find_audio(gtzan):
        features = _from_audio(clips, _stored_if_sound(store), gtzan in (None, audio_files.FULL))
        table = features.reset_index()
        table.attrs["data"] = {f"{len(clips):,} clips of GTZAN": audio_files.checksum(clips)}
        return table
    if not (folder := _stored_folder(store)):
        raise Skipped("needs GTZAN= or --gtzan")
    note = f"used those of the {len(_read(folder)):,} clips stored in {folder / TABLE}.csv"
    print(f"No audio was analysed for Table 3's librosa features: {note}.", flush=True)
    why = "" if gtzan == STORED else "GTZAN's archive could not be had; "
    raise Skipped(why + note, keep_from=folder)


def _find_audio(source: str | None) -> audio_files.Clips | None:
    """The clips of the chosen source. With no choice: the archive's, if it can be had."""
    if source == STORED:
        return None
    if source and source != audio_files.FULL:
        return audio_files.find_clips(source)
    if not any(archive.is_at_hand() for archive in audio_files.ARCHIVES):
        print(
            f"Fetching GTZAN's audio: a download of 1.2 GB, and 2.6 GB in {data_dir()}.\n"
            "To do without it, stop this run and give GTZAN=stored (or --gtzan stored).",
            flush=True,
        )
    try:
        return audio_files.find_clips(audio_files.fetch_full())
    except DataUnavailable as error:
        if source:  # asked for by name
            raise
        print(error.cause, flush=True)
        return None


def _from_audio(clips: audio_files.Clips, stored: pd.DataFrame, is_archive: bool) -> pd.DataFrame:
    from malr_utils.features.audio_batch import extract_features  # librosa is slow to load

    features = extract_features(clips)
    check_split(load_music(), features.index)
    stored = stored.reindex(columns=features.columns)
    # A value on the edge of rounding must not change the file from one processor to the next.
    earlier = stored.reindex(features.index)
    features = features.mask(np.isclose(features, earlier, rtol=LAST_DIGIT, atol=0), earlier)
    if is_archive:  # one public archive has a corrupt clip
        unusable = stored.loc[stored.index.isin(clips) & ~stored.index.isin(features.index)]
        if len(unusable):
            logger.warning("Used the stored features of %s.", ", ".join(unusable.index))
            features = pd.concat([features, unusable]).sort_index()
    if len(features) < audio_files.N_CLIPS:
        logger.warning("Only %d of GTZAN's 1,000 clips are there and usable.", len(features))
    if lost := len(stored.index.difference(features.index)):
        logger.warning("This run's %s.csv lacks %d clips that the stored one has.", TABLE, lost)
    return features


def _stored_if_sound(store: Store) -> pd.DataFrame:
    """The stored features, or no rows: a run from audio is how a damaged table is rebuilt."""
    try:
        if folder := _stored_folder(store):
            return _read(folder)
    except results.Damaged as error:
        logger.warning("Not used: %s", error)
    return pd.DataFrame(dtype=float)


def _stored_folder(store: Store) -> Path | None:
    """`results/` goes first: a run into another folder leaves a copy there, which may be stale."""
    folders = [results.results_dir(), *store.folders()]
    return next((folder for folder in folders if (folder / f"{TABLE}.csv").is_file()), None)


def _read(folder: Path) -> pd.DataFrame:
    features = results.load(TABLE, folder).set_index("item").apply(pd.to_numeric, errors="coerce")
    music = load_music()
    is_sound = (
        features.shape[1] == N_FEATURES
        and np.isfinite(features.to_numpy()).all()
        and features.index.is_unique
        and features.index.isin([*music.train.index, *music.test.index]).all()
    )
    if not is_sound:
        fault = f"each row needs a clip of its own and {N_FEATURES} numbers"
        raise results.Damaged(folder / f"{TABLE}.csv", fault, "rebuild it with --gtzan")
    return features
