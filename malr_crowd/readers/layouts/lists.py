"""One item a row, with a list of labels in one cell, and perhaps of annotators in another."""

import re
from collections.abc import Hashable

import pandas as pd

from malr_crowd.readers import checks, names, records
from malr_crowd.readers.layouts import wide
from malr_crowd.readers.names import listing, role
from malr_crowd.readers.records import HEAD_ROWS, split
from malr_crowd.readers.request import FILE, Reading, Request

ROLES, MOST_COLUMNS, MOST_CLASSES = (None, "label", "annotator"), 100, 101


def propose(frame: pd.DataFrame, request: Request) -> list[Reading]:
    head = frame.iloc[:HEAD_ROWS, :MOST_COLUMNS].drop(columns=[*request.item], errors="ignore")
    asked = [request.label, request.annotator]
    if not request.layout and not re.search(r"[\n|;, ]", "".join(map(str, head.to_numpy().flat))):
        return []
    found = {c: split(head[c]).dropna() for c in head if c in asked or role(c) in ROLES}
    several = [name for name, lists in found.items() if _is_several(lists)]
    whos = names.listed(request.annotator) or [name for name in found if _names_people(name)]
    is_long = FILE in frame or any(c not in several and (role(c) or c in asked) for c in whos)
    if not request.layout and (is_long or not several):
        return []
    whos = [name for name in whos if name in several or name in asked]
    labels = _label_columns(frame, request, {c: found[c] for c in several if c not in whos})
    if not labels:
        return []
    rest = frame.drop(columns=[*{*labels, *whos}])
    items, readings = wide.item_columns(rest, request), []
    for label in labels:
        sizes = split(frame[label].head(HEAD_ROWS)).dropna().map(len)
        is_sure = request.layout or _is_sure(rest, found.get(label))
        doubt = None if is_sure else f"{listing([label])} may or may not list several answers."
        for who in [c for c in whos if found[c].map(len).equals(sizes)] or whos or [None]:
            readings.append(Reading("lists", items, who, [label], doubt))
    return readings


def _names_people(name: Hashable) -> bool:
    is_answers = checks.has_word(name, "labels?|answers?|votes?|ratings?")
    return bool(re.search(names.PERSON, names.header_key(name))) and not is_answers


def _label_columns(frame: pd.DataFrame, request: Request, several: dict) -> list[Hashable]:
    if asked := names.listed(request.label) or names.listed(request.question):
        column = names.find_column(frame, asked[0]) if request.layout else asked[0]
        return [column] if request.layout else names.matching_columns(several, column)
    named = [name for name in several if records.ABOUT_ANSWERS.search(str(name).lower())]
    votes = [name for name, lists in several.items() if _holds_votes(lists)]
    lone = named if len(named) == 1 and not _is_words(frame[named[0]]) else []
    return votes or lone or [*several] * bool(request.layout)


def _is_words(column: pd.Series) -> bool:
    return not column.head(HEAD_ROWS).astype(str).str.contains(r"[\[|;]|,\S").any()


def _is_sure(rest: pd.DataFrame, lists: pd.Series | None) -> bool:
    """The cells hold votes, and no other columns look like annotators'."""
    plain = rest[[name for name in rest if not wide.is_described(name)]]
    return lists is not None and _holds_votes(lists) and not checks.Vocabulary(plain).groups()


def _is_several(lists: pd.Series) -> bool:
    return len(lists) > 0 and (lists.map(len) > 1).mean() >= 0.3


def _holds_votes(lists: pd.Series) -> bool:
    """Unlike words or ticks, votes often repeat within a cell, and draw on few labels."""
    if not _is_several(lists):
        return False
    parts = lists.explode().dropna()
    repeats = lists.map(lambda labels: len(labels) - len(set(labels)))
    is_number = lists.map(len).max() == 2 and parts.str.isdecimal().all() and parts.nunique() > 5
    is_few = (
        parts.nunique() <= min(len(parts) / 2, MOST_CLASSES) and not parts.str.match(r"[\[{]").any()
    )
    return is_few and repeats.sum() > 0.15 * len(parts) and not is_number
