"""Who agrees with whom."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from malr_crowd.agreement import TaggedText, pair_agreement, tag_agreement
from malr_utils import Answers


def test_each_pair_of_a_table_as_scikit_learn_has_it():
    rng = np.random.default_rng(0)
    Y = np.where(rng.random((60, 4)) < 0.8, rng.integers(3, size=(60, 4)), np.nan)
    pairs = pair_agreement(Answers.from_matrix(Y))
    assert len(pairs) == 6
    for (a, b), row in pairs.iterrows():
        first, second = Y[~np.isnan(Y[:, [a, b]]).any(axis=1)][:, [a, b]].T
        expected = cohen_kappa_score(first, second), np.mean(first == second), len(first)
        assert row.tolist() == pytest.approx(expected)


def test_a_large_crowd_of_taggers_is_sampled():
    rng, sentences = np.random.default_rng(0), [["word"] * 240] * 2
    tags = {who: rng.choice(["O", "B-X"], (2, 240), p=[0.98, 0.02]).tolist() for who in range(300)}
    found = tag_agreement(TaggedText.from_tags(sentences, tags), n_boot=0)
    assert len(found.pairs) < 2500 and "drawn at random" in found.summary["note"].iloc[0]
    assert found.summary["value"]["raw_agreement"] == pytest.approx(0.96, abs=0.01)
