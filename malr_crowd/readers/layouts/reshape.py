"""Each layout as a long table, once the part that each column plays is known."""

import json
from collections.abc import Hashable

import numpy as np
import pandas as pd

from malr_crowd.readers import checks, names, records
from malr_crowd.readers.names import Names, listing, loose_key
from malr_crowd.readers.request import FILE, Long, Reading, Request

MAX_VOTES = 20_000_000
LEFT_OUT = {  # by a column's header: the cell that voids an answer, and the word for it
    "assignmentstatus": ("rejected", "rejected"),
    "wascancelled": ("true", "cancelled"),
    "tainted": ("true", "tainted"),
}


def to_long(frame: pd.DataFrame, request: Request, reading: Reading) -> Long:
    items, who, columns = reading.items, reading.annotator, reading.columns
    if not columns:
        raise ValueError("There are no answers: no column is left for them.")
    if len(used := {*items, who, *columns}) < len(items) + len(columns) + 1:
        raise ValueError("The item, the annotator and the label must be three different columns.")
    fullest = max(columns[:100], key=lambda name: frame[name].head(checks.SAMPLE_ROWS).nunique())
    where = f"The column {listing([fullest])}{', among others,' * (len(columns) > 1)}"
    if reading.layout in ("long", "one-hot"):
        frame = _only_question(frame, request.question, columns, used)
        table = _long(frame, reading, request.notes)
        spent = {*used, FILE} - {*names.with_role(items, "content"), request.text}
        return Long(table, frame.drop(columns=[*spent & {*frame}]).set_axis(table["item"]), where)

    _note(reading, [name for name in request.free(frame) if name not in used], request.notes)
    rows = pd.RangeIndex(1, len(frame) + 1) if request.rows is None else request.rows
    own = names.listed(who) if reading.layout == "transposed" else items
    name = names.categorical(names.joined(frame, own) if own else rows.to_flat_index())
    if reading.layout == "transposed":
        return Long(_transposed(frame[columns], name), pd.DataFrame(), where)
    columns = [*columns, *names.listed(who)]
    spread = {"wide": _wide, "counts": _counts, "lists": _lists}[reading.layout]
    about = frame.drop(columns=[*columns, *names.with_role(items, "item", "id")]).set_axis(name)
    return Long(spread(frame[columns], name), about, where, None if items else rows)


def _long(frame: pd.DataFrame, reading: Reading, notes: list[str]) -> pd.DataFrame:
    items, who, columns = reading.items, reading.annotator, reading.columns
    if [*items, who, *columns] != ["item", "annotator", "label"]:
        by = "" if who is None else f", the annotator from {reading.who}"
        notes.append(
            f"Read the item from {listing(items)}{by} and the label from {listing(columns)}."
        )
    label = one_hot(frame[columns]) if reading.layout == "one-hot" else frame[columns[0]]
    table = pd.DataFrame({"item": names.joined(frame, items), "label": label})
    if who is not None:
        table["annotator"] = frame[who]
    for name in (name for name in frame if names.header_key(name) in LEFT_OUT):
        state, why = LEFT_OUT[names.header_key(name)]
        out = frame[name].isin([cell for cell in frame[name].unique() if loose_key(cell) == state])
        if out.any():
            table = table.astype(object)
            table.loc[out, table.columns[1:]] = None
            notes.append(f"Left out {names.count(out.sum(), f'{why} answer')}.")
    return table


def one_hot(cells: pd.DataFrame) -> pd.Series:
    """The header of each row's tick, or a list of them."""
    patterns, row = np.unique(checks.ticks(cells), axis=0, return_inverse=True)
    chosen = [[str(name) for name in cells.columns[pattern]] for pattern in patterns]
    labels = [json.dumps(c) if len(c) > 1 else next(iter(c), None) for c in chosen]
    return pd.Series(np.array(labels, object)[row.ravel()], cells.index, object)


def _wide(cells: pd.DataFrame, item: pd.Categorical) -> pd.DataFrame:
    values = cells.to_numpy(object)
    kept = pd.notna(values)
    kept[0, :] = kept[:, 0] = True  # so that every annotator and every item is named
    row, column = np.nonzero(kept)
    who, label = names.categorical([*cells])[column], pd.Series(values[kept], dtype=object).array
    return pd.DataFrame({"item": item[row], "annotator": who, "label": label}, cells.index[row])


def _transposed(cells: pd.DataFrame, who: pd.Categorical) -> pd.DataFrame:
    return _wide(cells, who).rename(columns={"item": "annotator", "annotator": "item"})


def _counts(cells: pd.DataFrame, item: pd.Categorical) -> pd.DataFrame:
    votes = np.column_stack([as_counts(cells[name]) for name in cells])
    if (n := votes.sum()) > MAX_VOTES:
        raise ValueError(f"{listing(cells)} count {n:,} votes; the limit is {MAX_VOTES:,}.")
    votes = np.column_stack([votes, ~votes.any(axis=1)])  # so that every item is named
    row, column = np.divmod(np.repeat(np.arange(votes.size), votes.ravel()), votes.shape[1])
    label = np.array([*cells, None], object)[column]
    return pd.DataFrame({"item": item[row], "label": label}, cells.index[row])


def _lists(cells: pd.DataFrame, item: pd.Categorical) -> pd.DataFrame:
    table = cells.apply(records.split).set_axis(["label", "annotator"][: cells.shape[1]], axis=1)
    sizes = table.map(lambda cell: len(cell) if isinstance(cell, list) else 0)
    if (uneven := sizes.nunique(axis=1) > 1).any():
        raise ValueError(f"In row {uneven.idxmax()}, {listing(cells)} differ in length.")
    return table.assign(item=item).explode([*table])


def _note(reading: Reading, aside: Names, notes: list[str]) -> None:
    but = f", but not {listing(aside)}" if aside else ""
    if reading.layout != "wide":
        notes.append(f"Read as {reading.layout}: {reading.says}{but}.")
    elif aside:
        notes.append(f"Read one column per annotator{but} (--wide reads them all).")
    if reading.items and not names.with_role(reading.items, "item", "id"):
        notes.append(f"Read the item from {listing(reading.items)}.")
    if reading.annotator is not None:
        notes.append(f"Read the annotator from {reading.who}.")


def _only_question(
    frame: pd.DataFrame, question: str | None, labels: Names, used: set[Hashable]
) -> pd.DataFrame:
    """The question is the label's header, or else a value in a column of questions."""
    if question is None or names.matching_columns(labels, question):
        return frame
    for name in (name for name in frame if name not in used):
        if found := names.matching_columns(frame[name].dropna().unique(), question):
            return frame[frame[name].isin(found)]
    raise ValueError(f"No column and no cell is the question {question!r}: see {listing(frame)}.")


def as_counts(column: pd.Series) -> np.ndarray:
    numbers = checks.as_number(column).mask(column.isna(), 0)
    if (bad := ~(numbers.between(0, MAX_VOTES) & (numbers % 1 == 0))).any():
        cell = f"{listing(column[bad][:1])} in row {bad.idxmax()} of {listing([column.name])}"
        raise ValueError(f"{cell} is not a count, from 0 to {MAX_VOTES:,}.")
    return numbers.to_numpy(int)
