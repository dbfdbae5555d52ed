"""The checks that choose among a table's readings. `CHECKS`, at the end, lists them all."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from malr_crowd.readers import cells, names, records
from malr_crowd.readers.cells import SAMPLE_ROWS
from malr_crowd.readers.layouts import measures, propose
from malr_crowd.readers.layouts.columns import FEW_ROWS, Table, is_described
from malr_crowd.readers.layouts.reading import Reading
from malr_crowd.readers.names import Names, are_people, is_like_an_item, role, with_role
from malr_crowd.readers.request import FILE
from malr_utils.messages import listing

FEW_COLUMNS, MOST_TO_SUM, MOST_LISTED_LABELS, ALL_BUT_A_FEW = 4, 100, 101, 0.98
# What becomes of a reading that fails: it is dropped, it yields to any that passes, or we ask.
NEEDED, PREFERRED, ASKED = "needed", "preferred", "asked"


@dataclass(frozen=True)
class Check:
    """Either `holds` says whether a reading passes, or it fails if `rivals` finds any others."""

    says: str
    layouts: str
    weight: str
    holds: Callable[[Table, Reading], object] = lambda table, reading: True
    rivals: Callable[[Table, Reading], list[Reading]] = lambda table, reading: []
    unless: str = ""  # the flags that settle it

    def applies(self, table: Table, reading: Reading) -> bool:
        is_settled = table.request.wide or table.request.gives(*self.unless.split())
        return reading.layout in self.layouts.split() and not is_settled


def _is_headed(t: Table, r: Reading) -> bool:
    return r.items in t.named_items(r.annotator)


def _is_known(t: Table, r: Reading) -> bool:
    return r.annotator in (*t.annotators, FILE)


def names_are_no_answers(t: Table, r: Reading) -> bool:
    """Two annotators' columns can tell the rows apart by chance."""
    if _is_known(t, r):
        return True
    if r.annotator is None:  # a wide table's rows may well share a question, or be copies
        may_be_wide = role(r.items[0]) == "content" or t.request.frequency is not None
        return t.request.gives("layout", "label") or len(t.unknown) < 2 or not may_be_wide
    pair = {r.items[0], r.annotator}
    groups = t.vocabulary(*t.unknown[: propose.MOST_TO_SEARCH]).groups
    is_among_many = any(len(group) > FEW_COLUMNS and pair <= {*group} for group in groups)
    a, b = (t.frame[name].head(SAMPLE_ROWS).astype(str) for name in (r.items[0], r.annotator))
    is_alike = (a == b).mean() > min(0.5, 0.1 + 2 / max(map(t.groups, pair)))
    return not (t.request.rows_are_named or is_among_many or (is_alike and not _is_headed(t, r)))


def label_varies(t: Table, r: Reading) -> bool:
    is_typed = len(r.columns) == 1 and not role(r.columns[0]) and t.is_typed(r.columns[0])
    return not is_typed and any(t.varies_within(name, *r.items) for name in r.columns)


def label_is_not_the_annotators(t: Table, r: Reading) -> bool:
    """With few rows, an annotator's country cannot be told from their answers."""
    if r.annotator is None or t.n - t.groups(r.annotator) < FEW_ROWS:
        return True
    return any(t.varies_within(name, r.annotator) for name in r.columns)


def label_is_no_option(t: Table, r: Reading) -> bool:
    options = t.options(*r.items)
    return r.layout != "long" or r.columns[0] not in options or not t.is_one_each(options)


def annotator_is_named(t: Table, r: Reading) -> bool:
    """Or else there is plainly none: just an item and a label."""
    if r.annotator is not None:
        return _is_known(t, r)
    if t.request.layout:
        return True
    if t.request.label is not None:
        return t.repeat(*r.items) or not propose.is_several(t, t.request.label)
    return _is_headed(t, r) and (role(r.columns[0]) == "label" or t.unknown == r.columns)


