"""Figures for the verdicts: Table 3, leads with their intervals, and the specification curve."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from malr_utils.plots.style import BLUE, GREY, RED, method_style, new_figure, styled
from malr_utils.results import metric_label

OUTCOME_STYLE = {"supports": (BLUE, "o"), "open": (GREY, "s"), "contradicts": (RED, "X")}
TRAIN, TEST, HELD_OUT = "Train accuracy", "Test accuracy", "Cross-validated"
OFF_SCALE = 10  # points below all our accuracies: drawn to scale, such a value would hide the rest


@styled
def table3_figure(table3: pd.DataFrame, metric: str = "test_acc", width: float = 8) -> Figure:
    """Any methods on each data set's first features, beside the paper's. `width` is in inches."""
    table = table3[table3["features"] == table3.groupby("dataset")["features"].transform("first")]
    if table.duplicated(["dataset", "method"]).any():
        raise ValueError("A method has several results on one crowd: use interval_figure.")
    methods = table["method"].unique().tolist()
    n_panels, height = table["dataset"].nunique(), max(2.9, 0.35 * len(methods))
    figure, (axes,) = new_figure(1, n_panels, (width, height), sharey=True, squeeze=False)
    for (dataset, rows), ax in zip(table.groupby("dataset", sort=False), axes, strict=True):
        ours, theirs = rows[metric], rows.reindex(columns=[f"paper_{metric}"]).squeeze(axis=1)
        is_off_scale = theirs < ours.min() - OFF_SCALE
        shown = theirs.mask(is_off_scale)
        ax.hlines(rows["method"], ours, shown.fillna(ours), color=GREY, linewidth=0.6)
        ax.plot(shown, rows["method"], "k|", markersize=13, markeredgewidth=1.5)
        for method, accuracy in zip(rows["method"], ours, strict=True):
            style = method_style(method, methods.index(method)) | {"linestyle": "", "markersize": 6}
            ax.plot([accuracy], [method], **style)
        for method, accuracy in theirs.set_axis(rows["method"])[is_off_scale.to_numpy()].items():
            note = f"← paper: {accuracy:.1f}\n    (off the scale)"
            ax.text(0.01, method, note, transform=ax.get_yaxis_transform(), va="center", size=8)
        ax.set(title=dataset[:1].upper() + dataset[1:], xlabel=metric_label(metric))
        ax.margins(0.15, 0.1)
    axes[0].invert_yaxis()
    if table.filter([f"paper_{metric}"]).notna().any(axis=None):
        figure.suptitle("Table 3: this replication (coloured marks) and the paper (black ticks)")
    return figure


@styled
def comparisons_figure(
    table: pd.DataFrame, by: list[str], title: str, xlabel: str, margin: float = 0
) -> Figure:
    """Each comparison's 95% interval, in a row named by the columns `by`, and what it says."""
    titles = table["metric"].map({"train_acc": TRAIN, "test_acc": TEST})
    if "split" in table:
        titles = titles.mask(table["split"] == "cross-validation", HELD_OUT)
    table = table.assign(row=table[by].astype(str).agg(", ".join, axis=1))
    rows = pd.Index(table["row"].unique())
    names = [name for name in (TRAIN, TEST, HELD_OUT) if name in set(titles)]
    size = (8, 1.5 + 0.24 * len(rows))
    figure, (axes,) = new_figure(1, len(names), size, sharex=True, sharey=True, squeeze=False)
    for ax, name in zip(axes, names, strict=True):
        panel = table[titles == name]
        for outcome, (color, marker) in OUTCOME_STYLE.items():
            these = panel[outcomes(panel) == outcome]
            y, count = rows.get_indexer(these["row"]), (outcomes(table) == outcome).sum()
            ax.hlines(y, these["low"], these["high"], color=color)
            ax.plot(these["difference"], y, marker, color=color, label=f"{outcome} ({count})")
        if "paper" in panel:
            ax.plot(panel["paper"], rows.get_indexer(panel["row"]), "k|", ms=9, label="the paper")
        ax.axvline(0, color="black", linewidth=0.8)
        ax.axvspan(-margin, 0, color=GREY, alpha=0.15, linewidth=0)
        ax.set(title=name, xlabel=xlabel)
    axes[0].set(yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.5, -0.5))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(title)
    return figure


def outcomes(table: pd.DataFrame) -> pd.Series:
    """Each comparison's outcome in a word."""
    words = table["supports"].map({True: "supports", False: "open"})
    return words.mask(table["contradicts"], "contradicts").rename("outcome")


@styled
def specification_figure(leads: pd.DataFrame, shifts: pd.DataFrame, ringed: list[str]) -> Figure:
    """After Simonsohn, Simmons and Nelson (2020). Above: MA-LR's lead in each specification,
    lowest first. Below: how far each change moves it, on average and at the extremes.
    """
    changes = shifts.groupby("dataset")["change"].nunique()[leads.index.unique("dataset")]
    heights = [height for n in changes for height in (1.1, 0.15 * (n + 1))]
    size = (9, sum(heights) + 1.3 * len(changes) + 0.3)
    figure, axes = new_figure(
        len(heights), leads.shape[1], size, height_ratios=heights, sharey="row"
    )
    for dataset, curves, boards in zip(changes.index, axes[::2], axes[1::2], strict=True):
        own = shifts[shifts["dataset"] == dataset].groupby("change", sort=False)
        for rival, curve, board in zip(leads, curves, boards, strict=True):
            lead = leads.loc[dataset, rival].sort_values(kind="stable")
            _draw_curve(curve, lead.to_numpy(), lead.index.isin(ringed))
            curve.set_title(f"Over {rival}\nahead in {(lead > 0).sum()} of {len(lead)}", size=9)
            board.sharex(boards[0])
            _draw_shifts(board, own[rival].agg(["mean", "min", "max"]))
        curves[0].set_ylabel(f"{dataset.capitalize()}:\nlead (points)")
    figure.suptitle(
        "MA-LR's lead in test accuracy under each reading of the paper (ring: Table 3's)"
    )
    return figure


def _draw_curve(ax: Axes, lead: np.ndarray, is_ringed: np.ndarray) -> None:
    x = np.arange(len(lead))
    ax.axhline(0, color="black", linewidth=0.8)
    ax.scatter(x, lead, c=_by_sign(lead), s=np.clip(400 / len(lead), 4, 20), linewidths=0)
    ax.plot(x[is_ringed], lead[is_ringed], "ko", markersize=9, fillstyle="none")
    ax.set(xticks=[], xlabel="Readings, sorted")
    ax.margins(0.06, 0.12)
    ax.spines["bottom"].set_visible(False)


def _draw_shifts(ax: Axes, shifts: pd.DataFrame) -> None:
    y = np.arange(len(shifts))
    ax.axvline(0, color="black", linewidth=0.8)
    ax.hlines(y, shifts["min"], shifts["max"], color=GREY, linewidth=0.8)
    ax.scatter(shifts["mean"], y, c=_by_sign(shifts["mean"].to_numpy()), s=16, zorder=3)
    ax.set_yticks(y, shifts.index, size=8)
    ax.set(ylim=(len(y) - 0.4, -0.6), xlabel="Shift in the lead (points)")


def _by_sign(values: np.ndarray) -> np.ndarray:
    return np.select([values > 0, values < 0], [BLUE, RED], GREY)
