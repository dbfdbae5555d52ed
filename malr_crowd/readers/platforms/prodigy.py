"""Prodigy's `db-out`: the options chosen are in `accept`, and `answer` says if they count."""

import pandas as pd

from malr_crowd.readers import checks
from malr_crowd.readers.platforms.export import Export
from malr_crowd.readers.request import FILE


def matches(frame: pd.DataFrame) -> bool:
    marks = {"_input_hash", "_task_hash", "_session_id", "_annotator_id", "accept"}
    return "answer" in frame and bool(marks & {*frame}) and "accept" in {*frame["answer"]}


def unpack(frame: pd.DataFrame, named: list) -> Export:
    rows = checks.Rows(frame)
    items = [name for name in ("_input_hash", "id", "text", "image", "audio") if name in frame]
    if "id" in items and rows.groups("id", items[0]) == rows.groups("id") == rows.groups(items[0]):
        items = ["id"]
    whos = [name for name in ("_annotator_id", "_session_id") if name in frame]
    who = next((name for name in whos if frame[name].notna().all()), FILE)
    about = [name for name in ("text", "image", "audio") if name in frame]
    manual = [name for name in ("spans", "audio_spans", "relations") if name in frame]
    typed = [name for name in ("user_input", "transcript") if name in frame]
    verdict = frame["answer"].where(frame["answer"] != "ignore")
    if "accept" in frame:
        answers = {"accept": frame["accept"].where(verdict == "accept")}
    elif (manual or typed) and "classification" not in {*frame.get("_view_id", ())}:
        answers = {name: frame[name] for name in manual + typed}
    elif "label" in frame and frame["label"].nunique() > 1:  # a yes-or-no question for each
        labels = frame["label"].dropna().unique()
        answers = {f"answer.{label}": verdict.where(frame["label"] == label) for label in labels}
    else:
        answers = {"answer": verdict}
    return Export(
        "Prodigy", frame.assign(**answers), items[:1], who, [*answers], about, texts=typed
    )
