"""Figures 3 and 4: repeated cross-validation with simulated annotators."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, stats
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_array

from malr_utils.answers import Answers
from malr_utils.data.uci import as_numbers, load_uci
from malr_utils.experiments import settings as s
from malr_utils.experiments.folds import Design, Simulator
from malr_utils.experiments.folds import generator as generator
from malr_utils.experiments.methods import Methods, Split, by_name, listed, predictions
from malr_utils.experiments.parallel import run_tasks

METRICS = ["rmse", "train_acc", "test_acc"]
POINT = ["dataset", "simulator", "p_label", "method"]
MAX_CATEGORIES = 30  # a column of text with more values holds ids, prose or mistyped numbers
Panel = tuple[str, str]  # data set and simulator
Datasets = Mapping[str, tuple[ArrayLike, ArrayLike] | str] | Iterable[str]


def compare_simulated(
    methods: Methods = s.SIMULATION_METHODS,
    datasets: Datasets = ("Iris", "Wine"),
    simulator: str | Simulator = s.FLIPS,
    *,
    noise: Sequence[float] | None = None,
    p_labels: Sequence[float] = s.P_LABEL,
    repeats: int = s.REPEATS,
    folds: int = s.FOLDS,
    seed: int = 0,
    n_jobs: int = -1,
    settings: s.Settings = s.SIMULATION,
    checkpoints: Path | None = None,
    per_repeat: bool = False,
) -> pd.DataFrame:
    """Any methods on any data under any crowd, as in `results/simulation.csv`.

    methods : names of the paper's methods, or a dict from a name to an estimator or such a name.
    datasets : names of the paper's data sets, or a dict from a name to `(X, y)` or such a name.
    simulator : "label flips", "model noise", or a function `(X, y, rng)` → items × annotators.
    noise : each annotator's p(flip) or σ; by default the paper's five.
    checkpoints : a folder from which an interrupted run of the paper's methods resumes.
    per_repeat : return each repeat's means, as in `results/simulation_repeats.csv`.
    """
    methods = by_name(methods)
    design = Design(simulator, np.ravel(p_labels).tolist(), noise, folds, seed)
    if not isinstance(datasets, Mapping):
        datasets = {str(name): name for name in listed(datasets)}
    data = {name: _as_numbers(name, source) for name, source in datasets.items()}
    if repeats < 1 or not data:
        raise ValueError("At least one repeat and one data set are needed.")
    # The slowest first, so that no core is left with a long task at the end.
    order = sorted(data, key=lambda name: -data[name][0].size * data[name][1].max())
    grid = [(name, repeat) for name in order for repeat in range(repeats)]
    tasks = [(*data[name], name, repeat, design, methods, settings) for name, repeat in grid]
    outside = not all(isinstance(part, str) for part in (simulator, *methods.values()))
    done = run_tasks(_repeat, tasks, design.name.capitalize(), checkpoints, n_jobs, outside)
    tables = dict(zip(grid, done, strict=True))
    table = pd.concat([tables[name, r] for name in data for r in range(repeats)], ignore_index=True)
    return table if per_repeat else summarise(table, folds)


def references(datasets: Datasets = ("Iris", "Wine"), **options: Any) -> pd.DataFrame:
    """Logistic regression on the true labels, and always guessing the commonest training class.

    With the `repeats`, `folds` and `seed` of a comparison, these are scored on the same folds.
    """
    methods: Methods = {s.GOLD: "MVsoft", s.COMMONEST: DummyClassifier()}
    table = compare_simulated(methods, datasets, lambda X, y, _: np.c_[y], p_labels=[1], **options)
    return table.query("metric != 'rmse'").drop(columns=["simulator", "p_label"])


def load_numbers(dataset: str) -> tuple[np.ndarray, np.ndarray]:
    """Numeric features, and classes numbered by their first appearance."""
    features, classes = load_uci(dataset)
    return as_numbers(features).to_numpy(), pd.factorize(classes)[0]


def _as_numbers(name: str, source: object) -> tuple[np.ndarray, np.ndarray]:
    """A named data set, or the reader's with indicators for categories and classes in order."""
    if isinstance(source, str):
        return load_numbers(source)
    if not isinstance(source, tuple | list) or len(source) != 2:
        raise ValueError('Give data sets as ["Iris", "Wine"] or as {"a name": (X, y)}.')
    X, y = source
    try:
        if isinstance(X, pd.DataFrame):
            text = X.infer_objects().select_dtypes(exclude=["number", "bool"])
            X = pd.get_dummies(X, columns=text.columns[text.nunique() <= MAX_CATEGORIES])
        X = check_array(X.toarray() if sparse.issparse(X) else X, dtype=float, input_name="X")
        gold = Answers.from_matrix(y)
        if not len(X) == len(gold) == gold.n_answers or len(gold.classes) < 2:
            raise ValueError(f"y must give each of the {len(X)} rows one of two or more classes.")
    except (TypeError, ValueError) as error:
        raise ValueError(f"Data set {name!r}: {error}") from error
    return X, gold.label


