"""Find the table in a file: below any title, under its header if it has one, with cells as text."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from malr_crowd.readers.delimited import Delimited
from malr_crowd.readers.label_studio import read_json
from malr_crowd.readers.names import header_key, listing, role
from malr_crowd.readers.text import read_text

SAMPLE_ROWS, MAX_TITLE_ROWS = 1_000, 30
NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
# Not "1.234", whose point may separate thousands.
FLOAT = re.compile(r"(?!-?[1-9]\d{0,2}\.\d{3}$)-?\d*\.\d+([eE][-+]?\d+)?")


def read_table(
    path: str | Path,
    notes: list[str],
    *,
    header: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    known: Iterable[Any] = (),
    floats: bool = False,
) -> pd.DataFrame:
    """The cells, indexed by row number. With no header, the columns are numbered from 1.

    `known` are headers to expect. `floats` saves memory by parsing columns of plain decimals.
    """
    path = Path(path)
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise ValueError(f"{path.name} is an old or locked Excel file: save it as .xlsx or CSV.")
    if magic == b"PK\x03\x04":
        source = _read_sheet(path, sheet, notes)
        rows = source.head(SAMPLE_ROWS).fillna("").to_numpy().tolist()
    else:
        text = read_text(path, encoding, notes)
        text = re.sub(r"(?s)\A\s*```\w*\n(.*)\n```\s*\Z", r"\1", text)  # pasted from a chat
        if path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\[\s*)?\{\s*"', text):
            return read_json(text, path.name, notes)
        source = Delimited(text, path.name)
        rows = list(islice(source.rows(), min(SAMPLE_ROWS, 50 + 200_000 // (source.width + 1))))
    rows = [[cell.strip() for cell in row] for row in rows]
    if not any(map(any, rows)):
        raise ValueError(f"{path.name} is empty.")
    top, has_header = _find_top(rows, header, {header_key(n) for n in known if isinstance(n, str)})
    if titles := [next(filter(None, row)) for row in rows[:top] if any(row)]:
        notes.append(f"Skipped above the table in {path.name}: {listing(titles, 3)}.")
    start = top + has_header
    if isinstance(source, Delimited):
        frame = _parse(source, rows[top:], start, floats)
    else:
        frame = source.iloc[start:]
    frame = frame.set_axis(range(start + 1, start + 1 + len(frame))).dropna(how="all")
    if has_header:
        frame = _name_columns(frame, rows[top], path.name, notes)
    else:
        notes.append(f"{path.name} has no header, so its columns are numbered from 1.")
        frame = frame.set_axis(range(1, frame.shape[1] + 1), axis=1).dropna(axis=1, how="all")
    return _without_units_and_total(frame, path.name, notes)


def _read_sheet(path: Path, sheet: str | None, notes: list[str]) -> pd.DataFrame:
    """The sheet asked for, or else the first that has a known header, or else the fullest."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            sheets = pd.read_excel(
                path, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
    except Exception as error:  # a damaged workbook can fail in any of the ZIP and XML layers
        raise ValueError(f"{path.name} cannot be read as an .xlsx workbook: {error}") from None
    if sheet is None:
        tables = (name for name, cells in sheets.items() if _has_known_header(cells))
        sheet = next(tables, max(sheets, key=lambda name: sheets[name].size))
        if len(sheets) > 1:
            notes.append(f"Read the sheet {sheet!r} of {listing(sheets)} in {path.name}.")
    elif sheet not in sheets:
        raise ValueError(f"{path.name} has no sheet {sheet!r}, only {listing(sheets)}.")
    cells = sheets[sheet].map(str, na_action="ignore").astype(object)
    return cells.where(cells != "")


def _has_known_header(cells: pd.DataFrame) -> bool:
    rows = cells.head(MAX_TITLE_ROWS).to_numpy()
    return any(sum(role(cell) is not None for cell in row) > 1 for row in rows)


