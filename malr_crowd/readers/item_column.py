"""Which item each row of a features or gold file is about.

Rows are joined by name when both sides have names, by position when nothing suggests another
order, and otherwise an error says what to write.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable

import numpy as np
import pandas as pd

from malr_crowd.readers import names
from malr_crowd.readers.names import exact_key, number_key
from malr_utils.answers import Answers
from malr_utils.messages import listing


def index_by_item(
    frame: pd.DataFrame, answers: Answers, item: Hashable | list, file: str, notes: list[str]
) -> pd.DataFrame:
    """`frame` without its column of items, which becomes its index, in the answers' spelling."""
    if frame.empty:
        raise ValueError(f"{file} has no rows.")
    frame, named = _named_columns(frame, item)
    are_numbered = answers.items.dtype.kind == "i" and _is_run(answers.items.to_numpy())
    if answers.aligned and are_numbered:
        return _by_row_number(frame, named, answers.items, file, notes)

    columns = named or [*names.with_role(frame, "content"), *frame.columns[[0, -1]]]
    items = answers.items.tolist()
    spelt = {
        name: pd.Index(respell(frame[name].fillna(""), items, item_key), dtype=object)
        for name in columns
    }
    matches = {name: answers.items.isin(index).sum() for name, index in spelt.items()}
    best = max(matches, key=matches.__getitem__)
    if not matches[best]:
        raise ValueError(
            f"No column of {file} names the answers' items, {listing(items, 3)}: "
            f"{listing([best])} holds {listing(spelt[best], 3)}. "
            "Give both files a column called 'item', or choose one with --item."
        )
    _check_same_numbering(frame[best], answers.items, file)
    if not named:
        notes.append(f"Read the item from {listing([best])} in {file}.")
    if (nameless := spelt[best] == "").any():
        notes.append(f"Left out rows of {file} with no item: {listing(frame.index[nameless], 5)}.")
    return frame.drop(columns=best).set_axis(spelt[best].rename("item"))[~nameless]


def respell(values: Iterable, known: list, key: Callable) -> list:
    """Each value as `known` spells it, preferring an exact match; otherwise as it is."""
    exact = {exact_key(name): name for name in known}
    keys = list(map(exact_key, values))
    taken = set(keys) if key is item_key else set()  # item "1.0" is not "1" if both have a row
    spellings = Counter(map(key, exact))
    loose = {key(name): name for text, name in exact.items() if text not in taken}
    loose = {text: name for text, name in loose.items() if spellings[text] == 1}
    return [exact[text] if text in exact else loose.get(key(text), text) for text in keys]


def has_no_header(name: Hashable) -> bool:
    """As when pandas or R saves a table with its row numbers."""
    return bool(re.fullmatch(r"unnamed\d+", names.header_key(name)))


def item_key(name: object) -> str:
    """A spreadsheet turns 007 into 7."""
    return re.sub(r"^0+(?=\d+$)", "", number_key(name))


def _named_columns(frame: pd.DataFrame, item: Hashable | list) -> tuple[pd.DataFrame, list]:
    """The columns that `item` or their header says are names. Several parts become one column."""
    headers = [name for name in frame if isinstance(name, str)]  # not another file's numbers
    parts = names.listed(item)
    if len(parts) == 1 and not names.matching_columns(headers, parts[0]):
        parts = str(parts[0]).split(",")
    named = [column for part in parts for column in names.matching_columns(headers, part)]
    if len(named) == len(parts) > 1:
        frame = frame.drop(columns=named).assign(item=names.joined(frame, named))
        named = []
    return frame, named + names.with_role(frame, "item", "id")


def _by_row_number(
    frame: pd.DataFrame, named: list, rows: pd.Index, file: str, notes: list[str]
) -> pd.DataFrame:
    """The answers' rows have no names, so the file must number them, or follow them."""
    found = named or [name for name in frame.columns[[0, -1]] if _numbers_rows(frame, name, rows)]
    if not found:
        if len(frame) != len(rows):
            raise ValueError(
                f"{file} has {len(frame):,} rows and the answers {len(rows):,}, and neither names "
                "them. Give both files a column called 'item'."
            )
        notes.append(f"No column of {file} names the items, so its rows follow the answers' rows.")
        return frame.set_axis(rows)
    column = frame[found[0]]
    if (numbers := _whole_numbers(column)) is None:
        raise ValueError(
            f"{file} names its items, such as {listing(column[:1])}, but the answers do not. "
            "Give both files a column called 'item'."
        )
    first = _first_number(numbers, column.name, rows)
    if first is None:
        raise ValueError(
            f"The answers' rows have no names, so how does {listing([column.name])} in {file} "
            f"number them? Call that column 'index' if their first row is 0, or 'item' if it is 1. "
            "If both files are already in the same order, delete it."
        )
    notes.append(f"Read {listing([column.name])} in {file} as the answers' rows, from {first}.")
    return frame.drop(columns=found[0]).set_axis(pd.Index(numbers - first + rows[0], name="item"))


def _numbers_rows(frame: pd.DataFrame, name: Hashable, rows: pd.Index) -> bool:
    """Whether a column that is not called "item" looks like row numbers all the same."""
    if has_no_header(name) or names.header_key(name) == "index":
        return True
    numbers = _whole_numbers(frame[name])
    if numbers is None or frame.shape[1] == 1 or names.role(name) in ("label", "gold"):
        return False
    return len(set(numbers)) == len(numbers) and 0 <= numbers.min() <= numbers.max() <= len(rows)


def _first_number(numbers: np.ndarray, header: Hashable, rows: pd.Index) -> int | None:
    """What the column calls the answers' first row: 0, 1, or None if there is no telling."""
    key = names.header_key(header)
    if key in ("index", "item"):
        return 0 if key == "index" or 0 in numbers else int(rows[0])  # `item` is as in items.csv
    if (np.diff(numbers) <= 0).any():  # the answers may have been shuffled alike, or not
        return None
    if numbers[0] == 0 and (numbers[-1] < len(rows) or _is_run(numbers)):
        return 0
    return 1 if numbers[-1] == len(rows) or _is_run(numbers) and len(rows) in numbers else None


def _check_same_numbering(column: pd.Series, items: pd.Index, file: str) -> None:
    """Items 1, 2, 3, … and rows 0, 1, 2, … share nearly every name, and mean other things."""
    ours, theirs = _whole_numbers(items), _whole_numbers(column)
    if ours is None or theirs is None or not _is_run(np.sort(ours)):
        return
    low, high = ours.min(), ours.max()
    is_lower = theirs.min() == low - 1 and high not in theirs
    is_higher = low == 0 and theirs.max() == high + 1 and low not in theirs
    may_be_lower = low == 1 and has_no_header(column.name) and high not in theirs
    if is_lower or is_higher or may_be_lower:
        raise ValueError(
            f"The answers' items run from {low} to {high}, but {listing([column.name])} in {file} "
            f"runs from {theirs.min()} to {theirs.max()}, so it may be one off. "
            "Give that file a column called 'item', with the answers' own numbers."
        )


def _whole_numbers(cells: Iterable) -> np.ndarray | None:
    keys = list(map(number_key, cells))
    are_whole = all(re.fullmatch(r"-?[0-9]{1,15}", key) for key in keys)
    return np.array(keys, dtype=int) if are_whole else None


def _is_run(numbers: np.ndarray) -> bool:
    """Whether they are 0, 1, 2, … or 1, 2, 3, …"""
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
