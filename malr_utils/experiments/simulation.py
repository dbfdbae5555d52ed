"""Figures 3 and 4: repeated cross-validation with simulated annotators."""

import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import config_context
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from malr_utils import simulate
from malr_utils.answers import Answers
from malr_utils.data.uci import as_numbers, load_uci
from malr_utils.experiments import settings as s
from malr_utils.experiments.parallel import run_tasks
from malr_utils.softmax import SoftmaxSolver

METRICS = ["rmse", "train_acc", "test_acc"]
POINT = ["dataset", "simulator", "p_label", "method"]
Panel = tuple[str, str]  # data set and simulator


def load_numbers(dataset: str) -> tuple[np.ndarray, np.ndarray]:
    """Numeric features, and classes numbered by their first appearance."""
    features, classes = load_uci(dataset)
    return as_numbers(features).to_numpy(), pd.factorize(classes)[0]


def generator(*key: object) -> np.random.Generator:
    """Randomness that depends on `key` alone, and so not on which worker runs what, or when."""
    return np.random.default_rng([s.SEED, *(zlib.crc32(str(part).encode()) for part in key)])


def runs(
    X: np.ndarray, y: np.ndarray, panel: Panel, repeat: int, p_labels: Iterable[float], scale: bool
) -> Iterator[tuple]:
    """Yield (p_label, X_train, y_train, answers, X_test, y_test) for each fold and p(label)."""
    K = y.max() + 1
    seed = int(generator(panel[0], repeat).integers(2**32))
    with warnings.catch_warnings():  # Annealing has a class of 8, so two folds test none of it
        warnings.filterwarnings("ignore", "The least populated class")
        folds = list(StratifiedKFold(s.FOLDS, shuffle=True, random_state=seed).split(X, y))
    for fold, (train, test) in enumerate(folds):
        scaled = StandardScaler().fit(X[train]).transform(X)
        X_train, X_test = _without_redundancy(
            *((scaled if scale else X)[part] for part in (train, test))
        )
        if panel[1] == s.NOISE:
            solver = SoftmaxSolver(scaled[train], K, s.NOISE_MODEL_PRIOR_SD)
            weights = solver.fit(np.eye(K)[y[train]]).weights
        for p_label in p_labels:
            rng = generator(*panel, repeat, fold, float(p_label))
            if panel[1] == s.NOISE:
                labels = simulate.model_noise(scaled[train], weights, s.NOISE_SD, rng)
            else:
                labels = simulate.label_flips(y[train], K, s.P_FLIP, rng)
            answers = Answers.from_matrix(simulate.hide(labels, p_label, rng))
            yield p_label, X_train, y[train], answers.with_classes(range(K)), X_test, y[test]


def _without_redundancy(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rotate onto the directions that the training items span: 50 of Annealing's 77.

    The optimal weights lie in that span and the penalty ignores rotations, so no prediction moves.
    """
    _, singular_values, directions = np.linalg.svd(train, full_matrices=False)
    span = directions[singular_values > 1e-10 * singular_values[0]].T
    return train @ span, test @ span


def agreement_with(answers: Answers, labels: np.ndarray) -> np.ndarray:
    """Each annotator's percentage of answers that match `labels`."""
    return 100 * answers.mean_by_annotator(answers.label == labels[answers.item])


def run_repeat(
    X: np.ndarray,
    y: np.ndarray,
    panel: Panel,
    repeat: int,
    p_labels: Sequence[float] = s.P_LABEL,
    methods: Sequence[str] = s.SIMULATION_METHODS,
    settings: s.Settings = s.SIMULATION,
) -> pd.DataFrame:
    """One repeat's means over its folds, for each method and each simulated annotator."""
    rows = []
    folds = runs(X, y, panel, repeat, p_labels, settings.standardise)
    with config_context(skip_parameter_validation=True):
        for p_label, X_train, y_train, answers, X_test, y_test in folds:
            true_accuracy = agreement_with(answers, y_train)
            both, first = np.vstack([X_train, X_test]), None
            for method in methods:
                model = s.make_model(method, answers.classes.tolist(), settings)
                predicted = model.fit(X_train, answers, start=first).predict(both)
                first = first or model
                train, test = np.split(predicted, [len(X_train)])
                rmse = np.sqrt(np.nanmean((agreement_with(answers, train) - true_accuracy) ** 2))
                accuracy = 100 * (train == y_train).mean(), 100 * (test == y_test).mean()
                rows.append((p_label, method, rmse, *accuracy))
            for r, value in enumerate(true_accuracy, start=1):
                rows.append((p_label, f"annotator {r}", np.nan, value, np.nan))
    table = pd.DataFrame(rows, columns=["p_label", "method", *METRICS])
    table = table.assign(dataset=panel[0], simulator=panel[1], repeat=repeat)
    return table.groupby([*POINT, "repeat"], sort=False).mean().reset_index()


def run_grid(
    panels: Iterable[Panel] = s.PANELS,
    repeats: int = s.REPEATS,
    checkpoints: Path | None = None,
    n_jobs: int = -1,
    p_labels: Sequence[float] = s.P_LABEL,
    methods: Sequence[str] = s.SIMULATION_METHODS,
    settings: s.Settings = s.SIMULATION,
) -> pd.DataFrame:
    """Each repeat's means on each panel. With `checkpoints`, an interrupted run resumes."""
    data = {panel: load_numbers(panel[0]) for panel in panels}
    tasks = [
        (X, y, panel, repeat, p_labels, methods, settings)
        for repeat in range(repeats)
        for panel, (X, y) in data.items()
    ]
    tables = run_tasks(run_repeat, tasks, "Simulated annotators", checkpoints, n_jobs)
    return pd.concat(tables).sort_values(["simulator", "dataset", "repeat"], ignore_index=True)


def summarise(repeats: pd.DataFrame) -> pd.DataFrame:
    """Means with 95% t intervals over the repeats; the folds of one repeat are not independent."""
    long = repeats.dropna(subset="test_acc").melt(POINT, METRICS, var_name="metric")
    table = long.groupby([*POINT, "metric"], sort=False)["value"].agg(["mean", "sem", "count"])
    half_width = table.pop("sem") * stats.t.ppf(0.975, table["count"] - 1)
    table["ci_low"], table["ci_high"] = table["mean"] - half_width, table["mean"] + half_width
    table["n_runs"] = table.pop("count") * s.FOLDS
    return table.reset_index()
