import numpy as np
import pandas as pd
import pytest
from scipy import stats

from malr_crowd.studies import ten_crowds, win_map
from malr_crowd.studies.featured import CROWDS, load_featured
from malr_utils import Answers, results
from malr_utils.experiments import settings as s


@pytest.mark.needs("with_features")
@pytest.mark.parametrize(
    ("name", "n_items", "n_workers", "n_classes"),
    [
        ("labelme", 1000, 59, 8),
        ("leaves", 384, 83, 6),
        ("income", 600, 73, 2),
        ("recidivism", 999, 173, 2),
        ("movie_reviews", 1500, 135, 3),
        ("amazon_isbook", 1000, 263, 2),
        ("weather_amt", 300, 110, 5),
        ("media_bias", 1544, 809, 2),
    ],
)
def test_a_crowd_is_whole_and_lines_up(name, n_items, n_workers, n_classes):
    data = load_featured(name)
    answers = data.answers
    assert (len(answers), len(answers.annotators)) == (n_items, n_workers)
    assert len(answers.classes) == data.train_gold.nunique() == n_classes
    assert data.train.index.equals(answers.items) and data.train_gold.index.equals(answers.items)
    vote = answers.classes[answers.votes().argmax(axis=1)]
    by_chance = data.train_gold.value_counts(normalize=True).max()
    assert (vote == data.train_gold).mean() > by_chance + 0.05


def test_splitting_changes_only_who_answered():
    rng = np.random.default_rng(0)
    Y = np.where(rng.random((60, 4)) < 0.6, rng.integers(3, size=(60, 4)), np.nan)
    answers = Answers.from_matrix(Y)
    split = ten_crowds.split_workers(answers)
    assert (split.votes() == answers.votes()).all()
    assert split.per_annotator.max() == 5
    assert len(split.annotators) == np.ceil(answers.per_annotator / 5).sum()
    assert pd.Series(answers.annotator).groupby(split.annotator).nunique().max() == 1


def test_the_mean_lead_takes_the_crowds_as_the_sample():
    folds = ten_crowds.with_all_answers(results.load("crowds_folds")).query("variant == 'protocol'")
    accuracy = folds.pivot_table("test_acc", "dataset", "method")
    expected = stats.ttest_rel(accuracy[s.AUTHORS], accuracy["Raykar"]).confidence_interval()
    found = ten_crowds.leads(folds).set_index(["dataset", "method", "baseline"])
    assert found.loc[(ten_crowds.MEAN, s.AUTHORS, "Raykar"), ["low", "high"]].tolist() == (
        pytest.approx(list(expected))
    )


def test_the_stored_means_follow_from_the_folds():
    stored = results.load("crowds")
    pd.testing.assert_frame_equal(ten_crowds.means(results.load("crowds_folds")), stored, atol=1e-3)
    assert len(stored) == len(CROWDS) * len(ten_crowds.METHODS) * len(ten_crowds.ANSWERS_PER_ITEM)


@pytest.mark.parametrize(
    ("kind", "on_even", "on_odd"),  # a bad annotator's accuracy on each sort of class
    [
        ("guessing", 0.25, 0.25),
        ("own favourite", 0.43, 0.43),
        ("mild shared bias", 0.875, 0.425),
        ("strong shared bias", 0.895, 0.085),
    ],
)
def test_the_maps_annotators_are_as_documented(kind, on_even, on_odd):
    y = np.arange(6000) % 4
    Y = win_map.Crowd(kind, 30)(None, y, np.random.default_rng(0))
    assert set(np.isfinite(Y).sum(axis=1)) == {3} and set(np.isfinite(Y).sum(axis=0)) == {30}
    right = np.where(np.isnan(Y), np.nan, y[:, None] == Y)
    assert np.nanmean(right[:, ::2]) == pytest.approx(0.85, abs=0.02)
    assert np.nanmean(right[::2, 1::2]) == pytest.approx(on_even, abs=0.03)
    assert np.nanmean(right[1::2, 1::2]) == pytest.approx(on_odd, abs=0.03)
