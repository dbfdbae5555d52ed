"""How many of the labels are right. No model can see a mistake that most annotators share, so
without gold the answer is a range: as wide as real crowds have strayed from what it expected.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from malr_crowd.consensus.gold import defies
from malr_utils.softmax import top_class

LEAST_ERROR = 0.02  # experts differ on so many items too, however sure a crowd is


class Strays(NamedTuple):
    """How far real crowds' accuracy has lain below and above their mean confidence, in log odds.

    See `studies/held_out.py` for the choice.
    """

    below: float = 1.05
    above: float = 0.9

    def around(self, expected: float) -> np.ndarray:
        return expit(logit([min(expected, 1 - LEAST_ERROR), expected]) + [-self.below, self.above])


def accuracy_range(
    readings: list[np.ndarray],
    proba: np.ndarray,
    truth: np.ndarray,
    is_measured: np.ndarray,
    by_gold: tuple[float, float, float] | None,
) -> tuple[float, float]:
    """`readings` has the items' probabilities under each way to read the answers.

    `by_gold` is what a spot check found, with its interval. Gold labels count as right.
    """
    label, is_gold = top_class(proba), truth >= 0
    bounds = np.tile([1 / proba.shape[1], 1], (len(label), 1))  # if nothing has checked it
    if by_gold is not None:
        bounds[:] = by_gold[1:]
    elif defies(truth, proba):  # a list of corrections, or else the crowd is upside down
        bounds[:, 0] = 0
    elif (judged := np.flatnonzero(is_measured & ~is_gold)).size:
        ranges = [Strays().around(proba[judged, label[judged]].mean()) for proba in readings]
        bounds[judged] = np.min(ranges), np.max(ranges)
    bounds[is_gold] = 1
    low, high = bounds.mean(axis=0)
    return float(low), float(high)
