"""Tables that hold no answers in any layout: spans, boxes, a confusion matrix, shares of votes."""

import re

import numpy as np

from malr_crowd.readers import cells, records
from malr_crowd.readers.layouts.columns import MOST_CLASS_COLUMNS, Table
from malr_crowd.readers.names import header_key, with_role
from malr_utils.messages import listing

REGIONS = {cells.SPANS: "start(offset|char)?|spans|entities", cells.BOXES: "xmin|bbox"}


def refuse_other_tables(t: Table) -> None:
    if t.request.wide or t.request.gives("label", "columns"):
        return
    if t.n + 1 == t.frame.shape[1] > 2 and {*t.frame.iloc[:, 0]} == {*t.frame.columns[1:]}:
        raise ValueError("This is a square table, such as a confusion matrix, not one of answers.")
    columns = [name for name in t.unknown[:MOST_CLASS_COLUMNS] if name not in t.row_names]
    shares = t.table_of_numbers([name for name in columns if cells.is_numeric(t.frame[name])])
    may_be_shares = (
        shares.shape[1] > 1 and t.request.layout in (None, "counts") and not t.annotators
    )
    if (
        may_be_shares
        and (shares % 1 > 0).any(axis=None)
        and np.allclose(shares.sum(axis=1), 1, 0.02)
    ):
        raise ValueError(f"{listing(shares)} add up to 1: they are shares, not answers or counts.")
    item = with_role(t.free, "item", "id", "content")[:1]
    for kind, keys in () if t.request.item else REGIONS.items():
        for name in (name for name in t.free if re.fullmatch(keys, header_key(name))):
            is_nested = records.first_nested(t.frame[name]) and not with_role(t.free, "label")
            is_offset = t.numbers(name).max() < 10**6  # a time of day is more
            if is_nested or (is_offset and item and t.varies_within(name, *item)):
                raise cells.refusal(f"The table, by its column {name!r},", kind)
