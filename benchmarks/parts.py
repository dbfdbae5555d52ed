"""`CrowdClassifier` with each part removed in turn: accuracy in percent, log loss and gap."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from malr_crowd import CrowdClassifier, read_answers
from malr_crowd.consensus.confidence import Softening
from malr_crowd.studies.consensus import SIMULATED_CROWDS, VARIED_CROWDS
from malr_crowd.studies.crowds import FAMILIES, TWELVE, load_crowd, mixed_crowd
from malr_crowd.studies.scores import log_loss
from malr_utils.answers import Answers
from malr_utils.experiments.simulation import generator
from malr_utils.tabular import locate

HARD = Path(__file__).parents[1] / "tests/samples/hard_crowds"
REPEATS = 3
# What stands in for each part.
WITHOUT = {
    "habits": ("model.STRENGTH", 0.01),
    "grades": ("classifier.find_scale", lambda answers, is_listed: None),
    "constant annotators": ("constant.MIN_FAVOURITE_SHARE", 2),
    "groups": ("explanations.MAX_SPLITS", 0),
    "measured sharing": ("explanations.measure_sharing", lambda fit: 1.0),
    "overlap": ("classifier.Softening", partial(Softening, overlap=0)),
    "slip": ("classifier.Softening", partial(Softening, slip=0)),
    "the vote's share": ("classifier.Softening", partial(Softening, vote=0)),
}


def crowds() -> Iterator[tuple[str, Answers, np.ndarray]]:
    for name in FAMILIES:
        answers, gold = load_crowd(name)
        yield "twelve" if name in TWELVE else "seven", answers, locate(gold, answers.classes)
    for repeat in range(REPEATS):
        for shape in SIMULATED_CROWDS:
            yield "independent", *mixed_crowd(*shape, generator("crowd", shape, repeat))[:2]
        for name, simulate in VARIED_CROWDS.items():
            yield "shared", *simulate(generator("varied crowd", name, repeat))
    for name in "spam", "copycat", "bloc", "shifted_ratings":
        answers = read_answers(HARD / f"{name}.csv")
        truth = pd.read_csv(HARD / f"{name}_truth.csv", dtype=str, index_col="item")["truth"]
        yield name, answers, locate(truth[answers.items.astype(str)], answers.classes)


def score(answers: Answers, truth: np.ndarray) -> dict[str, float]:
    model, graded = CrowdClassifier().fit(None, answers), truth >= 0
    proba = model.consensus_proba_[:, locate(answers.classes, model.classes_)]
    right = 100 * np.mean((proba.argmax(axis=1) == truth)[graded])
    gap = abs(100 * model.confidence_[graded].mean() - right)
    return {"accuracy": right, "log loss": log_loss(proba, truth), "gap": gap}


def run() -> pd.DataFrame:
    everything, rows = list(crowds()), []
    for part in ["nothing", *WITHOUT]:
        name, stand_in = WITHOUT.get(part, ("", None))
        with patch(f"malr_crowd.consensus.{name}", stand_in) if name else nullcontext():
            rows += [{"without": part, "crowds": g} | score(a, t) for g, a, t in everything]
    return (
        pd.DataFrame(rows).groupby(["crowds", "without"], sort=False).mean().unstack(0, sort=False)
    )
