"""One way to read a table, in words and as keywords."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from malr_crowd.readers.layouts.columns import Table
from malr_crowd.readers.names import Names, listed, with_role
from malr_crowd.readers.patterns import shorthand
from malr_crowd.readers.request import FILE, Offer, Options
from malr_utils.messages import listing

SAYS = {
    "long": "each row is an answer by {who} on {items}, in {columns}",
    "wide": "each row is an item{named}, and the annotators are {columns}",
    "transposed": "each row is an annotator{named}, and the items are {columns}",
    "counts": "each row is an item{named}, and {columns} count the votes for each class",
    "lists": "each row is an item{named}, and its answers by {who} are listed in {columns}",
    "one-hot": "each row is an answer by {who} on {items}, ticked in {columns}",
}


@dataclass(frozen=True)
class Reading:
    """The part that each column plays."""

    layout: str
    items: Names
    annotator: Hashable
    columns: Names  # that hold the answers
    flags: Options = field(default_factory=dict)  # any more that it takes to ask for it
    also: str = ""  # those flags in words

    def unused(self, columns: Names) -> list[Hashable]:
        used = {*self.items, self.annotator, *self.columns}
        return [name for name in columns if name not in used]

    @property
    def who(self) -> str:
        unnamed: dict = {None: "someone", FILE: "the file's name"}
        return unnamed.get(self.annotator, listing([self.annotator]))

    @property
    def says(self) -> str:
        row = listed(self.annotator) if self.layout == "transposed" else self.items
        parts = {"items": listing(self.items), "columns": listing(self.columns, 6), "who": self.who}
        named = f", named in {listing(row)}" if row else ""
        return SAYS[self.layout].format(named=named, **parts) + self.also

    def offer(self, headers: Iterable) -> Offer:
        """With as few keywords as will do."""
        options: Options = {}
        is_by_row, is_named = self.layout in ("long", "one-hot"), self.annotator not in (None, FILE)
        if not (is_by_row and is_named):
            options["layout"] = self.layout
        if is_by_row:
            options["item"] = self.items[0] if len(self.items) == 1 else [*self.items]
        if is_named:
            options["annotator"] = self.annotator
        if self.layout in ("long", "lists") and len(self.columns) == 1:
            options["label"] = self.columns[0]
        elif "label" not in self.flags:
            options["columns"] = shorthand(self.columns, headers)
        return self.says, options | self.flags


class Found(NamedTuple):
    """A layout's readings of a table, the likeliest first, and what keeps us from taking it."""

    readings: list[Reading]
    doubt: str = ""


def one_row_each(t: Table, r: Reading) -> Found | None:
    """The doubt, if the rows are taken for items but look like single answers."""
    if t.request.layout:
        return None
    if whos := with_role(r.unused(t.free), "annotator"):
        return Found([r], f"{listing(whos)} seems to name an annotator.")
    if r.items and Table(t.frame[r.items].dropna(), t.request).repeat(*r.items):
        unnamed = replace(
            r, flags={"ignore": [*r.items]}, also=f", whatever {listing(r.items)} says"
        )
        return Found([unnamed, r], f"Many rows have the same {listing(r.items)}.")
    return None


def by_frequency(r: Reading, counters: Names) -> Found:
    """`counters` are columns that may say how many times their row counts."""
    if not counters:
        return Found([r])
    also = ", each as many times as {} says"
    times = [replace(r, flags={"frequency": c}, also=also.format(listing([c]))) for c in counters]
    once = replace(r, flags={"ignore": [*counters]})
    return Found([*times, once], f"{listing(counters)} may say how many times a row counts.")
