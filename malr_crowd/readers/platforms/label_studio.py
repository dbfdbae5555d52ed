"""Label Studio: tasks in JSON, and the flat JSON-MIN and CSV."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from malr_crowd.readers import records
from malr_crowd.readers.platforms.export import Export, starting
from malr_crowd.readers.request import FILE

OWN_COLUMNS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
OWN_COLUMNS |= {"agreement", "history", "was_cancelled", FILE}
WHOLE_ITEM = ("choices", "taxonomy", "rating", "number", "selected")


def matches(frame: pd.DataFrame) -> bool:
    is_flat = {"id", "annotator", "annotation_id"} <= {*frame} and "item" not in frame
    return is_flat or bool(_annotations_column(frame))


def unpack(frame: pd.DataFrame, named: list) -> Export:
    if not (column := _annotations_column(frame)):
        fields = [name for name in frame if name not in OWN_COLUMNS]
        labels = {name: frame[name].map(_flat_label, na_action="ignore") for name in fields}
        return Export(
            "Label Studio", frame.assign(**labels), ["id"], "annotator", fields, fields, True
        )
    texts: set[str] = set()
    tasks = frame.reindex(columns=[FILE, "id", "data", column]).itertuples(index=False)
    try:
        frame = records.as_frame(row for task in tasks for row in _rows(task, texts))
    except (AttributeError, TypeError):
        raise ValueError("This is neither Label Studio's tasks nor a list of records.") from None
    questions, about = starting(frame, "answer."), starting(frame, "data.")
    return Export("Label Studio", frame, ["id"], "annotator", questions, about, texts=texts)


def _annotations_column(frame: pd.DataFrame) -> str | None:
    for name in {"annotations", "completions"} & {*frame}:
        if any(re.search("""["'](result|completed_by)["']""", str(cell)) for cell in frame[name]):
            return name
    return None


def _rows(cells: tuple, texts: set[str]) -> Iterator[dict]:
    """Drafts and predictions are never looked at. A task with no annotation still gets a row."""
    file, task, data, annotations = cells
    fields = {f"data.{key}": value for key, value in (records.nested(data) or {}).items()}
    fields[FILE] = file
    for annotation in records.nested(annotations) or [{}]:
        who = annotation.get("completed_by")
        who = who.get("id", who.get("email")) if isinstance(who, dict) else who
        values: dict[str, list] = {}
        for result in annotation.get("result") or []:
            question = f"answer.{result.get('from_name', 'choice')}"
            values.setdefault(question, []).append(result.get("value") or result)
            if result.get("type") == "textarea":
                texts.add(question)
        row = {"id": task, "annotator": who, "was_cancelled": annotation.get("was_cancelled")}
        yield row | {question: _label(found) for question, found in values.items()} | fields


def _flat_label(cell: object) -> object:
    value = records.nested(cell)
    if value is None:
        return cell
    return records.as_text(_label(value if isinstance(value, list) else [value]))


def _label(values: list[Any]) -> object:
    """The choice, or a list of them. What belongs to a span or a box is left as it is."""
    chosen: list = []
    for value in values:
        keys = [key for key in WHOLE_ITEM if key in value] if isinstance(value, dict) else []
        if not keys or {"start", "x", "points"} & value.keys():
            return values
        found = value[keys[0]]
        chosen += filter(None, found if isinstance(found, list) else [found])
    labels = [" > ".join(path) if isinstance(path, list) else path for path in chosen]
    return labels if len(labels) > 1 else next(iter(labels), None)
