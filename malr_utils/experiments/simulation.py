"""Figures 3 and 4: repeated cross-validation with simulated annotators."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier

from malr_utils.answers import Answers
from malr_utils.data.uci import as_numbers, load_uci
from malr_utils.experiments import settings as s
from malr_utils.experiments.folds import (
    Dataset,
    Design,
    Simulator,
    counts,
    name_of,
    seed_key_of,
    splits,
)
from malr_utils.experiments.folds import generator as generator
from malr_utils.experiments.methods import (
    Estimator,
    Methods,
    Scorer,
    Scoring,
    by_name,
    fit_and_score,
    listed,
    named_scorers,
    runs_outside_code,
)
from malr_utils.experiments.paired import mean_interval
from malr_utils.experiments.parallel import run_tasks
from malr_utils.models.checks import check_answers, check_features
from malr_utils.results import CONDITIONS, metric_range

POINT = ["dataset", "simulator", "p_label", "method"]
MAX_CATEGORIES = 30  # a column of text with more values holds ids, prose or mistyped numbers
Datasets = Mapping[str, tuple[ArrayLike, ArrayLike] | str] | Iterable[str]


def compare_simulated(
    methods: Methods = s.SIMULATION_METHODS,
    datasets: Datasets = ("Iris", "Wine"),
    simulator: Simulator = s.FLIPS,
    *,
    noise: Sequence[float] | None = None,
    p_labels: Sequence[float] | None = None,
    n_annotators: Sequence[int] | None = None,
    answers_per_item: Sequence[int] | None = None,
    estimator: BaseEstimator | None = None,
    scoring: Scoring = None,
    repeats: int = s.REPEATS,
    folds: int = s.FOLDS,
    seed: int = 0,
    n_jobs: int = -1,
    settings: s.Settings = s.SIMULATION,
    checkpoints: Path | None = None,
    per_repeat: bool = False,
) -> pd.DataFrame:
    """Any methods on any data under any crowd, as in `results/simulation.csv`.

    `docs/experiments.md` explains the arguments. `per_repeat` gives the rows before `summarise`.
    """
    if p_labels is None:
        p_labels = s.P_LABEL if n_annotators is None and answers_per_item is None else [1]
    methods, title, p_labels = by_name(methods), name_of(simulator), np.unique(p_labels).tolist()
    if not isinstance(datasets, Mapping):
        datasets = {str(name): name for name in listed(datasets)}
    if repeats < 1 or not datasets:
        raise ValueError("At least one repeat and one data set are needed.")
    if not (p_labels and 0 < p_labels[0] <= p_labels[-1] <= 1):
        raise ValueError(f"p_labels must list values above 0 and up to 1, not {p_labels}.")
    if noise is not None and callable(simulator):
        raise ValueError("noise is for the paper's simulators. Yours sets its own.")
    swept = {"n_annotators": n_annotators, "answers_per_item": answers_per_item}
    sweeps = [None if values is None else counts(name, values) for name, values in swept.items()]
    design, scorers = Design(p_labels, noise, folds, seed, *sweeps), named_scorers(scoring)
    settings = settings if estimator is None else replace(settings, estimator=estimator)
    data = {name: _as_dataset(name, source) for name, source in datasets.items()}
    # The slowest first, so that no core is left with a long task at the end.
    order = sorted(data, key=lambda name: -data[name].X.size * data[name].y.max())
    grid = list(product(order, range(repeats)))
    shared = simulator, methods, settings, design, scorers
    tasks = [(name, data[name], repeat, *shared) for name, repeat in grid]
    outside = runs_outside_code([simulator, *methods.values()], settings, scorers)
    done = run_tasks(_one_repeat, tasks, title, checkpoints, n_jobs, outside)
    tables = dict(zip(grid, done, strict=True))
    table = pd.concat([tables[key] for key in product(data, range(repeats))], ignore_index=True)
    return table if per_repeat else summarise(table)


def summarise(repeats: pd.DataFrame, folds: int = s.FOLDS) -> pd.DataFrame:
    """Means with 95% t intervals over the repeats; the folds of one repeat are not independent.

    A table with other than the paper's ten folds says so in a column, which overrules `folds`.
    """
    if "simulator" not in repeats:
        raise ValueError("This summarises simulations. For real crowds, use interval_table.")
    keys = [*repeats.columns.intersection(list(CONDITIONS)), "method"]
    metrics = repeats.filter(regex="^(rmse$|train_|test_)").columns
    runs = repeats.dropna(subset="test_acc").assign(n_runs=lambda t: t.get("folds", folds))
    long = runs.fillna({"n_runs": folds}).melt([*keys, "n_runs"], metrics, var_name="metric")
    groups = long.dropna(subset="value").groupby([*keys, "metric"], sort=False, dropna=False)
    table = mean_interval(groups["value"])
    lowest, highest = zip(*map(metric_range, table.index.get_level_values("metric")), strict=True)
    table["ci_low"] = np.maximum(table.pop("low"), lowest)
    table["ci_high"] = np.minimum(table.pop("high"), highest)
    return table.assign(n_runs=groups["n_runs"].sum().astype(int)).reset_index()


def references(datasets: Datasets = ("Iris", "Wine"), **options: Any) -> pd.DataFrame:
    """Logistic regression on the true labels, and always guessing the commonest training class.

    With the `repeats`, `folds` and `seed` of a comparison, these are scored on the same folds.
    """
    methods: Methods = {s.GOLD: "MVsoft", s.COMMONEST: DummyClassifier()}
    table = compare_simulated(methods, datasets, gold_labels, p_labels=[1], **options)
    return table.query("metric != 'rmse'").drop(columns=["simulator", "p_label"])


def gold_labels(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A simulator of one annotator, who is always right."""
    return np.c_[y]


