import numpy as np
import pandas as pd
import pytest
from scipy import stats

from malr_crowd import CrowdClassifier
from malr_crowd.consensus.annotators import accuracy_interval
from malr_crowd.consensus.crossfit import cross_fit
from malr_crowd.consensus.experiments import simulated_crowds
from malr_crowd.consensus.pooling import learn_strength
from malr_utils import Answers
from malr_utils.simulate import label_flips, mixed_crowd


def crowd(p_flip, K=3, n=400, shares=None, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(K, n, p=shares)
    return label_flips(truth, K, p_flip, rng).astype(float), truth, rng


@pytest.mark.parametrize("strength", [3, 30])
def test_pooling_strength_is_recovered(strength):
    rng, mean = np.random.default_rng(0), np.array([0.7, 0.2, 0.1])
    counts = rng.multinomial(40, rng.dirichlet(strength * mean, 3000))
    assert learn_strength(counts, mean) == pytest.approx(strength, rel=0.15)


def test_with_known_labels_the_interval_is_jeffreys():
    answers = Answers.from_matrix(np.arange(20) % 2)
    table = accuracy_interval(answers, 1.0 * (np.arange(20) < 15), np.ones(20, dtype=bool))
    expected = stats.beta(15.5, 5.5).ppf([0.025, 0.975])
    np.testing.assert_allclose([table["low"][0], table["high"][0]], expected)


def test_intervals_cover_the_true_accuracy():
    assert simulated_crowds(repeats=8)["coverage"].between(90, 99).all()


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


def test_confidence_ranks_items_and_errs_low_if_no_mistake_is_shared():
    answers, truth, _ = mixed_crowd(4000, 80, 4, 5, np.random.default_rng(0))
    model = CrowdClassifier().fit(None, answers)
    table = pd.DataFrame({"right": model.consensus_ == truth, "confidence": model.confidence_})
    means = table.groupby(pd.qcut(model.confidence_, 4)).mean()
    assert means["right"].is_monotonic_increasing and (means["right"] > means["confidence"]).all()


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
    answers = Answers.from_columns(range(900), range(900), range(900))
    with pytest.raises(ValueError, match="annotators × classes × classes is 900 × 900 × 900"):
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
