"""How a consensus compares with gold, also when its constants were chosen on other crowds.

All scores but the log loss are in percent.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from malr_crowd.consensus.ballot import count_once
from malr_crowd.consensus.confidence import Softening
from malr_crowd.consensus.diagnosis import diagnose
from malr_crowd.consensus.explanations import Explanations, explain_crowd
from malr_crowd.consensus.gold import check_on_gold
from malr_crowd.consensus.grades import find_scale
from malr_crowd.consensus.model import Settings
from malr_utils.answers import Answers
from malr_utils.models.voting import majority_vote
from malr_utils.softmax import top_class

FLOOR = 1e-6  # on a probability, so that one sure mistake cannot decide the log loss
MIN_GRADED = 20  # answers on gold items; with fewer, any interval is wide enough to cover

CANDIDATES = [Settings(*values) for values in product([1, 2, 4], [0, 1])]
FIRST_GUESS = Softening(overlap=0.3, slip=0.01)  # where each search sets out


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


def held_out_crowds(
    crowds: dict[str, tuple[Answers, np.ndarray]], family: dict[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each crowd's scores under the constants that the other families chose, and those constants.

    A crowd is its answers and each item's true class, or -1. The last row of the constants is the
    choice of all the families together.
    """
    ballots, explanations = {}, {}
    for name, (answers, truth) in crowds.items():
        scale, no_gold = find_scale(answers, is_listed=False), np.full_like(truth, -1)
        ballots[name] = count_once(answers, scale)
        for settings in CANDIDATES:
            explanations[name, settings] = explain_crowd(ballots[name], no_gold, scale, settings)

    scores, constants = [], []
    for left_out in [*dict.fromkeys(family.values()), "none"]:
        choosers = [name for name in crowds if family[name] != left_out]
        options = {
            settings: _best_softening([(explanations[n, settings], crowds[n][1]) for n in choosers])
            for settings in CANDIDATES
        }
        settings = min(options, key=options.__getitem__)
        softening = options[settings][1]
        constants.append({"left_out": left_out} | _as_row(settings, softening))
        for name in [name for name in crowds if family[name] == left_out]:
            (answers, truth), read = crowds[name], explanations[name, settings]
            no_gold = np.full_like(truth, -1)
            checked = check_on_gold(read.proba(softening), no_gold, answers)
            columns = diagnose(answers, ballots[name], read, no_gold, checked).columns
            intervals = score_intervals(columns, agreement_with_gold(answers, truth))
            labels = score_labels(answers, checked.proba, truth)
            scores.append({"dataset": name} | labels | intervals)
    return pd.DataFrame(scores), pd.DataFrame(constants)


def _best_softening(crowds: list[tuple[Explanations, np.ndarray]]) -> tuple[float, Softening]:
    """The least mean log loss, and the constants that reach it, to two digits."""

    def loss(values: np.ndarray) -> float:
        by = Softening(*values)
        return float(np.mean([log_loss(read.proba(by), truth) for read, truth in crowds]))

    best = minimize(loss, FIRST_GUESS, bounds=[(0.001, 1)] * 2, options={"ftol": 1e-6})
    return best.fun, Softening(*best.x.round(2))


def _as_row(settings: Settings, softening: Softening) -> dict[str, float]:
    """`power` is that on a lone, skilled answer to two classes,
    and follows from `overlap`. The plain vote has no say."""
    return {
        "strength": settings.strength,
        "anchor": settings.anchor,
        "power": round(1 / (1 + softening.overlap), 2),
        "overlap": softening.overlap,
        "vote_power": 0,
        "slip": softening.slip,
    }
