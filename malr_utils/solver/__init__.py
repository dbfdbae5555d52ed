"""The search for equation 14's best weights. It is not in the paper, and a student can skip it.

`softmax.py` has the formulas. Here is how to evaluate them cheaply, and `lbfgs.py` takes the steps.
"""

from contextlib import suppress
from functools import cache
from typing import Self

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator

from malr_utils import softmax
from malr_utils.softmax import Matrix
from malr_utils.solver.hessian import Curvature, inverse, inverse_by_class
from malr_utils.solver.lbfgs import LBFGS, Preconditioner

TOLERANCE = 1e-9  # stop when a full step would lower the loss by less than this
# The whole Hessian is formed up to so many weights, and so many items × weights².
MAX_HESSIAN_SIZE, MAX_HESSIAN_COST = 1_500, 2e11
# Beyond that, dense features get one block of it for each class, and others only its diagonal.
MAX_BLOCK_CELLS = 50_000_000  # 200 MB: ten classes of 2,200 features


class SoftmaxSolver:
    """Fits one weight vector per class, bias last, to dense or sparse `X`.

    `reference` is the position of a class whose weights stay at zero, or None. `start` holds
    first weights; they change how long the search takes, not where it ends.
    """

    def __init__(
        self,
        X: Matrix,
        n_classes: int,
        prior_sd: float,
        reference: int | None = None,
        start: np.ndarray | None = None,
    ) -> None:
        self.precision = prior_sd**-2.0
        self.basis = _class_basis(n_classes, reference)
        self._against_last = self.basis[:-1] - self.basis[-1]
        n_items, width = X.shape[0], X.shape[1] + 1
        size = (n_classes - 1) * width
        self.has_hessian = size <= MAX_HESSIAN_SIZE and n_items * size**2 <= MAX_HESSIAN_COST
        blocks_fit = not sparse.issparse(X) and n_classes * width**2 <= MAX_BLOCK_CELLS
        self.has_blocks = blocks_fit and not self.has_hessian
        # What a new preconditioner costs, in steps. The divisors were measured.
        self.patience = 5 + size // 40
        if self.has_blocks:  # summing over the items, and then factorising
            self.patience = 5 + (width + width**2 // n_items) // 25
        self.X = WithOnes(X) if sparse.issparse(X) and not self.has_hessian else with_ones(X)
        self._curvature = Curvature(self.X, self.basis)
        self._optimiser = LBFGS()
        self._scores = np.zeros((X.shape[0], n_classes), order="F")
        self.set_parameters(np.zeros(size) if start is None else (self.basis.T @ start).ravel())

    def fit(self, targets: np.ndarray, tolerance: float = TOLERANCE) -> Self:
        """The best weights for `targets` (items × classes), setting out from the current ones."""
        self.set_targets(targets)
        self._optimiser.minimise(self, tolerance)
        return self

    def set_parameters(self, theta: np.ndarray) -> None:
        """`theta` is the free weights as one vector, which is how an optimiser sees them.

        Only differences of scores matter, so the last class scores 0. That saves a product with X.
        """
        self.theta = theta
        against_last = self._against_last @ theta.reshape(len(self._against_last), -1)
        self._scores[:, :-1] = (against_last @ self.X.T).T  # twice as fast as X @ its transpose
        self._p, self._log_denominator = softmax.normalise(self._scores)

    def set_targets(self, targets: np.ndarray) -> None:
        targets = np.asfortranarray(targets, dtype=float)
        self._targets, self._totals = targets[:, :-1], targets.sum(axis=1)

    def loss(self) -> float:
        """log p is a score less its item's log denominator, so the two can be summed apart."""
        of_scores = softmax.weighted_log_likelihood(self._targets, self._scores[:, :-1])
        return self.penalty - of_scores + float(self._totals @ self._log_denominator)

    def gradient(self) -> np.ndarray:
        ascent = softmax.gradient(self.X, self._targets, self._totals, self._p[:, :-1])
        return self.precision * self.theta - (self._against_last.T @ ascent).ravel()

    @property
    def weights(self) -> np.ndarray:
        """Classes × (features + 1)."""
        return self.basis @ self.theta.reshape(self.basis.shape[1], -1)

    @property
    def log_proba(self) -> np.ndarray:
        """Items × classes, on the training items."""
        return self._scores - self._log_denominator[:, None]

    @property
    def penalty(self) -> float:
        return 0.5 * self.precision * linalg.blas.ddot(self.theta, self.theta)

    def hessian(self) -> np.ndarray:
        return self._curvature.matrix(self._p.T, self._totals, self.precision)

    def hessian_diagonal(self) -> np.ndarray:
        return self._curvature.diagonal(self._p.T, self._totals, self.precision)

    def preconditioner(self, is_first: bool) -> Preconditioner:
        """Multiplies by roughly the inverse of the Hessian.

        An easy problem is solved before blocks would pay, so the first is then the diagonal.
        """
        with suppress(linalg.LinAlgError):  # rounding can spoil a Cholesky factor
            if self.has_hessian:
                return inverse(self.hessian())
            if self.has_blocks and not is_first:
                blocks = self._curvature.blocks(self._p.T, self._totals, self.precision)
                return inverse_by_class(blocks, self.basis)
        diagonal = self.hessian_diagonal()
        return lambda vector: vector / diagonal


@cache
def _class_basis(n_classes: int, reference: int | None) -> np.ndarray:
    """K × (K - 1) orthonormal columns that span the weights.

    With no reference class the optimal K vectors sum to zero, because adding one vector to all of
    them changes only the penalty. Searching that subspace alone is exact, and smaller.
    """
    if reference is None:
        return linalg.helmert(n_classes).T
    return np.delete(np.eye(n_classes), reference, axis=1)


def with_ones(X: Matrix) -> Matrix:
    """With a last column of ones, whose weight is the bias."""
    ones = np.ones((X.shape[0], 1))
    if sparse.issparse(X):
        return sparse.hstack([sparse.csr_array(X), sparse.csr_array(ones)], format="csr")
    wider = np.empty((X.shape[0], X.shape[1] + 1), order="F")
    wider[:, :-1], wider[:, -1:] = X, ones
    return wider


class WithOnes(LinearOperator):
    """Multiplies as `with_ones(X)` does, with no copy of `X`: that of many texts fills memory."""

    def __init__(self, X: Matrix) -> None:
        super().__init__(float, (X.shape[0], X.shape[1] + 1))
        self.X = X

    def __getitem__(self, rows: slice) -> Matrix:
        return with_ones(self.X[rows])

    def _matmat(self, weights: np.ndarray) -> np.ndarray:
        return self.X @ weights[:-1] + weights[-1]

    def _rmatmat(self, by_item: np.ndarray) -> np.ndarray:
        return np.vstack([self.X.T @ by_item, by_item.sum(axis=0)])
