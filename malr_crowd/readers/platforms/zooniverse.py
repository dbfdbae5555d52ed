"""Zooniverse's classifications: each row's tasks are JSON in `annotations`."""

from collections.abc import Iterator

import pandas as pd

from malr_crowd.readers import records
from malr_crowd.readers.platforms.export import Export, starting


def matches(frame: pd.DataFrame) -> bool:
    return {"annotations", "subject_ids", "user_name"} <= {*frame}


def unpack(frame: pd.DataFrame, named: list) -> Export:
    workflows = frame.get("workflow_id", pd.Series("", frame.index))
    prefixes = workflows.astype(str) + ":" if workflows.nunique() > 1 else [""] * len(frame)
    rows, wording = [], {}
    for prefix, cell, subject in zip(
        prefixes, frame["annotations"], frame.get("subject_data", prefixes), strict=True
    ):
        subjects = found.values() if isinstance(found := records.nested(subject), dict) else ()
        fields = next((fields for fields in subjects if isinstance(fields, dict)), {})
        rows.append({f"data.{key}": value for key, value in fields.items() if key != "retired"})
        for task in _tasks(records.nested(cell)):
            question = f"answer.{prefix}{task.get('task')}"  # each workflow has its own T0
            rows[-1][question] = _label(task.get("value"))
            if task.get("task_label"):
                wording[question] = f" ({' '.join(str(task['task_label']).split())[:80]})"
    frame = frame.join(records.as_frame(rows).set_axis(frame.index))
    questions, about = starting(frame, "answer."), starting(frame, "data.")
    return Export(
        "Zooniverse", frame, ["subject_ids"], "user_name", questions, about, wording=wording
    )


def _tasks(tasks: object) -> Iterator[dict]:
    """A combo task holds others."""
    for task in tasks if isinstance(tasks, list) else []:
        if isinstance(task, dict) and "task" in task:
            yield from list(_tasks(task.get("value"))) or [task]


def _label(value: object) -> object:
    """A survey task gives each `choice`, and a dropdown each `label`. Drawings stay as they are."""
    if not isinstance(value, list):
        return value
    parts = [p.get("choice") or p.get("label") or p if isinstance(p, dict) else p for p in value]
    return [
        part for part in parts if not (isinstance(part, dict) and "select_label" in part)
    ] or None
