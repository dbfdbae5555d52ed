"""Crowds that fool a confusion matrix: the sample of each kind, then others like it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from malr_crowd import CrowdClassifier, read_answers
from malr_utils import Answers
from malr_utils.simulate import label_flips

SAMPLES = Path(__file__).parents[2] / "samples" / "hard_crowds"
RANK = {"drop": 0, "review": 1, "keep": 2}


def fit(y, X=None, gold=None):
    return CrowdClassifier().fit(X, y, gold=gold)


def sample(name, gold=None):
    """The fitted model, and its accuracy."""
    model = fit(read_answers(SAMPLES / f"{name}.csv"), gold=gold)
    truth = pd.read_csv(SAMPLES / f"{name}_truth.csv", dtype=str, index_col="item")["truth"]
    return model, np.mean(model.consensus_.astype(str) == truth[model.items_.astype(str)])


def matrix(p_flip, K=3, n=400, shares=None, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(K, n, p=shares)
    return label_flips(truth, K, p_flip, rng).astype(float), truth, rng


def keep_per_item(Y, n, rng):
    return np.where(rng.random(Y.shape).argsort(axis=1) < n, Y, np.nan)


def accused(model):
    table = model.annotators_
    return table["verdict"].isin(["random", "adversarial"]) | (table["advice"] == "drop")


def test_spam():
    model, accuracy = sample("spam")
    assert accuracy >= 0.75 and abs(model.confidence_.mean() - accuracy) < 0.08
    is_spammer = model.annotators_.index.str.startswith("bad")
    assert not accused(model)[~is_spammer].any()
    assert (model.annotators_["advice"][is_spammer] != "keep").all()


@pytest.mark.parametrize(
    ("shares", "label", "loyalty", "n_annotators"),
    [
        ([0.7, 0.3], 0, 1, 300),
        ([0.5, 0.3, 0.2], 2, 1, 600),
        ([0.5, 0.3, 0.2], 0, 0.85, 300),
        ([0.125] * 8, 0, 1, 40),
    ],
)
def test_other_spam_costs_little_beside_the_honest_answers_alone(
    shares, label, loyalty, n_annotators
):
    Y, truth, rng = matrix([0.2] * n_annotators, len(shares), 600, shares)
    spam = Y[:, : n_annotators * 6 // 10]
    spam[:] = np.where(rng.random(spam.shape) < loyalty, label, rng.integers(3, size=spam.shape))
    Y = keep_per_item(Y, 5, rng)
    honest = fit(Y[:, spam.shape[1] :]).consensus_
    answered = pd.notna(honest)
    assert (
        np.mean((fit(Y).consensus_ == truth)[answered])
        > np.mean((honest == truth)[answered]) - 0.07
    )


def test_copycat():
    model, accuracy = sample("copycat")
    assert model.twins_ == [["bad3", "bad4"]] and "bad3 and bad4" in model.warnings_[0]
    once = fit(
        read_answers(SAMPLES / "copycat.csv")
        .to_frame()
        .query("annotator != 'bad4'")
        .pipe(read_answers)
    )
    np.testing.assert_allclose(model.consensus_proba_, once.consensus_proba_, atol=1e-9)
    assert accuracy > 0.9


@pytest.mark.parametrize(
    ("K", "p_flip", "copies", "changed"), [(2, 0.4, 1, 0.05), (3, 0.2, 1, 0), (8, 0.4, 3, 0.03)]
)
def test_other_copies(K, p_flip, copies, changed):
    Y, truth, rng = matrix([0.2, 0.2, 0.2, p_flip], K)
    again = np.where(rng.random((len(Y), copies)) < changed, (Y[:, 3:] + 1) % K, Y[:, 3:])
    model = fit(np.hstack([Y, again]))
    assert model.twins_ == [list(range(3, 4 + copies))]
    assert np.mean(model.consensus_ == truth) > np.mean(fit(Y).consensus_ == truth) - 0.01


@pytest.mark.parametrize("K", [2, 5])
@pytest.mark.parametrize("p_flip", [0, 0.02])
def test_two_experts_are_not_copies(K, p_flip):
    Y, truth, _ = matrix([0.3, 0.3, 0.3, p_flip, p_flip], K)
    model = fit(Y)
    assert model.twins_ == [] and np.mean(model.consensus_ == truth) > 0.97


def test_with_one_other_annotator_copies_cannot_be_told_from_experts():
    Y = matrix([0.1, 0.3])[0][:, [0, 1, 1]]
    model = fit(Y)
    assert model.twins_ == [] and model.groups_ == [[1, 2], [0]]
    assert "experts or mere copies" in model.doubts_[0]
    assert model.confidence_[Y[:, 0] != Y[:, 1]].max() < 0.8 and not accused(model).any()


def test_perfect_rare():
    model, accuracy = sample("perfect_rare")
    assert accuracy == 1 and (model.annotators_["advice"] == "keep").all()
    assert not accused(model).any() and model.warnings_ == []


@pytest.mark.parametrize(("shares", "p_flip"), [([0.9, 0.05, 0.05], 0), ([0.98, 0.02], 0.03)])
def test_careful_annotators_on_other_rare_classes(shares, p_flip):
    Y, truth, rng = matrix([p_flip] * 150, len(shares), 1000, shares)
    model = fit(keep_per_item(Y, 3, rng))
    assert not accused(model).any() and np.mean(model.consensus_ == truth) > 0.99


def test_one_disagreement():
    model = fit(read_answers(SAMPLES / "one_disagreement.csv"))
    assert not accused(model).any() and not (model.annotators_["skill"].abs() > 1).any()


@pytest.mark.parametrize(("n", "n_rare", "n_missed"), [(20, 1, 1), (60, 2, 2), (200, 0, 0)])
def test_a_few_disagreements_accuse_nobody(n, n_rare, n_missed):
    Y = np.zeros((n, 4))
    Y[:n_rare], Y[:n_missed, 0], Y[-2:, 0] = 1, 0, 1
    model = fit(Y)
    assert not accused(model).any() and not (model.annotators_["skill"].abs() > 1).any()


def test_constant_annotator_flips():
    table = pd.read_csv(SAMPLES / "constant_annotator_flips.csv", index_col="item")
    model, without = fit(table), fit(table.drop(columns="same"))
    np.testing.assert_allclose(model.consensus_proba_, without.consensus_proba_, atol=1e-9)
    assert model.annotators_.loc["same", "advice"] == "drop"


@pytest.mark.parametrize(("shares", "n_constant"), [([0.7, 0.3], 1), ([0.25] * 4, 3)])
def test_other_constant_annotators_move_no_label(shares, n_constant):
    Y, _, rng = matrix([0.25] * 4, len(shares), 50, shares)
    Y = keep_per_item(Y, 2, rng)
    model = fit(np.hstack([Y, np.zeros((len(Y), n_constant))]))
    np.testing.assert_array_equal(model.consensus_, fit(Y).consensus_)


@pytest.mark.parametrize("shares", [[0.98, 0.02], [0.25] * 4])
def test_one_answer_an_item_keeps_its_label_without_certainty(shares):
    Y, _, rng = matrix([0.02] * 3, len(shares), 600, shares)
    Y = keep_per_item(Y, 1, rng)
    for X in None, rng.normal(size=(len(Y), 5)):
        model = fit(Y, X)
        np.testing.assert_array_equal(model.consensus_, np.nanmax(Y, axis=1))
        assert model.confidence_.max() < 0.95 and "only one answer" in model.warnings_[0]
        assert not accused(model).any()


@pytest.mark.parametrize("K", [2, 4])
def test_a_few_busy_adversaries_do_not_turn_the_labels_over(K):
    Y, truth, rng = matrix([0.1] * 23, K)
    model = fit(np.hstack([(Y[:, :3] + 1) % K, keep_per_item(Y[:, 3:], 1, rng)]))
    assert np.mean(model.consensus_ == truth) > 0.9 and "upside down" in model.warnings_[0]
    assert accused(model).tolist() == [True] * 3 + [False] * 20


def test_two_camps_are_named_and_gold_settles_them():
    Y, truth, _ = matrix([0.1] * 5)
    Y[:, :3] = (Y[:, :3] + 1) % 3
    assert sorted(fit(Y).groups_) == [[0, 1, 2], [3, 4]] and "by a rule" in fit(Y).doubts_[0]
    assert np.mean(fit(Y, gold=dict(enumerate(truth[:20]))).consensus_ == truth) > 0.95


def test_gold_given_for_the_mistakes_only_turns_nothing_over():
    Y, truth, _ = matrix([0.25] * 3, K=2)
    wrong = np.flatnonzero(fit(Y).consensus_ != truth)
    model = fit(Y, gold=pd.Series(truth[wrong], wrong))
    assert np.mean(model.consensus_ == truth) > 0.9 and "fewer than chance" in model.warnings_[0]


def test_useless_features_do_not_cost_a_rare_class():
    Y, truth, rng = matrix([0.07] * 5, 2, 2500, [0.98, 0.02])
    plain, other = fit(Y), fit(Y, rng.normal(size=(len(Y), 20)))
    recall = [model.consensus_[truth == 1].mean() for model in (plain, other)]
    assert recall[0] > 0.85 and recall[1] >= recall[0] - 0.02


@pytest.mark.parametrize("K", [2, 4])
def test_random_answers_are_no_consensus_and_no_ground_for_dropping(K):
    model = fit(matrix([1 - 1 / K] * 5, K)[0])
    assert "hardly support a consensus" in model.warnings_[0]
    assert "drop" not in model.annotators_["advice"].tolist()


def test_a_consensus_that_hangs_on_one_annotator_says_so():
    Y, _, rng = matrix([0.02] + [0.5] * 6, K=5)
    model = fit(np.column_stack([Y[:, 0], keep_per_item(Y[:, 1:], 2, rng)]))
    assert "without 0," in model.warnings_[0]
    assert fit(matrix([0.1] * 5)[0]).warnings_ == []


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.7, 0.3], [0.4, 0.3, 0.3]])
def test_advice_never_ranks_the_clearly_worse_higher(shares):
    K = len(shares)
    Y, _, rng = matrix(np.linspace(0.05, 1 - 1 / K, 30), K, 1500, shares)
    Y[:, -1] = 0
    Y[rng.random(Y.shape) > rng.permutation(np.geomspace(0.02, 1, 30))] = np.nan
    table = fit(Y).annotators_
    rank, low, high = table["advice"].map(RANK).to_numpy(), *table[["low", "high"]].to_numpy().T
    assert set(rank) == {0, 1, 2}
    assert not ((high[:, None] < low) & (rank[:, None] > rank)).any()


def test_anonymous_answers_get_the_most_voted_label_and_no_verdicts():
    Y, _, rng = matrix([0.1, 0.1, 0.3, 0.3, 0.66])
    first, shuffled = (
        fit(replace(Answers.from_matrix(y), anonymous=True)) for y in (Y, rng.permuted(Y, axis=1))
    )
    np.testing.assert_allclose(first.consensus_proba_, shuffled.consensus_proba_)
    votes = Answers.from_matrix(Y).votes()
    chosen = votes[np.arange(len(Y)), first.consensus_.astype(int)]
    np.testing.assert_array_equal(chosen, votes.max(axis=1))
    assert not accused(first).any() and "no names" in first.annotators_["reason"].iloc[0]


@pytest.mark.parametrize(("K", "n_copies"), [(2, 6), (4, 20)])
def test_noisy_copies_are_found_when_they_outnumber_everyone_else(K, n_copies):
    Y, truth, rng = matrix([0.2, 0.2, 0.2, 0.4], K)
    for noise in 0.02, 0.05:  # the looser ones may be experts, and are left to gold
        copies = label_flips(Y[:, 3].astype(int), K, [noise] * n_copies, rng)
        model = fit(np.column_stack([Y[:, :3], copies]))
        assert (model.twins_ if noise < 0.05 else model.groups_)[0] == list(range(3, 3 + n_copies))
        assert np.mean(model.consensus_ == truth) > 0.85 and not accused(model)[:3].any()


def test_copies_with_nobody_to_check_them_are_named():
    Y = matrix([0.4])[0].repeat(2, axis=1)
    (doubt,) = fit(Y).doubts_
    assert doubt.startswith("0 and 1 agree on every one of 400 items")
    assert fit(Y[:30]).warnings_ == fit(matrix([0.02, 0.02])[0]).warnings_ == []


@pytest.mark.parametrize(("K", "n", "n_annotators"), [(10, 300, 5), (30, 100, 3), (60, 200, 5)])
def test_guessers_among_many_classes_do_not_vouch_for_each_other(K, n, n_annotators):
    model = fit(matrix([1 - 1 / K] * n_annotators, K, n)[0])
    assert "good" not in model.annotators_["verdict"].tolist()
    assert model.confidence_.mean() < 0.25


def test_gold_of_one_class_leaves_the_features_nothing_to_mend():
    Y, _, rng = matrix([0.2, 0.2], K=2, n=30)
    X = rng.normal(size=(30, 2))
    assert (fit(Y, X, gold=np.zeros(30)).predict(X) == 0).all()


def test_rare_class_honest_and_lazy():
    assert not accused(sample("rare_class_honest")[0]).any()
    model, _ = sample("rare_class_lazy")
    assert not accused(model)[model.annotators_.index.str.startswith("g")].any()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("n", "rare"), [(500, 0.05), (3000, 0.03), (1500, 0.1)])
def test_a_rare_class_costs_no_honest_annotator_their_work(n, rare, seed):
    Y, _, rng = matrix([0.25] * 10, 2, n, [1 - rare, rare], seed)
    assert not accused(fit(keep_per_item(Y, 3, rng))).any()
    Y, _, rng = matrix([0.15] * 10, 2, n, [1 - rare, rare], seed)
    Y[:, 4:] = rng.random((n, 6)) < 0.05
    assert not accused(fit(keep_per_item(Y, 3, rng)))[:4].any()


def test_mostly_random():
    model, accuracy = sample("mostly_random")
    assert model.doubts_ == [] and model.confidence_.mean() == pytest.approx(accuracy, abs=0.03)


@pytest.mark.parametrize(("K", "n", "n_good", "n_random"), [(2, 1500, 3, 9), (3, 300, 4, 12)])
def test_other_crowds_of_mostly_guessers_are_judged_by_their_labels(K, n, n_good, n_random):
    Y, truth, rng = matrix([0.08] * n_good + [1 - 1 / K] * n_random, K, n)
    model = fit(keep_per_item(Y, 7, rng))
    assert model.doubts_ == []
    assert model.confidence_.mean() == pytest.approx(np.mean(model.consensus_ == truth), abs=0.04)


def test_one_answer_each():
    model, _ = sample("one_answer_each")
    assert not model.confidence_measured_.any() and model.confidence_.max() <= 0.8
    assert fit(matrix([0.1] * 3)[0]).confidence_measured_.all()


def test_an_annotator_who_mostly_works_alone_decides_and_fewer_answers_do_not_hide_it():
    Y, _, rng = matrix([0.1] * 5 + [2 / 3], n=600)
    Y[:200, 1:5], Y[200:, 0] = np.nan, np.nan
    for answers in Y, Y[:, :-1]:
        assert any("without 0," in doubt for doubt in fit(answers).doubts_)


def test_one_plain_judgement():
    Y, _, _ = matrix([0.03] * 5 + [0.56], K=3, n=3000)
    table = fit(Y).annotators_
    assert table[["verdict", "advice"]].iloc[-1].tolist() == ["weak", "drop"]
    table = sample("rare_class_honest")[0].annotators_
    assert "unclear" in set(table["verdict"]) and "too few answers" not in set(table["verdict"])


def test_a_few_answers_all_of_the_common_class_set_nobody_aside():
    Y, _, rng = matrix([0.05] * 250, 2, 500, [0.9, 0.1])
    assert not any("not counted" in said for said in fit(keep_per_item(Y, 2, rng)).warnings_)
