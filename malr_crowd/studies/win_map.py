"""Where does MA-LR win? Simulated crowds, in which we choose what is wrong with the annotators."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from malr_utils import Raykar
from malr_utils.experiments import compare_simulated, paired_difference
from malr_utils.experiments import settings as s
from malr_utils.experiments.folds import generator
from malr_utils.experiments.parallel import run_tasks

N_ITEMS, N_FEATURES, FOLDS, REPEATS = 900, 50, 3, 8
DISTANCE = 4.0  # between two classes' centres, in standard deviations
ANSWERS_PER_ITEM, GOOD_ACCURACY = 3, 0.85
CLASSES, ANSWERS_EACH, SMOOTHINGS = (2, 5, 10), (5, 30, 300), (0, 0.1, 1)
# A bad annotator departs from a good one's answer with this chance.
KINDS = {"guessing": 1.0, "own favourite": 0.7, "mild shared bias": 0.5, "strong shared bias": 0.9}
CELL = ["kind", "classes", "answers_each"]


@dataclass(frozen=True)
class Crowd:
    """A simulator. Every second annotator is bad, and each labels `answers_each` items."""

    kind: str
    answers_each: int

    def __call__(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        N, K = len(y), y.max() + 1
        # In each pass, this many annotators between them label every item once.
        per_pass = math.ceil(N / self.answers_each)
        passes = [rng.permutation(N) // self.answers_each for _ in range(ANSWERS_PER_ITEM)]
        annotator = np.column_stack(passes) + per_pass * np.arange(ANSWERS_PER_ITEM)
        shape, R = annotator.shape, per_pass * ANSWERS_PER_ITEM

        slips = rng.random(shape) > GOOD_ACCURACY
        good = (y[:, None] + slips * rng.integers(1, K, shape)) % K
        if self.kind == "guessing":
            bad = rng.integers(K, size=shape)
        elif self.kind == "own favourite":
            bad = rng.integers(K, size=R)[annotator]
        else:  # all of them take class 1 for class 0, class 3 for class 2, and so on
            bad = good - good % 2
        departs = (annotator % 2 == 1) & (rng.random(shape) < KINDS[self.kind])

        Y = np.full((N, R), np.nan)
        np.put_along_axis(Y, annotator, np.where(departs, bad, good), axis=1)
        return Y


def blobs(n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Equally large Gaussian classes, all equally far apart."""
    y = np.arange(N_ITEMS) % n_classes
    centres = DISTANCE / np.sqrt(2) * np.eye(n_classes, N_FEATURES)
    return generator("blobs", n_classes).normal(centres[y]), y


def raykar_name(smoothing: float) -> str:
    return f"Raykar, prior {smoothing:g}" if smoothing else "Raykar, no prior"


def one_cell(
    kind: str,
    classes: int,
    answers_each: int,
    smoothings: Iterable[float] = SMOOTHINGS,
    repeats: int = REPEATS,
) -> pd.DataFrame:
    """Each method's test accuracy in each repeat. `smoothings` are Raykar's made-up counts."""
    if not 2 <= classes <= N_FEATURES or answers_each < 1:
        raise ValueError(f"Give 2 to {N_FEATURES} classes, and one answer each or more.")
    methods: dict = {name: name for name in (s.AUTHORS, s.PRINTED, "MVsoft")}
    for smoothing in smoothings:
        model = Raykar(smoothing=smoothing, max_iter=s.FAIR.rounds, tol=0)
        methods[raykar_name(smoothing)] = model.set_params(prior_sd=None)  # the σ of the others
    runs = compare_simulated(
        methods,
        {"blobs": blobs(classes)},
        Crowd(s.one_of(KINDS, kind, "kind"), answers_each),
        p_labels=[1],
        repeats=repeats,
        folds=FOLDS,
        settings=s.FAIR,
        n_jobs=1,
        per_repeat=True,
    )
    table = runs.dropna(subset="test_acc").assign(kind=kind, classes=classes)
    return table.assign(answers_each=answers_each)[[*CELL, "repeat", "method", "test_acc"]]


def run() -> pd.DataFrame:
    cells = list(product(KINDS, CLASSES, ANSWERS_EACH))
    return pd.concat(run_tasks(one_cell, cells, "The map"))


def leads(runs: pd.DataFrame, method: str = s.AUTHORS) -> pd.DataFrame:
    """`method`'s lead over each rival in each cell, with its 95% interval over the repeats."""
    rivals, rows = runs["method"][~runs["method"].str.startswith(s.PRINTED)].unique(), []
    for (cell, fits), rival in product(runs.groupby(CELL, sort=False), rivals):
        accuracy = fits.pivot(index="repeat", columns="method", values="test_acc")
        lead = paired_difference(accuracy[method], accuracy[rival])
        rows.append(dict(zip(CELL, cell, strict=True)) | {"rival": rival} | lead._asdict())
    return pd.DataFrame(rows)
