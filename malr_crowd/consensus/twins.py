"""Annotators who are near copies of each other, such as one model run twice.

Two experts agree too. But if they were as accurate as their agreement implies, their answers would
explain why everyone else agrees. Copies are those for whom that clearly fails.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils import gen_batches

from malr_utils.answers import Answers

MIN_SHARED = 20  # items
MAX_APART = 0.15  # the share of them on which copies may differ
CLOSER = 3  # copies disagree this many times less often than independent annotators would
FAR_CLOSER = 10  # and this many times less, to be mentioned when there is no test
Z = 2.0
MAX_PAIRS = 30_000_000  # of answers to one item; the most answered items are left out beyond it
BATCH_ANNOTATORS = 200


class Twins(NamedTuple):
    proven: list[np.ndarray]  # groups of annotators' positions
    untestable: list[np.ndarray]  # as alike, but with too few other answers to rule out experts


def find_twins(answers: Answers) -> Twins:
    twins, votes = Twins([], []), answers.votes()
    for group in _alike(answers, votes):
        inside = np.flatnonzero(np.isin(answers.annotator, group, kind="table"))
        items, row = np.unique(answers.item[inside], return_inverse=True)
        ours = np.zeros((len(items), len(answers.classes)))
        np.add.at(ours, (row, answers.label[inside]), 1)
        together = ours.sum(axis=1) > 1
        ours = ours[together]
        theirs = votes[items[together]] - ours
        n_others = theirs.sum(axis=1)
        if (tested := n_others > 1).sum() >= MIN_SHARED:
            if _too_alike(ours[tested], theirs[tested]):
                twins.proven.append(group)
        elif (met := n_others > 0).any() and _suspiciously_alike(ours[met], theirs[met]):
            twins.untestable.append(group)
    return twins


def _alike(answers: Answers, votes: np.ndarray) -> list[np.ndarray]:
    """Groups of annotators who disagree with each other far less often than with the crowd."""
    N, R, K = len(answers), len(answers.annotators), len(answers.classes)
    size = answers.per_item[answers.item]
    largest = np.searchsorted(np.bincount(size, size).cumsum(), MAX_PAIRS, side="right") - 1
    used = (size > 1) & (size <= largest)
    used &= (answers.sum_by_annotator(used) >= MIN_SHARED)[answers.annotator]
    backing = votes[answers.item, answers.label]
    agreeing = used & (backing > 1)
    said = _ticks(
        answers.annotator[agreeing], (answers.item * K + answers.label)[agreeing], R, N * K
    )
    first, second, agreed = _pairs(said, (1 - MAX_APART) * MIN_SHARED)
    if not len(first):
        return []
    paired, (row, column) = np.unique(np.array([first, second]), return_inverse=True)
    met = _ticks(answers.annotator[used], answers.item[used], R, N)[paired]
    shared = (met @ met.T)[row, column]
    apart = np.where(shared >= MIN_SHARED, 1 - agreed / shared, 1)
    disputed = answers.sum_by_annotator(size - backing)
    compared = answers.sum_by_annotator(size - 1)
    # Copies who fill most of an annotator's items would pass for the crowd, so they are left out.
    near = apart < MAX_APART
    pair = np.concatenate([first[near], second[near]])
    n_near, n_apart = (np.bincount(pair, np.tile(n[near], 2), R) for n in (shared, shared * apart))
    swamped = (2 * n_near > compared) & (compared - n_near >= MIN_SHARED)
    usual = (disputed - swamped * n_apart) / np.maximum(compared - swamped * n_near, 1)
    close = apart < np.minimum(np.minimum(usual[first], usual[second]) / CLOSER, MAX_APART) - 1e-9
    links = sparse.coo_array((close[close], (first[close], second[close])), (R, R))
    group = connected_components(links, directed=False)[1]
    return [np.flatnonzero(group == g) for g in np.flatnonzero(np.bincount(group) > 1)]


def _ticks(row: np.ndarray, column: np.ndarray, *shape: int) -> sparse.csr_array:
    """A table with a 1 in each of these cells, in small types, which multiply faster."""
    cells = row.astype(np.int32), column.astype(np.int32)
    return sparse.csr_array((np.ones(len(row), np.int32), cells), shape)


def _pairs(ticks: sparse.csr_array, least: float) -> np.ndarray:
    """Three rows: the first and second of each pair with `least` ticks in common, and how many."""
    transposed, found = ticks.T.tocsr(), []
    for rows in gen_batches(ticks.shape[0], BATCH_ANNOTATORS):
        common = (ticks[rows] @ transposed).tocoo()
        enough = np.flatnonzero(common.data >= least)
        found.append([common.row[enough] + rows.start, common.col[enough], common.data[enough]])
    pairs = np.hstack(found)
    return pairs[:, pairs[0] < pairs[1]]


def _too_alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether the others agree with each other by more than the group's answers can explain.

    An expert's answers are nearly the truth, so they explain nearly all of that agreement. The
    group is asked for less: the share that it would explain with `CLOSER` times its disagreement.
    """
    a, b = _shares(ours), _shares(theirs)
    usual_a, usual_b = a.mean(axis=0), b.mean(axis=0)
    by_chance = max(1 - usual_a @ usual_a, 1e-9)
    asked = 1 - CLOSER * (1 - _agreement(ours)) / by_chance
    agreed = _agreement(theirs) - 2 * b @ usual_b + usual_b @ usual_b
    expected = a @ (a.T @ (b - usual_b) / np.maximum(a.sum(axis=0), 1)[:, None])
    explained = (expected * (2 * (b - usual_b) - expected)).sum(axis=1)
    excess = asked.mean() * agreed.mean() - explained.mean()
    by_item = asked * agreed.mean() + agreed * asked.mean() - explained
    return bool(asked.mean() > 0 and excess > Z * by_item.std() / np.sqrt(len(a)) + 1e-9)


def _suspiciously_alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether the group is all but identical, though others, who beat guessing, often differ."""
    a, b = _shares(ours), _shares(theirs)
    disputed = 1 - (a * b).sum(axis=1)
    by_chance = 1 - a.mean(axis=0) @ b.mean(axis=0)
    are_informed = by_chance - disputed.mean() > Z * disputed.std() / np.sqrt(len(a))
    are_far = disputed.sum() >= max(MIN_SHARED, FAR_CLOSER * (1 - _agreement(ours)).sum())
    return bool(are_informed and are_far)


def _shares(votes: np.ndarray) -> np.ndarray:
    return votes / votes.sum(axis=1, keepdims=True)


def _agreement(votes: np.ndarray) -> np.ndarray:
    """The share of each item's pairs of answers that agree."""
    n = votes.sum(axis=1)
    return ((votes**2).sum(axis=1) - n) / (n * (n - 1))
