"""Tables from no known platform. Each layout proposes the readings that it finds evidence for."""

import pandas as pd

from malr_crowd.readers import checks, names, records
from malr_crowd.readers.layouts import counts, lists, long, transposed, wide
from malr_crowd.readers.names import annotator_columns, header_key, listing, with_role
from malr_crowd.readers.request import FILE, Long, Reading, Request, choose

LAYOUTS = {
    "long": long.propose,
    "wide": wide.propose,
    "transposed": transposed.propose,
    "counts": counts.propose,
    "lists": lists.propose,
    "one-hot": long.propose,
}


def read(frame: pd.DataFrame, request: Request) -> Long:
    _refuse_regions(frame, request)
    readings = LAYOUTS[request.layout](frame, request) if request.layout else _guess(frame, request)
    if not readings:
        how = f"as --layout {request.layout}" if request.layout else "in any layout"
        raise ValueError(
            f"Cannot tell the roles of the columns {listing(frame)} {how} (first row: "
            f"{listing(frame.iloc[0].dropna(), 6)}). Name them with --item, --annotator and "
            f"--label, or choose a --layout: {', '.join(LAYOUTS)}. In Python these are keywords."
        )
    return choose(readings)


def _guess(frame: pd.DataFrame, request: Request) -> list[Reading]:
    """Almost any table can be read as wide, so that is guessed only if nothing else is proposed."""
    listed = lists.propose(frame, request)
    if _are_sure(listed):
        return listed
    rows = long.propose(frame, request)
    is_said = request.label is not None or FILE in frame
    has_annotator = request.annotator is not None or annotator_columns(frame)
    is_long = _are_sure(rows) and (has_annotator or len(rows) == 1)
    if is_said or is_long or (rows and has_annotator and _items_repeat(frame, rows[0])):
        return listed + rows
    if request.annotator is not None:
        return rows + transposed.propose(frame, request)
    others = counts.propose(frame, request) + transposed.propose(frame, request)
    others = others if request.question is None else []
    sure = [reading for reading in others if not reading.doubt]
    return sure or listed + rows + others + wide.propose(frame, request)


def _are_sure(readings: list[Reading]) -> bool:
    return bool(readings) and not any(reading.doubt for reading in readings)


def _items_repeat(frame: pd.DataFrame, reading: Reading) -> bool:
    return checks.Rows(frame).repeat(*names.listed(reading.options["item"]))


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
