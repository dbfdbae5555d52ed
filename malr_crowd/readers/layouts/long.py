"""One answer a row: its label in one column (long), or ticked in a column per class (one-hot)."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import combinations, permutations

import pandas as pd

from malr_crowd.readers import checks, names
from malr_crowd.readers.checks import Rows
from malr_crowd.readers.names import Names, listed, listing, role, with_role
from malr_crowd.readers.request import FILE, Reading, Request

MOSTLY_ONE = 0.95  # of the rows have one tick, if the columns are the options of one question
FEW_COLUMNS, MOST_COLUMNS, FEWEST_ROWS = 4, 12, 10  # to search for an unnamed item and annotator
ALL_BUT_A_FEW = 0.98


def propose(frame: pd.DataFrame, request: Request) -> list[Reading]:
    rows, free = Rows(frame), request.free(frame)
    whos = names.annotator_columns(free) or [FILE] * (FILE in frame)
    whos = [request.annotator] if request.annotator is not None else rows.distinct(whos)
    if not whos:
        return [*_with_unnamed_annotator(rows, request), *_anonymous(rows, request)]
    return [
        reading
        for who in whos
        for items, doubt in _items(rows, request, who)
        for reading in _readings(rows, request, items, who, doubt)
    ]


def _named_items(rows: Rows, request: Request, who: Hashable) -> list[Hashable]:
    free = [name for name in request.free(rows.frame) if name != who]
    tiers = [with_role(free, kind) for kind in ("item", "id", "content")]
    tiers = [tier for tier in [*tiers, [request.text] * (request.text is not None)] if tier]
    if who is not None and len(tiers) > 1 and role(tiers[0][0]) == "id":
        is_text_better = is_named_by_content(rows, tiers[0][:1], tiers[1][0], who)
        tiers = tiers[1:] if is_text_better else tiers
    return rows.distinct(tiers[0]) if tiers else []


def is_named_by_content(rows: Rows, ids: Names, content: Hashable, who: Hashable) -> bool:
    """Ids may number the rows rather than the items, or start afresh in each file."""
    if not rows.repeat(content):
        return False
    are_several = FILE in rows.frame and rows.groups(FILE) > 1
    is_mixed = are_several and rows.identify(content, who) and rows.varies_within(content, *ids)
    return is_mixed or rows.groups(*ids) == rows.n


def _items(rows: Rows, request: Request, who: Hashable) -> list[tuple[Names, str | None]]:
    """Items have several answers, and each annotator answers an item once."""
    if request.item:
        return [(request.item, None)]
    named = _named_items(rows, request, who)
    if len(named) == 1 and rows.groups(named[0]) < rows.n:
        return [(named, None)]
    if not named and rows.groups(who) == rows.n and rows.frame.shape[1] > 3:
        return []  # a row for each annotator
    unknown = [name for name in request.free(rows.frame) if name != who and not role(name)]
    unknown.sort(key=lambda name: not checks.has_word(name, "ids?"))
    fitting = [name for name in named + unknown if rows.repeat(name) and rows.identify(name, who)]
    fitting = rows.distinct([name for name in fitting if name in named] or fitting)
    if named and fitting and fitting[0] not in named:
        doubt = f"No item in {listing(named)} has two answers."
        return [([name], doubt) for name in fitting + named]
    if found := fitting or named or unknown * (len(unknown) == 1):
        return [([name], None) for name in found]
    pairs = [pair for pair in combinations(unknown[:MOST_COLUMNS], 2) if rows.repeat(*pair)]
    return [(p, "No single column names the item.") for p in pairs if rows.identify(*p, who)]


def _unnamed(rows: Rows, request: Request) -> list[Hashable]:
    """The columns that could name items or annotators, though their headers do not say so."""
    free = [name for name in request.free(rows.frame)[:MOST_COLUMNS] if not role(name)]
    free = [name for name in free if rows.repeat(name) and rows.frame[name].notna().all()]
    free = [name for name in free if not (names.are_people([name]) or _is_frequency(rows, name))]
    return rows.distinct(sorted(free, key=lambda name: not checks.has_word(name, "ids?|name")))


def _with_unnamed_annotator(rows: Rows, request: Request) -> Iterator[Reading]:
    """Two columns that identify the rows could be an item and an annotator, either way round."""
    named = [*request.item] or _named_items(rows, request, None)[:1]
    if request.rows_are_named or not (rows.repeat(*named) if named else rows.n >= FEWEST_ROWS):
        return
    free = _unnamed(rows, request)
    if len(free) > FEW_COLUMNS and not checks.Vocabulary(rows.frame[free]).foreign:
        return  # so many columns that share their labels are annotators'
    pairs = [(named, who) for who in free if who not in named]
    if not named:
        alike = {a for a, b in permutations(free, 2) if _are_alike(rows, a, b)}
        pairs = [([a], b) for a, b in permutations(free, 2) if not {a, b} <= alike]
    pairs = [(items, who) for items, who in pairs if rows.identify(*items, who)]
    for items, who in sorted(pairs, key=lambda p: (-rows.groups(*p[0], p[1]), rows.groups(p[1]))):
        doubt = "Each row may be one answer: name its --item, --annotator and --label."
        yield from _readings(rows, request, items, who, doubt)


def _are_alike(rows: Rows, a: Hashable, b: Hashable) -> bool:
    """As two annotators' answers are, and an item and an annotator are not."""
    head = rows.frame.head(checks.SAMPLE_ROWS)
    chance = 1 / max(rows.groups(a), rows.groups(b))
    return (head[a].astype(str) == head[b].astype(str)).mean() > min(0.5, 0.1 + 2 * chance)


