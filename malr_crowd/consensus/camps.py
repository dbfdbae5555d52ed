"""Two camps, whose answers differ by a rule: classes swapped, or every grade a point higher.

The answers fit either camp's view equally well, and EM follows the one that gave more of them.
Only the number of people on each side, and gold, can say which is right.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from malr_crowd.consensus.arrays import as_shares
from malr_crowd.consensus.grades import Scale
from malr_utils.answers import Answers
from malr_utils.softmax import top_class

SIGN_TEST_Z = 2.576  # standard errors, in a sign test
MIN_CAMP = 0.2  # the share of the annotators that makes a camp
# Few people swap classes on purpose, so there the labels need a clear majority to be changed.
SWAP_MAJORITY = 1.4
OPEN = (0.3, 0.9)  # while a rival's probability is in this range, both explanations are kept


class Rival(NamedTuple):
    """Another view of the items than the plain vote's."""

    rename: np.ndarray  # the class that it puts in place of each
    camp: np.ndarray  # for each annotator: whether they clearly read the items so
    weight: float  # the probability that it is the right one
    shift: float  # in grades, or 0 if classes are swapped

    def start(self, answers: Answers, voted: np.ndarray) -> np.ndarray:
        """Items × classes: the camp's votes, with the whole vote's renamed shares as half a one."""
        renamed = voted @ np.eye(len(self.rename))[self.rename] / 2
        return as_shares(answers.votes(self.camp[answers.annotator]) + renamed)


def find_rival(answers: Answers, truth: np.ndarray, scale: Scale | None) -> Rival | None:
    """The likeliest rival to the plain vote. `truth` is each item's gold class, or -1."""
    if answers.anonymous:
        return None
    K, votes = len(answers.classes), answers.votes()
    truth = np.where(answers.per_item > 0, truth, -1)
    if scale is None:
        label, gold = top_class(votes), truth >= 0
        per_head = 1 / answers.per_annotator[answers.annotator]
        swaps = [
            _best_swap(label[answers.item], answers.label, per_head, K),
            _best_swap(label[gold], truth[gold], np.ones(gold.sum()), K),
        ]
        rivals = [_swapped(answers, label, truth, s) for s in swaps if (s != range(K)).any()]
    else:
        values, order = scale.values, scale.values.argsort(kind="stable")
        median = order[
            np.argmax(2 * votes[:, order].cumsum(1) >= answers.per_item[:, None], axis=1)
        ]
        reverse = scale.nearest(values.min() + values.max() - values)
        rivals = [
            _swapped(answers, median, truth, reverse),
            *_shifted(answers, median, truth, scale),
        ]
    return max(filter(None, rivals), key=lambda rival: rival.weight, default=None)


def _swapped(
    answers: Answers, label: np.ndarray, truth: np.ndarray, swap: np.ndarray
) -> Rival | None:
    """Half way between a class and its opposite is no label, so a swap wins outright or loses."""
    sides, gold = _sides(answers, label, truth, swap, 1 - np.eye(len(swap)))
    n_for, n_against = sides.clip(min=0).sum(), -sides.clip(max=0).sum()
    # Gold alone is not enough: it may have been given for the wrong labels only.
    if n_for < max(MIN_CAMP * (n_for + n_against), 1):
        return None
    by_heads, by_gold = np.log(n_for / max(SWAP_MAJORITY * n_against, 1)), _sign_test(gold)
    wins = by_gold > 0 if abs(by_gold) > 2 else by_heads > 0  # clear gold has the last word
    return Rival(swap, sides == 1, 1, 0) if wins else None


def _shifted(answers: Answers, label: np.ndarray, truth: np.ndarray, scale: Scale) -> list[Rival]:
    """The view that is higher or lower than the vote's, if a camp leans that way."""
    values, step = scale.values, scale.step
    distance = np.abs(values[:, None] - values)
    renames, found = {}, {}
    for by, end in (step, values.argmin()), (-step, values.argmax()):
        # A rater who is a point high still gives 5 for a true 5, so such gold takes no side.
        telling = np.where((label == end) & (truth == end), -1, truth)
        renames[by] = scale.nearest(values + by)
        found[by] = _sides(answers, label, telling, renames[by], distance)
    rivals = []
    for by, (sides, gold) in found.items():
        n_for, n_all = np.sum(sides == 1), np.sum(np.abs(sides) == 1)
        # With as many strict raters as lenient ones, the middle is right.
        n_more = n_for - np.sum(found[-by][0] == 1)
        if n_for and (n_more >= MIN_CAMP * n_all or _sign_test(gold) > SIGN_TEST_Z):
            # The camps' sizes give the odds, and each gold label moves their logarithm by 1.
            weight = expit(np.log(n_for / max(n_all - n_for, 1)) + gold.sum())
            weight = weight if OPEN[0] < weight < OPEN[1] else round(weight)
            rivals.append(Rival(renames[by], sides == 1, float(weight), float(by)))
    return rivals


def _sides(
    answers: Answers, label: np.ndarray, truth: np.ndarray, rename: np.ndarray, distance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's and each gold label's side, from -1 (`label`) to 1 (the renamed label)."""
    nearer = np.sign(distance - distance[rename])  # label × answer
    signs = nearer[label[answers.item], answers.label] * (answers.per_item > 1)[answers.item]
    z = answers.sum_by_annotator(signs) / np.sqrt(answers.sum_by_annotator(signs**2).clip(min=1))
    return (z / SIGN_TEST_Z).clip(-1, 1) ** 3, nearer[label, truth][
        truth >= 0
    ]  # cubed: luck counts little


def _sign_test(signs: np.ndarray) -> float:
    return float(signs.sum() / np.sqrt(np.count_nonzero(signs) or 1))


def _best_swap(label: np.ndarray, witness: np.ndarray, weight: np.ndarray, K: int) -> np.ndarray:
    """The renaming of `label`'s classes that matches `witness` most. In a tie, names stay."""
    table = np.bincount(label * K + witness, weight, K * K).reshape(K, K)
    return linear_sum_assignment(table + 1e-6 * np.eye(K), maximize=True)[1]
