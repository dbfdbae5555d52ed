"""Tables from no known platform. Their headers, shape and kinds of value choose the layout.

How well the annotators agree has no say. If that leaves several readings, the user chooses.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np
import pandas as pd

from malr_crowd.readers import names, records
from malr_crowd.readers.layouts import grids, reshape, tallies
from malr_crowd.readers.layouts.columns import Table
from malr_crowd.readers.layouts.long import long
from malr_crowd.readers.layouts.others import refuse_other_tables
from malr_crowd.readers.layouts.reading import Found, Reading
from malr_crowd.readers.names import annotator_columns, are_people, listed, with_role
from malr_crowd.readers.request import FILE, Long, Request, Unclear
from malr_utils.messages import listing

MOST_OFFERS = 12
LAYOUTS = {  # in the order that they are tried, with the flags that each has no use for
    "lists": (tallies.lists, []),
    "long": (long, []),
    "one-hot": (long, ["label"]),
    "counts": (tallies.counts, ["annotator", "question"]),
    "transposed": (grids.transposed, ["item", "text", "label"]),
    "wide": (grids.wide, ["annotator", "label"]),
}


def misfits(request: Request, layout: str) -> list[str]:
    return [flag for flag in LAYOUTS[layout][1] if request.gives(flag)]


def read(frame: pd.DataFrame, request: Request) -> Long:
    n_rows, frame = len(frame), request.without_ignored(_opened(frame, request))
    request = request.resolved(frame)
    frame, request = _only_question(frame, request)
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
    aside = [] if reading.layout == "long" else reading.unused(table.free)
    is_plain = reading.layout == "wide" and with_role(reading.items, "item", "id") and not aside
    if not is_plain and used != {"item", "annotator", "label"}:
        request.notes.append(f"Read as {reading.layout}: {reading.says}.")
    if aside:
        request.notes.append(f"Set aside {listing(aside)} (see --columns).")
    return reshape.to_long(frame, request, reading)


def _choose(table: Table) -> Reading:
    """The first layout that leaves no doubt. Almost any table passes as wide, so that is last."""
    doubtful: list[Found] = []
    for layout in _possible(table):
        found = LAYOUTS[layout][0](table)
        if len(found.readings) == 1 and not found.doubt and not (layout == "wide" and doubtful):
            return found.readings[0]
        if found.readings:
            doubtful.insert(0 if are_people(found.readings[0].columns) else len(doubtful), found)
            shared = [r for r in found.readings if r.items and table.is_grid(r.items, r.annotator)]
            if layout == "long" and table.annotators and len(shared) > 1:
                break  # a header names the annotator, so only the other roles are open
    if not doubtful:
        how = f"as --layout {table.request.layout}" if table.request.layout else "in any layout"
        raise ValueError(
            f"Cannot tell the roles of the columns {listing(table.frame)} {how} (first row: "
            f"{listing(table.frame.iloc[0].dropna(), 6)}). Name them with --item, --annotator and "
            f"--label, or choose a --layout and its --columns. In Python these are keywords."
        )
    doubts = [found.doubt for found in doubtful if found.doubt][:2]
    in_turn = filter(None, chain(*zip_longest(*(found.readings for found in doubtful))))
    offers = [reading.offer(table.frame) for reading in [*in_turn][:MOST_OFFERS]]
    raise Unclear(" ".join(["This table can be read in more than one way.", *doubts]), offers)


def _possible(table: Table) -> list[str]:
    request = table.request
    layouts = [name for name in LAYOUTS if name != "one-hot"]  # that is proposed with long
    if FILE in table.frame or request.label is not None:
        layouts = ["lists", "long"]
    elif request.own and not with_role(table.free, "item"):  # a survey's rows are people
        layouts = ["long", "transposed"]
    return listed(request.layout) or [name for name in layouts if not misfits(request, name)]


def _only_question(frame: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, Request]:
    """A question that is in no header is a value in a column of questions."""
    if request.question is None or Table(frame, request).asked([*frame]):
        return frame, request
    for name in request.free(frame):
        if found := names.matching_columns(frame[name].dropna().unique(), request.question):
            return frame[frame[name].isin(found)].drop(columns=name), replace(
                request, question=None
            )
    raise ValueError(
        f"No column and no cell is the question {request.question!r}: see {listing(frame)}."
    )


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
    if frame.shape[1] == 3 and table.vocabulary(*frame).foreign and long(table).readings:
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
