"""One item a row, and one annotator a column."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import partial

import pandas as pd

from malr_crowd.readers import checks, names
from malr_crowd.readers.checks import Vocabulary
from malr_crowd.readers.names import Names, header_key, listing, role, with_role
from malr_crowd.readers.request import Reading, Request

MOST_TO_SUM, FEW_ROWS, FEW_LABELS, UNLIKELY = 100, 10, 3, 0.01
Rival = tuple[Names, str | None]  # the annotators' columns in one reading, and the doubt about it
# Words in a header that is no annotator's. The second kind might be someone's initials or name.
GOLD = r"gold(en)?|truth|true|maj(ority)?|consensus|final|adjudicated|resolved|aggregated?"
GOLD += r"|gt|correct|expected|actual"
OTHER = r"agg|mode|mean|avg|average|median|sd|std|sum|total|counts?|n|num|freq(uency)?|is|has|age"
OTHER += r"|agree(ment)?|conf(idence)?|comments?|notes?|batch|split|fold|length|year|condition"
OTHER += r"|target|decision|verdict|reference|overall|outcome|difficulty"


def propose(frame: pd.DataFrame, request: Request) -> list[Reading]:
    items = item_columns(frame, request)
    free = [name for name in request.free(frame) if name not in items]
    if request.question is not None:
        asked = set(names.words(request.question))
        if not (free := [name for name in free if asked <= set(names.words(name))]):
            raise ValueError(f"No column has the question {request.question!r}: {listing(frame)}.")
    reading = partial(_reading, frame, request, items)
    if request.wide:
        return [reading(free)]
    if len(frame) + 1 == frame.shape[1] > 2 and {*frame.iloc[:, 0]} == {*frame.columns[1:]}:
        raise ValueError("This is a square table, such as a confusion matrix, not one of answers.")
    columns = [c for c in free if role(c) in (None, "annotator") and not checks.has_word(c, GOLD)]
    vocabulary = Vocabulary(frame[columns])
    plain = [name for name in columns if not is_described(name)]
    groups = _groups(frame, plain) or _groups(frame, columns)
    if len(groups) > 1:
        doubt = "Several groups of columns share their labels, as if for several questions."
        return [reading(group, doubt) for group in groups]
    if not groups:
        return [reading(*found) for found in _unshared(frame, plain + with_role(free, "label"))]
    members = {*groups[0], *(name for name in plain if not vocabulary.counts[name])}
    group = [name for name in columns if name in members]
    rivals = [*_by_question(group), *_without_summary(frame, group)]
    rivals += _with_strays(frame, group, vocabulary)
    by_frequency = _by_frequency(frame, request, [*free, *items], group)
    return [*by_frequency, *(reading(*rival) for rival in rivals), reading(group)]


def is_described(name: Hashable) -> bool:
    """Whether a header suggests that its column is no annotator's."""
    return role(name) not in (None, "annotator") or checks.has_word(name, f"{GOLD}|{OTHER}")


def item_columns(frame: pd.DataFrame, request: Request) -> list[Hashable]:
    """Those asked for, or one named as the item, or else one at the edge that names the rows."""
    free = request.free(frame)
    if named := [*request.item] or with_role(free, "item", "id")[:1]:
        return named
    if request.rows_are_named or not free:
        return []
    edges = [name for name in dict.fromkeys([free[0], free[-1]]) if _is_id(frame, free, name)]
    unnamed = [name for name in free if re.fullmatch(r"unnamed\d+|index|key", header_key(name))]
    found = [*edges, *unnamed, *with_role(free, "content"), request.text]
    return [name for name in found if name is not None and checks.names_rows(frame[name])][:1]


def _is_id(frame: pd.DataFrame, free: Names, name: Hashable) -> bool:
    if not checks.names_rows(frame[name]) or names.in_series(name, free):
        return False
    if role(name) or names.FREQUENCY.fullmatch(header_key(name)):
        return False
    numbers = checks.as_number(frame[name].head(checks.SAMPLE_ROWS))
    if len(frame) <= FEW_ROWS and not numbers.is_monotonic_increasing:  # a few answers all differ
        kinds = frame[free].map(lambda cell: names.stem(cell) or cell, na_action="ignore")
        if kinds[name].dropna().isin(kinds.drop(columns=name).stack()).any():
            return False
    return (len(frame) > 5 and _counts_up(numbers)) or name in Vocabulary(frame[free]).foreign


def _groups(frame: pd.DataFrame, columns: Names) -> list[list[Hashable]]:
    """Columns that share their labels. rater1 and rater2 belong together, whatever they say."""
    vocabulary = Vocabulary(frame[columns])
    groups = [g for g in vocabulary.groups() if not checks.is_free_text(frame[g[0]])]
    groups = [g for g in groups if role(names.stem(g[0])) != "content"] or groups
    strangers = [name for name in columns if name in vocabulary.foreign and names.stem(name)]
    if not groups:
        people = [name for name in strangers if names.are_people([name])]
        return [people] if len(people) > 1 else []
    stems = [set(map(names.stem, group)) for group in groups]
    return [
        g + [c for c in strangers if names.stem(c) in s] for g, s in zip(groups, stems, strict=True)
    ]


