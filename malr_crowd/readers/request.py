"""What the user asked for, a table's possible readings, and the refusal to guess among them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from malr_crowd.readers.names import listing

FILE = "(file)"  # the column that says which of several files a row came from
MOST_READINGS = 12
Options = dict[str, object]


@dataclass(frozen=True)
class Request:
    """The keywords of `read_answers` that shape a table, with columns under their own names."""

    item: Sequence[Hashable] = ()
    annotator: Hashable = None
    label: Hashable = None
    text: Hashable = None
    question: str | None = None
    frequency: Hashable = None
    layout: str | None = None
    wide: bool = False
    rows: pd.Index | None = None  # a DataFrame's index
    rows_are_named: bool = False  # True if that names the items, and is no mere count
    notes: list[str] = field(default_factory=list)

    def free(self, frame: pd.DataFrame) -> list[Hashable]:
        """The columns that the user gave no role."""
        taken = {*self.item, self.annotator, self.label, self.text, self.frequency, FILE}
        return [name for name in frame if name not in taken]


@dataclass(frozen=True)
class Long:
    """What every layout and platform comes to."""

    table: pd.DataFrame  # item, label and, if they have names, annotator; one answer a row
    about: pd.DataFrame  # other columns, indexed by item
    where: str  # the labels' place in the file, to begin a sentence with
    rows: pd.Index | None = None  # the items in order, where no column names them


@dataclass(frozen=True)
class Reading:
    """One way to read a table, the keywords that ask for it, and the check it fails, if any."""

    says: str
    options: Options
    read: Callable[[], Long]
    doubt: str | None = None


class Unclear(ValueError):
    """The table has several readings, or a doubtful one."""

    def __init__(self, problem: str, readings: Sequence[tuple[str, Options]] = ()) -> None:
        self.problem, self.readings = problem, readings
        super().__init__(self.message(_as_keywords))

    def __reduce__(self) -> tuple:
        return type(self), (self.problem, self.readings)

    def message(self, show: Callable[[Options], str]) -> str:
        lines = [f"If {says}:\n    {show(options)}" for says, options in self.readings]
        more = [f"There are {len(lines) - MOST_READINGS:,} more like these."]
        return "\n".join(
            [self.problem, *lines[:MOST_READINGS], *more * (len(lines) > MOST_READINGS)]
        )


def choose(readings: list[Reading]) -> Long:
    """The only reading, if it passes every check."""
    if len(readings) == 1 and not readings[0].doubt:
        return readings[0].read()
    problems = list(dict.fromkeys(reading.doubt for reading in readings if reading.doubt))[:3]
    for role in () if problems else ("annotator", "item", "label", "question"):
        names = dict.fromkeys(str(o[role]) for r in readings if role in (o := _tidied(r.options)))
        if len(names) > 1:
            problems.append(f"{listing(names)} could each be the {role}. Choose with --{role}.")
    problem = " ".join(["Cannot tell how to read the answers.", *problems])
    raise Unclear(problem, [(reading.says, _tidied(reading.options)) for reading in readings])


def _tidied(options: Options) -> Options:
    given = {name: value for name, value in options.items() if value is not None and value != []}
    if isinstance(item := given.get("item"), list) and len(item) == 1:
        given["item"] = item[0]
    return given


def _as_keywords(options: Options) -> str:
    return f"read_answers(..., {', '.join(f'{key}={value!r}' for key, value in options.items())})"
