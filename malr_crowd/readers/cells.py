"""What a column's cells hold: numbers, ticks, ids, free text, or JSON that is no label."""

import json
import re

import numpy as np
import pandas as pd

from malr_crowd.readers.names import loose_key, number_key
from malr_crowd.readers.records import first_nested

MOSTLY, SHORT_SCALE = 0.9, 10
SAMPLE_ROWS, SAMPLE_COLUMNS, SAMPLE_CELLS = 2_000, 100, 50_000  # judging labels needs no more
TICKS = dict.fromkeys(["1", "true", "x", "on"], True) | dict.fromkeys(["0", "false", ""], False)
NO_TICK = "(none)"
SPANS, BOXES = "spans by character offset", "boxes or other regions"
FREE_TEXT = "free text (such as a transcription)"
NOT_READ = {  # by the keys that give them away
    SPANS: r"start|(start|end)_?(offset|char)|spans|entities|from_id",
    BOXES: r"x|left|x_?min|points|bbox|boundingboxes|rle|segmentation|pngimagedata",
}


def as_number(cells: pd.Series) -> pd.Series:
    """NaN for what is no number. A comma is a decimal mark."""
    codes, names = pd.factorize(cells)
    plain = np.array([str(name).strip().replace(",", ".") for name in names.tolist()], object)
    numbers = np.append(pd.to_numeric(plain, errors="coerce").astype(float), np.nan)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)[codes], cells.index)


def is_numeric(column: pd.Series, whole: bool = False) -> bool:
    numbers = as_number(column.dropna().head(SAMPLE_ROWS))
    is_whole = (numbers >= 0) & (numbers % 1 == 0)
    return len(numbers) > 0 and bool((is_whole if whole else numbers.notna()).all())


def counts_up(column: pd.Series) -> bool:
    return bool((as_number(column.head(SAMPLE_ROWS)).diff().iloc[1:] == 1).all())


def is_ticks(column: pd.Series) -> bool:
    return all(loose_key(cell) in TICKS for cell in column.dropna().unique())


def ticks(frame: pd.DataFrame) -> np.ndarray:
    codes, cells = pd.factorize(frame.to_numpy(object).ravel())
    marks = [TICKS.get(loose_key(cell), True) for cell in cells]
    return np.array([*marks, False])[codes].reshape(frame.shape)


def ticked(frame: pd.DataFrame) -> pd.Series:
    """The header of each row's tick, or a list of them. If several are allowed, so is none."""
    patterns, row = np.unique(ticks(frame), axis=0, return_inverse=True)
    chosen = [[str(name) for name in frame.columns[pattern]] for pattern in patterns]
    none = NO_TICK if max(map(len, chosen)) > 1 else None
    labels = [json.dumps(c) if len(c) > 1 else next(iter(c), none) for c in chosen]
    column = pd.Series(np.array(labels, object)[row.ravel()], frame.index, object)
    return column.where(frame.notna().any(axis=1))


def names_rows(column: pd.Series) -> bool:
    return column.nunique() >= MOSTLY * len(column) > 2


def is_serial(column: pd.Series) -> bool:
    """Ids, times and remarks hardly ever recur. Nor need ratings, but they are numbers."""
    return names_rows(column.dropna()) and not is_numeric(column)


def is_free_text(column: pd.Series, item: np.ndarray | None = None) -> bool:
    """Labels are short, or recur from item to item."""
    item = np.arange(len(column)) if item is None else item
    pairs = pd.DataFrame({"label": column, "item": item})
    uses = pairs.dropna().head(SAMPLE_ROWS).drop_duplicates()["label"].value_counts()
    uses = uses[uses > 0]
    is_long = sum(len(str(label).split()) for label in uses.index) >= 3 * len(uses)
    return is_long and (uses == 1).sum() >= max(5, 0.8 * len(uses))


def not_read(column: pd.Series) -> str | None:
    """What a column of JSON holds, if that is not a label or a list of labels."""
    value = first_nested(column)
    parts = value if isinstance(value, list) else [value]
    if not any(isinstance(part, list | dict) for part in parts):
        return None
    keys = re.findall(r"'(\w+)':", repr(value).lower())
    kinds = [kind for kind, key in NOT_READ.items() if any(re.fullmatch(key, k) for k in keys)]
    is_offsets = isinstance(parts[0], list) and len(parts[0]) == 3 and str(parts[0][0]).isdecimal()
    return SPANS if is_offsets else next(iter(kinds), "JSON that is not a label")


def holds_spans(column: pd.Series) -> bool:
    """Whether its cells list spans that have a type, as `[0, 4, "PER"]` or as objects."""
    first = found[0] if isinstance(found := first_nested(column), list) else None
    if isinstance(first, list) and len(first) > 2 and not str(first[2]).isdecimal():
        first = {"start": first[0], "label": first[2]}
    if not isinstance(first, dict) or not {"label", "labels"} & {*first}:
        return False
    return number_key(first.get("start_offset", first.get("start"))).lstrip("-").isdecimal()


def refusal(what: str, kind: str) -> ValueError:
    remedy = "Those are not read: only answers that choose a class for a whole item are."
    if kind == SPANS:
        remedy = (
            "`malr agreement` and `malr fit` read those with --format spans, and Python with "
            "malr_crowd.readers.spans.read_spans."
        )
    return ValueError(f"{what} holds {kind}. {remedy}")
