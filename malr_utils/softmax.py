"""Softmax regression on a table of weights: the M-step that all the models share.

With `targets[i, k]` the weight of "item i has class k", the solver minimises

    - sum_ik targets[i, k] log p(k | x_i)  +  |W|² / (2 prior_sd²)          (equation 14)

by L-BFGS. EM solves nearly the same problem in every round, so the solver keeps its weights and
its preconditioner from one call to the next. Arrays are classes × items inside, because numpy
sums over a few long rows much faster than over many short ones.
"""

import warnings
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg.blas import daxpy, ddot
from sklearn.exceptions import ConvergenceWarning

TOLERANCE = 1e-9  # stop when a full step would lower the loss by less than this
MAX_STEPS = 5_000
MEMORY = 12  # pairs of (step, change in gradient) that L-BFGS remembers
MAX_HESSIAN_SIZE = 1_500  # with more weights than this, only the Hessian's diagonal is formed


class SoftmaxSolver:
    """Fits one weight vector per class, bias last, to dense or sparse `X`.

    `reference` is the position of a class whose weights stay at zero, or None.
    """

    def __init__(
        self, X: Any, n_classes: int, prior_sd: float, reference: int | None = None
    ) -> None:
        ones = np.ones((X.shape[0], 1))
        if sparse.issparse(X):
            self.X = sparse.csr_array(sparse.hstack([X, ones]))
        else:
            self.X = np.empty((X.shape[0], X.shape[1] + 1), order="F")
            self.X[:, :-1], self.X[:, -1:] = X, ones
        self.precision = prior_sd**-2.0
        self.basis = _class_basis(n_classes, reference)
        self._precondition: Callable[[np.ndarray], np.ndarray] | None = None
        self._history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=MEMORY)
        self.move_to(np.zeros((n_classes - 1) * self.X.shape[1]))

    @property
    def weights(self) -> np.ndarray:
        """Classes × (features + 1)."""
        return self.basis @ self.theta.reshape(self.basis.shape[1], -1)

    @property
    def log_proba(self) -> np.ndarray:
        """Items × classes, on the training items."""
        return self._log_p.T

    @property
    def penalty(self) -> float:
        return 0.5 * self.precision * ddot(self.theta, self.theta)

    def move_to(self, theta: np.ndarray) -> None:
        """Set the free parameters, and compute equation 6 for every item."""
        self.theta = theta
        scores = self.basis @ (theta.reshape(self.basis.shape[1], -1) @ self.X.T)
        scores -= scores.max(axis=0)
        self._p = np.exp(scores)
        total = self._p.sum(axis=0)
        self._p /= total
        scores -= np.log(total)
        self._log_p = scores

    def set_targets(self, targets: np.ndarray) -> None:
        self._targets = np.ascontiguousarray(targets.T, dtype=float)
        self._totals = self._targets.sum(axis=0)

    def loss(self) -> float:
        return self.penalty - float(np.vdot(self._targets, self._log_p))

    def gradient(self) -> np.ndarray:
        """Equation 17, corrected: for class k, the sum over items of (n p_k - t_k) x."""
        residual = self._p * self._totals
        residual -= self._targets
        return ((self.basis.T @ residual) @ self.X).ravel() + self.precision * self.theta

    def fit(self, targets: np.ndarray, tolerance: float = TOLERANCE) -> "SoftmaxSolver":
        """Minimise the loss for `targets` (items × classes), from the current weights."""
        self.set_targets(targets)
        loss, gradient = self.loss(), self.gradient()
        # A new Hessian costs about as much as this many steps, so it is worth that much patience.
        patience = 4 + self.theta.size // 40
        self._history.clear()
        for step in range(MAX_STEPS):
            if self._precondition is None or step % patience == patience - 1:
                self._precondition = self._new_preconditioner()
                self._history.clear()
            direction = self._direction(gradient, self._precondition)
            slope = ddot(gradient, direction)
            if -slope < 2 * tolerance:
                return self
            start, previous = self.theta, gradient
            loss = self._line_search(direction, loss, slope)
            gradient = self.gradient()
            moved, change = self.theta - start, gradient - previous
            if (curvature := ddot(moved, change)) <= 0:  # convex, so only rounding is left
                return self
            self._history.append((moved, change, curvature))
        message = f"The weights did not converge in {MAX_STEPS} steps. Standardise the features."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _direction(self, gradient: np.ndarray, precondition: Callable) -> np.ndarray:
        """The two-loop recursion of L-BFGS (Nocedal and Wright, algorithm 7.4)."""
        direction, alphas = -gradient, []
        for moved, change, curvature in reversed(self._history):
            alphas.append(ddot(moved, direction) / curvature)
            direction = daxpy(change, direction, a=-alphas[-1])
        direction = precondition(direction)
        if self._history and self.theta.size > MAX_HESSIAN_SIZE:  # a diagonal has the wrong scale
            _, change, curvature = self._history[-1]
            direction *= curvature / ddot(change, precondition(change))
        for moved, change, curvature in self._history:
            direction = daxpy(
                moved, direction, a=alphas.pop() - ddot(change, direction) / curvature
            )
        return direction

    def _line_search(self, direction: np.ndarray, loss: float, slope: float) -> float:
        """Move along `direction`, shortening the step until the loss falls; return the loss."""
        start, length = self.theta, 1.0
        while True:
            self.move_to(start + length * direction)
            new_loss = self.loss()
            if new_loss <= loss + 1e-4 * length * slope + 1e-13 * loss:  # the last term: rounding
                return new_loss
            if length < 1e-30:
                raise ValueError("The features are too large to fit. Standardise them.")
            length *= 0.3

    def _new_preconditioner(self) -> Callable[[np.ndarray], np.ndarray]:
        """A function that multiplies by the inverse of the Hessian, or of its diagonal."""
        X, basis = self.X, self.basis
        mean = basis.T @ self._p
        if self.theta.size > MAX_HESSIAN_SIZE:
            variance = ((basis**2).T @ self._p - mean**2) * self._totals
            diagonal = (variance @ (X * X)).ravel() + self.precision
            return lambda vector: vector / diagonal

        n_free, width = basis.shape[1], X.shape[1]
        hessian = np.zeros((n_free, width, n_free, width))
        for a in range(n_free):
            covariance = ((basis.T * basis[:, a]) @ self._p - mean * mean[a]) * self._totals
            for b in range(a + 1):
                block = (X.T * covariance[b]) @ X
                hessian[a, :, b] = block.toarray() if sparse.issparse(block) else block
        square = hessian.reshape(self.theta.size, -1)
        diagonal = square.diagonal() * (1 + 1e-12) + self.precision  # the 1e-12 outweighs rounding
        np.fill_diagonal(square, diagonal)
        factor, failed = linalg.lapack.dpotrf(square.T, overwrite_a=True, clean=False)
        if failed:
            return lambda vector: vector / diagonal
        solve = linalg.blas.dtrsv
        return lambda vector: solve(factor, solve(factor, vector, trans=1))


@cache
def _class_basis(n_classes: int, reference: int | None) -> np.ndarray:
    """K × (K - 1) orthonormal columns that span the weights.

    With no reference class the optimal K vectors sum to zero, because adding one vector to all of
    them changes only the penalty. Searching that subspace alone is exact, and smaller.
    """
    if reference is None:
        return linalg.helmert(n_classes).T
    return np.delete(np.eye(n_classes), reference, axis=1)
