"""Each annotator's region of expertise, and what knowing it gains."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from malr_utils.plots.style import BLUE, ORANGE, RED, new_figure, styled

METRICS = {"consensus_acc": "Labels of the training items", "test_acc": "Classifier, on test items"}
UPDATES = {"paper": ("π by equation 16", ORANGE, "D", -0.15), "em": ("Exact EM", BLUE, "o", 0.15)}


@styled
def regions_figure(
    X: np.ndarray,
    wrong: np.ndarray,
    reliability: Callable[[np.ndarray], np.ndarray],
    titles: Sequence[str],
) -> Figure:
    """π over two features, a panel for each annotator, under the items that they got `wrong`."""
    figure, axes = new_figure(1, len(titles), (9, 2.6), sharex=True, sharey=True)
    east, north = np.meshgrid(*(np.linspace(column.min(), column.max(), 80) for column in X.T))
    pi = reliability(np.column_stack([east.ravel(), north.ravel()]))
    for r, (title, ax) in enumerate(zip(titles, axes, strict=True)):
        shades = ax.pcolormesh(east, north, pi[:, r].reshape(80, 80), cmap="Blues", vmin=0, vmax=1)
        ax.scatter(*X[wrong[:, r]].T, s=10, marker="x", color=RED, linewidths=0.7)
        ax.set(title=title, xlabel="Feature 1")
    axes[0].set_ylabel("Feature 2")
    figure.colorbar(shades, ax=axes, label="π")
    return figure


@styled
def gains_figure(table: pd.DataFrame) -> Figure:
    """LocalMALR's gain over MA-LR on each crowd and data set, with 95% intervals."""
    row, names = pd.factorize(table["crowd"] + ": " + table["dataset"])
    figure, axes = new_figure(1, 2, (8, 4), sharex=True, sharey=True)
    for (metric, title), ax in zip(METRICS.items(), axes, strict=True):
        ax.axvline(0, color="black", linewidth=0.8)
        for update, (label, color, marker, offset) in UPDATES.items():
            shown = (table["metric"] == metric) & (table["pi_update"] == update)
            rows, heights = table[shown], row[shown] + offset
            ax.hlines(heights, rows["low"], rows["high"], color=color)
            ax.plot(rows["gain"], heights, marker, color=color, label=label)
        ax.set(title=title, xlabel="Gain in accuracy over MA-LR (points)")
    axes[0].set_yticks(range(len(names)), names)
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
