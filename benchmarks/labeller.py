"""`Labeller` on the two test sets: what it expects without gold, and what it scores."""

from importlib.util import find_spec

import numpy as np
import pandas as pd

from malr_crowd import Labeller
from malr_utils import Answers
from malr_utils.data.turk import load_music, load_sentiment

ENCODER = "intfloat/e5-small-v2"
Items = pd.Series | pd.DataFrame


def assess(
    labeller: Labeller, train: Items, answers: Answers, test: Items, gold: pd.Series
) -> dict[str, float]:
    labels = labeller.fit(train, answers).label(test)
    right, confidence = labels["label"] == gold.to_numpy(), labels["confidence"]
    tenth = np.minimum((10 * confidence).astype(int), 9)
    return {
        "estimate": 100 * labeller.unseen_accuracy_,
        "test_acc": 100 * right.mean(),
        "guessing": 100 * labeller.baseline_accuracy_,
        "mean_confidence": 100 * confidence.mean(),
        "calibration_error": 100 * np.abs(np.bincount(tenth, confidence - right)).sum() / len(gold),
    }


def run() -> pd.DataFrame:
    music, sentiment = load_music(), load_sentiment()
    train, test = sentiment.train["text"], sentiment.test["text"]
    shuffled = [t.sample(frac=1, random_state=0).set_axis(t.index) for t in (train, test)]
    cases = {
        "music": (Labeller(), music.train, music.answers, music.test, music.test_gold),
        "sentiment": (Labeller(), train, sentiment.answers, test, sentiment.test_gold),
        "sentiment, shuffled": (
            Labeller(),
            shuffled[0],
            sentiment.answers,
            shuffled[1],
            sentiment.test_gold,
        ),
    }
    if find_spec("sentence_transformers"):
        cases["sentiment, encoder"] = Labeller(embed=ENCODER, verbose=True), *cases["sentiment"][1:]
    else:
        print("The encoder is not installed, so its row is left out.")
    return pd.DataFrame.from_dict({name: assess(*case) for name, case in cases.items()}, "index")
