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

REFERENCE = "as in Table 3"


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
def specification_figure(leads: pd.DataFrame, choices: pd.DataFrame) -> Figure:
    """After Simonsohn, Simmons and Nelson (2020). Above: MA-LR's lead in each specification,
    lowest first. Below: what each one chose.
    """
    made = {
        dataset: rows.loc[:, rows.any()]
        for dataset, rows in choices.drop(columns=REFERENCE).groupby(level=0, sort=False)
    }
    heights = [height for rows in made.values() for height in (1.4, 0.14 * rows.shape[1])]
    size = (9, sum(heights) + 1.5)
    figure, axes = new_figure(
        len(heights), leads.shape[1], size, height_ratios=heights, sharey="row"
    )
    for (dataset, chosen), curves, boards in zip(made.items(), axes[::2], axes[1::2], strict=True):
        for rival, curve, board in zip(leads, curves, boards, strict=True):
            lead = leads.loc[chosen.index, rival].sort_values(kind="stable")
            _draw_curve(curve, lead.to_numpy(), choices.loc[lead.index, REFERENCE].to_numpy())
            _draw_choices(board, chosen.loc[lead.index])
            curve.set_title(f"Over {rival}\nahead in {(lead > 0).sum()} of {len(lead)}", size=9)
        curves[0].set_ylabel(f"{dataset.capitalize()}:\nlead (points)")
    figure.suptitle(
        "MA-LR's lead in test accuracy under each reading of the paper (ring: Table 3's)"
    )
    return figure


def _draw_curve(ax: Axes, lead: np.ndarray, is_reference: np.ndarray) -> None:
    x = np.arange(len(lead))
    colors = np.select([lead > 0, lead < 0], [BLUE, RED], GREY)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.scatter(x, lead, c=colors, s=np.clip(400 / len(lead), 4, 20), linewidths=0)
    ax.plot(x[is_reference], lead[is_reference], "ko", markersize=9, fillstyle="none")
    ax.set(xticks=[], xlim=_limits(len(lead)))
    ax.margins(y=0.12)
    ax.spines["bottom"].set_visible(False)


def _draw_choices(ax: Axes, chosen: pd.DataFrame) -> None:
    x, y = np.nonzero(chosen.to_numpy())
    ax.scatter(x, y, marker="|", c=GREY, s=22, linewidths=np.clip(120 / len(chosen), 0.7, 4))
    ax.set_yticks(range(chosen.shape[1]), chosen.columns, size=8)
    ax.set(xticks=[], xlim=_limits(len(chosen)), ylim=(chosen.shape[1] - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _limits(n_specifications: int) -> tuple[float, float]:
    pad = 0.5 + 0.03 * n_specifications
    return -pad, n_specifications - 1 + pad
