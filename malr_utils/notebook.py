"""Display helpers for the notebooks."""

import pandas as pd
from IPython import get_ipython
from IPython.core.pylabtools import select_figure_formats
from IPython.display import Markdown, display


def setup() -> None:
    """Show a figure that ends a cell, and show tables whole."""
    select_figure_formats(get_ipython(), {"png"})
    pd.set_option("display.max_colwidth", None, "display.max_columns", 30)


def say(text: str) -> None:
    """Show a computed sentence as prose, so that its numbers cannot go stale."""
    display(Markdown(" ".join(text.split())))
