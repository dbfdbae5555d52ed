"""Figures of who wins: on ten real crowds, and on the map of simulated ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from malr_crowd.studies import ten_crowds, win_map
from malr_utils.experiments import settings as s
from malr_utils.plots.style import BLUE, GREY, RED, new_figure, styled

FOREST_RIVALS = ("MVsoft", "Raykar", "Raykar (w/prior)", "Raykar (one number)")
FULL_COLOUR = 12  # points of lead; the few larger ones would wash out the rest


@styled
def forest_figure(folds: pd.DataFrame) -> Figure:
    """MA-LR's lead on each crowd and on average, beside its accuracy and the ceiling."""
    folds = ten_crowds.with_all_answers(folds[folds["variant"] == ten_crowds.PROTOCOL])
    leads = ten_crowds.leads(folds).query("method == @s.AUTHORS").set_index(["baseline", "dataset"])
    accuracy = folds.pivot_table("test_acc", "dataset", "method")
    accuracy = accuracy.iloc[np.argsort(accuracy["Raykar (w/prior)"] - accuracy[s.AUTHORS])]
    accuracy.loc[ten_crowds.MEAN] = accuracy.mean()
    names, y = accuracy.index, np.r_[: len(accuracy) - 1, len(accuracy) - 0.5]

    figure, (*axes, ceiling) = new_figure(1, len(FOREST_RIVALS) + 1, (8, 3.9), sharey=True)
    for ax, rival in zip(axes, FOREST_RIVALS, strict=True):
        ax.sharex(axes[0])  # before drawing, or the limits would be the first panel's
        _draw_leads(ax, leads.loc[rival].loc[names], y)
        ax.set_title(f"Over {rival}".replace(" (", "\n("), size=9)
    ceiling.hlines(y, accuracy[s.AUTHORS], accuracy[s.GOLD], color=GREY, linewidth=0.8)
    ceiling.plot(accuracy[s.AUTHORS], y, "o", color="black")
    ceiling.plot(accuracy[s.GOLD], y, "o", color="black", markerfacecolor="white")
    ceiling.set_title("MA-LR (●) and\ngold labels (○)", size=9)
    ceiling.set_xlabel("Accuracy (%)")
    axes[0].set(yticks=y, yticklabels=names.map(ten_crowds.title), ylim=(y[-1] + 0.7, -0.7))
    figure.suptitle("MA-LR's lead on ten real crowds, with 95% intervals (coloured if clear of 0)")
    return figure


def _draw_leads(ax: Axes, leads: pd.DataFrame, y: np.ndarray) -> None:
    colours = np.select([leads["low"] > 0, leads["high"] < 0], [BLUE, RED], GREY)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.hlines(y, leads["low"], leads["high"], colors=colours.tolist())
    ax.scatter(leads["difference"][:-1], y[:-1], c=colours[:-1], s=14, zorder=3)
    ax.scatter(leads["difference"][-1:], y[-1:], c=colours[-1:], s=18, marker="D", zorder=3)
    ax.set_xlabel("Lead (points)")
    ax.set_xticks([-5, 0, 5])


@styled
def map_figure(runs: pd.DataFrame) -> Figure:
    """A row of panels for each kind of bad annotator, and a column for each rival."""
    leads = win_map.leads(runs)
    n_kinds, n_rivals = leads["kind"].nunique(), leads["rival"].nunique()
    size = 8, 1.4 * n_kinds + 1
    figure, axes = new_figure(n_kinds, n_rivals, size, sharex=True, sharey=True, squeeze=False)
    for (kind, of_kind), row in zip(leads.groupby("kind", sort=False), axes, strict=True):
        for (rival, cells), ax in zip(of_kind.groupby("rival", sort=False), row, strict=True):
            _draw_cells(ax, cells)
            if ax in axes[0]:
                ax.set_title(f"Over {rival}", size=9)
        row[0].set_ylabel(f"{kind.capitalize()}\n\nClasses".replace(" shared", "\nshared"))
    figure.supxlabel("Answers that each annotator gave", size=9)
    figure.suptitle("MA-LR's lead in points: blue if ahead, red if behind, bold if significant")
    return figure


def _draw_cells(ax: Axes, cells: pd.DataFrame) -> None:
    cells = cells.assign(is_clear=(cells["low"] > 0) | (cells["high"] < 0))
    grid = cells.pivot(index="classes", columns="answers_each")
    lead = grid["difference"]
    ax.imshow(lead, cmap="RdBu", vmin=-FULL_COLOUR, vmax=FULL_COLOUR, aspect="auto")
    for (row, column), value in np.ndenumerate(lead):
        style = {
            "color": "white" if abs(value) > 0.6 * FULL_COLOUR else "black",
            "weight": "bold" if grid["is_clear"].iat[row, column] else "normal",
        }
        text = f"{value:+z.1f}".replace("-", "−").replace("+0.0", "0.0")
        ax.text(column, row, text, style, ha="center", va="center")
    ax.set_xticks(range(lead.shape[1]), lead.columns)
    ax.set_yticks(range(lead.shape[0]), lead.index)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
