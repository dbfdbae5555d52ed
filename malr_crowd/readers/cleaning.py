"""From a long table to `Answers`: merge spellings, and leave out what is no answer."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from malr_crowd.readers import gaps, labels, names
from malr_crowd.readers.names import exact_key, listed, loose_key, number_key, unify
from malr_crowd.readers.request import FILE, WHEN, WHY, Long, Request
from malr_crowd.readers.tally import Entries, once_each
from malr_utils.answers import Answers
from malr_utils.messages import listing


def as_answers(long: Long, request: Request, scales: list[list]) -> tuple[Answers, pd.Series]:
    """The answers, and any gold labels among them, by item."""
    table, notes, is_anonymous = long.table, request.notes, "annotator" not in long.table
    entries, gold = _entries(long, request)
    gaps.leave_out(entries, request)
    label = labels.as_sets(entries.given.remove_unused_categories(), long.where, notes)
    label = labels.with_points(label, notes)
    entries.label = unify(label, exact_key, "class", [])
    entries.leave_out(entries.label.isna(), "blank")
    if is_anonymous:
        entries.who = _placeholders(entries)
        notes.append("The annotators have no names, so no verdicts on them are possible.")
    _check_names(entries, table.index)
    key = labels.spelling_key(entries, request)
    entries.label = unify(label, key, "class", notes)
    labels.check(entries.given, entries.item, long.where, request.classes is not None)
    gaps.ask_about_others(entries, request, is_grid=long.empty_cells is not None)
    once_each(entries, request.repeats, table.get(WHEN), notes)
    if entries.left_out.total():
        notes.append(entries.summary())

    answers = labels.in_order(_built(entries), request.classes, scales, key)
    spelling = {key(name): name for name in answers.classes}
    gold = gold.dropna().map(lambda name: spelling.get(key(name), name))
    left_out = tuple((+entries.left_out).most_common())
    return replace(answers, anonymous=is_anonymous, left_out=left_out), gold


def _entries(long: Long, request: Request) -> tuple[Entries, pd.Series]:
    """Without what the platform voided, the dropped annotators and the gold, which is returned."""
    table, notes = long.table, request.notes
    item = who = _names(table, "item", notes)
    if "annotator" in table:
        who = _names(table, "annotator", notes)
        who = who if request.exact_names else _merged(who, _person_key, item, "annotator", notes)
    entries = Entries(
        item, who.copy(), names.categorical(table["label"]), np.ones(len(table), bool)
    )
    entries.left_out["blank"] = long.empty_cells or 0
    why = names.categorical(table.get(WHY, np.full(len(table), np.nan)))
    for reason in why.categories:
        entries.leave_out(why == reason, reason)
    known = who.categories.tolist() if "annotator" in table else []
    gone = [name for asked in request.drop for name in _called(asked, known)]
    entries.leave_out(who.isin(gone), "dropped as asked")
    golden = [] if request.wide or request.exact_names else names.with_role(known, "gold")
    is_gold = (why == "gold") | (who.isin(golden) & entries.counted)
    entries.leave_out(is_gold, "gold")
    entries.who[~entries.counted] = np.nan
    return entries, pd.Series(*(np.asarray(c[is_gold], object) for c in (entries.label, item)))


def _called(asked: object, known: list) -> list:
    if not known:
        raise ValueError("--drop needs annotators' names, and these answers have none.")
    for key in exact_key, names.fingerprint:
        if found := [name for name in known if key(name) == key(asked)]:
            return found
    raise ValueError(f"--drop {listing([asked])} is none of {listing(known)}.")


def _check_names(entries: Entries, rows: pd.Index) -> None:
    for what, column in ("item", entries.item), ("annotator", entries.who):
        if (nameless := entries.counted & column.isna()).any():
            row = " of ".join(map(str, listed(rows[nameless.argmax()])[::-1]))
            raise ValueError(f"Row {row} has a label but names no {what}.")


def _built(entries: Entries) -> Answers:
    if not entries.counted.any():
        raise ValueError("There are no answers: each one is contradicted by its own annotator.")
    # A row with no label only keeps its item's name, so any annotator will do for it.
    who = entries.who.fillna(entries.who[entries.counted][0])
    columns = entries.item, who, entries.given
    answers = Answers.from_columns(*(names.typed(c[entries.item.notna()]) for c in columns))
    order = np.argsort(answers.item * len(answers.annotators) + answers.annotator, kind="stable")
    codes: dict = {name: getattr(answers, name)[order] for name in ("item", "annotator", "label")}
    return replace(answers, **codes)  # sorted, so that the order of the rows never matters


def _names(table: pd.DataFrame, what: str, notes: list[str]) -> pd.Categorical:
    """A spreadsheet turns 007 into 7, so those are one name unless some file has both."""
    found = unify(table[what], exact_key, what, notes)
    if FILE not in table or len((files := names.categorical(table[FILE])).categories) < 2:
        return found
    return _merged(found, lambda n: re.sub(r"^0+(?=\d+$)", "", number_key(n)), files, what, notes)


def _person_key(name: object) -> str:
    """`Ann` is `ann`, unless both answered one item. `aB3x` is an id, and stays as it is."""
    text = str(name)
    is_plain = text in (text.lower(), text.upper(), text.capitalize())
    is_words = re.fullmatch(r"([A-Z][^\WA-Z\d]+[\W_]*)+\d*", text)
    return loose_key(text) if is_plain or is_words else text


def _merged(
    found: pd.Categorical, key: Callable, groups: pd.Categorical, what: str, notes: list[str]
) -> pd.Categorical:
    """Names with one key are one name, unless two of them occur in one group."""
    keys = {name: key(name) for name in found.categories}
    if len(set(keys.values())) == len(keys):
        return found
    pairs = pd.DataFrame({"group": groups.codes, "name": found.astype(object)}).drop_duplicates()
    pairs["name"] = pairs["name"].map(keys)
    apart = {*pairs["name"][pairs.duplicated()]}
    return unify(found, lambda n: repr(n) if keys[n] in apart else keys[n], what, notes)


def _placeholders(entries: Entries) -> pd.Categorical:
    """Number each item's answers from 1, in an order that says nothing of the labels."""
    item, label = entries.item, entries.label
    order = [c.categories.astype(str).argsort().argsort() for c in (label, item)]
    ranks = [np.append(rank, 0)[c.codes] for rank, c in zip(order, (label, item), strict=True)]
    given = np.lexsort(ranks)
    given = np.random.default_rng(0).permutation(given[entries.counted[given]])
    number = np.ones(len(item), int)
    number[given] += pd.Series(given).groupby(item.codes[given]).cumcount().to_numpy()
    return pd.Categorical(number)
