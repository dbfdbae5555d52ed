"""Table 3: the methods on real crowds, such as the two from Mechanical Turk."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from malr_utils.data.turk import TurkData, load_music, load_sentiment
from malr_utils.experiments import marks, paper, real
from malr_utils.experiments import settings as s
from malr_utils.experiments.folds import counts
from malr_utils.experiments.methods import (
    Estimator,
    Methods,
    Scorer,
    Scoring,
    Split,
    by_name,
    fit_and_score,
    listed,
    named_scorers,
    runs_outside_code,
)
from malr_utils.experiments.parallel import run_tasks
from malr_utils.features.recipe import PLAIN, Recipe
from malr_utils.features.text import lsa_features

PARTS = ("train", "test", "consensus")
FEATURES = {"sentiment": "lsa", "music": "marsyas"}
N_ITEMS = {"sentiment": 4999 + 5428, "music": 700 + 300}  # with fewer, a row is partial


def compare_turk(
    methods: Methods = s.TURK_METHODS,
    datasets: Mapping[str, TurkData | str] | Iterable[str] = ("sentiment", "music"),
    *,
    answers_per_item: int | Sequence[int | None] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    seed: int = 0,
    estimator: BaseEstimator | None = None,
    scoring: Scoring = None,
    settings: s.Settings | None = None,
    n_jobs: int = -1,
    checkpoints: Path | None = None,
) -> pd.DataFrame:
    """Any methods on real crowds, with a row for each fit. See `docs/experiments.md`."""
    methods, scorers = by_name(methods, (*s.METHODS, s.GOLD)), named_scorers(scoring)
    if not isinstance(datasets, Mapping):
        datasets = {name if isinstance(name, str) else "yours": name for name in listed(datasets)}
    crowds = {name: _as_data(source) for name, source in datasets.items()}
    to_fold = [name for name, data in crowds.items() if folds is not None or data.test is None]
    if repeats is not None and not (to_fold and repeats >= 1):
        raise ValueError("repeats counts cross-validations, from 1. With a test set, give folds.")
    tasks = []
    for name, data in crowds.items():
        chosen = settings or (s.TURK if data.paper else s.FAIR)
        chosen = chosen if estimator is None else replace(chosen, estimator=estimator)
        whole, source = real.as_split(data), datasets[name]
        features = FEATURES[source] if isinstance(source, str) else "own"
        places: Iterable[tuple[dict, tuple]] = [({}, ())]
        if name in to_fold:
            n_folds = s.CROWD_FOLDS if folds is None else folds
            places = real.fold_places(whole, n_folds, repeats or s.CROWD_REPEATS, seed)
        for point, (place, rows) in product(_thinnings(answers_per_item), places):
            names = {"dataset": str(name), "features": features, **point}
            tasks.append((names, place, whole, rows, data.paper, methods, chosen, scorers, seed))
    outside = runs_outside_code(methods.values(), chosen, scorers)
    tables = run_tasks(_one_split, tasks, "Real crowds", checkpoints, n_jobs, outside)
    return pd.concat(tables, ignore_index=True)


def _as_data(source: TurkData | str) -> TurkData:
    if not isinstance(source, str | TurkData):
        raise TypeError("A crowd is a TurkData(train, test, train_gold, test_gold, answers).")
    return source if isinstance(source, TurkData) else load_paper_features(source)


def _thinnings(answers_per_item: int | Sequence[int | None] | None) -> list[dict]:
    """None among the numbers stands for all the answers, and leaves the table's cell blank."""
    if answers_per_item is None:
        return [{}]
    given = np.array(answers_per_item, ndmin=1).tolist()
    numbers = [number for number in given if number is not None]
    values: list[float] = [] if given == [None] else [*counts("answers_per_item", numbers)]
    if None in given:
        values.append(np.nan)
    return [{"answers_per_item": value} for value in values]


def _one_split(
    names: dict,
    place: dict,
    whole: Split,
    rows: tuple,
    crowd: str,
    methods: dict[str, Estimator | str],
    settings: s.Settings,
    scorers: dict[str, Scorer],
    seed: int,
) -> pd.DataFrame:
    """The methods on the crowd's test set, or on one fold. `crowd` is the paper's name for it."""
    split = real.held_out(whole, *rows) if rows else whole
    if is_thinned := pd.notna(names.get("answers_per_item")):
        split = real.thinned(split, names["answers_per_item"], place, seed)
    if settings.standardise:
        split = split.standardised()
    outcomes = fit_and_score(methods, split, settings, scorers, names["dataset"])
    accuracies = {f"{part}_acc": np.nan for part in PARTS}
    table = pd.DataFrame(
        names | place | {"method": method} | accuracies | outcome.scores
        for method, outcome in outcomes.items()
    )
    # The paper's values say nothing about other items or answers, or a method that was changed.
    n_items = len(whole.train_gold) + len(whole.test_gold)
    is_whole = n_items == N_ITEMS.get(crowd) and not rows and not is_thinned
    printed = paper.TABLE_3[(paper.TABLE_3["dataset"] == crowd) & is_whole].set_index("method")
    as_printed = [_in_paper(*entry, crowd, settings) for entry in methods.items()]
    for column in "paper_train_acc", "paper_test_acc":
        table[column] = printed[column].reindex(as_printed).to_numpy()
    table["n_train"], table["n_test"] = len(split.train_gold), len(split.test_gold)
    table["partial"] = n_items < N_ITEMS.get(crowd, 0)
    table["prior_sd"] = [outcome.prior_sd for outcome in outcomes.values()]
    if not rows:  # on one test set, a lead is paired by item
        for part in PARTS:
            gold = split.test_gold if part == "test" else split.train_gold
            labels = [outcome.labels.get(part) for outcome in outcomes.values()]
            table[f"{part}_right"] = [marks.write(each, gold) for each in labels]
    return table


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
    dataset: str,
    data: TurkData,
    methods: Methods = s.TURK_METHODS,
    settings: s.Settings | None = None,
) -> dict[str, pd.DataFrame]:
    """For "train", "test" and "consensus": items with gold × methods, True where one is right."""
    if data.test is None:
        raise ValueError("right_answers needs a test set. For folds, use compare_turk.")
    fits, tables = compare_turk(methods, {dataset: data}, settings=settings).set_index("method"), {}
    for part in PARTS:
        items = real.items_of(data.test if part == "test" else data.train)
        written = fits[f"{part}_right"].dropna()
        tables[part] = pd.DataFrame({m: marks.read(text, items) for m, text in written.items()})
        tables[part].attrs = {"dataset": dataset, "part": part}  # for `interval_table`
    return tables


def table3_rows(
    dataset: str, features: str, data: TurkData, methods: Methods = s.TURK_METHODS
) -> pd.DataFrame:
    """The rows of `results/table3.csv` for one data set with one kind of features."""
    table = compare_turk(methods, {dataset: data}, settings=s.TURK)
    return table.loc[:, :"partial"].assign(features=features)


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
