"""Find the table in a file: below any title, under its header if it has one, with cells as text."""

import csv
import io
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from malr_crowd.readers.cells import SPANS, refusal
from malr_crowd.readers.delimited import MAX_CELLS, Delimited
from malr_crowd.readers.header import NUMBER, distinct_names, find_header
from malr_crowd.readers.names import header_key, role
from malr_crowd.readers.records import as_frame, read_json
from malr_crowd.readers.text import find_encoding, read_text
from malr_crowd.readers.workbook import is_workbook, read_sheets
from malr_utils.messages import listing

SAMPLE_ROWS, CHUNK_CELLS, SMALL_FILE = 1_000, 500_000, 2**20
# Not "1.234", whose point may separate thousands.
FLOAT = re.compile(r"(?!-?[1-9]\d{0,2}\.\d{3}$)-?\d*\.\d+([eE][-+]?\d+)?")


def read_table(path: str | Path, notes: list[str], **options: Any) -> pd.DataFrame:
    """The one table of a file. The options are those of `read_tables`."""
    first, *others = read_tables(path, notes, **options).values()
    return pd.concat([first, *others], ignore_index=True) if others else first


def read_tables(
    path: str | Path,
    notes: list[str],
    *,
    header: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    records: str | None = None,
    known: Iterable[Hashable] = (),
    floats: bool = False,
    newline: str | None = None,
    tabulate: Callable[[Iterator[dict]], pd.DataFrame] = as_frame,
) -> dict[str, pd.DataFrame]:
    """The cells of each sheet, indexed by row number. With no header, columns count from 1.

    `known` are headers to expect. `floats` saves memory by parsing columns of plain decimals.
    `tabulate` makes the table from the records of a JSON file.
    """
    path, tables = Path(path), {}
    if is_workbook(path):
        for name, rows in read_sheets(path, sheet, notes).items():
            head = [[cell or "" for cell in row] for row in rows[:SAMPLE_ROWS]]
            start, names = find_header(head, header, known, path.name, notes)
            cells = pd.DataFrame(rows[start:], columns=range(len(rows[0])), dtype=object)
            tables[name] = _tidied(cells, start, names, path.name, notes)
        return tables
    if sheet is not None:
        raise ValueError(f"--sheet is for workbooks, and {path.name} is not one.")
    text = read_text(path, encoding, notes, newline).replace("\0", "")
    text = re.sub(r"(?s)\A\s*```\w*\n(.*)\n```\s*\Z", r"\1", text)  # pasted from a chat
    if _is_json(path, text):
        return {"": tabulate(read_json(text, path.name, records))}
    if records is not None:
        raise ValueError(f"--records is for JSON, and {path.name} is not that.")
    if re.match(r"(T\d+\t\S+ \d+ [\d; ]+\t)", text) or path.suffix == ".ann":
        raise refusal(f"{path.name}, a brat file,", SPANS)
    source = _whole(text.encode(), path.name)
    head = _sample(source)
    start, names = find_header(head, header, known, path.name, notes)
    if start >= source.height:  # building many empty columns is slow
        return {"": pd.DataFrame(columns=names, dtype=object)}
    cells = _parse(source, start, _decimal_columns(head[start:], names) if floats else [])
    return {"": _tidied(cells, start, names, path.name, notes)}


def read_chunks(
    path: str | Path,
    notes: list[str] | None = None,
    *,
    rows: int = 10_000,
    header: bool | None = None,
    encoding: str | None = None,
    known: Iterable[Hashable] = (),
) -> Iterator[pd.DataFrame]:
    """What `read_table` gives, at most `rows` rows at a time. Workbooks and JSON are read whole."""
    path, notes = Path(path), [] if notes is None else notes
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        is_json = _is_json(path, file.read(100))
    if is_json or is_workbook(path) or path.stat().st_size < SMALL_FILE:
        frame = read_table(path, notes, header=header, encoding=encoding, known=known)
        yield from (frame.iloc[start : start + rows] for start in range(0, len(frame), rows))
        return
    encoding = encoding or find_encoding(path, notes)
    codec = "utf-8-sig" if header_key(encoding) == "utf8" else encoding
    try:
        source = Delimited(lambda: path.open(encoding=codec), path.name)
    except (UnicodeError, LookupError, csv.Error) as error:
        raise ValueError(f"{path.name} cannot be read as {encoding} text: {error}.") from None
    start, names = find_header(_sample(source), header, known, path.name, notes)
    columns = None
    for cells in source.frames(start, min(rows, 1 + CHUNK_CELLS // source.width)):
        frame = _name_columns(cells, start, names, path.name)
        start += len(cells)
        if columns is None:
            columns = frame.columns.drop(_blank_columns(frame, names))
            frame = _without_units(frame, path.name, notes)
        if start == source.height:
            frame = _without_total(frame, path.name, notes)
        if len(frame):
            yield frame.reindex(columns=columns)


def _whole(data: bytes, file: str) -> Delimited:
    source = Delimited(lambda: io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), file)
    if source.height * source.width > MAX_CELLS:
        size = f"{source.height:,} rows of {source.width:,} columns"
        raise ValueError(f"{file} has {size}; the limit is {MAX_CELLS:,} cells.")
    return source


def _tidied(
    cells: pd.DataFrame, start: int, names: list[str] | None, file: str, notes: list[str]
) -> pd.DataFrame:
    frame = _name_columns(cells, start, names, file)
    frame = frame.drop(columns=_blank_columns(frame, names))
    return _without_total(_without_units(frame, file, notes), file, notes)


def _is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".json", ".jsonl") or bool(re.match(r'\s*(\[\s*)?\{\s*"', text))


