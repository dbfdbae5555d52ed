"""Tables from no known platform: propose readings, check them, and take one or ask."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np
import pandas as pd

from malr_crowd.readers import records
from malr_crowd.readers.layouts import propose, reshape
from malr_crowd.readers.layouts.checks import (
    ASKED,
    CHECKS,
    NEEDED,
    PREFERRED,
)
from malr_crowd.readers.layouts.columns import Table
from malr_crowd.readers.layouts.others import refuse_other_tables
from malr_crowd.readers.layouts.reading import Reading
from malr_crowd.readers.names import annotator_columns, are_people, listed, with_role
from malr_crowd.readers.request import FILE, Long, Request, Unclear
from malr_utils.messages import listing

MOST_OFFERS = 12
LAYOUTS = {  # in the order that they are tried, with the flags that each has no use for
    "lists": (propose.lists, []),
    "long": (propose.long, []),
    "one-hot": (propose.long, ["label"]),
    "counts": (propose.counts, ["annotator", "question"]),
    "transposed": (propose.transposed, ["item", "text", "label", "question"]),
    "wide": (propose.wide, ["annotator", "label"]),
}


def misfits(request: Request, layout: str) -> list[str]:
    return [flag for flag in LAYOUTS[layout][1] if request.gives(flag)]


def read(frame: pd.DataFrame, request: Request) -> Long:
    n_rows, frame = len(frame), request.without_ignored(_opened(frame, request))
    request = request.resolved(frame)
    if request.frequency is not None:
        frame = _repeated(frame, request)
    if len(frame) != n_rows:
        request = replace(request, rows=None, rows_are_named=False)
    if request.layout == "counts" and request.label is not None:
        frame = _turned(frame, request.label, request)
        request = replace(request, item=[frame.columns[0]], label=None, columns=(), rows=None)
    table = Table(frame, request)
    refuse_other_tables(table)
    reading = _choose(table)
    used = {*reading.items, reading.annotator, *reading.columns}
    aside = [name for name in table.free if name not in used and reading.layout != "long"]
    is_plain = reading.layout == "wide" and with_role(reading.items, "item", "id") and not aside
    if not is_plain and used != {"item", "annotator", "label"}:
        request.notes.append(f"Read as {reading.layout}: {reading.says}.")
    if aside:
        request.notes.append(f"Set aside {listing(aside)} (see --columns).")
    return reshape.to_long(frame, request, reading)


def _choose(table: Table) -> Reading:
    """The one reading that passes every check. Almost any table passes as wide, so that is last."""
    doubts: list[str] = []
    offers: list[list[Reading]] = []
    for layout in _possible(table):
        best, others = _ranked(table, layout)
        failed, rivals = _doubts(table, best[:MOST_OFFERS])
        if best and not failed and not (layout == "wide" and offers):
            if len(best) == 1:
                return best[0]
            raise _refusal(table, [], [best])
        if best:
            doubts = doubts or failed
            found = rivals + best
            if len(best) == 1:
                found += others[:1]
            offers.insert(0 if are_people(best[0].columns) else len(offers), found)
    raise _refusal(table, doubts, offers)


def _possible(table: Table) -> list[str]:
    request = table.request
    layouts = [name for name in LAYOUTS if name != "one-hot"]  # that is proposed with long
    if FILE in table.frame or request.label is not None:
        layouts = ["lists", "long"]
    elif request.own and not with_role(table.free, "item"):  # a survey's rows are people
        layouts = ["long", "transposed"]
    return listed(request.layout) or [name for name in layouts if not misfits(request, name)]


def _ranked(table: Table, layout: str) -> tuple[list[Reading], list[Reading]]:
    """Of the readings that pass what is needed, the preferred ones; and the others, in order."""
    readings = list(LAYOUTS[layout][0](table))
    for check in (check for check in CHECKS if check.weight == NEEDED):
        readings = [r for r in readings if not check.applies(table, r) or check.holds(table, r)]
    others: list[Reading] = []
    for check in (check for check in CHECKS if check.weight == PREFERRED and len(readings) > 1):
        passes = [not check.applies(table, r) or check.holds(table, r) for r in readings]
        if any(passes):
            others = [r for r, ok in zip(readings, passes, strict=True) if not ok] + others
            readings = [r for r, ok in zip(readings, passes, strict=True) if ok]
    return readings, others


def _doubts(table: Table, readings: list[Reading]) -> tuple[list[str], list[Reading]]:
    """The checks that the readings fail, and the readings that those suggest instead."""
    failed, rivals = [], []
    for reading in readings:
        for check in (c for c in CHECKS if c.weight == ASKED and c.applies(table, reading)):
            if (found := check.rivals(table, reading)) or not check.holds(table, reading):
                failed.append(check.says)
                rivals += found
    return failed, rivals


def _refusal(table: Table, doubts: list[str], offers: list[list[Reading]]) -> ValueError:
    if not offers:
        how = f"as --layout {table.request.layout}" if table.request.layout else "in any layout"
        return ValueError(
            f"Cannot tell the roles of the columns {listing(table.frame)} {how} (first row: "
            f"{listing(table.frame.iloc[0].dropna(), 6)}). Name them with --item, --annotator and "
            f"--label, or choose a --layout and its --columns. In Python these are keywords."
        )
    causes = ["Cannot tell how to read the answers."]
    causes += [f'It fails the check "{says}".' for says in dict.fromkeys(doubts)][:2]
    for role in "annotator", "item", "label":
        named = (listed(r.offer(table.frame)[1].get(role))[-1:] for r in offers[0][:100])
        if len(names := dict.fromkeys(chain(*named))) > 1:
            causes.append(f"{listing(names)} could each be the {role}. Choose with --{role}.")
    readings = [*filter(None, chain(*zip_longest(*offers)))][:MOST_OFFERS]  # each layout in turn
    return Unclear(" ".join(causes), [reading.offer(table.frame) for reading in readings])


def _repeated(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    times, most = reshape.as_counts(frame[request.frequency]), reshape.MAX_VOTES
    if times.sum() * frame.shape[1] > most:
        raise ValueError(f"The frequencies come to more than the limit of {most:,} cells.")
    frame = frame.drop(columns=request.frequency).iloc[np.repeat(np.arange(len(frame)), times)]
    return request.without_ignored(frame.reset_index(drop=True))


def _turned(frame: pd.DataFrame, label: Hashable, request: Request) -> pd.DataFrame:
    """Counts with a row for each class, as counts with a row for each item."""
    if frame[label].nunique() < len(frame):
        raise ValueError(f"{listing([label])} must name a different class in each row of counts.")
    request.notes.append("Swapped the rows and the columns.")
    return frame.set_index(label)[request.columns or request.free(frame)].T.reset_index(
        names="(item)"
    )


def check_matrix(frame: pd.DataFrame) -> None:
    """A matrix is items × annotators, unless it is plainly three columns of a long table."""
    table = Table(frame, Request())
    if frame.shape[1] == 3 and table.vocabulary(*frame).foreign and _ranked(table, "long")[0]:
        raise ValueError(
            "This looks like one answer a row, not items × annotators. "
            "Say which columns, as in item=0, annotator=1, label=2, or else pass wide=True."
        )


def _opened(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """The table with each item's nested answers spread out, if it has any."""
    frame = records.as_cells(frame)
    if any(not records.first_nested(frame[name]) for name in annotator_columns(frame)):
        return frame
    return records.unnest(
        frame, [*request.item, request.annotator, request.label, request.text, FILE]
    )
