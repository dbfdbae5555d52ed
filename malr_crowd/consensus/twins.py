"""Annotators who are near copies of each other, such as one model run twice.

Two experts agree too. But if they were as accurate as their agreement implies, their answers would
explain why everyone else agrees. Copies are those for whom that clearly fails.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from malr_utils.answers import Answers

MIN_SHARED = 20  # items
MAX_APART = 0.15  # the share of them on which copies may differ
CLOSER = 3  # copies disagree this many times less often than independent annotators would
FAR_CLOSER = 10  # and this many times less, to be mentioned when there is no test
Z = 2.0
MAX_PAIRS = 30_000_000  # of answers to one item; the most answered items are left out beyond it


class Twins(NamedTuple):
    proven: list[np.ndarray]  # groups of annotators' positions
    untestable: list[np.ndarray]  # as alike, but with too few other answers to rule out experts


def find_twins(answers: Answers) -> Twins:
    twins, votes = Twins([], []), answers.votes()
    for group in _alike(answers, votes):
        inside = np.isin(answers.annotator, group)
        together = np.bincount(answers.item[inside], minlength=len(answers)) > 1
        ours = answers.votes(inside)[together]
        theirs = votes[together] - ours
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
    who, item, ones = answers.annotator[used], answers.item[used], np.ones(used.sum())
    met = sparse.csr_array((ones, (who, item)), (R, N))
    said = sparse.csr_array((ones, (who, item * K + answers.label[used])), (R, N * K))

    agreed = (said @ said.T).tocoo()
    enough = (agreed.data >= (1 - MAX_APART) * MIN_SHARED) & (agreed.row < agreed.col)
    if not enough.any():
        return []
    first, second = agreed.row[enough], agreed.col[enough]
    paired, (row, column) = np.unique(np.array([first, second]), return_inverse=True)
    shared = (met[paired] @ met[paired].T)[row, column]
    apart = np.where(shared >= MIN_SHARED, 1 - agreed.data[enough] / shared, 1)
    disputed = answers.sum_by_annotator(size - votes[answers.item, answers.label])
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
