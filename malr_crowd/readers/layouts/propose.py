"""The readings that a table's headers allow, layout by layout. The checks choose among them."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations

import pandas as pd

from malr_crowd.readers import cells, names, records
from malr_crowd.readers.layouts.columns import (
    FEW_ROWS,
    GOLD,
    MOST_CLASS_COLUMNS,
    Table,
    is_described,
)
from malr_crowd.readers.layouts.measures import predicts
from malr_crowd.readers.layouts.reading import Reading
from malr_crowd.readers.names import Names, has_word, listed, role, with_role
from malr_crowd.readers.request import FILE
from malr_utils.messages import listing

MOST_TO_SEARCH, MOST_LISTS = 12, 100  # columns
FEW_LABELS, UNLIKELY = 3, 0.01
TOTAL = r"total|sum|counts?|n|num|votes|annotators|raters"
ABOUT_THE_FORM = r"timestamp|time|date|email|ip|status|progress|finished|duration|consent"


def long(t: Table) -> Iterator[Reading]:
    """One answer a row, its label in one column or ticked in a column for each class."""
    whos = t.annotators or ([FILE] if FILE in t.frame else [])
    is_said = t.request.layout and t.request.item and t.request.gives("label", "columns")
    for who in whos or [*sorted([] if is_said else _may_be_names(t), key=t.groups), None]:
        items = t.named_items(who)
        if not (t.request.item or any(t.groups(*named) < t.n for named in items)):
            items = _unnamed_items(t, bool(whos)) + items
        for item in items:
            for layout, columns in _labels(t, item) if _may_be_item(t, item, who) else ():
                if t.request.label is not None or {*item, who}.isdisjoint(columns):
                    yield Reading(layout, item, who, columns)


def _may_be_item(t: Table, item: Names, who: Hashable) -> bool:
    """Headers that name both the item and the annotator are believed; others must make a grid."""
    is_headed, is_grid = item in t.named_items(who), t.is_grid(item, who)
    if who is None:
        is_named = is_headed or (len(t.free) == 2 and t.groups(*item) > 5)
        return is_named and (is_grid or t.request.gives("layout", "label"))
    if who not in (*t.annotators, FILE):
        return who not in item and is_grid and (is_headed or t.n >= FEW_ROWS)
    is_only_one = len(item) == 1 and item == [name for name in t.unknown if name != who]
    is_only_one = is_only_one and not t.named_items(who)
    return is_headed or is_only_one or (is_grid and t.groups(who) < t.n)


def _unnamed_items(t: Table, has_annotator: bool) -> list[Names]:
    if not has_annotator:
        return [t.free[:1]] if len(t.free) == 2 else [[name] for name in _may_be_names(t)]
    columns = t.distinct(_ids_first(t.unknown))
    pairs = combinations(columns[:MOST_TO_SEARCH], 2)
    return [*([column] for column in columns), *map(list, pairs)]


def _may_be_names(t: Table) -> list[Hashable]:
    """The columns that could name items or annotators, though their headers do not say so."""
    found = [c for c in t.unknown[:MOST_TO_SEARCH] if t.repeat(c) and t.codes(c).all()]
    found = [c for c in found if not (names.are_people([c]) or t.is_frequency(c))]
    return t.distinct(_ids_first([name for name in found if name not in t.request.columns]))


def _ids_first(columns: Names) -> list[Hashable]:
    return sorted(columns, key=lambda name: not has_word(name, "ids?|name"))


def _labels(t: Table, item: Names) -> list[tuple[str, Names]]:
    request, is_one_hot = t.request, t.request.layout == "one-hot"
    if given := [*request.columns] or listed(request.label):
        are_ticks = len(given) > 1 and all(cells.is_ticks(t.frame[name]) for name in given)
        return [("one-hot" if is_one_hot or (are_ticks and not request.layout) else "long", given)]
    if request.question is not None and (asked := names.matching_columns(t.free, request.question)):
        return [("long", [name]) for name in asked]
    unknown = [name for name in t.unknown if "gold" not in names.words(name)]
    unknown = unknown if t.annotators or FILE in t.frame else unknown[: 2 * MOST_TO_SEARCH]
    headed = headed_labels(t)
    single = [c for c in unknown if c not in headed and (not headed or t.repeat(c))]
    found: list = [] if is_one_hot else [("long", [name]) for name in headed + single]
    if request.layout != "long" and t.options(*item):
        found.insert(0, ("one-hot", t.options(*item)))
    return found


def headed_labels(t: Table) -> list[Hashable]:
    return [name for name in t.free if role(str(name).rstrip("0123456789")) == "label"]


def wide(t: Table) -> Iterator[Reading]:
    """One item a row. The annotators are columns that share their labels."""
    items = t.request.item if t.request.frequency is not None else t.row_names  # copies are items
    free = _asked(t, [name for name in t.free if name not in t.row_names])
    if t.request.question is not None and not free:
        raise ValueError(f"No column has the question {t.request.question!r}: {listing(t.frame)}.")
    if t.request.columns or t.request.wide:
        yield Reading("wide", items, None, t.request.columns or free)
        return
    columns = _may_be_annotators(t)
    plain = [name for name in columns if not is_described(name)]
    counts = t.vocabulary(*columns).counts
    silent = {name for name in plain if not counts[name]}
    for group in _sharing(t, plain) or _sharing(t, columns) or _unshared(t, plain, free):
        believed = {*plain} & {*strays(t, group)} if t.request.layout else set()
        members = {*group} | silent | believed
        yield Reading("wide", items, None, [name for name in free if name in members])


def _asked(t: Table, columns: Names) -> list[Hashable]:
    """The columns whose headers hold the words of the question, if one was given."""
    asked = {*names.words(t.request.question or "")}
    return [name for name in columns if asked <= {*names.words(name)}]


def _may_be_annotators(t: Table) -> list[Hashable]:
    free = _asked(t, [name for name in t.free if name not in t.row_names])
    return [name for name in free if role(name) in (None, "annotator") and not has_word(name, GOLD)]


def strays(t: Table, group: Names) -> list[Hashable]:
    """A column that uses the labels, or tells them in other words, may be an annotator's."""
    counts, members = t.vocabulary(*_may_be_annotators(t)).counts, {*group}
    labels: Counter = Counter()
    for name in members & {*counts}:
        labels.update(counts[name])
    # With many classes, an answer may well be one that nobody else gave.
    novelty = len(labels) / labels.total() if len(labels) > FEW_LABELS else 0

    def may_answer(name: Hashable) -> bool:
        if is_described(name):
            return counts[name].keys() <= labels.keys()
        n, n_different = counts[name].total(), len(counts[name])
        if n_different > max(cells.SHORT_SCALE, 2 * len(labels)):
            return False
        by_chance = novelty**n * len(labels) ** (n_different - n)  # of sharing no label
        is_alike = labels.keys() & counts[name].keys() or by_chance > UNLIKELY
        return bool(is_alike or predicts(t.frame, name, group))

    others = [name for name in counts if name not in members and counts[name]]
    return [*filter(may_answer, others)] if len(members & {*counts}) > 1 else []