def _unshared(frame: pd.DataFrame, columns: Names) -> list[Rival]:
    """No group of annotators was found, so this may be one annotator's file."""
    vocabulary = Vocabulary(frame[columns])
    filled = [c for c in columns if vocabulary.counts[c] and not checks.is_free_text(frame[c])]
    if len(filled) == 1:
        return [([name for name in columns if name in filled or not vocabulary.counts[name]], None)]
    if len(named := with_role(filled, "label")) == 1 and named[0] in vocabulary.foreign:
        return [(named, None)]
    doubt = "It is unclear which columns are annotators'."
    return [(group, doubt) for group in [filled, *([name] for name in filled)] if group]


def _by_question(group: Names) -> list[Rival]:
    """Headers that cross two lists, as ann_tone, ann_topic, bo_tone, bo_topic do."""
    words = [names.words(name) for name in group]
    places = zip(*words, strict=True) if len(set(map(len, words))) == 1 else ()
    axes = [list(dict.fromkeys(place)) for place in places if len(set(place)) > 1]
    if len(axes) != 2 or len(axes[0]) * len(axes[1]) != len(group):
        return []
    doubt = "The headers suggest several questions."
    return [([c for c in group if word in names.words(c)], doubt) for word in axes[1] + axes[0]]


def _without_summary(frame: pd.DataFrame, group: Names) -> Iterator[Rival]:
    """No annotator is a function of the others."""
    for name in (group[0], group[-1]) if len(group) <= MOST_TO_SUM else ():
        if not names.in_series(name, group) and checks.sums_up(frame[group], name):
            doubt = f"{listing([name])} is a function of the other columns, such as their majority."
            yield [other for other in group if other != name], doubt


def _with_strays(frame: pd.DataFrame, group: Names, vocabulary: Vocabulary) -> list[Rival]:
    """A column that uses the labels, or tells them in other words, may be an annotator's."""
    counts, members = vocabulary.counts, set(group)
    labels: Counter = Counter()
    for name in group:
        labels.update(counts[name])
    # With many classes, an answer may well be one that nobody else gave.
    novelty = len(labels) / labels.total() if len(labels) > FEW_LABELS else 0

    def may_answer(name: Hashable) -> bool:
        if is_described(name) or not counts[name]:
            return bool(counts[name]) and counts[name].keys() <= labels.keys()
        is_few = len(counts[name]) <= max(checks.SHORT_SCALE, 2 * len(labels))
        n, n_different = counts[name].total(), len(counts[name])
        by_chance = novelty**n * len(labels) ** (n_different - n)  # of sharing no label
        is_alike = labels.keys() & counts[name].keys() or by_chance > UNLIKELY
        return is_few and bool(is_alike or checks.predicts(frame, name, group))

    strays = [name for name in counts if name not in members and may_answer(name)]
    doubt = f"{listing(strays)} may or may not hold an annotator's answers."
    widened = [name for name in counts if name in members or name in strays]
    return [(widened, doubt)] if strays else []


def _by_frequency(
    frame: pd.DataFrame, request: Request, columns: Names, group: Names
) -> Iterator[Reading]:
    """If no pattern of answers comes twice, a column may say how many items each stands for."""
    others = [c for c in columns if c not in {*group} and role(c) not in ("item", "id")]
    others = [name for name in others if checks.is_numeric(frame[name], whole=True)]
    if not others or frame[group].duplicated().any():
        return
    n_patterns = frame[group].stack().nunique() ** min(len(group), 20)
    for name in others:
        numbers = checks.as_number(frame[name])
        is_likely = names.FREQUENCY.fullmatch(header_key(name)) or len(frame) >= n_patterns / 2 >= 2
        if is_likely and not _counts_up(numbers) and (numbers != frame[group].count(axis=1)).any():
            doubt = f"{listing([name])} may be a frequency: how many items a row stands for."
            says = f"each row stands for as many items as {listing([name])} says"
            aside = [c for c in request.free(frame) if c not in {*group, name}]
            yield Reading(
                "wide", [], None, group, doubt, {"ignore": aside, "frequency": name}, says
            )


def _counts_up(numbers: pd.Series) -> bool:
    return bool((numbers.diff().iloc[1:] == 1).all())


def _reading(
    frame: pd.DataFrame, request: Request, items: Names, columns: Names, doubt: str | None = None
) -> Reading:
    used = {*items, *columns}
    aside = [name for name in request.free(frame) if name not in used]
    if not request.layout and (whos := with_role(aside, "annotator")):
        doubt = f"{listing(whos)} seems to name the annotator."
    if request.frequency is not None:  # a row's copies are different items
        aside, items = aside + [name for name in items if name not in request.item], []
    if items and not request.layout and checks.Rows(frame[items].dropna()).repeat(*items):
        doubt = f"Items repeat in {listing(items)}."
    return Reading("wide", items, None, columns, doubt, {"ignore": aside})
