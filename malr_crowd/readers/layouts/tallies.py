"""An item's answers together: as a count for each class, or as a list in one cell."""

import re
from collections.abc import Hashable

import pandas as pd

from malr_crowd.readers import cells, labels, names, records
from malr_crowd.readers.layouts.columns import FEW_ROWS, MOST_CLASS_COLUMNS, Table, is_described
from malr_crowd.readers.layouts.reading import Found, Reading, one_row_each
from malr_crowd.readers.names import Names, are_people, has_word, listed, role, with_role
from malr_crowd.readers.request import FILE
from malr_utils.messages import listing

MOST_LISTED_LABELS, FEWEST_FOR_A_SUM = 101, 5
SOME_ZEROS = 0.05  # of the cells. Counts have zeros, where most scales start at 1
REPEATED_WORDS = 0.15  # between spaces, words recur in a sentence too, but seldom so often
TOTAL = r"total|sum|counts?|n|num|votes|annotators|raters"
A_CLASS = r"yes|no|true|false|pos(itive)?|neg(ative)?|neutral|class|votes?|count"


def counts(t: Table) -> Found:
    """A column of votes for each class; or else, with --label, a row."""
    request = t.request
    if t.frame.shape[1] > MOST_CLASS_COLUMNS and not request.layout:
        return _turned(t)
    items = [name for name in t.row_names if request.item or not _is_a_count(t, name)]
    whole = _whole_numbers(t, [name for name in t.free if name not in items])
    every = _without_totals(t, whole)
    if request.layout:
        columns = request.columns or every
        return Found([Reading("counts", items, None, columns)] if len(columns) > 1 else [])
    columns = request.columns or _with_one_sum(t, every) or _of_one_size(t, every)
    r = Reading("counts", items, None, columns)
    has_raters = t.vocabulary(*(c for c in r.unused(t.free) if not is_described(c))).groups
    if len(columns) < 2 or not {*columns} <= {*every} or are_people(columns):
        return _turned(t)
    if has_raters and all(map(is_described, columns)):
        return Found([])  # they merely sum up the annotators' columns
    numbers, has_one_sum = t.table_of_numbers(columns), _with_one_sum(t, columns) == columns
    most = numbers.max(axis=None)
    if has_one_sum and t.n >= FEW_ROWS and most > 1 and columns == every and not has_raters:
        return one_row_each(t, r) or Found([r])
    is_dense = numbers.stack().nunique() > min(most, t.n) / 2  # unlike a scale of 0, 50 and 100
    zeros = (numbers == 0).mean(axis=None)
    has_zeros = is_dense and ((most > 2 and zeros > SOME_ZEROS) or (most == 2 and zeros > 0.5))
    are_classes = all(has_word(name, A_CLASS) for name in columns) or labels.is_known_scale(
        [*columns]
    )
    has_total = any(t.numbers(name).equals(numbers.sum(axis=1)) for name in {*whole} - {*every})
    if has_one_sum or has_zeros or are_classes or has_total:
        doubt = f"The numbers under {listing(columns, 4)} may be counts of votes."
        return Found([*_turned(t).readings, r], doubt)
    return _turned(t)


def _turned(t: Table) -> Found:
    first, *others = t.frame.columns[: MOST_CLASS_COLUMNS + 1]
    if t.n > len(others) or t.groups(first) < t.n:
        return Found([])
    columns = _without_totals(t, _whole_numbers(t, others))
    numbers = t.table_of_numbers(columns).fillna(0)
    are_ranks = ((numbers.nunique() == t.n) & (numbers.max() == t.n)).all()
    has_one_sum = len(columns) >= FEWEST_FOR_A_SUM and numbers.sum().nunique() == 1
    has_one_sum = has_one_sum and numbers.nunique(axis=1).max() > 1
    if len(columns) < 2 or are_ranks or not (has_one_sum or role(first) == "label"):
        return Found([])
    flags = {"label": first, "ignore": [name for name in others if name not in columns]}
    also = f" (turned: each row is the class in {listing([first])})"
    return Found([Reading("counts", [], None, columns, flags, also)], "The rows may be classes.")


def _whole_numbers(t: Table, columns: Names) -> list[Hashable]:
    columns = [name for name in columns if role(name) in (None, "content", "annotator")]
    return [name for name in columns if cells.is_numeric(t.frame[name], whole=True)]


