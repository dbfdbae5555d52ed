"""doccano: a file for each annotator, with a list of labels for each text or image."""

import pandas as pd

from malr_crowd.readers import names, records
from malr_crowd.readers.platforms.export import Export
from malr_crowd.readers.request import FILE

CONTENT, QUESTIONS = ("text", "data", "filename"), ("label", "labels", "cats", "entities")


def matches(frame: pd.DataFrame) -> bool:
    """By its column of comments, or else by lists that hold no label twice, as votes would."""
    labels = [name for name in QUESTIONS if name in frame]
    if not labels or not {*CONTENT} & {*frame} or names.annotator_columns(frame):
        return False
    lists = [records.nested(cell) for cell in frame[labels[0]].head(200).dropna()]
    if lists and all(isinstance(cell, list) for cell in lists):
        is_votes = any(len({*map(str, cell)}) < len(cell) for cell in lists)
        is_records = any(isinstance(cell[0], dict) for cell in lists if cell)
        return "Comments" in frame or not (is_votes or is_records)
    return {*frame} - {FILE} == {"id", "text", "label", "Comments"}


def unpack(frame: pd.DataFrame, named: list) -> Export:
    questions = [name for name in QUESTIONS if name in frame]
    if "label" in frame and not frame["label"].astype(str).str.startswith("[").any():  # cat#dog
        lists = frame["label"].map(lambda c: records.as_text(str(c).split("#")), na_action="ignore")
        frame = frame.assign(label=lists)
    items = [name for name in ("id", *CONTENT) if name in frame]
    return Export("doccano", frame, items[:1], FILE, questions, items[1:] or items)
