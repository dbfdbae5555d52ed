"""The model of the crowd: Dawid and Skene's (1979), with a prior on annotators.

Each item has a true class. Each annotator has a confusion matrix: for each true class, how often
they give each answer.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from malr_crowd.consensus.arrays import as_shares, batches, sum_rows
from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.grades import Scale
from malr_crowd.consensus.habits import Habits, habits_for
from malr_utils.answers import Answers
from malr_utils.models.raykar import confusion_counts
from malr_utils.softmax import TIE, normalise, safe_log

# Run until it settles, EM drifts from the vote, and takes some annotators' bias for the truth.
ROUNDS = 10
STRENGTH = 2  # how many answers an annotator's habit is worth in a row, for each class
HONESTY = 0.5  # made-up right answers in each row, which tie the classes to their names

Evidence: TypeAlias = np.ndarray | float  # items × classes: a log-likelihood, or 0 for none


class Run(NamedTuple):
    """Where EM ended."""

    posterior: np.ndarray  # items × classes
    matrices: np.ndarray  # annotators × class × answer: counts, with the prior's added
    habits: Habits  # with their learnt weights
    match: np.ndarray  # annotators × habits: probabilities
    history: list[float]


@dataclass(frozen=True)
class Explanation:
    """What the answers say. Gold and features trained the model, but are not in these figures."""

    ballot: Ballot
    run: Run
    crowd: np.ndarray  # true class × answer: the whole crowd's counts, at the start
    log_shares: np.ndarray  # of the classes
    log_voice: np.ndarray  # answers × classes: the likelihood of the vote that the answer is in
    log_proba: np.ndarray  # items × classes
    is_graded: bool

    def without_each_vote(self, evidence: Evidence) -> np.ndarray:
        """Answers × classes: the probabilities of each answer's item, without its vote."""
        log_joint, item = self.log_proba + evidence, self.ballot.answers.item
        others = np.empty(self.log_voice.shape)
        for part in batches(others):
            others[part] = normalise(log_joint.take(item[part], axis=0) - self.log_voice[part])[0]
        return others


def fit_model(
    ballot: Ballot, start: np.ndarray, evidence: np.ndarray, scale: Scale | None
) -> Explanation:
    """`evidence` is that of gold and features."""
    answers, K = ballot.answers, start.shape[1]
    crowd = (start * (ballot.per_item > 1)[:, None]).T @ ballot.votes  # a lone vote shows no error
    log_shares = log_class_shares(start, scale)
    run = run_em(ballot, start, log_shares + evidence, habits_for(crowd, scale))
    if answers.anonymous:
        crowd = _all_alike(crowd)
        log_shares, log_voice = np.full(K, -np.log(K)), np.log(crowd)[answers.label]
    else:
        log_voice = _weigh_by_other_items(answers, run)
    log_voice *= ballot.weight[:, None]
    log_proba = log_shares + sum_rows(answers.item, len(answers)) @ log_voice
    log_proba -= normalise(log_proba)[1][:, None]
    shared = ballot.weight < 1
    log_voice[shared] = (
        pd.DataFrame(log_voice[shared]).groupby(ballot.voice[shared]).transform("sum")
    )
    return Explanation(ballot, run, crowd, log_shares, log_voice, log_proba, scale is not None)


def run_em(
    ballot: Ballot, start: np.ndarray, log_prior: np.ndarray, habits: Habits, rounds: int = ROUNDS
) -> Run:
    """EM from the class probabilities `start`. Nothing in it is random."""
    answers, K = ballot.answers, start.shape[1]
    heads = np.nan_to_num(answers.mean_by_annotator(ballot.weight))  # a group counts as one
    cells = answers.item, answers.annotator * K + answers.label
    said = sparse.csr_array((ballot.weight, cells), shape=answers.incidence.shape)
    updated, expected_habits, history = start, habits.weights, []
    for _ in range(rounds):
        # M-step: each annotator's counts, plus made-up ones from the habits that they resemble.
        posterior = updated
        counts = confusion_counts(answers, posterior)
        match = habits.match(counts)
        habits = habits._replace(weights=expected_habits + heads @ match)
        matrices = counts + prior_counts(match, habits)
        # E-step: each item's class, given its answers.
        log_rows = np.log(as_shares(matrices)).swapaxes(1, 2).reshape(-1, K)
        updated, log_evidence = said @ log_rows + log_prior, np.empty(len(start))
        for part in batches(updated):
            updated[part], log_evidence[part] = normalise(updated[part])
        history.append(float(log_evidence.sum()))
    return Run(posterior, matrices, habits, match, history)


def prior_counts(match: np.ndarray, habits: Habits) -> np.ndarray:
    """Annotators × class × answer: made-up counts, from how well each annotator fits each habit."""
    K = habits.matrices.shape[1]
    return np.tensordot(STRENGTH * K * match, habits.matrices, 1) + HONESTY * np.eye(K)


def log_class_shares(start: np.ndarray, scale: Scale | None) -> np.ndarray:
    """The plain vote's. Left free, EM would take some annotators' bias for a lopsided data set.

    On a fine scale the vote would make 71 common and 72 rare by luck, so all grades are alike.
    """
    if scale is not None and scale.is_fine:
        return np.full(start.shape[1], -np.log(start.shape[1]))
    winners = as_shares(start >= start.max(axis=1, keepdims=True) - TIE)
    return np.log(as_shares(winners.sum(axis=0) + 0.5))


def _weigh_by_other_items(answers: Answers, run: Run) -> np.ndarray:
    """Answers × classes: each answer's log-likelihood, with itself taken out of the counts.

    Otherwise an annotator with few answers would vouch for them with those same answers.
    """
    K = len(answers.classes)
    posterior, totals = np.ascontiguousarray(run.posterior), run.matrices.sum(axis=2)
    by_answer = run.matrices.swapaxes(1, 2).reshape(-1, K)
    cell = answers.annotator * K + answers.label
    log_answer = np.empty((answers.n_answers, K))
    for part in batches(log_answer):
        own = posterior.take(answers.item[part], axis=0)
        given = by_answer.take(cell[part], axis=0) - own
        log_answer[part] = safe_log(given / (totals.take(answers.annotator[part], axis=0) - own))
    return log_answer


def _all_alike(crowd: np.ndarray) -> np.ndarray:
    """With no names, every answer is as likely to be right, and the most voted label wins."""
    K = len(crowd)
    right = max((crowd.trace() + 1) / (crowd.sum() + 2), 1 / K)
    return np.where(np.eye(K), right, (1 - right) / (K - 1))
