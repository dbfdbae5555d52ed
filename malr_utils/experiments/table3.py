"""Table 3: the methods on real crowds, such as the two from Mechanical Turk."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler

from malr_utils.answers import Answers
from malr_utils.data.turk import TurkData, load_music, load_sentiment
from malr_utils.experiments import paper
from malr_utils.experiments import settings as s
from malr_utils.experiments.methods import (
    NEVER_GIVEN,
    UNKNOWN,
    Estimator,
    Methods,
    Scoring,
    Split,
    by_name,
    fit_and_score,
    listed,
    named_scorers,
)
from malr_utils.experiments.parallel import run_tasks
from malr_utils.features.recipe import PLAIN, Recipe
from malr_utils.features.text import lsa_features
from malr_utils.models.checks import check_answers, check_features
from malr_utils.tabular import locate

ACCURACIES = ["train_acc", "test_acc", "consensus_acc"]
FEATURES = {"sentiment": "lsa", "music": "marsyas"}
N_ITEMS = {"sentiment": 4999 + 5428, "music": 700 + 300}  # with fewer, a row is partial


def compare_turk(
    methods: Methods = s.TURK_METHODS,
    datasets: Mapping[str, TurkData | str] | Iterable[str] = ("sentiment", "music"),
    *,
    estimator: BaseEstimator | None = None,
    scoring: Scoring = None,
    settings: s.Settings = s.TURK,
    n_jobs: int = -1,
) -> pd.DataFrame:
    """Any methods on real crowds, as in `results/table3.csv`. See `docs/experiments.md`."""
    methods, tables = by_name(methods, (*s.METHODS, s.GOLD)), []
    settings = settings if estimator is None else replace(settings, estimator=estimator)
    scorers = named_scorers(scoring)
    named = {name: method for name, method in methods.items() if isinstance(method, str)}
    if not isinstance(datasets, Mapping):
        datasets = {name if isinstance(name, str) else "yours": name for name in listed(datasets)}
    for dataset, source in datasets.items():
        if not isinstance(source, str | TurkData):
            raise TypeError("A crowd is a TurkData(train, test, train_gold, test_gold, answers).")
        data = source if isinstance(source, TurkData) else load_paper_features(source)
        split = as_split(dataset, data, settings)
        # The paper's methods share a start, so they run in turn. Any other is a task of its own.
        parts = [scores(dataset, split, named, settings, scorers)] if named else []
        others = [{name: method} for name, method in methods.items() if name not in named]
        tasks = [(dataset, split, other, settings, scorers) for other in others]
        parts += run_tasks(scores, tasks, dataset, n_jobs=n_jobs, outside_code=True)
        table = pd.concat(parts).loc[list(methods)].reset_index(names="method")
        table.insert(0, "dataset", str(dataset))
        table.insert(1, "features", FEATURES[source] if isinstance(source, str) else "own")
        n_train, n_test = len(split.train_gold), len(split.test_gold)
        crowd = source if isinstance(source, str) else dataset
        # The paper's values say nothing about other items, or about a method that was changed.
        is_whole = n_train + n_test == N_ITEMS.get(crowd)
        printed = paper.TABLE_3[(paper.TABLE_3["dataset"] == crowd) & is_whole].set_index("method")
        as_printed = [_in_paper(*entry, crowd, settings) for entry in methods.items()]
        for column in "paper_train_acc", "paper_test_acc":
            table[column] = printed[column].reindex(as_printed).to_numpy()
        partial = n_train + n_test < N_ITEMS.get(crowd, 0)
        tables.append(table.assign(n_train=n_train, n_test=n_test, partial=partial))
    return pd.concat(tables, ignore_index=True)


def _in_paper(name: str, method: Estimator | str, crowd: str, settings: s.Settings) -> str:
    """Which of the paper's methods this is, by what it does and not by its name; or ""."""
    if isinstance(method, str):
        return method if settings == s.TURK else ""
    if name not in s.METHODS or crowd not in s.CLASS_ORDER or settings.standardise:
        return ""
    ours = s.make_model(name, s.CLASS_ORDER[crowd], s.TURK)
    is_same = type(method) is type(ours) and all(
        np.array_equal(getattr(method, key), value) for key, value in ours.get_params().items()
    )
    return name if is_same else ""


def load_paper_features(dataset: str, recipe: Recipe = PLAIN) -> TurkData:
    """A data set with the paper's kind of features: LSA for sentiment, Marsyas for music."""
    if s.one_of(FEATURES, dataset, "data set") == "music":
        return load_music()
    data = load_sentiment()
    train, test = lsa_features(data.train["text"], data.test["text"], recipe=recipe)
    return replace(
        data, train=pd.DataFrame(train, data.train.index), test=pd.DataFrame(test, data.test.index)
    )


