from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import get_scorer

from malr_crowd import CrowdClassifier
from malr_crowd.consensus.accuracy import Strays
from malr_crowd.consensus.annotators import accuracy_interval
from malr_crowd.consensus.confidence import Softening
from malr_crowd.consensus.crossfit import cross_fit
from malr_crowd.studies.budget import Replay
from malr_crowd.studies.consensus import simulated_crowds, without_features
from malr_crowd.studies.crowds import TWELVE, blurred_classes, mixed_crowd
from malr_crowd.studies.held_out import held_out_crowds
from malr_utils import Answers, results
from malr_utils.simulate import label_flips


def crowd(p_flip, K=3, n=400, shares=None, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(K, n, p=shares)
    return label_flips(truth, K, p_flip, rng).astype(float), truth, rng


def test_with_known_labels_the_interval_is_jeffreys():
    answers = Answers.from_matrix(np.arange(20) % 2)
    table = accuracy_interval(answers, 1.0 * (np.arange(20) < 15), np.ones(20, dtype=bool))
    expected = stats.beta(15.5, 5.5).ppf([0.025, 0.975])
    np.testing.assert_allclose([table["low"][0], table["high"][0]], expected)


def test_intervals_cover_the_true_accuracy():
    assert simulated_crowds(repeats=4)["coverage"].between(90, 99.5).all()


@pytest.mark.parametrize(("K", "shares"), [(2, None), (2, [0.9, 0.1]), (4, None)])
def test_verdicts(K, shares):
    Y, _, rng = crowd([0.05, 0.1, 0.1, 0.15, 0.95, 0, 0, 0.1], K, 600, shares)
    Y[:, 5], Y[:, 6], Y[3:, 7] = rng.integers(K, size=len(Y)), 0, np.nan
    verdicts = CrowdClassifier().fit(None, Y).annotators_["verdict"].tolist()
    assert verdicts == ["good"] * 4 + ["adversarial", "random", "random", "too few answers"]


def test_weak_teams_are_not_mistaken_for_adversaries():
    rng, teams, n = np.random.default_rng(0), 150, 200
    truth, item = rng.integers(5, size=teams * n), np.arange(teams * n).repeat(5)
    annotator = item // n * 5 + np.tile(np.arange(5), teams * n)
    informed = rng.random(len(item)) < rng.uniform(0.1, 0.95, teams * 5)[annotator]
    label = np.where(informed, truth[item], rng.integers(5, size=len(item)))
    model = CrowdClassifier().fit(None, Answers.from_columns(item, annotator, label))
    assert (model.annotators_["verdict"] == "adversarial").sum() == 0


@pytest.mark.parametrize("n_classes", [2, 4, 10])
def test_confidence_comes_true_for_independent_annotators(n_classes):
    answers, truth, _ = mixed_crowd(4000, 80, n_classes, 5, np.random.default_rng(0))
    model = CrowdClassifier().fit(None, answers)
    table = pd.DataFrame({"right": model.consensus_ == truth, "confidence": model.confidence_})
    means = table.groupby(pd.qcut(model.confidence_, 4)).mean()
    np.testing.assert_allclose(means["confidence"], means["right"], atol=0.05)
    assert model.confidence_.mean() == pytest.approx(table["right"].mean(), abs=0.025)
    assert model.sharing_ < 0.2


@pytest.mark.parametrize("n_classes", [2, 4])
def test_annotators_who_share_mistakes_get_no_more_confidence_than_they_earn(n_classes):
    rng = np.random.default_rng(0)
    answers, truth = blurred_classes(2000, 60, 7, [1 / n_classes] * n_classes, rng)
    model = CrowdClassifier().fit(None, answers)
    assert model.confidence_.mean() < np.mean(model.consensus_ == truth) < model.accuracy_range_[1]
    assert model.sharing_ > 0.8


def test_the_classifier_cannot_confirm_labels_that_it_memorised():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(200, 600)), rng.integers(2, size=200)
    folds = cross_fit(X, np.eye(2)[labels], 0)
    assert (folds.log_proba.argmax(axis=1) == labels).mean() < 0.6


