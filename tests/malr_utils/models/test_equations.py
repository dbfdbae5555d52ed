"""The models against the paper's equations, written out with loops."""

import itertools

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from malr_utils import MALR, Raykar

N, R, K = 5, 3, 3
rng = np.random.default_rng(1)
X = rng.normal(size=(N, 2))
Y = np.array([[0, 0, 1], [1, np.nan, 1], [2, 2, 0], [0, 1, np.nan], [np.nan, 2, 2]])
ANSWERS = [(i, r, int(Y[i, r])) for i in range(N) for r in range(R) if not np.isnan(Y[i, r])]


def equation_6(weights, i):
    scores = np.exp(weights.reshape(K, 3) @ [*X[i], 1])
    return scores / scores.sum()


def weights_of(model):
    return np.column_stack([model.coef_, model.intercept_]).ravel()


def penalty(weights):
    return (weights**2).sum() / (2 * 2.0**2)


@pytest.mark.parametrize("smoothing", [0, 1])
def test_raykar_against_equation_1_summed_over_every_truth(smoothing):
    model = Raykar(smoothing=smoothing, max_iter=2, tol=0).fit(X, Y)
    weights, posterior = weights_of(model), np.zeros((N, K))
    for truth in itertools.product(range(K), repeat=N):
        joint = np.prod([equation_6(weights, i)[truth[i]] for i in range(N)])
        joint *= np.prod([model.confusion_[r, truth[i], label] for i, r, label in ANSWERS])
        posterior[range(N), truth] += joint
    likelihood = posterior[0].sum()
    np.testing.assert_allclose(model.consensus_proba_, posterior / likelihood, atol=1e-12)
    assert model.history_[-1] == pytest.approx(np.log(likelihood) - penalty(weights))

    counts = np.full((R, K, K), float(smoothing))  # the next round's M-step
    for i, r, label in ANSWERS:
        counts[r, :, label] += posterior[i] / likelihood
    after = Raykar(smoothing=smoothing, max_iter=3, tol=0).fit(X, Y)
    np.testing.assert_allclose(after.confusion_, counts / counts.sum(2, keepdims=True), atol=1e-9)


def test_malr_against_equations_9_11_and_14():
    model = MALR(max_iter=2, tol=0).fit(X, Y)
    weights, pi = weights_of(model), model.pi_
    reliable = np.array([pi[r] * equation_6(weights, i)[label] for i, r, label in ANSWERS])
    factors = reliable + [(1 - pi[r]) / K for _, r, _ in ANSWERS]
    np.testing.assert_allclose(model.gamma_, reliable / factors)
    assert model.history_[-1] == pytest.approx(np.log(factors).sum() - penalty(weights))

    def equation_14(w):
        log_p = [np.log(equation_6(w, i)[label]) for i, _, label in ANSWERS]
        return model.gamma_ @ log_p - penalty(w)

    after = weights_of(MALR(max_iter=3, tol=0).fit(X, Y))
    assert np.abs(approx_fprime(after, equation_14)).max() < 1e-3
    assert np.abs(approx_fprime(weights, equation_14)).max() > 1e-2
