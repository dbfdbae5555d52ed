"""JSON as a table, and JSON in a table's cells."""

import ast
import json
import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from malr_crowd.readers.names import role, with_role, words

DECODER = json.JSONDecoder(parse_int=str, parse_float=str)  # numbers stay as they are written
HEAD_CELLS, HEAD_ROWS, LIST_SEPARATORS = 5_000, 200, "\n|;, "
SHARES, TALLY = {"soft", "dist", "distribution", "probs"}, {"count", "counts", "counter"}
ABOUT_ANSWERS = re.compile(r"label|annot|answer|rat(er|ing)|vote|judg|respon|worker|coder")


def read_json(text: str, file: str) -> pd.DataFrame:
    """One row per record. Lists and objects stay JSON, as they would in a cell of a CSV file."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    one_a_line = len(lines) > 1 and all(line[0] + line[-1] in ("{}", "[]") for line in lines)
    try:
        content = (
            list(map(DECODER.decode, lines)) if one_a_line or not lines else DECODER.decode(text)
        )
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{file} is not valid JSON: {error}.") from None
    if not content or not isinstance(content, list | dict):
        raise ValueError(f"{file} is empty.")
    rows = _records(content)
    if any(map(_is_task, rows[:1_000])):  # Label Studio's, which are big: no round trip as text
        return pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)
    return as_frame(rows)


def _is_task(record: dict) -> bool:
    found = record.get("annotations")
    return isinstance(found, list) and any(isinstance(a, dict) and "result" in a for a in found)


def _records(content: Any) -> list[dict]:
    """A list of records, a table saved by columns, records keyed by item, or a wrapped list."""
    if isinstance(content, list):
        return [row if isinstance(row, dict) else {"labels": row} for row in content]
    values = [*content.values()]
    tables = [value for value in values if isinstance(value, list) and value and _all(value, dict)]
    is_long = _all(values, list) and not tables and len(content) < min(map(len, values))
    is_named = len(with_role(content, "item", "id", "annotator", "label")) > 1
    if (is_named or is_long) and _all(values, dict, list) and len({*map(len, values)}) == 1:
        return pd.DataFrame(content, dtype=object).to_dict("records")
    is_keyed = _all(values, dict) or (_all(values, list) and not any(map(role, content)))
    if is_keyed and len(content) > 1 and "annotations" not in content:
        return [{"key": key} | row for key, row in zip(content, _records(values), strict=True)]
    if not tables or {"id", "text"} & {*content}:
        return [content]
    return _records(content.get("annotations") or max(tables, key=len))


def _all(values: Iterable, *kinds: type) -> bool:
    return all(isinstance(value, kinds) for value in values)


def as_frame(records: Iterable[dict]) -> pd.DataFrame:
    rows = [{key: as_text(value) for key, value in record.items()} for record in records]
    return pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return None if value != value else json.dumps(value, ensure_ascii=False, default=str)


def nested(cell: object) -> Any:
    """The list or object in a cell, as JSON or as Python prints it; otherwise None."""
    if not isinstance(cell, str) or cell[:1] not in ("[", "{"):
        return cell if isinstance(cell, list | dict) else None
    for parse in DECODER.decode, ast.literal_eval:
        try:
            return value if isinstance(value := parse(cell), list | dict) else None
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def first_nested(column: pd.Series) -> Any:
    return next(filter(None, map(nested, column.dropna().head(HEAD_CELLS).tolist())), None)


def split(column: pd.Series) -> pd.Series:
    """JSON or Python lists, or else text split at the first separator that the column uses."""
    cells = column.dropna().astype(object).map(str).astype(object)
    if first_nested(cells) is None and not cells.empty:
        cells = cells.str.strip("[]() ")
    text = "".join(cells.head(HEAD_ROWS).tolist())
    mark = next((mark for mark in LIST_SEPARATORS if mark in text), "\n")

    def parts(cell: str) -> list:
        if isinstance(found := nested(cell), list):
            return [as_text(part) for part in found]
        return [part.strip(" '\"") for part in cell.split(None if mark == " " else mark)]

    return cells.map(parts).reindex(column.index)


def as_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """With lists and objects as JSON, which can be compared."""
    frame = frame.copy(deep=False)
    for name, head in zip(frame.columns, frame.head(HEAD_ROWS).to_numpy(object).T, strict=True):
        if {*map(type, head)} & {list, dict, np.ndarray}:
            frame[name] = [
                as_text(c.tolist() if isinstance(c, np.ndarray) else c) for c in frame[name]
            ]
    return frame


def unnest(frame: pd.DataFrame, keep: Iterable[Hashable]) -> pd.DataFrame:
    """Open a column that holds each item's answers: records become rows, an object columns."""
    found = {name: first_nested(frame[name]) for name in frame if _may_hold_answers(name, frame)}
    found = {name: value for name, value in found.items() if value and not SHARES & {*words(name)}}
    lists = [name for name, value in found.items() if isinstance(value, list)]
    tallies = [name for name in lists if TALLY & {*words(name)}]
    rows = [name for name in lists if isinstance(found[name][0], dict)]
    columns = [name for name in found if name not in lists] or tallies
    opened = rows or (columns if lists == tallies else [])
    if len(opened) != 1:
        return frame
    cells = frame[opened[0]].map(nested).explode() if rows else frame[opened[0]].map(nested)
    cells = cells.map(lambda cell: dict(enumerate(cell)) if isinstance(cell, list) else cell)
    inner = as_frame(cell if isinstance(cell, dict) else {} for cell in cells).rename(columns=str)
    known = [*with_role(frame, "item", "id", "content"), frame.columns[0], *keep]
    outer = [name for name in frame if name in known and name not in opened]
    inner = inner.drop(columns=outer, errors="ignore")
    return frame.loc[cells.index, outer].set_axis(inner.index).join(inner)


def _may_hold_answers(name: Hashable, frame: pd.DataFrame) -> bool:
    return bool(ABOUT_ANSWERS.search(str(name).lower())) or frame.shape[1] <= 2
