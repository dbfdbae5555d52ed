"""The answers cannot tell a consensus from one with its classes swapped. Heads and gold can."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from malr_utils.answers import Answers
from malr_utils.models.base import majority_vote
from malr_utils.models.interface import top_class

CLEAR = 2.576  # standard errors, in a sign test


def turn_over(answers: Answers, scores: np.ndarray, truth: np.ndarray) -> Answers | None:
    """If the consensus by `scores` is upside down, the answers with its backers' labels swapped.

    It is upside down if most annotators agree better with swapped classes, as when a few busy
    adversaries outvote everyone else; or if some annotators do, and the gold in `truth` does too.
    """
    K, label = len(answers.classes), top_class(scores)
    shared = answers.per_item[answers.item] > 1
    n_shared = answers.sum_by_annotator(shared)
    consensus, gold = label[answers.item], truth >= 0
    per_head = shared / np.maximum(n_shared, 1)[answers.annotator]

    for by_gold in True, False:
        if by_gold:
            swap = _best_swap(label[gold], truth[gold], np.ones(gold.sum()), K)
        else:
            swap = _best_swap(consensus, answers.label, per_head, K)
        gain = shared * (1 * (swap[consensus] == answers.label) - (consensus == answers.label))
        net, changed = answers.sum_by_annotator(gain), answers.sum_by_annotator(np.abs(gain))
        n_for, n_against = (np.sum(side * net > CLEAR * np.sqrt(changed)) for side in (1, -1))
        gold_gain = 1 * (swap[label[gold]] == truth[gold]) - (label[gold] == truth[gold])
        if by_gold:  # gold alone is not enough: it may have been given for the wrong labels only
            is_upside_down = n_for > 0 and _clearly_positive(gold_gain)
        else:
            most = 2 * np.sum(net > 0) > np.count_nonzero(n_shared)
            clear = n_for > n_against or _clearly_positive(np.sign(net))
            is_upside_down = most and clear and gold_gain.sum() >= 0
        if is_upside_down:
            backer = (net < 0)[answers.annotator]
            return replace(answers, label=np.where(backer, swap[answers.label], answers.label))
    return None


def contradicts_vote(answers: Answers, truth: np.ndarray) -> bool:
    """Whether the vote does clearly worse than chance on the gold in `truth`.

    Such gold may have been given for the mistakes only, and would teach that everyone lies.
    """
    gold = np.flatnonzero((truth >= 0) & (answers.per_item > 0))
    if not gold.size:
        return False
    chance, right = 1 / len(answers.classes), majority_vote(answers, "split")[gold, truth[gold]]
    return bool(right.mean() < chance - CLEAR * np.sqrt(chance * (1 - chance) / gold.size))


def _best_swap(label: np.ndarray, witness: np.ndarray, weight: np.ndarray, K: int) -> np.ndarray:
    """The renaming of `label`'s classes that matches `witness` most. In a tie, names stay."""
    table = np.bincount(label * K + witness, weight, K * K).reshape(K, K)
    return linear_sum_assignment(table + 1e-6 * np.eye(K), maximize=True)[1]


def _clearly_positive(signs: np.ndarray) -> bool:
    return bool(signs.sum() > CLEAR * np.sqrt(np.abs(signs).sum()))
