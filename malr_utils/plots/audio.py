"""Figures of one clip's analysis, and of the agreement between librosa and Marsyas."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from malr_utils.plots.style import BLUE, GREY, ORANGE, SKY, new_figure, styled


@styled
def plot_curves(curves: pd.DataFrame, ylabel: str) -> Figure:
    """One line per column, against the index, whose name labels the axis."""
    figure, axes = new_figure(size=(7, 2.4))
    axes.plot(curves, label=list(curves.columns), linewidth=0.9)
    axes.set(xlabel=curves.index.name, ylabel=ylabel)
    if curves.shape[1] > 1:
        axes.legend()
    return figure


@styled
def plot_spectrogram(power: np.ndarray, seconds: float, rate: int) -> Figure:
    figure, axes = new_figure(size=(7, 2.6))
    extent = (0, seconds, 0, rate / 2000)
    image = axes.imshow(
        10 * np.log10(power), origin="lower", aspect="auto", extent=extent, vmin=-110, cmap="magma"
    )
    axes.set(xlabel="Time (s)", ylabel="Frequency (kHz)")
    figure.colorbar(image, label="Power (dB)")
    return figure


@styled
def plot_texture(values: pd.Series, window: int) -> Figure:
    """A frame feature, with its running mean and a band of one running deviation."""
    figure, axes = new_figure(size=(7, 2.6))
    mean, sd = values.rolling(window).mean(), values.rolling(window).std(ddof=0)
    axes.plot(values, color=GREY, linewidth=0.6, label="each frame")
    axes.plot(mean, color=BLUE, label="running mean")
    axes.fill_between(values.index, mean - sd, mean + sd, color=SKY, alpha=0.4, label="± deviation")
    axes.set(xlabel=values.index.name, ylabel=values.name)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@styled
def plot_agreement(agreement: pd.DataFrame, threshold: float = 0.8) -> Figure:
    """Spearman's correlation for each frame feature, with one mark for each of its statistics."""
    figure, axes = new_figure(size=(7, 3.6))
    names = agreement["feature"].str.split(".", expand=True)
    place, features = pd.factorize(names[0])
    for shift, (statistic, marker) in enumerate(zip(names[1].unique(), "os^D", strict=True)):
        rows = (names[1] == statistic).to_numpy()
        x = place[rows] + 0.18 * (shift - 1.5)
        axes.plot(x, agreement["spearman"][rows], marker, markersize=3.5, label=statistic)
    axes.axhline(threshold, color=GREY, linestyle=":")
    axes.set_xticks(range(len(features)), features, rotation=90)
    axes.set_ylabel("Spearman correlation with Marsyas")
    axes.legend(loc="upper right", bbox_to_anchor=(1, 0.92), ncols=2, frameon=True)
    return figure


@styled
def plot_against_marsyas(ours: dict[str, pd.Series], marsyas: pd.Series) -> Figure:
    """One panel for each version of a feature; a clip on the diagonal has the authors' value."""
    figure, panels = new_figure(1, len(ours), size=(7, 3), sharex=True, sharey=True, squeeze=False)
    for axes, (title, values) in zip(panels[0], ours.items(), strict=True):
        axes.plot(marsyas[values.index], values, "o", markersize=3)
        axes.axline((marsyas.mean(), marsyas.mean()), slope=1, color=ORANGE, linewidth=0.8)
        axes.set(title=title, xlabel=f"Marsyas: {marsyas.name}")
    panels[0, 0].set_ylabel("librosa")
    return figure
