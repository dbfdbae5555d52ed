from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.metrics.agreement import AnnotationTask
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from malr_crowd.agreement import pairs, table_agreement
from malr_utils.answers import Answers

CORRECTED = ["cohen_kappa", "fleiss_kappa", "krippendorff_alpha"]


def crowd(seed, n_items=40, n_raters=4, gaps=0.0):
    """Each rater copies the truth 70% of the time, so every κ is about 0.49."""
    rng = np.random.default_rng(seed)
    shape = n_items, n_raters
    truth, guess = rng.integers(3, size=(n_items, 1)), rng.integers(3, size=shape)
    return np.where(
        rng.random(shape) < gaps, np.nan, np.where(rng.random(shape) < 0.7, truth, guess)
    )


def values(Y):
    return table_agreement(Y, n_boot=0)["value"]


def nltk_task(Y):
    return AnnotationTask([(r, i, Y[i, r]) for i, r in np.argwhere(~np.isnan(Y))])


@pytest.mark.parametrize("n_raters", [2, 5])
def test_complete_tables_match_statsmodels_and_nltk(n_raters):
    Y = crowd(0, n_raters=n_raters)
    task = nltk_task(Y)
    expected = [task.kappa(), fleiss_kappa(aggregate_raters(Y)[0]), task.alpha(), task.avg_Ao()]
    assert values(Y).tolist() == pytest.approx(expected)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.floats(0, 0.4))
def test_tables_with_gaps_match_scikit_learn_and_nltk(seed, gaps):
    Y = crowd(seed, gaps=gaps)
    shared = [Y[:, pair][~np.isnan(Y[:, pair]).any(axis=1)] for pair in combinations(range(4), 2)]
    ours = values(Y)
    assert ours["cohen_kappa"] == pytest.approx(np.mean([cohen_kappa_score(*s.T) for s in shared]))
    assert ours["krippendorff_alpha"] == pytest.approx(nltk_task(Y).alpha())


def test_fleiss_with_unequal_raters_by_hand():
    table = table_agreement([["a", "a", "b"], ["b", "b", None], ["a", None, None]])
    observed, expected = (1 / 3 + 1) / 2, (1 / 3) ** 2 + (2 / 3) ** 2
    assert table.value["fleiss_kappa"] == pytest.approx((observed - expected) / (1 - expected))
    assert table.note.str.contains("5 of 6 answers are pairable").all()


def test_row_order_and_label_type_change_nothing():
    rows = Answers.from_matrix(crowd(1, gaps=0.3)).to_frame()
    other = rows.sample(frac=1, random_state=0).astype(str)
    first, second = (Answers.from_columns(t["item"], t.annotator, t.label) for t in (rows, other))
    pd.testing.assert_frame_equal(table_agreement(first, 30), table_agreement(second, 30))


def test_one_label_leaves_only_raw_agreement():
    table = table_agreement([["x", "x", "x"]] * 7, n_boot=20)
    assert table.loc[CORRECTED, ["value", "low", "high"]].isna().all(axis=None)
    assert table.note[CORRECTED].str.contains("same label").all()
    assert table.value["raw_agreement"] == 1


def test_no_overlap_is_undefined():
    table = table_agreement([["a", None], [None, "b"]])
    assert table.value.isna().all() and table.note.str.contains("no item was answered by two").all()


@pytest.mark.parametrize("Y", [["a", "b"], [["a", None], ["b", None]], [[None, None]]])
def test_fewer_than_two_raters_is_an_error(Y):
    with pytest.raises(ValueError, match="at least two annotators"):
        table_agreement(Y)


def test_nobody_agrees_with_themselves():
    table = table_agreement(Answers.from_columns([1] * 6, list("aaaaab"), list("xxxxxy")))
    assert table.value["raw_agreement"] == 0


def test_very_many_votes_on_one_item():
    n = 200_000
    ours = values(Answers.from_matrix(np.arange(n)[None, :] % 2))
    assert ours["raw_agreement"] == pytest.approx((n / 2 - 1) / (n - 1))
    assert np.isnan(ours["cohen_kappa"])


def test_a_dense_crowd_is_sampled_for_cohen_only(monkeypatch):
    Y = crowd(2, n_items=100, n_raters=60)
    exact = values(Y)
    monkeypatch.setattr(pairs, "MAX_COMPARISONS", 50_000)
    table = table_agreement(Y, n_boot=0)
    assert "drawn at random" in table.note["cohen_kappa"]
    assert table.value["cohen_kappa"] == pytest.approx(exact["cohen_kappa"], abs=0.04)
    assert table.value.iloc[1:].equals(exact.iloc[1:])


def test_intervals_cover_the_true_value_and_are_not_too_wide():
    runs = pd.concat(table_agreement(crowd(s, 100), 100).loc[CORRECTED] for s in range(40))
    assert ((runs.low < 0.49) & (runs.high > 0.49)).mean() > 0.85
    assert (runs.high - runs.low).mean() == pytest.approx(3.92 * runs.value.std(), rel=0.3)
