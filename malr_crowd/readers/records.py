"""JSON as a table, and JSON in a table's cells."""

import ast
import json
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from malr_crowd.readers.names import role, with_role, words
from malr_crowd.readers.request import Offer, Unclear
from malr_utils.messages import listing

DECODER = json.JSONDecoder(parse_int=str, parse_float=str)  # numbers stay as they are written
BETWEEN_VALUES = re.compile(r"[\s,]*")
NUMPY_LIST = re.compile(r"\['[^']*'(\s+'[^']*')+\]")
MOST_BLANKS, FEW_CELLS = 1_000, 10_000_000  # blank cells for each value, in a table that is large
HEAD_CELLS, HEAD_ROWS, BATCH_ROWS, LIST_SEPARATORS = 5_000, 200, 20_000, "\n|;, "
SHARES, TALLY = {"soft", "dist", "distribution", "probs"}, {"count", "counts", "counter"}
ABOUT_ANSWERS = re.compile(r"label|annot|answer|rat(er|ing)|vote|judg|respon|worker|coder|scores")


def read_json(text: str, file: str, path: str | None = None) -> Iterator[dict]:
    """The records, one at a time, so that a big file is never held as objects."""
    is_array = re.match(r"\s*\[(?=\s*\{)", text)
    if is_array and "]\n[" not in text and text[-100:].rstrip().endswith("]"):
        values = _values(text, file, is_array.end(), text.rindex("]"))
    else:
        values = _values(text, file, 0, len(text))
        head = list(islice(values, 2))
        if not head or not head[0] or not isinstance(head[0], list | dict):
            raise ValueError(f"{file} is empty.")
        if len(head) == 1:
            return iter(_records(_at(head[0], path, file)))
        values = chain(head, values)
    if path is not None:
        return (record for value in values for record in _records(_at(value, path, file)))
    return map(_record, values)


def _values(text: str, file: str, start: int, end: int) -> Iterator[Any]:
    try:
        while (gap := BETWEEN_VALUES.match(text, start)) and gap.end() < end:
            value, start = DECODER.raw_decode(text, gap.end())
            yield value
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{file} is not valid JSON: {error}.") from None


def _at(content: Any, path: str | None, file: str) -> Any:
    """The part that a path such as data.instances leads to."""
    if path is None or (isinstance(content, dict) and path in content):
        return content if path is None else content[path]
    key, _, rest = path.replace("/", ".").strip(".").partition(".")
    if not (isinstance(content, dict) and isinstance(content.get(key), list | dict)):
        keys = listing(content) if isinstance(content, dict) else "no keys"
        raise ValueError(f"--records finds no list called {key!r} in {file}, which has {keys}.")
    return _at(content[key], rest or None, file)


def _record(value: object) -> dict:
    return value if isinstance(value, dict) else {"labels": value}


def _records(content: Any) -> list[dict]:
    """A list of records, a table saved by columns, records keyed by item, or a wrapped list."""
    if not isinstance(content, dict):
        return [*map(_record, content if isinstance(content, list) else [content])]
    values = [*content.values()]
    tables = {k: v for k, v in content.items() if isinstance(v, list) and v and _all(v, dict)}
    is_long = _all(values, list) and not tables and len(content) < min(map(len, values), default=0)
    is_named = len(with_role(content, "item", "id", "annotator", "label")) > 1
    if (is_named or is_long) and _all(values, dict, list) and len({*map(len, values)}) == 1:
        return pd.DataFrame(content, dtype=object).to_dict("records")
    is_alike = len({frozenset(table[0]) for table in tables.values()}) <= max(1, len(tables) / 2)
    is_keyed = _all(values, dict) or (
        _all(values, list) and is_alike and not any(map(role, content))
    )
    if is_keyed and len(content) > 1 and "annotations" not in content:
        return [{"key": key} | _record(value) for key, value in content.items()]
    return [content] if not tables or {"id", "text"} & {*content} else _main_list(tables)


def _main_list(tables: dict[str, list[dict]]) -> list[dict]:
    """Of the lists that speak of answers, one that is far longer than any other."""
    keys = [k for k, rows in tables.items() if ABOUT_ANSWERS.search(f"{k}{[*rows[0]]}".lower())]
    first, *others = sorted(keys or tables, key=lambda key: -len(tables[key]))
    rivals = [k for k in others if {*tables[k][0]} == {*tables[first][0]}]
    if rivals := rivals or [k for k in others if 2 * len(tables[k]) > len(tables[first])]:
        offers: list[Offer] = [
            (f"the records are in {k!r}", {"records": k}) for k in [first, *rivals]
        ]
        raise Unclear(f"There are several lists of records: {listing([first, *rivals])}.", offers)
    return tables[first]


def _all(values: Iterable, *kinds: type) -> bool:
    return all(isinstance(value, kinds) for value in values)


def as_frame(records: Iterable[dict]) -> pd.DataFrame:
    """One row per record. Lists and objects stay JSON, as they would in a cell of a CSV file."""
    records, parts, keys = iter(records), [pd.DataFrame()], set[str]()
    while batch := list(islice(records, BATCH_ROWS)):
        keys.update(chain.from_iterable(batch))
        check_ragged(len(batch), len(keys), sum(map(len, batch)), "The JSON")
        parts.append(part := pd.DataFrame(batch, range(len(batch)), dtype=object))
        for name, column in part.items():
            if pd.api.types.infer_dtype(column) != "string":
                part[name] = pd.Series([*map(as_text, column)], dtype=object)
    frame = pd.concat(parts[1:] or parts)
    return frame.set_axis(range(1, len(frame) + 1))


def check_ragged(n_rows: int, n_columns: int, n_values: int, what: str) -> None:
    if n_rows * n_columns > max(FEW_CELLS, MOST_BLANKS * n_values):
        raise ValueError(
            f"{what} has {n_columns:,} columns, but most rows have few of them. "
            "Save it with one answer a row."
        )


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return None if value != value else json.dumps(value, ensure_ascii=False, default=str)


def nested(cell: object) -> Any:
    """The list or object in a cell, as JSON or as Python prints it; otherwise None."""
    if not isinstance(cell, str) or (cell := cell.strip())[:1] not in ("[", "{"):
        return cell if isinstance(cell, list | dict) else None
    if NUMPY_LIST.fullmatch(cell):  # Python would read its words as one
        return re.findall("'(.*?)'", cell)
    for parse in DECODER.decode, ast.literal_eval:
        try:
            return value if isinstance(value := parse(cell), list | dict) else None
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def first_nested(column: pd.Series) -> Any:
    return next(filter(None, map(nested, column.dropna().head(HEAD_CELLS).tolist())), None)


def leaves(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """{"a": {"b": 1}} has 1 at a.b."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}" if path else str(key))
    elif path:
        yield path, value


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
    inner = as_frame(dict(leaves(cell)) for cell in cells)
    known = [*with_role(frame, "item", "id", "content"), frame.columns[0], *keep]
    outer = [name for name in frame if name in known and name not in opened]
    inner = inner.drop(columns=outer, errors="ignore")
    return frame.loc[cells.index, outer].set_axis(inner.index).join(inner)


def _may_hold_answers(name: Hashable, frame: pd.DataFrame) -> bool:
    return bool(ABOUT_ANSWERS.search(str(name).lower())) or frame.shape[1] <= 2
