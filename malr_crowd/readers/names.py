"""What a column's name says about it, and when two spellings are one name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from malr_utils.messages import listing

Names = Sequence[Hashable]
PREFIX = re.compile(r"^\s*(input|answer|output|data)\s*[.:]\s*(?=\S)", re.IGNORECASE)
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x200B: None, 0xFEFF: None}
ESCAPED = re.compile(r"'\s*[-+=@＝＋－＠]")
GAP_MARKS = {"NA", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "\\N"}  # as programs write a gap
MAYBE_GAPS = {
    "none",
    "n/a",
    "na",
    "null",
    "-",
    "--",
    "–",
    "—",
    "?",
    ".",
}  # by loose_key: or else an answer
PERSON = r"annotator|worker|rater|coder|labell?er|judge|user|reviewer|participant|performer"
PERSON += r"|contributor|grader|observer|voter"
FREQUENCY = r"n|counts?|freq(uency)?|weight|(n|num|number)(of)?(items|cases|votes)|votes"
LIKE_AN_ITEM = re.compile(  # a question, a file, a sentence, or Q7
    r"(?i).*(\?|\]|\.(png|jpe?g|wav|mp3|mp4|txt))( \(\d+\)|\.\d+)?|(\S+ ){4,}.*|"
    r"(q|question|item|img|image|stim|stimulus|clip|doc|unit|task|sample|case|text)[\W_]*\d+.*"
)
# Patterns for `header_key`. The first that fits wins, and item columns are preferred in this order.
ROLES = {
    "item": r"hitid|(item|task|unit|instance|example|sample|subject|object)(id|name|no|number)?",
    "id": r"u?id|(question|doc|document|image|file|clip|text|sentence|tweet|case|record)id",
    "content": r"text|sentence|question|doc|document|image|file|filename|url|clip|tweet|review"
    r"|audio|video|(image|audio|video)url",
    "annotator": rf"(assignment)?({PERSON})(id|name)?|completedby",
    "label": r"label|answer|rating|response|annotation|class|category|choice|judge?ment|vote",
    "gold": r"gold|gold(en|label|standard)|(ground)?truth|true(label|class)|majority|consensus",
    "aside": r"(comment|remark|note)s?|feedback|date|time|timestamp|(created|updated)at|leadtime"
    r"|duration|seconds|confidence|(annotation|assignment)id|wascancelled|index|unnamed\d*",
}


@lru_cache(2**17, typed=True)
def header_key(name: object) -> str:
    """`Worker ID`, `worker_id` and `WorkerId` are one header."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name)).casefold())


def bare(name: Hashable) -> Hashable:
    """A column's name without the platform's prefix: `Input.text` is `text`."""
    return PREFIX.sub("", name).lstrip("\N{BYTE ORDER MARK}") if isinstance(name, str) else name


def title(name: Hashable) -> str:
    """`Answer.mood.label` is the question `mood`."""
    return str(bare(name)).removesuffix(".label").removesuffix(".typed")


@lru_cache(2**17, typed=True)
def role(name: object) -> str | None:
    key = header_key(name)
    return next((role for role, pattern in ROLES.items() if re.fullmatch(pattern, key)), None)


def with_role(columns: Iterable, *roles: str) -> list:
    return [name for wanted in roles for name in columns if role(name) == wanted]


def words(name: object) -> list[str]:
    """`label_gold`, `Label gold` and `labelGold2` all hold the word gold."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold())


def has_word(name: object, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name))


def is_like_an_item(name: object) -> bool:
    return bool(LIKE_AN_ITEM.fullmatch(str(name)))


def annotator_columns(columns: Iterable) -> list:
    """Named so outright, or else with more words, such as `!amt_worker_ids`."""
    pattern = rf".*({PERSON}|respondent|evaluator|assessor|turker|volunteer)s?(ids?|names?|code)"
    pattern += "|respondent|evaluator|assessor|turker|volunteer"
    found = with_role(columns, "annotator") or [
        c for c in columns if re.fullmatch(pattern, header_key(c))
    ]
    return sorted(found, key=header_key)


def stem(name: object) -> str:
    """`rater` for `rater 2` or `rater_B`; nothing for a name that ends in no counter."""
    match = re.fullmatch(r"(\D+?)[ _]?(\d+|(?<=[ _])[A-Za-z])", str(name))
    return match[1].casefold() if match else ""


def in_series(name: object, columns: Iterable) -> bool:
    """Whether it is one of `rater1`, `rater2`, …"""
    return bool(stem(name)) and any(stem(c) == stem(name) and c != name for c in columns)


def are_people(names: Iterable) -> bool:
    pattern = rf".*({PERSON}).*|(r|w|a|ann|label|rating|expert)\d+"
    found = [bool(re.fullmatch(pattern, header_key(name))) for name in names]
    return sum(found) > len(found) / 2


def matching_columns(columns: Iterable, name: object) -> list:
    """The columns called `name`: exactly, or else but for spelling, or else but for a prefix."""
    keys: list[Callable] = [str, header_key, lambda column: header_key(title(column))]
    for key in keys if header_key(name) else [str]:
        if found := [column for column in columns if key(column) == key(name)]:
            return found
    return []


def find_column(columns: Iterable, name: Hashable, prefix: str = "input") -> Hashable:
    """Of `Input.text` and `Answer.text`, the one on the side of `prefix`."""
    found = matching_columns(columns, name) or [c for c in columns if str(c).endswith(f".{name}")]
    starts = ("input", "data") if prefix == "input" else ("answer", "output")
    found = [column for column in found if str(column).lower().startswith(starts)] or found
    if len(found) != 1:
        raise ValueError(f"No single column is called {name!r}. There are {listing(columns)}.")
    return found[0]


def without_columns(frame: pd.DataFrame, ignore: Iterable, notes: list[str]) -> pd.DataFrame:
    if found := [column for name in listed(ignore) for column in matching_columns(frame, name)]:
        notes.append(f"Ignored {listing(found)}, as asked.")
    return frame.drop(columns=found)


def listed(value: Any) -> list:
    return [] if value is None else list(value) if pd.api.types.is_list_like(value) else [value]


def unescaped(text: str) -> str:
    """Our CSV files write @u0 as '@u0, so that a spreadsheet does not take it for a formula."""
    return text[1:] if text[:1] == "'" and ESCAPED.match(text) else text


