"""The folds of a repeated cross-validation, and the simulated answers on each."""

import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from malr_utils import simulate
from malr_utils.answers import Answers
from malr_utils.experiments import settings as s
from malr_utils.experiments.methods import Split
from malr_utils.results import SWEEPS
from malr_utils.solver import SoftmaxSolver

# One of the paper's by name, or a function from features, classes and randomness to the answers.
Simulator = str | Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
Draw = Callable[[np.random.Generator], np.ndarray]  # every annotator's answer to every item


class Dataset(NamedTuple):
    X: np.ndarray
    y: np.ndarray  # classes numbered from 0
    seed_key: str  # what its folds and crowds depend on, whatever the reader calls it


@dataclass(frozen=True)
class Design:
    """How a comparison may depart from the paper's. None leaves the simulator's crowd as it is."""

    p_labels: Sequence[float] = s.P_LABEL
    noise: Sequence[float] | None = None
    folds: int = s.FOLDS
    seed: int = 0
    n_annotators: Sequence[int] | None = None
    answers_per_item: Sequence[int] | None = None

    def points(self) -> list[dict]:
        """Every combination of the values that are swept, by the name of their column."""
        sweeps = [*map(float, self.p_labels)], self.n_annotators, self.answers_per_item
        swept = {name: values for name, values in zip(SWEEPS, sweeps, strict=True) if values}
        return [dict(zip(swept, point, strict=True)) for point in product(*swept.values())]


def name_of(simulator: Simulator) -> str:
    if callable(simulator):
        return getattr(simulator, "__name__", "your simulator")
    return s.one_of(s.PAPER_NOISE, simulator, "simulator")


def generator(*key: object, seed: int = 0) -> np.random.Generator:
    """Randomness that depends on `key` and `seed` alone, not on which worker runs what, or when."""
    return np.random.default_rng([s.SEED + seed, *(zlib.crc32(str(part).encode()) for part in key)])


def seed_key_of(y: np.ndarray) -> str:
    """A checksum of the labels, whatever the classes are called."""
    return str(zlib.crc32(pd.factorize(y)[0].astype("<i4").tobytes()))


def counts(name: str, values: Sequence[int]) -> list[int]:
    """The values of a sweep, checked and in order."""
    numbers = np.unique(values)
    if numbers.dtype.kind not in "iu" or not len(numbers) or numbers[0] < 1:
        raise ValueError(f"{name} must list whole numbers from 1, not {values}.")
    return numbers.tolist()


def fold_rows(y: np.ndarray, seed_key: str, repeat: int, folds: int, seed: int) -> list[tuple]:
    """The training rows and the test rows of each fold, stratified by `y`."""
    shuffle = int(generator(seed_key, repeat, seed=seed).integers(2**32))
    with warnings.catch_warnings():  # Annealing has a class of 8, so two folds test none of it
        warnings.filterwarnings("ignore", "The least populated class")
        return list(StratifiedKFold(folds, shuffle=True, random_state=shuffle).split(y, y))


def splits(
    dataset: Dataset,
    simulator: Simulator,
    repeat: int,
    scale: bool,
    rotate: bool,
    design: Design,
) -> Iterator[tuple[dict, Split]]:
    """Each fold at each swept point, with that point."""
    X, y, data = dataset
    K = y.max() + 1
    crowd = "your simulator" if callable(simulator) else simulator
    for fold, (train, test) in enumerate(fold_rows(y, data, repeat, design.folds, design.seed)):
        scaled = StandardScaler().fit(X[train]).transform(X)
        split = (scaled[train], scaled[test]) if scale else (X[train], X[test])
        X_train, X_test = _without_redundancy(*split) if rotate else split
        draw = _crowd(simulator, scaled[train], y[train], K, design.noise)
        for point in design.points():
            rng = generator(data, crowd, repeat, fold, point["p_label"], seed=design.seed)
            answers = _answers_at(draw, K, rng, **point)
            yield point, Split(X_train, X_test, y[train], y[test], answers)


def _crowd(
    simulator: Simulator, X: np.ndarray, y: np.ndarray, K: int, noise: Sequence[float] | None
) -> Draw:
    if callable(simulator):
        return lambda rng: _checked(simulator(X.copy(), y.copy(), rng), len(y), K)
    noise = s.PAPER_NOISE[simulator] if noise is None else noise
    if simulator == s.FLIPS:
        return partial(simulate.label_flips, y, K, noise)
    weights = SoftmaxSolver(X, K, s.NOISE_MODEL_PRIOR_SD).fit(np.eye(K)[y]).weights
    return partial(simulate.model_noise, X, weights, noise)


def _checked(labels: np.ndarray, n_items: int, K: int) -> np.ndarray:
    labels = np.asarray(labels, dtype=float)
    if labels.shape[:-1] != (n_items,) or not (np.isin(labels, range(K)) | np.isnan(labels)).all():
        raise ValueError(f"A simulator must give items × annotators of 0 to {K - 1} or NaN.")
    return labels


def _answers_at(
    draw: Draw,
    K: int,
    rng: np.random.Generator,
    p_label: float,
    n_annotators: int | None = None,
    answers_per_item: int | None = None,
) -> Answers:
    """At one point of a sweep: hire the crowd, then thin its answers."""
    labels = simulate.resize(partial(draw, rng), n_annotators) if n_annotators else draw(rng)
    labels = simulate.hide(labels, p_label, rng)
    given = np.nonzero(~np.isnan(labels))
    names = pd.RangeIndex(labels.shape[0]), pd.RangeIndex(labels.shape[1]), np.arange(K)
    answers = Answers(given[0], given[1], labels[given].astype(int), *names, aligned=True)
    if answers_per_item is None:
        return answers
    return simulate.keep_per_item(answers, answers_per_item, rng.random(labels.shape)[given])


def _without_redundancy(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rotate onto the directions that the training items span: 50 of Annealing's 77.

    The optimal weights lie in that span and the penalty ignores rotations, so no prediction moves.
    """
    _, singular_values, directions = np.linalg.svd(train, full_matrices=False)
    span = directions[singular_values > 1e-10 * singular_values[0]].T
    return train @ span, test @ span
