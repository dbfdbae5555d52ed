"""Figures for the notebooks that teach the models and the text features."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, Rectangle

from malr_utils.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, new_figure, styled

CLASS_COLOURS, MARKERS = (BLUE, ORANGE, GREEN), "os^"
Predict = Callable[[np.ndarray], np.ndarray]


@styled
def plate_diagrams() -> Figure:
    """The paper's Figures 1 and 2, drawn from equations 1 and 4."""
    figure, (left, right) = new_figure(1, 2, (8, 3.3))
    shared = {"x": ("$x_i$", 1, 1.2, "seen"), "w": ("$w$", 2.6, 4.1, "parameter")}
    shared["answer"] = "$y_i^r$", 4.4, 1.2, "seen"
    truth = {"y": ("$y_i$", 2.6, 1.2, "latent"), "table": ("$K × K$ table", 4.4, 4.1, "parameter")}
    _plates(left, shared | truth, ["x y", "w y", "y answer", "table answer"])
    coin = {"z": ("$z_i^r$", 4.4, 2.55, "latent"), "pi": (r"$\pi_r$", 4.4, 4.1, "parameter")}
    _plates(right, shared | coin, ["x answer", "w answer", "z answer", "pi z"])
    left.set_title("Figure 1: the true label is latent")
    right.set_title("Figure 2: reliability is latent (MA-LR)")
    return figure


def _plates(ax: Axes, nodes: dict[str, tuple[str, float, float, str]], edges: list[str]) -> None:
    patches = {}
    for name, (text, x, y, kind) in nodes.items():
        if kind == "parameter":
            patches[name] = ax.add_patch(Circle((x, y), 0.07, color="black"))
            ax.text(x, y + 0.2, text, ha="center", fontsize=11)
        else:
            colour = "lightgrey" if kind == "seen" else "white"
            patches[name] = ax.add_patch(Circle((x, y), 0.4, facecolor=colour, edgecolor="black"))
            ax.text(x, y, text, ha="center", va="center", fontsize=13)
    for tail, head in map(str.split, edges):
        arrow = FancyArrowPatch(nodes[tail][1:3], nodes[head][1:3], arrowstyle="-|>", color="k")
        arrow.set(patchA=patches[tail], patchB=patches[head], mutation_scale=12)
        ax.add_patch(arrow)
    for corner, width, height, text in (
        ((0.3, 0.55), 5.5, 2.7, "$N$ items"),
        ((3.5, 0), 1.9, 4.8, "$R$ annotators"),
    ):
        ax.add_patch(Rectangle(corner, width, height, fill=False, edgecolor=GREY))
        top = height - 0.35 if width > height else 0.15
        ax.text(corner[0] + 0.12, corner[1] + top, text, color=GREY, fontsize=8)
    ax.set(xlim=(0, 6), ylim=(-0.1, 4.9), aspect="equal")
    ax.axis("off")


def _regions(ax: Axes, X: np.ndarray, predict: Predict) -> None:
    sides = np.linspace(X.min(axis=0) - 0.3, X.max(axis=0) + 0.3, 200).T
    grid = np.meshgrid(*sides)
    classes = predict(np.column_stack([side.ravel() for side in grid])).reshape(200, 200)
    ax.pcolormesh(*grid, classes, cmap=ListedColormap(CLASS_COLOURS), vmin=0, vmax=2, alpha=0.13)
    ax.set(xticks=[], yticks=[], xlabel="Feature 1")


def _points(ax: Axes, X: np.ndarray, labels: np.ndarray, size: np.ndarray) -> None:
    for k in np.unique(labels).astype(int):
        across, up = X[labels == k, :2].T
        ax.scatter(across, up, size[labels == k], color=CLASS_COLOURS[k], marker=MARKERS[k], lw=0)


@styled
def answers_figure(X: np.ndarray, Y: np.ndarray, titles: Sequence[str]) -> Figure:
    """One panel per annotator: the items that they answered, coloured by their answer."""
    figure, axes = new_figure(1, len(titles), (9, 2.1), sharex=True, sharey=True)
    for ax, column, title in zip(axes, Y.T, titles, strict=True):
        given = ~np.isnan(column)
        _points(ax, X[given], column[given], np.full(given.sum(), 14))
        ax.set(title=title, xticks=[], yticks=[], xlabel="Feature 1")
    axes[0].set_ylabel("Feature 2")
    return figure