def right_answers(
    dataset: str, data: TurkData, methods: Methods = s.TURK_METHODS, settings: s.Settings = s.TURK
) -> dict[str, pd.DataFrame]:
    """For "train", "test" and "consensus": items with gold × methods, True where one is right."""
    methods, split = by_name(methods, (*s.METHODS, s.GOLD)), as_split(dataset, data, settings)
    outcomes = fit_and_score(methods, split, settings, {}, dataset)
    train = _items(data.train)[split.train_gold != UNKNOWN]
    test = _items(data.test)[split.test_gold != UNKNOWN]
    tables = {}
    for part, items in {"train": train, "test": test, "consensus": train}.items():
        right = {name: each.right[part] for name, each in outcomes.items() if part in each.right}
        tables[part] = pd.DataFrame(right, items)
    return tables


def scores(
    dataset: str,
    split: Split,
    methods: Methods = s.TURK_METHODS,
    settings: s.Settings = s.TURK,
    scoring: Scoring = None,
) -> pd.DataFrame:
    """Methods × the accuracies, and then the scorers' columns."""
    methods = by_name(methods, (*s.METHODS, s.GOLD))
    outcomes = fit_and_score(methods, split, settings, named_scorers(scoring), dataset)
    table = pd.DataFrame([outcome.scores for outcome in outcomes.values()], list(outcomes))
    return table.reindex(columns=pd.Index(ACCURACIES).union(table.columns, sort=False))


def as_split(dataset: str, data: TurkData, settings: s.Settings = s.TURK) -> Split:
    """A crowd's tables as checked numbers."""
    columns = BaseEstimator()  # remembers the training set's, for the test set to match
    train = check_features(columns, data.train, reset=True)
    test = check_features(columns, data.test, reset=False)
    if settings.standardise:
        scaler = StandardScaler(with_mean=isinstance(train, np.ndarray)).fit(train)
        train, test = scaler.transform(train), scaler.transform(test)
    answers = check_answers(data.answers, data.train, train.shape[0], is_training=True)
    given = set(answers.classes)
    for crowd, names in s.CLASS_ORDER.items():  # it settles ties, so it must survive a renaming
        if given == set(names) or (crowd == dataset and given < set(names)):
            answers = answers.with_classes(names)
    train_gold = _gold_numbers(data.train_gold, data.train, answers.classes)
    test_gold = _gold_numbers(data.test_gold, data.test, answers.classes)
    return Split(train, test, train_gold, test_gold, answers)


def _items(X: pd.DataFrame) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(np.shape(X)[0])


def _gold_numbers(gold: pd.Series | None, X: pd.DataFrame, classes: np.ndarray) -> np.ndarray:
    """For each row of `X`, its gold label's position in `classes`. Gold is looked up by name."""
    items = _items(X)
    gold = np.squeeze(gold) if gold is not None and np.ndim(gold) == 2 else gold  # one column
    labels = pd.Series(np.full(len(items), None) if gold is None else gold)
    if isinstance(gold, pd.Series | dict):
        if isinstance(X, pd.DataFrame) and len(labels) != len(items):  # some items, or all splits
            is_by_item = labels.index.isin(items).all() or items.isin(labels.index).all()
            labels = labels.reindex(items) if is_by_item else labels
        named = Answers.from_matrix(pd.Series(0, labels.index))
        row = check_answers(named, X, len(items)).item
        labels = labels.set_axis(row).reindex(range(len(items)))
    if len(labels) != len(items):
        raise ValueError(f"There are {len(labels)} gold labels for {len(items)} items.")
    numbers = np.where(labels.notna(), locate(labels, classes), UNKNOWN)
    if stray := labels[numbers == NEVER_GIVEN].unique().tolist():
        message = f"No annotator gave the gold labels {stray[:5]}: they gave {classes.tolist()}."
        spelt = {str(name).strip().casefold() for name in classes}
        if not (numbers >= 0).any() or any(str(n).strip().casefold() in spelt for n in stray):
            raise ValueError(message)
        warnings.warn(message, stacklevel=3)
    return numbers


def table3_rows(
    dataset: str, features: str, data: TurkData, methods: Methods = s.TURK_METHODS
) -> pd.DataFrame:
    """`compare_turk` on one data set with one kind of features."""
    return compare_turk(methods, {dataset: data}).assign(features=features)


def beside_paper(table3: pd.DataFrame, features: str) -> pd.DataFrame:
    """The rows for one kind of features, with the paper's value and the difference in each cell."""
    rows = table3[table3["features"] == features].set_index("method")
    columns: dict[tuple[str, str], pd.Series] = {}
    for part in "train", "test":
        ours, theirs = rows[f"{part}_acc"].round(2), rows[f"paper_{part}_acc"]
        columns |= {
            (part, "ours"): ours,
            (part, "paper"): theirs,
            (part, "difference"): ours - theirs,
        }
    return pd.DataFrame(columns | {("consensus", "ours"): rows["consensus_acc"]}).round(2)