def _sharing(t: Table, columns: Names) -> list[list[Hashable]]:
    """rater1 and rater2 belong together, whatever they say."""
    vocabulary = t.vocabulary(*columns)
    groups = [g for g in vocabulary.groups if not cells.is_free_text(t.frame[g[0]])]
    groups = [g for g in groups if role(names.stem(g[0])) != "content"] or groups
    strangers = [name for name in columns if name in vocabulary.foreign and names.stem(name)]
    if not groups:
        people = [name for name in strangers if names.are_people([name])]
        return [people] if len(people) > 1 else []
    return [g + [c for c in strangers if names.stem(c) in map(names.stem, g)] for g in groups]


def _unshared(t: Table, plain: Names, free: Names) -> list[list[Hashable]]:
    """No columns share their labels, so this may be one annotator's file."""
    vocabulary = t.vocabulary(*plain, *(headed := with_role(free, "label")))
    filled = [c for c, n in vocabulary.counts.items() if n and not cells.is_free_text(t.frame[c])]
    if len(headed := [name for name in headed if name in filled]) == 1:
        filled = headed if headed[0] in vocabulary.foreign else filled
    alone = [[name] for name in filled if len(filled) > 1 and not t.request.layout]
    return [filled, *alone] if filled else []


def transposed(t: Table) -> Iterator[Reading]:
    """One annotator a row, as a form saves its responses."""
    free = [name for name in t.free if not _is_about_the_form(name)]
    whos = t.annotators or with_role(free, "id") or _first_names(t, free)
    whos = whos or names.matching_columns(t.request.own, "ResponseId")
    columns = [name for name in free if name not in whos[:1] and not role(name)]
    if not t.request.columns:
        foreign = t.vocabulary(*columns).foreign
        items = {*filter(names.is_like_an_item, columns)}
        others = {name for name in columns if name not in items and is_described(name)}
        aside = others if len(items) > len(columns) / 2 else others & foreign
        aside |= {name for name in foreign if t.is_typed(name) and len(foreign) < len(columns) / 2}
        columns = [name for name in columns if name not in aside]
    yield Reading("transposed", [], next(iter(whos), None), t.request.columns or columns)


def _is_about_the_form(name: Hashable) -> bool:
    is_short = len(names.words(name)) <= 3 and not names.is_like_an_item(name)
    is_consent = bool(re.search(r"(?i)\b(i|you) (consent|agree to)\b", str(name)))
    return role(name) == "aside" or is_consent or (is_short and has_word(name, ABOUT_THE_FORM))


