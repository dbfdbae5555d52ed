import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from malr_utils.solver import SoftmaxSolver, hessian


def problem(seed, n=60, d=4, K=3):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)), rng.gamma(0.5, size=(n, K)), rng


def sklearn_proba(X, targets, C):
    X = np.column_stack([X, np.ones(len(X))])  # the bias is penalised like any weight
    item, label = np.nonzero(targets)
    model = LogisticRegression(C=C, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    return model.fit(X[item], label, sample_weight=targets[item, label]).predict_proba(X)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(seed=st.integers(0, 999), K=st.integers(2, 5), reference=st.sampled_from([None, 0, 1]))
def test_gradient_and_hessian_match_finite_differences(seed, K, reference):
    X, targets, rng = problem(seed, K=K)
    solver = SoftmaxSolver(X, K, 2.0, reference)
    solver.set_targets(targets)
    theta = rng.normal(size=solver.theta.size)

    def at(theta, quantity):
        solver.set_parameters(theta)
        return quantity()

    for function, derivative in (solver.loss, solver.gradient), (solver.gradient, solver.hessian):
        numerical = approx_fprime(theta, at, 1e-6, function)
        np.testing.assert_allclose(at(theta, derivative), numerical, atol=1e-3)


@pytest.mark.parametrize(
    "limits",
    [{}, {"HESSIAN_SIZE": 0}, {"HESSIAN_SIZE": 0, "BLOCK_CELLS": 0}],
    ids=["hessian", "blocks", "diagonal"],
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize(("K", "reference", "C"), [(4, None, 4), (2, 0, 4), (2, None, 8)])
def test_reaches_scikit_learns_optimum(K, reference, C, container, limits, monkeypatch):
    # For two classes scikit-learn has one vector; two free ones halve the penalty on their gap.
    for name, limit in limits.items():
        monkeypatch.setattr(f"malr_utils.solver.MAX_{name}", limit)
    X, targets, _ = problem(0, K=K)
    solver = SoftmaxSolver(container(X), K, 2.0, reference).fit(targets)
    np.testing.assert_allclose(np.exp(solver.log_proba), sklearn_proba(X, targets, C), atol=2e-5)


def test_badly_scaled_features_reach_the_same_optimum():
    X, targets, _ = problem(1, n=2500, d=6)
    X = (X + [0, 50, 0, 1e3, 0, 0]) * [1e-4, 1, 1e4, 10, 1, 1]
    solver = SoftmaxSolver(X, 3, 2.0).fit(targets)
    np.testing.assert_allclose(np.exp(solver.log_proba), sklearn_proba(X, targets, 4), atol=1e-5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_both_ways_to_the_hessian_agree(container, monkeypatch):
    X, targets, _ = problem(4, n=1500, d=12, K=5)
    solver = SoftmaxSolver(container(X), 5, 2.0).fit(targets)
    at_once = solver.hessian()
    monkeypatch.setattr(hessian, "MAX_KEPT_PRODUCTS", 0)
    np.testing.assert_allclose(solver.hessian(), at_once, atol=1e-2)
    np.testing.assert_allclose(solver.hessian_diagonal(), at_once.diagonal(), rtol=1e-4)


@pytest.mark.parametrize("scale", [1, 1e4], ids=["single precision", "double"])
def test_a_block_for_each_class_is_the_hessians_and_shortens_the_search(scale, monkeypatch):
    X, targets, rng = problem(6, n=300, d=40, K=4)
    X = scale * X @ (rng.normal(size=(40, 40)) * np.logspace(0, -2, 40)[:, None])
    whole = SoftmaxSolver(X, 4, 2.0, reference=3).fit(targets)
    blocks = whole._curvature.blocks(whole._p.T, whole._totals, whole.precision)
    expected = np.einsum("kakb->kab", whole.hessian().reshape(3, 41, 3, 41))
    np.testing.assert_allclose(blocks[:3], expected, atol=1e-2 * scale**2)

    monkeypatch.setattr("malr_utils.solver.MAX_HESSIAN_SIZE", 0)
    monkeypatch.setattr("malr_utils.solver.lbfgs.MAX_STEPS", 40)
    by_blocks = SoftmaxSolver(X, 4, 2.0, reference=3).fit(targets)
    np.testing.assert_allclose(by_blocks.log_proba, whole.log_proba, atol=1e-4)
    monkeypatch.setattr("malr_utils.solver.MAX_BLOCK_CELLS", 0)
    with pytest.warns(ConvergenceWarning):
        SoftmaxSolver(X, 4, 2.0, reference=3).fit(targets)


def test_huge_scores_do_not_overflow():
    X, _, rng = problem(5)
    weights = rng.normal(0, 1000, (3, 5))
    expected = log_softmax(np.c_[X, np.ones(len(X))] @ weights.T, axis=1)
    np.testing.assert_allclose(
        SoftmaxSolver(X, 3, 2.0, start=weights).log_proba, expected, atol=1e-8
    )


def test_the_optimum_does_not_depend_on_the_start():
    X, targets, rng = problem(2)
    warm = SoftmaxSolver(X, 3, 2.0, start=rng.normal(0, 9, (3, 5)))
    warm.fit(targets[::-1]).fit(targets)
    np.testing.assert_allclose(
        warm.weights, SoftmaxSolver(X, 3, 2.0).fit(targets).weights, atol=1e-4
    )


def test_the_reference_class_stays_at_zero():
    X, targets, _ = problem(3)
    weights = SoftmaxSolver(X, 3, 2.0, reference=1).fit(targets).weights
    assert np.abs(weights).sum(axis=1).astype(bool).tolist() == [True, False, True]
