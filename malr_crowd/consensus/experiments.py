"""How well `CrowdClassifier` does, with the same defaults everywhere. Gold only scores it."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from malr_crowd import CrowdClassifier
from malr_crowd.consensus.datasets import load_crowd
from malr_crowd.consensus.text import tfidf
from malr_utils import Answers
from malr_utils.data.turk import load_music, load_sentiment
from malr_utils.experiments.simulation import generator
from malr_utils.simulate import mixed_crowd

SIMULATED_CROWDS = [(800, 80, 2, 5), (500, 60, 3, 4), (1000, 100, 10, 5)]  # as in `mixed_crowd`


def assess(model: CrowdClassifier, gold: np.ndarray, accuracy: np.ndarray) -> dict[str, float]:
    """The consensus, its confidence, and the coverage of the annotators' true `accuracy`."""
    right, table = model.consensus_ == gold, model.annotators_
    covered = (table["low"] <= accuracy) & (accuracy <= table["high"])
    tenth = np.minimum((10 * model.confidence_).astype(int), 9)
    return {
        "consensus_acc": 100 * right.mean(),
        "mean_confidence": 100 * model.confidence_.mean(),
        "calibration_error": 100
        * np.abs(np.bincount(tenth, model.confidence_ - right)).sum()
        / len(right),
        "error_auc": 100 * roc_auc_score(right, model.confidence_),
        "coverage": 100 * covered[table["n_answers"] > 0].mean(),
    }


def assess_on_gold(model: CrowdClassifier, answers: Answers, gold: pd.Series) -> dict[str, float]:
    """`assess` on real data, where an annotator's true accuracy is their agreement with gold."""
    right = answers.classes[answers.label] == gold.to_numpy()[answers.item]
    return assess(model, gold.to_numpy(), answers.mean_by_annotator(right))


def real_crowds() -> pd.DataFrame:
    music, sentiment, words = load_music(), load_sentiment(), tfidf()
    text = words.fit_transform(sentiment.train["text"]), words.transform(sentiment.test["text"])
    rows = []
    for dataset, features, data, (train, test) in [
        ("music", "marsyas", music, (music.train, music.test)),
        ("sentiment", "tfidf", sentiment, text),
    ]:
        model = CrowdClassifier().fit(train, data.answers)
        rows.append(
            {"dataset": dataset, "features": features}
            | assess_on_gold(model, data.answers, data.train_gold)
            | {"train_acc": 100 * model.score(train, data.train_gold)}
            | {"test_acc": 100 * model.score(test, data.test_gold)}
        )
    for dataset, (answers, gold) in {
        "music": (music.answers, music.train_gold),
        "sentiment": (sentiment.answers, sentiment.train_gold),
        "bluebird": load_crowd("bluebird"),
        "rte": load_crowd("rte"),
    }.items():
        model = CrowdClassifier().fit(None, answers)
        rows.append({"dataset": dataset, "features": "none"} | assess_on_gold(model, answers, gold))
    return pd.DataFrame(rows)


def simulated_crowds(repeats: int = 20) -> pd.DataFrame:
    rows = []
    for shape in SIMULATED_CROWDS:
        for repeat in range(repeats):
            answers, truth, accuracy = mixed_crowd(*shape, generator("crowd", shape, repeat))
            name = {"dataset": f"simulated, {shape[2]} classes", "features": "none"}
            rows.append(name | assess(CrowdClassifier().fit(None, answers), truth, accuracy))
    return pd.DataFrame(rows).groupby(["dataset", "features"], sort=False).mean().reset_index()
