"""Table 3: the methods on the two Mechanical Turk data sets."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd
from sklearn.preprocessing import StandardScaler

from malr_utils.data.turk import TurkData, load_music, load_sentiment
from malr_utils.experiments import paper
from malr_utils.experiments.settings import (
    CLASS_ORDER,
    GOLD,
    TURK,
    TURK_METHODS,
    Settings,
    make_model,
)
from malr_utils.features.text import lsa_features

N_ITEMS = {"sentiment": 4999 + 5428, "music": 700 + 300}  # with fewer, a row is partial


def load_paper_features(dataset: str) -> TurkData:
    """A data set with the paper's kind of features: LSA for sentiment, Marsyas for music."""
    if dataset == "music":
        return load_music()
    data = load_sentiment()
    train, test = lsa_features(data.train["text"].tolist(), data.test["text"].tolist())
    return replace(
        data, train=pd.DataFrame(train, data.train.index), test=pd.DataFrame(test, data.test.index)
    )


def right_answers(
    dataset: str, data: TurkData, methods: Iterable[str] = TURK_METHODS, settings: Settings = TURK
) -> dict[str, pd.DataFrame]:
    """For "train", "test" and "consensus": items × methods, True where the method is right."""
    train, test = data.train.to_numpy(), data.test.to_numpy()
    if settings.standardise:
        scaler = StandardScaler().fit(train)
        train, test = scaler.transform(train), scaler.transform(test)
    right = {part: pd.DataFrame() for part in ("train", "test", "consensus")}
    first = None
    for method in methods:
        answers = data.answers
        if method == GOLD:  # the ceiling: the same rows, with every answer corrected
            gold = pd.Index(answers.classes).get_indexer(data.train_gold)
            answers = replace(answers, label=gold[answers.item])
        model = make_model(method, CLASS_ORDER[dataset], settings).fit(train, answers, start=first)
        first = first or model
        right["train"][method] = model.predict(train) == data.train_gold
        right["test"][method] = model.predict(test) == data.test_gold
        right["consensus"][method] = model.consensus_ == data.train_gold
    return right


def accuracies(right: dict[str, pd.DataFrame]) -> pd.DataFrame:
    columns = {f"{part}_acc": 100 * table.mean() for part, table in right.items()}
    return pd.DataFrame(columns).rename_axis("method").reset_index()


def table3_rows(
    dataset: str, features: str, data: TurkData, methods: Iterable[str] = TURK_METHODS
) -> pd.DataFrame:
    """One row per method, with the paper's values for that data set beside ours."""
    rows = accuracies(right_answers(dataset, data, methods))
    rows.insert(0, "dataset", dataset)
    rows.insert(1, "features", features)
    n_train, n_test = len(data.train), len(data.test)
    partial = n_train + n_test < N_ITEMS[dataset]
    rows = rows.merge(paper.TABLE_3, how="left")
    if partial:  # other items, so the paper's values say nothing about these rows
        rows[["paper_train_acc", "paper_test_acc"]] = float("nan")
    return rows.assign(n_train=n_train, n_test=n_test, partial=partial)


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
