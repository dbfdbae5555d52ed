"""What the user asked for, what every file comes to, and the refusal to guess."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from malr_crowd.readers.names import Names, find_column, matching_columns, without_columns
from malr_crowd.readers.patterns import select

# Columns of our own: the file that a row came from, why it does not count, and when it was given.
FILE, WHY, WHEN = "(file)", "(why)", "(when)"
ROW = "(row)"  # an entry's place in `Long.about`
Options = dict[str, object]
Offer = tuple[str, Options]  # a reading in words, and the keywords that ask for it


@dataclass(frozen=True)
class Request:
    """The keywords of `read_answers`, and what has been learnt of the table so far."""

    item: Names = ()
    annotator: Hashable = None
    label: Hashable = None
    text: Hashable = None
    columns: Names = ()
    question: str | None = None
    frequency: Hashable = None
    layout: str | None = None
    wide: bool = False
    ignore: Names = ()
    drop: Names = ()
    missing: Names = ()
    classes: Names | None = None
    exact_names: bool = False
    repeats: str | None = None
    header: bool | None = None
    sheet: str | None = None
    records: str | None = None
    encoding: str | None = None

    rows: pd.Index | None = None  # a DataFrame's index
    rows_are_named: bool = False  # True if that names the items, and is no mere count
    own: Names = ()  # a survey tool's columns, which hold no answers
    notes: list[str] = field(default_factory=list)
    headers: set[Hashable] = field(default_factory=set)  # all that were seen, nested ones too

    def gives(self, *options: str) -> bool:
        return any(getattr(self, name) not in (None, [], ()) for name in options)

    def free(self, frame: pd.DataFrame) -> list[Hashable]:
        """The columns that have no role yet."""
        taken = {*self.item, self.annotator, self.label, self.text, self.frequency, *self.own}
        return [name for name in frame if name not in taken and name not in (FILE, WHEN)]

    def resolved(self, frame: pd.DataFrame) -> "Request":
        """With each column under the name that the table gives it."""
        item = self.item
        if len(item) == 1 and isinstance(item[0], str) and not matching_columns(frame, item[0]):
            item = item[0].split(",")
        item = [find_column(frame, name) for name in item]
        found: dict[str, Any] = {"item": list(dict.fromkeys(item))}
        for role in "annotator", "label", "text", "frequency":
            if (name := getattr(self, role)) is not None:
                found[role] = find_column(frame, name, "input" if role == "text" else "answer")
        columns = select((name for name in frame if name not in (FILE, WHY, WHEN)), self.columns)
        taken = {*found["item"], *(found.get(role) for role in ("annotator", "text", "frequency"))}
        return replace(self, **found, columns=[name for name in columns if name not in taken])

    def without_ignored(self, frame: pd.DataFrame) -> pd.DataFrame:
        self.headers.update(frame)
        if (frame := without_columns(frame, self.ignore, self.notes)).empty:
            raise ValueError("There are no answers: the table has no rows, or no columns.")
        return frame


class IfPresent(str):
    """A column to ignore that the answers need not have, since the features do."""


@dataclass(frozen=True)
class Long:
    """What every layout and platform comes to."""

    table: pd.DataFrame  # an entry a row: item, label, and any of annotator and our own
    about: pd.DataFrame  # other columns, indexed by item
    where: str  # the labels' place in the file, to begin a sentence with
    named_by: Names = ()  # the columns that name the items
    rows: pd.Index | None = None  # the items in order, where no column names them
    empty_cells: int | None = None  # in a grid of items and annotators; `table` omits them


class Unclear(ValueError):
    """The file has several readings, or a doubtful one."""

    def __init__(self, problem: str, readings: Sequence[Offer] = ()) -> None:
        self.problem, self.readings = problem, readings
        super().__init__(self.message(_as_keywords))

    def __reduce__(self) -> tuple:
        return type(self), (self.problem, self.readings)

    def message(self, show: Callable[[Options], str]) -> str:
        lines = [f"If {says}:\n    {show(options)}" for says, options in self.readings]
        return "\n".join([self.problem, *lines])


def _as_keywords(options: Options) -> str:
    return f"read_answers(..., {', '.join(f'{key}={value!r}' for key, value in options.items())})"
