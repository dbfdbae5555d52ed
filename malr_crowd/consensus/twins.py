"""Annotators who are near copies of each other, such as one model run twice.

Two experts agree too. But if they were as accurate as their agreement implies, everyone else would
agree with them more than with each other. Copies are those for whom that clearly fails.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from malr_utils.answers import Answers

MIN_SHARED = 20  # items
CLOSER = 3  # copies disagree this many times less often than independent annotators would
FAR_CLOSER = 10  # and this many times less, to be mentioned when there is no test
Z = 2.0
MAX_PAIRS = 30_000_000  # of answers to one item; the most answered items are left out beyond it


class Twins(NamedTuple):
    proven: list[np.ndarray]  # groups of annotators' positions
    untestable: list[np.ndarray]  # as alike, but with too few other answers to rule out experts


def find_twins(answers: Answers) -> Twins:
    twins = Twins([], [])
    for group in _alike(answers):
        inside = np.isin(answers.annotator, group)
        ours, theirs = answers.votes(1.0 * inside), answers.votes(1.0 * ~inside)
        together, n_others = ours.sum(axis=1) > 1, theirs.sum(axis=1)
        if (tested := together & (n_others > 1)).sum() >= MIN_SHARED:
            if _too_alike(ours[tested], theirs[tested]):
                twins.proven.append(group)
        elif (met := together & (n_others > 0)).any():
            disputes = (1 - (_shares(ours[met]) * _shares(theirs[met])).sum(axis=1)).sum()
            if disputes >= max(MIN_SHARED, FAR_CLOSER * (1 - _agreement(ours[met])).sum()):
                twins.untestable.append(group)
    return twins


def _alike(answers: Answers) -> list[np.ndarray]:
    """Groups of annotators who disagree with each other far less often than with the crowd."""
    N, R, K = len(answers), len(answers.annotators), len(answers.classes)
    size = answers.per_item[answers.item]
    largest = np.searchsorted(np.bincount(size, size).cumsum(), MAX_PAIRS, side="right") - 1
    used = (size > 1) & (size <= largest)
    used &= (answers.sum_by_annotator(used) >= MIN_SHARED)[answers.annotator]
    who, item, ones = answers.annotator[used], answers.item[used], np.ones(used.sum())
    met = sparse.csr_array((ones, (who, item)), (R, N))
    said = sparse.csr_array((ones, (who, item * K + answers.label[used])), (R, N * K))

    shared = (met @ met.T).tocoo()
    enough = (shared.data >= MIN_SHARED) & (shared.row < shared.col)
    if not enough.any():
        return []
    first, second = shared.row[enough], shared.col[enough]
    apart = 1 - (said @ said.T)[first, second] / shared.data[enough]
    against = size - answers.votes()[answers.item, answers.label]
    usual = answers.sum_by_annotator(against) / np.maximum(answers.sum_by_annotator(size - 1), 1)
    close = CLOSER * apart < np.minimum(usual[first], usual[second]) - 1e-9
    links = sparse.coo_array((close[close], (first[close], second[close])), (R, R))
    group = connected_components(links, directed=False)[1]
    return [np.flatnonzero(group == g) for g in np.flatnonzero(np.bincount(group) > 1)]


def _too_alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Spearman's test of one common cause, on the votes of a group and of everyone else.

    If answers depend on each other through the truth alone, their covariances obey
    within ours × within theirs = between². Ours is first lowered to what it would be with
    `CLOSER` times the disagreement, and must still be too large.
    """
    a, b = _shares(ours), _shares(theirs)
    mean_a, mean_b = a.mean(axis=0), b.mean(axis=0)
    within_a = 1 - CLOSER * (1 - _agreement(ours)) - 2 * a @ mean_a + mean_a @ mean_a
    within_b = _agreement(theirs) - 2 * b @ mean_b + mean_b @ mean_b
    between = ((a - mean_a) * (b - mean_b)).sum(axis=1)
    excess = within_a.mean() * within_b.mean() - between.mean() ** 2
    influence = within_a * within_b.mean() + within_b * within_a.mean()
    influence -= 2 * between * between.mean()
    return bool(within_a.mean() > 0 and excess > Z * influence.std() / np.sqrt(len(a)) + 1e-9)


def _shares(votes: np.ndarray) -> np.ndarray:
    return votes / votes.sum(axis=1, keepdims=True)


def _agreement(votes: np.ndarray) -> np.ndarray:
    """The share of each item's pairs of answers that agree."""
    n = votes.sum(axis=1)
    return ((votes**2).sum(axis=1) - n) / (n * (n - 1))
