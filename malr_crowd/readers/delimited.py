"""Split CSV-like text into cells, whichever separator it uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd

from malr_crowd.readers.names import role

SEPARATORS = "\t;|,"  # on a tie the comma loses, since it may be a decimal comma


class Delimited:
    """The text of a table with its separator, its quoting and the width of its longest row."""

    def __init__(self, text: str, file: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2**30))
        hint = re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE)  # Excel's own first line
        self.data = (text[hint.end() :] if hint else text).encode()
        self.quoting: Any = csv.QUOTE_MINIMAL
        self.separator = hint[1] if hint else max(SEPARATORS, key=self._fit)
        known, evenness = self._fit(self.separator)
        if not hint and not known and self._fit(" ")[1] > 2 * evenness:  # the last resort
            self.separator = " "
        self.width = self._check_quotes(file)

    def rows(self, separator: str | None = None, strict: bool = False) -> Any:
        return csv.reader(
            self._lines(),
            delimiter=separator or self.separator,
            quoting=self.quoting,
            skipinitialspace=True,
            strict=strict,
        )

    def frame(self, skip: int, text_columns: list[int]) -> pd.DataFrame:
        """All but the first `skip` rows. Other columns become floats, or raise ValueError."""
        reader = self.rows()
        list(islice(reader, skip))
        stream = io.BytesIO(self.data)
        list(islice(stream, reader.line_num))
        return pd.read_csv(
            stream,
            sep=self.separator,
            quoting=self.quoting,
            skipinitialspace=True,
            names=range(self.width),
            dtype=dict.fromkeys(range(self.width), float) | dict.fromkeys(text_columns, object),
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            float_precision="round_trip",
        )

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8", newline="\n")

    def _fit(self, separator: str) -> tuple[int, int]:
        """How many known headers the separator reveals, and how evenly it splits the rows."""
        rows = [row for row in islice(self.rows(separator), 200) if len(row) > 1]
        known = [sum(role(cell) is not None for cell in row[:50]) for row in rows[:20]]
        widths = Counter(map(len, rows))
        return max(known, default=0), len(rows) + max(widths.values(), default=0)

    def _check_quotes(self, file: str) -> int:
        """The longest row. A quote left open would swallow the following rows unnoticed."""
        reader, width, line = self.rows(strict=True), 0, 0
        try:
            for row in reader:
                width, line = max(width, len(row)), reader.line_num
        except csv.Error:
            if self.separator == "\t":  # many programs write tabs with no quoting at all
                self.quoting = csv.QUOTE_NONE
            rows = self.rows()
            for row in rows:
                if rows.line_num > line and any("\n" in cell for cell in row):
                    raise ValueError(
                        f"A quotation mark in {file} is left open, at or after line {line + 1}."
                    ) from None
                width = max(width, len(row))
        return width
