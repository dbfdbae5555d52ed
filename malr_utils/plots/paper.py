"""The paper's Figures 3, 4 and 5."""

import pandas as pd
from matplotlib.figure import Figure

from malr_utils.plots.style import BLUE, SKY, method_style, new_figure, styled

METRIC_LABELS = {
    "rmse": "Annotator RMSE (points)",
    "train_acc": "Train accuracy (%)",
    "test_acc": "Test accuracy (%)",
}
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
) -> Figure:
    """A row per data set, for one simulator or all. Bands are 95% intervals over repeats.

    `repeats` adds the annotators' true accuracies, and `references` its two level lines.
    """
    if "metric" not in summary:
        raise ValueError("This draws a summary: pass a per_repeat table through `summarise` first.")
    simulators = summary["simulator"].unique().tolist()
    if simulator not in (None, *simulators):
        raise ValueError(f"Unknown simulator {simulator!r}: this table has {simulators}.")
    simulators = [simulator] if simulator else simulators
    summary = summary[summary["simulator"].isin(simulators)]
    methods, panels = summary["method"].unique().tolist(), summary.groupby(["simulator", "dataset"])
    figure, axes = new_figure(len(panels), 3, (9, 0.9 + 2.4 * len(panels)), squeeze=False)
    for ((crowd, dataset), panel), row in zip(panels, axes, strict=True):
        title = dataset if len(simulators) == 1 else f"{dataset}, {crowd}"
        for (metric, label), ax in zip(METRIC_LABELS.items(), row, strict=True):
            points = panel[panel["metric"] == metric].sort_values("p_label", kind="stable")
            for method, line in points.groupby("method", sort=False):
                style = method_style(method, methods.index(method))
                ax.plot(line["p_label"], line["mean"], label=method, **style)
                band = line["p_label"], line["ci_low"].clip(0), line["ci_high"].clip(0, 100)
                ax.fill_between(*band, color=style["color"], alpha=0.18, linewidth=0)
            if references is not None:
                levels = references.query("dataset == @dataset and metric == @metric")
                for name, level in levels.groupby("method", sort=False)["mean"].mean().items():
                    if metric == "test_acc" and level < points["mean"].min() - FAR_BELOW:
                        note = f"↓ {name}: {level:.0f}%"
                        ax.text(0.98, 0.02, note, ha="right", transform=ax.transAxes)
                    else:
                        ax.axhline(level, color="k", lw=0.8, zorder=1, **REFERENCE_STYLE[name])
            ax.set(xlabel="p(label)", ylabel=label, title=title, xlim=(0, 1.04))
            ax.grid(axis="y", linewidth=0.4, alpha=0.5)
        if repeats is not None:
            rows = repeats.query("dataset == @dataset and simulator == @crowd and test_acc.isna()")
            truth = rows.groupby("method")["train_acc"].mean()
            row[1].plot([0.04] * len(truth), truth, "kx", label="An annotator's true accuracy")
    legend = {line.get_label(): line for ax in axes[:, 1] for line in ax.lines}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4)
    figure.suptitle(f"Annotators simulated by {' and by '.join(simulators)}")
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
