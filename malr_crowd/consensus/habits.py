"""The prior on annotators: a short list of habits, each a confusion matrix.

An annotator with few answers cannot fill a matrix of their own, but can be matched to a habit, such
as "errs as the crowd does, and is 70% right". How common each habit is, is learnt with the labels.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from malr_crowd.consensus.arrays import as_shares
from malr_crowd.consensus.grades import Scale
from malr_utils.softmax import normalise

# From guessing (0) to never erring (1), and how many annotators are expected to be so skilled.
SKILLS = {0: 0.1, 0.2: 0.1, 0.4: 0.2, 0.55: 0.2, 0.7: 0.2, 0.82: 0.2, 0.92: 0.2, 0.98: 0.1}
RARE = 0.06  # the same for adversaries, and for those who always give one label
# A rater's offset and noise, in units of the usual scatter among one item's ratings.
OFFSETS, NOISES = np.linspace(-2, 2, 9), (0.25, 0.45, 0.75, 1.2, 2)
STRAY = 0.02  # the share of a rater's answers that are slips of the hand
LOYALTIES = (0.8, 0.98)  # how often a constant annotator does not even pick at random
ANSWERS_PER_CELL = 10  # of the crowd's matrix, for its pattern of errors to be taken as it is


class Habits(NamedTuple):
    matrices: np.ndarray  # habits × true class × answer
    weights: np.ndarray  # how common each is

    def plus(self, other: "Habits") -> "Habits":
        return Habits(*map(np.concatenate, zip(self, other, strict=True)))

    def match(self, counts: np.ndarray) -> np.ndarray:
        """Annotators × habits: probabilities, from counts by annotator, true class and answer."""
        log_likelihood = np.tensordot(counts, np.log(self.matrices), ((1, 2), (1, 2)))
        return normalise(log_likelihood + np.log(self.weights))[0]


def habits_for(crowd: np.ndarray, scale: Scale | None) -> Habits:
    """`crowd` counts the whole crowd's answers, by true class and answer."""
    if scale is None:
        return _erring_like(_smoothed(crowd))
    if scale.is_fine:  # exact matches are too rare to count, so only raters and guessers are left
        guess = np.tile(crowd.sum(axis=0) + 1, (1, len(crowd), 1))
        return _rating(scale).plus(Habits(as_shares(guess), np.array([SKILLS[0]])))
    return _erring_like(_smoothed(crowd)).plus(_rating(scale))


def always_giving(labels: np.ndarray, n_classes: int) -> Habits:
    """For each of these labels, the habits of giving it whatever the item, or nearly."""
    favourite = np.eye(n_classes)[labels]
    rows = np.vstack([loyalty * favourite + (1 - loyalty) / n_classes for loyalty in LOYALTIES])
    return Habits(rows[:, None].repeat(n_classes, axis=1), np.full(len(rows), RARE / n_classes))


def _erring_like(crowd: np.ndarray) -> Habits:
    """The crowd's pattern of errors, at each level of skill. The first habit is an adversary's."""
    K = len(crowd)
    accuracy = np.array([0.5 / K, *(1 / K + skill * (1 - 1 / K) for skill in SKILLS)])
    crowd_odds = (crowd.trace() + 1) / (crowd.sum() - crowd.trace() + 1)
    tilt = accuracy / (1 - accuracy) / crowd_odds
    matrices = (crowd + 1 / K) * np.where(np.eye(K), tilt[:, None, None], 1)
    return Habits(as_shares(matrices), np.array([RARE, *SKILLS.values()]))


def _rating(scale: Scale) -> Habits:
    """Raters who add an offset and normal noise to the true grade, and give the nearest grade."""
    grades, K = np.sort(scale.values), len(scale.values)
    cuts = np.array([-np.inf, *(grades[:-1] + grades[1:]) / 2, np.inf])
    distance = (cuts - scale.values[:, None]) / scale.scatter  # true class × cut
    place = scale.values.argsort(kind="stable").argsort()
    matrices = np.array(
        [
            (1 - STRAY) * np.diff(ndtr((distance - offset) / noise))[:, place] + STRAY / K
            for offset in OFFSETS
            for noise in NOISES
        ]
    )
    weights = np.exp(-(OFFSETS**2) / 2).repeat(len(NOISES))  # small offsets are commoner
    return Habits(matrices, weights / weights.sum())


def _smoothed(crowd: np.ndarray) -> np.ndarray:
    """With few answers to a cell, each class's errors are spread as all the errors are.

    Otherwise two guesses that met on one item would make a pattern, and vouch for each other.
    """
    thinness = max(1 - crowd.mean() / ANSWERS_PER_CELL, 0)
    is_error = 1 - np.eye(len(crowd))
    errors = crowd * is_error
    spread = as_shares((errors.sum(axis=0) + 1) * is_error) * errors.sum(axis=1, keepdims=True)
    return crowd + thinness * (spread - errors)
