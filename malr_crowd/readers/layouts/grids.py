"""One answer a cell: a column for each annotator (wide), or for each item (transposed)."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace

from malr_crowd.readers import cells, names
from malr_crowd.readers.layouts.columns import FEW_ROWS, SETTLES, Table, is_described
from malr_crowd.readers.layouts.reading import Found, Reading, by_frequency, one_row_each
from malr_crowd.readers.names import Names, are_people, has_word, is_like_an_item, role, with_role
from malr_utils.messages import listing

FEW_LABELS, FEW_ITEMS = 3, 30  # on so few items, annotators may share no label by chance
ABOUT_THE_FORM = r"timestamp|time|date|e?mail|ip|status|progress|finished|duration|consent"
A_JUDGE = rf".*({names.PERSON}).*|expert|human|model|llm|.*gpt.*|claude|llama|gemini|mistral"
A_PERSON = r"name|who|person|student|e?mail"


def wide(t: Table) -> Found:
    """The annotators are columns that share their labels."""
    request = t.request
    items = request.item if request.frequency is not None else t.row_names  # copies are items
    free = t.asked([name for name in t.free if name not in t.row_names])
    whole = Reading("wide", items, None, request.columns or free)
    if request.wide:
        return Found([whole])
    columns = [c for c in free if role(c) in (None, "annotator") and not has_word(c, SETTLES)]
    groups = [whole.columns] if request.columns else _groups(t, columns, free)
    if len(groups) != 1:
        return Found(
            _with_columns(whole, groups), "Several sets of columns could hold the answers."
        )
    r = replace(whole, columns=groups[0])
    if not request.columns:
        if questions := _questions(r):
            return Found([*questions, r], "The headers suggest several questions.")
        if strays := _strays(t, columns, r.columns):
            more = [name for name in free if name in {*strays, *r.columns}]
            return Found(_with_columns(r, [more, r.columns]), f"Is {listing(strays)} an annotator?")
        if odd := _odd_ones(t, r.columns):
            fewer = [name for name in r.columns if name not in odd]
            return Found(_with_columns(r, [fewer, r.columns]), f"Is {listing(odd)} an annotator?")
    return one_row_each(t, r) or by_frequency(r, _counters(t, r))


def _with_columns(r: Reading, groups: list) -> list[Reading]:
    return [replace(r, columns=group) for group in groups]


def _groups(t: Table, columns: Names, free: Names) -> list[Names]:
    plain = [name for name in columns if not is_described(name)]
    silent = {name for name in plain if not t.vocabulary(*columns).counts[name]}
    found = []
    for group in _sharing(t, plain) or _sharing(t, columns) or _unshared(t, plain, free):
        believed = {*plain} & {*_strays(t, columns, group)} if t.request.layout else set()
        found.append([name for name in free if name in {*group} | silent | believed])
    return [*found]


def _sharing(t: Table, columns: Names) -> list[list[Hashable]]:
    """rater1 and rater2 belong together, whatever they say."""
    vocabulary = t.vocabulary(*columns)
    groups = [g for g in vocabulary.groups if not cells.is_free_text(t.frame[g[0]])]
    groups = [g for g in groups if role(names.stem(g[0])) != "content"] or groups
    strangers = [name for name in columns if name in vocabulary.foreign and names.stem(name)]
    if not groups:
        people = [name for name in strangers if are_people([name])]
        return [people] if len(people) > 1 else []
    return [g + [c for c in strangers if names.stem(c) in map(names.stem, g)] for g in groups]


def _unshared(t: Table, plain: Names, free: Names) -> list[list[Hashable]]:
    """No columns share their labels, so this may be one annotator's file."""
    vocabulary = t.vocabulary(*plain, *(headed := with_role(free, "label")))
    filled = [c for c, n in vocabulary.counts.items() if n and not cells.is_free_text(t.frame[c])]
    if len(headed := [name for name in headed if name in filled]) == 1:
        filled = headed if headed[0] in vocabulary.foreign else filled
    if t.request.layout or len(filled) < 2:
        return [filled] if filled else []
    if len(worded := [name for name in filled if has_word(name, "label|rating|answer")]) == 1:
        return [worded]
    alone = [[name] for name in filled]
    return [filled, *alone] if t.n <= FEW_ITEMS else alone


def _strays(t: Table, columns: Names, group: Names) -> list[Hashable]:
    """Other columns that use some of the labels. Where labels hardly recur, they need not."""
    counts = t.vocabulary(*columns).counts
    labels = set().union(*(counts[name] for name in group if name in counts))
    are_many = len(labels) > max(FEW_LABELS, t.n / 2)

    def may_answer(name: Hashable) -> bool:
        if is_described(name):
            return counts[name].keys() <= labels
        is_short = len(counts[name]) <= max(cells.SHORT_SCALE, 2 * len(labels))
        return is_short and (are_many or not labels.isdisjoint(counts[name]))

    others = [name for name in counts if name not in group and counts[name]]
    return [*filter(may_answer, others)] if len({*group} & {*counts}) > 1 else []


def _odd_ones(t: Table, columns: Names) -> list[Hashable]:
    """A first or last column beside rater1, rater2, …, or one of fractions beside whole numbers."""
    for is_usual in (
        lambda name: names.in_series(name, columns) or has_word(name, A_JUDGE),
        lambda name: not (t.numbers(name) % 1).any(),
    ):
        odd = [name for name in columns[: cells.SAMPLE_COLUMNS] if not is_usual(name)]
        if len(odd) == 1 and len(columns) > 3 and odd[0] in (columns[0], columns[-1]):
            return odd
    return []


