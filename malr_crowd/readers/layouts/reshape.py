"""Each layout as a long table, once the part that each column plays is known."""

import re

import numpy as np
import pandas as pd

from malr_crowd.readers import cells, names, records
from malr_crowd.readers.layouts.reading import Reading
from malr_crowd.readers.names import header_key, loose_key
from malr_crowd.readers.request import FILE, ROW, WHEN, WHY, Long, Request
from malr_utils.messages import listing

MAX_VOTES = 20_000_000
# In any table with a row for each answer: by header, the cells that void one and the word for it.
VOIDING = {
    "assignmentstatus": {"rejected": "rejected"},
    "wascancelled": {"true": "cancelled"},
    "tainted": {"true": "tainted"},
    "status": {"draft": "draft", "discarded": "discarded"},
}
TIME = r"(updated|created|submitted)(at)?|(date|submit)?time(stamp)?|date"


def to_long(frame: pd.DataFrame, request: Request, reading: Reading) -> Long:
    items, who, columns = reading.items, reading.annotator, reading.columns
    if not columns:
        raise ValueError("There are no answers: no column is left for them.")
    if len(used := {*items, who, *columns}) < len(items) + len(columns) + 1:
        raise ValueError("The item, the annotator and the label must be three different columns.")
    fullest = max(columns[:100], key=lambda name: frame[name].head(cells.SAMPLE_ROWS).nunique())
    where = f"The column {listing([fullest])}"
    if len(columns) > 1:
        where += ", among others,"
    if reading.layout in ("long", "one-hot"):
        table = _long(frame, reading)
        spent = {*used, FILE, WHY, WHEN} - {*names.with_role(items, "content"), request.text}
        about = frame.drop(columns=[*spent & {*frame}])
        table[ROW] = np.arange(len(table))
        about = about.iloc[table[ROW] % len(frame)] if len(table) > len(frame) else about
        return Long(table, about.set_axis(table["item"]), where, items)

    rows = pd.RangeIndex(1, len(frame) + 1) if request.rows is None else request.rows
    own = names.listed(who) if reading.layout == "transposed" else items
    name = names.categorical(names.joined(frame, own) if own else rows.to_flat_index())
    columns = [*columns, *names.listed(who)] if reading.layout == "lists" else columns
    table = {"counts": _counts, "lists": _lists}.get(reading.layout, _wide)(frame[columns], name)
    is_grid = reading.layout in ("wide", "transposed")
    empty_cells = len(frame) * len(columns) - len(table) if is_grid else None
    if reading.layout == "transposed":
        table = table.rename(columns={"item": "annotator", "annotator": "item"})
        notes = {ours: frame[ours].reindex(table.index) for ours in (WHY, WHEN) if ours in frame}
        return Long(table.assign(**notes), pd.DataFrame(), where, (), None, empty_cells)
    table[ROW] = frame.index.get_indexer(table.index)
    about = frame.drop(columns=[*columns, *names.with_role(items, "item", "id")]).set_axis(name)
    return Long(table, about, where, items, None if items else rows, empty_cells)


def _long(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    items, who, columns = reading.items, reading.annotator, reading.columns
    others = [name for name in frame if name not in {*items, who, *columns}]
    times = [c for c in others if c == WHEN or re.fullmatch(TIME, header_key(c))]
    times.sort(key=lambda name: "updated" not in header_key(name))
    sources = {"annotator": who, FILE: FILE, WHY: WHY, WHEN: next(iter(times), None)}
    table = pd.DataFrame({key: frame[name] for key, name in sources.items() if name in frame})
    table["item"] = names.joined(frame, items)
    for name in (name for name in others if header_key(name) in VOIDING):
        states = {cell: loose_key(cell) for cell in frame[name].dropna().unique()}
        why = frame[name].map({c: VOIDING[header_key(name)].get(s) for c, s in states.items()})
        table[WHY] = why.astype(object).fillna(table[WHY]) if WHY in table else why
    if reading.layout == "one-hot":
        return table.assign(label=cells.ticked(frame[columns]))
    if len(columns) == 1:
        return table.assign(label=frame[columns[0]])
    item = table["item"].map(str, na_action="ignore").astype(object)  # each column is a part of it
    parts = [table.assign(item=item + f" | {names.title(c)}", label=frame[c]) for c in columns]
    return pd.concat(parts)


def _wide(frame: pd.DataFrame, item: pd.Categorical) -> pd.DataFrame:
    values = frame.to_numpy(object)
    kept = pd.notna(values)
    kept[0, :] = kept[:, 0] = True  # so that every annotator and every item is named
    row, column = np.nonzero(kept)
    who, label = names.categorical([*frame])[column], pd.Series(values[kept], dtype=object).array
    return pd.DataFrame({"item": item[row], "annotator": who, "label": label}, frame.index[row])


def _counts(frame: pd.DataFrame, item: pd.Categorical) -> pd.DataFrame:
    votes = np.column_stack([as_counts(frame[name]) for name in frame])
    if (n := votes.sum()) > MAX_VOTES:
        raise ValueError(f"{listing(frame)} count {n:,} votes; the limit is {MAX_VOTES:,}.")
    votes = np.column_stack([votes, ~votes.any(axis=1)])  # so that every item is named
    row, column = np.divmod(np.repeat(np.arange(votes.size), votes.ravel()), votes.shape[1])
    label = np.array([*frame, None], object)[column]
    return pd.DataFrame({"item": item[row], "label": label}, frame.index[row])


def _lists(frame: pd.DataFrame, item: pd.Categorical) -> pd.DataFrame:
    table = frame.apply(records.split).set_axis(["label", "annotator"][: frame.shape[1]], axis=1)
    sizes = table.map(lambda cell: len(cell) if isinstance(cell, list) else 0)
    if (uneven := sizes.nunique(axis=1) > 1).any():
        raise ValueError(f"In row {uneven.idxmax()}, {listing(frame)} differ in length.")
    return table.assign(item=item).explode([*table])


def as_counts(column: pd.Series) -> np.ndarray:
    numbers = cells.as_number(column).mask(column.isna(), 0)
    if (bad := ~(numbers.between(0, MAX_VOTES) & (numbers % 1 == 0))).any():
        cell = f"{listing(column[bad][:1])} in row {bad.idxmax()} of {listing([column.name])}"
        raise ValueError(f"{cell} is not a count, from 0 to {MAX_VOTES:,}.")
    return numbers.to_numpy(int)
