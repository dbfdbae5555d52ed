"""What the features add to the answers. If they are useless, they change nothing."""

from dataclasses import replace

import numpy as np

from malr_crowd.consensus.confidence import Opinion, Softening
from malr_crowd.consensus.crossfit import Folds, Tick, cross_fit
from malr_crowd.consensus.explanations import Explanations
from malr_crowd.consensus.gold import Truth, with_gold
from malr_utils.models.checks import Seed
from malr_utils.softmax import Matrix, normalise, safe_log

# The classifier has learnt the crowd's mistakes, so it counts at a power below 1, and lowers the
# answers' weight as one more skilled answer would. Both were chosen on music and sentiment.
FEATURE_POWER, OVERLAP = 0.7, 1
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
    # A classifier that halves the errors of the best guess overlaps fully; a useless one does not.
    errors = 1 - folds.baseline_accuracy
    mended = (folds.unseen_accuracy - folds.baseline_accuracy) / errors if errors > 0 else 0
    overlap = OVERLAP * float(np.clip(2 * mended, 0, 1))
    mended_labels = replace(explanations, features=Opinion(_log_likelihood(folds), overlap))
    folds = folds.refit(with_gold(mended_labels.proba(Softening()), truth.label))
    evidence = FEATURE_POWER * _log_likelihood(folds)
    # Softened labels are too much the classifier's own to teach it anything more.
    sharp = explanations.mean([normalise(f.log_proba + evidence)[0] for f in explanations.fits])
    targets = with_gold(sharp, truth.label)
    return replace(explanations, features=Opinion(evidence, overlap)), folds, targets


def _log_likelihood(folds: Folds) -> np.ndarray:
    """The classes' shares are in the model's probabilities already, and must not count twice."""
    return folds.log_proba - safe_log(np.exp(folds.log_proba).mean(axis=0))