@styled
def rounds_figure(X: np.ndarray, label: np.ndarray, rounds: dict[int, tuple]) -> Figure:
    """A column per round, from (predict, γ, π). `X` and `label` have one row per answer."""
    size = min(9, 3.2 * len(rounds)), 4
    figure, axes = new_figure(2, len(rounds), size, sharey="row", height_ratios=[2, 1])
    for (number, (predict, gamma, pi)), (top, bottom) in zip(rounds.items(), axes.T, strict=True):
        _regions(top, X, predict)
        _points(top, X, label, 1 + 22 * gamma)
        top.set_title(f"After round {number}" if number else "At the start")
        bottom.bar(range(len(pi)), pi, color=GREY)
        bottom.set(xticks=range(len(pi)), xlabel="Annotator", ylim=(0, 1))
    axes[0, 0].set_ylabel("Feature 2")
    axes[1, 0].set_ylabel("π")
    return figure


@styled
def boundaries_figure(X: np.ndarray, truth: np.ndarray, models: dict[str, Predict]) -> Figure:
    """Each model's regions, under the items coloured by their true class."""
    figure, axes = new_figure(1, len(models), (9, 2.8), sharey=True)
    for ax, (title, predict) in zip(axes, models.items(), strict=True):
        _regions(ax, X, predict)
        _points(ax, X, truth, np.full(len(X), 7))
        ax.set_title(title)
    axes[0].set_ylabel("Feature 2")
    return figure


@styled
def history_figure(history: pd.DataFrame) -> Figure:
    """The penalised log-likelihood by round, one line per column."""
    figure, ax = new_figure(size=(6, 2.8))
    for (name, values), colour, marker in zip(
        history.items(), (ORANGE, BLUE, RED, PURPLE), "DPox", strict=False
    ):
        ax.plot(values.index, values, color=colour, marker=marker, label=name)
    ax.set(xlabel="Round", ylabel="Penalised log-likelihood", xticks=history.index)
    ax.legend(title="π update")
    return figure


@styled
def bound_figure(likelihood: pd.Series, floors: dict[float, pd.Series]) -> Figure:
    """The log-likelihood along one π, over the floor that EM builds at each old value of it."""
    figure, ax = new_figure(size=(6.5, 3.2))
    ax.plot(likelihood, color="black", linewidth=2, label="log-likelihood")
    for number, (old, floor) in enumerate(floors.items(), 1):
        (line,) = ax.plot(floor, "--", label=f"floor in round {number}")
        ax.plot(old, floor[old], "o", floor.idxmax(), floor.max(), "^", c=line.get_color(), ms=7)
    ax.set(xlabel="π", ylabel="Log-likelihood", ylim=(likelihood.min(), likelihood.max() + 2))
    ax.legend(loc="lower center")
    return figure


@styled
def confusions_figure(rows: dict[str, np.ndarray], titles: Sequence[str]) -> Figure:
    """A column per annotator, and a row for each set of confusion matrices."""
    size = 9, 0.5 + 1.5 * len(rows)
    figure, axes = new_figure(len(rows), len(titles), size, sharex=True, sharey=True, squeeze=False)
    for row, (name, matrices) in zip(axes, rows.items(), strict=True):
        row[0].set_ylabel(f"{name}\nTrue class")
        for ax, matrix in zip(row, matrices, strict=True):
            ax.imshow(matrix, cmap="Blues", vmin=0, vmax=2)  # pale enough for black digits
            ax.set(xticks=range(len(matrix)), yticks=range(len(matrix)))
            for (true, answer), share in np.ndenumerate(matrix):
                ax.text(answer, true, f"{share:.2f}", ha="center", va="center", fontsize=8)
    for top, bottom, title in zip(axes[0], axes[-1], titles, strict=True):
        top.set_title(title)
        bottom.set_xlabel("Answer")
    return figure


@styled
def captured_figure(captured: np.ndarray) -> Figure:
    figure, ax = new_figure(size=(5.5, 2.6))
    ax.plot(np.arange(1, len(captured) + 1), captured)
    ax.set(xlabel="LSA directions kept", ylabel="Sum of squares captured (%)", ylim=(0, 100))
    return figure


@styled
def rows_figure(theirs: pd.DataFrame, ours: dict[str, pd.DataFrame]) -> Figure:
    """The authors' values against each recipe's. An exact recipe would lie on the diagonal."""
    figure, axes = new_figure(1, len(ours), (7, 3.4), sharex=True, sharey=True)
    for (name, rows), ax in zip(ours.items(), axes, strict=True):
        ax.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
        ax.plot(theirs.to_numpy().ravel(), rows.to_numpy().ravel(), "o", markersize=3)
        ax.set(title=name, xlabel="The authors' value")
        ax.locator_params(nbins=5)
    axes[0].set_ylabel("Our value")
    return figure
