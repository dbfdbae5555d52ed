"""Gold labels as users give them, matched to the answers' items and classes."""

import warnings
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from malr_utils.answers import Answers, locate
from malr_utils.models.types import Classes

Gold: TypeAlias = dict | pd.Series | ArrayLike | None


def gold_classes(answers: Answers, gold: Gold, classes: Classes) -> tuple[Answers, np.ndarray]:
    """The answers, with any class that only gold uses, and each item's gold class or -1."""
    truth = np.full(len(answers), -1)
    if gold is None:
        return answers, truth
    item, labels = _by_item(gold, answers)
    if new := labels[locate(labels, answers.classes) < 0].unique().tolist():
        if classes is not None:
            raise ValueError(f"The gold label {new[0]!r} is not in classes.")
        warnings.warn(f"Nobody chose the gold labels {new}; they become classes.", stacklevel=3)
        answers = answers.with_classes(pd.factorize(pd.Index([*answers.classes, *new]), True)[1])
    truth[item] = locate(labels, answers.classes)
    return answers, truth


def _by_item(gold: Gold, answers: Answers) -> tuple[np.ndarray, pd.Series]:
    """The positions of the items that have a gold label, and those labels."""
    if isinstance(gold, pd.DataFrame):
        if gold.shape[1] != 1:
            raise ValueError(f"gold must have one column of labels, not {gold.shape[1]}.")
        gold = gold.iloc[:, 0]
    labels = pd.Series(gold)
    if isinstance(gold, dict | pd.Series) and not labels.index.equals(answers.items):
        item = locate(labels.index, answers.items)
    elif len(labels) == len(answers):
        item = np.arange(len(answers))
    else:
        raise ValueError("gold must map items to labels, or have one entry for each item.")
    item, labels = item[labels.notna().to_numpy()], labels.dropna()
    if (item < 0).any():
        raise ValueError(f"The gold item {labels.index[item < 0].tolist()[0]!r} is not an item.")
    if (counts := labels.groupby(item).nunique()).max() > 1:
        raise ValueError(f"Item {answers.items.tolist()[counts.idxmax()]!r} has two gold labels.")
    return item, labels
