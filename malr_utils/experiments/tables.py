"""Results with their 95% intervals: as DataFrames, and as LaTeX for a manuscript."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from malr_utils.experiments import marks
from malr_utils.experiments import settings as s
from malr_utils.experiments.methods import listed
from malr_utils.experiments.paired import Difference, paired_difference
from malr_utils.results import ROW_NAMES, metric_label, metric_range, varying_names

SMALLEST_P = 0.001
NO_LEAD = Difference(np.nan, np.nan, np.nan, np.nan)
# A [ or * that starts a row would be read as part of the \\ before it. < > | print as ¡ ¿ —.
LATEX_LETTERS = {"[": "{[}", "*": "{*}", "<": "$<$", ">": "$>$", "|": "$|$"}


def interval_table(
    table: pd.DataFrame, metric: str | Iterable[str] = "test_acc", baseline: str | None = None
) -> pd.DataFrame:
    """Each method's mean and interval and, given a `baseline`, its paired lead over that method.

    `table` is from `compare_turk` or `compare_simulated`, or is one part of `right_answers`.
    The result has a row for each `metric`, condition and method.
    """
    if "method" not in table:
        table, metric = _from_right_answers(table)
    if "simulator" in table and "repeat" in table:
        table = table.dropna(subset="test_acc")  # the annotators' own rows
    if baseline is not None:
        s.one_of(table["method"].unique(), baseline, "baseline")
    tables = [_one_metric(table, name, baseline) for name in listed(metric)]
    return pd.concat(tables, ignore_index=True)


def _from_right_answers(right: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """As `compare_turk` would give it, and the one metric that it has."""
    if "part" not in right.attrs:  # pandas drops them when it joins tables in which they differ
        raise ValueError(
            "This is not one part of right_answers for one crowd. For several crowds, pass the "
            "table of compare_turk, which keeps them apart."
        )
    part = right.attrs["part"]
    table = pd.DataFrame({"dataset": right.attrs["dataset"], "method": right.columns})
    table[f"{part}_acc"] = 100 * right.mean().to_numpy()
    table[f"{part}_right"] = [marks.write(row, np.ones(len(row))) for row in right.to_numpy().T]
    return table, f"{part}_acc"


def _one_metric(table: pd.DataFrame, metric: str, baseline: str | None) -> pd.DataFrame:
    if "metric" in table:  # a summary, whose intervals are there already
        s.one_of(table["metric"].unique(), metric, "metric")
        if baseline is not None:
            raise ValueError("A lead needs pairs: pass per_repeat=True to compare_simulated.")
        return table[table["metric"] == metric].drop(columns="n_runs")
    scores = table.select_dtypes("number").dropna(axis=1, how="all")
    s.one_of(scores.filter(regex="^(rmse$|train_|test_|consensus_)").columns, metric, "metric")
    keys, rows = [key for key in ROW_NAMES if key in table], []
    for values, runs in table.dropna(subset=metric).groupby(keys, sort=False, dropna=False):
        fits = dict(list(runs.groupby("method", sort=False)))
        for method, own in fits.items():
            row = dict(zip(keys, values, strict=True)) | {"method": method, "metric": metric}
            row |= _interval(own, metric)
            if baseline is not None:
                has_rival = baseline in fits and method != baseline
                row |= (_lead(own, fits[baseline], metric) if has_rival else NO_LEAD)._asdict()
                row["baseline"] = baseline
            rows.append(row)
    return pd.DataFrame(rows)


def _sample(fits: pd.DataFrame, metric: str) -> tuple[pd.Series, int | None]:
    """One method's results by item, by repeat or by fold; and the number of folds, if any."""
    fits = fits.dropna(axis=1, how="all")  # columns that only other crowds fill
    places = [name for name in ("repeat", "fold") if name in fits]
    sample = fits.set_index([*places, "method"])[metric]
    if sample.index.has_duplicates:
        raise ValueError(
            f"{fits['method'].iloc[0]!r} has two results on {fits['dataset'].iloc[0]!r}. "
            "Give each crowd, and each variant of a method, its own name."
        )
    if (written := re.sub("_acc$", "_right", metric)) != metric and written in fits:
        return marks.read(fits[written].item()), None
    # Folds share most of their training items, so scores on those cannot give an interval.
    if not places or ("fold" in places and not metric.startswith("test_")):
        return pd.Series([sample.mean()]), None
    return sample.droplevel("method"), fits["fold"].nunique() if "fold" in places else None


