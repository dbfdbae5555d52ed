"""From a model's probabilities to ones that can be believed.

Some mistakes leave no trace in the answers: everyone misreads the item, or the truth is not what
the question suggests. How often that happens can only be learnt from crowds with gold labels.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.optimize import minimize_scalar

from malr_crowd.consensus.votes import Tally
from malr_utils.models.base import normalise, safe_log
from malr_utils.models.interface import top_class

# With no item answered twice, this share of the labels is taken to be wrong, on top of the rest.
UNCHECKED_ERROR, UNCHECKED_ITEMS = 0.1, 10  # and that many checked items halve it
# Where annotators differ so much that this share of its labels is overruled, the vote has no say.
HOPELESS_VOTE = 0.25
GOLD_PRIOR_SD = 0.5  # of the logarithm of the power that gold chooses


class Softening(NamedTuple):
    """The defaults minimise the log loss on twelve crowds: see `evaluation/held_out.py`."""

    power: float = 0.48  # on the model's probabilities, for an item with one answer
    overlap: float = 0.15  # n answers are worth n / (1 + overlap × (n - 1)) independent ones
    vote_power: float = 0.49  # on the plain shares of the votes
    slip: float = 0.04  # how often the whole crowd is no better than one of its members


def soften(tally: Tally, hints: np.ndarray | None, by: Softening) -> np.ndarray:
    """Items × classes: calibrated probabilities, from the votes and the features' `hints`."""
    size, K = tally.answers.per_item[:, None], len(tally.crowd)
    power = np.where(size > 0, by.power / (1 + by.overlap * np.maximum(size - 1, 0)), 1)
    # The plain vote is a second opinion. As far as it is not trusted, the models vote in its place.
    trust = max(1 - tally.overruled / HOPELESS_VOTE, 0)
    score = trust * np.log(tally.answers.votes() + 1 / K)
    score += (1 - trust) * np.log(size * np.exp(tally.log_proba) + 1 / K)
    score = by.vote_power * score + power * tally.log_proba
    proba = normalise(score if hints is None else score + hints)[0]
    mistaken_for = tally.crowd + tally.crowd.T + 1e-9 * np.eye(K)
    mistaken_for /= mistaken_for.sum(axis=1, keepdims=True)
    proba += by.slip * (proba @ mistaken_for - proba)
    unchecked = UNCHECKED_ERROR * UNCHECKED_ITEMS / (UNCHECKED_ITEMS + np.sum(size > 1))
    return proba + unchecked * ((1 - proba) / (K - 1) - proba)


def calibrate_on_gold(proba: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`proba` to the power that suits the gold in `truth`, which it must not have seen."""
    gold = np.flatnonzero(truth >= 0)
    if not gold.size:
        return proba
    log_proba = safe_log(proba)
    of_gold, of_truth = log_proba[gold], log_proba[gold, truth[gold]]

    def loss(log_power: float) -> float:
        power = np.exp(log_power)
        misfit = normalise(power * of_gold)[1].sum() - power * of_truth.sum()
        return misfit + (log_power / GOLD_PRIOR_SD) ** 2 / 2

    best = minimize_scalar(loss, bounds=(-3, 3), options={"xatol": 1e-7})
    return normalise(np.exp(best.x) * log_proba)[0]


def gold_accuracy(proba: np.ndarray, truth: np.ndarray) -> tuple[float, float, float] | None:
    """The share of the gold in `truth` that `proba` gets right, and Jeffreys' 95% interval."""
    right = (top_class(proba) == truth)[truth >= 0]
    if not right.size:
        return None
    share = float(right.mean())
    low, high = stats.beta.interval(0.95, right.sum() + 0.5, (~right).sum() + 0.5)
    return share, min(float(low), share), max(float(high), share)
