"""The figure for the text features."""

import numpy as np
from matplotlib.figure import Figure

from malr_utils.plots.style import new_figure, styled


@styled
def captured_figure(captured: np.ndarray) -> Figure:
    figure, ax = new_figure(size=(5.5, 2.6))
    ax.plot(np.arange(1, len(captured) + 1), captured)
    ax.set(xlabel="LSA directions kept", ylabel="Sum of squares captured (%)", ylim=(0, 100))
    return figure
