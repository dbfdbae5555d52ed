"""What the features say of an item, by a classifier that never saw that item's answers.

The number of fits is bounded, whatever EM does: they are where the time goes with text.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state, gen_batches

from malr_crowd.consensus.calibration import Calibration, calibrate, expected_accuracy
from malr_utils.models.checks import Seed
from malr_utils.softmax import Matrix
from malr_utils.solver import SoftmaxSolver

N_FOLDS = 5
PRIOR_SDS = 2.0 ** np.arange(-1, 9)  # for rows of length 1
LARGE_FOLD = 400  # items; a fold this large can choose the penalty alone
MIN_GAIN = 0.002  # in log-likelihood per item. A weaker penalty is slower, so it must earn this
PATIENCE = 8  # give up when a prior_sd this many times the best has gained nothing
FAINT = 0.02  # in log-probability: the say of features that have not proved their use
# In loss per item. Fitting the folds any closer costs most of the time and changes no estimate.
FOLD_TOLERANCE, FINAL_TOLERANCE = 1e-5, 1e-7

Tick: TypeAlias = Callable[[], object]  # called after each fit, to show progress


@dataclass(frozen=True)
class Folds:
    """Five classifiers, each trained without a fifth of the items. Made by `cross_fit`."""

    X: Matrix  # (the user's features - offset) / scale
    offset: np.ndarray
    scale: np.ndarray
    fold: np.ndarray  # of each item
    voted: np.ndarray
    prior_sd: float
    thetas: list[np.ndarray]  # each fold's parameters, from which the next fit sets out
    calibration: Calibration
    log_proba: np.ndarray  # items × classes, calibrated, by the fold that never saw the item
    unseen_accuracy: float  # estimated before any refit, which would flatter it
    baseline_accuracy: float  # of always guessing the commonest class
    tick: Tick

    def refit(self, targets: np.ndarray) -> Self:
        """The same folds and penalty, trained on `targets` and calibrated on the votes."""
        solver = SoftmaxSolver(self.X, targets.shape[1], self.prior_sd)
        thetas, scores = _fit_folds(solver, self.fold, targets, self.thetas, self.tick)
        # Targets that used the features carry each item's own votes back to it, by way of the
        # other folds. So the scores now seem better than they are, and may get no more decisive.
        calibration = calibrate(scores, self.voted, self.calibration.sharpness)
        log_proba = calibration.log_proba(scores)
        return replace(self, thetas=thetas, calibration=calibration, log_proba=log_proba)

    def final_weights(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`coef` and `intercept` for the user's features, from all the items, and calibrated."""
        folds = self.refit(targets)  # sharper targets give larger weights, and need less slope
        slope, bias = folds.calibration.slope, folds.calibration.bias
        # The same penalty per item as the folds had, so that their calibration carries over.
        solver = SoftmaxSolver(self.X, targets.shape[1], self.prior_sd * (1 - 1 / N_FOLDS) ** 0.5)
        solver.set_parameters(np.mean(folds.thetas, axis=0))
        weights = solver.fit(targets, FINAL_TOLERANCE * len(targets)).weights
        if slope == 0:  # as with very few items. The features still choose among equal shares
            slope = FAINT / max(solver.log_proba.std(axis=0).max(), FAINT)
            bias = bias - slope * solver.log_proba.mean(axis=0)
        weights = slope * weights
        coef = weights[:, :-1] / self.scale
        return coef, weights[:, -1] + bias - coef @ self.offset