def test_features_help_whatever_their_units_and_the_order_of_rows():
    Y, truth, rng = crowd([0.3, 0.3, 0.4])
    X, order = rng.normal(np.eye(3)[truth] * 2), rng.permutation(len(Y))
    plain, without = CrowdClassifier().fit(X, Y), CrowdClassifier().fit(None, Y)
    assert (plain.consensus_ == truth).mean() > (without.consensus_ == truth).mean() + 0.05
    other = CrowdClassifier().fit((X * [1e-3, 1, 1e5] + 7)[order], Y[order])
    np.testing.assert_allclose(other.consensus_proba_, plain.consensus_proba_[order], atol=1e-3)


def test_with_one_answer_an_item_the_features_tell_good_from_random():
    Y, truth, rng = crowd([0.05, 0.1, 2 / 3], n=900)
    Y[np.arange(900)[:, None] % 3 != np.arange(3)] = np.nan
    model = CrowdClassifier().fit(rng.normal(np.eye(3)[truth] * 3), Y)
    assert model.annotators_["verdict"].tolist() == ["good", "good", "random"]


def test_gold_overrules_the_votes_and_labels_unanswered_items():
    Y, truth, _ = crowd([0.1, 0.1, 0.1])
    Y[0], Y[1], Y[2] = 0, np.nan, np.nan
    model = CrowdClassifier().fit(None, Y, gold={0: 2, 1: 1})
    assert model.consensus_[:3].tolist() == [2, 1, None]
    np.testing.assert_array_equal(model.confidence_[:3], [1, 1, np.nan])


def test_gold_exposes_a_mistake_that_the_whole_crowd_shares():
    Y, truth, _ = crowd([0.02] * 3, K=2)
    Y[::4] = 1 - Y[::4]
    table = CrowdClassifier().fit(None, Y, gold=pd.Series(truth)).annotators_
    np.testing.assert_allclose(table["accuracy"], (truth[:, None] == Y).mean(axis=0))


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ({999: 0}, "999 is not an item"),
        ([0, 1], "one entry"),
        (pd.Series([0, 1], [4, 4]), "two gold"),
    ],
)
def test_bad_gold_names_the_cause(gold, message):
    with pytest.raises(ValueError, match=message):
        CrowdClassifier().fit(None, crowd([0.1, 0.1])[0], gold=gold)


def test_without_features_it_scores_answers_but_does_not_predict():
    Y, _, rng = crowd([0.1] * 5, n=2000)
    model = CrowdClassifier().fit(rng.normal(size=(1000, 2)), Y[:1000]).fit(None, Y[:1000])
    assert model.score(None, Y[1000:]) == pytest.approx(0.9, abs=0.02)
    with pytest.raises(ValueError, match="without features"):
        model.predict([[0, 0]])


def test_oversized_models_are_refused():
    answers = Answers.from_columns(range(1000), np.arange(1000) % 100, range(1000))
    with pytest.raises(
        ValueError,
        match="classes is 100 × 1,000 × 1,000.*most 500, .* 25 annot",
    ):
        CrowdClassifier().fit(None, answers)


def test_gold_as_a_vector_or_a_column():
    Y = pd.DataFrame(crowd([0.1, 0.1, 0.1], n=40)[0], index=[7] * 40)
    gold = [2, *[None] * 39]
    for given in gold, pd.Series(gold, Y.index), pd.DataFrame({"gold": gold}, Y.index):
        model = CrowdClassifier().fit(None, Y, gold=given)
        assert model.consensus_proba_[0].tolist() == [0, 0, 1]


def test_repeated_feature_rows_do_not_bring_in_the_order_of_rows():
    Y, truth, rng = crowd([0.3, 0.3, 0.4], K=2)
    X, order = 1.0 * (rng.normal(truth) > 0.5)[:, None], rng.permutation(len(Y))
    first, second = CrowdClassifier().fit(X, Y), CrowdClassifier().fit(X[order], Y[order])
    np.testing.assert_allclose(np.sort(first.confidence_), np.sort(second.confidence_), atol=1e-4)