def _first_names(t: Table, free: Names) -> list[Hashable]:
    """The first column, if it tells the rows apart and holds no labels."""
    first = [*free[:1], *(c for c in t.free[:1] if names.header_key(c).startswith("unnamed"))]
    first = [c for c in first if t.groups(c) == t.n and c not in t.request.columns]
    return [name for name in first if name in t.vocabulary(*t.free).foreign]


def counts(t: Table) -> Iterator[Reading]:
    """A column of votes for each class; or else, with --label, a row."""
    if t.frame.shape[1] <= MOST_CLASS_COLUMNS or t.request.layout:
        items = [name for name in t.row_names if t.request.item or not _is_a_count(t, name)]
        columns = t.request.columns or tallies(t, [c for c in t.free if c not in items])
        if not (t.request.layout or t.request.columns):
            columns = run_with_one_sum(t, columns) or _of_one_size(t, columns)
        if len(columns) > 1:
            yield Reading("counts", items, None, columns)
    first, *others = t.frame.columns
    candidates = others[:MOST_CLASS_COLUMNS]
    if not t.request.layout and t.n <= len(candidates) and t.groups(first) == t.n:
        columns = tallies(t, candidates)
        flags = {"label": first, "ignore": [c for c in candidates if c not in columns]}
        also = f" (turned: each row is the class in {listing([first])})"
        if len(columns) > 1:
            yield Reading("counts", [], None, columns, flags, also)


def numbers(t: Table, columns: Names) -> pd.DataFrame:
    return pd.DataFrame({name: t.numbers(name) for name in columns})


def tallies(t: Table, columns: Names) -> list[Hashable]:
    """The columns of whole numbers, less any total."""
    columns = [name for name in columns if role(name) in (None, "content", "annotator")]
    whole = numbers(t, [name for name in columns if cells.is_numeric(t.frame[name], whole=True)])
    half = whole.sum(axis=1) / 2

    def is_total(name: Hashable) -> bool:
        is_named = all(re.fullmatch(TOTAL, word) for word in names.words(name) or ["?"])
        is_sum = whole.shape[1] > 2 and whole[name].any() and (whole[name] == half).all()
        return bool((is_named and len(str(name)) > 1) or is_sum)

    return [name for name in whole if not is_total(name)]


def _is_a_count(t: Table, name: Hashable) -> bool:
    """Large counts can be all different, as ids are. Ids come in order, or are named so."""
    is_unnamed = not role(name) and not has_word(name, "ids?|key|no|number")
    column = t.numbers(name)
    return is_unnamed and column.max() < 10_000 and not column.is_monotonic_increasing


def run_with_one_sum(t: Table, columns: Names) -> list[Hashable]:
    """The most neighbouring columns that vary, yet add up to the same in every row."""
    if t.n < 5 or not columns:
        return []
    sums = numbers(t, columns).fillna(0).to_numpy().cumsum(axis=1)
    shapes = [bytes(sums[:, 0].nbytes), *(column.tobytes() for column in (sums - sums[0]).T)]
    ends = {shape: end for end, shape in enumerate(shapes)}
    start = max(range(len(shapes)), key=lambda start: ends[shapes[start]] - start)
    run = [*columns[start : ends[shapes[start]]]]
    return run if any(t.groups(name) > 1 for name in run) else []


def _of_one_size(t: Table, columns: Names) -> list[Hashable]:
    """Without a column of far larger numbers, such as a length."""
    highest = numbers(t, columns).max()
    return [name for name in columns if t.numbers(name).min() <= 2 * highest.drop(name).max()]


def lists(t: Table) -> Iterator[Reading]:
    """One item a row, with a list of labels in one cell, and perhaps of annotators in another."""
    request = t.request
    free = [name for name in t.free[:MOST_LISTS] if role(name) in (None, "label", "annotator")]
    several = [name for name in free if is_several(t, name)]
    whos = listed(request.annotator) or [name for name in several if _names_people(name)]
    labels = request.columns or listed(request.label) or _asked(t, several)
    for label in (name for name in labels if name not in whos):
        rest = Table(t.frame.drop(columns=[label, *whos]), request)
        ids = [c for c in with_role(rest.free, "item", "id") if t.groups(c) == t.n][:1]
        sizes = t.lists(label).map(len)
        for who in [c for c in whos if t.lists(c).map(len).equals(sizes)] or whos or [None]:
            yield Reading("lists", request.item or ids or rest.row_names, who, [label])


def is_several(t: Table, name: Hashable) -> bool:
    text = "".join(map(str, t.frame[name].head(records.HEAD_ROWS)))
    return any(mark in text for mark in "\n|;, ") and (t.lists(name).map(len) > 1).mean() >= 0.3


def _names_people(name: Hashable) -> bool:
    is_answers = has_word(name, "labels?|answers?|votes?|ratings?|scores?")
    return bool(re.search(names.PERSON, names.header_key(name))) and not is_answers
