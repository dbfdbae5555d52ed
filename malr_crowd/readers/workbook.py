"""The cells of one sheet of an .xlsx workbook."""

import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from malr_crowd.readers.names import listing, role

MAX_SHEET_CELLS, HEAD_ROWS = 30_000_000, 30


def read_sheet(path: Path, sheet: str | None, notes: list[str]) -> pd.DataFrame:
    """The sheet asked for, or else the first that has a known header, or else the fullest."""
    from openpyxl import load_workbook  # slow to import

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:  # about styles
        try:
            sheets = {s.title: s for s in load_workbook(file, True, data_only=True).worksheets}
            name = sheet or _choose(sheets)
            rows = list(_rows(sheets[name])) if name in sheets else []
        except Exception as error:  # a damaged workbook can fail in any of the ZIP and XML layers
            reason = str(error) or type(error).__name__
            raise ValueError(f"{path.name} cannot be read as an .xlsx workbook: {reason}") from None
    if name not in sheets:
        raise ValueError(f"{path.name} has no sheet {sheet!r}, only {listing(sheets)}.")
    if sheet is None and len(sheets) > 1:
        notes.append(f"Read the sheet {name!r} of {listing(sheets)} in {path.name}.")
    return pd.DataFrame(rows, dtype=object)


def _choose(sheets: dict[str, Any]) -> str:
    for name, sheet in sheets.items():
        for row in islice(_rows(sheet), HEAD_ROWS):
            if sum(role(cell) is not None for cell in row if cell) > 1:
                return name
    if len(sheets) == 1:
        return next(iter(sheets))
    return max(sheets, key=lambda name: sum(map(len, _rows(sheets[name]))))


def _rows(sheet: Any) -> Iterator[list[str | None]]:
    """Each row up to its last value. The size that the file declares is not trusted."""
    sheet.reset_dimensions()
    width = 0
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        row = [_as_text(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        width = max(width, len(row))
        if row and number * width > MAX_SHEET_CELLS:
            raise ValueError(
                f"the sheet {sheet.title!r} reaches row {number:,} and column {width:,}, and the "
                f"limit is {MAX_SHEET_CELLS:,} cells. Delete any stray cell, or save it as CSV."
            )
        yield row


def _as_text(cell: object) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return None if cell in (None, "") else str(cell)
