"""Tables as CSV that a spreadsheet shows rightly, and runs nothing of."""

import re

import pandas as pd


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """CSV to be saved as UTF-8. Excel needs the mark in front to show accents."""
    text = defused(table).to_csv(
        index=False, header=header, float_format="%.4f", lineterminator="\r\n"
    )
    return text if text.isascii() else "\N{BYTE ORDER MARK}" + text


def defused(table: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before each name that a spreadsheet would run as a formula."""
    names = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{name: cells.map(_defuse) for name, cells in names.items()})
    return table.rename(columns=_defuse)


def _defuse(cell: object) -> object:
    if not isinstance(cell, str) or re.fullmatch(r"[-+]+|[-+]?[0-9.,]+", cell):
        return cell  # labels such as -1 and + compute nothing
    return "'" + cell if re.match(r"[\t\r]|\s*[-+=@＝＋－＠]", cell) else cell
