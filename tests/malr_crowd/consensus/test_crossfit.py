"""The classifier's calibration and its estimates, against the truth of made-up data."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from malr_crowd.consensus import crossfit
from malr_crowd.consensus.calibration import calibrate
from malr_crowd.consensus.crossfit import cross_fit

SHARES = np.array([0.5, 0.3, 0.2])


def items(n, signal, seed, right=0.75):
    """Features, true classes, and the exact posterior after one vote of a known accuracy."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, n, p=SHARES)
    X = rng.normal(size=(n, 30)) + 5
    X[:, :3] += signal * np.eye(3)[truth]
    vote = np.where(rng.random(n) < right, truth, (truth + rng.integers(1, 3, n)) % 3)
    voted = SHARES * np.where(np.eye(3)[vote], right, (1 - right) / 2)
    return X, truth, voted / voted.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("signal", [0, 1.5, 3])
def test_the_estimates_and_the_confidence_come_true_on_new_items(signal, kind):
    X, _, voted = items(4_000, signal, 0)
    folds = cross_fit(kind(X), voted)
    sharper = softmax(np.log(voted / SHARES) + folds.log_proba, axis=1)
    coef, intercept = folds.final_weights(sharper)
    new, truth, _ = items(10_000, signal, 1)
    proba = softmax(new @ coef.T + intercept, axis=1)
    accuracy = np.mean(proba.argmax(axis=1) == truth)
    assert folds.unseen_accuracy == pytest.approx(accuracy, abs=0.035)
    assert proba.max(axis=1).mean() == pytest.approx(accuracy, abs=0.035)
    assert folds.baseline_accuracy == pytest.approx(SHARES.max(), abs=0.035)


def test_with_sure_labels_the_calibration_is_logistic_regression():
    rng = np.random.default_rng(0)
    score = rng.normal(size=5_000)
    label = (score + rng.logistic(size=5_000) > 0.5).astype(int)
    ours = calibrate(np.column_stack([0 * score, score]), np.eye(2)[label])
    theirs = LogisticRegression(C=1e9).fit(score[:, None], label)
    assert ours.slope == pytest.approx(theirs.coef_[0, 0], abs=0.01)
    assert ours.bias[1] - ours.bias[0] == pytest.approx(theirs.intercept_[0], abs=0.01)


@pytest.mark.parametrize("n", [400, 3_000])
def test_no_item_is_judged_by_a_classifier_that_saw_it(n):
    voted = np.eye(2)[np.random.default_rng(0).integers(2, size=n)]
    folds = cross_fit(sparse.eye_array(n, format="csr"), voted)  # each could be learnt by heart
    assert folds.unseen_accuracy <= folds.baseline_accuracy + 0.01
    assert np.exp(folds.log_proba).max() < 0.6


def test_a_refit_learns_the_new_targets_and_changes_nothing_else():
    X, truth, voted = items(300, 2, 0, right=0.55)
    folds = cross_fit(X, voted)
    before = folds.log_proba.copy()
    better = folds.refit(np.eye(3)[truth])
    assert np.mean(better.log_proba.argmax(1) == truth) > np.mean(before.argmax(1) == truth) + 0.05
    assert better.unseen_accuracy == folds.unseen_accuracy
    np.testing.assert_array_equal(folds.log_proba, before)


def test_the_order_of_rows_changes_nothing():
    X, _, voted = items(200, 1.5, 0)
    X[:40] = X[0]
    forward, backward = cross_fit(X, voted), cross_fit(X[::-1], voted[::-1])
    np.testing.assert_allclose(forward.log_proba[40:], backward.log_proba[::-1][40:], atol=1e-4)


def test_a_faint_direction_beside_a_strong_one_is_found():
    rng = np.random.default_rng(0)
    truth, noise = rng.integers(2, size=300), rng.normal(size=300)
    X = np.column_stack([noise, noise + 0.05 * truth])
    assert cross_fit(X, np.eye(2)[truth]).unseen_accuracy > 0.95


def test_easy_data_does_not_lead_to_the_weakest_penalty():
    X, truth, _ = items(500, 20, 0)
    folds = cross_fit(X, np.eye(3)[truth])
    assert folds.prior_sd < crossfit.PRIOR_SDS[4] and folds.unseen_accuracy == pytest.approx(1)


@pytest.mark.parametrize("n", [2, 3, 7])
def test_a_handful_of_items_and_constant_features_give_no_certainty(n):
    voted = np.eye(3)[np.arange(n) % 2]
    for X in np.ones((n, 2)), np.arange(n)[:, None] ** 2.0:
        coef, intercept = cross_fit(X, voted).final_weights(voted)
        assert softmax(X @ coef.T + intercept, axis=1).max() < 0.9


def test_identical_texts_give_the_shares_of_the_classes():
    X, voted = sparse.csr_array(np.ones((1_000, 2_000))), np.eye(2)[(np.arange(1_000) % 10 < 7) * 1]
    coef, intercept = cross_fit(X, voted).final_weights(voted)
    np.testing.assert_allclose(softmax(X @ coef.T + intercept, axis=1)[0], [0.3, 0.7], atol=0.01)
