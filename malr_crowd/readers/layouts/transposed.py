"""One annotator a row, and one item a column, as a form saves its responses."""

import re
from collections.abc import Hashable

import pandas as pd

from malr_crowd.readers import checks, names
from malr_crowd.readers.names import Names, header_key, role, with_role
from malr_crowd.readers.request import Reading, Request

LIKE_AN_ITEM = re.compile(
    r"(?i).*(\?|\]|\.(png|jpe?g|wav|mp3|mp4|txt))|(\S+ ){4,}.*|"
    r"(q|question|item|img|image|stim|stimulus|clip|doc|unit|task|sample|case|text)[\W_]*\d+.*"
)
ABOUT_THE_FORM = r"timestamp|time|date|email|ip|status|progress|finished|duration|consent"
CLEARLY = 0.1  # more agreement down the columns than along the rows


def propose(frame: pd.DataFrame, request: Request) -> list[Reading]:
    free = [name for name in request.free(frame) if not _is_about_the_form(name)]
    whos = [request.annotator] if request.annotator is not None else _annotator(frame, free)
    columns = [name for name in free if name not in whos and not role(name)]
    who = next(iter(whos), None)
    if request.layout:
        return [Reading("transposed", [], who, columns)]
    if len(columns) < 2 or request.rows_are_named or with_role(frame, "item"):
        return []
    if (whos and checks.Rows(frame).repeat(who)) or not _has_evidence(frame, whos, columns):
        return []
    foreign = checks.Vocabulary(frame[columns]).foreign
    aside = [name for name in columns if name in foreign and not names.in_series(name, columns)]
    is_named = request.annotator is not None or names.annotator_columns(whos)
    is_sure = is_named and not aside and not with_role(frame, "id", "content", "label")
    doubt = None if is_sure else "The rows may be annotators, rather than items."
    readings = [Reading("transposed", [], who, columns, doubt)]
    if aside and len(shared := [name for name in columns if name not in aside]) > 1:
        readings.insert(0, Reading("transposed", [], who, shared, doubt, {"ignore": aside}))
    return readings


def _is_about_the_form(name: Hashable) -> bool:
    is_short = len(names.words(name)) <= 3 and not LIKE_AN_ITEM.fullmatch(str(name))
    return role(name) == "aside" or (is_short and checks.has_word(name, ABOUT_THE_FORM))


def _annotator(frame: pd.DataFrame, free: Names) -> list[Hashable]:
    """A column named so, or else the first, if it tells the rows apart and holds no labels."""
    if named := names.annotator_columns(frame) or with_role(free, "id"):
        return named[:1]
    first = [name for name in [*frame.columns[:1], *free[:1]] if frame[name].is_unique]
    first = [name for name in first[::-1] if name in free or header_key(name).startswith("unnamed")]
    return [name for name in first if name in checks.Vocabulary(frame).foreign][:1]


def _has_evidence(frame: pd.DataFrame, whos: Names, columns: Names) -> bool:
    """Names say so, or the agreement runs down the columns rather than along the rows."""
    if names.are_people(columns):
        return False
    if sum(bool(LIKE_AN_ITEM.fullmatch(str(name))) for name in columns) > len(columns) / 2:
        return True
    if whos and (names.annotator_columns(whos) or names.are_people(frame[whos[0]].head(50))):
        return True
    groups = checks.Vocabulary(frame[columns]).groups()
    groups = groups if len(columns) > len(frame) else groups[:1]
    shared = [name for group in groups for name in group]
    cells = frame[shared].head(100 + checks.SAMPLE_CELLS // len(columns)).to_numpy(object)
    margin = 0 if len(shared) > len(frame) else CLEARLY
    excess = checks.pair_agreement(cells.T) - checks.pair_agreement(cells) if shared else 0
    return len(shared) > 2 and excess > margin
