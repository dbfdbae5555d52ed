"""From cells to classes: sets of ticks, spellings, and the order of grades."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from malr_crowd.readers import names, records
from malr_crowd.readers.cells import (
    FREE_TEXT,
    SHORT_SCALE,
    as_number,
    is_free_text,
    is_numeric,
    not_read,
    refusal,
)
from malr_crowd.readers.names import exact_key, loose_key
from malr_crowd.readers.request import Request, Unclear
from malr_crowd.readers.tally import Entries
from malr_utils.answers import Answers
from malr_utils.messages import listing
from malr_utils.tabular import MAX_CLASSES

FEW_CLASSES, LARGEST_RATING = 30, 1_000
SCALES = (  # from low to high; words between two commas share a place
    "none, very low, low, mid|medium|moderate|middle|med, high, very high",
    "strongly disagree, disagree, somewhat disagree|slightly disagree, neutral|undecided|"
    "neither agree nor disagree, somewhat agree|slightly agree, agree, strongly agree",
    "never, rarely|seldom, sometimes|occasionally, often|usually|frequently, very often, always",
    "terrible|very poor|very bad, poor|bad, fair|average|ok|okay, good, very good, excellent",
    "very negative, negative, neutral, positive, very positive",
    "none|absent, mild, moderate, severe, very severe",
    "very easy, easy, medium|moderate, hard|difficult, very hard|very difficult",
    "very small, small, medium, large, very large",
)


def as_sets(labels: pd.Categorical, where: str, notes: list[str]) -> pd.Categorical:
    """Several ticks in one cell are one class, whatever their order."""
    cells = pd.Series(labels.categories, dtype=object)
    if kind := not_read(cells[cells.astype(str).str.match(r"[\[{]")]):
        raise refusal(where, kind)
    mark = next((mark for mark in "\n|;,#" if _joins_ticks(cells, mark)), None)
    lists = [_parts(cell, mark) for cell in cells]
    # In 1,0,0 or in a ranking, every cell has as many parts, and their order is the answer.
    sizes, sets = {len(p or ()) for p in lists}, {frozenset(map(exact_key, p or ())) for p in lists}
    if (
        len(cells) > 1
        and len(sizes) == 1
        and min(sizes) > 1
        and (len(sets) == 1 or min(map(len, sets)) < min(sizes))
    ):
        return labels
    renamed, n_sets = [], 0
    for cell, parts in zip(cells, lists, strict=True):
        if parts is not None:
            ticked = {str(part).strip() for part in parts if part is not None} - {""}
            cell, n_sets = " + ".join(sorted(ticked, key=loose_key)), n_sets + (len(ticked) > 1)
        renamed.append(cell)
    if n_sets:
        notes.append("Several choices in one answer are one class: their set, joined by ' + '.")
    return names.renamed(labels, renamed)


def _parts(cell: object, mark: str | None) -> list | None:
    is_joined = mark and isinstance(cell, str) and mark in cell and records.nested(cell) is None
    return str(cell).split(mark) if is_joined else records.nested(cell)


def _joins_ticks(cells: pd.Series, mark: str) -> bool:
    """Whether the parts also come alone or in another order, unlike those of "Yes, very"."""
    texts = [cell for cell in cells if isinstance(cell, str) and records.nested(cell) is None]
    sets = [frozenset(map(loose_key, text.split(mark))) for text in texts if mark in text.strip()]
    if mark == "," and all(re.fullmatch(r"-?\d+(,(0|5|\d\d+))?", text.strip()) for text in texts):
        return False  # decimal commas
    if mark == "," and is_numeric(cells) and len(sets) > SHORT_SCALE:
        return False
    alone = {loose_key(text) for text in texts if mark not in text}
    spellings = {loose_key(text).replace(" ", "") for text in texts if mark in text.strip()}
    is_reordered = len(set(sets)) < len(spellings)
    return bool(sets) and (mark in "\n|" or is_reordered or any(s <= alone for s in sets))


def spelling_key(entries: Entries, request: Request) -> Callable[[object], str]:
    """`Anger` is `anger`, unless they are symbols that most annotators tell apart, as AA and Aa."""
    if request.classes is not None:
        is_apart = len({*map(loose_key, request.classes)}) < len({*map(exact_key, request.classes)})
        return exact_key if is_apart or request.exact_names else loose_key
    found = pd.Series(entries.label.categories, dtype=object)
    keys = found.map(lambda name: str(name).casefold())
    for key in () if request.exact_names else keys[keys.duplicated()].unique():
        at = np.isin(entries.given.codes, found.index[keys == key])
        rows = pd.DataFrame({c: getattr(entries, c).codes[at] for c in ("who", "label")})
        is_typed = all(
            n in (key, key.upper(), key.title(), key.capitalize()) for n in found[keys == key]
        )
        is_symbol = (len(key) <= 2 and key not in ("no", "ok")) or not is_typed
        uses_both = rows.groupby("who")["label"].nunique() > 1
        if is_symbol and uses_both.sum() > max(1, len(uses_both) / 2):
            merged = names.unify(entries.given, loose_key, "class", []).dropna().unique()
            raise Unclear(
                f"Most annotators use several of {listing(found[keys == key])}.",
                [
                    ("these are different classes", {"exact_names": True}),
                    ("they are spellings of one class", {"classes": sorted_names(merged)}),
                ],
            )
    return exact_key if request.exact_names else loose_key


def check(labels: pd.Categorical, items: pd.Categorical, where: str, declared: bool) -> None:
    counts = labels.value_counts()[lambda counts: counts > 0]
    if counts.empty:
        raise ValueError("There are no answers: every label is blank, missing or left out.")
    numbers = as_number(pd.Series(counts.index, dtype=object))
    recur = len(counts) <= max(FEW_CLASSES, 0.8 * counts.sum())
    are_ratings = (numbers.abs() <= LARGEST_RATING).all()
    if len(counts) > MAX_CLASSES or not (declared or recur or are_ratings):
        raise ValueError(
            f"{where} holds {len(counts):,} different labels in {counts.sum():,} answers, like "
            f"free text or transcriptions. The limit is {MAX_CLASSES:,} classes, and labels must "
            "recur. Choose another column with --label or --columns, or round fine scores."
        )
    if not declared and is_free_text(pd.Series(labels), items.codes):
        raise refusal(where, FREE_TEXT)


def with_points(labels: pd.Categorical, notes: list[str]) -> pd.Categorical:
    cells = pd.Series(labels.categories, dtype=object)
    if not (any("," in str(cell) for cell in cells) and is_numeric(cells)):
        return labels
    notes.append("Read the commas in the labels as decimal points.")
    return names.renamed(labels, [str(cell).replace(",", ".") for cell in cells])


def in_order(
    answers: Answers, classes: Iterable | None, scales: list[list], key: Callable[[object], str]
) -> Answers:
    """The classes as declared, or else by the order of their categories, numbers or words."""
    found = answers.classes.tolist()
    if classes is not None:
        classes = list(classes)
        spelling = {key(name): name for name in classes}
        answers = replace(
            answers, classes=np.array([spelling.get(key(n), n) for n in found], object)
        )
        return replace(answers.with_classes(classes), ordered=True)
    if (order := _order(found, scales)) is None:
        return answers
    return replace(answers.with_classes(answers.classes[order]), ordered=True)


def sorted_names(found: Iterable) -> list[str]:
    """As the user would list them after --classes."""
    found = sorted(map(str, found))
    order = _order(found, [])
    return found if order is None else [found[place] for place in order]


def is_known_scale(found: list) -> bool:
    keys = [loose_key(name) for name in found]
    return any({*keys} <= {*places} for places in _known_scales(keys))


def _order(found: list, scales: list[list]) -> np.ndarray | None:
    own = [{loose_key(name): place for place, name in enumerate(scale)} for scale in scales]
    keys = [loose_key(name) for name in found]
    orders: list[Mapping[str, float]] = [*own, _leading_numbers(keys), *_known_scales(keys)]
    for places in orders:
        if all(key in places for key in keys):
            return np.argsort([places[key] for key in keys], kind="stable")
    return None


def _leading_numbers(keys: list[str]) -> dict[str, float]:
    """Of 2.5, or of "4 stars" and "1 - poor". Not of sets, or of names that share a number."""
    starts = {
        key: re.fullmatch(r"([-+]?\d*\.?\d+(?:e[-+]?\d+)?)([ :.)(-][^+]*)?", key) for key in keys
    }
    places = {key: float(match[1]) for key, match in starts.items() if match}
    is_plain = not any(match[2] for match in starts.values() if match)
    return places if is_plain or len({*places.values()}) == len(places) else {}


def _known_scales(keys: list[str]) -> list[dict[str, int]]:
    """Three grades or more. Plain negative, neutral and positive are more often mere classes."""
    scales = [
        {word: place for place, words in enumerate(scale.split(", ")) for word in words.split("|")}
        for scale in SCALES
    ]
    is_sentiment = {*keys} == {"negative", "neutral", "positive"}
    return scales if len(keys) > 2 and not is_sentiment else []
