"""Tables of results: reading and writing them, and what their columns are called."""

import csv
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from malr_utils.files import atomic, checkout

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DIGITS = 4
_POINT = ("dataset", "simulator", "method")
_SCORES = ("train_acc", "test_acc")
_RIVALS = ("MVsoft", "MVhard", "Raykar (w/prior)")
_PAIRED = [f"{outcome} {rival}" for rival in _RIVALS for outcome in ("wins over", "losses to")]
_WINS = ("dataset", "variant", "metric", "method"), ("accuracy", "n_items", *_PAIRED)
_REPEATS = _POINT, ("p_label", "repeat", "rmse", *_SCORES)
_REFERENCES = (*_POINT, "metric"), ("mean",)
_MEANS = (*_POINT, "metric"), ("p_label", "mean", "ci_low", "ci_high")
COLUMNS = {  # of the tables that steps read: those of labels, and those of numbers
    "workers": (("dataset",), ("n_answers", "accuracy")),
    "librosa_features": (("item",), ()),
    "table3": (("dataset", "features", "method"), (*_SCORES, "paper_train_acc", "paper_test_acc")),
    **dict.fromkeys(["simulation_repeats", "supplement_repeats"], _REPEATS),
    **dict.fromkeys(["simulation_references", "supplement_references"], _REFERENCES),
    **dict.fromkeys(["simulation", "supplement"], _MEANS),
    "sensitivity_turk": _WINS,
    "table3_wins": _WINS,
    "cross_validation_folds": (("dataset", "method"), ("repeat", "fold", "test_acc")),
    "crowds_folds": (("variant", "dataset", "method"), ("answers_per_item", "fold", "test_acc")),
    "crowds_map": (("kind", "method"), ("classes", "answers_each", "repeat", "test_acc")),
    "robustness": (("dataset", "specification", "method"), _SCORES),
    "tractability": (
        ("n_sequences",),  # too large for a column of numbers
        ("exact", "n_cases", "length", "n_tags", "forward_backward_terms"),
    ),
}

# What a row was measured under. The last three can be swept.
CONDITIONS = {
    "dataset": "Data set",
    "simulator": "Simulator",
    "noise": "Noise",
    "p_label": "p(label)",
    "n_annotators": "Annotators",
    "answers_per_item": "Answers an item",
}
ROW_NAMES = {"dataset": CONDITIONS["dataset"], "features": "Features"} | CONDITIONS
SWEEPS = ("p_label", "n_annotators", "answers_per_item")
SCORE_NAMES = {"roc_auc": "AUC", "neg_": "negative ", "f1": "F1", "_": " "}


class Damaged(ValueError):
    """A stored table is not what its step wrote."""

    def __init__(self, path: Path, fault: str, remedy: str = "delete it") -> None:
        super().__init__(f"{path} is damaged: {fault}. Restore it, or {remedy}.")


def results_dir() -> Path:
    """MALR_RESULTS, or else the checkout's `results/`."""
    return Path(os.environ.get("MALR_RESULTS") or (checkout() or Path()) / "results")


def load(name: str, folder: Path | None = None) -> pd.DataFrame:
    """A stored table, such as `load("table3")`. A damaged one is refused here, by name."""
    path = (folder or results_dir()) / f"{name}.csv"
    try:  # pandas alone would fill a row that was cut short with NaN
        with path.open(encoding="utf-8", newline="") as file:
            widths = [len(row) for row in csv.reader(file) if row]
        if len(widths) < 2 or widths[0] < 2 or len(set(widths)) > 1:
            raise ValueError("it has no rows, no commas, or rows of unequal length")
        table = pd.read_csv(path)
    except (ValueError, csv.Error) as error:
        raise Damaged(path, str(error)) from error
    labels, numbers = COLUMNS.get(name, ((), ()))
    check_columns(table, [*labels, *numbers], path)
    for column in numbers:
        if not pd.api.types.is_numeric_dtype(table[column]):
            raise Damaged(path, f"its column {column} should hold only numbers")
    return table


def check_columns(table: pd.DataFrame, columns: Iterable[str], path: Path) -> None:
    if absent := [column for column in columns if column not in table]:
        raise Damaged(path, f"it lacks the columns {', '.join(absent)}")


def save(table: pd.DataFrame, name: str, folder: Path, float_format: str | None = None) -> None:
    """Write `name`.csv, with `DIGITS` decimals unless there is a `float_format`."""
    table = table if float_format else table.round(DIGITS)
    with atomic(folder / f"{name}.csv") as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n", float_format=float_format)


def save_figure(figure: "Figure", name: str, folder: Path) -> None:
    """Write PNG and PDF, with no date in them, so that equal figures are equal files."""
    with atomic(folder / f"{name}.png") as scratch:
        figure.savefig(scratch, dpi=200)
    with atomic(folder / f"{name}.pdf") as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None})


def varying_names(table: pd.DataFrame) -> pd.DataFrame:
    """The conditions in which the rows differ, as text, under their headings."""
    names = pd.DataFrame(index=table.index)
    for key, heading in ROW_NAMES.items():
        if key in table and table[key].nunique(dropna=False) > 1:
            text = [f"{value:g}" if isinstance(value, float) else value for value in table[key]]
            blank = "all" if key == "answers_per_item" else "default"
            names[heading] = np.where(table[key].isna(), blank, np.array(text, str))
    return names


def metric_label(metric: str) -> str:
    """As in "Test AUC" for "test_roc_auc"."""
    if metric == "rmse":
        return "Annotator RMSE (points)"
    part, _, score = metric.partition("_")
    if score == "acc":
        return f"{part.capitalize()} accuracy (%)"
    for short, name in SCORE_NAMES.items():
        score = score.replace(short, name)
    return f"{part.capitalize()} {score}"


def metric_range(metric: str) -> tuple[float, float]:
    """What the metric can be. With few repeats, a t interval would run past that."""
    if metric in ("rmse", "train_acc", "test_acc", "consensus_acc"):
        return 0, 100
    if re.match("(train|test)_neg_", metric):
        return -math.inf, 0
    if re.match("(train|test)_(roc_auc|f1|recall|(average_)?precision|(balanced_)?accur)", metric):
        return 0, 1
    return -math.inf, math.inf
