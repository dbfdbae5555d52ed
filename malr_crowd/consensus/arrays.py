"""Sums and shares over large tables."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

BATCH_CELLS = 30_000


def as_shares(counts: np.ndarray) -> np.ndarray:
    """Scaled to add up to 1 along the last axis."""
    return counts / counts.sum(axis=-1, keepdims=True)


def likeliest(proba: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class and its probability. Rounding sends a tie to the first on any machine."""
    label = proba.astype(np.float32).argmax(axis=1)
    return label, proba[np.arange(len(proba)), label]


def pair_agreement(votes: np.ndarray) -> np.ndarray:
    """The share of each item's pairs of answers that agree. `votes` is items × classes."""
    n = votes.sum(axis=1)
    return ((votes**2).sum(axis=1) - n) / (n * (n - 1))


def batches(table: np.ndarray) -> Iterator[slice]:
    """A large table's rows, in batches small enough to stay in the processor's cache."""
    return gen_batches(len(table), max(BATCH_CELLS // table.shape[1], 1))


def sum_rows(
    group: np.ndarray, n_groups: int, counted: np.ndarray | None = None
) -> sparse.csc_array:
    """The matrix that adds up the rows of each group: all, or those `counted`."""
    n = len(group)
    weights = np.ones(n) if counted is None else 1.0 * counted
    return sparse.csc_array((weights, group, np.arange(n + 1)), shape=(n_groups, n))
