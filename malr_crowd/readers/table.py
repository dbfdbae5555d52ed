"""Find the table in a file: below any title, under its header if it has one, with cells as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd

from malr_crowd.readers.delimited import MAX_CELLS, Delimited
from malr_crowd.readers.header import NUMBER, find_header
from malr_crowd.readers.names import header_key, listing, role
from malr_crowd.readers.records import read_json
from malr_crowd.readers.text import find_encoding, read_text
from malr_crowd.readers.workbook import read_sheet

SAMPLE_ROWS, CHUNK_CELLS, SMALL_FILE = 1_000, 500_000, 2**20
# Not "1.234", whose point may separate thousands.
FLOAT = re.compile(r"(?!-?[1-9]\d{0,2}\.\d{3}$)-?\d*\.\d+([eE][-+]?\d+)?")


def read_table(
    path: str | Path,
    notes: list[str],
    *,
    header: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    known: Iterable[Hashable] = (),
    floats: bool = False,
) -> pd.DataFrame:
    """The cells, indexed by row number. With no header, the columns are numbered from 1.

    `known` are headers to expect. `floats` saves memory by parsing columns of plain decimals.
    """
    path = Path(path)
    if _is_workbook(path):
        cells = read_sheet(path, sheet, notes)
        rows = cells.head(SAMPLE_ROWS).fillna("").to_numpy().tolist()
        start, names = find_header(rows, header, known, path.name, notes)
        frame = cells.iloc[start:]
    else:
        if sheet is not None:
            raise ValueError(f"--sheet is for workbooks, and {path.name} is not one.")
        text = read_text(path, encoding, notes)
        text = re.sub(r"(?s)\A\s*```\w*\n(.*)\n```\s*\Z", r"\1", text)  # pasted from a chat
        if _is_json(path, text):
            return read_json(text, path.name)
        if re.match(r"(T\d+\t\S+ \d+ [\d; ]+\t)", text) or path.suffix == ".ann":
            raise ValueError(f"{path.name} is a brat file. Spans by character offset are not read.")
        data = text.encode()
        source = Delimited(lambda: io.TextIOWrapper(io.BytesIO(data), "utf-8"), path.name)
        if source.height * source.width > MAX_CELLS:
            size = f"{source.height:,} rows of {source.width:,} columns"
            raise ValueError(f"{path.name} has {size}; the limit is {MAX_CELLS:,} cells.")
        rows = _sample(source)
        start, names = find_header(rows, header, known, path.name, notes)
        if start >= source.height:  # building many empty columns is slow
            return pd.DataFrame(columns=names, dtype=object)
        frame = _parse(source, start, _decimal_columns(rows[start:], names) if floats else [])
    frame = _name_columns(frame, start, names, path.name)
    frame = frame.drop(columns=_blank_columns(frame, names))
    return _without_total(_without_units(frame, path.name, notes), path.name, notes)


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
    if is_json or _is_workbook(path) or path.stat().st_size < SMALL_FILE:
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


def _is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise ValueError(f"{path.name} is an old or locked Excel file: save it as .xlsx or CSV.")
    return magic == b"PK\x03\x04"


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
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"{file} has several columns called {listing(twice)}.")
    return frame.set_axis([name or f"unnamed {n}" for n, name in enumerate(names, 1)], axis=1)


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
