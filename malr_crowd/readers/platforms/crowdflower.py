"""CrowdFlower's full report, later Figure Eight's and Appen's."""

import re

import pandas as pd

from malr_crowd.readers.platforms.export import Export
from malr_crowd.readers.request import FILE


def matches(frame: pd.DataFrame) -> bool:
    return "_unit_id" in frame and bool({"_worker_id", "_trusted_judgments"} & {*frame})


def unpack(frame: pd.DataFrame, named: list) -> Export:
    if "_worker_id" not in frame:
        raise ValueError("This is CrowdFlower's aggregated report. Download the full report.")
    fields = [
        name
        for name in frame
        if not re.search(r"^_|^orig_|_gold(_reason)?$", name) and name != FILE
    ]
    asked = [name for name in fields if f"{name}_gold" in frame]  # only questions have gold
    rest = [n for n in fields if n in asked or frame.groupby("_unit_id")[n].nunique().max() > 1]
    return Export(
        "CrowdFlower", frame, ["_unit_id"], "_worker_id", rest or fields, fields, not rest
    )
