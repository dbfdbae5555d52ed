"""Mistakes that annotators share: each class has hard, middling and clear items.

An annotator has a confusion row for each kind of each class (after Li, Rubinstein and Cohn 2019).
So several annotators who err on the same items make a kind of item, and no longer a class. A row's
prior is the annotator's own, tilted as the whole crowd's answers tilt on that kind.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from malr_crowd.consensus.confusions import sum_rows, weigh_by_other_items
from malr_crowd.consensus.pooling import confusion_prior
from malr_utils.answers import Answers
from malr_utils.models.base import normalise, safe_log
from malr_utils.models.interface import TIE

N_KINDS = 3
ROUNDS = 30  # a fixed number: later rounds only trade items between the kinds of a class


class KindPrior(NamedTuple):
    """Chosen on twelve crowds with gold, judged on those left out: see `evaluation/held_out.py`."""

    strength: float = 2  # of a row's prior, in answers per class
    anchor: float = 1  # the weight of the majority vote's class shares, against the model's own


def fit_kinds(
    answers: Answers, start: np.ndarray, hints: np.ndarray, crowd: np.ndarray, prior: KindPrior
) -> np.ndarray:
    """Items × classes: probabilities from the votes alone. Arguments as for `fit_confusions`."""
    N, K = start.shape
    # No random start: the more of an item's votes a class has, the clearer its kind begins.
    share = (answers.votes() / np.maximum(answers.per_item, 1)[:, None])[:, :, None]
    posterior = start[:, :, None] * binom.pmf(np.arange(N_KINDS), N_KINDS - 1, share)
    winners = start >= start.max(axis=1, keepdims=True) - TIE
    voted_sizes = prior.anchor * (winners / winners.sum(axis=1, keepdims=True)).sum(axis=0)
    hints = hints.repeat(N_KINDS, axis=1)
    for _ in range(ROUNDS):
        counts = answers.incidence_transposed @ posterior.reshape(N, -1)
        counts = counts.reshape(-1, K, K, N_KINDS).transpose(0, 2, 3, 1)  # who, class, kind, answer
        counts = (counts + prior.strength * K * _row_prior(counts, crowd)).reshape(
            -1, K * N_KINDS, K
        )
        log_rows = safe_log(counts / counts.sum(axis=2, keepdims=True))
        log_votes = answers.incidence @ log_rows.swapaxes(1, 2).reshape(-1, K * N_KINDS)
        log_shares = _log_shares(posterior.sum(axis=0), voted_sizes)
        counted = posterior.reshape(N, -1)
        log_joint = log_votes + log_shares + hints
        posterior = normalise(log_joint)[0].reshape(N, K, N_KINDS)
    log_votes = sum_rows(answers.item, N) @ weigh_by_other_items(answers, counts, counted)
    return normalise(log_shares + log_votes)[0].reshape(N, K, N_KINDS).sum(axis=2)


def _row_prior(counts: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    by_class = counts.sum(axis=2)
    prior = confusion_prior(by_class, crowd)
    usual = (by_class + prior) / (by_class + prior).sum(axis=2, keepdims=True)
    expected = np.einsum("rkm,rkj->kmj", counts.sum(axis=3), usual)
    mean = prior[:, :, None, :] * (counts.sum(axis=0) + 1) / (expected + 1)
    return mean / mean.sum(axis=3, keepdims=True)


def _log_shares(sizes: np.ndarray, voted_sizes: np.ndarray) -> np.ndarray:
    """Of each kind of each class. The classes' shares are drawn toward the majority vote's."""
    of_class = sizes.sum(axis=1) + voted_sizes
    return safe_log(of_class[:, None] * (sizes + 1) / (sizes + 1).sum(axis=1)[:, None]).ravel()
