"""Choose columns or sheets by name, by a pattern such as Q*, or by a range such as Q1:Q12."""

import os.path
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from malr_crowd.readers.names import Names, listed, matching_columns, title
from malr_utils.messages import listing


def select(names: Iterable, patterns: object, flag: str = "--columns") -> list:
    """The names that any of the patterns finds, in their own order."""
    names, chosen = list(names), set()
    known = set(names)
    for pattern in listed(patterns):
        if not (found := [pattern] if pattern in known else _find(names, str(pattern))):
            raise ValueError(f"{flag} {listing([pattern])} is none of {listing(names)}.")
        chosen.update(found)
    return [name for name in names if name in chosen]


def shorthand(chosen: Names, names: Iterable) -> str | list:
    """What a user would type to select just these."""
    names, chosen = list(names), list(chosen)
    start = os.path.commonprefix([str(title(name)) for name in chosen])
    short = [f"{start}*"] if start else []
    short += [f"{title(chosen[0])}:{title(chosen[-1])}"]
    fitting = (pattern for pattern in short if _find(names, pattern) == chosen)
    return next(fitting, chosen) if len(chosen) > 1 else chosen


def _find(names: list, pattern: str) -> list:
    if exact := [name for name in names if str(name) == pattern]:
        return exact
    if "," in pattern and all(parts := [_find(names, p.strip()) for p in pattern.split(",")]):
        return [name for part in parts for name in part]
    if "*" in pattern:
        glob = pattern.casefold().replace("[", "[[]")
        return [
            n for n in names if any(fnmatchcase(t.casefold(), glob) for t in (str(n), title(n)))
        ]
    for mark in re.finditer(r":|\.\.|-", pattern):  # a header may hold these marks too
        first, last = _place(names, pattern[: mark.start()]), _place(names, pattern[mark.end() :])
        if 0 < first <= last:
            return names[first - 1 : last]
    place = _place(names, pattern)
    return names[place - 1 : place] if place else []


def _place(names: list, name: str) -> int:
    """Counted from 1, by header or else by number; 0 if there is no such column."""
    if found := matching_columns(names, name):
        return names.index(found[0]) + 1
    return int(name) if name.isdecimal() and int(name) <= len(names) else 0
