"""Make a classifier's confidence true, and estimate its accuracy, with votes in place of gold.

`voted` is items × classes: the probability of each true label from the votes alone. A consensus
that had used the features would agree with the classifier because it had listened to it.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from malr_utils.softmax import normalise, safe_log, top_class

MIN_SPREAD = 1e-3  # scores that vary less than this vary by rounding, which no slope may magnify


class Calibration(NamedTuple):
    """The calibrated probabilities are the softmax of `slope * scores + bias`."""

    slope: float
    bias: np.ndarray
    sharpness: float  # the standard deviation of `slope * scores` over the items
    loss: float  # per item: minus the log-likelihood of the votes, up to a constant

    def log_proba(self, scores: np.ndarray) -> np.ndarray:
        scores = self.slope * scores + self.bias
        return scores - normalise(scores)[1][:, None]


def calibrate(scores: np.ndarray, voted: np.ndarray, max_sharpness: float = np.inf) -> Calibration:
    """The slope and biases under which held-out `scores` best predict the votes.

    The true label is summed out, so a doubtful vote is weak evidence and not a doubtful item.
    Useless scores get a slope near zero, which leaves the classes' shares.
    """
    n_items, n_classes = scores.shape
    centre = scores.mean(axis=0)
    if (spread := float((scores - centre).std())) < MIN_SPREAD:
        spread, max_sharpness = 1.0, 0.0
    standard, log_votes = np.asfortranarray((scores - centre) / spread), _log_likelihood(voted)
    # As in Platt scaling, one made-up item of no class keeps a perfect record short of certainty.
    doubt = 1 / n_items

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = parameters[0] * standard + parameters[1:]
        proba, log_total = normalise(logits)
        posterior, log_joint = normalise(logits + log_votes)
        loss = (1 + doubt) * log_total.mean() - log_joint.mean() - doubt * logits.mean()
        residual = ((1 + doubt) * proba - posterior - doubt / n_classes) / n_items
        return loss, np.append((residual * standard).sum(), residual.sum(axis=0))

    best = minimize(
        loss_and_gradient,
        np.append(0.0, np.log(_shares(voted))),
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, max_sharpness)] + [(None, None)] * n_classes,
        options={"ftol": 1e-14, "gtol": 1e-8, "maxiter": 200},
    )
    slope = best.x[0] / spread
    return Calibration(slope, best.x[1:] - slope * centre, best.x[0], best.fun)


def expected_accuracy(log_proba: np.ndarray, voted: np.ndarray) -> tuple[float, float]:
    """Of the held-out, calibrated `log_proba`, and of always guessing the commonest class."""
    truth = normalise(log_proba + _log_likelihood(voted))[0]
    right = truth[np.arange(len(truth)), top_class(log_proba)]
    return float(right.mean()), float(truth.mean(axis=0).max())


def _log_likelihood(voted: np.ndarray) -> np.ndarray:
    """Bayes' rule backwards: the classes' shares are in `voted`, and must not count twice."""
    return np.asfortranarray(safe_log(voted) - np.log(_shares(voted)))


def _shares(voted: np.ndarray) -> np.ndarray:
    counts = voted.sum(axis=0) + 1
    return counts / counts.sum()
