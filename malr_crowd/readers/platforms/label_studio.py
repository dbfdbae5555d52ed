"""Label Studio's tasks, and its flat JSON-MIN and CSV, as a row for each annotation."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd

from malr_crowd.readers import cells, records
from malr_crowd.readers.platforms.unpack import PART, first
from malr_crowd.readers.request import FILE, WHEN, WHY, Request

WHOLE_ITEM, REGION = (
    ("choices", "taxonomy", "rating", "number", "selected"),
    {"start", "x", "points"},
)
UPLOADED = r"^/data/upload/\d+/[0-9a-f]{8}-"  # each upload of one image has another prefix
_annotations = first("annotations", "completions")


def tabulate(found: Iterator[dict]) -> pd.DataFrame:
    """A table of any JSON records. Tasks are big, so they are unpacked as they are read."""
    head = list(islice(found, 1_000))
    found = chain(head, found)
    are_tasks = _has_results(task.get("annotations", task.get("completions")) for task in head)
    return _table(found) if are_tasks else records.as_frame(found)


def matches(frame: pd.DataFrame) -> bool:
    return PART in frame or any(_has_results(frame[name]) for name in _annotations(frame))


def unpack(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    if PART not in frame:
        frame = _table(frame.to_dict("records"))
    if (frame[WHY].eq("gold") | frame["annotator"].isna()).all():  # then it marks nothing
        frame = frame.assign(**{WHY: None})
    return _without_prefixes(frame)


def unpack_flat(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    def label(cell: object) -> object:
        value = records.nested(cell)
        return cell if value is None else _label(value if isinstance(value, list) else [value])

    columns = [name for name in frame if records.first_nested(frame[name]) is not None]
    labels = {name: frame[name].map(label).map(records.as_text) for name in columns}
    request.notes.append(
        "Label Studio's CSV and JSON-MIN do not say which annotations are ground truth or were "
        "rejected, so all count. Its JSON export does."
    )
    # Here a task's data and its results are columns alike. A result's spans have a list of labels.
    spans = [name for name in columns if cells.holds_spans(frame[name])]
    results = [name for name in spans if "labels" in records.first_nested(frame[name])[0]]
    results = [c for c in results if frame.groupby("id")[c].nunique().max() > 1] or results
    frame = frame.assign(**labels, **{WHEN: frame.get("updated_at")})
    return _without_prefixes(frame.rename(columns={c: f"data.{c}" for c in {*spans} - {*results}}))


def _without_prefixes(frame: pd.DataFrame) -> pd.DataFrame:
    files = [name for name in frame if re.match(UPLOADED, str(frame[name].iloc[0]))]
    return frame.assign(
        **{name: frame[name].str.replace(UPLOADED, "", regex=True) for name in files}
    )


def _has_results(found: Iterable) -> bool:
    return any(re.search("""["'](result|completed_by)["']""", str(cell)) for cell in found)


def _table(tasks: Iterable[dict]) -> pd.DataFrame:
    try:
        frame = records.as_frame(chain.from_iterable(map(_rows, tasks)))
    except (AttributeError, TypeError):
        raise ValueError("This is neither Label Studio's tasks nor a list of records.") from None
    return frame.assign(**{name: None for name in (PART, WHY) if name not in frame})


def _rows(task: dict) -> Iterator[dict]:
    """Predictions are no answers. A task with no annotation still gets a row."""
    fields = {
        f"data.{key}": value for key, value in (records.nested(task.get("data")) or {}).items()
    }
    fields |= {"id": task.get("id"), FILE: task[FILE]} if FILE in task else {"id": task.get("id")}
    for annotation in records.nested(task.get("annotations", task.get("completions"))) or [{}]:
        who = annotation.get("completed_by")
        row = {"annotator": who.get("id", who.get("email")) if isinstance(who, dict) else who}
        row |= fields
        if why := _why(annotation):
            row[WHY] = why
        if when := annotation.get("updated_at") or annotation.get("created_at"):
            row[WHEN] = when
        parts: dict = {}  # a task of several images has a result for each
        for result in annotation.get("result") or []:
            question = f"answer.{result.get('from_name', 'choice')}"
            if result.get("type") == "textarea":
                question += ".typed"
            values = parts.setdefault(result.get("item_index"), {}).setdefault(question, [])
            value = result.get("value") or result
            values.append(value | {"to_name": result.get("to_name")} if "start" in value else value)
        for part, said in parts.items() or [(None, {})]:
            answers = {question: _label(values) for question, values in said.items()}
            yield row | answers if part is None else row | answers | {PART: part}
    for _ in records.nested(task.get("drafts")) or ():
        yield fields | {WHY: "draft"}


def _why(annotation: dict) -> str | None:
    """Why it is no vote. What was changed after its last review counts again."""
    if annotation.get("was_cancelled"):
        return "cancelled"
    reviews, action = annotation.get("reviews"), annotation.get("last_action")
    if action == "rejected" or (reviews and not action and reviews[-1].get("accepted") is False):
        return "rejected"
    return "gold" if annotation.get("ground_truth") else None


def _label(values: list[Any]) -> object:
    """The choice, or a list of them. What belongs to a span or a box is left as it is."""
    if len(values) == 1 and type(values[0]) is dict and values[0].keys() == {"choices"}:
        found = values[0]["choices"]  # by far the commonest case
        return found[0] if len(found) == 1 else found or None
    chosen: list = []
    for value in values:
        keys = [key for key in WHOLE_ITEM if key in value] if isinstance(value, dict) else []
        if not keys or not REGION.isdisjoint(value):
            return values
        found = value[keys[0]]
        chosen += filter(None, found if isinstance(found, list) else [found])
    labels = [" > ".join(path) if isinstance(path, list) else path for path in chosen]
    return labels if len(labels) > 1 else next(iter(labels), None)
