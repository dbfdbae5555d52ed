"""Which row of the features each item's answers belong to.

Rows go by position, as in scikit-learn, and an order that can be seen to be wrong is refused.
Only our own `Answers` are ever put in another order.
"""

from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from malr_utils.answers import Answers
from malr_utils.tabular import locate

# A split of row numbers leaves some low ones for training: even after two nested halvings, the
# lowest is about three times the number of rows. So 90 rows that count from 1001 have ids.
IDS_START_ABOVE = 4  # times the number of rows


def match(answers: Answers, X: object, n_rows: int, was_table: bool) -> Answers:
    """The same answers with one item for each row of `X`. `was_table`: the user gave no Answers."""
    X_has_index = isinstance(X, pd.DataFrame | pd.Series)
    if answers.aligned and not X_has_index and len(answers) == n_rows:
        return answers
    index = X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(n_rows)
    if not index.equals(answers.items):
        may_reorder = not (was_table or answers.picked)
        if _is_respelt(answers.items, index) or (may_reorder and _can_join(answers, index)):
            return answers.align(index)
        if _is_in_doubt(answers, index, X_has_index):
            raise ValueError(_explain(answers.items, index, was_table))
    if len(answers) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows but y has {len(answers)}: y must be items × annotators. "
            "Pass a long table, with one answer a row, through read_answers."
        )
    return answers if answers.aligned else replace(answers, aligned=True)


def with_ids_named(answers: Answers) -> Answers:
    """Training answers, with ids marked as names so that they do not pass for row numbers."""
    items = answers.items
    if _are_row_numbers(items) and items.min() > IDS_START_ABOVE * len(items):
        return replace(answers, items=items.rename("item"))
    return answers


def _is_respelt(items: pd.Index, index: pd.Index) -> bool:
    """The same names in the same order, but "7" on one side and 7 on the other."""
    return index.is_unique and np.array_equal(locate(items, index), np.arange(len(index)))


def _can_join(answers: Answers, index: pd.Index) -> bool:
    items = answers.items
    if _is_default(items):
        return False
    position = pd.Index(locate(items, index.unique()))
    if _is_default(index):  # the items may be X's row numbers
        return not answers.aligned and position.is_monotonic_increasing and position.min() >= 0
    return position.min() >= 0 or not (answers.aligned or _are_row_numbers(items))


def _is_in_doubt(answers: Answers, index: pd.Index, X_has_index: bool) -> bool:
    """For answers whose items differ from `index`."""
    items = answers.items
    if not (answers.aligned or _are_row_numbers(items)):
        return True  # y has names, which X lacks or has in another order
    if not X_has_index or (answers.aligned and _is_default(items)):
        return False  # one side is an array
    is_shared = locate(items, index.unique()) >= 0
    if _is_default(items):
        return bool(is_shared.all()) and len(items) == len(index)  # X has them shuffled
    if _is_default(index):
        return bool(is_shared.all())  # y has X's numbers shuffled, or some of them
    return bool(is_shared.any())


def _explain(items: pd.Index, index: pd.Index, was_table: bool) -> str:
    pairs = zip_longest(index, items, fillvalue="nothing")
    in_X, in_y = next(((a, b) for a, b in pairs if a != b), (index[0], items[0]))
    fault = f"X and y name their rows differently: X has {in_X!r} where y has {in_y!r}."
    if _is_default(index) and not _are_row_numbers(items):
        fault = f"y names its rows, such as {in_y!r}, but X has no index; a Pipeline drops it."
    if not was_table:
        return (
            f"{fault} With X the named table, pass answers.align(X.index). To pair the rows by "
            "position, as permutation_test_score must, pass X.to_numpy() too."
        )
    return (
        f"{fault} With X the named table, pass y.loc[X.index]. With a Pipeline, or if y lacks some "
        "of X's names, pass Answers.from_matrix(y).align(X.index). To pair the rows by position, "
        "as permutation_test_score must, pass y.to_numpy()."
    )


def _are_row_numbers(index: pd.Index) -> bool:
    """As in a table without names, before or after `train_test_split`."""
    return index.name is None and pd.api.types.is_integer_dtype(index)


def _is_default(index: pd.Index) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))