def by_question_column(t: Table, r: Reading) -> list[Reading]:
    """A column tells an annotator's answers to one item apart: a question, or a part."""
    if r.annotator is None or t.n < FEW_ROWS or t.identify(*r.items, r.annotator):
        return []
    found = []
    for name in (c for c in _aside(t, r) if role(c) not in ("label", "gold", "aside")):
        if t.repeat(name) and t.groups(*r.items, r.annotator, name) >= ALL_BUT_A_FEW * t.n:
            found.append(replace(r, items=[*r.items, name]))
            for value in map(str, t.frame[name].dropna().unique()[:2]):
                also = f", and only {value!r} in {listing([name])} counts"
                found.append(replace(r, flags={"question": value}, also=also))
    once = replace(r, flags={"repeats": "commonest"}, also=", and repeats count once")
    return [*found, once] if found else []


def by_frequency(t: Table, r: Reading) -> list[Reading]:
    """If no pattern of answers comes twice, a column may say how many rows each stands for."""
    others = [name for name in [*_aside(t, r), *r.items] if not role(name) and r.annotator is None]
    others = [name for name in others if cells.is_numeric(t.frame[name], whole=True)]
    found = [name for name in others if t.is_frequency(name)]
    if r.layout == "wide" and others:
        answers = t.frame[r.columns]
        if answers.duplicated().any():
            return []
        n_patterns = answers.stack().nunique() ** min(len(r.columns), 20)
        found = others if t.n >= n_patterns / 2 >= 2 else found
        found = [name for name in found if not cells.counts_up(t.frame[name])]
        found = [c for c in found if (cells.as_number(t.frame[c]) != answers.count(axis=1)).any()]
    rivals = []
    for name in found:
        also = f", each as many times as {listing([name])} says"
        rivals.append(replace(r, flags={"frequency": name}, also=also))
    if found:
        rivals.append(replace(r, flags={"ignore": found}))
    return rivals


def _aside(t: Table, r: Reading) -> list[Hashable]:
    used = {*r.items, r.annotator, *r.columns}
    return [name for name in t.free if name not in used]


def _rivals(r: Reading, groups: Sequence[Names]) -> list[Reading]:
    return [replace(r, columns=group) for group in groups]


def by_question_words(t: Table, r: Reading) -> list[Reading]:
    """Headers that cross two lists, as ann_tone, ann_topic, bo_tone, bo_topic do."""
    parts = [names.words(name) for name in r.columns]
    if r.layout == "transposed":  # a question, and its number
        parts = [[*re.split(r"(\d+)\D*$", str(name))[:2]] for name in r.columns]
    places = zip(*parts, strict=True) if len(set(map(len, parts))) == 1 else ()
    axes = [place for place in places if len(set(place)) > 1]
    if len(axes) != 2 or len(set(axes[0])) * len(set(axes[1])) != len(r.columns):
        return []
    groups = defaultdict(list)
    for axis in axes[:1] if r.layout == "transposed" else axes[::-1]:
        for word, name in zip(axis, r.columns, strict=True):
            groups[axis, word].append(name)
    return _rivals(r, [*groups.values()])


def without_summary(t: Table, r: Reading) -> list[Reading]:
    edges = [r.columns[0], r.columns[-1]] if 0 < len(r.columns) <= MOST_TO_SUM else []
    edges = [name for name in edges if not names.in_series(name, r.columns)]
    found = [name for name in edges if measures.sums_up(t.frame[r.columns], name)]
    return _rivals(r, [[other for other in r.columns if other != name] for name in found])


def with_strays(t: Table, r: Reading) -> list[Reading]:
    strays = {*propose.strays(t, r.columns), *r.columns}
    if strays == {*r.columns}:
        return []
    return _rivals(r, [[name for name in t.free if name in strays]])