def exact_key(name: object) -> str:
    """Ignores only how a name was typed: spacing, letter width, and how accents are stored."""
    text = unescaped(str(name))
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(NARROW)
    return " ".join(text.split())


def number_key(name: object) -> str:
    """Also takes 2.0 and 2E+00 for 2, as a spreadsheet may write them."""
    text = re.sub(r"^-?\d(\.\d+)?[eE][-+]\d\d$", lambda m: f"{float(m[0]):.15g}", exact_key(name))
    return re.sub(r"^(-?\d+)(\.0+|,00?)$", r"\1", text)


def loose_key(name: object) -> str:
    """Also ignores letter case, and a full stop after a word."""
    return re.sub(r"(?<=[^\W\d]{2})\.$", "", number_key(name).casefold())


def fingerprint(name: object) -> str:
    """Stands for an annotator's name in --drop, without showing it."""
    if re.fullmatch(r"id:[0-9a-f]{12}", str(name)):
        return str(name)
    return f"id:{sha256(loose_key(name).encode(errors='replace')).hexdigest()[:12]}"


def is_gap_like(name: object) -> bool:
    return name in GAP_MARKS or (loose_key(name) in MAYBE_GAPS and loose_key(name) != "none")


def categorical(values: Iterable) -> pd.Categorical:
    """Codes and names, so that later steps work on each name once. No name is retyped."""
    codes, uniques = pd.factorize(
        values if hasattr(values, "dtype") else pd.Series(values, dtype=object)
    )
    return pd.Categorical.from_codes(codes, pd.Index(uniques.tolist(), object, tupleize_cols=False))


def renamed(values: pd.Categorical, names: Iterable) -> pd.Categorical:
    """With new names for the categories, which may merge them or make them missing."""
    new = categorical(list(names))
    return pd.Categorical.from_codes(np.append(new.codes, -1)[values.codes], dtype=new.dtype)


def typed(values: pd.Categorical) -> pd.Categorical:
    return values.rename_categories(values.categories.infer_objects())


def joined(frame: pd.DataFrame, columns: Names) -> pd.Series:
    """An item's name, from one column or several."""
    if len(columns) == 1:
        return frame[columns[0]]
    first, *others = (frame[name].astype(object).fillna("").map(str) for name in columns)
    return first.str.cat(others, sep=" | ")


def unify(values: Iterable, key: Callable, what: str, notes: list[str]) -> pd.Categorical:
    """Give names with one key their commonest spelling. Blank names become missing."""
    column = categorical(values)
    if column.categories.inferred_type == "integer":
        return column
    given = column.categories.tolist()
    if (keys := [*map(key, given)]) == given and all(keys):
        return column
    counts = np.bincount(column.codes + 1, minlength=len(given) + 1)[1:]
    names = [unescaped(name.strip()) if isinstance(name, str) else name for name in given]
    spellings = defaultdict(list)
    for code, found in enumerate(keys):
        spellings[found].append(code)
    for code in spellings.pop("", ()):
        names[code] = None
    merged = []
    for group in (group for group in spellings.values() if len(group) > 1):
        padded = [n for n in group if re.match(r"0\d", str(names[n]))] or group  # 007, not 7
        best = names[min(padded, key=lambda n: (-counts[n], len(str(names[n])), repr(names[n])))]
        merged.append(f"{listing(sorted(str(given[code]) for code in group))} as {listing([best])}")
        for code in group:
            names[code] = best
    if merged:
        more = f"; and {len(merged) - 10:,} more" if merged[10:] else ""
        notes.append(f"Merged spellings of one {what}: {'; '.join(sorted(merged)[:10])}{more}.")
    return column if names == given else renamed(column, names)
