"""Split CSV-like text into cells, whichever separator it uses."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TextIO

import pandas as pd

from malr_crowd.readers.names import role
from malr_crowd.readers.records import check_ragged

SEPARATORS = "\t;|,"  # on a tie the comma loses, since it may be a decimal comma
MAX_COLUMNS, MAX_CELLS = 50_000, 200_000_000


class Delimited:
    """The text of a table, with its separator, its quoting and its size."""

    def __init__(self, open_text: Callable[[], TextIO], file: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2**30))
        self.open_text = open_text
        with open_text() as text:
            hint = re.match(r'"?sep=(.)"?\r?\n', text.readline(), re.IGNORECASE)  # Excel's own line
        self.first_line = int(bool(hint))
        self.quoting: Any = csv.QUOTE_MINIMAL
        self.separator = hint[1] if hint else max(SEPARATORS, key=self._fit)
        known, evenness = self._fit(self.separator)
        if not hint and not known and self._fit(" ")[1] > 2 * evenness:  # the last resort
            self.separator = " "
        if not hint and not known and role(self._top_line()) == "content":
            self.separator = "\x1f"  # one column of texts, whose commas separate nothing
        widths = self._measure(file)
        self.height, self.width = widths.total(), max(widths, default=0)
        if self.width > MAX_COLUMNS:
            raise ValueError(f"{file} has {self.width:,} columns; the limit is {MAX_COLUMNS:,}.")
        check_ragged(
            self.height, self.width, sum(width * n for width, n in widths.items()) // 20, file
        )

    def rows(self, separator: str | None = None, strict: bool = False) -> Any:
        options = {"quoting": self.quoting, "skipinitialspace": True, "strict": strict}
        return csv.reader(self._lines(), delimiter=separator or self.separator, **options)

    def frames(self, skip: int, size: int, floats: Iterable[int] = ()) -> Iterator[pd.DataFrame]:
        """All but the first `skip` rows, `size` at a time. Text among `floats` is a ValueError."""
        reader = self.rows()
        list(islice(reader, skip))
        with self.open_text() as text:
            list(islice(text, self.first_line + reader.line_num))
            yield from pd.read_csv(
                text,
                sep=self.separator,
                quoting=self.quoting,
                skipinitialspace=True,
                names=range(self.width),
                dtype=dict.fromkeys(range(self.width), object) | dict.fromkeys(floats, float),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                float_precision="round_trip",
                chunksize=size,
            )

    def _lines(self) -> Iterator[str]:
        with self.open_text() as text:
            yield from islice(text, self.first_line, None)

    def _top_line(self) -> str:
        line = next(self._lines(), "")
        return "" if set(line) & set(SEPARATORS) else line

    def _fit(self, separator: str) -> tuple[int, int]:
        """How many known headers the separator reveals, and how evenly it splits the rows."""
        rows = [row for row in islice(self.rows(separator), 200) if len(row) > 1]
        known = [sum(role(cell) is not None for cell in row[:50]) for row in rows[:20]]
        widths = Counter(map(len, rows))
        return max(known, default=0), len(rows) + max(widths.values(), default=0)

    def _measure(self, file: str) -> Counter[int]:
        """The rows of each width. A quote left open would swallow the following rows unnoticed."""
        widths: Counter[int] = Counter()
        try:
            widths.update(map(len, rows := self.rows(strict=True)))
            if self.separator == "\t" and rows.line_num > widths.total():  # a cell spans lines
                by_line = Counter(line.count("\t") + 1 for line in self._lines() if line.strip())
                if len(by_line) == 1 and 1 not in by_line:  # whole rows, so quotes are just text
                    self.quoting = csv.QUOTE_NONE
                    return Counter({max(by_line): rows.line_num})
        except csv.Error:
            if self.separator == "\t":  # many programs write tabs with no quoting at all
                self.quoting = csv.QUOTE_NONE
            rows = self.rows()
            widths = Counter(map(len, islice(rows, widths.total())))
            line = rows.line_num
            for row in rows:
                if any("\n" in cell for cell in row):
                    raise ValueError(
                        f"A quotation mark in {file} is left open, at or after line {line + 1}."
                    ) from None
                widths[len(row)] += 1
        return widths
