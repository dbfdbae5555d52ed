"""One look for every figure: colours that colour-blind readers can tell apart, and lines that
need none. The colours are Okabe and Ito's, and two of Paul Tol's.
"""

from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
SKY, GREY = "#56B4E9", "#666666"
WINE, OLIVE = "#882255", "#999933"

METHOD_STYLE: dict[str, dict[str, Any]] = {
    "MVsoft": {"color": SKY, "marker": "o", "linestyle": "--"},
    "MVhard": {"color": GREY, "marker": "s", "linestyle": ":"},
    "Raykar": {"color": GREEN, "marker": "^", "linestyle": "-."},
    "Raykar (w/prior)": {"color": PURPLE, "marker": "v", "linestyle": (0, (4, 1, 1, 1, 1, 1))},
    "MA-LR": {"color": WINE, "marker": "D", "linestyle": "-"},  # the darkest in greyscale
    "MA-LR (authors' code)": {"color": BLUE, "marker": "P", "linestyle": (0, (8, 1))},
}

OTHER_COLORS, OTHER_MARKERS = (RED, ORANGE, OLIVE), "o^sD<>p"
OTHER_DASHES = ((2, 1), (6, 2, 2, 2), (1, 2), (5, 4))


def method_style(name: str, position: int) -> dict[str, Any]:
    """A paper's method always looks the same. Any other is hollow, and styled by its place."""
    return METHOD_STYLE.get(name) or {
        "color": OTHER_COLORS[position % len(OTHER_COLORS)],
        "marker": OTHER_MARKERS[position % len(OTHER_MARKERS)],
        "markerfacecolor": "white",
        "linestyle": (0, OTHER_DASHES[position % len(OTHER_DASHES)]),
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

# A decorator: it runs a function under our look, and leaves the user's own rcParams as they were.
styled = mpl.rc_context(RC)


class StyledFigure(Figure):
    """Ticks and PDF fonts read the rcParams only when drawn, so drawing needs the look too."""

    draw = styled(Figure.draw)
    savefig = styled(Figure.savefig)
    get_tightbbox = styled(Figure.get_tightbbox)


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 3), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, made without pyplot so that no window opens and nothing leaks.

    Call it from a function marked `@styled`.
    """
    figure = StyledFigure(figsize=size, dpi=120, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)
