"""Ways to spend a budget, tried by buying a finished job's answers again, a few at a time.

Gold only grades the outcome.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.planning import plan, rank_annotators
from malr_crowd.studies.crowds import load_crowd
from malr_utils.answers import Answers
from malr_utils.data.turk import load_music
from malr_utils.models.malr import MALR

# Every item of these has a gold label and at least five answers.
CROWDS = ("bluebird", "dog", "rte", "sentiment_amt", "weather", "weather_amt")
FIRST, IN_ALL, ROUNDS = 2, 4, 4  # answers an item before the plan and after it, and its rounds
BUDGET, PILOT = 700, 200  # answers for the classifier, and those spent on meeting the workers


@dataclass(frozen=True)
class Replay:
    """`turn` and `bought` have an entry for each of the `recorded` answers."""

    recorded: Answers
    turn: np.ndarray  # an item's answers are bought in this order, unless someone is preferred
    bought: np.ndarray

    @classmethod
    def shuffled(cls, recorded: Answers, seed: int) -> "Replay":
        """With nothing bought yet."""
        turn = np.random.default_rng(seed).permutation(recorded.n_answers)
        return cls(recorded, turn, np.zeros(recorded.n_answers, dtype=bool))

    @cached_property
    def answers(self) -> Answers:
        """Those bought so far."""
        item, annotator, label = self.recorded.item, self.recorded.annotator, self.recorded.label
        kept = self.bought
        return replace(self.recorded, item=item[kept], annotator=annotator[kept], label=label[kept])

    @cached_property
    def model(self) -> CrowdClassifier:
        return CrowdClassifier().fit(None, self.answers)

    @property
    def left(self) -> np.ndarray:
        """How many answers each item still has to sell."""
        return self.recorded.per_item - self.answers.per_item

    def buy(self, n_more: np.ndarray | int, rank: np.ndarray | None = None) -> "Replay":
        """Up to `n_more` answers for each item, from the annotators whose `rank` is lowest."""
        spare = np.flatnonzero(~self.bought)
        rank = np.zeros(len(self.recorded.annotators)) if rank is None else rank
        spare = spare[np.lexsort((self.turn[spare], rank[self.recorded.annotator[spare]]))]
        item = self.recorded.item[spare]
        place = pd.Series(item).groupby(item).cumcount().to_numpy()
        bought = self.bought.copy()
        bought[spare[place < np.broadcast_to(n_more, len(self.recorded))[item]]] = True
        return replace(self, bought=bought)

    def follow_plan(self, budget: int, ask_the_best: bool = True) -> "Replay":
        """One round of `malr fit --budget`, as far as the recorded answers allow."""
        n_more = plan(self.model.confidence_, self.answers.per_item, budget, self.left)
        return self.buy(n_more, np.argsort(rank_annotators(self.model)) if ask_the_best else None)


def first_round(recorded: Answers, order: int, most: int = 3) -> Replay:
    """Half of each item's answers, and at most `most`: the rest are there to be bought."""
    return Replay.shuffled(recorded, order).buy(np.clip(recorded.per_item // 2, 1, most))


def accuracy(model: CrowdClassifier, gold: pd.Series) -> float:
    """The labels that match `gold`, in percent of the items that have it."""
    return 100 * float((model.consensus_ == gold)[gold.notna()].mean())


def for_labels(crowds: Iterable[str] = CROWDS, orders: Iterable[int] = range(20)) -> pd.DataFrame:
    """The accuracy of `CrowdClassifier`'s labels, by the strategy and the answers an item."""
    rows = []
    for name in crowds:
        recorded, gold = load_crowd(name)
        for order in orders:
            for strategy, per_item, replay in _strategies(Replay.shuffled(recorded, order)):
                rows.append((name, order, strategy, per_item, accuracy(replay.model, gold)))
    return pd.DataFrame(rows, columns=["dataset", "order", "strategy", "per_item", "consensus_acc"])


def _strategies(empty: Replay) -> Iterator[tuple[str, float, Replay]]:
    first, n_items = empty.buy(FIRST), len(empty.recorded)
    yield "evenly", FIRST, first
    for each in range(FIRST + 1, IN_ALL + 2):
        yield "evenly", each, empty.buy(each)
    budget = (IN_ALL - FIRST) * n_items
    for strategy, ask_the_best in ("where in doubt", False), ("the plan", True):
        replay = first
        for done in range(1, ROUNDS + 1):
            replay = replay.follow_plan(budget // ROUNDS, ask_the_best)
            yield strategy, FIRST + (IN_ALL - FIRST) * done / ROUNDS, replay
    yield "the plan, in one round", IN_ALL, first.follow_plan(budget)


def for_classifier(orders: Iterable[int] = range(10)) -> pd.DataFrame:
    """MA-LR's test accuracy on music, after `BUDGET` answers spent in each way."""
    music, rows = load_music(), []

    def fit(replay: Replay) -> MALR:
        answered = replay.answers.per_item > 0
        return MALR().fit(music.train[answered], replay.answers[answered])

    for order in orders:
        empty = Replay.shuffled(music.answers, order)
        queue = np.random.default_rng([order, 1]).permutation(len(music.answers))
        ways = {f"{each} an item": new_items(empty, queue, each, BUDGET) for each in (1, 2, 4)}
        pilot = new_items(empty, queue, 4, PILOT)
        pi = fit(pilot).annotators_["pi"]
        by_pi = -pi.fillna(pi.mean()).to_numpy().round(9)  # a stranger is taken to be average
        ways["pilot, then at random"] = new_items(pilot, queue, 1, BUDGET - PILOT)
        ways["pilot, then by π"] = new_items(pilot, queue, 1, BUDGET - PILOT, by_pi)
        for strategy, replay in ways.items():
            test_acc = 100 * fit(replay).score(music.test, music.test_gold)
            rows.append((order, strategy, np.count_nonzero(replay.answers.per_item), test_acc))
    return pd.DataFrame(rows, columns=["order", "strategy", "n_items", "test_acc"])


def new_items(
    replay: Replay, queue: np.ndarray, each: int, budget: int, rank: np.ndarray | None = None
) -> Replay:
    """Up to `each` answers for the unanswered items in the `queue`, until the budget is spent."""
    wanted = np.where(replay.answers.per_item > 0, 0, np.minimum(replay.left, each))[queue]
    n_more = np.empty_like(wanted)
    n_more[queue] = np.diff(np.minimum(wanted.cumsum(), budget), prepend=0)
    return replay.buy(n_more, rank)
