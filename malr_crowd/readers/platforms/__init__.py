"""Read a platform's export as `known` declares it."""

import re
from dataclasses import replace

import pandas as pd

from malr_crowd.readers import cells, names, records
from malr_crowd.readers.layouts import reshape
from malr_crowd.readers.layouts.columns import Table
from malr_crowd.readers.layouts.reading import Reading
from malr_crowd.readers.names import Names, role, title
from malr_crowd.readers.patterns import shorthand
from malr_crowd.readers.platforms.known import PLATFORMS, ROUND, STUDIO_OWN, SURVEYS, Platform
from malr_crowd.readers.platforms.unpack import PART, WORDING
from malr_crowd.readers.request import WHY, Long, Offer, Request, Unclear
from malr_utils.messages import listing


def as_exported(frame: pd.DataFrame) -> pd.DataFrame:
    """With Label Studio's own headers, if they were tidied into words such as "Created At"."""
    plain = {name: str(name).lower().replace(" ", "_") for name in frame}
    own = {
        name: key
        for name, key in plain.items()
        if re.fullmatch(STUDIO_OWN, key) and key not in frame
    }
    return frame.rename(columns=own) if "annotation_id" in own.values() else frame


def recognise(frame: pd.DataFrame) -> Platform | None:
    return next((platform for platform in PLATFORMS if platform.matches(frame)), None)


def is_next_round(frame: pd.DataFrame) -> bool:
    """Our own next_round.csv, filled in or back from a platform."""
    return {"item", ROUND[0]} <= {*map(names.bare, frame)}


def with_own_columns(frame: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, Request]:
    """For a survey's export, the request knows the columns that hold no answers."""
    for survey in (survey for survey in SURVEYS if survey.matches(frame)):
        request.notes.append(f"Recognised an export of {survey.name}.")
        frame = survey.unpack(frame)
        return frame, replace(request, own=survey.own(frame), rows=None)
    return frame, request


def read(platform: Platform, frame: pd.DataFrame, request: Request) -> Long:
    """The platform's own columns, unless the user names others, and one of its questions."""
    if request.frequency is not None:
        raise ValueError(f"--frequency does not go with an export of {platform.name}.")
    t, fields = Table(frame, request), platform.fields(frame)
    who = next(iter(names.listed(request.annotator) or platform.annotator(frame)), None)
    items = request.item or platform.item(frame)
    content = [name for name in fields if role(title(name)) == "content"][:1]
    if not items:
        raise ValueError(f"In this export of {platform.name}, choose --item and --annotator.")
    if is_next_round(frame):
        items = [names.find_column(frame, "item")]
    elif content and who and not request.item and t.is_named_by_content(items, content[0], who):
        items = content if t.identify(content[0], who) else items
    questions = _questions(platform, t, items)
    named = f" The item is in {listing(items)}." if items != platform.item(frame) else ""
    asked = listing(map(title, questions), 5)
    request.notes.append(f"Recognised an export of {platform.name}, and read {asked}.{named}")
    others = [name for name in platform.answers(frame) if name not in [*questions, *fields]]
    if others and who:  # a row that answers only another question is no blank
        is_answer = frame[questions].notna().any(axis=1) | frame[others].isna().all(axis=1)
        frame = frame[is_answer | frame[WHY].notna() if WHY in frame else is_answer]
    if PART in frame and frame[PART].notna().any():
        items = [*items, PART]
    found = reshape.to_long(
        frame, replace(request, question=None), Reading("long", items, who, questions)
    )
    shown = [name for name in frame if name in {*fields, request.text} - {who, *questions}]
    about = (
        frame[shown].iloc[[*range(len(frame))] * len(questions)] if questions[1:] else frame[shown]
    )
    return replace(found, about=about.set_axis(found.about.index))


def asks_a_question(platform: Platform, frame: pd.DataFrame) -> bool:
    """Whether any answers choose a class for the whole item."""
    t, items, fields = Table(frame, Request()), platform.item(frame), platform.fields(frame)
    found = [c for c in platform.answers(frame) if c not in fields or t.varies_within(c, *items)]
    found = [name for name in found if (frame[name].dropna() != "[]").any()]
    return any(not (_not_read(t, name, items or [name]) or _is_remark(t, name)) for name in found)