def _repeat(
    X: np.ndarray,
    y: np.ndarray,
    dataset: str,
    repeat: int,
    design: Design,
    methods: Methods,
    settings: s.Settings,
) -> pd.DataFrame:
    rows, methods = [], by_name(methods)
    any_named = any(isinstance(method, str) for method in methods.values())
    for train, y_train, test, y_test, crowds in design.runs(
        X, y, dataset, repeat, settings.standardise
    ):
        compact = _without_redundancy(train, test) if any_named else None
        for p_label, answers in crowds.items():
            true_accuracy = agreement_with(answers, y_train)
            where = f"{dataset} at p(label) = {p_label}"
            fits = predictions(methods, (train, test), answers, settings, where, compact)
            for method, on_train, on_test, _ in fits:
                rmse = np.sqrt(np.nanmean((agreement_with(answers, on_train) - true_accuracy) ** 2))
                accuracy = 100 * (on_train == y_train).mean(), 100 * (on_test == y_test).mean()
                rows.append((p_label, method, rmse, *accuracy))
            for r, value in enumerate(true_accuracy, start=1):
                rows.append((p_label, f"annotator {r}", np.nan, value, np.nan))
    table = pd.DataFrame(rows, columns=["p_label", "method", *METRICS])
    table = table.assign(dataset=dataset, simulator=design.name, repeat=repeat)
    return table.groupby([*POINT, "repeat"], sort=False).mean().reset_index()


def _without_redundancy(train: np.ndarray, test: np.ndarray) -> Split:
    """Rotate onto the directions that the training items span: 50 of Annealing's 77.

    The optimal weights lie in that span and the penalty ignores rotations, so no prediction moves.
    """
    _, singular_values, directions = np.linalg.svd(train, full_matrices=False)
    span = directions[singular_values > 1e-10 * singular_values[0]].T
    return train @ span, test @ span


def agreement_with(answers: Answers, labels: np.ndarray) -> np.ndarray:
    """Each annotator's percentage of answers that match `labels`."""
    return 100 * answers.mean_by_annotator(answers.label == labels[answers.item])


def summarise(repeats: pd.DataFrame, folds: int = s.FOLDS) -> pd.DataFrame:
    """Means with 95% t intervals over the repeats; the folds of one repeat are not independent."""
    long = repeats.dropna(subset="test_acc").melt(POINT, METRICS, var_name="metric")
    table = long.groupby([*POINT, "metric"], sort=False)["value"].agg(["mean", "sem", "count"])
    half_width = table.pop("sem") * stats.t.ppf(0.975, table["count"] - 1)
    table["ci_low"], table["ci_high"] = table["mean"] - half_width, table["mean"] + half_width
    table["n_runs"] = table.pop("count") * folds
    return table.reset_index()


def runs(
    X: np.ndarray, y: np.ndarray, panel: Panel, repeat: int, p_labels: Sequence[float], scale: bool
) -> Iterator[tuple]:
    """Yield (p_label, X_train, y_train, answers, X_test, y_test), as the paper's methods get it."""
    for train, y_train, test, y_test, crowds in Design(panel[1], p_labels).runs(
        X, y, panel[0], repeat, scale
    ):
        train, test = _without_redundancy(train, test)
        yield from ((p, train, y_train, answers, test, y_test) for p, answers in crowds.items())


def run_repeat(
    X: np.ndarray,
    y: np.ndarray,
    panel: Panel,
    repeat: int,
    p_labels: Sequence[float] = s.P_LABEL,
    methods: Methods = s.SIMULATION_METHODS,
    settings: s.Settings = s.SIMULATION,
) -> pd.DataFrame:
    """One repeat's means over its folds, for each method and each simulated annotator."""
    return _repeat(X, y, panel[0], repeat, Design(panel[1], p_labels), methods, settings)


def run_grid(
    panels: Iterable[Panel] = s.PANELS,
    repeats: int = s.REPEATS,
    checkpoints: Path | None = None,
    n_jobs: int = -1,
    p_labels: Sequence[float] = s.P_LABEL,
    methods: Methods = s.SIMULATION_METHODS,
    settings: s.Settings = s.SIMULATION,
) -> pd.DataFrame:
    """Each repeat's means on each panel: `compare_simulated`, once for each simulator."""
    compare = partial(compare_simulated, p_labels=p_labels, repeats=repeats, settings=settings)
    table = pd.DataFrame(sorted(panels), columns=["dataset", "simulator"])
    tables = [
        compare(methods, names, simulator, n_jobs=n_jobs, checkpoints=checkpoints, per_repeat=True)
        for simulator, names in table.groupby("simulator")["dataset"]
    ]
    return pd.concat(tables, ignore_index=True)
