"""items.csv and annotators.csv."""

import numpy as np
import pandas as pd

from malr_crowd.agreement.scale import is_numeric, numbers
from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.grades import MAX_COARSE_GRADES
from malr_crowd.consensus.report.confusions import against_others
from malr_utils.answers import Answers
from malr_utils.messages import count
from malr_utils.tabular import locate

MAX_CLASS_COLUMNS = 40

RATING_ROUNDS = 30
PRIOR_ANSWERS = 5  # an annotator's bias and noise start from this many average answers


def item_table(
    model: CrowdClassifier,
    answers: Answers,
    gold: pd.Series | None = None,
    texts: pd.Series | None = None,
) -> pd.DataFrame:
    """One row per item of `answers`, which must be in the order that the model saw."""
    is_gold = answers.items.isin([] if gold is None else gold.index)
    # A probability that is only assumed is left blank, or it would be taken for a measurement.
    measured = pd.notna(model.consensus_) & (model.confidence_measured_ | is_gold)
    agreeing = answers.item[
        locate(model.consensus_, answers.classes)[answers.item] == answers.label
    ]
    table = pd.DataFrame(
        {
            "item": answers.items,
            "label": model.consensus_,
            "confidence": np.where(measured, model.confidence_, np.nan),
            "n_answers": answers.per_item,
            "n_agreeing": np.bincount(agreeing, minlength=len(answers)),
        }
    )
    if is_numeric(model.classes_):
        rated = answers.with_classes(model.classes_)
        table["expected_rating"] = expected_ratings(rated, model.consensus_proba_, is_gold)
    if gold is not None:
        table["gold"] = is_gold
    if len(model.classes_) <= MAX_CLASS_COLUMNS:
        proba = model.consensus_proba_[:, locate(model.class_order_, model.classes_)]
        columns = [f"p_{name}" for name in model.class_order_]
        table[columns] = np.where(measured[:, None], proba, np.nan)
    return table if texts is None else table.assign(text=texts.to_numpy())


def annotator_table(model: CrowdClassifier, answers: Answers) -> pd.DataFrame:
    """The model's table, with each annotator's commonest departure from the others.

    It has no rows if the annotators have no names.
    """
    counts = against_others(model, answers).query("label >= 0 and label != answer")
    counts = counts.groupby(["who", "label", "answer"]).size()
    top = counts.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("who")
    mistakes, classes = np.full(len(answers.annotators), "", dtype=object), model.class_order_
    for who, label, answer, times in top.to_numpy():
        mistakes[who] = f"{classes[label]} as {classes[answer]} ({count(times, 'time')})"
    table = model.annotators_.rename_axis("annotator").reset_index()
    table.insert(table.columns.get_loc("skill") + 1, "commonest_mistake", mistakes)
    return table[:0] if answers.anonymous else table


def is_fine_scale(classes: np.ndarray) -> bool:
    return len(classes) > MAX_COARSE_GRADES and is_numeric(classes)


def expected_ratings(answers: Answers, proba: np.ndarray, is_gold: np.ndarray) -> np.ndarray:
    """The mean of the classes' numbers under `proba`, which is items × classes.

    On a fine scale, such as 0 to 100, weighing the answers as numbers comes closer to the truth.
    """
    values = numbers(answers.classes)
    expected = proba @ values
    if not is_fine_scale(answers.classes):
        return expected
    return np.where((answers.per_item > 0) & ~is_gold, _weighted(answers, values), expected)


def _weighted(answers: Answers, values: np.ndarray) -> np.ndarray:
    """Each item's expected rating, if an answer is that plus its annotator's bias and noise.

    `values` has each class's number. Fitted by EM, with normal noise and normal ratings.
    """
    rating, item, who = values[answers.label], answers.item, answers.annotator
    centre, spread = rating.mean(), rating.std()
    if spread == 0:
        return np.full(len(answers), centre)
    rating = (rating - centre) / spread
    R, weight_of_prior = len(answers.annotators), answers.per_annotator + PRIOR_ANSWERS
    bias, noise, between_items = np.zeros(R), np.full(R, 0.5), 0.5
    for _ in range(RATING_ROUNDS):
        variance = 1 / (1 / between_items + np.bincount(item, 1 / noise[who], len(answers)))
        mean = variance * np.bincount(item, (rating - bias[who]) / noise[who], len(answers))
        between_items = float(np.mean((mean**2 + variance)[answers.per_item > 0]))
        bias = answers.sum_by_annotator(rating - mean[item]) / weight_of_prior
        squares = (rating - mean[item] - bias[who]) ** 2 + variance[item]
        noise = (
            answers.sum_by_annotator(squares) + PRIOR_ANSWERS * squares.mean()
        ) / weight_of_prior
    return np.clip(centre + spread * mean, values.min(), values.max())
