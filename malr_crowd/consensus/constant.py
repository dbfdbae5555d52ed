"""Annotators who give one label whatever the item.

One of them with ten answers cannot be told from a careful annotator by their own record, and
hundreds of them pass for a lopsided data set. So the model is run for a few rounds with one more
kind of habit, "always gives this label", and learns how common that is.
"""

import numpy as np

from malr_crowd.consensus.arrays import as_shares
from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.grades import Scale
from malr_crowd.consensus.habits import always_giving, habits_for
from malr_crowd.consensus.model import log_class_shares, run_em

MIN_FAVOURITE_SHARE = 0.8  # of someone's answers, for them to be suspected
SUSPECT_VOTE = 0.1  # the weight that their answers start with
RARER = 3  # they must give other labels this many times less often than the rest do
MIN_EXPECTED = 2  # other labels that the rest would have given in as many answers
BACKED_Z = 3  # standard errors
ROUNDS = 5


def find_constant(ballot: Ballot, scale: Scale | None) -> np.ndarray:
    """For each annotator: whether they more likely than not ignore the item for one label."""
    answers = ballot.answers
    R, K, n = len(answers.annotators), len(answers.classes), answers.per_annotator
    given = np.bincount(answers.annotator * K + answers.label, minlength=R * K).reshape(R, K)
    favourite, most = given.argmax(axis=1), given.max(axis=1)
    is_checked = answers.sum_by_annotator(answers.per_item[answers.item] > 1) > 0
    suspect = (most >= MIN_FAVOURITE_SHARE * n) & (most > 1) & is_checked
    # Whoever finds a rare class is backed by others when they leave their favourite.
    n_others, usually = answers.per_item[answers.item] - 1, as_shares(given.sum(axis=0))
    backed = ballot.votes[answers.item, answers.label] - 1 - n_others * usually[answers.label]
    backed[answers.label == favourite[answers.annotator]] = 0
    luck = np.sqrt(answers.sum_by_annotator(backed**2))
    suspect &= answers.sum_by_annotator(backed) <= BACKED_Z * luck
    if answers.anonymous or not suspect.any():
        return np.zeros(R, dtype=bool)

    votes = answers.votes(np.where(suspect, SUSPECT_VOTE, 1)[answers.annotator])
    start = as_shares(np.where(answers.per_item[:, None] > 0, votes, votes.sum(axis=0)))
    usual = habits_for((start * (answers.per_item > 1)[:, None]).T @ votes, scale)
    habits = usual.plus(always_giving(np.unique(favourite[suspect]), K))
    run = run_em(ballot, start, log_class_shares(start, scale), habits, ROUNDS)
    constant = suspect & (run.match[:, len(usual.weights) :].sum(axis=1) > 0.5)

    # Where one class is rare, everyone has a favourite. The constant must stand out from the rest.
    rest = given[~constant].sum(axis=0)
    expected = n * (1 - rest[favourite] / max(rest.sum(), 1))
    constant &= expected > np.maximum(RARER * (n - most), MIN_EXPECTED)
    return constant & (np.count_nonzero(given[~constant].sum(axis=0)) > 1)  # or nothing is left
