"""What a column's name says about it, and when two spellings are one name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

PREFIX = re.compile(r"^\s*(input|answer|output|data)\s*[.:]\s*(?=\S)", re.IGNORECASE)
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x200B: None, 0xFEFF: None}
# Patterns for `header_key`. The first that fits wins, and item columns are preferred in this order.
ROLES = {
    "item": r"hitid|(item|task|unit|instance|example|sample|subject|object)(id|name|no|number)?",
    "id": r"u?id|(question|doc|document|image|file|clip|text|sentence|tweet|case|record)id",
    "content": r"text|sentence|question|doc|document|image|file|filename|url|clip|tweet|review",
    "annotator": r"(assignment)?(annotator|worker|rater|coder|labell?er|judge|user|reviewer"
    r"|participant|performer|contributor|grader|observer)(id|name)?|completedby",
    "label": r"label|answer|rating|response|annotation|class|category|choice|judge?ment|vote",
    "gold": r"gold|gold(en|label|standard)|(ground)?truth|true(label|class)|majority|consensus",
    "aside": r"(comment|remark|note)s?|feedback|date|time|timestamp|(created|updated)at|leadtime"
    r"|duration|seconds|confidence|(annotation|assignment)id|wascancelled|index|unnamed\d*",
}


def header_key(name: Any) -> str:
    """`Worker ID`, `worker_id` and `WorkerId` are one header."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name)).casefold())


def bare(name: Any) -> Any:
    """A column's name without the platform's prefix: `Input.text` is `text`."""
    return PREFIX.sub("", name) if isinstance(name, str) else name


def role(name: Any) -> str | None:
    key = header_key(name)
    return next((role for role, pattern in ROLES.items() if re.fullmatch(pattern, key)), None)


def with_role(columns: Iterable[Any], *roles: str) -> list[Any]:
    return [name for wanted in roles for name in columns if role(name) == wanted]


def matching_columns(columns: Iterable[Any], name: Any) -> list[Any]:
    """The columns called `name`: exactly, or else but for spelling, or else but for a prefix."""
    keys: list[Callable[[Any], str]] = [
        str,
        header_key,
        lambda column: header_key(str(bare(column)).removesuffix(".label")),
    ]
    matches = ([column for column in columns if key(column) == key(name)] for key in keys)
    return next(filter(None, matches), [])


def find_column(columns: Iterable[Any], name: Any) -> Any:
    found = matching_columns(columns, name)
    if len(found) != 1:
        raise ValueError(f"No single column is called {name!r}. There are {listing(columns)}.")
    return found[0]


def without_columns(frame: pd.DataFrame, ignore: Iterable[Any], notes: list[str]) -> pd.DataFrame:
    ignore = [ignore] if isinstance(ignore, str) else ignore
    if found := [column for name in ignore for column in matching_columns(frame, name)]:
        notes.append(f"Ignored {listing(found)}, as asked.")
    return frame.drop(columns=found)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[Any], most: int = 15) -> str:
    shown = [repr(str(name)[:60]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if shown[most:] else "")


def exact_key(name: Any) -> str:
    """Ignores only how a name was typed: spacing, letter width, and how accents are stored."""
    text = str(name)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(NARROW)
    return " ".join(text.split())


def number_key(name: Any) -> str:
    """Also takes 2.0 for 2, as a spreadsheet writes either."""
    return re.sub(r"^(-?\d+)(\.0+|,00?)$", r"\1", exact_key(name))


def loose_key(name: Any) -> str:
    """Also ignores letter case, and a full stop after a word."""
    return re.sub(r"(?<=[^\W\d]{2})\.$", "", number_key(name).casefold())


def unify(values: Any, key: Callable[[Any], str], what: str, notes: list[str]) -> np.ndarray:
    """Give names with one key their commonest spelling. Blank names become None."""
    codes, uniques = pd.factorize(np.asarray(values, dtype=object))
    counts = np.bincount(codes + 1, minlength=len(uniques) + 1)[1:]
    names = [name.strip() if isinstance(name, str) else name for name in uniques]
    spellings = defaultdict(list)
    for code, name in enumerate(uniques):
        spellings[key(name)].append(code)
    chosen = np.full(len(uniques) + 1, None)  # the last is for code -1, a missing name
    merged = []
    spellings.pop("", None)
    for group in spellings.values():
        if len(group) > 1:
            group.sort(key=lambda code: (-counts[code], len(str(names[code])), repr(names[code])))
            merged.append(
                f"{listing(sorted(map(str, uniques[group])))} as {listing([names[group[0]]])}"
            )
        for code in group:
            chosen[code] = names[group[0]]
    if merged:
        more = f"; and {len(merged) - 10:,} more" if merged[10:] else ""
        notes.append(f"Merged spellings of one {what}: {'; '.join(sorted(merged)[:10])}{more}.")
    return chosen[codes]
