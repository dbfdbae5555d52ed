"""Results with their 95% intervals: as DataFrames, and as LaTeX for a manuscript."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from malr_utils.experiments import settings as s
from malr_utils.experiments.paired import paired_difference
from malr_utils.experiments.simulation import summarise
from malr_utils.results import CONDITIONS, metric_label, metric_range

SMALLEST_P = 0.001


def interval_table(
    table: pd.DataFrame, metric: str = "test_acc", baseline: str | None = None
) -> pd.DataFrame:
    """Each method's mean and interval and, given a `baseline`, its paired lead over that method.

    `table` is from `compare_simulated`, from `compare_turk`, or one part of `right_answers`. A
    lead needs the pairs: `per_repeat=True` has them by repeat, and `right_answers` by item.
    """
    if "method" not in table:  # items × methods, True where the method is right
        rows = _with_interval(table.sum(), len(table)).reset_index(names="method")
        pairs = [table] * len(rows)
    elif "repeat" in table:
        rows = _only(summarise(table), metric)
        keys = [name for name in CONDITIONS if name in table]
        pairs = [_by_repeat(table, row, metric) for _, row in rows[keys].iterrows()]
    elif baseline is not None:
        raise ValueError("A lead needs pairs: use per_repeat=True, or right_answers(...)['test'].")
    elif "metric" in table:
        rows = _only(table, metric)
    else:
        if metric not in ("train_acc", "test_acc"):
            raise ValueError(f"On one split only an accuracy has an interval, and not {metric!r}.")
        n_items = table[f"n_{metric.removesuffix('_acc')}"]
        intervals = _with_interval(table[metric] / 100 * n_items, n_items)
        rows = table[["dataset", "features", "method"]].join(intervals)
    if baseline is None:
        return rows
    s.one_of(rows["method"].unique(), baseline, "baseline")
    leads = [
        paired_difference(p[m], p[baseline]) for p, m in zip(pairs, rows["method"], strict=True)
    ]
    return rows.join(pd.DataFrame(leads).mask(rows["method"] == baseline))


def _only(summary: pd.DataFrame, metric: str) -> pd.DataFrame:
    s.one_of(summary["metric"].unique(), metric, "metric")
    rows = summary[summary["metric"] == metric]
    return rows.drop(columns=["metric", "n_runs"]).reset_index(drop=True)


def _by_repeat(runs: pd.DataFrame, condition: pd.Series, metric: str) -> pd.DataFrame:
    """Repeats × methods, under one condition."""
    columns = runs[condition.index]
    is_same = ((columns == condition) | (columns.isna() & condition.isna())).all(axis=1)
    return runs[is_same].pivot(index="repeat", columns="method", values=metric)


def _with_interval(right: pd.Series, n_items: int | pd.Series) -> pd.DataFrame:
    """An accuracy in percent, with Wilson's interval."""
    z = stats.norm.ppf(0.975)
    centre, half_width = right + z**2 / 2, z * np.sqrt(right * (1 - right / n_items) + z**2 / 4)
    low, high = ((centre + side * half_width) / (n_items + z**2) for side in (-1, 1))
    return 100 * pd.DataFrame({"mean": right / n_items, "ci_low": low, "ci_high": high})


def latex_table(
    table: pd.DataFrame,
    metric: str = "test_acc",
    baseline: str | None = None,
    digits: int | None = None,
    **options: Any,
) -> str:
    """`interval_table` as a booktabs table. `options`, such as `caption`, go to pandas."""
    rows = interval_table(table, metric, baseline)
    digits = (1 if metric_range(metric)[1] == 100 else 3) if digits is None else digits

    def cell(mean: float, low: float, high: float, sign: str = "") -> str:
        text = f"{mean:{sign}z.{digits}f}"
        text += "" if np.isnan(low) else rf"\ [{low:z.{digits}f}, {high:z.{digits}f}]"
        return "" if np.isnan(mean) else f"${text}$"

    cells = {metric_label(metric): [*map(cell, rows["mean"], rows["ci_low"], rows["ci_high"])]}
    if baseline is not None:
        leads = rows[["difference", "low", "high"]].to_numpy()
        cells[f"Lead over {baseline}"] = [cell(mean, low, high, "+") for mean, low, high in leads]
        cells["p"] = [*map(_p_value, rows["p_value"])]
    headings = {"features": "Features", **CONDITIONS}
    varying = [key for key in rows if key in headings and rows[key].nunique(dropna=False) > 1]
    names = rows[[*varying, "method"]].astype(object).fillna("default").map(str)
    index = pd.MultiIndex.from_frame(names, names=[*map(headings.get, varying), "Method"])
    style = pd.DataFrame(cells, index).style
    style.format_index(escape="latex").format_index(escape="latex", axis="columns")
    layout = {"column_format": "l" * index.nlevels + "r" * len(cells), "multirow_align": "naive"}
    return style.to_latex(**{"hrules": True, **layout, **options})


def _p_value(p: float) -> str:
    return "" if np.isnan(p) else f"$<{SMALLEST_P}$" if p < SMALLEST_P else f"${p:.3f}$"
