"""One answer a row: its label in one column, or ticked in a column for each class."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import combinations

from malr_crowd.readers import cells, names
from malr_crowd.readers.layouts.columns import FEW_ROWS, Table, is_described
from malr_crowd.readers.layouts.reading import Found, Reading, by_frequency
from malr_crowd.readers.names import Names, has_word, listed, role
from malr_crowd.readers.request import FILE
from malr_utils.messages import listing

MOST_TO_SEARCH = 12  # columns
ALL_BUT_A_FEW = 0.98  # of the rows
TIMES = r"time|seconds|secs?|ms|duration"


def long(t: Table) -> Found:
    readings = [r for r in _readings(t) if _are_names(t, r)]
    preferences = (  # each judges the readings that the earlier ones have left
        lambda r: t.is_grid(r.items, r.annotator),
        lambda r: len(r.items) == 1,
        lambda r: r.annotator is not None,
        lambda r: not _describes_annotators(t, r),
        lambda r: _is_headed(t, r),
        lambda r: len(r.columns) > 1 or role(r.columns[0]) or not t.is_typed(r.columns[0]),
        lambda r: len(r.columns) > 1 or not has_word(r.columns[0], TIMES),
        lambda r: _varies(t, r) or not any(_varies(t, o) for o in readings if o.items == r.items),
        lambda r: _varies(t, r) or _is_headed(t, r) or not is_described(r.columns[0]),
        lambda r: _varies(t, r) or 2 * t.groups(r.columns[0]) <= t.groups(*r.items),  # as classes
        lambda r: not _is_one_option(t, r),
    )
    for is_likelier in preferences:
        readings = [*filter(is_likelier, readings)] or readings
    return (
        _checked(t, readings[0]) if len(readings) == 1 else Found(readings, _open_roles(readings))
    )


def _checked(t: Table, r: Reading) -> Found:
    request, label = t.request, listing(r.columns, 3)
    if not _annotator_is_named(t, r):
        return Found([r], "No header says which column names the annotator.")
    if not request.item and r.items not in (t.named_items(r.annotator) or [r.items[:1]]):
        return Found([r], "No header says which column names the item.")
    if not request.gives("label", "columns", "question") and request.layout != "one-hot":
        if _headed_labels(t) not in ([], r.columns):
            others = [replace(r, layout="long", columns=[name]) for name in _headed_labels(t)]
            return Found([r, *others], _open_roles([r, *others]))
        if _is_headed(t, r) and not _varies(t, r) and (others := _other_labels(t, r)):
            return Found([*others, r], f"{label} is the same for everyone, and may be the truth.")
    if not request.gives("question", "repeats") and (others := _by_question(t, r)):
        return Found(others, "Annotators answer an item more than once.")
    counters = [c for c in t.free if t.is_frequency(c) and c not in (*r.items, *r.columns)]
    return by_frequency(r, counters if r.annotator is None and request.frequency is None else [])


def _open_roles(readings: list[Reading]) -> str:
    said = []
    for flag, found in {
        "annotator": [r.annotator for r in readings if r.annotator not in (None, FILE)],
        "item": [r.items[-1] for r in readings],
        "label": [r.columns[0] for r in readings],
    }.items():
        if len(options := dict.fromkeys(found)) > 1:
            said.append(f"{listing(options)} could each be the {flag}. Choose with --{flag}.")
    return " ".join(said)


def _readings(t: Table) -> Iterator[Reading]:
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
    is_only_one = [*item] == [name for name in t.unknown if name != who] and len(item) == 1
    return (
        is_headed or (is_only_one and not t.named_items(who)) or (is_grid and t.groups(who) < t.n)
    )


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
    headed = _headed_labels(t)
    single = [c for c in unknown if c not in headed and (not headed or t.repeat(c))]
    found: list = [] if is_one_hot else [("long", [name]) for name in headed + single]
    if request.layout != "long" and t.options(*item):
        found.insert(0, ("one-hot", t.options(*item)))
    return found


def _headed_labels(t: Table) -> list[Hashable]:
    return [name for name in t.free if role(str(name).rstrip("0123456789")) == "label"]


def _is_headed(t: Table, r: Reading) -> bool:
    return r.columns == _headed_labels(t)


def _are_names(t: Table, r: Reading) -> bool:
    """Two annotators' columns can tell the rows apart by chance, but hardly make a full grid."""
    if r.annotator in (*t.annotators, FILE):
        return True
    if r.annotator is None:  # a wide table's rows may well share a question, or be copies
        may_be_wide = role(r.items[0]) == "content" or t.request.frequency is not None
        return t.request.gives("layout", "label") or len(t.unknown) < 2 or not may_be_wide
    if r.items in t.named_items(r.annotator) or t.request.rows_are_named:
        return not t.request.rows_are_named
    pair = r.items[0], r.annotator
    groups = t.vocabulary(*t.unknown[:MOST_TO_SEARCH]).groups
    is_full = t.groups(*pair) == t.n >= cells.MOSTLY * t.groups(pair[0]) * t.groups(pair[1])
    is_sorted = any(t.numbers(name).is_monotonic_increasing for name in pair)
    return is_full or is_sorted or not any({*pair} <= {*group} for group in groups)


def _varies(t: Table, r: Reading) -> bool:
    """What is the same in all of an item's rows may only describe the item."""
    return any(t.varies_within(name, *r.items) for name in r.columns)


def _describes_annotators(t: Table, r: Reading) -> bool:
    """With few rows, an annotator's country cannot be told from their answers."""
    if r.annotator is None or t.n - t.groups(r.annotator) < FEW_ROWS or _is_headed(t, r):
        return False
    return not any(t.varies_within(name, r.annotator) for name in r.columns)


def _is_one_option(t: Table, r: Reading) -> bool:
    options = t.options(*r.items)
    return r.layout == "long" and r.columns[0] in options and t.is_one_each(options)


def _other_labels(t: Table, r: Reading) -> list[Reading]:
    """Columns that vary as answers do."""
    found = []
    for layout, columns in _labels(t, r.items):
        other, name = replace(r, layout=layout, columns=columns), columns[0]
        is_free = {*r.items, r.annotator, *r.columns}.isdisjoint(columns)
        if is_free and not (
            is_described(name) or has_word(name, TIMES) or _describes_annotators(t, other)
        ):
            found += [other] if _varies(t, other) else []
    return found


def _annotator_is_named(t: Table, r: Reading) -> bool:
    """Or else there is plainly none: just an item and a label."""
    if r.annotator is not None or t.request.layout:
        return r.annotator in (*t.annotators, FILE, None)
    if t.request.label is not None:
        return t.repeat(*r.items) or not t.is_several(t.request.label)
    is_alone = role(r.columns[0]) == "label" or t.unknown == r.columns
    return is_alone and r.items in t.named_items(None)


def _by_question(t: Table, r: Reading) -> list[Reading]:
    """A column may tell an annotator's answers to one item apart: a question, or a part."""
    if r.annotator is None or t.n < FEW_ROWS or t.identify(*r.items, r.annotator):
        return []
    found = []
    for name in (c for c in r.unused(t.free) if role(c) not in ("label", "gold", "aside")):
        if t.repeat(name) and t.groups(*r.items, r.annotator, name) >= ALL_BUT_A_FEW * t.n:
            found.append(replace(r, items=[*r.items, name]))
            for value in map(str, t.frame[name].dropna().unique()[:2]):
                also = f", and only {value!r} in {listing([name])} counts"
                found.append(replace(r, flags={"question": value}, also=also))
    once = replace(r, flags={"repeats": "commonest"}, also=", and repeats count once")
    return [*found, once] if found else []
