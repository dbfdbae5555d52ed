"""librosa in place of Marsyas: how well the two agree, and the music data with its features."""

import logging

import pandas as pd
from sklearn.preprocessing import StandardScaler

from malr_utils.data import gtzan
from malr_utils.data.registry import fetch
from malr_utils.data.turk import TurkData, load_music

logger = logging.getLogger(__name__)


def kaggle_music() -> TurkData:
    """The paper's split and answers, with Andrada Olteanu's 57 librosa features of every clip."""
    table = pd.read_csv(fetch("gtzan/features_30_sec.csv"), index_col="filename")
    features = table.drop(columns=["length", "label"])
    return _music_with(features.rename(index=lambda name: name.removesuffix(".wav")))


def librosa_music(source: str) -> TurkData:
    """The paper's split and answers, with our 124 features of the usable clips of `source`.

    `source` is "full", to download all of GTZAN, or a folder.
    """
    check_source(source)
    features = _extract(gtzan.find_clips(gtzan.fetch_full() if source == gtzan.FULL else source))
    if len(features) < gtzan.N_CLIPS:
        logger.warning("Only %d of GTZAN's 1,000 clips are there and usable.", len(features))
    return _music_with(features)


def check_source(source: str) -> None:
    """Raise at once if `source` is a folder that could not give a result. Reads no audio."""
    if source != gtzan.FULL:
        _check_split(load_music(), pd.Index(list(gtzan.find_clips(source))))


def sample_features(upsampling: str = "linear") -> tuple[pd.DataFrame, pd.DataFrame]:
    """Our features of the 100-clip sample, and the authors' under the same names."""
    ours = _extract(gtzan.sample_clips(), upsampling)
    music = load_music()
    return ours, pd.concat([music.train, music.test]).loc[ours.index].set_axis(ours.columns, axis=1)


def rank_agreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation over the clips, for each column of `ours`."""
    spearman = ours.corrwith(theirs[ours.columns], method="spearman")
    return spearman.rename_axis("feature").reset_index(name="spearman")


def audio_agreement(upsampling: str = "linear") -> pd.DataFrame:
    """Each feature's rank correlation with Marsyas's, on the 100-clip sample."""
    return rank_agreement(*sample_features(upsampling))


def _extract(clips: gtzan.Clips, upsampling: str = "linear") -> pd.DataFrame:
    from malr_utils.features.audio_batch import extract_features  # librosa is slow to load

    return extract_features(clips, upsampling)


def _check_split(music: TurkData, clips: pd.Index) -> None:
    n_train, n_test = (part.index.isin(clips).sum() for part in (music.train, music.test))
    if n_train < 2 or n_test < 1:
        raise ValueError(
            f"Too few usable clips: {n_train} of the paper's training set and {n_test} of its "
            "test set. At least 2 and 1 are needed."
        )


def _music_with(features: pd.DataFrame) -> TurkData:
    """The paper's data cut to the clips in `features`, standardised on the training clips."""
    music = load_music()
    _check_split(music, features.index)
    in_train, in_test = (part.index.isin(features.index) for part in (music.train, music.test))
    train, test = features.loc[music.train.index[in_train]], features.loc[music.test.index[in_test]]
    scaler = StandardScaler().set_output(transform="pandas").fit(train)
    return TurkData(
        scaler.transform(train),
        scaler.transform(test),
        music.train_gold[in_train],
        music.test_gold[in_test],
        music.answers[in_train],
    )