def rows_are_people(t: Table, r: Reading) -> bool:
    """Headers say so, or the agreement runs down the columns rather than along the rows."""
    if len(r.columns) < 2 or t.request.rows_are_named or with_role(t.free, "item"):
        return False
    if t.request.own:
        return True
    if are_people(r.columns) or (r.annotator is not None and t.repeat(r.annotator)):
        return False
    if sum(map(is_like_an_item, r.columns)) > len(r.columns) / 2 or _is_known(t, r):
        return True
    if r.annotator is not None and are_people(t.frame[r.annotator].head(50)):
        return True
    groups = t.vocabulary(*r.columns).groups
    shared = [name for group in groups[: None if len(r.columns) > t.n else 1] for name in group]
    return len(shared) > 2 and measures.agree_down_columns(t.frame[shared])


def row_names_the_annotator(t: Table, r: Reading) -> bool:
    is_named = _is_known(t, r) or bool(t.request.own)
    is_named = is_named and (r.annotator is None or not t.repeat(r.annotator))
    return is_named and not with_role(_aside(t, r), "id", "content", "label")


def by_kind_of_item(t: Table, r: Reading) -> list[Reading]:
    """Among a form's items may be questions of another kind, with other labels or headers."""
    vocabulary, half = t.vocabulary(*r.columns), len(r.columns) / 2
    if len(vocabulary.groups) > 1 and not t.request.layout:
        return _rivals(r, vocabulary.groups)
    shapes = [re.sub(r"\d+", "#", str(name)) for name in r.columns]  # Q5_1 is not like Q6
    kinds = [s if "#" in s and " " not in s else is_like_an_item(s) for s in shapes]
    kind, n = max(Counter(kinds).items(), key=lambda pair: pair[1], default=(None, 0))
    kept = [c for c, k in zip(r.columns, kinds, strict=True) if k == kind or not kind or n <= half]
    if len(vocabulary.foreign) < half:  # one of a series may well be alone in its label
        strangers = {c for c in vocabulary.foreign if t.request.own or not names.stem(c)}
        kept = [name for name in kept if name not in strangers]
    return _rivals(r, [kept]) if kept != r.columns else []


def numbers_compete(t: Table, r: Reading) -> bool:
    numbers = propose.numbers(t, r.columns)
    if propose.tallies(t, r.columns) != r.columns and t.request.columns:
        return False
    if "label" in r.flags:
        return measures.are_counts_by_class(numbers.fillna(0), role(r.flags["label"]) == "label")
    if _has_raters(t, r) and all(map(is_described, r.columns)):
        return False  # they merely sum up the annotators' columns
    has_one_sum = propose.run_with_one_sum(t, r.columns)
    return bool(has_one_sum) or (not are_people(r.columns) and measures.compete(numbers))


def votes_add_up(t: Table, r: Reading) -> bool:
    """And no other columns could be the answers."""
    if t.n < FEW_ROWS or "label" in r.flags or are_people(r.columns) or _has_raters(t, r):
        return False
    has_votes = propose.numbers(t, r.columns).max(axis=None) > 1
    is_all = has_votes and propose.tallies(t, [c for c in t.free if c not in r.items]) == r.columns
    return is_all and propose.run_with_one_sum(t, r.columns) == r.columns


def _has_raters(t: Table, r: Reading) -> bool:
    return bool(t.vocabulary(*(c for c in _aside(t, r) if not is_described(c))).groups)


def holds_votes(t: Table, r: Reading) -> bool:
    """Unlike words or ticks, votes often repeat within a cell, and draw on few labels."""
    lists = t.lists(r.columns[0])
    parts = lists.explode().dropna()
    if not propose.is_several(t, r.columns[0]) or parts.str.match(r"[\[{]").any():
        return False
    repeats = lists.map(lambda labels: len(labels) - len(set(labels))).sum()
    is_decimal = lists.map(len).max() == 2 and parts.str.isdecimal().all() and parts.nunique() > 5
    is_few = parts.nunique() <= min(len(parts) / 2, MOST_LISTED_LABELS)
    return is_few and repeats > 0.15 * len(parts) and not is_decimal


