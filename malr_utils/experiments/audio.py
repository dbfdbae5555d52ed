"""The music experiment's data with librosa features in place of Marsyas's."""

import pandas as pd
from sklearn.preprocessing import StandardScaler

from malr_utils.data.registry import fetch
from malr_utils.data.turk import TurkData, load_music


def kaggle_music() -> TurkData:
    """The paper's split and answers, with Andrada Olteanu's 57 librosa features of every clip."""
    table = pd.read_csv(fetch("gtzan/features_30_sec.csv"), index_col="filename")
    features = table.drop(columns=["length", "label"])
    return _music_with(features.rename(index=lambda name: name.removesuffix(".wav")))


def _music_with(features: pd.DataFrame) -> TurkData:
    """The paper's data cut to the clips in `features`, standardised on the training clips."""
    music = load_music()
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
