"""The next round of answers: which items to ask about, whom to ask, and what that should buy."""

import heapq

import numpy as np

from malr_crowd.consensus.classifier import CrowdClassifier

MAX_BUDGET = 1_000_000
PRIOR_ANSWERS = 5  # average ones, added to each record so that a short lucky run is not the best
LEAST_DOUBT = 1e-6
# An item's chance of a wrong label falls as its number of answers to this power. It was chosen
# on nineteen real crowds, and `make bench ONLY=forecast` checks it.
ERROR_DECAY = 0.45


def check_budget(budget: int | None) -> None:
    if budget is not None and not 1 <= budget <= MAX_BUDGET:
        raise ValueError(f"The budget must be from 1 to {MAX_BUDGET:,} answers, not {budget:,}.")


def plan(
    confidence: np.ndarray, n_answers: np.ndarray, budget: int, room: np.ndarray | None = None
) -> np.ndarray:
    """How many more answers each item gets. `room` is the most that each may get.

    Each answer in turn goes where it is worth most. The first is worth the item's doubt divided by
    the answers that it has: many answers that left it in doubt mark an item that one more will not
    settle. Each further answer is worth half as much, since the one before may have settled it.
    """
    check_budget(budget)
    room = np.full(len(confidence), budget) if room is None else room
    worth = _doubt(confidence) / np.maximum(n_answers, 1)
    halvings = -np.log2(worth).round(6)  # rounded, so that ties fall alike on every machine
    queue = [(float(halvings[item]), int(item)) for item in np.flatnonzero(room)]
    heapq.heapify(queue)
    n_more = np.zeros(len(confidence), dtype=int)
    for _ in range(budget):
        if not queue:
            break
        halved, item = heapq.heappop(queue)
        n_more[item] += 1
        if n_more[item] < room[item]:
            heapq.heappush(queue, (halved + 1, item))
    return n_more


def rank_annotators(model: CrowdClassifier) -> np.ndarray:
    """The annotators' positions, the most accurate first, and those marked drop last.

    On a scale of grades it is by skill, which gives credit for a near miss. While two groups are at
    odds, nobody's accuracy is known.
    """
    table = model.annotators_
    n = table["n_answers"]
    total = n * table["skill" if model.graded_ else "accuracy"].fillna(0)
    merit = (total + PRIOR_ANSWERS * total.sum() / n.sum()) / (n + PRIOR_ANSWERS)
    if model.groups_:
        merit[:] = 0
    return np.lexsort((-merit.round(9), table["advice"] == "drop"))


def forecast(confidence: np.ndarray, n_answers: np.ndarray, n_more: np.ndarray) -> float:
    """How many more labels should be right after `n_more` answers, of the items that have one."""
    had = np.maximum(n_answers, 1)
    mended = _doubt(confidence) * (1 - (had / (had + n_more)) ** ERROR_DECAY)
    return float(mended[~np.isnan(confidence)].sum())


def _doubt(confidence: np.ndarray) -> np.ndarray:
    """The chance that each label is wrong. It is 1 for an item with no label."""
    return np.maximum(1 - np.nan_to_num(confidence), LEAST_DOUBT)
