"""Second derivatives of the softmax loss. They are not in the paper, and only shorten the search.

All that they need is one matrix for each pair of classes k < l, the sum over the items of
n pₖ pₗ x xᵀ, where n is the item's total weight. Minus that matrix is block (k, l) of the Hessian,
and each row of blocks sums to zero. The matrices are symmetric, so only a triangle is kept.
"""

from functools import cached_property, lru_cache, partial

import numpy as np
from scipy.linalg.blas import dtrsv, strsv
from scipy.linalg.lapack import dpotrf, spotrf

from malr_utils.softmax import Matrix
from malr_utils.solver.lbfgs import Preconditioner

MAX_SINGLE_PRECISION_RATIO = 1e7  # of the data's curvature to the prior's; more would drown it
MAX_KEPT_PRODUCTS = 2_000_000  # 8 MB
SMALL_PRODUCT = 500_000  # multiplications
CHUNK = 1_024  # items at a time


class Curvature:
    """The Hessians of one set of features, in the weights that `basis` leaves free."""

    def __init__(self, X: Matrix, basis: np.ndarray) -> None:
        self.X, self.basis = X, basis

    def diagonal(self, p: np.ndarray, totals: np.ndarray, precision: float) -> np.ndarray:
        variance = (self.basis**2).T @ p - (self.basis.T @ p) ** 2
        variance *= totals
        chunks = (slice(start, start + 8 * CHUNK) for start in range(0, len(totals), 8 * CHUNK))
        return np.ravel(sum(variance[:, rows] @ self.X[rows] ** 2 for rows in chunks)) + precision

    def matrix(self, p: np.ndarray, totals: np.ndarray, precision: float) -> np.ndarray:
        (K, n_free), width = self.basis.shape, self.X.shape[1]
        root = self._root(p, totals, precision)
        first, second = _pairs(K)
        n_products = len(totals) * max(width * (width + 1) // 2, len(first))
        if root.dtype == np.float32 and K > 2 and n_products <= MAX_KEPT_PRODUCTS:
            sums = self._sums_at_once(root[first] * root[second])
        else:
            sums = self._sums([(root[k], root[j]) for k, j in zip(first, second, strict=True)])
            sums = sums.reshape(len(sums), -1).take(_triangle(width), axis=1)

        blocks = np.zeros((K, K, sums.shape[1]), sums.dtype)
        blocks[first, second] = blocks[second, first] = -sums
        blocks.reshape(K * K, -1)[:: K + 1] = -blocks.sum(axis=1)  # blocks (k, k)
        basis = self.basis.T.astype(sums.dtype)
        free = basis @ (basis @ blocks.reshape(K, -1)).reshape(n_free, K, -1)
        hessian = free.take(_places(width), axis=2).swapaxes(1, 2).reshape(n_free * width, -1)
        _add_prior(hessian, precision)
        return hessian

    def blocks(self, p: np.ndarray, totals: np.ndarray, precision: float) -> np.ndarray:
        """Block (k, k) for each class: the sum over the items of n pₖ (1 - pₖ) x xᵀ."""
        own, others = self._root(p, totals, precision), self._root(1 - p, totals, precision)
        blocks = self._sums(list(zip(own, others, strict=True)))
        for block in blocks:
            _add_prior(block, precision)
        return blocks

    def _root(self, p: np.ndarray, totals: np.ndarray, precision: float) -> np.ndarray:
        """√n p, in single precision where that is safe."""
        is_mild = totals @ self._row_peaks < MAX_SINGLE_PRECISION_RATIO * precision
        root = np.sqrt(totals) * (p + 1e-12)  # the floor avoids denormal numbers, which are slow
        return root.astype(np.float32 if is_mild else float)

    def _sums_at_once(self, weights: np.ndarray) -> np.ndarray:
        """BLAS copies a large factor before it multiplies, so go by slices that it will not."""
        step = 1 + SMALL_PRODUCT // weights.size
        starts = range(0, len(self._products), step)
        return np.concatenate([self._products[a : a + step] @ weights.T for a in starts]).T

    def _sums(self, pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """For each pair of vectors a and b, the sum over the items of a b x xᵀ."""
        (n_items, width), dtype = self.X.shape, pairs[0][0].dtype
        sums = np.zeros((len(pairs), width, width), dtype)
        for start in range(0, n_items, CHUNK):
            chunk = slice(start, start + CHUNK)
            rows = self.X[chunk]
            rows = (rows if isinstance(rows, np.ndarray) else rows.toarray()).T.astype(dtype)
            for total, (a, b) in zip(sums, pairs, strict=True):
                weighted = rows * np.sqrt(a[chunk] * b[chunk])
                total += weighted @ weighted.T
        return sums

    @cached_property
    def _products(self) -> np.ndarray:
        """The triangle of x xᵀ for each item. With it, one product gives every pair's sum."""
        columns = (self.X if isinstance(self.X, np.ndarray) else self.X.toarray()).T
        columns, width = columns.astype(np.float32, order="C"), len(columns)
        products = np.empty((len(_triangle(width)), self.X.shape[0]), np.float32)
        for a, start in enumerate(_places(width).diagonal()):
            np.multiply(columns[a], columns[a:], out=products[start : start + width - a])
        return products

    @cached_property
    def _row_peaks(self) -> np.ndarray:
        ends = self.X.min(axis=1), self.X.max(axis=1)  # abs(X) would be a copy of X
        low, high = (end if isinstance(end, np.ndarray) else end.toarray() for end in ends)
        return np.ravel(np.maximum(-low, high)) ** 2


def inverse(matrix: np.ndarray) -> Preconditioner:
    """A function that multiplies by the inverse of `matrix`, which its Cholesky factor replaces."""
    cholesky, solve = (spotrf, strsv) if matrix.dtype == np.float32 else (dpotrf, dtrsv)
    factor, failed = cholesky(matrix.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError
    by_factor = partial(solve, factor, lower=1)
    return lambda vector: by_factor(by_factor(vector), trans=1).astype(float)


def inverse_by_class(blocks: np.ndarray, basis: np.ndarray) -> Preconditioner:
    """The same for one block a class, as if no class's weights bore on another's."""
    inverses = [inverse(block) for block in blocks]

    def multiply(vector: np.ndarray) -> np.ndarray:
        by_class = basis @ vector.reshape(basis.shape[1], -1)
        solved = [by_inverse(row) for by_inverse, row in zip(inverses, by_class, strict=True)]
        return np.ravel(basis.T @ solved)

    return multiply


def _add_prior(matrix: np.ndarray, precision: float) -> None:
    matrix.flat[:: len(matrix) + 1] = matrix.diagonal() * (1 + 1e-12) + precision


@lru_cache(8)
def _pairs(n_classes: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(n_classes, 1)


@lru_cache(8)
def _triangle(width: int) -> np.ndarray:
    """Where the upper triangle lies in a flattened square matrix."""
    return np.flatnonzero(~np.tri(width, k=-1, dtype=bool))


@lru_cache(8)
def _places(width: int) -> np.ndarray:
    """For each cell of a symmetric matrix, its place in the upper triangle."""
    places = np.zeros((width, width), int)
    places.flat[_triangle(width)] = np.arange(len(_triangle(width)))
    return np.maximum(places, places.T)
