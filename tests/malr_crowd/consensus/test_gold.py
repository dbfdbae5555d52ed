"""Gold that is wrong, or no random sample, or misaligned."""

import numpy as np
import pandas as pd
import pytest

from malr_crowd import CrowdClassifier, read_answers
from malr_utils.simulate import label_flips
from tests.malr_crowd.consensus.test_hard_crowds import SAMPLES, fit, sample


def stored_gold(name):
    return pd.read_csv(SAMPLES / f"{name}_gold.csv", dtype=str, index_col="item")["label"]


def crowd(n, K, p_flip, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(K, size=n)
    Y = label_flips(truth, K, p_flip, rng)
    return Y, truth, np.flatnonzero(np.ptp(Y, axis=1) == 0)


def test_one_wrong_gold():
    plain, model = (
        sample("one_wrong_gold", gold)[0] for gold in (None, stored_gold("one_wrong_gold"))
    )
    assert "conflicts with a clear consensus on item 0." in model.warnings_[0]
    assert model.consensus_[0] == "a" and model.doubts_ == []
    assert np.abs(model.confidence_ - plain.confidence_)[1:].mean() < 0.015


@pytest.mark.parametrize(("n", "K", "n_right"), [(100, 2, 0), (1000, 4, 5), (400, 3, 40)])
def test_other_wrong_gold_is_named_and_hardly_moves_the_rest(n, K, n_right):
    Y, truth, unanimous = crowd(n, K, [0.12] * 4, n)
    gold, wrong = dict(enumerate(truth[:n_right])), unanimous[-1]
    before, after = fit(Y, gold=gold), fit(Y, gold=gold | {wrong: (truth[wrong] + 1) % K})
    assert any(f" {wrong}. The gold label stands" in warning for warning in after.warnings_)
    assert np.abs(np.delete(after.confidence_ - before.confidence_, wrong)).mean() < 0.025


def test_gold_on_easy_items():
    model, accuracy = sample("gold_on_easy_items", stored_gold("gold_on_easy_items"))
    assert model.gold_accuracy_ is None and "no random sample" in model.warnings_[0]
    assert model.confidence_.mean() < accuracy + 0.03


@pytest.mark.parametrize(("n", "K", "n_gold"), [(300, 2, 25), (2000, 4, 150)])
def test_gold_on_easy_or_doubtful_items_estimates_nothing_and_harms_nothing(n, K, n_gold):
    Y, truth, unanimous = crowd(n, K, [0.2, 0.3, 0.3], n)
    plain = fit(Y)
    for word, items in ("easier", unanimous), ("harder", plain.confidence_.argsort()):
        items = items[:n_gold]
        model, rest = fit(Y, gold=pd.Series(truth[items], items)), np.delete(np.arange(n), items)
        assert model.gold_accuracy_ is None and any(word in said for said in model.warnings_)
        gaps = [
            abs(np.mean((m.confidence_ - (m.consensus_ == truth))[rest])) for m in (model, plain)
        ]
        assert gaps[0] < gaps[1] + 0.02
        assert (
            np.mean((model.consensus_ == truth)[rest])
            >= np.mean((plain.consensus_ == truth)[rest]) - 0.01
        )
    _, low, high = fit(Y, gold=dict(enumerate(truth[:n_gold]))).gold_accuracy_
    assert low < np.mean(plain.consensus_ == truth) < high


def test_a_gold_label_that_nobody_chose_is_refused():
    with pytest.raises(ValueError, match=r"Nobody chose.*\['Cat'\]"):
        fit([["cat", "cat"], ["dog", "cat"]], gold={0: "Cat"})


def test_gold_that_may_be_a_row_off_is_refused_and_the_remedy_works():
    Y, truth, _ = crowd(50, 3, [0.1] * 3, 0)
    answers = read_answers(
        pd.DataFrame(Y, range(1, 51), list("abc")).rename_axis("item").reset_index()
    )
    gold = pd.Series(truth)[5:30]
    with pytest.raises(ValueError, match="may count from 0"):
        fit(answers, gold=gold)
    assert (
        fit(answers, gold=gold.set_axis(gold.index + 1).rename_axis("item")).gold_accuracy_[0] > 0.8
    )


def test_a_few_gold_labels_give_no_figure():
    Y, truth, _ = crowd(300, 2, [0.2] * 3, 0)
    plain, model = fit(Y), fit(Y, gold={0: truth[0]})
    assert model.gold_accuracy_ is None
    assert model.accuracy_range_ == pytest.approx(plain.accuracy_range_, abs=0.01)


@pytest.mark.parametrize("relabelled_first", [False, True])
def test_only_the_sample_measures_and_it_allows_for_what_was_relabelled(relabelled_first):
    covered = []
    for seed in range(10):
        Y, truth, _ = crowd(1000, 3, [0.3] * 3, seed)
        doubtful = fit(Y).confidence_.argsort()[:200]
        pool = np.setdiff1d(np.arange(1000), doubtful if relabelled_first else [])
        drawn = np.random.default_rng(seed).choice(pool, 150, replace=False)
        model = CrowdClassifier().fit(None, Y, pd.Series(truth)[np.union1d(drawn, doubtful)], drawn)
        low, high = model.accuracy_range_
        covered.append(model.gold_accuracy_ and low < np.mean(model.consensus_ == truth) < high)
    assert sum(map(bool, covered)) >= 9
