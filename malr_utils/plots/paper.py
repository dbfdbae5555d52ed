"""The paper's Figures 3, 4 and 5."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from malr_utils.plots.style import BLUE, SKY, method_style, new_figure, styled
from malr_utils.results import CONDITIONS, SWEEPS, metric_label, metric_range

PANEL_WIDTH, NARROWEST_PANEL, PANEL_HEIGHT = 3, 2.1, 2.4  # inches
LETTER_WIDTH, LEGEND_HANDLE, LEGEND_ROW = 0.068, 0.55, 0.19  # inches
FAR_BELOW = 20  # points: a reference line down there would squash the curves, so it is a note
REFERENCE_STYLE: dict[str, dict] = {
    "Gold labels": {"linestyle": "-", "label": "Trained on gold labels"},
    "Commonest class": {"linestyle": (0, (6, 3)), "label": "Always the commonest class"},
}


@styled
def simulation_figure(
    summary: pd.DataFrame,
    repeats: pd.DataFrame | None = None,
    simulator: str | None = None,
    references: pd.DataFrame | None = None,
    *,
    metric: str | Sequence[str] | None = None,
    width: float | None = None,
    x: str | None = None,
) -> Figure:
    """A panel for each data set, crowd and `metric`. Bands are 95% intervals over repeats.

    `repeats` adds the annotators' true accuracies, and `references` its two level lines. `x` is
    the swept column to draw along; by default the one with most values. A figure with a `width`,
    in inches, is for a manuscript, so it leaves its title to the caption.
    """
    if "metric" not in summary:
        raise ValueError("This draws a summary: pass a per_repeat table through `summarise` first.")
    simulators = _chosen(summary, "simulator", simulator)
    metrics = _chosen(summary, "metric", metric)
    summary = summary[summary["simulator"].isin(simulators)]
    x = x or summary.filter(SWEEPS).nunique().idxmax()
    if x not in summary.filter(SWEEPS):
        raise ValueError(f"x must be one of {summary.filter(SWEEPS).columns.tolist()}, not {x!r}.")
    keys = [key for key in CONDITIONS if key in summary and key != x]
    if summary.duplicated([*keys, x, "method", "metric"]).any():
        raise ValueError("A method has two results at one point. Give each variant its own name.")
    varying = [key for key in keys if key == "dataset" or summary[key].nunique(dropna=False) > 1]
    panels, methods = summary.groupby(varying, dropna=False), summary["method"].unique().tolist()
    figure, axes = _grid(len(panels), len(metrics), width)
    for (values, panel), row in zip(panels, axes, strict=True):
        condition = dict(zip(varying, values, strict=True))
        for name, ax in zip(metrics, row, strict=True):
            points = panel[panel["metric"] == name].sort_values(x, kind="stable")
            _draw_curves(ax, points, x, methods)
            if references is not None:
                _draw_levels(
                    ax, _where(references, dataset=condition["dataset"], metric=name), points
                )
            if repeats is not None and name == "train_acc" and x == "p_label":
                crowd = _where(repeats, **condition | {"simulator": panel["simulator"].iloc[0]})
                truth = crowd[crowd["test_acc"].isna()].groupby("method")["train_acc"].mean()
                ax.plot([0.04] * len(truth), truth, "kx", label="An annotator's true accuracy")
            ax.set(xlabel=CONDITIONS[x], ylabel=metric_label(name), title=_title(condition))
    _add_legend(figure)
    if width is None:
        figure.suptitle(f"Annotators simulated by {' and by '.join(simulators)}", wrap=True)
    return figure


def _chosen(summary: pd.DataFrame, column: str, wanted: str | Sequence[str] | None) -> list[str]:
    present = summary[column].unique().tolist()
    chosen = [wanted] if isinstance(wanted, str) else list(wanted or present)
    if not set(chosen) <= set(present):
        raise ValueError(f"Unknown {column} {wanted!r}: this table has {present}.")
    return chosen


def _where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    for column, value in values.items():
        table = table[table[column].isna() if pd.isna(value) else table[column] == value]
    return table


def _title(condition: dict) -> str:
    named = [str(condition[key]) for key in ("dataset", "simulator") if key in condition]
    others = [
        textwrap.shorten(f"{CONDITIONS[key]}: {'default' if pd.isna(value) else value}", 34)
        for key, value in condition.items()
        if key not in ("dataset", "simulator")
    ]
    return "\n".join([", ".join(named), *others])


def _grid(n_panels: int, n_metrics: int, width: float | None) -> tuple[Figure, np.ndarray]:
    """Panels × metrics of axes. They stand in rows of that shape where the width allows."""
    n_axes = n_panels * n_metrics
    columns = n_metrics if n_metrics > 1 else min(n_panels, 3)
    width = width or max(PANEL_WIDTH * columns, 4.5)
    columns = min(columns, max(1, int(width / NARROWEST_PANEL)))
    rows = math.ceil(n_axes / columns)
    height = min(PANEL_HEIGHT, 0.8 * width / columns + 0.2) * rows
    figure, axes = new_figure(rows, columns, (width, height), squeeze=False)
    for spare in axes.flat[n_axes:]:
        spare.remove()
    return figure, axes.flat[:n_axes].reshape(n_panels, n_metrics)


def _draw_curves(ax: Axes, points: pd.DataFrame, x: str, methods: list[str]) -> None:
    for method, line in points.groupby("method", sort=False):
        style = method_style(str(method), methods.index(str(method)))
        ax.plot(line[x], line["mean"], label=method, **style)
        band = line[["ci_low", "ci_high"]].clip(*metric_range(line["metric"].iloc[0]))
        ax.fill_between(line[x], *band.T.to_numpy(), color=style["color"], alpha=0.15, linewidth=0)
    ax.grid(axis="y", linewidth=0.4, alpha=0.5)
    if x == "p_label":
        ax.set_xlim(0, 1.04)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def _draw_levels(ax: Axes, levels: pd.DataFrame, points: pd.DataFrame) -> None:
    means = levels.groupby(["method", "metric"], sort=False)["mean"].mean()
    for (name, metric), level in means.items():
        if metric == "test_acc" and level < points["mean"].min() - FAR_BELOW:
            ax.text(0.98, 0.02, f"↓ {name}: {level:.0f}%", ha="right", transform=ax.transAxes)
        else:
            ax.axhline(level, color="k", lw=0.8, zorder=1, **REFERENCE_STYLE[name])


def _add_legend(figure: Figure) -> None:
    """Below the panels, in as many columns as fit. The figure grows to make room."""
    lines = {str(line.get_label()): line for ax in figure.axes for line in ax.lines}
    entry_width = LEGEND_HANDLE + LETTER_WIDTH * max(map(len, lines))
    columns = max(1, int(figure.get_figwidth() / entry_width))
    options = {"ncols": columns, "handlelength": 2.8, "columnspacing": 1}
    figure.legend(lines.values(), lines, loc="outside lower center", **options)
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW * (2 + len(lines) // columns))


@styled
def workers_figure(workers: pd.DataFrame, *, width: float = 8) -> Figure:
    """Boxplots of the workers' numbers of answers and accuracies, with each worker as a dot."""
    figure, axes = new_figure(2, 2, (width, 3.6), sharex="col")
    columns = {"n_answers": "(a) Answers per worker (log scale)", "accuracy": "(b) Accuracy (%)"}
    for (dataset, crowd), row in zip(workers.groupby("dataset", sort=False), axes, strict=True):
        heights = 0.8 + 0.4 * (pd.RangeIndex(len(crowd)) * 0.618 % 1)  # spread without chance
        for (column, label), ax in zip(columns.items(), row, strict=True):
            ax.scatter(crowd[column], heights, s=8, color=SKY, linewidths=0)
            median = {"color": BLUE, "linewidth": 2}
            ax.boxplot(
                crowd[column],
                orientation="horizontal",
                widths=0.6,
                showfliers=False,
                medianprops=median,
            )
            ax.set(yticks=[], xlabel=label, title=f"{dataset.capitalize()}, {len(crowd)} workers")
            ax.spines["left"].set_visible(False)
            ax.tick_params(labelbottom=True)
    axes[0, 0].set_xscale("log")
    axes[0, 0].xaxis.set_major_formatter("{x:,.0f}")
    axes[0, 1].set_xlim(0, 102)
    return figure
