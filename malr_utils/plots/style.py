"""One look for every figure: the Okabe–Ito palette, which is safe for colour-blind readers."""

from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
SKY, YELLOW, GREY = "#56B4E9", "#F0E442", "#666666"

METHOD_STYLE: dict[str, dict[str, Any]] = {
    "MVsoft": {"color": SKY, "marker": "o", "linestyle": "--"},
    "MVhard": {"color": GREY, "marker": "s", "linestyle": ":"},
    "Raykar": {"color": GREEN, "marker": "^", "linestyle": "-."},
    "Raykar (w/prior)": {"color": PURPLE, "marker": "v", "linestyle": "-."},
    "MA-LR": {"color": ORANGE, "marker": "D", "linestyle": "-"},
    "MA-LR (authors' code)": {"color": BLUE, "marker": "P", "linestyle": "-"},
}

RC: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY]),
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # TrueType: journals refuse Type 3 fonts
}


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 3), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, made without pyplot so that no window opens and nothing leaks."""
    mpl.rcParams.update(RC)
    figure = Figure(figsize=size, dpi=120, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)
