import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from malr_utils import Answers, results
from malr_utils.data.turk import TurkData
from malr_utils.experiments import robustness, sensitivity
from malr_utils.experiments import settings as s
from malr_utils.experiments.penalty import PRIOR_SDS, tuned_prior_sd
from malr_utils.experiments.real import as_split
from malr_utils.experiments.table3 import load_paper_features


@pytest.fixture(scope="module")
def crowd():
    X, y = make_classification(200, 30, n_informative=3, n_clusters_per_class=1, random_state=0)
    Y = np.where(np.random.default_rng(0).random((200, 3)) < 0.8, y[:, None], 1 - y[:, None])
    X, y = pd.DataFrame(X), pd.Series(y)
    return TurkData(X, X, y, y, Answers.from_matrix(pd.DataFrame(Y)))


def test_tuning_follows_the_scale_of_the_features(crowd):
    X = crowd.train.to_numpy()
    tuned = tuned_prior_sd(X, crowd.answers)
    assert tuned_prior_sd(4 * X, crowd.answers) == tuned / 4
    assert PRIOR_SDS[0] < tuned / 4 and tuned < PRIOR_SDS[-1]


def test_the_stored_curve_is_whole_and_holds_table_3():
    table, table3 = results.load("robustness"), results.load("table3")
    counts = table.groupby("dataset")["specification"].nunique()
    assert counts.to_dict() == {
        name: 16 * len(kinds) for name, kinds in robustness.FEATURES.items()
    }
    for ours, features in ("recovered", "lsa_recovered"), ("plain", "lsa"), ("marsyas", "marsyas"):
        rows = table[table["specification"] == robustness.name(ours)]
        assert (
            rows["test_acc"].tolist()
            == table3.loc[table3["features"] == features, "test_acc"].tolist()
        )
    assert robustness.choices(table).index.equals(robustness.leads(table).index)


def test_a_lead_is_malr_minus_the_rival():
    table = pd.DataFrame({"dataset": "d", "specification": "s", "method": s.TURK_METHODS})
    leads = robustness.leads(table.assign(test_acc=[1, 2, 3, 4, 5, 10]))
    assert leads.iloc[0].tolist() == [9, 8, 7, 6]


def test_a_shift_is_that_of_one_choice_alone():
    table = results.load("robustness")
    is_moved = table["specification"].str.contains("ties=split") & (table["method"] == "MVhard")
    shifts = robustness.shifts(table.assign(test_acc=50 + 2 * is_moved))
    assert set(shifts["change"]) == set(robustness.CHANGES)
    assert shifts["MVhard"].equals(-2.0 * (shifts["change"] == "split ties") + 0)
    assert not shifts["MVsoft"].any()


@pytest.mark.needs("music")
def test_the_stored_tuned_penalty_is_current():
    split = as_split(load_paper_features("music")).standardised()
    tuned = tuned_prior_sd(split.train, split.answers)
    name = robustness.name("marsyas", "standardised", f"tuned to {tuned:g}")
    assert name in set(results.load("robustness")["specification"])


def test_each_item_is_held_out_once_and_its_answers_with_it(crowd, monkeypatch):
    parts, fit = [], robustness.fit_and_score
    monkeypatch.setattr(robustness, "fit_and_score", lambda *a: parts.append(a[1]) or fit(*a))
    for fold in range(s.FOLDS):
        robustness.one_fold("made up", crowd, 0, fold)
    first = crowd.train[0]
    assert sorted(x for part in parts for x in part.test[:, 0]) == sorted(first)
    assert all((first[part.answers.items] == part.train[:, 0]).all() for part in parts)
    assert not any(np.isin(part.train[:, 0], part.test[:, 0]).any() for part in parts)


def test_the_stored_summary_follows_from_the_folds():
    folds, stored = results.load("cross_validation_folds"), results.load("cross_validation")
    pd.testing.assert_frame_equal(robustness.fold_means(folds), stored, atol=1e-4)
    music = stored.query("dataset == 'music'").set_index("method")
    gaps = music["accuracy"] - music["accuracy"][s.AUTHORS]
    assert music["difference"].tolist() == pytest.approx(gaps.tolist(), abs=1e-3)


def test_raykar_with_its_switches_at_rest_is_figure_3s():
    stored = results.load("raykar_start").query("method == 'Raykar from shares, ties split'")
    figure3 = results.load("simulation_repeats").query(
        "dataset == 'Annealing' and method == 'Raykar' and repeat < @sensitivity.REPEATS"
    )
    means = figure3.groupby("p_label")["test_acc"].mean()[stored["p_label"]]
    assert stored["mean"].tolist() == pytest.approx(means.tolist(), abs=1e-3)


@pytest.mark.parametrize(
    ("start", "ties", "expected"),
    [
        ("shares", "split", [[0.4, 0.4, 0.2], [0.25, 0.75, 0]]),
        ("shares", "first", [[1, 0, 0], [0.25, 0.75, 0]]),
        ("hard", "split", [[0.5, 0.5, 0], [0, 1, 0]]),
        ("hard", "first", [[1, 0, 0], [0, 1, 0]]),
    ],
)
def test_the_start_and_the_tie_rule_are_separate(start, ties, expected):
    answers = Answers.from_matrix([[0, 0, 1, 1, 2], [0, 1, 1, 1, None]])
    assert sensitivity.RaykarFromVote(start, ties)._first_posterior(answers).tolist() == expected
