"""The paper's Figures 3, 4 and 5."""

import pandas as pd
from matplotlib.figure import Figure

from malr_utils.plots.style import BLUE, METHOD_STYLE, SKY, new_figure, styled

METRIC_LABELS = {
    "rmse": "Annotator-accuracy RMSE (points)",
    "train_acc": "Train accuracy (%)",
    "test_acc": "Test accuracy (%)",
}


@styled
def simulation_figure(summary: pd.DataFrame, repeats: pd.DataFrame, simulator: str) -> Figure:
    """A row per data set. Bands are 95% intervals over repeats."""
    summary, repeats = (table[table["simulator"] == simulator] for table in (summary, repeats))
    datasets = sorted(summary["dataset"].unique())
    figure, axes = new_figure(len(datasets), 3, (9, 0.7 + 2.4 * len(datasets)), squeeze=False)
    for dataset, row in zip(datasets, axes, strict=True):
        for (metric, label), ax in zip(METRIC_LABELS.items(), row, strict=True):
            panel = summary[(summary["dataset"] == dataset) & (summary["metric"] == metric)]
            for method, line in panel.groupby("method", sort=False):
                style = METHOD_STYLE[method]
                ax.plot(line["p_label"], line["mean"], label=method, **style)
                band = line["p_label"], line["ci_low"], line["ci_high"]
                ax.fill_between(*band, color=style["color"], alpha=0.18, linewidth=0)
            ax.set(xlabel="p(label)", ylabel=label, title=dataset, xlim=(0, 1.04))
            ax.grid(axis="y", linewidth=0.4, alpha=0.5)
        annotators = repeats[(repeats["dataset"] == dataset) & repeats["test_acc"].isna()]
        truth = annotators.groupby("method")["train_acc"].mean()
        row[1].plot([0.04] * len(truth), truth, "kx", label="An annotator's true accuracy")
    figure.legend(*axes[0, 1].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.suptitle(f"Five annotators simulated by {simulator}")
    return figure


@styled
def workers_figure(workers: pd.DataFrame) -> Figure:
    """Boxplots of the workers' numbers of answers and accuracies, with each worker as a dot."""
    figure, axes = new_figure(2, 2, (8, 3.6), sharex="col")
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