def _counters(t: Table, r: Reading) -> list[Hashable]:
    """Rows with no names may be patterns of answers, beside the number of items that have each."""
    if t.request.frequency is not None or t.request.rows_are_named:
        return []
    found = [c for c in [*r.unused(t.free), *r.items] if t.is_frequency(c)]
    is_unnamed = all(map(t.is_frequency, r.items))
    n_answers = t.frame[r.columns].head(cells.SAMPLE_ROWS).count(axis=1) if found else 0
    return [name for name in found if is_unnamed and (t.numbers(name) != n_answers).any()]


def _questions(r: Reading) -> list[Reading]:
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
    return _with_columns(r, [*groups.values()])


def transposed(t: Table) -> Found:
    """One annotator a row, as a form saves its responses."""
    request, free = t.request, [name for name in t.free if not _is_about_the_form(name)]
    whos = t.annotators or names.matching_columns(request.own, "Email Address")
    whos = whos or with_role(free, "id") or _first_names(t, free)
    who = next(iter(whos or names.matching_columns(request.own, "ResponseId")), None)
    columns = request.columns or _items(t, t.asked([c for c in free if c != who and not role(c)]))
    r = Reading("transposed", [], who, columns)
    if not request.layout:
        if len(columns) < 2 or not _may_be_people(t, r):
            return Found([])
        is_named = (request.own or who in t.annotators) and (who is None or not t.repeat(who))
        if not is_named or with_role(r.unused(t.free), "id", "content", "label"):
            return Found([r], "No header says whether a row is an item or an annotator.")
    if not request.columns:
        if questions := _questions(r):
            return Found([*questions, r], "The headers suggest several questions.")
        if kinds := _kinds_of_item(t, columns):
            return Found([*_with_columns(r, kinds), r], "Some columns may be other questions.")
    return Found([r])


def _may_be_people(t: Table, r: Reading) -> bool:
    """By the headers, by the rows' names, or because the columns outnumber the rows."""
    who = r.annotator
    if t.request.rows_are_named or with_role(t.free, "item"):
        return False
    if t.request.own:
        return True
    if are_people(r.columns) or (who is not None and t.repeat(who)):
        return False
    if sum(map(is_like_an_item, r.columns)) > len(r.columns) / 2 or who in t.annotators:
        return True
    if who is not None and (has_word(who, A_PERSON) and len(names.words(who)) == 1):
        return not is_like_an_item(t.frame[who].iloc[0])
    if who is not None and are_people(t.frame[who].head(50)):
        return True
    return len(r.columns) > max(t.n, FEW_LABELS) and not with_role(t.free, "content")


def _items(t: Table, columns: Names) -> list[Hashable]:
    """Without the columns that describe the annotator, or hold what they typed."""
    foreign, items = t.vocabulary(*columns).foreign, {*filter(is_like_an_item, columns)}
    aside = {name for name in columns if name not in items and is_described(name)}
    aside = aside if len(items) > len(columns) / 2 else aside & foreign
    if len(foreign) < len(columns) / 2:  # a few people may all differ on an item, but many do not
        is_typed = t.is_typed if t.n >= FEW_ROWS else lambda c: cells.is_free_text(t.frame[c])
        aside |= {*filter(is_typed, foreign)}
    return [name for name in columns if name not in aside]


def _kinds_of_item(t: Table, columns: Names) -> list[Names]:
    """Among a form's items may be other questions: with other headers, or a scale of their own."""
    shapes = [re.sub(r"\d+", "#", str(name)) for name in columns]  # Q5_1 is not like Q6
    kinds = [s if "#" in s and " " not in s else is_like_an_item(s) for s in shapes]
    kind, n = max(Counter(kinds).items(), key=lambda pair: pair[1], default=(None, 0))
    are_tags = t.request.own and kind == "Q#"  # a survey's author may rename any question
    if kind and len(columns) / 2 < n < len(columns) and not are_tags:
        return [[name for name, own in zip(columns, kinds, strict=True) if own == kind]]
    vocabulary = t.vocabulary(*columns)
    numeric = [name for name in columns if cells.is_numeric(t.frame[name])]
    # Where all say the same of an item, its label alone is no scale.
    scales = [g for g in vocabulary.apart if sum(map(vocabulary.is_mixed, g)) > len(g) / 2]
    for scale in numeric, *scales:
        rest = [name for name in columns if name not in scale and vocabulary.counts[name]]
        if scale and rest:
            return sorted([scale, rest], key=len, reverse=True)
    return []


def _is_about_the_form(name: Hashable) -> bool:
    is_short = len(names.words(name)) <= 3 and not is_like_an_item(name)
    is_consent = bool(re.search(r"(?i)\b(i|you) (consent|agree to)\b", str(name)))
    return role(name) == "aside" or is_consent or (is_short and has_word(name, ABOUT_THE_FORM))


def _first_names(t: Table, free: Names) -> list[Hashable]:
    """The first column, if it tells the rows apart and holds no labels."""
    first = [*free[:1], *(c for c in t.free[:1] if names.header_key(c).startswith("unnamed"))]
    first = [c for c in first if t.groups(c) == t.n and c not in t.request.columns]
    return [name for name in first if name in t.vocabulary(*t.free).foreign]
