"""Dawid and Skene's model, with pooled matrices: annotators who err independently."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from malr_crowd.consensus.pooling import confusion_prior, pooled_confusions
from malr_utils.answers import Answers
from malr_utils.models.base import normalise, safe_log
from malr_utils.models.raykar import confusion_counts, vote_log_likelihood

TOLERANCE = 1e-4  # in log-likelihood per answer
BATCH_CELLS = 30_000
EXTRA_ITEMS = 10  # for each class's share, or a biased crowd could pass for a lopsided data set


@dataclass(frozen=True)
class ConfusionFit:
    posterior: np.ndarray  # items × classes, from the votes and the hints
    log_shares: np.ndarray  # of the classes
    log_answer: np.ndarray  # answers × classes: the answer's likelihood, if that were the truth
    log_joint: np.ndarray  # items × classes, from the votes alone
    history: list[float]
    converged: bool


def fit_confusions(
    answers: Answers, start: np.ndarray, hints: np.ndarray, crowd: np.ndarray, rounds: Iterable[int]
) -> ConfusionFit:
    """EM from the posterior `start`.

    `hints` (items × classes) is the log-likelihood of all that is known besides the votes: gold
    labels, and features. `crowd` is the pattern of errors toward which the matrices are pooled.
    It stays fixed: left free, it lets EM drift to fewer classes, with everyone erring alike.
    """
    extra = np.minimum(start.sum(axis=0), EXTRA_ITEMS)
    # Lone answers teach little, so among many of them EM moves slowly and must not stop early.
    close = TOLERANCE * (answers.per_item[answers.per_item > 1].sum() or answers.n_answers)
    has_hints = hints.any()
    posterior, log_evidence, converged = start, np.empty(len(answers)), False
    history: list[float] = []
    for _ in rounds:
        sizes = np.einsum("ik->k", posterior) + extra
        log_shares = safe_log(sizes / sizes.sum())
        confusion = pooled_confusions(confusion_counts(answers, posterior), crowd)
        posterior = vote_log_likelihood(answers, confusion)
        for rows in batches(posterior):
            posterior[rows], log_evidence[rows] = normalise(
                posterior[rows] + (log_shares + hints[rows] if has_hints else log_shares)
            )
        converged = any(abs(log_evidence.sum() - past) < close for past in history)
        history.append(float(log_evidence.sum()))
        if converged:
            break
    del confusion  # with many classes it is large
    counts = confusion_counts(answers, posterior)
    counts += confusion_prior(counts, crowd)
    log_answer = weigh_by_other_items(answers, counts, posterior)
    log_joint = log_shares + sum_rows(answers.item, len(answers)) @ log_answer
    return ConfusionFit(posterior, log_shares, log_answer, log_joint, history, converged)


def weigh_by_other_items(answers: Answers, counts: np.ndarray, posterior: np.ndarray) -> np.ndarray:
    """Answers × states: each answer's log-likelihood, with itself taken out of the `counts`.

    Otherwise an annotator with few answers would vouch for them with those same answers.
    `counts` is annotators × an item's states × answers, and `posterior` items × states.
    """
    posterior, totals = np.ascontiguousarray(posterior), counts.sum(axis=2)
    by_answer = counts.swapaxes(1, 2).reshape(-1, counts.shape[1])
    cell = answers.annotator * counts.shape[2] + answers.label
    log_answer = np.empty((answers.n_answers, counts.shape[1]))
    for rows in batches(log_answer):
        own = posterior.take(answers.item[rows], axis=0)
        given = by_answer.take(cell[rows], axis=0) - own
        log_answer[rows] = safe_log(given / (totals.take(answers.annotator[rows], axis=0) - own))
    return log_answer


def batches(table: np.ndarray) -> Iterator[slice]:
    """A large table's rows, in batches small enough to stay in the processor's cache."""
    return gen_batches(len(table), max(BATCH_CELLS // table.shape[1], 1))


def sum_rows(
    group: np.ndarray, n_groups: int, counted: np.ndarray | None = None
) -> sparse.csc_array:
    """The matrix that adds up the rows of each group: all, or those `counted`."""
    n = len(group)
    weights = np.ones(n) if counted is None else 1.0 * counted
    return sparse.csc_array((weights, group, np.arange(n + 1)), shape=(n_groups, n))
