"""Multi-class logistic regression on weighted labels: the classifier that all the models share.

Arrays have a row for each item and a column for each class. `targets[i, k]` is the weight of
"item i has class k". For MA-LR, that is the sum of γ over the answers that gave item i class k.

`solver/` finds the best weights by L-BFGS, and calls the first three functions at each step. It
also penalises large weights, by |w|² / (2 prior_sd²), as the first author's code does. It adds
the bias, as the weight of a feature that is always 1.
"""

from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array | sparse.csr_matrix  # items × features

TIE = 1e-9  # scores as close as this differ by rounding alone
TINY = np.finfo(float).tiny  # about 2e-308: too small to change an ordinary sum


def normalise(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Equation 6, where `scores[i, k]` is wₖᵀxᵢ.

    Also returns the logarithm of each item's denominator: log p is the score minus that.
    """
    scores = np.asfortranarray(scores)  # stored column by column, which numpy sums faster here
    peak = scores.max(axis=1, keepdims=True)
    p = scores - peak  # the peak cancels in the ratio, and keeps exp from overflowing
    np.exp(p, out=p)
    total = p.sum(axis=1, keepdims=True)
    p /= total
    return p, (peak + np.log(total)).ravel()


def weighted_log_likelihood(targets: np.ndarray, log_p: np.ndarray) -> float:
    """The sum that equation 14 maximises: over all items and classes, target × log p."""
    return float(np.vdot(targets.T, log_p.T))  # (targets * log_p).sum(); by column is faster


def gradient(X: Matrix, targets: np.ndarray, totals: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Equation 17, corrected: for class k, the sum over the answers of γ (tₖ - pₖ) x.

    Over one item's answers, γ tₖ adds up to its target for class k, and γ to the item's total.
    `totals` is `targets.sum(axis=1)`, which the solver keeps. The result has a row for each class.

    As printed, the equation sums over the classes too, which gives zero, and has x xᵀ for x.
    """
    residuals = targets - totals[:, None] * p
    return residuals.T @ X


def top_class(scores: np.ndarray) -> np.ndarray:
    """Equation 15: each item's most probable class. A tie goes to the first."""
    is_top = scores >= scores.max(axis=1, keepdims=True) - TIE
    return is_top.argmax(axis=1)


def safe_log(probability: np.ndarray) -> np.ndarray:
    """For the other models: the logarithm, with 0 taken as `TINY` so that sums stay finite."""
    return np.log(np.maximum(probability, TINY))
