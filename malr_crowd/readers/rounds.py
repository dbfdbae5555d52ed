"""A later round's items, under the names that the first round gave them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from malr_crowd.readers import names
from malr_crowd.readers.names import exact_key, number_key
from malr_crowd.readers.request import Long
from malr_utils.messages import listing


def with_first_names(later: Long, first: list[Long], file: str) -> Long:
    """Label Studio and spreadsheets turn the name 1.10 into the number 1.1. The text tells."""
    given = later.table["item"].astype(object)
    known = pd.concat([part.table["item"].astype(object) for part in first]).drop_duplicates()
    numbers, values = (pd.to_numeric(c, errors="coerce").astype(float) for c in (given, known))
    # One name that no number would be written as shows that all came back as they were.
    intact = given.isin(known) & (given.map(number_key) != numbers.map(number_key))
    if (intact & numbers.notna()).any():
        return later
    by_number = known.groupby(values.where(values.isin(numbers)).to_numpy()).agg(list)
    found = (
        numbers.map(by_number.map(lambda alike: alike[0]).astype(object))
        .where(numbers.isin(by_number.index), given)
        .tolist()
    )
    if (unclear := numbers.isin(by_number.index[by_number.map(len) > 1])).any():
        texts, shown = (
            dict(pair for part in first for pair in _content(part).items()),
            _content(later),
        )
        for row in np.flatnonzero(unclear):
            alike = by_number[numbers.iloc[row]]
            meant = [name for name in alike if texts.get(name, "") == shown.iloc[row]]
            if len(meant) != 1:
                raise ValueError(
                    f"Item {given.iloc[row]} of {file} may be any of {listing(alike)}, if names "
                    "were turned into numbers. Keep the plan's text in the file, to tell which."
                )
            found[row] = meant[0]
    return replace(later, table=later.table.assign(item=np.array(found, dtype=object)))


def _content(part: Long) -> pd.Series:
    """What was shown of each entry's item, by the item's name."""
    about = part.about.rename(columns=names.bare)
    if not (columns := names.with_role(about, "content")):
        return pd.Series(None, about.index, object)
    return about[columns[0]].map(exact_key)