def _anonymous(rows: Rows, request: Request) -> Iterator[Reading]:
    """Items that repeat, with no column for the annotator."""
    free = request.free(rows.frame)
    named = [*request.item] or _named_items(rows, request, None)[:1]
    items = named or [name for name in free[:1] if len(free) == 2 and rows.groups(name) > 5]
    is_asked = request.layout or request.label is not None
    if not items or not (is_asked or rows.repeat(*items)):
        return
    others = [name for name in free if name not in items and not role(name)]
    if not is_asked and len(others) > 1 and (role(items[0]) == "content" or request.frequency):
        return  # a wide table's rows may well share a question, or be copies
    is_labelled = request.label is not None or with_role(free, "label")
    suspects = [name for name in others if _is_frequency(rows, name)]
    for name in suspects:
        doubt = f"{listing([name])} may say how many answers each row stands for."
        yield from _readings(rows, request, items, None, doubt, frequency=name)
    if rows.repeat(*items) and (is_labelled or len(others) > 1):
        suspects += [name for name in _unnamed(rows, request) if rows.identify(*items, name)]
    is_plain = is_asked or (named and (is_labelled or len(others) == 1))
    unsure = None if is_plain and not suspects else "No column is named as the annotator."
    yield from _readings(rows, request, items, None, unsure, ignore=suspects)


def _is_frequency(rows: Rows, name: Hashable) -> bool:
    is_named = names.FREQUENCY.fullmatch(names.header_key(name))
    return bool(is_named) and checks.is_numeric(rows.frame[name], whole=True)


def _readings(
    rows: Rows, request: Request, items: Names, who: Hashable, doubt: str | None, **flags: object
) -> Iterator[Reading]:
    """One for each column that could be the label."""
    skipped = {*items, who, flags.get("frequency"), *listed(flags.get("ignore"))}
    free = [name for name in request.free(rows.frame) if name not in skipped]
    is_settled = request.item or request.question or who is None
    splits = [] if is_settled else _splits(rows, free, items, who)
    free = [name for name in free if name not in splits]
    for label, label_doubt in _labels(rows, request, free, items, who):
        layout = "one-hot" if isinstance(label, list) else "long"
        columns = label if isinstance(label, list) else [label]
        reading = Reading(layout, items, who, columns, doubt or label_doubt, flags)
        for name in splits:
            yield from _split_by(reading, name, rows.frame[name].dropna().unique())
        yield replace(reading, wording=f"{reading.says}, and repeats count once" * bool(splits))


