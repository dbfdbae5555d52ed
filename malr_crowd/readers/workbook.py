"""The cells of a workbook's sheets: .xlsx, .xls or .ods."""

import io
import re
import zipfile
from pathlib import Path

import xlrd
from python_calamine import CalamineError, CalamineSheet, SheetVisibleEnum, load_workbook

from malr_crowd.readers.names import role
from malr_crowd.readers.patterns import select
from malr_crowd.readers.request import Unclear
from malr_utils.messages import listing

Rows = list[list[str | None]]
MAX_SHEET_CELLS, HEAD_ROWS = 30_000_000, 30
UNCALCULATED = "#FORMULA!"
# In a sheet's XML: the place of a cell with content, and a formula that has no stored value.
FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
NO_VALUE = re.compile(
    rb'<c (r="\w+")(?![^>]*t="str")[^>]*><f[^>]*(/>|>[^<]*</f>)(<v ?/>|<v></v>)?</c>'
)


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sheets(path: Path, sheet: str | None, notes: list[str]) -> dict[str, Rows]:
    """The sheets asked for, or else the first visible one with known headers, or the fullest."""
    try:
        book = load_workbook(_prepared(path))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = shown if sheet in (None, "*") else select(book.sheet_names, sheet, "--sheet")
        sheets = {name: _rows(book.get_sheet_by_name(name)) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path.name} cannot be read as a workbook: {error}.") from None
    if not zipfile.is_zipfile(path):
        _show_errors(path, sheets)
    if not (sheets := {name: rows for name, rows in sheets.items() if rows}):
        raise ValueError(f"{path.name} is empty.")
    if sheet is not None or len(sheets) == 1:
        return sheets
    roles = {name: _roles(rows) for name, rows in sheets.items()}
    known = [name for name in sheets if len(roles[name]) > 1]
    size = {name: sum(len(row) - row.count(None) for row in sheets[name]) for name in sheets}
    best = known[0] if known else max(sheets, key=size.__getitem__)
    alike = [name for name in sheets if roles[name] == roles[best]]
    alike = [
        name for name in alike if known or len(sheets[name][0]) >= len(sheets[best][0]) / 2 + 1
    ]
    if len(alike) > 1:
        offers = [(f"only the sheet {name!r} counts", {"sheet": name}) for name in alike]
        together = "*" if alike == [*sheets] else ",".join(alike)
        offers.insert(0, ("the sheets belong together", {"sheet": together}))
        raise Unclear(f"The sheets {listing(alike)} of {path.name} look alike.", offers)
    notes.append(f"Read the sheet {best!r} of {listing(sheets)} in {path.name}.")
    return {best: sheets[best]}


def _prepared(path: Path) -> io.BytesIO:
    """calamine takes #REF! and uncalculated formulas for blanks, so they are turned into text."""
    if not zipfile.is_zipfile(path):
        return io.BytesIO(path.read_bytes())
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.startswith("xl/worksheets/"):
                _check_size(content, path.name)
                mark = rb'<c \1 t="str"><v>%s</v></c>' % UNCALCULATED.encode()
                content = NO_VALUE.sub(mark, content).replace(b' t="e"', b' t="str"')
            new.writestr(name, content)
    copy.seek(0)
    return copy


def _show_errors(path: Path, sheets: dict[str, Rows]) -> None:
    """The same for .xls, which is no text to edit."""
    for sheet in xlrd.open_workbook(path, logfile=io.StringIO()).sheets():
        for n, row in enumerate(sheets.get(sheet.name, [])[: sheet.nrows]):
            for place, cell in enumerate(sheet.row(n)[: len(row)]):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    row[place] = xlrd.error_text_from_code[cell.value]


def _check_size(xml: bytes, file: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell could fill the memory."""
    height, letters = 0, set()
    for cell in FILLED.finditer(xml):
        height = max(height, int(cell[2]))
        letters.add(cell[1])
    width = max((sum((c - 64) * 26**n for n, c in enumerate(s[::-1])) for s in letters), default=0)
    if height * width > MAX_SHEET_CELLS:
        raise ValueError(
            f"A sheet of {file} reaches row {height:,} and column {width:,}, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Delete any stray cell, or save it as CSV."
        )


def _rows(sheet: CalamineSheet) -> Rows:
    """A merged cell holds its value everywhere, but a title or a header holds it once."""
    rows = [[_as_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    merged = sheet.merged_cell_ranges or []
    spanned = {top for (top, left), (_, right) in merged if right > left}
    plain = (n for n, row in enumerate(rows) if n not in spanned and sum(map(bool, row)) > 1)
    header = next(plain, 0)
    for (top, left), (bottom, right) in merged:
        if top < len(rows) and left < len(rows[top]):
            value, rows[top][left] = rows[top][left], None
            for row in rows[top : bottom + 1][-1 if top < header else 0 :]:
                end = left + 1 if top < header else min(right + 1, len(row))
                row[left:end] = [value] * (end - left)
    return rows


def _roles(rows: Rows) -> set[str]:
    """What the header's names say, which is in the row with the most known ones."""
    return max(({*filter(None, map(role, row))} for row in rows[:HEAD_ROWS]), key=len)


def _as_text(cell: object) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return None if cell == "" else str(cell).replace("\r\n", "\n")
