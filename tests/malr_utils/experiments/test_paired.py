import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from malr_utils.experiments.paired import holm, paired_difference


@pytest.mark.parametrize("seed", range(5))
def test_items_get_statsmodels_mcnemar(seed):
    a, b = np.random.default_rng(seed).random((2, 200)) < [[0.8], [0.7]]
    found = paired_difference(a, b)
    assert found.p_value == pytest.approx(mcnemar(pd.crosstab(a, b)).pvalue)
    assert found.difference == pytest.approx(100 * (a.mean() - b.mean()))


def test_the_interval_on_items_covers_the_true_lead():
    draws = np.random.default_rng(0).random((400, 2, 150)) < [[0.8], [0.7]]
    found = pd.DataFrame([paired_difference(a, b) for a, b in draws])
    assert 0.92 < ((found["low"] < 10) & (found["high"] > 10)).mean() < 0.98


def test_repeats_get_scipys_paired_t_test():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    test = stats.ttest_rel(a, b)
    expected = (a - b).mean(), *test.confidence_interval(), test.pvalue
    assert paired_difference(a, b) == pytest.approx(expected)


def test_more_repeats_of_overlapping_folds_do_not_shrink_the_interval_to_nothing():
    leads = np.tile([3.0, -1.0], 50_000)  # mean 1, deviation 2
    found = paired_difference(leads, 0 * leads, n_folds=10)
    assert found.high - 1 == pytest.approx(1.96 * 2 / 3, rel=1e-3)  # √(1/9) of the deviation
    assert paired_difference(leads, 0 * leads).high < 1.02


def test_series_are_paired_by_name():
    a = pd.Series([1.0, 5.0, 9.0], ["x", "y", "z"])
    assert paired_difference(a, (a - 1)[::-1]) == (1, 1, 1, 0)
    assert paired_difference(a, a) == (0, 0, 0, 1)


@pytest.mark.parametrize(
    ("a", "b", "n_folds", "cause"),
    [
        ([1, 2], [1, 2, 3], None, "2 and 3"),
        ([1], [2], None, "two or more"),
        ([1, np.nan], [1, 2], None, "missing"),
        (pd.Series([1, 2]), pd.Series([1, 2], [2, 3]), None, "different indexes"),
        ([True, False], [0.5, 0.2], None, "for both"),
        ([1, 2, 3], [1, 2, 4], 2, "whole repeats"),
    ],
)
def test_what_cannot_be_paired_is_refused(a, b, n_folds, cause):
    with pytest.raises(ValueError, match=cause):
        paired_difference(a, b, n_folds)


def test_holm_rejects_as_the_step_down_procedure_does():
    p_values = pd.Series(np.random.default_rng(0).random(12) ** 4, list("abcdefghijkl"))
    for level in 0.001, 0.01, 0.05, 0.2, 0.9:
        rejected = set()
        for n_left, (name, p) in zip(range(12, 0, -1), p_values.sort_values().items(), strict=True):
            if p > level / n_left:
                break
            rejected.add(name)
        assert set(p_values.index[holm(p_values) <= level]) == rejected