@pytest.mark.parametrize("shape", [(300, 30, 2, 5), (500, 400, 9, 4)])
def test_names_and_order_change_nothing(shape):
    rng = np.random.default_rng(0)
    answers = mixed_crowd(*shape, rng)[0]
    rows, items, names = (rng.permutation(n) for n in (answers.n_answers, *shape[:2]))
    renamed = replace(
        answers,
        item=items[answers.item][rows],
        annotator=names[answers.annotator][rows],
        label=answers.label[rows],
    )
    first, second = CrowdClassifier().fit(None, answers), CrowdClassifier().fit(None, renamed)
    np.testing.assert_allclose(second.consensus_proba_[items], first.consensus_proba_, atol=1e-6)
    same_names = second.annotators_.iloc[names].set_axis(first.annotators_.index)
    pd.testing.assert_frame_equal(same_names, first.annotators_, atol=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_any_small_table_gives_probabilities_and_ordered_intervals(seed):
    rng = np.random.default_rng(seed)
    N, R, K = rng.integers(2, [30, 7, 5])
    Y = np.where(rng.random((N, R)) < rng.uniform(0.2, 1), rng.integers(K, size=(N, R)), np.nan)
    Y[:2, 0] = 0, 1
    X, gold = rng.normal(size=(N, 2)) if seed % 4 == 0 else None, {N - 1: 0} if seed % 3 else None
    model = CrowdClassifier(classes=range(K + seed % 2)).fit(X, Y, gold=gold)
    np.testing.assert_allclose(model.consensus_proba_[pd.notna(model.consensus_)].sum(axis=1), 1)
    table = model.annotators_.query("n_answers > 0")
    assert table.eval("0 <= low <= accuracy <= high <= 1").all()


def test_mistakes_shared_by_a_camp_do_not_become_a_class():
    """Three of eight annotators are lured, all on the same items of the common class."""
    Y, truth, rng = crowd([0.1] * 5 + [0.02] * 3, K=2, n=1500, shares=[0.8, 0.2])
    lured = (rng.random(len(Y)) < 0.25)[:, None] & (rng.random((len(Y), 3)) < 0.9)
    Y[:, 5:][lured] = 1
    assert np.mean(CrowdClassifier().fit(None, Y).consensus_ == truth) > 0.98


@pytest.mark.parametrize("share_wrong", [0, 0.3])
def test_gold_calibrates_the_other_items_and_estimates_their_accuracy(share_wrong):
    Y, truth, rng = crowd([0.15] * 5, K=2, n=2000)
    truth = np.where(rng.random(len(Y)) < share_wrong, 1 - truth, truth)  # unseen by the crowd
    plain = CrowdClassifier().fit(None, Y)
    model = CrowdClassifier().fit(None, Y, gold=dict(enumerate(truth[:300])))
    accuracy = np.mean(model.consensus_[300:] == truth[300:])
    assert abs(model.confidence_[300:].mean() - accuracy) < 0.03
    assert (plain.confidence_.mean() - accuracy > 0.05) == bool(share_wrong)
    assert plain.gold_accuracy_ is None
    low, high = model.accuracy_range_
    assert (low + high) / 2 == pytest.approx(np.mean(model.consensus_ == truth), abs=0.04)
    assert high - low < 0.1
    estimate, low, high = model.gold_accuracy_
    assert low < estimate < high and estimate == pytest.approx(accuracy, abs=0.04)


def test_a_planned_round_does_not_make_shared_mistakes_look_independent():
    answers, truth = blurred_classes(1500, 60, 9, [0.25] * 4, np.random.default_rng(0))
    model = Replay.shuffled(answers, 0).buy(2).follow_plan(1500).model
    assert model.sharing_ == 1 and model.confidence_.mean() < np.mean(model.consensus_ == truth)


def test_a_crowds_gold_has_no_say_in_the_constants_that_judge_it():
    crowds = {n: blurred_classes(80, 8, 4, [0.5, 0.5], np.random.default_rng(n)) for n in (0, 1)}
    family = {0: "a", 1: "b"}
    before = held_out_crowds(crowds, family)[1].set_index("left_out")
    crowds[0] = crowds[0][0], np.random.default_rng(0).permutation(crowds[0][1])
    after = held_out_crowds(crowds, family)[1].set_index("left_out")
    assert after.loc["a"].equals(before.loc["a"]) and not after.loc["b"].equals(before.loc["b"])


def nineteen():
    tables = [results.load(f"crowd_{n}") for n in ("twelve", "seven")]
    return pd.concat(tables).query("constants == 'held out'")


def test_the_default_constants_are_those_that_all_the_crowds_choose():
    chosen = results.load("crowd_constants").set_index("left_out").loc["none"]
    softening = chosen[["overlap", "slip", "vote_power"]].tolist()
    assert softening == pytest.approx(Softening(), abs=0.011)
    assert chosen[["below", "above"]].tolist() == pytest.approx(Strays(), abs=0.03)


def test_the_range_holds_on_crowds_that_did_not_choose_it():
    assert nineteen().eval("range_low <= consensus_acc <= range_high").mean() >= 0.85
    assert nineteen().eval("planned_low <= planned_acc <= planned_high").mean() >= 0.85


def test_the_page_shows_the_stored_figures():
    page = (Path(__file__).parents[3] / "docs/crowd-classifier.md").read_text(encoding="utf-8")
    for row in nineteen().itertuples():
        figures = row.vote_acc, row.baseline_acc, row.consensus_acc
        assert f"| {row.dataset} | {' | '.join(f'{x:.1f}' for x in figures)} |" in page


def test_the_stored_figures_on_the_twelve_crowds_are_current():
    stored = results.load("crowd_twelve").query("constants == 'default'")
    columns = ["consensus_acc", "mean_confidence", "log_loss"]
    np.testing.assert_allclose(without_features(TWELVE)[columns], stored[columns], rtol=1e-3)


def test_a_declared_order_leaves_the_classes_sorted_and_the_scorers_right():
    Y, truth, rng = crowd([0.1] * 3)
    names, X = np.array(["low", "medium", "high"]), rng.normal(np.eye(3)[truth] * 3)
    model = CrowdClassifier(classes=names).fit(X, names[Y.astype(int)])
    assert model.classes_.tolist() == sorted(names) and model.class_order_.tolist() == list(names)
    assert get_scorer("neg_log_loss")(model, X, names[truth]) > -0.3
    np.testing.assert_array_equal(
        model.classes_[model.consensus_proba_.argmax(1)], model.consensus_
    )
    assert np.mean(model.classes_[model.label_without_] == names[truth].repeat(3)) > 0.9
    assert model.score(None, names[Y.astype(int)]) > 0.75


def test_features_that_would_overflow_or_give_the_truth_away_are_refused():
    Y, truth, rng = crowd([0.1] * 3, n=40)
    X = pd.DataFrame({"size": rng.normal(size=40)})
    with pytest.raises(ValueError, match="'gold'.*true label"):
        CrowdClassifier().fit(X.assign(gold=truth), Y)
    X.loc[3, "size"] = 1e308
    with pytest.raises(ValueError, match="'size' of item 3"):
        CrowdClassifier().fit(X, Y)


def test_useless_features_lend_no_confidence_to_random_answers():
    rng = np.random.default_rng(0)
    model = CrowdClassifier().fit(rng.normal(size=(1000, 5)), rng.integers(2, size=(1000, 3)))
    assert model.confidence_.max() < 0.6


def test_an_item_with_no_label_has_no_measured_confidence():
    model = CrowdClassifier().fit(None, [[0, 0], [1, 1], [np.nan, np.nan]])
    assert model.confidence_measured_.tolist() == [True, True, False]
