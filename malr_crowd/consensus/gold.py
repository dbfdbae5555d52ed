"""Gold labels: matched to the items, weighed, and used to check the model.

A gold label fixes its own item. For all else it is strong evidence and no more, since it can be
wrong, and may have been given for the easy items only, or for the doubtful ones.
Throughout, `truth` is each item's gold class, or -1.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.optimize import minimize_scalar

from malr_utils.answers import Answers
from malr_utils.softmax import normalise, safe_log, top_class
from malr_utils.tabular import locate

Gold: TypeAlias = dict | pd.Series | ArrayLike | None

GOLD_ERROR = 0.02  # the share of gold labels that is taken to be wrong
EVIDENCE_Z = 3  # standard errors
MIN_TO_LEARN = 20  # gold labels; with fewer, one wrong one would move every confidence
POWER_SD = 0.5  # the prior on the logarithm of the power that gold chooses
MIN_TILT = 0.02  # in mean confidence: gold items that differ less from all items are a fair sample
SURE = 0.9  # a confidence at which a gold label that disagrees is worth a second look


class GoldCheck(NamedTuple):
    proba: np.ndarray  # items × classes, recalibrated if the gold allows, but not overruled by it
    accuracy: tuple[float, float, float] | None  # of the labels, with a 95% interval
    tilt: float  # if gold is no random sample, how much more confident its items are; else 0
    conflicts: np.ndarray  # the items whose gold goes against a sure label


def match_gold(answers: Answers, gold: Gold) -> np.ndarray:
    """`truth`, from gold as users give it."""
    truth = np.full(len(answers), -1)
    if gold is None:
        return truth
    item, labels = _by_item(gold, answers)
    truth[item] = locate(labels, answers.classes)
    if new := labels[locate(labels, answers.classes) < 0].unique().tolist():
        raise ValueError(
            f"Nobody chose the gold labels {new}: the classes are {answers.classes.tolist()}. "
            "Respell them, or list every class in classes=."
        )
    return truth


def _by_item(gold: Gold, answers: Answers) -> tuple[np.ndarray, pd.Series]:
    """The positions of the items that have a gold label, and those labels."""
    if isinstance(gold, pd.DataFrame):
        if gold.shape[1] != 1:
            raise ValueError(f"gold must have one column of labels, not {gold.shape[1]}.")
        gold = gold.iloc[:, 0]
    labels = pd.Series(gold)
    if isinstance(gold, pd.Series) and _may_be_a_row_off(gold.index, answers.items):
        raise ValueError(
            "The items are numbered from 1, and gold's index may count from 0. If it does, pass "
            "gold.set_axis(gold.index + 1).rename_axis('item'); if not, gold.rename_axis('item')."
        )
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


def _may_be_a_row_off(index: pd.Index, items: pd.Index) -> bool:
    """pandas numbers rows from 0, and `read_answers` numbers a file's unnamed rows from 1."""
    if index.name is not None or not pd.api.types.is_integer_dtype(index) or len(items) in index:
        return False
    return (locate(pd.RangeIndex(1, len(items) + 1), items.unique()) == np.arange(len(items))).all()


def with_gold(proba: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`proba`, overruled where there is gold."""
    return np.where(truth[:, None] < 0, proba, truth[:, None] == np.arange(proba.shape[1]))


def gold_evidence(truth: np.ndarray, n_classes: int) -> np.ndarray:
    """Items × classes: the log-likelihood of each item's gold label, up to a constant."""
    is_gold = truth[:, None] == np.arange(n_classes)
    return is_gold * np.log((1 - GOLD_ERROR) / GOLD_ERROR * (n_classes - 1))


def to_learn_from(truth: np.ndarray, start: np.ndarray) -> np.ndarray:
    """`truth`, or no gold at all unless it is a fair sample of the items, and large enough."""
    gold = truth >= 0
    if gold.sum() < MIN_TO_LEARN or defies(truth, start) or _tilt(start.max(axis=1), gold):
        return np.full_like(truth, -1)
    return truth


def defies(truth: np.ndarray, proba: np.ndarray) -> bool:
    """Whether the labels match gold clearly less often than chance would.

    Such gold may have been given for the mistakes only, and would teach that everyone lies.
    """
    right, chance = (top_class(proba) == truth)[truth >= 0], 1 / proba.shape[1]
    return right.sum() < len(right) * chance - EVIDENCE_Z * np.sqrt(
        len(right) * chance * (1 - chance)
    )


def check_on_gold(proba: np.ndarray, truth: np.ndarray, answers: Answers) -> GoldCheck:
    """`proba` must not have seen each item's own gold label."""
    answered = answers.per_item > 0
    gold = answered & (truth >= 0)
    if not gold.any():
        return GoldCheck(proba, None, 0, np.flatnonzero(gold))
    confidence, right = proba.max(axis=1), top_class(proba) == truth
    unanimous = answers.votes().max(axis=1) == answers.per_item.clip(min=3)
    conflicts = np.flatnonzero(gold & ~right & (unanimous | (confidence >= SURE)))
    if tilt := _tilt(confidence[answered], gold[answered]):
        return GoldCheck(proba, None, tilt, conflicts)
    if gold.sum() >= MIN_TO_LEARN:
        proba = normalise(_best_power(proba[gold], truth[gold]) * safe_log(proba))[0]
    return GoldCheck(proba, _share(right[gold]), 0, conflicts)


def _tilt(confidence: np.ndarray, is_gold: np.ndarray) -> float:
    """The gold items' mean confidence less that of all items, or 0 if chance could explain it."""
    tilt = float(confidence[is_gold].mean() - confidence.mean())
    if abs(tilt) < MIN_TILT:
        return 0
    ranks = stats.mannwhitneyu(confidence[is_gold].round(9), confidence[~is_gold].round(9))
    return tilt if ranks.pvalue < 2 * stats.norm.sf(EVIDENCE_Z) else 0


def _best_power(proba: np.ndarray, truth: np.ndarray) -> float:
    """The power on `proba` that best predicts these gold labels, a few of which may be wrong."""
    log_proba, by_error = safe_log(proba), GOLD_ERROR / proba.shape[1]

    def loss(log_power: float) -> float:
        predicted = normalise(np.exp(log_power) * log_proba)[0][np.arange(len(truth)), truth]
        return (log_power / POWER_SD) ** 2 / 2 - np.log(predicted + by_error).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), options={"xatol": 1e-7}).x))


def _share(right: np.ndarray) -> tuple[float, float, float]:
    """With Jeffreys' 95% interval."""
    share = float(right.mean())
    low, high = stats.beta.interval(0.95, right.sum() + 0.5, (~right).sum() + 0.5)
    return share, min(float(low), share), max(float(high), share)
