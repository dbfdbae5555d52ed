"""The plan against brute force and on crowds whose truth is known, and the replay's bookkeeping."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from malr_crowd import CrowdClassifier, read_answers
from malr_crowd.consensus.planning import forecast, plan, rank_annotators
from malr_crowd.studies.budget import Replay, accuracy, new_items


def simulated(accuracies, n_items=600, share_of_ones=0.5):
    rng = np.random.default_rng(0)
    truth = (rng.random(n_items) < share_of_ones).astype(int)
    right = rng.random((n_items, len(accuracies))) < accuracies
    return pd.DataFrame(np.where(right, truth[:, None], 1 - truth[:, None])), pd.Series(truth)


@pytest.mark.parametrize("seed", range(5))
def test_no_other_split_of_the_budget_is_worth_more(seed):
    rng = np.random.default_rng(seed)
    confidence, n_answers, room = rng.random(4), rng.integers(1, 6, 4), np.array([0, 2, 6, 6])

    def worth(n_more):
        return ((1 - confidence) / n_answers * (1 - 0.5 ** np.array(n_more))).sum()

    splits = [split for split in product(*(range(n + 1) for n in room)) if sum(split) == 6]
    assert tuple(plan(confidence, n_answers, 6, room)) == max(splits, key=worth)


def test_the_budget_has_bounds_and_the_room_is_kept():
    confidence, n_answers = np.array([0.5, 1.0]), np.array([2, 2])
    assert plan(confidence, n_answers, 9, np.array([1, 3])).tolist() == [1, 3]
    for budget in 0, -1, 10**7:
        with pytest.raises(ValueError, match="from 1 to"):
            plan(confidence, n_answers, budget)


def test_always_giving_the_common_class_is_accurate_and_ranks_last():
    table, _ = simulated([0.95, 0.85, 0.85, 0.85, 0.8], 1500, share_of_ones=0.15)
    ranked = rank_annotators(CrowdClassifier().fit(None, table.assign(lazy=0)))
    assert ranked[0] == 0 and ranked[-2:].tolist() == [4, 5]


def test_a_short_lucky_run_does_not_rank_first():
    table = {"n_answers": [5, 500, 500], "accuracy": [1.0, 0.93, 0.7], "advice": "keep"}
    model = SimpleNamespace(annotators_=pd.DataFrame(table), graded_=False, groups_=[])
    assert rank_annotators(model).tolist() == [1, 0, 2]


def test_following_the_plan_beats_spending_evenly_by_about_the_forecast():
    table, truth = simulated(np.linspace(0.6, 0.9, 12), 2000)
    first = Replay.shuffled(read_answers(table), 0).buy(3)
    evenly, in_doubt, best = first.buy(1), first.follow_plan(2000, False), first.follow_plan(2000)
    assert {replay.answers.n_answers for replay in (evenly, in_doubt, best)} == {8000}
    scores = [accuracy(replay.model, truth) for replay in (first, evenly, in_doubt, best)]
    assert (np.diff(scores) > 0.5).all()
    n = first.answers.per_item
    expected = 100 * forecast(first.model.confidence_, n, in_doubt.answers.per_item - n) / 2000
    assert expected / 2 < scores[2] - scores[0] < 2 * expected


def test_a_replay_sells_each_answer_once_and_to_the_preferred_first():
    empty = Replay.shuffled(read_answers(simulated([0.8] * 4, 10)[0]), 0)
    assert set(empty.buy(2, rank=np.array([3, 0, 2, 1])).answers.annotator) == {1, 3}
    assert empty.buy(3).buy(3).answers.n_answers == 40
    spent = new_items(empty, np.arange(10)[::-1], each=3, budget=7)
    assert spent.answers.per_item.tolist() == [0] * 7 + [1, 3, 3]