def _find_top(rows: list[list[str]], header: bool | None, known: set[str]) -> tuple[int, bool]:
    """The table's first row, and whether it is a header: the best row above any that is data."""
    columns = [Counter(cells) for cells in zip_longest(*rows, fillvalue="")]
    width = max(sum(map(bool, row)) for row in rows)
    repeats = Counter(map(tuple, rows))  # files that were joined repeat their header
    first = None
    candidates: dict[int, tuple[int, int]] = {}
    for number, row in enumerate(rows[:MAX_TITLE_ROWS]):
        cells = [(cell, column) for cell, column in zip(row, columns, strict=False) if cell]
        if not cells:
            continue
        copies = repeats[tuple(row)]
        recurs = [column[cell] > copies for cell, column in cells]
        names = sum(
            not again and bool(role(cell) or not cell.isdecimal() and header_key(cell) in known)
            for (cell, _), again in zip(cells, recurs, strict=True)
        )
        like_data = sum(
            again or bool(NUMBER.fullmatch(cell) and len(column) > len(rows) / 2)
            for (cell, column), again in zip(cells, recurs, strict=True)
        )
        n_different = len({cell for cell, _ in cells})
        same = n_different < len(cells) and (n_different == 1 or bool(candidates))
        is_data = (same or 2 * like_data >= len(cells)) and not (names or _counts_up(row))
        is_wide = len(cells) + (not row[0]) > width / 2
        if first is None and (is_data or is_wide):
            first = number
        if is_data:
            break
        if is_wide:
            candidates[number] = names, sum(map(bool, row[1:]))
    if header is False or not candidates:
        return first or 0, bool(header)
    return max(candidates, key=candidates.__getitem__), True


def _counts_up(row: list[str]) -> bool:
    """Columns that are merely numbered, 0, 1, 2, …, perhaps after one for the item."""
    return any(
        cells == [str(start + step) for step in range(len(cells))] and len(cells) >= least
        for cells, least in [(row, 3), (row[1:], 3 if row[0] else 2)]
        for start in (0, 1)
        if not row[0].isdecimal() or cells is row
    )


def _parse(source: Delimited, rows: list[list[str]], start: int, floats: bool) -> pd.DataFrame:
    columns = list(range(source.width))
    if floats:
        sample = pd.DataFrame(rows[:20]).reindex(columns=columns).astype(object).fillna("")
        plain = sample[1:].map(FLOAT.fullmatch).notna().any() & sample.iloc[0].map(role).isna()
        try:
            return source.frame(start, [0] + [c for c in columns[1:] if not plain[c]])
        except ValueError:  # some cell is no plain number; read as text, it can be named
            pass
    return source.frame(start, columns)


def _name_columns(
    frame: pd.DataFrame, names: list[str], file: str, notes: list[str]
) -> pd.DataFrame:
    beyond = frame.iloc[:, len(names) :].notna().any(axis=1)
    if len(frame) and beyond.all() and frame.shape[1] == len(names) + 1 and frame[0].is_unique:
        names = ["", *names]  # R gives its row names no header
    elif beyond.any():
        raise ValueError(
            f"Row {beyond.idxmax()} of {file} has more cells than the header. "
            "A cell that holds the separator needs quotation marks."
        )
    frame = frame.iloc[:, : len(names)]
    if any(map(role, names)):
        alike = frame[frame.iloc[:, 0] == names[0]].fillna("")
        frame = frame.drop(alike.index[(alike == names).all(axis=1)])
    elif all(name.isdecimal() for name in names):
        notes.append(f"Took the first row of {file}, {listing(names, 4)}, for its header.")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"{file} has several columns called {listing(twice)}.")
    used = frame.notna().any().to_numpy() | [bool(name) for name in names]
    names = [name or f"unnamed {number}" for number, name in enumerate(names, 1)]
    return frame.set_axis(names, axis=1).loc[:, used]


def _without_units_and_total(frame: pd.DataFrame, file: str, notes: list[str]) -> pd.DataFrame:
    if len(frame) > 2:
        cells = frame.iloc[0].dropna()
        is_units = all(re.fullmatch(r"-+|[(\[]\D*[)\]]", str(cell)) for cell in cells)
        if is_units and not frame[cells.index][1:].eq(cells).any(axis=None):
            notes.append(f"Skipped row {frame.index[0]} of {file} as units: {listing(cells, 3)}.")
            frame = frame[1:]
    if len(frame) > 2:
        first, *others = map(str, frame.iloc[-1].dropna())
        is_total = header_key(first) in ("total", "totals", "grandtotal")
        is_total = is_total and all(map(NUMBER.fullmatch, others))
        if is_total and not (frame.iloc[:-1] == first).any(axis=None):
            notes.append(f"Skipped the last row of {file}, {first!r}.")
            return frame.iloc[:-1]
    return frame