def _questions(platform: Platform, t: Table, items: Names) -> list:
    """One question; or several that are pooled, each as a part of the item."""
    frame, request, fields = t.frame, t.request, platform.fields(t.frame)
    if given := [*request.columns] or names.listed(request.label):
        return given
    questions = [name for name in platform.answers(frame) if name not in [*items, *ROUND]]
    questions = [name for name in questions if frame[name].notna().any()]
    if request.question is not None:
        found = [c for c in questions if names.matching_columns(_aliases(c), request.question)]
        if not found:
            keys = listing(dict.fromkeys(_aliases(name)[0] for name in questions))
            raise ValueError(f"There is no question {request.question!r}, only {keys}.")
        questions = found
    else:  # where the file does not mark its answers, they are what varies within an item
        varying = [
            name for name in questions if name not in fields or t.varies_within(name, *items)
        ]
        questions = varying or [name for name in questions if not _is_content(t, name, items)]
    if not questions:
        raise ValueError(f"There are no answers in this export of {platform.name}.")
    return _only_choice(platform, t, questions, items)


def _only_choice(platform: Platform, t: Table, questions: list, items: Names) -> list:
    """The one question that is answered by choosing a class, or a refusal."""
    kinds = {name: _not_read(t, name, items) for name in questions}
    if not (usable := [name for name in questions if not kinds[name]]):
        name = min(questions, key=lambda name: kinds[name] == cells.FREE_TEXT)
        raise cells.refusal(f"{platform.name}'s {listing([title(name)])}", str(kinds[name]))
    usable = [name for name in usable if not _is_remark(t, name)] or usable
    if len(usable) > 1:
        problem = f"There are several questions: {listing(map(title, usable))}."
        raise Unclear(f"{problem} Choose with --question.", _offers(t, usable))
    if others := [title(name) for name in questions if name not in usable]:
        t.request.notes.append(f"Did not read {listing(others)}: remarks, text, spans or boxes.")
    return usable


def _aliases(question: str) -> list[str]:
    """A question goes by its key, by its wording, or by both."""
    return [*title(question).split(WORDING, 1), title(question), question]


def _offers(t: Table, questions: list) -> list[Offer]:
    aliases = [alias for name in questions for alias in dict.fromkeys(_aliases(name))]
    offers: list[Offer] = []
    for name in questions:
        alias = next(alias for alias in _aliases(name) if aliases.count(alias) == 1)
        offers.append((f"the question is {title(name)!r}", {"question": alias}))
    for group in t.vocabulary(*questions).groups[:1]:
        says = f"{listing(map(title, group), 4)} ask the same of different parts of an item"
        is_series = len({names.stem(name) for name in group}) == 1 and names.stem(group[0])
        offers.insert(0 if is_series else 2, (says, {"columns": shorthand(group, t.frame)}))
    return offers


def _is_content(t: Table, name: str, items: Names) -> bool:
    """A task's own field, such as its image or id, differs from task to task."""
    column = t.frame.drop_duplicates([*items])[name]
    may_be_answers = records.first_nested(column) or cells.is_free_text(column)
    return (cells.is_serial(column) and not may_be_answers) or role(name) in (
        "item",
        "id",
        "content",
    )


def _is_remark(t: Table, name: str) -> bool:
    is_headed = role(title(name)) == "aside" or names.has_word(name, "comments?|feedback|remarks?")
    return is_headed or cells.is_serial(t.frame[name])


def _not_read(t: Table, name: str, items: Names) -> str | None:
    column = t.frame[name]
    is_named = names.has_word(name, "transcri.*|translation|caption")
    if name.endswith(".typed") or (is_named and column.nunique() > cells.SHORT_SCALE / 2):
        return cells.FREE_TEXT
    is_text = cells.is_free_text(column, t.codes(items[0]))
    return cells.not_read(column) or (cells.FREE_TEXT if is_text else None)
