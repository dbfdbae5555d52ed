"""librosa in place of Marsyas: how well the two agree, and the music data with its features."""

from dataclasses import replace

import pandas as pd
from sklearn.preprocessing import StandardScaler

from malr_utils.data import gtzan
from malr_utils.data.registry import fetch
from malr_utils.data.turk import TurkData, load_music

BLOCKS = ("librosa", "marsyas_same_clips", "librosa_and_marsyas")  # of Table 3


def music_blocks(ours: pd.DataFrame) -> dict[str, TurkData]:
    """The music data for each of `BLOCKS`, given our features by clip. Nothing is scaled."""
    marsyas = marsyas_features(ours.columns)
    gaps_filled = pd.concat([ours, marsyas.drop(index=ours.index)])
    tables = ours, marsyas.loc[ours.index], gaps_filled
    return {name: _music_with(table) for name, table in zip(BLOCKS, tables, strict=True)}


def kaggle_music() -> TurkData:
    """The music data with Andrada Olteanu's 57 features, standardised: some run to millions."""
    table = pd.read_csv(fetch("gtzan/features_30_sec.csv"), index_col="filename")
    features = table.drop(columns=["length", "label"])
    music = _music_with(features.rename(index=lambda name: name.removesuffix(".wav")))
    scaler = StandardScaler().set_output(transform="pandas").fit(music.train)
    return replace(music, train=scaler.transform(music.train), test=scaler.transform(music.test))


def marsyas_features(names: pd.Index) -> pd.DataFrame:
    """The authors' features of all 1,000 clips, under our 124 `names`."""
    music = load_music()
    return pd.concat([music.train, music.test]).set_axis(names, axis=1)


def sample_features(upsampling: str = "linear") -> tuple[pd.DataFrame, pd.DataFrame]:
    """Our features of the 100-clip sample, and the authors' under the same names."""
    from malr_utils.features.audio_batch import extract_features  # librosa is slow to load

    ours = extract_features(gtzan.sample_clips(), upsampling)
    return ours, marsyas_features(ours.columns).loc[ours.index]


def rank_agreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation over the clips, for each column of `ours`."""
    spearman = ours.corrwith(theirs[ours.columns], method="spearman")
    return spearman.rename_axis("feature").reset_index(name="spearman")


def audio_agreement(upsampling: str = "linear") -> pd.DataFrame:
    """Each feature's rank correlation with Marsyas's, on the 100-clip sample."""
    return rank_agreement(*sample_features(upsampling))


def check_split(music: TurkData, clips: pd.Index) -> None:
    """Raise unless `clips` leave something to train on and something to test on."""
    n_train, n_test = (part.index.isin(clips).sum() for part in (music.train, music.test))
    if n_train < 2 or n_test < 1:
        raise ValueError(
            f"Too few usable clips: {n_train} of the paper's training set and {n_test} of its "
            "test set. At least 2 and 1 are needed."
        )


def _music_with(features: pd.DataFrame) -> TurkData:
    """The paper's split and answers, cut to the clips in `features`."""
    music = load_music()
    check_split(music, features.index)
    in_train, in_test = (part.index.isin(features.index) for part in (music.train, music.test))
    train, test = features.loc[music.train.index[in_train]], features.loc[music.test.index[in_test]]
    gold = music.train_gold[in_train], music.test_gold[in_test]
    return TurkData(train, test, *gold, music.answers[in_train], music.paper)
