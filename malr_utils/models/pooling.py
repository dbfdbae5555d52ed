"""Partial pooling of confusion matrices, with its strength learnt from the counts.

Row k of an annotator's matrix has a Dirichlet prior. Its mean is what one number would predict:
the annotator's own accuracy, with errors spread like the crowd's. Its strength is the one under
which the counts are most probable, so it is weak where annotators have real biases, and strong
where their matrices differ by chance alone.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

STRENGTH_RANGE = (1.0, 1000.0)  # in answers


def pooled_confusions(counts: np.ndarray) -> np.ndarray:
    """Posterior mean matrices, from expected counts by annotator, true class and answer."""
    total = counts + confusion_prior(counts)
    return total / total.sum(axis=2, keepdims=True)


def confusion_prior(counts: np.ndarray) -> np.ndarray:
    """The prior's pseudo-counts, in the shape of `counts`."""
    K = counts.shape[1]
    right, total = np.einsum("rkk->r", counts), counts.sum(axis=(1, 2))
    outcomes = np.column_stack([right, total - right])
    typical = (outcomes.sum(axis=0) + 1) / (total.sum() + 2)
    outcomes = outcomes + learn_strength(outcomes, typical) * typical
    odds = outcomes[:, 0] / outcomes[:, 1] / (typical[0] / typical[1])

    crowd = counts.sum(axis=0) + 1 / K
    mean = crowd * np.where(np.eye(K, dtype=bool), odds[:, None, None], 1.0)
    mean /= mean.sum(axis=2, keepdims=True)
    return learn_strength(counts, mean) * mean


def learn_strength(counts: np.ndarray, mean: np.ndarray) -> float:
    """The strength that maximises the Dirichlet-multinomial likelihood of the rows of `counts`."""
    totals = counts.sum(axis=-1).ravel()
    seen = counts > 1e-3
    cells, means = counts[seen], np.broadcast_to(mean, counts.shape)[seen]

    def loss(log_strength: float) -> float:
        strength = np.exp(log_strength)
        by_row = gammaln(totals + strength) - gammaln(strength)
        by_cell = gammaln(cells + strength * means) - gammaln(strength * means)
        return by_row.sum() - by_cell.sum()

    best = minimize_scalar(loss, bounds=np.log(STRENGTH_RANGE), options={"xatol": 1e-2})
    return float(np.exp(best.x))
