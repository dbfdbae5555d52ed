"""Our solver against scikit-learn's L-BFGS on wide, dense features: LabelMe's, and simulated."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import Job, measure
from benchmarks.solver import ScikitLearnSolver
from malr_crowd.studies.crowds import mixed_crowd
from malr_utils import MALR, Answers, MajorityVoteLR
from malr_utils.data import fetch

WIDTH, K, PER_ITEM = 768, 10, 3
DATA = ("LabelMe, raw", "LabelMe, standardised", 10_000, 100_000)
FITS = {"one cold fit": MajorityVoteLR, "MA-LR": partial(MALR, max_iter=10, tol=0)}
TOO_SLOW_FOR_THE_PEER = (100_000, "MA-LR")  # it had not finished after 13 minutes
COMPARED = 1_000  # items whose probabilities must agree


def simulated(n_items: int) -> tuple[np.ndarray, Answers]:
    """Like an encoder's output: rows of length 1, with variances that fall off as 1 / rank."""
    rng = np.random.default_rng(0)
    answers, truth, _ = mixed_crowd(n_items, n_items // 40, K, PER_ITEM, rng)
    spread = np.arange(1, WIDTH + 1) ** -0.5
    mixing = spread[:, None] * np.linalg.qr(rng.normal(size=(WIDTH, WIDTH)))[0]
    centres, X = rng.normal(0.3, 0.1, (K, WIDTH)), np.empty((n_items, WIDTH))
    for rows in np.array_split(np.arange(n_items), 100):  # so that the fit sets the peak of memory
        points = rng.normal(centres[truth[rows]]) @ mixing
        X[rows] = points / np.linalg.norm(points, axis=1, keepdims=True)
    return X, answers


def labelme(standardise: bool) -> tuple[np.ndarray, Answers]:
    X = np.load(fetch("with_features/labelme/LabelMe_VGG_avg_train.npy")).astype(float)
    Y = np.loadtxt(fetch("with_features/labelme/answers.txt"))
    return StandardScaler().fit_transform(X) if standardise else X, Answers.from_matrix(Y, -1)


def prepare(data: str | int, fit: str, solver: str) -> Job:
    X, answers = simulated(data) if isinstance(data, int) else labelme("standardised" in data)
    model = FITS[fit]()
    if solver != "ours":
        model.solver_class = partial(ScikitLearnSolver, solver)

    def job() -> dict[str, Any]:
        model.fit(X, answers)
        if (ScikitLearnSolver.n_fits > 0) != (solver != "ours"):
            raise RuntimeError(f"The solver that ran was not {solver}.")
        return {"proba": model.predict_proba(X[:COMPARED]), "objective": model.history_[-1]}

    return job


def compare(data: str | int, fit: str) -> dict[str, Any]:
    ours = measure(prepare, data, fit, "ours")
    row = {"seconds": ours["seconds"], "mb": ours["peak_mb"]}
    if (data, fit) == TOO_SLOW_FOR_THE_PEER:
        return row
    peer = measure(prepare, data, fit, "lbfgs")
    return row | {
        "peer_seconds": peer["seconds"],
        "peer_mb": peer["peak_mb"],
        "times_ours": peer["seconds"] / ours["seconds"],
        "largest_gap": f"{np.abs(ours['proba'] - peer['proba']).max():.0e}",
        "our_objective_is_higher_by": f"{ours['objective'] - peer['objective']:.0e}",
    }


def run() -> pd.DataFrame:
    rows = {(data, fit): compare(data, fit) for data in DATA for fit in FITS}
    return pd.DataFrame.from_dict(rows, orient="index")
