"""Figures for agreement on tags and on ratings."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from malr_utils.plots.style import new_figure, styled

NAMES = {
    "raw_agreement": "F1 with O counted (raw agreement)",
    "kappa_all": "κ, all tokens",
    "f1_tokens": "F1 without O, by token",
    "f1_spans": "F1 without O, by span",
    "kappa_annotated": "κ, annotated tokens",
}


@styled
def plot_pair_matrix(matrix: pd.DataFrame, title: str) -> Figure:
    figure, axis = new_figure(size=(4.6, 3.8))
    image = axis.imshow(matrix, cmap="Blues")
    for (row, column), value in np.ndenumerate(matrix.to_numpy()):
        if np.isfinite(value):
            color = "white" if image.norm(value) > 0.6 else "black"
            axis.text(column, row, f"{value:.2f}", ha="center", va="center", color=color)
    axis.set_xticks(range(len(matrix)), matrix.columns)
    axis.set_yticks(range(len(matrix)), matrix.index)
    axis.set_title(title)
    return figure


@styled
def plot_padding(table: pd.DataFrame) -> Figure:
    """One line per measure, against the number of O tokens in the index."""
    figure, axis = new_figure()
    for (measure, name), marker in zip(NAMES.items(), "osD^v", strict=True):
        axis.plot(table.index, table[measure], marker=marker, label=name)
    axis.set(xlabel="Tokens that everyone left as O", ylabel="Mean over pairs", xscale="log")
    figure.legend(loc="outside right center")
    return figure


@styled
def plot_levels(table: pd.DataFrame) -> Figure:
    """One line per column of α, against the number of grades on the scale in the index."""
    figure, axis = new_figure()
    for level, marker in zip(table, "osD", strict=False):
        axis.plot(table.index, table[level], marker=marker, label=level)
    axis.set(xlabel="Grades on the scale (log scale)", ylabel="Krippendorff's α", xscale="log")
    axis.set_ylim(0, 1)
    axis.set_xticks(table.index, table.index)
    axis.minorticks_off()
    figure.legend(loc="outside right center")
    return figure
