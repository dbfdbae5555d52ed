"""The next round's forecast beside what replay then gains, in points of accuracy."""

import pandas as pd

from malr_crowd.consensus.planning import forecast
from malr_crowd.studies.budget import Replay, accuracy, first_round
from malr_crowd.studies.crowds import FAMILIES, load_crowd

ORDERS = (2, 3)  # 0 and 1 chose the forecast's constant
HAD, BOUGHT = (2, 5), (0.5, 2.0)  # answers an item: at most before the round, and in it


def one_round(first: Replay, gold: pd.Series, budget: int) -> dict[str, float]:
    """A gap is the mean confidence less the accuracy."""
    then, n_answers = first.follow_plan(budget), first.answers.per_item
    mended = forecast(first.model.confidence_, n_answers, then.answers.per_item - n_answers)
    expected = 100 * mended / len(gold)
    before, after = accuracy(first.model, gold), accuracy(then.model, gold)
    return {
        "forecast": expected,
        "gained": after - before,
        "half_to_twice": 100 * (expected / 2 <= after - before <= 2 * expected),
        "gap_before": 100 * first.model.confidence_[gold.notna()].mean() - before,
        "gap_after": 100 * then.model.confidence_[gold.notna()].mean() - after,
    }


def crowd(name: str) -> pd.Series:
    recorded, gold = load_crowd(name)
    starts = [first_round(recorded, order, had) for order in ORDERS for had in HAD]
    rounds = [one_round(first, gold, int(n * len(gold))) for first in starts for n in BOUGHT]
    return pd.DataFrame(rounds).mean()


def run() -> pd.DataFrame:
    table = pd.DataFrame({name: crowd(name) for name in FAMILIES})
    return table.assign(mean=table.mean(axis=1)).T
