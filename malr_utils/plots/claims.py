"""Figures for the verdicts: our results beside the paper's, and leads with their intervals."""

import pandas as pd
from matplotlib.figure import Figure

from malr_utils.plots.style import BLUE, GREEN, GREY, RED, method_style, new_figure, styled


@styled
def table3_figure(table3: pd.DataFrame) -> Figure:
    """Test accuracy of any methods on each data set's first features, beside the paper's."""
    table = table3[table3["features"] == table3.groupby("dataset")["features"].transform("first")]
    n_panels, height = table["dataset"].nunique(), max(2.9, 0.35 * table["method"].nunique())
    figure, (axes,) = new_figure(1, n_panels, (8, height), sharey=True, squeeze=False)
    for (dataset, rows), ax in zip(table.groupby("dataset", sort=False), axes, strict=True):
        ours, theirs = rows["test_acc"], rows["paper_test_acc"]
        ax.hlines(rows["method"], ours, theirs, color=GREY, linewidth=0.6)
        ax.plot(theirs, rows["method"], "k|", markersize=13, markeredgewidth=1.5, label="The paper")
        for position, (method, accuracy) in enumerate(zip(rows["method"], ours, strict=True)):
            style = method_style(method, position) | {"linestyle": "", "markersize": 6}
            ax.plot([accuracy], [method], **style)
        ax.set(title=dataset.capitalize(), xlabel="Test accuracy (%)")
    axes[0].invert_yaxis()
    figure.suptitle("Table 3: this replication (coloured marks) and the paper (black ticks)")
    return figure


@styled
def leads_figure(leads: pd.DataFrame, title: str) -> Figure:
    """One method's lead over one rival in test accuracy, against p(label), with 95% intervals."""
    leads = leads[leads["metric"] == "test_acc"]
    figure, axes = new_figure(1, 2, (8, 3.2), sharey=True)
    for (simulator, panels), ax in zip(leads.groupby("simulator"), axes, strict=True):
        looks = zip(panels.groupby("dataset"), (BLUE, RED, GREEN), "osv", strict=False)
        for (dataset, line), color, marker in looks:
            ax.plot(line["p_label"], line["difference"], marker=marker, color=color, label=dataset)
            ax.fill_between(
                line["p_label"], line["low"], line["high"], color=color, alpha=0.15, lw=0
            )
        ax.axhline(0, color="black", linewidth=0.8)
        ax.set(title=simulator.capitalize(), xlabel="p(label)")
        ax.legend()
    axes[0].set_ylabel("Lead in test accuracy (points)")
    figure.suptitle(title)
    return figure
