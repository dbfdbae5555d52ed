"""Figures for notebooks 9 to 13."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from malr_utils.experiments.paired import mean_interval
from malr_utils.plots.style import BLUE, GREY, ORANGE, RED, new_figure, styled

ADVICE_STYLE = {"keep": (BLUE, "o"), "review": (ORANGE, "s"), "drop": (RED, "v")}

METRICS = {"consensus_acc": "Labels of the training items", "test_acc": "Classifier, on test items"}
UPDATES = {"paper": ("π by equation 16", ORANGE, "D", -0.15), "em": ("Exact EM", BLUE, "o", 0.15)}

STRATEGIES = {"evenly": (GREY, "s"), "where in doubt": (ORANGE, "D"), "the plan": (BLUE, "o")}

MEASURE_NAMES = {
    "raw_agreement": "F1 with O counted (raw agreement)",
    "kappa_all": "κ, all tokens",
    "f1_tokens": "F1 without O, by token",
    "f1_spans": "F1 without O, by span",
    "kappa_annotated": "κ, annotated tokens",
}


@styled
def annotators_figure(annotators: pd.DataFrame) -> Figure:
    """Each annotator's accuracy and 95% interval, against their number of answers."""
    figure, ax = new_figure(size=(7, 3.4))
    for advice, rows in annotators.dropna(subset="accuracy").groupby("advice"):
        color, marker = ADVICE_STYLE[advice]
        ax.vlines(
            rows["n_answers"], rows["low"], rows["high"], color=color, linewidth=0.7, alpha=0.6
        )
        ax.plot(rows["n_answers"], rows["accuracy"], marker, color=color, label=advice)
    ax.set(
        xscale="log",
        xlabel="Answers given (log scale)",
        ylabel="Estimated accuracy",
        ylim=(0, 1.02),
    )
    ax.xaxis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside upper center", ncols=len(ADVICE_STYLE))
    return figure


@styled
def confusion_figure(matrices: dict[str, np.ndarray], classes: np.ndarray) -> Figure:
    """Confusion matrices side by side, under their titles."""
    figure, axes = new_figure(1, len(matrices), (8, 3.8), sharey=True, squeeze=False)
    for (title, matrix), ax in zip(matrices.items(), axes[0], strict=True):
        image = ax.imshow(matrix, vmin=0, vmax=1, cmap="Blues")
        ax.set_xticks(range(len(classes)), classes, rotation=90, parse_math=False)
        ax.set_yticks(range(len(classes)), classes, parse_math=False)
        ax.set_title(title, parse_math=False)
        ax.set_xlabel("Answer")
    axes[0, 0].set_ylabel("Estimated true class")
    figure.colorbar(image, ax=axes, label="Probability", shrink=0.8)
    return figure


@styled
def calibration_figure(bins: pd.DataFrame) -> Figure:
    """The share of right labels against their confidence, from columns of those names."""
    figure, ax = new_figure(size=(4.4, 3.4))
    ax.plot([0.4, 1], [0.4, 1], color=GREY, linestyle=":", label="Perfect calibration")
    ax.plot(bins["confidence"], bins["right"], "o-", label="Each dot: a fifth of the items")
    ax.set(xlabel="Mean confidence", ylabel="Share of labels that match gold")
    ax.legend()
    return figure


@styled
def plot_scores(table: pd.DataFrame) -> Figure:
    """The consensus and test F1 of `results/sequences.csv`, side by side."""
    figure, axes = new_figure(1, 2, size=(8.5, 2.9), sharex=True, sharey=True)
    panels = {"consensus_f1": "Consensus on the training set", "test_f1": "Tagger on the test set"}
    for axis, (column, title) in zip(axes, panels.items(), strict=True):
        bars = axis.barh(table["method"], table[column], color=BLUE, height=0.6)
        axis.bar_label(bars, fmt="%.1f", padding=2)
        axis.set(title=title, xlabel="Exact-span F1 (%)", xlim=(0, 100))
    axes[0].invert_yaxis()
    return figure


@styled
def plot_gamma(gamma: pd.DataFrame, n_tags: int) -> Figure:
    """Each tagged sentence's log-probability under the CRF, against that of a uniform guess."""
    figure, axis = new_figure()
    for reliable, color, marker, name in (True, BLUE, ".", "γ > ½"), (False, ORANGE, "x", "γ ≤ ½"):
        rows = gamma[(gamma["gamma"] > 0.5) == reliable]
        axis.plot(rows["length"], rows["log_p"], marker, color=color, alpha=0.6, label=name)
    length = np.array([0, gamma["length"].max()])
    axis.plot(length, -length * np.log(n_tags), "--", color=GREY, label="a guess: −T log K")
    axis.set(xlabel="Sentence length T", ylabel="log p(a worker's tags) under the CRF")
    axis.legend(loc="lower left")
    return figure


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


@styled
def labels_figure(table: pd.DataFrame) -> Figure:
    """A panel for each crowd of `for_labels`, with 95% intervals over the orders."""
    figure, axes = new_figure(2, 3, (8, 4.6), sharex=True)
    for (name, crowd), ax in zip(table.groupby("dataset"), axes.flat, strict=False):
        runs = crowd.pivot(index="order", columns=["strategy", "per_item"], values="consensus_acc")
        start = runs["evenly"].iloc[:, :1]  # which the strategies share
        for strategy, (color, marker) in STRATEGIES.items():
            curve = mean_interval(runs[strategy].combine_first(start)).sort_index()
            ax.fill_between(curve.index, curve["low"], curve["high"], color=color, alpha=0.2, lw=0)
            ax.plot(curve["mean"], color=color, marker=marker, label=strategy)
        ax.set(title=name, xticks=runs["evenly"].columns)
    figure.supylabel("Labels that are right (%)", fontsize="medium")
    axes[1, 1].set_xlabel("Answers an item, on average")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


@styled
def classifier_figure(table: pd.DataFrame) -> Figure:
    """Each strategy of `for_classifier`: a dot for each order, and the mean's 95% interval."""
    runs = table.pivot(index="order", columns="strategy", values="test_acc")
    figure, ax = new_figure(size=(6, 2.4))
    for row, (strategy, (mean, low, high)) in enumerate(mean_interval(runs).iterrows()):
        ax.plot(runs[strategy], [row + 0.25] * len(runs), ".", color=GREY, alpha=0.5)
        ax.errorbar(mean, row, xerr=[[mean - low], [high - mean]], fmt="o", color=BLUE)
    ax.set_yticks(range(runs.shape[1]), runs.columns)
    ax.set_xlabel("MA-LR's test accuracy (%)")
    ax.invert_yaxis()
    return figure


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
    for (measure, name), marker in zip(MEASURE_NAMES.items(), "osD^v", strict=True):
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
