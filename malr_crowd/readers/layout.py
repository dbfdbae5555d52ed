"""Decide whether a table is long or wide, and which column is which. When in doubt, ask."""

import re
from collections import Counter
from functools import cache
from itertools import combinations
from typing import Any

import pandas as pd

from malr_crowd.readers.names import bare, header_key, listing, loose_key, role, with_role

ITEM_ROLES = ("item", "id", "content")


def prefixed(columns: Any, prefixes: str) -> list[Any]:
    return [name for name in columns if re.match(rf"(?i)\s*({prefixes})\s*[.: ]", str(name))]


def long_columns(
    frame: pd.DataFrame, item: Any, annotator: Any, label: Any, text: Any
) -> tuple[list[Any], Any, Any]:
    """The columns that name the item (Toloka may have several), the annotator and the label."""
    if annotator is None:
        found = with_role([c for c in frame if c not in (item, label, text)], "annotator")
        annotator = _only(_distinct(frame, found), frame, "annotator")
    free = [name for name in frame if name not in (item, annotator, label)]
    items = [item] if item is not None else _item_columns(frame, free, text)
    if label is None:
        free = [name for name in free if name not in (*items, text)]
        label = _only(_label_columns(frame, free, items), frame, "label")
    if label in (*items, annotator) or annotator in items:
        raise ValueError("The item, the annotator and the label must be three different columns.")
    return items, annotator, label


def _item_columns(frame: pd.DataFrame, free: list[Any], text: Any) -> list[Any]:
    inputs = prefixed(free, "input")
    if inputs and "hitid" not in map(header_key, free):
        most = max(sorted(inputs), key=lambda name: frame[name].nunique())
        is_toloka = ":" in most
        needs_all = is_toloka and len(frame[inputs].drop_duplicates()) > frame[most].nunique()
        return sorted(inputs) if needs_all else [most]
    tiers = [with_role(free, kind) for kind in ITEM_ROLES] + [[text] if text in free else []]
    tiers = [tier for tier in tiers if tier]
    if len(tiers) > 1 and role(tiers[0][0]) == "id" and "annotation_id" not in frame:
        ids, content = frame[tiers[0][0]], frame[tiers[1][0]]
        if ids.is_unique and content.nunique() <= 0.75 * len(frame):
            tiers.pop(0)  # this id numbers the answers, not the items
    if not tiers:  # the one column whose name is not known
        unknown = [name for name in free if role(name) is None]
        tiers = [unknown if len(unknown) == 1 and isinstance(unknown[0], str) else []]
    return [_only(_distinct(frame, tiers[0]), frame, "item")]


def _label_columns(frame: pd.DataFrame, free: list[Any], items: list[Any]) -> list[Any]:
    if outputs := [name for name in prefixed(free, "output|answer") if bare(name) != name]:
        return [name for name in outputs if role(bare(name)) != "aside"] or outputs
    if named := [name for name in free if role(str(name).rstrip("0123456789")) == "label"]:
        return named
    unknown = [name for name in free if role(name) is None and bare(name) == name]
    if len(unknown) > 1:  # a column that never varies within an item describes the item
        varies = frame.groupby(items, observed=True)[unknown].nunique().max() > 1
        return varies.index[varies].tolist() or unknown
    return unknown


def _distinct(frame: pd.DataFrame, columns: list[Any]) -> list[Any]:
    """One of `worker_id` and `worker_name` is enough, if they group the rows alike."""
    if len(columns) > 1:
        groupings = {pd.factorize(frame[name])[0].tobytes() for name in columns}
        return [min(columns, key=header_key)] if len(groupings) == 1 else columns
    return columns


def _only(found: list[Any], frame: pd.DataFrame, what: str) -> Any:
    if len(found) == 1:
        return found[0]
    problem = f"The columns {listing(found)} could each be the {what}."
    if not found:
        problem = f"None of the columns {listing(frame)} is known as the {what}."
    raise ValueError(
        f"{problem} Choose with --{what} ({what}= in Python), "
        "or pass --wide if each annotator has a column."
    )


def wide_columns(
    frame: pd.DataFrame, item: Any, text: Any, forced: bool, indexed: bool
) -> tuple[Any, list[Any]]:
    """The item's column, if any, and the annotators'. `indexed` rows have names already."""
    if item is None:
        item = next(iter(with_role(frame, *ITEM_ROLES[:2])), None)
    others = [name for name in frame if name not in (item, text)]
    columns = others if forced else [name for name in others if role(name) in (None, "annotator")]
    columns = columns or with_role(others, "label")
    foreign = _foreign(frame, columns)
    if item is None and not indexed:
        unnamed = [name for name in frame if re.fullmatch(r"unnamed\d+|index", header_key(name))]
        edges = [name for name in frame.columns[[0, -1]] if name in foreign]
        for name in [*edges, *unnamed, *with_role(frame, "content"), text]:
            if name is not None and frame[name].nunique() >= 0.9 * len(frame) > 2:
                item = name
                break
    columns = [name for name in columns if name != item]
    if forced:
        return item, columns
    stems = Counter(map(_stem, columns))
    in_series = [name for name in columns if _stem(name) and stems[_stem(name)] > 1]
    if len(in_series) < len(columns) > 1:  # rater1 and rater2 are annotators, whatever they say
        columns = [name for name in columns if name not in foreign or name in in_series]
    could_be_long = not indexed and (foreign or len(others) <= 4)
    if not columns or _looks_long(frame, item, others if could_be_long else []):
        row = listing(frame.iloc[0].dropna(), 6)
        raise ValueError(
            f"Cannot tell the roles of the columns {listing(frame)} (first row: {row}). "
            "If each row is one answer, name them with --item, --annotator and --label. If each "
            "annotator has a column, pass --wide. In Python these are keyword arguments."
        )
    return item, columns


def check_matrix(frame: pd.DataFrame) -> None:
    columns = list(frame)
    if len(columns) == 3 and _foreign(frame, columns) and _looks_long(frame, None, columns):
        raise ValueError(
            "This looks like one answer a row, not items × annotators. "
            "Say which columns, as in item=0, annotator=1, label=2, or else pass wide=True."
        )


def _stem(name: Any) -> str:
    """`rater` for `rater 2` or `rater_B`; nothing for a name that ends in no counter."""
    match = re.fullmatch(r"(\D+?)(\d+|[ _][A-Za-z])", str(name))
    return match[1].casefold() if match else ""


def _foreign(frame: pd.DataFrame, columns: list[Any]) -> set[Any]:
    """Annotators share their labels. These columns mostly hold values that no other has."""
    key_of = cache(loose_key)
    counts = {name: Counter(map(key_of, frame[name].dropna().tolist())) for name in columns}
    used_by = Counter(key for values in counts.values() for key in values)
    return {
        name
        for name, values in counts.items()
        if sum(count for key, count in values.items() if used_by[key] == 1) > values.total() / 2
    }


def _looks_long(frame: pd.DataFrame, item: Any, columns: list[Any]) -> bool:
    """Items repeat, or two columns identify the rows, as an item and an annotator would."""
    if item is not None:
        return frame[item].nunique() < 0.75 * frame[item].count()
    full = [name for name in columns[:8] if frame[name].notna().all()]
    sizes = {name: frame[name].nunique() for name in full}
    return len(frame) >= 10 and any(
        len(frame[[a, b]].drop_duplicates()) >= 0.9 * len(frame)
        and max(sizes[a], sizes[b]) > min(sizes.values())
        and (frame[a].astype(str) == frame[b].astype(str)).mean() <= 0.5
        for a, b in combinations(full, 2)
    )