def cross_fit(
    X: Matrix, voted: np.ndarray, random_state: Seed = 0, tick: Tick = lambda: None
) -> Folds:
    """Choose a penalty and train the folds on `voted`: each item's label from its votes alone."""
    offset, scale = _scaling(X)
    prior_sds = PRIOR_SDS
    if not sparse.issparse(X):
        X = (X - offset) / scale
    elif np.ptp(scale) == 0:  # as with TF-IDF. Scaling the prior does the same, with no copy
        prior_sds, scale = PRIOR_SDS / scale[0], np.ones_like(scale)
    else:
        X = X @ sparse.diags_array(1 / scale)
    # Folds by rank along a random direction: unlike a shuffle, blind to the order of rows.
    # Items with equal features are ranked by what their votes say.
    position = X @ check_random_state(random_state).normal(size=X.shape[1])
    fold = np.argsort(np.lexsort([*voted.T.round(9), position.round(9)])) % N_FOLDS
    solver = SoftmaxSolver(X, voted.shape[1], prior_sds[0])
    prior_sd, thetas = _choose_penalty(solver, fold, voted, prior_sds, tick)
    solver.precision = prior_sd**-2.0
    # No fold starts from another's weights, which would remember its held-out items.
    starts = thetas + [np.zeros_like(solver.theta)] * (N_FOLDS - len(thetas))
    thetas, scores = _fit_folds(solver, fold, voted, starts, tick)
    calibration = calibrate(scores, voted)
    log_proba = calibration.log_proba(scores)
    estimates = expected_accuracy(log_proba, voted)
    return Folds(
        X, offset, scale, fold, voted, prior_sd, thetas, calibration, log_proba, *estimates, tick
    )


def _choose_penalty(
    solver: SoftmaxSolver, fold: np.ndarray, voted: np.ndarray, prior_sds: np.ndarray, tick: Tick
) -> tuple[float, list[np.ndarray]]:
    """Relax the penalty for as long as the held-out votes are predicted clearly better.

    They are predicted after calibration. Before it, a weaker penalty would gain by confidence
    alone, and easy data would lead to the weakest and slowest.
    """
    thetas = [solver.theta] * (1 if (fold == 0).sum() >= LARGE_FOLD else N_FOLDS)
    best_loss, best = np.inf, (prior_sds[0], thetas)
    for prior_sd in prior_sds:
        solver.precision = prior_sd**-2.0
        thetas, scores = _fit_folds(solver, fold, voted, thetas, tick)
        loss = calibrate(scores, voted[fold < len(thetas)]).loss
        margin = max(MIN_GAIN, 1 / len(scores))  # among few items, small gains are luck
        if loss < best_loss - margin:
            best_loss, best = loss, (float(prior_sd), thetas)
        elif loss > best_loss + margin or prior_sd >= PATIENCE * best[0]:
            break
    return best


def _fit_folds(
    solver: SoftmaxSolver,
    fold: np.ndarray,
    targets: np.ndarray,
    starts: list[np.ndarray],
    tick: Tick,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Fit as many folds as there are `starts`. Their parameters, and their items' scores."""
    thetas, scores = [], np.zeros(targets.shape)
    for number, start in enumerate(starts):
        held_out = fold == number
        solver.set_parameters(start)
        solver.fit(targets * ~held_out[:, None], FOLD_TOLERANCE * len(targets))
        thetas.append(solver.theta)
        tick()
        scores[held_out] = solver.log_proba[held_out]
    scores = scores[fold < len(starts)]
    return thetas, scores - scores.mean(axis=1, keepdims=True)


def _scaling(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The offset and scale of each column, such that rows have length 1 on average.

    Dense columns are standardised. Sparse ones are only shrunk into [-1, 1]: centring would fill
    them, and stretching would undo TF-IDF's weights.
    """
    if not isinstance(X, np.ndarray):
        offset, scale, mean_square = np.zeros(X.shape[1]), np.ones(X.shape[1]), np.zeros(X.shape[1])
        for cells in gen_batches(X.nnz or 1, 2**20):  # many texts leave no room for a copy
            np.maximum.at(scale, X.indices[cells], np.abs(X.data[cells]))
            np.add.at(mean_square, X.indices[cells], X.data[cells] ** 2 / X.shape[0])
    else:
        scaler = StandardScaler().fit(X)
        offset, scale, mean_square = scaler.mean_, scaler.scale_, scaler.var_
    return offset, scale * (np.sqrt((mean_square / scale**2).sum()) or 1.0)
