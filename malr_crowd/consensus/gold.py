"""Gold labels: matched to the items, weighed, and used to check the model.

A gold label fixes its own item. For all else it is strong evidence and no more, since it can be
wrong, and may have been given for the easy items only, or for the doubtful ones.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.optimize import minimize_scalar

from malr_utils.answers import Answers
from malr_utils.softmax import TIE, normalise, safe_log, top_class
from malr_utils.tabular import locate

Gold: TypeAlias = dict | pd.Series | ArrayLike | None

GOLD_ERROR = 0.02  # the share of gold labels that is taken to be wrong
EVIDENCE_Z = 3  # standard errors
MIN_SAMPLE = 20  # gold labels; with fewer, one wrong one would move every figure
LEAST_SURE = 0.02  # the quantile of confidence that marks where relabelling stopped
POWER_SD = 0.5  # the prior on the logarithm of the power that gold chooses
MIN_TILT = 0.02  # in mean confidence: gold items that differ less from all items are a fair sample
SURE = 0.9  # a confidence at which a gold label that disagrees is worth a second look


class Truth(NamedTuple):
    label: np.ndarray  # each item's gold class, or -1
    drawn: np.ndarray  # whether the item has gold, and is said to have been drawn at random

    @classmethod
    def none(cls, n_items: int) -> "Truth":
        return cls(np.full(n_items, -1), np.zeros(n_items, dtype=bool))

    def sample(self, confidence: np.ndarray) -> tuple[np.ndarray, float]:
        """The drawn items that can stand for those without gold, and `_tilt` if they cannot."""
        drawn, inferred = self.drawn, self.label < 0
        if inferred.any() and (~drawn & ~inferred).any():
            # Relabelling took the most doubtful items, so the sample must lose its own too.
            drawn = drawn & (confidence >= np.quantile(confidence[inferred], LEAST_SURE) - TIE)
        if drawn.sum() < MIN_SAMPLE:
            return np.zeros_like(drawn), 0
        tilt = _tilt(confidence[drawn], confidence[inferred])
        return drawn & (tilt == 0), tilt

    def to_learn_from(self, start: np.ndarray) -> np.ndarray:
        """Each item's gold class, or -1 outside the fair sample."""
        label = np.where(self.sample(start.max(axis=1))[0], self.label, -1)
        return np.full_like(label, -1) if defies(label, start) else label


class GoldCheck(NamedTuple):
    proba: np.ndarray  # items × classes, recalibrated if the gold allows, but not overruled by it
    accuracy: tuple[float, float, float] | None  # of the labels, with a 95% interval
    tilt: float  # if gold is no random sample, how much more confident its items are; else 0
    conflicts: np.ndarray  # the items whose gold goes against a sure label


def match_gold(answers: Answers, gold: Gold, sample: ArrayLike | None = None) -> Truth:
    """From gold as users give it. `sample` names its items that were drawn at random."""
    if gold is None:
        return Truth.none(len(answers))
    item, labels = _by_item(gold, answers)
    label = np.full(len(answers), -1)
    label[item] = locate(labels, answers.classes)
    if new := labels[locate(labels, answers.classes) < 0].unique().tolist():
        raise ValueError(
            f"Nobody chose the gold labels {new}: the classes are {answers.classes.tolist()}. "
            "Respell them, or list every class in classes=."
        )
    drawn = (label >= 0) & (answers.per_item > 0)
    if sample is not None:
        drawn &= locate(answers.items, pd.Index(sample).unique()) >= 0
    return Truth(label, drawn)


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
    """`proba`, overruled where there is gold. Here and below, `truth` is a `Truth.label`."""
    return np.where(truth[:, None] < 0, proba, truth[:, None] == np.arange(proba.shape[1]))


def gold_evidence(truth: np.ndarray, n_classes: int) -> np.ndarray:
    """Items × classes: the log-likelihood of each item's gold label, up to a constant."""
    is_gold = truth[:, None] == np.arange(n_classes)
    return is_gold * np.log((1 - GOLD_ERROR) / GOLD_ERROR * (n_classes - 1))


def defies(truth: np.ndarray, proba: np.ndarray) -> bool:
    """Whether the labels match gold clearly less often than chance would.

    Such gold may have been given for the mistakes only, and would teach that everyone lies.
    """
    right, chance = (top_class(proba) == truth)[truth >= 0], 1 / proba.shape[1]
    return right.sum() < len(right) * chance - EVIDENCE_Z * np.sqrt(
        len(right) * chance * (1 - chance)
    )


def check_on_gold(proba: np.ndarray, truth: Truth, answers: Answers) -> GoldCheck:
    """`proba` must not have seen each item's own gold label."""
    gold = (answers.per_item > 0) & (truth.label >= 0)
    confidence, right = proba.max(axis=1), top_class(proba) == truth.label
    unanimous = answers.votes().max(axis=1) == answers.per_item.clip(min=3)
    conflicts = np.flatnonzero(gold & ~right & (unanimous | (confidence >= SURE)))
    sample, tilt = truth.sample(confidence)
    if not sample.any() or defies(np.where(sample, truth.label, -1), proba):
        return GoldCheck(proba, None, tilt, conflicts)
    proba = normalise(_best_power(proba[sample], truth.label[sample]) * safe_log(proba))[0]
    return GoldCheck(proba, _share(right[sample]), 0, conflicts)


def _tilt(drawn: np.ndarray, others: np.ndarray) -> float:
    """The drawn items' mean confidence less that of all, or 0 if chance could explain it."""
    tilt = float(drawn.mean() - np.append(drawn, others).mean())
    if abs(tilt) < MIN_TILT:
        return 0
    ranks = stats.mannwhitneyu(drawn.round(9), others.round(9))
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
