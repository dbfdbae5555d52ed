"""How strongly to penalise large weights, chosen from the training items' answers alone."""

import numpy as np
from sklearn.model_selection import KFold

from malr_utils.answers import Answers
from malr_utils.experiments import settings as s
from malr_utils.softmax import Matrix, weighted_log_likelihood
from malr_utils.solver import SoftmaxSolver

PRIOR_SDS = 2.0 ** np.arange(-8, 7)
TUNING_FOLDS = 3
TUNING_TOLERANCE = 1e-4  # of the log-likelihood, which neighbouring σs move by whole units


def tuned_prior_sd(X: Matrix, answers: Answers, rows: str = "answer") -> float:
    """One σ for all methods: that with which the soft vote best predicts held-out answers.

    It needs no gold. The search goes up from the strongest penalty until the fit gets worse.
    """
    votes = answers.votes()
    if rows == "item":
        votes /= answers.per_item.clip(min=1)[:, None]
    folds = [part for _, part in KFold(TUNING_FOLDS, shuffle=True, random_state=s.SEED).split(X)]
    starts: list[np.ndarray | None] = [None] * TUNING_FOLDS
    best, best_fit = PRIOR_SDS[0], -np.inf
    for prior_sd in PRIOR_SDS:
        fit = 0.0
        for fold, held_out in enumerate(folds):
            seen = votes.copy()
            seen[held_out] = 0
            solver = SoftmaxSolver(X, votes.shape[1], prior_sd, start=starts[fold])
            starts[fold] = solver.fit(seen, TUNING_TOLERANCE).weights
            fit += weighted_log_likelihood(votes[held_out], solver.log_proba[held_out])
        if fit < best_fit:
            break
        best, best_fit = prior_sd, fit
    return float(best)
