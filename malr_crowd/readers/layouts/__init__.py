"""Tables from no known platform. Each layout proposes the readings that it finds evidence for."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from malr_crowd.readers import checks, records
from malr_crowd.readers.layouts import counts, lists, long, reshape, transposed, wide
from malr_crowd.readers.names import annotator_columns, header_key, listing, with_role
from malr_crowd.readers.request import FILE, Long, Reading, Request, ask_if_unclear

LAYOUTS = {  # how to find its columns, and the flags that it has no use for
    "long": (long.propose, []),
    "wide": (wide.propose, ["annotator", "label"]),
    "transposed": (transposed.propose, ["item", "text", "label", "question"]),
    "counts": (counts.propose, ["annotator", "question"]),
    "lists": (lists.propose, []),
    "one-hot": (long.propose, ["label"]),
}


def misfits(request: Request, layout: str) -> list[str]:
    return [flag for flag in LAYOUTS[layout][1] if getattr(request, flag) not in (None, [], ())]


def read(frame: pd.DataFrame, request: Request) -> Long:
    _refuse_regions(frame, request)
    if request.frequency is not None:
        frame = _repeated(frame, request)
        request = replace(request, rows=None, rows_are_named=False)
    if (layout := request.layout) == "counts" and request.label is not None:
        frame = _turned(frame, request.label)
        request.notes.append("Swapped the rows and the columns.")
        request = replace(request, item=frame.columns[:1].tolist(), label=None, rows=None)
    readings = _propose(frame, request, layout) if layout else _guess(frame, request)
    if not readings:
        how = f"as --layout {layout}" if layout else "in any layout"
        raise ValueError(
            f"Cannot tell the roles of the columns {listing(frame)} {how} (first row: "
            f"{listing(frame.iloc[0].dropna(), 6)}). Name them with --item, --annotator and "
            f"--label, or choose a --layout: {', '.join(LAYOUTS)}. In Python these are keywords."
        )
    doubts = [reading.doubt for reading in readings if reading.doubt]
    ask_if_unclear([(reading.says, reading.options) for reading in readings], doubts)
    return reshape.to_long(frame, request, readings[0])


def _propose(frame: pd.DataFrame, request: Request, layout: str) -> list[Reading]:
    return [] if misfits(request, layout) else LAYOUTS[layout][0](frame, request)


def _guess(frame: pd.DataFrame, request: Request) -> list[Reading]:
    """Almost any table can be read as wide, so that is guessed only if nothing else is proposed."""
    if _are_sure(listed := lists.propose(frame, request)):
        return listed
    rows = long.propose(frame, request)
    has_annotator = rows and (request.annotator is not None or annotator_columns(frame))
    is_long = _are_sure(rows) and (has_annotator or len(rows) == 1)
    is_said = request.label is not None or FILE in frame
    if is_said or is_long or (has_annotator and checks.Rows(frame).repeat(*rows[0].items)):
        return listed + rows
    others = _propose(frame, request, "counts") + _propose(frame, request, "transposed")
    sure = [reading for reading in others if not reading.doubt and request.annotator is None]
    return sure or listed + rows + others + _propose(frame, request, "wide")


def _are_sure(readings: list[Reading]) -> bool:
    return bool(readings) and not any(reading.doubt for reading in readings)


def _repeated(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    times, most = reshape.as_counts(frame[request.frequency]), reshape.MAX_VOTES
    if times.sum() * frame.shape[1] > most:
        raise ValueError(f"The frequencies come to more than the limit of {most:,} cells.")
    frame = frame.drop(columns=request.frequency).iloc[np.repeat(np.arange(len(frame)), times)]
    return request.without_ignored(frame.reset_index(drop=True))


def _turned(frame: pd.DataFrame, label: Hashable) -> pd.DataFrame:
    """Counts with a row for each class, as counts with a row for each item."""
    if frame[label].nunique() < len(frame):
        raise ValueError(f"{listing([label])} must name a different class in each row of counts.")
    return frame.set_index(label).T.reset_index(names="(item)")


def check_matrix(frame: pd.DataFrame) -> None:
    """A matrix is items × annotators, unless it is plainly three columns of a long table."""
    if frame.shape[1] == 3 and checks.Vocabulary(frame).foreign and long.propose(frame, Request()):
        raise ValueError(
            "This looks like one answer a row, not items × annotators. "
            "Say which columns, as in item=0, annotator=1, label=2, or else pass wide=True."
        )


def opened(frame: pd.DataFrame, keep: list, layout: str | None) -> pd.DataFrame:
    """The table with each item's nested answers spread out, if it has any."""
    is_flat = layout == "lists" or any(
        not records.first_nested(frame[name]) for name in annotator_columns(frame)
    )
    return frame if is_flat else records.unnest(frame, keep)


def _refuse_regions(frame: pd.DataFrame, request: Request) -> None:
    """A row for each span or box looks like a long table, but its items are not shared."""
    keys = {header_key(name): name for name in frame}
    for key in "startoffset", "startchar", "start", "xmin", "bbox", "spans", "entities":
        if key not in keys or request.item or request.label is not None:
            continue
        column, item = frame[keys[key]], with_role(frame, "item", "id", "content")[:1]
        kind = checks.BOXES if key in ("xmin", "bbox") else checks.SPANS
        if records.first_nested(column) and not with_role(frame, "label"):
            raise checks.refusal(f"The column {keys[key]!r}", kind)
        is_offset = checks.as_number(column).max() < 10**6  # a time of day is more
        if is_offset and item and checks.Rows(frame).varies_within(keys[key], *item):
            raise checks.refusal(f"The table, by its column {keys[key]!r},", kind)