def load_numbers(dataset: str) -> tuple[np.ndarray, np.ndarray]:
    """Numeric features, and classes numbered by their first appearance."""
    features, classes = load_uci(dataset)
    return as_numbers(features).to_numpy(), pd.factorize(classes)[0]


def _as_dataset(name: str, source: object) -> Dataset:
    """A named data set, or the reader's with indicators for categories and classes in order."""
    if isinstance(source, str):
        return Dataset(*load_numbers(source), seed_key=source)
    if not isinstance(source, tuple | list) or len(source) != 2:
        raise ValueError('Give data sets as ["Iris", "Wine"] or as {"a name": (X, y)}.')
    X, y = source
    try:
        X = X.toarray() if sparse.issparse(X) else X
        if isinstance(X, pd.DataFrame):
            text = X.infer_objects().select_dtypes(exclude=["number", "bool"])
            categories = text.columns[text.nunique() <= MAX_CATEGORIES]
            X = pd.get_dummies(X, columns=categories).rename(columns=str)
        numbers = check_features(BaseEstimator(), X, reset=True)
        gold = Answers.from_matrix(y)
        if not len(X) == len(gold) == gold.n_answers or len(gold.classes) < 2:
            raise ValueError(f"y must give each of the {len(X)} rows one of two or more classes.")
        if gold.classes.dtype.kind == "f" and (gold.classes % 0.5).any():  # half stars may pass
            raise ValueError("y is continuous, but must name classes.")
        gold = check_answers(y, X, len(X), is_training=True)  # for the models' rule on rows
    except (TypeError, ValueError) as error:
        raise ValueError(f"Data set {name!r}: {error}") from error
    y = gold.label[gold.item.argsort()]
    return Dataset(numbers, y, seed_key_of(y))


def _one_repeat(
    name: str,
    dataset: Dataset,
    repeat: int,
    simulator: Simulator,
    methods: dict[str, Estimator | str],
    settings: s.Settings,
    design: Design,
    scorers: dict[str, Scorer],
) -> pd.DataFrame:
    """One repeat's means for each method and annotator."""
    rows = []
    are_named = all(isinstance(method, str) for method in methods.values())
    rotate = are_named and settings.estimator is None  # a tree would notice
    for point, split in splits(dataset, simulator, repeat, settings.standardise, rotate, design):
        answers = split.answers
        true_accuracy = agreement_with(answers, split.train_gold)
        outcomes = fit_and_score(methods, split, settings, scorers, f"{name} at {point}")
        for method, outcome in outcomes.items():
            errors = agreement_with(answers, outcome.labels["train"]) - true_accuracy
            rmse = np.sqrt(np.mean(errors[answers.per_annotator > 0] ** 2))
            rows.append({**point, "method": method, "rmse": rmse, **outcome.scores})
        for r, accuracy in enumerate(true_accuracy, start=1):
            rows.append({**point, "method": f"annotator {r}", "train_acc": accuracy})
    shared = {"dataset": name, "simulator": name_of(simulator)}
    if design.noise is not None and tuple(design.noise) != s.PAPER_NOISE[shared["simulator"]]:
        shared["noise"] = " ".join(f"{level:g}" for level in design.noise)
    after = {"repeat": repeat} | ({} if design.folds == s.FOLDS else {"folds": design.folds})
    table = pd.DataFrame(rows).drop(columns="consensus_acc", errors="ignore")
    table = table.assign(**shared, **after)
    return table.groupby([*shared, *point, "method", *after], sort=False).mean().reset_index()


def agreement_with(answers: Answers, labels: np.ndarray) -> np.ndarray:
    """Each annotator's percentage of answers that match `labels`."""
    return 100 * answers.mean_by_annotator(answers.label == labels[answers.item])


def run_grid(
    panels: Iterable[tuple[str, str]] = s.PANELS,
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
