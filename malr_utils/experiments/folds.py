"""The folds of a repeated cross-validation, each with its simulated answers."""

import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from malr_utils import simulate
from malr_utils.answers import Answers
from malr_utils.experiments import settings as s
from malr_utils.softmax import SoftmaxSolver

# One of the paper's by name, or a function from features, classes and randomness to the answers.
Simulator = str | Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
Panel = tuple[str, Simulator]  # data set and simulator


def name_of(simulator: Simulator) -> str:
    if callable(simulator):
        return getattr(simulator, "__name__", "your simulator")
    return s.one_of(s.PAPER_NOISE, simulator, "simulator")


def generator(*key: object, seed: int = 0) -> np.random.Generator:
    """Randomness that depends on `key` and `seed` alone, not on which worker runs what, or when."""
    return np.random.default_rng([s.SEED + seed, *(zlib.crc32(str(part).encode()) for part in key)])


def runs(
    X: np.ndarray,
    y: np.ndarray,
    panel: Panel,
    repeat: int,
    p_labels: Iterable[float],
    scale: bool,
    rotate: bool = True,
    noise: Sequence[float] | None = None,
    folds: int = s.FOLDS,
    seed: int = 0,
) -> Iterator[tuple]:
    """Yield (p_label, X_train, y_train, answers, X_test, y_test) for each fold and p(label)."""
    (dataset, simulator), name, K = panel, name_of(panel[1]), y.max() + 1
    noise = s.PAPER_NOISE.get(name, ()) if noise is None else noise
    shuffle = int(generator(dataset, repeat, seed=seed).integers(2**32))
    with warnings.catch_warnings():  # Annealing has a class of 8, so two folds test none of it
        warnings.filterwarnings("ignore", "The least populated class")
        splits = list(StratifiedKFold(folds, shuffle=True, random_state=shuffle).split(X, y))
    for fold, (train, test) in enumerate(splits):
        scaled = StandardScaler().fit(X[train]).transform(X)
        split = (scaled[train], scaled[test]) if scale else (X[train], X[test])
        X_train, X_test = _without_redundancy(*split) if rotate else split
        if simulator == s.NOISE:
            solver = SoftmaxSolver(scaled[train], K, s.NOISE_MODEL_PRIOR_SD)
            weights = solver.fit(np.eye(K)[y[train]]).weights
        for p_label in map(float, p_labels):
            rng = generator(dataset, name, repeat, fold, p_label, seed=seed)
            if callable(simulator):
                labels = np.asarray(simulator(scaled[train], y[train], rng), dtype=float)
                valid = np.isin(labels, range(K)) | np.isnan(labels)
                if labels.shape[:-1] != train.shape or not valid.all():
                    raise ValueError(f"{name} must give items × annotators of 0 to {K - 1} or NaN.")
            elif simulator == s.NOISE:
                labels = simulate.model_noise(scaled[train], weights, noise, rng)
            else:
                labels = simulate.label_flips(y[train], K, noise, rng)
            given = np.nonzero(~np.isnan(simulate.hide(labels, p_label, rng)))
            names = pd.RangeIndex(len(train)), pd.RangeIndex(labels.shape[1]), np.arange(K)
            answers = Answers(given[0], given[1], labels[given].astype(int), *names, aligned=True)
            yield p_label, X_train, y[train], answers, X_test, y[test]


def _without_redundancy(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rotate onto the directions that the training items span: 50 of Annealing's 77.

    The optimal weights lie in that span and the penalty ignores rotations, so no prediction moves.
    """
    _, singular_values, directions = np.linalg.svd(train, full_matrices=False)
    span = directions[singular_values > 1e-10 * singular_values[0]].T
    return train @ span, test @ span
