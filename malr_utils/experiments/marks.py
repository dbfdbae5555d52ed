"""Which items a method got right, as a letter for each: "yyn?" is right, right, wrong, no gold.

Text in a cell stays with its row through `pd.concat`, a filter or a CSV file.
"""

import numpy as np
import pandas as pd

from malr_utils.experiments.methods import UNKNOWN


def write(labels: np.ndarray | None, gold: np.ndarray) -> str | None:
    if labels is None:
        return None
    return "".join(np.select([gold == UNKNOWN, labels == gold], ["?", "y"], "n"))


def read(text: str, items: pd.Index | None = None) -> pd.Series:
    """True or False for each item with gold."""
    letters = pd.Series(list(text), items)
    return letters[letters != "?"] == "y"
