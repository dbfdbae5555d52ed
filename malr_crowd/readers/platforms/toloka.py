"""Toloka's file of responses: INPUT:, OUTPUT: and ASSIGNMENT: columns."""

import pandas as pd

from malr_crowd.readers import names
from malr_crowd.readers.platforms.export import Export, naming_inputs, starting
from malr_crowd.readers.request import FILE


def matches(frame: pd.DataFrame) -> bool:
    return bool(starting(frame, "input:", "input.") and starting(frame, "output:", "output."))


def unpack(frame: pd.DataFrame, named: list) -> Export:
    inputs, outputs = starting(frame, "input:", "input."), starting(frame, "output:", "output.")
    whos = names.annotator_columns(frame)
    if starting(frame, "confidence:") and not whos:
        raise ValueError("This is Toloka's aggregated file. Download the results themselves.")
    items = naming_inputs(frame.dropna(subset=inputs, how="all"), inputs)
    return Export("Toloka", frame, items, next(iter(whos), FILE), outputs, inputs)
