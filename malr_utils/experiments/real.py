"""A real crowd as checked numbers, and the splits on which the methods meet it."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from malr_utils import simulate
from malr_utils.answers import Answers
from malr_utils.data.turk import TurkData
from malr_utils.experiments import settings as s
from malr_utils.experiments.folds import fold_rows, generator, seed_key_of
from malr_utils.experiments.methods import NEVER_GIVEN, UNKNOWN, Split
from malr_utils.models.checks import check_answers, check_features
from malr_utils.tabular import locate


def as_split(data: TurkData) -> Split:
    """A crowd with no test set gets an empty one."""
    columns = BaseEstimator()  # remembers the training set's, for the test set to match
    train = check_features(columns, data.train, reset=True)
    answers = check_answers(data.answers, data.train, train.shape[0], is_training=True)
    for crowd, names in s.CLASS_ORDER.items():  # it settles ties, so it must survive a renaming
        given = set(answers.classes)
        if given == set(names) or (crowd == data.paper and given < set(names)):
            answers = answers.with_classes(names)
    train_gold = _gold_numbers(data.train_gold, data.train, answers.classes)
    if data.test is None:
        return Split(train, train[:0], train_gold, train_gold[:0], answers)
    test = check_features(columns, data.test, reset=False)
    test_gold = _gold_numbers(data.test_gold, data.test, answers.classes)
    return Split(train, test, train_gold, test_gold, answers)


def fold_places(whole: Split, folds: int, repeats: int, seed: int) -> Iterator[tuple[dict, tuple]]:
    """Each fold of the training items: its repeat and number, and the rows for `held_out`."""
    gold = whole.train_gold
    if (gold != UNKNOWN).sum() < folds:
        raise ValueError(f"{folds} folds need at least {folds} items with a label in train_gold.")
    for repeat in range(repeats):
        for fold, rows in enumerate(fold_rows(gold, seed_key_of(gold), repeat, folds, seed)):
            yield {"repeat": repeat, "fold": fold}, rows


def held_out(whole: Split, train: np.ndarray, test: np.ndarray) -> Split:
    """Some training items as a test set. Their answers are set aside."""
    X, gold = whole.train, whole.train_gold
    return Split(X[train], X[test], gold[train], gold[test], whole.answers[train])


def thinned(split: Split, n_answers: int, place: dict, seed: int) -> Split:
    """With at most `n_answers` an item. In one `place`, a larger number only adds answers."""
    answers = split.answers[:]  # in a fixed order, whatever the file's was
    turn = generator("thinning", place, seed=seed).random(answers.n_answers)
    return split._replace(answers=simulate.keep_per_item(answers, n_answers, turn))


def items_of(X: pd.DataFrame) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(np.shape(X)[0])


def _gold_numbers(gold: pd.Series | None, X: pd.DataFrame, classes: np.ndarray) -> np.ndarray:
    """For each row of `X`, its gold label's position in `classes`. Gold is looked up by name."""
    items = items_of(X)
    gold = np.squeeze(gold) if gold is not None and np.ndim(gold) == 2 else gold  # one column
    labels = pd.Series(np.full(len(items), None) if gold is None else gold)
    if isinstance(gold, pd.Series | dict):
        if isinstance(X, pd.DataFrame) and len(labels) != len(items):  # some items, or all splits
            is_by_item = labels.index.isin(items).all() or items.isin(labels.index).all()
            labels = labels.reindex(items) if is_by_item else labels
        named = Answers.from_matrix(pd.Series(0, labels.index))
        row = check_answers(named, X, len(items)).item
        labels = labels.set_axis(row).reindex(range(len(items)))
    if len(labels) != len(items):
        raise ValueError(f"There are {len(labels)} gold labels for {len(items)} items.")
    numbers = np.where(labels.notna(), locate(labels, classes), UNKNOWN)
    if stray := labels[numbers == NEVER_GIVEN].unique().tolist():
        message = f"No annotator gave the gold labels {stray[:5]}: they gave {classes.tolist()}."
        spelt = {str(name).strip().casefold() for name in classes}
        if not (numbers >= 0).any() or any(str(n).strip().casefold() in spelt for n in stray):
            raise ValueError(message)
        warnings.warn(message, stacklevel=3)
    return numbers
