"""The model of the crowd, and its one EM loop.

Each item has a true class and is of one kind: hard, middling or clear. Each annotator has a row of
probabilities for each class and kind: what they answer to such an item. With one kind this is Dawid
and Skene's model (1979). The kinds follow Li, Rubinstein and Cohn (2019): annotators who err on the
same items are put down to those items being hard, and are not taken to have found their class.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from malr_crowd.consensus.arrays import as_shares, batches, sum_rows
from malr_crowd.consensus.grades import Scale
from malr_crowd.consensus.habits import Habits, habits_for
from malr_utils.answers import Answers
from malr_utils.messages import progress
from malr_utils.softmax import TIE, normalise, safe_log

N_KINDS = 3
MAX_CLASSES_FOR_KINDS = 6  # with more, few annotators have the answers to fill so many rows
HONESTY = 0.5  # made-up right answers in each row, which tie the classes to their names
FINE_ANCHOR = 4  # made-up items of even grades for each real item, on a fine scale
TOLERANCE = 1e-4  # in log-likelihood per answer


class Settings(NamedTuple):
    """The first two are chosen on crowds with gold: see `evaluation/held_out.py`."""

    strength: float = 2  # how many answers an annotator's habit is worth in a row, per class
    anchor: float = 1  # the weight of the plain vote's class shares, against the model's own
    max_iter: int = 500
    verbose: bool = False

    def rounds(self) -> Iterable[int]:
        rounds = range(self.max_iter)
        return progress(rounds, "Fitting", unit=" rounds", total=np.inf) if self.verbose else rounds


class Run(NamedTuple):
    """Where EM ended."""

    posterior: np.ndarray  # items × class × kind
    shares: np.ndarray  # class × kind
    rows: np.ndarray  # annotators × class × kind × answer: counts, with the prior's added
    matrices: np.ndarray  # the same without kinds: annotators × class × answer
    habits: Habits  # with their learnt weights
    match: np.ndarray  # annotators × habits: probabilities
    history: list[float]
    converged: bool


@dataclass(frozen=True)
class Explanation:
    """What the answers say. Gold and features trained the model, but are not in these figures."""

    answers: Answers
    start: np.ndarray  # items × classes: where EM set out
    run: Run
    crowd: np.ndarray  # true class × answer: the whole crowd's counts, by `start`
    log_proba: np.ndarray  # items × classes
    log_shares: np.ndarray  # of the classes
    # Without the kinds, each answer has a weight of its own, and can be taken out of its item:
    log_answer: np.ndarray  # answers × classes: the answer's likelihood, if that were the truth
    log_joint: np.ndarray  # items × classes: `log_shares` plus the item's `log_answer`s


def fit_model(
    answers: Answers,
    start: np.ndarray,
    evidence: np.ndarray,
    scale: Scale | None,
    settings: Settings,
) -> Explanation:
    """`evidence` (items × classes) is the log-likelihood of gold and features: zero if none."""
    N, K = start.shape
    has_kinds = K <= MAX_CLASSES_FOR_KINDS and answers.per_item.max() > 1 and not answers.anonymous
    crowd = crowd_counts(answers, start, answers.votes())
    habits = habits_for(crowd, scale)  # fixed: left free, the pattern drifts with the labels
    anchor = settings.anchor * usual_sizes(start, scale)
    run = run_em(answers, start, evidence, habits, anchor, N_KINDS if has_kinds else 1, settings)

    by_item = sum_rows(answers.item, N)
    if answers.anonymous:
        crowd = _all_alike(crowd)
        log_shares, log_answer = np.full(K, -np.log(K)), np.log(crowd)[answers.label]
    else:
        log_shares = safe_log(run.shares.sum(axis=1))
        log_answer = _weigh_by_other_items(answers, run.matrices, run.posterior.sum(axis=2))
    log_joint = with_kinds = log_shares + by_item @ log_answer
    if has_kinds:
        rows, posterior = run.rows.reshape(-1, K * N_KINDS, K), run.posterior.reshape(N, -1)
        with_kinds = by_item @ _weigh_by_other_items(answers, rows, posterior)
        with_kinds += safe_log(run.shares).ravel()
    log_proba = safe_log(normalise(with_kinds)[0].reshape(N, K, -1).sum(axis=2))
    return Explanation(answers, start, run, crowd, log_proba, log_shares, log_answer, log_joint)


def run_em(
    answers: Answers,
    start: np.ndarray,
    evidence: np.ndarray,
    habits: Habits,
    anchor: np.ndarray,
    n_kinds: int,
    settings: Settings,
) -> Run:
    """EM from the class probabilities `start`. Nothing in it is random.

    `anchor` is a made-up number of items in each class, which holds the classes' shares.
    """
    N, K = start.shape
    # The more of an item's votes a class has, the clearer its kind begins.
    backing = (answers.votes() / np.maximum(answers.per_item, 1)[:, None])[:, :, None]
    updated = start[:, :, None] * binom.pmf(np.arange(n_kinds), n_kinds - 1, backing)
    evidence, expected_habits = evidence.repeat(n_kinds, axis=1), habits.weights
    # Lone answers teach little, so among many of them EM moves slowly and must not stop early.
    close = TOLERANCE * (answers.per_item[answers.per_item > 1].sum() or answers.n_answers)
    history: list[float] = []
    for _ in settings.rounds():
        posterior = updated
        # M-step: each annotator's counts, plus made-up ones from the habits that they resemble.
        counts = answers.incidence_transposed @ posterior.reshape(N, -1)
        counts = counts.reshape(-1, K, K, n_kinds).transpose(0, 2, 3, 1)
        by_class = counts.sum(axis=2)
        match = habits.match(by_class)
        habits = habits._replace(weights=expected_habits + match[answers.per_annotator > 0].sum(0))
        prior = prior_counts(match, habits, settings)
        matrices = by_class + prior
        rows = matrices[:, :, None]
        if n_kinds > 1:
            rows = counts + settings.strength * K * _prior_by_kind(counts, matrices, prior)
        sizes = np.einsum("ikm->km", posterior)
        shares = as_shares(sizes + 1) * as_shares(sizes.sum(axis=1) + anchor)[:, None]

        # E-step: each item's class and kind, given its answers.
        log_rows = np.log(as_shares(rows)).transpose(0, 3, 1, 2).reshape(-1, K * n_kinds)
        updated, log_shares, total = answers.incidence @ log_rows, safe_log(shares).ravel(), 0.0
        for part in batches(updated):
            updated[part], log_evidence = normalise(updated[part] + evidence[part] + log_shares)
            total += log_evidence.sum()
        updated = updated.reshape(N, K, n_kinds)

        # The prior moves with the rounds, so EM can end in a small cycle. That counts as settled.
        converged = any(abs(total - past) < close for past in history)
        history.append(float(total))
        if converged:
            break
    return Run(posterior, shares, rows, matrices, habits, match, history, converged)


def prior_counts(match: np.ndarray, habits: Habits, settings: Settings) -> np.ndarray:
    """Annotators × class × answer: made-up counts, from how well each annotator fits each habit."""
    K = habits.matrices.shape[1]
    return np.tensordot(settings.strength * K * match, habits.matrices, 1) + HONESTY * np.eye(K)


def _prior_by_kind(counts: np.ndarray, matrices: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """An annotator's prior for a class, tilted as the whole crowd's answers tilt on each kind."""
    expected = np.einsum("rkm,rkj->kmj", counts.sum(axis=3), as_shares(matrices))
    return as_shares(prior[:, :, None] * (counts.sum(axis=0) + 1) / (expected + 1))


def from_votes(answers: Answers, votes: np.ndarray) -> np.ndarray:
    """Items × classes: each item's shares of the `votes`, or with none, the whole crowd's."""
    return as_shares(np.where(answers.per_item[:, None] > 0, votes, votes.sum(axis=0)))


def usual_sizes(start: np.ndarray, scale: Scale | None) -> np.ndarray:
    """Items in each class, by the plain vote. Left free, EM takes some annotators' bias for truth.

    On a fine scale the vote would make 71 common and 72 rare by luck, so all grades are alike.
    """
    if scale is not None and scale.is_fine:
        return np.full(start.shape[1], FINE_ANCHOR * start.mean() * len(start))
    return as_shares(start >= start.max(axis=1, keepdims=True) - TIE).sum(axis=0)


def crowd_counts(answers: Answers, proba: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """True class × answer. A lone answer shows no error, so it is left out."""
    return (proba * (answers.per_item > 1)[:, None]).T @ votes


def _weigh_by_other_items(answers: Answers, rows: np.ndarray, posterior: np.ndarray) -> np.ndarray:
    """Answers × states: each answer's log-likelihood, with itself taken out of the counts.

    Otherwise an annotator with few answers would vouch for them with those same answers.
    `rows` is annotators × an item's states × answers, and `posterior` items × states.
    """
    posterior, totals = np.ascontiguousarray(posterior), rows.sum(axis=2)
    by_answer = rows.swapaxes(1, 2).reshape(-1, rows.shape[1])
    cell = answers.annotator * rows.shape[2] + answers.label
    log_answer = np.empty((answers.n_answers, rows.shape[1]))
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
