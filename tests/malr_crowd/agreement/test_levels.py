"""Ordinal and interval agreement, against Krippendorff's example, scikit-learn and NLTK."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.metrics import interval_distance
from nltk.metrics.agreement import AnnotationTask
from sklearn.metrics import cohen_kappa_score

from malr_crowd.agreement import table_agreement
from malr_crowd.agreement.scale import numbers
from malr_utils.answers import Answers

# Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": 4 observers, 12 units.
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
EXAMPLE = np.array([[np.nan if c == "." else int(c) for c in row] for row in OBSERVERS]).T
WEIGHTS = {"weighted_kappa": "quadratic", "linear_weighted_kappa": "linear"}


def values(Y, level):
    return table_agreement(Y, n_boot=0, level=level)["value"]


def ratings(seed, scale, gaps=0.3, n_items=40):
    rng = np.random.default_rng(seed)
    near = rng.integers(len(scale), size=(n_items, 1)) + rng.integers(-1, 2, (n_items, 4))
    Y = np.array(scale, float)[near.clip(0, len(scale) - 1)]
    return np.where(rng.random(Y.shape) < gaps, np.nan, Y)


def renamed(Y, names):
    return pd.DataFrame(Y).map(lambda value: names.get(value))


@pytest.mark.parametrize(
    ("level", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)]
)
def test_krippendorffs_example(level, published):
    assert values(EXAMPLE, level)["krippendorff_alpha"] == pytest.approx(published, abs=5e-4)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.lists(st.integers(-9, 30), min_size=3, max_size=7, unique=True))
def test_uneven_scales_with_gaps_match_scikit_learn_and_nltk(seed, scale):
    Y = ratings(seed, sorted(scale))
    shared = [Y[:, pair][~np.isnan(Y[:, pair]).any(axis=1)] for pair in combinations(range(4), 2)]
    # scikit-learn weighs by place in `labels`, so listing every integer gives it the values.
    for level, labels in ("ordinal", np.unique(Y[~np.isnan(Y)])), ("interval", np.arange(-9, 31)):
        ours = values(Y, level)
        for name, weights in WEIGHTS.items():
            theirs = [cohen_kappa_score(*s.T, labels=labels, weights=weights) for s in shared]
            assert ours[name] == pytest.approx(np.mean(theirs))
    cells = [(r, i, Y[i, r]) for i, r in np.argwhere(~np.isnan(Y))]
    assert ours["krippendorff_alpha"] == pytest.approx(
        AnnotationTask(cells, interval_distance).alpha()
    )
    assert ours["nominal_alpha"] == pytest.approx(AnnotationTask(cells).alpha())


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_text_numbers_and_ordered_words_give_the_same(level):
    expected = values(EXAMPLE, level)
    as_text = renamed(EXAMPLE, {1: "-5", 2: "2,5", 3: "10", 4: "17.5", 5: "+25"})
    huge = renamed(EXAMPLE, {n: 10**12 + n for n in range(1, 6)})
    words = dict(enumerate(["poor", "fair", "good", "great", "best"], 1))
    in_order = Answers.from_matrix(renamed(EXAMPLE, words)).with_classes(words.values())
    for Y in as_text, huge, replace(in_order, ordered=True):
        pd.testing.assert_series_equal(values(Y, level), expected)


def test_what_is_no_number():
    assert np.isnan(numbers(np.array(["nan", "inf", "1_0", "2,500", "1-2", "True", ""]))).all()


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_an_unknown_order_is_asked_for(level):
    with pytest.raises(ValueError, match="lowest to highest after --classes"):
        values([["low", "mid"], ["high", "high"]], level)
    with pytest.raises(ValueError, match="'unsure'.*--missing"):
        values([["1", "2"], ["3", "unsure"]], level)


def test_an_unknown_level_is_refused():
    with pytest.raises(ValueError, match="nominal, ordinal, interval"):
        values(EXAMPLE, "ratio")


@pytest.mark.parametrize("level", ["ordinal", "interval"])
@pytest.mark.parametrize("Y", [[[3, 3]] * 4 + [[7, None], [9, None]], [[1, None], [None, 2]]])
def test_undefined_values_say_why(Y, level):
    table = table_agreement(Y, n_boot=20, level=level).drop("raw_agreement")
    assert table["value"].isna().all() and table["note"].str.startswith("undefined: ").all()


def test_annotators_without_names_have_no_pairs():
    named = Answers.from_matrix(EXAMPLE)
    table = table_agreement(replace(named, anonymous=True), n_boot=0, level="interval")
    by_pair = ["cohen_kappa", *WEIGHTS]
    assert table["value"][by_pair].isna().all()
    assert table["note"][by_pair].str.contains("no names").all()
    assert table["value"].drop(by_pair).equals(values(named, "interval").drop(by_pair))


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_intervals_cover_the_value_of_a_very_large_sample(level):
    measures, scale = ["krippendorff_alpha", *WEIGHTS], [1, 2, 3, 5, 8]
    truth = values(ratings(99, scale, n_items=50_000), level)[measures]
    runs = [
        table_agreement(ratings(seed, scale, n_items=100), 80, level=level).loc[measures]
        for seed in range(25)
    ]
    assert np.mean([(run["low"] < truth) & (truth < run["high"]) for run in runs]) > 0.85
    assert np.mean([run["high"] - run["low"] for run in runs]) < 0.2