def _interval(fits: pd.DataFrame, metric: str) -> dict[str, float]:
    sample, n_folds = _sample(fits, metric)
    mean, low, high = fits[metric].mean(), np.nan, np.nan
    n_items = f"n_{metric.removesuffix('_acc')}"
    if sample.dtype == bool:
        low, high = _wilson(sample.mean(), len(sample))
    elif len(sample) > 1:
        _, low, high, _ = paired_difference(sample, 0 * sample, n_folds)
    elif n_items in fits and len(fits) == 1:  # a stored Table 3, which lists no items
        low, high = _wilson(mean / 100, fits[n_items].item())
    low, high = np.clip([low, high], *metric_range(metric))
    return {"mean": mean, "ci_low": low, "ci_high": high}


def _lead(fits: pd.DataFrame, rival_fits: pd.DataFrame, metric: str) -> Difference:
    (sample, n_folds), (rival, _) = _sample(fits, metric), _sample(rival_fits, metric)
    if len(sample) == len(rival) == 1:
        return NO_LEAD._replace(difference=fits[metric].mean() - rival_fits[metric].mean())
    return paired_difference(sample, rival, n_folds)


def _wilson(share: float, n_items: int) -> tuple[float, float]:
    """Wilson's interval for an accuracy, in percent."""
    low, high = stats.binomtest(round(share * n_items), n_items).proportion_ci(method="wilson")
    return 100 * low, 100 * high


def latex_table(
    table: pd.DataFrame,
    metric: str | Iterable[str] = "test_acc",
    baseline: str | None = None,
    digits: int | None = None,
    **options: Any,
) -> str:
    """`interval_table` as a booktabs table, with a column for each metric and the leads in the
    first. `options`, such as `caption`, go to pandas.
    """
    rows = interval_table(table, metric, baseline)
    names = varying_names(rows).assign(Method=rows["method"])
    rows.index = pd.MultiIndex.from_frame(names)
    cells = {}
    for name, own in rows.groupby("metric", sort=False):
        places = (1 if metric_range(name)[1] == 100 else 3) if digits is None else digits
        cells[metric_label(name)] = _cells(own[["mean", "ci_low", "ci_high"]], places)
        if baseline is not None and len(cells) == 1:
            leads = own[["difference", "low", "high"]]
            cells[f"Lead over {baseline}"] = _cells(leads, places, sign="+")
            cells["p"] = own["p_value"].map(_p_value)
    style = pd.DataFrame(cells, rows.index.unique()).fillna("").style
    for axis in "index", "columns":
        style.format_index(_as_text, escape="latex", axis=axis)
    layout = {"column_format": "l" * names.shape[1] + "r" * len(cells), "multirow_align": "naive"}
    return style.to_latex(**{"hrules": True, **layout, **options})


def _cells(intervals: pd.DataFrame, digits: int, sign: str = "") -> pd.Series:
    def cell(mean: float, low: float, high: float) -> str:
        text = f"{mean:{sign}z.{digits}f}"
        text += "" if np.isnan(low) else rf"\ [{low:z.{digits}f}, {high:z.{digits}f}]"
        return "" if np.isnan(mean) else f"${text}$"

    return intervals.apply(lambda row: cell(*row), axis=1)


def _as_text(name: object) -> str:
    return str(name).translate(str.maketrans(LATEX_LETTERS))


def _p_value(p: float) -> str:
    return "" if np.isnan(p) else f"$<{SMALLEST_P}$" if p < SMALLEST_P else f"${p:.3f}$"
