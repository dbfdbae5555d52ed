"""Groups that err together: people beside language models, whichever side is right."""

import numpy as np
import pandas as pd
import pytest

from malr_crowd.consensus.planning import rank_annotators
from malr_crowd.studies.crowds import blurred_classes, mixed_crowd
from malr_utils.simulate import label_flips
from tests.malr_crowd.consensus.test_hard_crowds import SAMPLES, accused, fit, matrix, sample

MODELS, PEOPLE = ["llm_a", "llm_b", "llm_c", "llm_d"], ["human1", "human2", "human3"]


def bloc():
    table = pd.read_csv(SAMPLES / "bloc.csv", index_col="item")
    return table, pd.read_csv(SAMPLES / "bloc_truth.csv", index_col="item")["truth"]


def test_the_groups_are_named_their_disputes_are_in_doubt_and_nobody_is_ranked():
    (table, truth), (model, accuracy) = bloc(), sample("bloc")
    assert model.groups_ == [MODELS, PEOPLE] and "llm_a" in model.doubts_[0]
    assert accuracy > 0.835 and model.accuracy_range_[0] < accuracy < model.accuracy_range_[1]
    is_good = (table == "good").loc[model.items_]
    disputed = (is_good[MODELS].mean(axis=1) - 0.5) * (is_good[PEOPLE].mean(axis=1) - 0.5) < 0
    assert model.confidence_[disputed].max() < 0.9
    rated, real = model.annotators_, table.eq(truth, axis=0).mean()
    assert ((rated["low"] < real) & (real < rated["high"])).all()
    assert rated["low"].max() < rated["high"].min() and not accused(model).any()
    assert rank_annotators(model).tolist() == list(range(7))


def test_thirty_gold_labels_settle_it():
    table, truth = bloc()
    doubtful = truth.iloc[fit(table).confidence_.argsort()[:30]]
    golds = [doubtful, *(truth.sample(30, random_state=seed) for seed in range(10))]
    models = [fit(table, gold=gold) for gold in golds]
    assert models[0].doubts_ == [] and "as the gold labels do" in models[0].warnings_[0]
    # Of 30 random items only a few are disputed, and a score such as 4 to 4 must leave it open.
    assert np.mean([not model.groups_ for model in models]) >= 0.8
    assert min(np.mean(model.consensus_ == truth) for model in models) > 0.9


@pytest.mark.parametrize(("K", "n_people", "n_models"), [(2, 3, 6), (3, 2, 3), (5, 6, 3)])
@pytest.mark.parametrize("models_are_right", [False, True])
def test_gold_decides_for_either_side(K, n_people, n_models, models_are_right):
    rng = np.random.default_rng(K)
    truth = rng.integers(K, size=800)
    misled = label_flips(truth, K, [0.3], rng)[:, 0]
    people = label_flips(misled if models_are_right else truth, K, [0.15] * n_people, rng)
    models = label_flips(truth if models_are_right else misled, K, [0.06] * n_models, rng)
    Y = np.hstack([people, models])
    unsettled = fit(Y)
    assert sorted(unsettled.groups_)[0] == list(range(n_people)) and not accused(unsettled).any()
    items = unsettled.confidence_.argsort()[:30]
    settled = fit(Y, gold=pd.Series(truth[items], items))
    assert settled.groups_ == [] and np.mean(settled.consensus_ == truth) > 0.85


def test_two_pairs_of_copies_are_both_found():
    Y = matrix([0.2] * 4 + [0.4] * 2, n=600)[0]
    assert sorted(fit(np.hstack([Y, Y[:, 4:]])).twins_) == [[4, 6], [5, 7]]


def test_crowds_without_groups_are_seldom_split():
    models = []
    for seed in range(15):
        rng, K = np.random.default_rng(seed), 2 + seed % 4
        models += [
            fit(matrix(rng.uniform(0.02, 0.5, 3 + seed), K, 50 * (seed + 1), seed=seed)[0]),
            fit(mixed_crowd(1000, 10 * (seed + 1), K, 5, rng)[0]),
            fit(blurred_classes(500, 6 + 3 * seed, 5, [1 / K] * K, rng)[0]),
        ]
    assert sum(bool(model.groups_ or model.twins_) for model in models) <= 2


@pytest.mark.parametrize(("for_people", "is_open"), [(17, True), (13, True), (24, False)])
def test_a_narrow_win_on_gold_settles_nothing(for_people, is_open):
    table = bloc()[0]
    people, models = (table[side].mode(axis=1)[0] for side in (PEOPLE, MODELS))
    items = table.index[(people != models) & (table[PEOPLE].nunique(axis=1) == 1)][:30]
    gold = pd.concat([people[items[:for_people]], models[items[for_people:]]])
    assert bool(fit(table, gold=gold).groups_) == is_open


def test_a_list_of_corrections_measures_nothing():
    Y, truth = matrix([0.35] * 3, K=2, n=2000)[:2]
    wrong = np.flatnonzero(fit(Y).consensus_ != truth)[:60]
    model = fit(Y, gold=pd.Series(truth[wrong], wrong))
    low, high = model.accuracy_range_
    assert model.gold_accuracy_ is None and low < np.mean(model.consensus_ == truth) < high
