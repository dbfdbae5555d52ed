"""Annotators who give one label whatever the item.

One of them with ten answers cannot be told from a careful annotator by their own record, and
hundreds of them pass for a lopsided data set. So the crowd is taken for a mixture of types, whose
shares are learnt. As in MA-LR, each type gives the true label with probability π and otherwise
guesses: evenly, or with a favourite label.
"""

import numpy as np
from scipy.special import expit

from malr_utils.answers import Answers
from malr_utils.models.base import normalise

# π, and how often a guess is the annotator's favourite label (NaN: no more than any other).
EVEN = [(pi, np.nan) for pi in (0, 0.25, 0.5, 0.7, 0.85, 0.97)]
LEANING = [(0.35, 0.98), (0.7, 0.98)]
STUCK = [(0, 0.85), (0, 0.98)]
PI, LOYALTY = np.transpose(EVEN + LEANING + STUCK)
# How likely the other answers make this one. Rounded, so that each annotator is one histogram.
STEP, N_STEPS = 0.5, 10  # in log-odds, to either side of even
SUPPORT_LEVELS = expit(STEP * np.arange(-N_STEPS, N_STEPS + 1))
MIN_FAVOURITE_SHARE = 0.8
RARER = 3  # the stuck give other labels at least this many times less often than the rest do
ROUNDS, SETTLED = 10, 0.005


def find_stuck(answers: Answers) -> np.ndarray:
    """For each annotator: whether they more likely than not ignore the item for one label."""
    R, K, n_levels = len(answers.annotators), len(answers.classes), len(SUPPORT_LEVELS)
    habit = np.bincount(answers.annotator * K + answers.label, minlength=R * K).reshape(R, K)
    favourite, most = habit.argmax(axis=1), habit.max(axis=1)
    shared = answers.per_item[answers.item] > 1
    suspect = most >= MIN_FAVOURITE_SHARE * answers.per_annotator
    suspect &= (most > 1) & (answers.sum_by_annotator(shared) > 0)
    if not suspect.any():
        return suspect

    loyalty = np.nan_to_num(LOYALTY, nan=1 / K)
    guess = np.repeat([(1 - loyalty) / (K - 1), loyalty], n_levels, axis=0)  # cells × types
    likelihood = PI * np.tile(SUPPORT_LEVELS, 2)[:, None] + (1 - PI) * guess
    is_favourite = answers.label == favourite[answers.annotator]
    middle_cell = (2 * answers.annotator + is_favourite) * n_levels + N_STEPS
    leans = ~np.isnan(LOYALTY)
    has_favourite = 2 * most > answers.per_annotator

    # An answer multiplies its label's odds by 1 + trust. Suspects start with little.
    trust = np.where(suspect, K / 20, K / 2)[answers.annotator]
    shares, types, favourites = np.ones(K), np.ones(len(PI)), np.full(K, 1 / K)
    voted = habit.sum(axis=0) / answers.per_item.mean() + 1
    p_stuck = np.zeros(R)
    for _ in range(ROUNDS):
        truth = normalise(np.log(shares) + answers.votes(np.log1p(trust)))[0]
        support = truth[answers.item, answers.label]
        with np.errstate(divide="ignore"):
            log_odds = np.log(support / ((1 - support) * (1 + trust)))  # without this answer
        cell = middle_cell + np.rint(log_odds / STEP).clip(-N_STEPS, N_STEPS).astype(int)
        record = np.bincount(cell[shared], minlength=R * len(guess)).reshape(R, -1)
        log_joint = record @ np.log(likelihood) + np.log(types)
        log_favourite = np.where(has_favourite, np.log(favourites[favourite]), -np.inf)
        log_joint[:, leans] += log_favourite[:, None]
        of_type = normalise(log_joint)[0]
        before, p_stuck = p_stuck, of_type[:, -len(STUCK) :].sum(axis=1)
        if np.abs(p_stuck - before).sum() < SETTLED * p_stuck.sum():
            break

        types = of_type[answers.per_annotator > 0].sum(axis=0) + 0.5
        devotees = np.bincount(favourite, of_type[:, leans].sum(axis=1), K) + 1
        favourites = devotees / devotees.sum()
        shares = truth.sum(axis=0) + voted
        informed = (of_type @ (PI / likelihood).T).ravel()
        guessed = (of_type @ ((1 - PI) * guess / likelihood).T).ravel()
        trust = (informed / guessed)[cell]
    stuck = suspect & (p_stuck > 0.5)
    # Where one class is rare, everyone has a favourite. The stuck must stand out from the rest.
    exceptions, rest = answers.per_annotator - most, habit[~stuck].sum(axis=0)
    expected = answers.per_annotator * (1 - rest[favourite] / max(rest.sum(), 1))
    return stuck & (RARER * exceptions < expected)
