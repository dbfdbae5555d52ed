import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from malr_utils import MALR, LocalMALR
from malr_utils.models.local import Region, learn_sd

updates = pytest.mark.parametrize("update", ["paper", "em"])


def crowd(seed, n, specialists=True):
    """Four annotators, who know the east, west, north and south, or else everywhere alike."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    truth = (X[:, 2] + rng.normal(0, 0.3, n) > 0).astype(int)
    pi = np.where(X[:, [0, 0, 1, 1]] * [1, -1, 1, -1] > 0, 0.95, 0.05) if specialists else 0.6
    return X, np.where(rng.random((n, 4)) < pi, truth[:, None], rng.integers(2, size=(n, 4))), truth


@updates
def test_it_finds_each_specialists_region_and_a_better_consensus(update):
    X, Y, truth = crowd(0, 600)
    model = LocalMALR(pi_update=update).fit(X, Y)
    compass = np.array([[2, 0, 0], [-2, 0, 0], [0, 2, 0], [0, -2, 0]])
    assert model.reliability(compass).argmax(axis=1).tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(model.reliability(X).mean(axis=0), model.pi_)
    plain = MALR(pi_update=update).fit(X, Y)
    assert np.mean(model.consensus_ == truth) > np.mean(plain.consensus_ == truth) + 0.015


@updates
def test_with_no_slopes_it_is_malr(update):
    X, Y, _ = crowd(1, 100)
    local, plain = LocalMALR(pi_update=update, slope_sd=0), MALR(pi_update=update)
    np.testing.assert_allclose(local.fit(X, Y).consensus_proba_, plain.fit(X, Y).consensus_proba_)


@pytest.mark.parametrize(("n", "specialists"), [(8, True), (300, False)])
def test_it_falls_back_with_few_answers_or_no_specialists(n, specialists):
    fits = [LocalMALR().fit(*crowd(seed, n, specialists)[:2]) for seed in range(20)]
    assert np.mean([model.slope_sd_ == 0 for model in fits]) >= 0.8


def test_the_units_of_the_features_do_not_move_the_regions():
    X, Y, _ = crowd(2, 200)
    other = X * [50, 0.02, 1] + [7, 0, 0]
    vote = {"prior_sd": 1e-6, "max_iter": 1, "tol": 0, "pi_update": "em", "slope_sd": 1}
    first, second = LocalMALR(**vote).fit(X, Y), LocalMALR(**vote).fit(other, Y)
    np.testing.assert_allclose(first.reliability(X), second.reliability(other), atol=1e-5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_region_is_scikit_learns_logistic_regression(container):
    rng = np.random.default_rng(3)
    rows = rng.normal(2, 1, (80, 4))
    reliable = 1.0 * (rng.random(80) < expit(rows[:, 0] - 1))
    peer = LogisticRegression(C=0.7**2, tol=1e-10).fit(rows, reliable)
    pi = Region(np.arange(80), container(rows)).fit(reliable, 0.7)
    np.testing.assert_allclose(pi, peer.predict_proba(rows)[:, 1], atol=1e-5)


def test_the_deviation_of_gentle_slopes_is_recovered():
    rng = np.random.default_rng(4)
    rows, slopes = rng.normal(size=(60, 600, 4)), rng.normal(0, 0.2, (60, 4))
    reliable = 1.0 * (rng.random((60, 600)) < expit(np.einsum("rnd,rd->rn", rows, slopes)))
    regions = [Region(600 * r + np.arange(600), rows[r]) for r in range(60)]
    assert learn_sd(regions, reliable.ravel()) == pytest.approx(0.2, rel=0.15)


def test_exact_em_never_lowers_the_likelihood_less_both_penalties():
    X, Y, _ = crowd(5, 150)
    objectives = []
    for rounds in range(1, 9):
        model = LocalMALR(pi_update="em", slope_sd=1, max_iter=rounds, tol=0).fit(X, Y)
        objectives.append(model.history_[-1] - ((model.pi_coef_ * X.std(axis=0)) ** 2).sum() / 2)
    assert np.diff(objectives).min() > 0


@pytest.mark.parametrize("parameter", [{"slope_sd": -1}, {"pi_update": "authors"}], ids=str)
def test_bad_parameters_are_named(parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        LocalMALR(**parameter).fit(*crowd(0, 20)[:2])
