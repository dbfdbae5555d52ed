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
# With more weights than this, or more items × weights², only the Hessian's diagonal is formed.
MAX_HESSIAN_SIZE, MAX_HESSIAN_COST = 1_500, 2e11
CHUNK = 1_024  # items at a time in the Hessian


class SoftmaxSolver:
    """Fits one weight vector per class, bias last, to dense or sparse `X`.

    `reference` is the position of a class whose weights stay at zero, or None. `start` holds
    first weights; they change how long the search takes, not where it ends.
    """

    def __init__(
        self,
        X: Any,
        n_classes: int,
        prior_sd: float,
        reference: int | None = None,
        start: np.ndarray | None = None,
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
        size = (n_classes - 1) * self.X.shape[1]
        self._uses_hessian = size <= MAX_HESSIAN_SIZE and X.shape[0] * size**2 <= MAX_HESSIAN_COST
        self._row_peaks = (
            np.ravel(
                sparse.csr_array(abs(self.X)).max(axis=1).toarray()
                if sparse.issparse(X)
                else np.abs(self.X).max(axis=1)
            )
            ** 2
        )
        self.set_parameters(np.zeros(size) if start is None else (self.basis.T @ start).ravel())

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

    def set_parameters(self, theta: np.ndarray) -> None:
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
        if self._history and not self._uses_hessian:  # a diagonal has the wrong scale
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
            self.set_parameters(start + length * direction)
            new_loss = self.loss()
            if new_loss <= loss + 1e-4 * length * slope + 1e-13 * loss:  # the last term: rounding
                return new_loss
            if length < 1e-30:
                raise ValueError("The features are too large to fit. Standardise them.")
            length *= 0.3

    def _new_preconditioner(self) -> Callable[[np.ndarray], np.ndarray]:
        """A function that multiplies by the inverse of the Hessian, or of its diagonal."""
        if self._uses_hessian:
            hessian = self._hessian()
            diagonal = hessian.diagonal().copy()
            factorise = linalg.get_lapack_funcs("potrf", [hessian])
            factor, failed = factorise(hessian.T, lower=True, overwrite_a=True, clean=False)
            if not failed:
                factor, solve = factor.astype(float), linalg.blas.dtrsv
                return lambda vector: solve(
                    factor, solve(factor, vector, lower=1), lower=1, trans=1
                )
        else:
            variance = (self.basis**2).T @ self._p - (self.basis.T @ self._p) ** 2
            diagonal = ((variance * self._totals) @ (self.X * self.X)).ravel() + self.precision
        return lambda vector: vector / diagonal

    def _hessian(self) -> np.ndarray:
        """Block (k, l) is -sum_i n p_k p_l x xᵀ for k ≠ l, and each row of blocks sums to zero."""
        (n_items, width), (K, n_free) = self.X.shape, self.basis.shape
        # It only guides the steps, so single precision will do unless it would drown the prior.
        dtype = np.float32 if self._totals @ self._row_peaks < 1e7 * self.precision else np.float64
        root = (np.sqrt(self._totals) * (self._p + 1e-12)).astype(dtype)  # denormals are slow
        products: Any = 0
        for start in range(0, n_items, CHUNK):
            rows = self.X[start : start + CHUNK]
            rows = (rows.toarray() if sparse.issparse(rows) else rows).T.astype(dtype)
            stacked = (root[:, None, start : start + CHUNK] * rows).reshape(K * width, -1)
            products = products + stacked @ stacked.T
        blocks, classes = -products.reshape(K, width, K, width), np.arange(K)
        blocks[classes, :, classes] = 0
        blocks[classes, :, classes] = -blocks.sum(axis=2)
        basis = self.basis.T.astype(dtype)
        hessian = basis @ (basis @ blocks.reshape(K, -1)).reshape(n_free * width, K, width)
        hessian = hessian.reshape(self.theta.size, -1)
        np.fill_diagonal(hessian, hessian.diagonal() * (1 + 1e-12) + self.precision)
        return hessian


@cache
def _class_basis(n_classes: int, reference: int | None) -> np.ndarray:
    """K × (K - 1) orthonormal columns that span the weights.

    With no reference class the optimal K vectors sum to zero, because adding one vector to all of
    them changes only the penalty. Searching that subspace alone is exact, and smaller.
    """
    if reference is None:
        return linalg.helmert(n_classes).T
    return np.delete(np.eye(n_classes), reference, axis=1)