def _sample(source: Delimited) -> list[list[str]]:
    return list(islice(source.rows(), min(SAMPLE_ROWS, 50 + 200_000 // (source.width + 1))))


def _decimal_columns(rows: list[list[str]], names: list[str] | None) -> list[int]:
    columns = enumerate(zip_longest(names or [], *rows[:20], fillvalue=""))
    return [n for n, (name, *c) in columns if n and not role(name) and any(map(FLOAT.fullmatch, c))]


def _parse(source: Delimited, start: int, floats: list[int]) -> pd.DataFrame:
    try:
        frames = list(source.frames(start, source.height, floats))
    except ValueError:  # some cell is no plain number; read as text, it can be named
        frames = list(source.frames(start, source.height))
    return frames[0]


def _name_columns(
    frame: pd.DataFrame, start: int, names: list[str] | None, file: str
) -> pd.DataFrame:
    """Number the rows and name the columns. Blank rows and repeated headers go."""
    frame = frame.set_axis(range(start + 1, start + 1 + len(frame)))
    if frame.iloc[:, 0].isna().any():
        frame = frame.dropna(how="all")
    if names is None:
        return frame.set_axis(range(1, frame.shape[1] + 1), axis=1)
    beyond = frame.iloc[:, len(names) :].notna().any(axis=1)
    if len(frame) and beyond.all() and frame.shape[1] == len(names) + 1 and frame[0].is_unique:
        names = ["", *names]  # R gives its row names no header
    elif beyond.any():
        raise ValueError(
            f"Row {beyond.idxmax()} of {file} has more cells than the header. "
            "A cell that holds the separator needs quotation marks."
        )
    frame = frame.iloc[:, : len(names)]
    if any(map(role, names)) and len(alike := frame[frame.iloc[:, 0] == names[0]]):
        frame = frame.drop(alike.index[(alike.fillna("") == names).all(axis=1)])
    return frame.set_axis(distinct_names(names, file), axis=1)


def _blank_columns(frame: pd.DataFrame, names: list[str] | None) -> pd.Index:
    """Those with neither a header nor a cell."""
    unnamed = frame.drop(columns=names or [], errors="ignore")
    return unnamed.columns[pd.isna(unnamed.to_numpy()).all(axis=0)]


def _without_units(frame: pd.DataFrame, file: str, notes: list[str]) -> pd.DataFrame:
    """Also without the two rows of wording and ids that Qualtrics puts under the header."""
    if len(frame) <= 2:
        return frame
    if str(frame.iloc[1, 0]).startswith('{"ImportId"'):
        notes.append(f"Skipped Qualtrics' two rows under the header of {file}.")
        return frame.iloc[2:]
    cells = frame.iloc[0].dropna()
    is_units = all(re.fullmatch(r"""-+|[(\[][^\d"']*[)\]]""", str(cell)) for cell in cells)
    if is_units and not frame[cells.index][1:].eq(cells).any(axis=None):
        notes.append(f"Skipped row {frame.index[0]} of {file} as units: {listing(cells, 3)}.")
        return frame.iloc[1:]
    return frame


def _without_total(frame: pd.DataFrame, file: str, notes: list[str]) -> pd.DataFrame:
    if len(frame) > 2:
        first, *others = map(str, frame.iloc[-1].dropna())
        is_total = header_key(first) in ("total", "totals", "grandtotal")
        is_total = is_total and all(map(NUMBER.fullmatch, others))
        if is_total and not (frame.iloc[:-1] == first).any(axis=None):
            notes.append(f"Skipped the last row of {file}, {first!r}.")
            return frame.iloc[:-1]
    return frame
