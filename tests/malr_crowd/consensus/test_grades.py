"""Ordered grades: near misses, raters who are a point high, and scales from 0 to 100."""

import re

import numpy as np
import pandas as pd
import pytest

from malr_crowd import CrowdClassifier, read_answers
from malr_crowd.studies.crowds import blurred_grades
from malr_utils.simulate import label_flips
from tests.malr_crowd.consensus.test_hard_crowds import SAMPLES, accused, fit, sample


def ratings(n, offsets, noise, top, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(1, top + 1, n)
    return rng.normal(truth[:, None] + offsets, noise).round().clip(1, top).astype(int), truth


def test_shifted_ratings():
    model, _ = sample("shifted_ratings")
    assert "offset" in model.doubts_[0] and model.groups_ == [["ob1", "ob2"], ["os0"]]
    high, low = re.findall(r'say "(\d)"', model.doubts_[0])
    assert int(high) == int(low) + 1
    assert not accused(model).any() and model.confidence_.mean() < 0.72
    truth = pd.read_csv(SAMPLES / "shifted_ratings_truth.csv", dtype=str, index_col="item")["truth"]
    model, accuracy = sample("shifted_ratings", gold=truth[:8])
    assert accuracy > 0.85 and not any("offset" in doubt for doubt in model.doubts_)
    np.testing.assert_allclose(model.annotators_["offset"], [0.8, 0.8, 0], atol=0.15)


@pytest.mark.parametrize(
    ("n", "offsets", "top"),
    [(150, [0, 1, 1], 5), (1000, [0, -1, -1], 7), (300, [0, 0, 1, 1, 1], 10), (300, [0, 0, 1], 4)],
)
def test_other_offsets_are_named_and_a_little_gold_settles_them(n, offsets, top):
    Y, truth = ratings(n, offsets, 0.35, top, seed=n)
    model = fit(Y)
    assert any("offset" in doubt for doubt in model.doubts_)
    assert not accused(model).any() and model.confidence_.mean() < 0.72
    settled = fit(Y, gold=dict(enumerate(truth[:10])))
    assert np.mean(settled.consensus_ == truth) > 0.85 and not accused(settled).any()


def test_one_high_rater_among_many_is_named_and_lowers_no_confidence():
    Y, truth = ratings(300, [0] * 7 + [1], 0.4, 5, seed=0)
    model = fit(Y)
    assert (
        model.doubts_ == [] and model.confidence_.mean() > fit(Y[:, :7]).confidence_.mean() - 0.02
    )
    assert model.annotators_["reason"].str.contains("higher").tolist() == [False] * 7 + [True]
    assert (model.annotators_["advice"] == "keep").all()


@pytest.mark.parametrize("n", [80, 500])
def test_advice_on_a_fine_scale_does_not_count_exact_matches(n):
    Y, truth = ratings(n, [0, 8, -8, 0, 0], [4, 4, 6, 10, 1], 100, seed=n)
    Y[:, -1] = np.random.default_rng(1).permutation(Y[:, -1])
    model = fit(read_answers(pd.DataFrame(Y, columns=list("abcde"))))
    assert model.annotators_["advice"].tolist() == ["keep"] * 4 + ["drop"]
    assert model.annotators_["offset"].diff().iloc[2] == pytest.approx(
        np.mean(Y[:, 2] - Y[:, 1]), abs=3
    )
    error = model.consensus_proba_ @ model.classes_.astype(float) - truth
    assert error.std() < 0.7 * (Y.mean(axis=1) - truth).std()


def test_knowing_the_order_helps_and_the_names_do_not_matter():
    answers, truth = blurred_grades(1000, 100, 4, 7, np.random.default_rng(0))
    words = np.array(list("gfabcde"))
    table = answers.to_frame().assign(label=words[answers.label])
    named = read_answers(table)
    listed = CrowdClassifier(classes=words).fit(None, named)
    np.testing.assert_array_equal(listed.consensus_, words[fit(answers).consensus_])
    unordered = fit(named)
    assert listed.graded_ and not unordered.graded_
    accuracy = [np.mean(model.consensus_ == words[truth]) for model in (listed, unordered)]
    assert accuracy[0] > accuracy[1] + 0.015


def test_numbers_that_are_mere_codes_are_no_grades():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=500)
    in_pairs = np.where(rng.random((500, 4)) < 0.3, truth[:, None] ^ 1, truth[:, None])
    assert not fit(in_pairs).graded_ and not fit(label_flips(truth, 4, [0.3] * 4, rng)).graded_
