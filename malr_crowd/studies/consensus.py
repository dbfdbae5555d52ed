"""How well `CrowdClassifier` does, with the same defaults everywhere. Gold only scores it."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.labelling.text import tfidf
from malr_crowd.studies.crowds import (
    FAMILIES,
    PUBLISHED,
    TWELVE,
    blurred_classes,
    blurred_grades,
    load_crowd,
    mixed_crowd,
)
from malr_crowd.studies.held_out import held_out_crowds
from malr_crowd.studies.scores import (
    agreement_with_gold,
    score_intervals,
    score_labels,
)
from malr_utils.answers import Answers
from malr_utils.data.turk import load_music, load_sentiment
from malr_utils.experiments.simulation import generator
from malr_utils.tabular import locate

SIMULATED_CROWDS = [(800, 80, 2, 5), (500, 60, 3, 4), (1000, 100, 10, 5)]  # as in `mixed_crowd`
VARIED_CROWDS = {
    "20 classes": partial(blurred_classes, 1000, 60, 4, [0.05] * 20),
    "5 ordered grades": partial(blurred_grades, 1000, 100, 6, 5),
    "3 experts": partial(blurred_classes, 300, 3, 3, [0.5, 0.3, 0.2]),
    "sparse workers": partial(blurred_classes, 1000, 800, 3, [0.25] * 4),
    "a 10% class": partial(blurred_classes, 2000, 100, 3, [0.9, 0.1]),
}


def assess(
    model: CrowdClassifier, answers: Answers, truth: np.ndarray, accuracy: np.ndarray | None = None
) -> dict[str, float]:
    """The annotators' true `accuracy` is by default their agreement with `truth`."""
    accuracy = agreement_with_gold(answers, truth) if accuracy is None else accuracy
    labels = score_labels(answers, model.consensus_proba_, truth)
    return labels | score_intervals(model.annotators_, accuracy)


def assess_on_gold(model: CrowdClassifier, answers: Answers, gold: pd.Series) -> dict[str, float]:
    """`assess`, given each item's gold label by name, or NaN."""
    return assess(model, answers.with_classes(model.classes_), locate(gold, model.classes_))


def with_features(random_state: int = 0) -> pd.DataFrame:
    music, sentiment, words = load_music(), load_sentiment(), tfidf()
    text = words.fit_transform(sentiment.train["text"]), words.transform(sentiment.test["text"])
    rows = []
    for dataset, features, data, (train, test) in [
        ("music", "marsyas", music, (music.train, music.test)),
        ("sentiment", "tfidf", sentiment, text),
    ]:
        model = CrowdClassifier(random_state=random_state).fit(train, data.answers)
        rows.append(
            {"dataset": dataset, "features": features}
            | assess_on_gold(model, data.answers, data.train_gold)
            | {"train_acc": 100 * model.score(train, data.train_gold.to_numpy())}
            | {"test_acc": 100 * model.score(test, data.test_gold.to_numpy())}
        )
    return pd.DataFrame(rows)


def without_features(names: Iterable[str]) -> pd.DataFrame:
    rows = []
    for name in names:
        answers, gold = load_crowd(name)
        scores = assess_on_gold(CrowdClassifier().fit(None, answers), answers, gold)
        rows.append({"dataset": name, "features": "none"} | scores)
    return pd.DataFrame(rows)


def nineteen_crowds() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The twelve beside their published figures, the other seven, and the constants from gold.

    Each crowd has a row for the default constants, and one for those chosen without its family.
    """
    crowds = {}
    for name in FAMILIES:
        answers, gold = load_crowd(name)
        crowds[name] = answers, locate(gold, answers.classes)
    held_out, constants = held_out_crowds(crowds, FAMILIES)
    default = without_features(FAMILIES).filter(held_out.columns)
    table = pd.concat({"default": default, "held out": held_out}, names=["constants"])
    table, of_twelve = table.reset_index("constants"), table["dataset"].isin(TWELVE).to_numpy()
    return table[of_twelve].join(PUBLISHED, on="dataset"), table[~of_twelve], constants


def headline(table: pd.DataFrame) -> pd.Series:
    """The means over some crowds, each held out."""
    table = table[table["constants"] == "held out"]
    return pd.Series(
        {
            **table[["vote_acc", "baseline_acc", "consensus_acc"]].mean(),
            **table[["baseline_log_loss", "log_loss", "gap", "coverage"]].mean(),
            "worst_loss_to_vote": table.eval("vote_acc - consensus_acc").max(),
            "in_range": 100 * table.eval("range_low <= consensus_acc <= range_high").mean(),
            "planned_in_range": 100
            * table.eval("planned_low <= planned_acc <= planned_high").mean(),
            "range_width": table.eval("range_high - range_low").mean(),
        }
    )


def simulated_crowds(repeats: int = 20) -> pd.DataFrame:
    """Annotators who err independently, and whose true accuracy is known."""
    rows = []
    for shape in SIMULATED_CROWDS:
        for repeat in range(repeats):
            answers, truth, accuracy = mixed_crowd(*shape, generator("crowd", shape, repeat))
            accuracy[answers.per_annotator == 0] = np.nan
            name = {"dataset": f"simulated, {shape[2]} classes", "features": "none"}
            rows.append(
                name | assess(CrowdClassifier().fit(None, answers), answers, truth, accuracy)
            )
    return pd.DataFrame(rows).groupby(["dataset", "features"], sort=False).mean().reset_index()


def varied_crowds(repeats: int = 5) -> pd.DataFrame:
    """Annotators who share mistakes, in shapes that the twelve real crowds lack."""
    rows = []
    for name, simulate in VARIED_CROWDS.items():
        for repeat in range(repeats):
            answers, truth = simulate(generator("varied crowd", name, repeat))
            model = CrowdClassifier().fit(None, answers)
            rows.append({"dataset": name} | assess(model, answers, truth))
    return pd.DataFrame(rows).groupby("dataset", sort=False).mean().reset_index()
