"""What the features add to the votes. If they are useless, they add nothing and change nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from malr_crowd.consensus.confidence import Softening, soften
from malr_crowd.consensus.crossfit import Folds, cross_fit
from malr_crowd.consensus.votes import Tally, tally, with_gold
from malr_utils.models.base import normalise, safe_log
from malr_utils.models.types import Seed
from malr_utils.softmax import Matrix

# Below 1, because the classifier has learnt the crowd's mistakes. Chosen on music and sentiment.
FEATURE_POWER = 0.7
SELF_CHECKING = 3  # so many answers to an item show who erred without the features' help


@dataclass(frozen=True)
class Hinted:
    votes: Tally
    hints: np.ndarray  # items × classes: the features' log-likelihood
    softening: Softening
    folds: Folds
    targets: np.ndarray  # for the final classifier


def add_features(
    X: Matrix, votes: Tally, truth: np.ndarray, rounds: Iterable[int], random_state: Seed
) -> Hinted:
    """Train a classifier on the votes, then once more on the labels that it helped to mend."""
    folds = cross_fit(X, with_gold(np.exp(votes.log_proba), truth), random_state)
    thin = (votes.answers.per_item < SELF_CHECKING)[:, None]
    if thin.any():
        again = tally(votes.answers, truth, thin * _hints(folds), rounds)
        votes = replace(again, turned_over=votes.turned_over or again.turned_over)

    # The plain vote is there as a second opinion. A classifier that halves the errors of the best
    # guess takes over that job.
    errors = 1 - folds.baseline_accuracy
    mended = (folds.unseen_accuracy - folds.baseline_accuracy) / errors if errors > 0 else 0
    softening = Softening(vote_power=Softening().vote_power * np.clip(1 - 2 * mended, 0, 1))
    folds = folds.refit(with_gold(soften(votes, _hints(folds), softening), truth))
    hints = FEATURE_POWER * _hints(folds)
    # Softened labels are too much the classifier's own to teach it anything more.
    targets = with_gold(normalise(votes.log_proba + hints)[0], truth)
    return Hinted(votes, hints, softening, folds, targets)


def _hints(folds: Folds) -> np.ndarray:
    """The classes' shares are in the votes' probabilities already, and must not count twice."""
    return folds.log_proba - safe_log(np.exp(folds.log_proba).mean(axis=0))