def _without_totals(t: Table, columns: Names) -> list[Hashable]:
    half = t.table_of_numbers(columns).sum(axis=1) / 2

    def is_total(name: Hashable) -> bool:
        is_named = all(re.fullmatch(TOTAL, word) for word in names.words(name) or ["?"])
        is_sum = len(columns) > 2 and t.numbers(name).any() and (t.numbers(name) == half).all()
        return bool((is_named and len(str(name)) > 1) or is_sum)

    return [name for name in columns if not is_total(name)]


def _is_a_count(t: Table, name: Hashable) -> bool:
    """Large counts can be all different, as ids are. Ids come in order, or are named so."""
    is_unnamed = not role(name) and not has_word(name, "ids?|key|no|number")
    column = t.numbers(name)
    return is_unnamed and column.max() < 10_000 and not column.is_monotonic_increasing


def _with_one_sum(t: Table, columns: Names) -> list[Hashable]:
    """The most neighbouring columns that vary, yet add up to the same in every row."""
    if t.n < FEWEST_FOR_A_SUM or not columns:
        return []
    sums = t.table_of_numbers(columns).fillna(0).to_numpy().cumsum(axis=1)
    shapes = [bytes(sums[:, 0].nbytes), *(column.tobytes() for column in (sums - sums[0]).T)]
    ends = {shape: end for end, shape in enumerate(shapes)}
    start = max(range(len(shapes)), key=lambda start: ends[shapes[start]] - start)
    run = [*columns[start : ends[shapes[start]]]]
    return run if any(t.groups(name) > 1 for name in run) else []


def _of_one_size(t: Table, columns: Names) -> list[Hashable]:
    """Without a column of far larger numbers, such as a length."""
    highest = t.table_of_numbers(columns).max()
    return [name for name in columns if t.numbers(name).min() <= 2 * highest.drop(name).max()]


def lists(t: Table) -> Found:
    """A list of labels in one cell, and perhaps of annotators in another."""
    request = t.request
    free = [c for c in t.free[: cells.SAMPLE_COLUMNS] if role(c) in (None, "label", "annotator")]
    several = [name for name in free if t.is_several(name)]
    whos = listed(request.annotator) or [name for name in several if _names_people(name)]
    columns = [
        c for c in request.columns or listed(request.label) or t.asked(several) if c not in whos
    ]
    columns = columns if request.layout else [c for c in columns if _may_list_answers(t, c)]
    readings = []
    for label in [name for name in columns if _holds_votes(t, name)] or columns:
        rest = Table(t.frame.drop(columns=[label, *whos]), request)
        ids = [c for c in with_role(rest.free, "item", "id") if t.groups(c) == t.n][:1]
        sizes = t.lists(label).map(len)
        for who in [c for c in whos if t.lists(c).map(len).equals(sizes)] or whos or [None]:
            readings.append(Reading("lists", request.item or ids or rest.row_names, who, [label]))
    if len(readings) != 1 or request.layout:
        return Found(readings, "Several columns could list the answers." * (len(readings) > 1))
    others = [name for name in readings[0].unused(t.free) if not is_described(name)]
    if _holds_votes(t, readings[0].columns[0]) and not t.vocabulary(*others).groups:
        return Found(readings)
    return Found(
        readings, f"A cell of {listing(readings[0].columns)} may list several people's answers."
    )


def _may_list_answers(t: Table, name: Hashable) -> bool:
    if FILE in t.frame or not all(map(t.is_several, [name, *t.annotators])):
        return False
    is_headed = records.ABOUT_ANSWERS.search(str(name).lower()) and _is_punctuated(t.frame[name])
    return bool(is_headed or t.request.gives("label", "question") or _holds_votes(t, name))


def _holds_votes(t: Table, name: Hashable) -> bool:
    """Unlike ticks, votes can repeat within a cell. Unlike words, they draw on few labels."""
    found = t.lists(name)
    parts = found.explode().dropna()
    if not t.is_several(name) or parts.str.match(r"[\[{]").any():
        return False
    repeats = found.map(lambda votes: len(votes) - len(set(votes))).sum()
    is_decimal = found.map(len).max() == 2 and parts.str.isdecimal().all() and parts.nunique() > 5
    is_few = parts.nunique() <= min(len(parts) / 2, MOST_LISTED_LABELS)
    needed = 0 if _is_punctuated(t.frame[name]) else REPEATED_WORDS * len(parts)
    return is_few and repeats > needed and not is_decimal


def _is_punctuated(column: pd.Series) -> bool:
    return column.head(records.HEAD_ROWS).astype(str).str.contains(r"[\[|;]|,\S").any()


def _names_people(name: Hashable) -> bool:
    is_answers = has_word(name, "labels?|answers?|votes?|ratings?|scores?")
    return bool(re.search(names.PERSON, names.header_key(name))) and not is_answers
