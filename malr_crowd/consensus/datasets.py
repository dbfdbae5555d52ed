"""Public crowds with gold labels and no features."""

import pandas as pd

from malr_utils.answers import Answers
from malr_utils.data.registry import fetch


def load_crowd(name: str) -> tuple[Answers, pd.Series]:
    """The answers and gold labels of "bluebird" or "rte", which have no features."""
    given = pd.read_csv(fetch(f"crowd/{name}/label.csv"))
    gold = pd.read_csv(fetch(f"crowd/{name}/truth.csv"), index_col="item")["truth"]
    answers = Answers.from_columns(given["item"], given["worker"], given["label"])
    return answers, gold.loc[answers.items]
