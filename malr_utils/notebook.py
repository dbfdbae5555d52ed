"""Helpers for the notebooks: computed prose, sliders, checks and exercises."""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import signature

import ipywidgets
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.core.pylabtools import print_figure, select_figure_formats
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from malr_utils import results

NO_SLIDERS = "Run the notebook down to this cell to get its picture and sliders."
# With a new kernel, JupyterLab fills a saved widget with the bare words "model not found".
NO_SLIDERS_STYLE = f"""<style class="sliders">
.jp-OutputArea:has(.sliders) .jp-OutputArea-output.jupyter-widgets:not(:has(*)) {{
  font-size: 0;
  &::after {{ content: "{NO_SLIDERS}"; font-size: var(--jp-content-font-size1); }}
}}</style>"""


def setup() -> None:
    """Show a figure that ends a cell, and show tables whole."""
    select_figure_formats(get_ipython(), {"png"})
    pd.set_option("display.max_colwidth", None, "display.max_columns", 30, "display.width", 200)


def say(text: str) -> None:
    """Show a computed sentence as prose, so that its numbers cannot go stale."""
    display(Markdown(" ".join(text.split())))


def slider(draw: Callable[..., Figure], **choices: Sequence[object]) -> None:
    """Show `draw`'s figure under one slider for each keyword: `slider(draw, rounds=range(9))`.

    A slider starts at `draw`'s default for that argument, or else at its first choice.
    A run with nobody at the keyboard shows that first picture alone, which GitHub can display.
    """
    defaults = {name: p.default for name, p in signature(draw).parameters.items()}
    start = {
        name: defaults[name] if defaults.get(name) in list(values) else values[0]
        for name, values in choices.items()
    }
    render = cache(lambda **chosen: print_figure(draw(**chosen), "png"))
    if not _reader_is_present():
        display(Image(render(**start)))
        return
    sliders = {
        name: ipywidgets.SelectionSlider(
            options=list(values),
            value=start[name],
            description=name.replace("_", " "),
            continuous_update=False,
            style={"description_width": f"{max(map(len, choices)) + 1}ch"},
            layout={"width": "36em", "max_width": "95%"},
        )
        for name, values in choices.items()
    }
    status = ipywidgets.Label()
    messages = ipywidgets.Output()  # or an error in `draw` would leave the old picture, unexplained
    # The picture is a widget too, so that a reopened tab is joined to the kernel again.
    picture = ipywidgets.Image(value=render(**start), layout={"max_width": "100%"})
    controls = ipywidgets.VBox([*sliders.values(), status, messages, picture])
    saved = {"text/plain": NO_SLIDERS, "image/png": render(**start)}  # for viewers with no kernel
    display(controls._repr_mimebundle_() | saved, raw=True)
    display(HTML(NO_SLIDERS_STYLE))

    @messages.capture(clear_output=True)
    def redraw(_change: object) -> None:
        status.value = "Working…"
        try:
            picture.value = render(**{name: each.value for name, each in sliders.items()})
        finally:
            status.value = ""

    for control in sliders.values():
        control.observe(redraw, "value")


def _reader_is_present() -> bool:
    """JupyterLab tells the kernel that it may ask for input. nbval and nbclient forbid it."""
    return getattr(get_ipython(), "parent_header", {}).get("content", {}).get("allow_stdin", False)


def check_stored(fresh: pd.DataFrame, name: str, keys: list[str]) -> None:
    """Fail unless the stored table `name` has the rows `fresh`, matched on `keys`."""
    stored = fresh[keys].merge(results.load(name), how="left")[fresh.columns]
    pd.testing.assert_frame_equal(
        fresh.reset_index(drop=True), stored, check_dtype=False, rtol=0, atol=1e-3, obj=name
    )
    say(f"What was just computed equals what is stored in `results/{name}.csv`.")


def expect(yours: ArrayLike | None, right: ArrayLike, hint: str, within: float = 0.006) -> None:
    """An exercise's check. The answer may be a list, an array or a Series, and may be rounded."""
    assert yours is not None, "Your function returns nothing."
    given, wanted = np.asarray(yours, dtype=float), np.asarray(right, dtype=float)
    assert given.shape == wanted.shape, f"Your answer has shape {given.shape}, not {wanted.shape}."
    gap = np.abs(given - wanted).max()
    assert gap <= within, f"{hint} Your answer is off by {gap:.3g}, and may be off by {within:g}."
