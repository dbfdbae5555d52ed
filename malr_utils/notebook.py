"""Display helpers for the notebooks."""

import pandas as pd
from IPython import get_ipython
from IPython.core.pylabtools import select_figure_formats
from IPython.display import Markdown, display

from malr_utils import results


def setup() -> None:
    """Show a figure that ends a cell, and show tables whole."""
    select_figure_formats(get_ipython(), {"png"})
    pd.set_option("display.max_colwidth", None, "display.max_columns", 30, "display.width", 200)


def say(text: str) -> None:
    """Show a computed sentence as prose, so that its numbers cannot go stale."""
    display(Markdown(" ".join(text.split())))


def check_stored(fresh: pd.DataFrame, name: str, keys: list[str]) -> None:
    """Fail unless the stored table `name` has the rows `fresh`, matched on `keys`."""
    stored = fresh[keys].merge(results.load(name), how="left")[fresh.columns]
    pd.testing.assert_frame_equal(
        fresh.reset_index(drop=True), stored, check_dtype=False, rtol=0, atol=1e-3, obj=name
    )
    say(f"What was just computed equals what is stored in `results/{name}.csv`.")
