"""From cells to classes: sets of ticks, marks for "not answered", and the order of grades."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from malr_crowd.readers import checks, names, records
from malr_crowd.readers.names import LIKE_MISSING, listing, loose_key, number_key
from malr_utils.answers import MAX_CLASSES, Answers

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
    if kind := checks.not_read(cells[cells.astype(str).str.match(r"[\[{]")]):
        raise checks.refusal(where, kind)
    mark = next((mark for mark in "\n|;," if _joins_ticks(cells, mark)), None)
    renamed, n_sets = [], 0
    for cell in cells:
        parts = records.nested(cell)
        if parts is None and mark and isinstance(cell, str) and mark in cell:
            parts = cell.split(mark)
        if parts is not None:
            ticked = {str(part).strip() for part in parts if part is not None} - {""}
            cell, n_sets = " + ".join(sorted(ticked, key=loose_key)), n_sets + (len(ticked) > 1)
        renamed.append(cell)
    if n_sets:
        notes.append("Several choices in one answer are one class: their set, joined by ' + '.")
    return names.renamed(labels, renamed)


def _joins_ticks(cells: pd.Series, mark: str) -> bool:
    """Whether the parts also come alone or in another order, unlike those of "Yes, very"."""
    texts = [cell for cell in cells if isinstance(cell, str) and records.nested(cell) is None]
    sets = [frozenset(map(loose_key, text.split(mark))) for text in texts if mark in text.strip()]
    if mark == "," and all(re.fullmatch(r"-?\d+(,(0|5|\d\d+))?", text.strip()) for text in texts):
        return False  # decimal commas
    if mark == "," and checks.is_numeric(cells) and len(sets) > checks.SHORT_SCALE:
        return False
    alone = {loose_key(text) for text in texts if mark not in text}
    spellings = {loose_key(text).replace(" ", "") for text in texts if mark in text.strip()}
    is_reordered = len(set(sets)) < len(spellings)
    return bool(sets) and (mark in "\n|" or is_reordered or any(s <= alone for s in sets))


def without(labels: pd.Categorical, marks: list, notes: list[str]) -> tuple[pd.Categorical, list]:
    """The labels less the marks for "not answered", and the marks that no cell has."""
    keys, wanted = [number_key(name) for name in labels.categories], {*map(number_key, marks)}
    kept = names.renamed(labels, np.where([key in wanted for key in keys], None, labels.categories))
    n_marked = kept.isna().sum() - labels.isna().sum()
    notes.append(f"Read {listing(marks)} as not answered: {names.count(n_marked, 'cell')}.")
    return kept, [mark for mark in marks if number_key(mark) not in (*keys, "")]


def check(
    labels: pd.Categorical, items: pd.Categorical, where: str, declared: bool, notes: list[str]
) -> None:
    counts = labels.value_counts()[lambda counts: counts > 0]
    if counts.empty:
        raise ValueError("There are no answers: every label is blank, missing or left out.")
    numbers = checks.as_number(pd.Series(counts.index, dtype=object))
    recur = len(counts) <= max(FEW_CLASSES, 0.8 * counts.sum())
    are_ratings = (numbers.abs() <= LARGEST_RATING).all()
    if len(counts) > MAX_CLASSES or not (declared or recur or are_ratings):
        raise ValueError(
            f"{where} holds {len(counts):,} different labels in {counts.sum():,} answers, like "
            f"free text or transcriptions. The limit is {MAX_CLASSES:,} classes, and labels must "
            "recur. Choose another column with --label, or drop it with --ignore."
        )
    if not declared:
        if checks.is_free_text(pd.Series(labels), items.codes):
            raise checks.refusal(where, checks.FREE_TEXT)
        _note_likely_gaps(counts, numbers, notes)


def _note_likely_gaps(counts: pd.Series, numbers: pd.Series, notes: list[str]) -> None:
    """-1 belongs on a scale such as -1, 0, 1 or -2 to 2, hardly below 0, 1, 2 or among words."""
    for (name, count), number in zip(counts.items(), numbers, strict=True):
        is_most = count > counts.sum() / 2
        is_code = number in (-1, -9, -99, -999) and (numbers < 0).sum() == 1
        is_off_scale = is_code and numbers.max() != -number
        if loose_key(name) in LIKE_MISSING or is_code:
            notes.append(
                f"{name} fills {'most cells' if is_most else names.count(count, 'cell')} and is "
                f'read as a class. If it means "not answered", pass --missing={number_key(name)} '
                "(missing= in Python)."
            )
            if is_most or is_off_scale:
                warnings.warn(notes[-1], DataConversionWarning, stacklevel=5)


def with_points(labels: pd.Categorical, notes: list[str]) -> pd.Categorical:
    cells = pd.Series(labels.categories, dtype=object)
    if not (any("," in str(cell) for cell in cells) and checks.is_numeric(cells)):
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
    own = [{loose_key(name): place for place, name in enumerate(scale)} for scale in scales]
    keys = [loose_key(name) for name in found]
    orders: list[Mapping[str, float]] = [*own, _leading_numbers(keys), *_known_scales(keys)]
    for places in orders:
        if all(key in places for key in keys):
            order = np.argsort([places[key] for key in keys], kind="stable")
            return replace(answers.with_classes(answers.classes[order]), ordered=True)
    return answers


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