def _split_by(reading: Reading, name: Hashable, values: Names) -> Iterator[Reading]:
    doubt = f"Annotators answer an item several times, once for each {listing([name])}."
    yield replace(reading, items=[*reading.items, name], doubt=doubt)
    for value in values[:4] if role(name) != "id" else ():
        says = f"{reading.says}, and only {listing([value])} counts"
        yield replace(reading, flags={"question": str(value)}, wording=says)


def _splits(rows: Rows, free: Names, items: Names, who: Hashable) -> list[Hashable]:
    """Columns that tell an annotator's answers to one item apart: a question, or a part."""
    if rows.identify(*items, who) or rows.n < FEWEST_ROWS:
        return []
    free = [name for name in free if role(name) not in ("label", "gold", "aside")]
    found = [
        c for c in free if rows.repeat(c) and rows.groups(*items, who, c) >= ALL_BUT_A_FEW * rows.n
    ]
    is_label_left = len(found) < len(free) or with_role(rows.frame, "label")
    return rows.distinct(found if is_label_left else sorted(found, key=rows.groups)[:-1])


def _labels(
    rows: Rows, request: Request, free: Names, items: Names, who: Hashable
) -> list[tuple[Hashable | list[Hashable], str | None]]:
    """The label varies within items, and not merely with the annotator."""
    if request.label is not None:
        return [(request.label, None)]
    if request.question is not None and (asked := names.matching_columns(free, request.question)):
        return [(name, None) for name in asked]
    unknown = [name for name in free if not role(name) and "gold" not in names.words(name)]
    named = [name for name in free if role(str(name).rstrip("0123456789")) == "label"]
    if request.layout == "one-hot":
        return [(ticked, None)] if (ticked := _tick_columns(rows, unknown, items)) else []
    if len(named) > 1 or (named and (not unknown or rows.varies_within(named[0], *items))):
        return [(name, None) for name in named]
    varying = _varying(rows, [name for name in unknown if name not in named], items, who)
    if named:
        varying = [name for name in varying if rows.repeat(name)]
        doubt = f"{listing(named)} never varies within an item, as a true label would not."
        return [(name, doubt if varying else None) for name in varying + named]
    found: list = [(name, None) for name in varying or unknown]
    if not varying and len(unknown) > 1:
        found = [(name, "No column varies within an item, as answers do.") for name in unknown]
    if request.layout or not (ticked := _tick_columns(rows, unknown, items)):
        return found
    is_one_each = _is_one_each(rows.frame[ticked])
    return [(ticked, None)] + [pair for pair in found if not (is_one_each and pair[0] in ticked)]


def _varying(rows: Rows, columns: Names, items: Names, who: Hashable) -> list[Hashable]:
    varying = [name for name in columns if rows.varies_within(name, *items)]
    varying = [name for name in varying if not checks.is_serial(rows.frame[name])] or varying
    if who is None or rows.n - rows.groups(who) < FEWEST_ROWS:
        return varying  # too few rows to tell an annotator's country from their answers
    return [name for name in varying if rows.varies_within(name, who)] or varying


def _tick_columns(rows: Rows, columns: Names, items: Names) -> list[Hashable]:
    """Two or more columns of ticks, less any that only describe the item."""
    ticked = [name for name in columns if checks.is_ticks(rows.frame[name])]
    if len(ticked) > 2 and not _is_one_each(rows.frame[ticked]):
        varying = [name for name in ticked if rows.varies_within(name, *items)]
        ticked = varying if varying and _is_one_each(rows.frame[varying]) else ticked
    return ticked if sum(rows.groups(name) > 1 for name in ticked) > 1 else []


def _is_one_each(frame: pd.DataFrame) -> bool:
    return (checks.ticks(frame.head(checks.SAMPLE_ROWS)).sum(axis=1) == 1).mean() >= MOSTLY_ONE
