"""Labelling platforms' exports. Each module knows its own by `matches`, and unpacks it."""

from dataclasses import replace
from types import ModuleType

import numpy as np
import pandas as pd

from malr_crowd.readers import checks, names, records
from malr_crowd.readers.layouts import long, reshape
from malr_crowd.readers.names import Names, listing, role, title
from malr_crowd.readers.platforms import (
    crowdflower,
    doccano,
    label_studio,
    prodigy,
    toloka,
    turk,
    zooniverse,
)
from malr_crowd.readers.platforms.export import Export
from malr_crowd.readers.request import FILE, Long, Reading, Request, ask_if_unclear

PLATFORMS = (turk, toloka, label_studio, prodigy, crowdflower, zooniverse, doccano)


def recognise(frame: pd.DataFrame) -> ModuleType | None:
    return next((platform for platform in PLATFORMS if platform.matches(frame)), None)


def read(export: Export, request: Request) -> Long:
    """The export's own columns, unless the user names others, and one of its questions."""
    frame = export.frame
    rows, who = checks.Rows(frame), request.annotator or export.annotator
    items = request.item or export.items
    if request.frequency is not None:
        raise ValueError(f"--frequency does not go with an export of {export.platform}.")
    if not items or not {*items, who} <= {*frame}:
        raise ValueError(f"In this export of {export.platform}, choose --item and --annotator.")
    request.notes.append(f"Recognised an export of {export.platform}.")
    content = [name for name in frame if name in export.about and role(title(name)) == "content"]
    if content and not request.item and long.is_named_by_content(rows, items, content[0], who):
        items = content[:1] if rows.identify(content[0], who) else items
    questions = _questions(export, request, rows, items)
    says = {q: f"the question is {title(q)!r}{export.wording.get(q, '')}" for q in questions}
    ask_if_unclear([(says[q], {"question": title(q)}) for q in questions])
    reading = Reading("long", items, who, questions)
    found = reshape.to_long(frame, replace(request, question=None), reading)
    shown = {*export.about} - {who, *questions, FILE} | {request.text}
    return replace(found, about=frame[[c for c in frame if c in shown]].set_axis(found.about.index))


def _questions(export: Export, request: Request, rows: checks.Rows, items: Names) -> list:
    frame = export.frame
    if request.label is not None:
        return [request.label]
    questions = [name for name in export.questions if name in frame and name not in items]
    if request.question is not None:
        worded = {text.strip(" ()"): name for name, text in export.wording.items()}
        found = names.matching_columns([*questions, *worded], request.question)
        if not found:
            titles = listing(map(title, questions))
            raise ValueError(f"There is no question {request.question!r}, only {titles}.")
        questions = [worded.get(name, name) for name in found]
    elif export.has_task_fields:
        varying = [name for name in questions if rows.varies_within(name, *items)]
        questions = varying or [name for name in questions if not _is_content(rows, name, items)]
    questions = [name for name in questions if frame[name].notna().any()]
    kinds = {name: _not_read(export, name, rows.codes(items[0])) for name in questions}
    usable = [name for name in questions if not kinds[name]]
    if not questions:
        raise ValueError(f"There are no answers in this export of {export.platform}.")
    if not usable:
        name = min(questions, key=lambda name: kinds[name] == checks.FREE_TEXT)
        raise checks.refusal(f"{export.platform}'s {listing([title(name)])}", str(kinds[name]))
    usable = [name for name in usable if not _is_remark(name)] or usable
    if len(usable) == 1 and (others := [title(q) for q in questions if q not in usable]):
        request.notes.append(f"Did not read {listing(others)}: remarks, text, spans or boxes.")
    return usable


def _is_content(rows: checks.Rows, name: str, items: Names) -> bool:
    """A task's own field, such as its image or id, differs from task to task."""
    column = rows.frame.drop_duplicates([*items])[name]
    may_be_answers = records.first_nested(column) or checks.is_free_text(column)
    is_serial = checks.is_serial(column) and not may_be_answers
    return is_serial or role(name) in ("item", "id", "content")


def _is_remark(name: str) -> bool:
    return role(title(name)) == "aside" or checks.has_word(name, "comments?|feedback|remarks?")


def _not_read(export: Export, name: str, item: np.ndarray) -> str | None:
    column = export.frame[name]
    is_named = checks.has_word(name, "transcri.*|translation|caption")
    if name in export.texts or (is_named and column.nunique() > checks.SHORT_SCALE / 2):
        return checks.FREE_TEXT
    return checks.not_read(column) or (
        checks.FREE_TEXT if checks.is_free_text(column, item) else None
    )
