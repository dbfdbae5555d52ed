"""From the model's probabilities to ones that can be believed.

The model takes five agreeing answers for five pieces of evidence. People who look at the same item
often make the same mistake, so they are worth less. How much less is measured on the crowd at hand.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from malr_crowd.consensus.arrays import as_shares, likeliest, pair_agreement
from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.model import Evidence, Explanation
from malr_utils.softmax import normalise, safe_log

MIN_ANSWERS = 4  # to an item. Three answers fit independent annotators whatever they share
SELECTIVE = -0.15  # the correlation of an item's number of answers with their agreement
USUAL_CORRELATION, CORRELATION_SD = 0.1, 0.1  # the prior: what real crowds show
THRESHOLD, THRESHOLD_SD = 0.035, 0.015  # between independent crowds' 0 and real ones' 0.06 or more
DISCOUNT_LIMIT_CLASSES = 10  # the discount grows up to here, as far as real crowds have shown
# With no item answered twice, this share of the labels is taken to be wrong, on top of the rest.
UNCHECKED_ERROR, UNCHECKED_ITEMS = 0.2, 10  # and that many checked items halve it
NOISE_WEIGHT = 0.2  # of the model's probabilities, if the answers agree only by chance


class Softening(NamedTuple):
    """What shared mistakes cost a usual real crowd. See `studies/held_out.py` for the choice."""

    overlap: float = 0.22  # between two answers to an item, for each doubling of the classes
    slip: float = 0.26  # how often the whole crowd is no better than one of its members
    vote: float = 0.24  # how often the plain vote's shares know better than the model


def measure_sharing(fit: Explanation) -> float:
    """How far the annotators share mistakes: 0 if independent, 1 if as in usual real crowds.

    Each answer is held out, and the model says how likely it is to match the label that the item's
    other answers give. For independent annotators that is all there is to know. If they share
    mistakes, it matches more often than predicted where the others are unanimous, and less often
    where they are split. With few answers to test this on, the result stays near 1.
    """
    ballot, answers = fit.ballot, fit.ballot.answers
    n_votes = ballot.per_item[answers.item]
    tested = (n_votes >= MIN_ANSWERS) & (ballot.weight > 0)
    shared = np.flatnonzero(ballot.weight < 1)
    tested[shared] &= ~pd.Index(ballot.voice[shared]).duplicated()  # one answer for each vote
    if answers.anonymous or tested.sum() < CORRELATION_SD**-2 or _asked_where_disputed(ballot):
        return 1.0
    others = fit.without_each_vote(0)
    label, confidence = likeliest(others)
    giving = as_shares(fit.run.matrices).swapaxes(1, 2).copy()[answers.annotator, label]
    predicted = np.einsum("ak,ak->a", others, giving)  # that this annotator gives that label
    matches = answers.label == label
    agreeing = ballot.votes[answers.item, label] - matches
    unanimity = agreeing[tested] / (n_votes[tested] - 1)
    # The model's confidence already tells part of how unanimous the others are. The rest is news.
    known = np.column_stack([np.ones(len(unanimity)), confidence[tested]])
    news = unanimity - known @ np.linalg.lstsq(known, unanimity)[0]
    surprise = (matches - predicted)[tested]
    if min(news.std(), surprise.std()) < 1e-9:
        return 1.0
    measured = np.corrcoef(surprise, news)[0, 1]  # its variance is about 1 / len(news)
    correlation = np.average([measured, USUAL_CORRELATION], weights=[len(news), CORRELATION_SD**-2])
    variance = 1 / (len(news) + CORRELATION_SD**-2) + THRESHOLD_SD**2
    return float(ndtr((correlation - THRESHOLD) / np.sqrt(variance)))


def _asked_where_disputed(ballot: Ballot) -> bool:
    """As after a planned round. The much answered items then seem to share no mistakes."""
    votes = ballot.votes[ballot.per_item > 1]
    n, agreed = votes.sum(axis=1).round(), pair_agreement(votes)
    return min(n.std(), agreed.std()) > 1e-9 and np.corrcoef(np.log(n), agreed)[0, 1] < SELECTIVE


def soften(fit: Explanation, sharing: float, features: Evidence, by: Softening) -> np.ndarray:
    """Items × classes: probabilities from the answers and the features."""
    ballot, answers, K = fit.ballot, fit.ballot.answers, len(fit.log_shares)
    # A guesser shares nobody's mistakes, so each answer counts by its annotator's skill.
    skill = (np.einsum("rkk->r", as_shares(fit.run.matrices)) - 1).clip(min=0) / (K - 1)
    n_skilled = np.bincount(answers.item, ballot.weight * skill[answers.annotator], len(answers))[
        :, None
    ]
    overlap = sharing * by.overlap * np.log2(min(K, DISCOUNT_LIMIT_CLASSES))
    discount = 1 + overlap * n_skilled
    proba = normalise(fit.log_proba / discount + features)[0]

    mistaken_for = as_shares(fit.crowd + fit.crowd.T + 1e-9 * np.eye(K))
    proba += sharing * by.slip * (proba @ mistaken_for - proba)
    if not fit.is_graded:  # the vote knows nothing of near misses
        voted = normalise(safe_log(ballot.shares) + features)[0]
        proba += sharing * by.vote * (voted - proba)
    unchecked = UNCHECKED_ERROR * UNCHECKED_ITEMS / (UNCHECKED_ITEMS + np.sum(ballot.per_item > 1))
    return proba + unchecked * ((1 - proba) / (K - 1) - proba)


def as_guesses(proba: np.ndarray) -> np.ndarray:
    """EM finds classes even in random answers. Those say little more than the classes' shares."""
    return NOISE_WEIGHT * proba + (1 - NOISE_WEIGHT) * proba.mean(axis=0)
