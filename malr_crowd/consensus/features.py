"""What the features add to the answers. If they are useless, they change nothing."""

from dataclasses import replace

import numpy as np

from malr_crowd.consensus.confidence import Softening
from malr_crowd.consensus.crossfit import Folds, Tick, cross_fit
from malr_crowd.consensus.explanations import Explanations
from malr_crowd.consensus.gold import Truth, with_gold
from malr_utils.models.checks import Seed
from malr_utils.softmax import Matrix, normalise, safe_log

FEATURE_POWER = 0.7  # below 1, since the classifier has learnt the crowd's mistakes
SELF_CHECKING = 3  # so many answers to an item show who erred without the features' help


def add_features(
    X: Matrix, explanations: Explanations, truth: Truth, random_state: Seed, tick: Tick
) -> tuple[Explanations, Folds, np.ndarray]:
    """Train a classifier on the answers, then once more on the labels that it helped to mend.

    Returns the explanations with its opinion, its folds, and the targets for the final classifier.
    """
    voted = explanations.mean([np.exp(fit.log_proba) for fit in explanations.fits])
    folds = cross_fit(X, with_gold(voted, truth.label), random_state, tick)
    is_thin = (explanations.best.ballot.per_item < SELF_CHECKING)[:, None]
    if is_thin.any():
        explanations = explanations.taught_by(is_thin * _log_likelihood(folds), truth)
    mended = replace(explanations, features=_log_likelihood(folds)).proba(Softening())
    folds = folds.refit(with_gold(mended, truth.label))
    evidence = FEATURE_POWER * _log_likelihood(folds)
    # Softened labels are too much the classifier's own to teach it anything more.
    sharp = explanations.mean([normalise(f.log_proba + evidence)[0] for f in explanations.fits])
    targets = with_gold(sharp, truth.label)
    return replace(explanations, features=evidence), folds, targets


def _log_likelihood(folds: Folds) -> np.ndarray:
    """The classes' shares are in the model's probabilities already, and must not count twice."""
    return folds.log_proba - safe_log(np.exp(folds.log_proba).mean(axis=0))
