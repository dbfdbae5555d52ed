"""Our solver against scikit-learn's, inside the same EM loop, on a sample of Figures 3 and 4."""

from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.measure import Job, measure
from malr_utils.experiments import settings as s
from malr_utils.experiments.folds import Dataset, Design, splits
from malr_utils.experiments.simulation import load_numbers

# Tight enough for predicted probabilities to agree with ours to about 0.0001.
TOLERANCE = {"lbfgs": 1e-7, "newton-cholesky": 1e-6}


class ScikitLearnSolver:
    """`SoftmaxSolver`'s interface on a warm-started `LogisticRegression`."""

    n_fits = 0  # proof that this solver, and not ours, was timed

    def __init__(
        self, solver: str, X: np.ndarray, K: int, sd: float, _: None, start: np.ndarray | None
    ) -> None:
        self.X, self.K, self.sd = np.column_stack([X, np.ones(len(X))]), K, sd
        C = sd**2 * (2 if K == 2 else 1)  # for two classes it fits the difference of our vectors
        self.model = LogisticRegression(
            C=C,
            solver=solver,
            tol=TOLERANCE[solver],
            max_iter=10_000,
            fit_intercept=False,
            warm_start=True,
        )
        if start is not None:
            self.model.coef_ = start[1:] - start[:1] if K == 2 else start
            self.model.intercept_ = np.zeros(len(self.model.coef_))

    def fit(self, targets: np.ndarray) -> None:
        ScikitLearnSolver.n_fits += 1
        kept = targets > 1e-12
        kept[0] = True  # so that every class has a row
        item, label = np.nonzero(kept)
        coef = self.model.fit(self.X[item], label, targets[item, label] + 1e-15).coef_
        self.weights = np.vstack([-coef, coef]) / 2 if self.K == 2 else coef
        self.log_proba = log_softmax(self.X @ self.weights.T, axis=1)
        self.penalty = (self.weights**2).sum() / (2 * self.sd**2)


def prepare(solver: str) -> Job:
    """One fold of every panel at every p(label): 1/300 of the grid, in its proportions."""
    panels = [(Dataset(*load_numbers(name), name), crowd) for name, crowd in s.PANELS]
    grids = (splits(*panel, 0, scale=True, rotate=True, design=Design()) for panel in panels)
    sample = [run for grid in grids for run in islice(grid, len(s.P_LABEL))]

    def job() -> dict[str, Any]:
        proba, accuracy = [], []
        for _, (X, X_test, _, y_test, answers) in sample:
            first = None
            for method in s.SIMULATION_METHODS:
                model = s.make_model(method, answers.classes.tolist(), s.SIMULATION)
                if solver != "ours":
                    model.solver_class = partial(ScikitLearnSolver, solver)
                proba.append(model.fit(X, answers, start=first).predict_proba(X_test))
                accuracy.append(100 * np.mean(proba[-1].argmax(axis=1) == y_test))
                first = first or model
        if (ScikitLearnSolver.n_fits > 0) != (solver != "ours"):
            raise RuntimeError(f"The solver that ran was not {solver}.")
        return {"test_acc": np.mean(accuracy), "proba": np.concatenate(proba, axis=None)}

    return job


def run() -> pd.DataFrame:
    rows = {solver: measure(prepare, solver) for solver in ("ours", *TOLERANCE)}
    ours = dict(rows["ours"])
    for row in rows.values():
        row["largest_gap"] = f"{np.abs(row.pop('proba') - ours['proba']).max():.0e}"
        row["times_ours"] = row["seconds"] / ours["seconds"]
    return pd.DataFrame.from_dict(rows, orient="index")