def may_list_answers(t: Table, r: Reading) -> bool:
    name = r.columns[0]
    if FILE in t.frame or not all(propose.is_several(t, who) for who in t.annotators):
        return False
    is_punctuated = t.frame[name].head(records.HEAD_ROWS).astype(str).str.contains(r"[\[|;]|,\S")
    is_headed = records.ABOUT_ANSWERS.search(str(name).lower()) and is_punctuated.any()
    is_said = is_headed or t.request.gives("label", "question")
    return bool(propose.is_several(t, name) and (is_said or holds_votes(t, r)))


def item_is_headed(t: Table, r: Reading) -> bool:
    return _is_headed(t, r) or not t.named_items(r.annotator)


def label_is_headed(t: Table, r: Reading) -> bool:
    return propose.headed_labels(t) in ([], r.columns) or t.request.layout == "one-hot"


def without_repeated_item(t: Table, r: Reading) -> list[Reading]:
    is_repeated = r.items and Table(t.frame[r.items].dropna(), t.request).repeat(*r.items)
    rival = replace(r, flags={"ignore": [*r.items]}, also=f", whatever {listing(r.items)} says")
    return [rival] if is_repeated else []


ROW, LABEL = "long one-hot", "label columns question"
# fmt: off
CHECKS = (
    Check("the item and the annotator are not answers", ROW, NEEDED, names_are_no_answers),
    Check("each annotator has one row for an item", ROW, PREFERRED,
          lambda t, r: t.is_grid(r.items, r.annotator)),
    Check("one column names the item", ROW, PREFERRED, lambda t, r: len(r.items) == 1),
    Check("some column is the annotator", ROW, PREFERRED, lambda t, r: r.annotator is not None),
    Check("the label varies within an item", ROW, PREFERRED, label_varies),
    Check("the label is headed so", ROW, PREFERRED, label_is_headed),
    Check("the label varies for each annotator", ROW, PREFERRED, label_is_not_the_annotators),
    Check("the label is not one option of several", ROW, PREFERRED, label_is_no_option),
    Check("a header names the annotator", ROW, ASKED, annotator_is_named),
    Check("the column headed as the item is the item", ROW, ASKED, item_is_headed),
    Check("one column names the item", ROW, ASKED, lambda t, r: len(r.items) == 1, unless="item"),
    Check("one column is headed as the label, and varies", ROW, ASKED, label_is_headed,
          unless=LABEL),
    Check("an annotator answers an item once", ROW, ASKED, rivals=by_question_column,
          unless="question repeats"),
    Check("no column counts the rows", "long wide", ASKED, rivals=by_frequency, unless="frequency"),

    Check("a column lists answers", "lists", NEEDED, may_list_answers, unless="layout"),
    Check("the lists hold votes", "lists", PREFERRED, holds_votes),
    Check("the lists hold votes, and no other columns do", "lists", ASKED,
          lambda t, r: holds_votes(t, r) and not _has_raters(t, r), unless="layout"),

    Check("the numbers compete, as votes do", "counts", NEEDED, numbers_compete, unless="layout"),
    Check("every item has as many votes", "counts", ASKED, votes_add_up, unless="layout"),

    Check("the rows are people", "transposed", NEEDED, rows_are_people, unless="layout"),
    Check("a header or a survey tool says that the rows are people", "transposed", ASKED,
          row_names_the_annotator, unless="layout"),
    Check("the items are of one kind", "transposed", ASKED, rivals=by_kind_of_item,
          unless="columns"),

    Check("the headers suggest one question", "wide transposed", ASKED, rivals=by_question_words,
          unless="columns"),
    Check("no annotator is a function of the others, as their majority is", "wide", ASKED,
          rivals=without_summary, unless="columns"),
    Check("no other column may be an annotator's", "wide", ASKED, rivals=with_strays,
          unless="columns"),
    Check("no column names the annotator", "wide counts", ASKED,
          lambda t, r: not with_role(_aside(t, r), "annotator"), unless="layout"),
    Check("an item has one row", "wide counts", ASKED, rivals=without_repeated_item,
          unless="layout"),
)
# fmt: on
