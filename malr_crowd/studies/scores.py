"""How a consensus compares with gold. All scores but the log loss are in percent."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score

from malr_utils.answers import Answers
from malr_utils.models.voting import majority_vote
from malr_utils.softmax import top_class

FLOOR = 1e-6  # on a probability, so that one sure mistake cannot decide the log loss
MIN_GRADED = 20  # answers on gold items; with fewer, any interval is wide enough to cover


def log_loss(proba: np.ndarray, truth: np.ndarray) -> float:
    """Here and below, `truth` is each item's class, or -1 where it is not known."""
    graded = np.flatnonzero(truth >= 0)
    return float(-np.log(np.maximum(proba[graded, truth[graded]], FLOOR)).mean())


def score_labels(answers: Answers, proba: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    graded = truth >= 0
    right, confidence = (top_class(proba) == truth)[graded], proba[graded].max(axis=1)
    tenth = np.minimum((10 * confidence).astype(int), 9)
    return {
        "vote_acc": 100 * majority_vote(answers, "split")[graded, truth[graded]].mean(),
        "consensus_acc": 100 * right.mean(),
        "mean_confidence": 100 * confidence.mean(),
        "gap": 100 * abs(confidence.mean() - right.mean()),
        "log_loss": log_loss(proba, truth),
        "calibration_error": 100
        * np.abs(np.bincount(tenth, confidence - right)).sum()
        / len(right),
        "error_auc": 100 * roc_auc_score(right, confidence.round(9)),
    }


def score_intervals(
    table: Mapping[str, ArrayLike] | pd.DataFrame, accuracy: np.ndarray
) -> dict[str, float]:
    """`accuracy` is each annotator's true one, or NaN to leave them out."""
    known = ~np.isnan(accuracy)
    low, high = np.asarray(table["low"])[known], np.asarray(table["high"])[known]
    covered = (low <= accuracy[known]) & (accuracy[known] <= high)
    return {"coverage": 100 * covered.mean(), "interval_width": 100 * (high - low).mean()}


def agreement_with_gold(answers: Answers, truth: np.ndarray) -> np.ndarray:
    """By annotator; NaN for those with too few answers on gold items."""
    n = answers.sum_by_annotator(truth[answers.item] >= 0)
    right = answers.sum_by_annotator(truth[answers.item] == answers.label)
    return right / np.where(n >= MIN_GRADED, n, np.nan)
