"""The check of a reading's result, whichever layout, platform or flags led to it."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from malr_crowd.readers import cells, names
from malr_crowd.readers.request import FILE, ROW, WHEN, WHY, Long, Offer, Request, Unclear
from malr_utils.answers import Answers
from malr_utils.messages import listing

SLIPS = 0.1  # within one file, this share of the items may have a text that was retyped
FEWEST_USES = 3  # of a label, for it to be someone's habit


def check_items(long: Long, request: Request) -> None:
    """Stop if another column would group the answers otherwise, unless the user named the item."""
    table = long.table
    if request.item or "annotator" not in table or ROW not in table or long.about.empty:
        return
    table = table[table["label"].notna() & (table[ROW] >= 0)]
    who, (item, items) = pd.factorize(table["annotator"])[0], pd.factorize(table["item"])
    n_files = table[FILE].nunique() if FILE in table else 1
    by_position = not long.named_by and n_files > 1
    is_alone = ~np.isin(who, who[_is_shared(item, who)])
    problems: dict[Hashable, str] = {}
    for name in long.about.columns.difference([FILE, WHY, WHEN], sort=False):
        is_headed = names.role(names.title(name)) in ("item", "id", "content")
        if not (is_headed or by_position or is_alone.any()):
            continue
        values = names.categorical(long.about[name])
        if not is_alone.any() and _n_pairs(item, values.codes[table[ROW]]) == len(items):
            continue  # the usual case: each item has one value
        values = names.renamed(values, map(names.exact_key, values.categories))
        other = values.codes.astype(int)[table[ROW].to_numpy(int)]
        if _n_pairs(other[other >= 0], who[other >= 0]) < cells.MOSTLY * len(other):
            continue  # it does not tell one annotator's items apart
        other = np.where(other < 0, -1 - np.arange(len(other)), other)
        joins, n_items = _is_shared(other, who), len(np.unique(item[other >= 0]))
        n_split = _n_pairs(item[other >= 0], other[other >= 0]) - n_items
        if (
            is_alone.any()
            and joins[is_alone].mean() > 0.5
            and (is_headed or not cells.is_numeric(long.about[name]))
        ):
            alone = listing(table["annotator"][is_alone & joins].unique(), 3)
            problems[name] = f"{alone} shares no item with anyone, but would by {listing([name])}."
        elif (
            by_position and n_split and (joins.mean() > 0.5 or cells.is_free_text(long.about[name]))
        ):
            problems[name] = (
                f"No column names the items, and the files differ in {listing([name])}."
            )
        elif is_headed and joins.mean() > 0.5 and n_split > SLIPS * n_items * (n_files == 1):
            problems[name] = f"{listing([*long.named_by, name])} group the answers differently."
    if problems:
        offers: list[Offer] = [
            (f"{c!r} names the items", {"item": names.bare(c)}) for c in problems
        ]
        if own := [*map(names.bare, long.named_by)]:
            place = len(offers) if is_alone.any() else 0
            offers.insert(place, (f"{listing(own)} names the items", {"item": own}))
        else:
            offers.append(("the rows are items, in order", {"ignore": [*problems]}))
        raise Unclear(next(iter(problems.values())), offers)


def _n_pairs(first: np.ndarray, second: np.ndarray) -> int:
    return len(pd.unique(first.astype(np.int64) * (second.max(initial=0) + 2) + second))


def _is_shared(group: np.ndarray, who: np.ndarray) -> np.ndarray:
    """For each entry: whether someone else has one in its group."""
    group = group - group.min(initial=0)
    someone = np.empty(group.max(initial=0) + 1, int)
    someone[group] = who
    return np.bincount(group, someone[group] != who)[group] > 0


def own_spellings(answers: Answers) -> list[str]:
    """Notes on annotators who have a label to themselves, and never give one that the others do."""
    K, n = len(answers.classes), answers.per_annotator
    if answers.anonymous or K * len(n) > cells.SAMPLE_CELLS:
        return []
    uses = np.bincount(answers.annotator * K + answers.label, minlength=len(n) * K).reshape(-1, K)
    is_habit, notes = uses >= FEWEST_USES, []
    for who, label in np.argwhere(is_habit & (uses == uses.sum(axis=0))):
        if len(never := answers.classes[(uses[who] == 0) & is_habit.any(axis=0)]):
            name, own = listing([answers.annotators[who]]), listing([answers.classes[label]])
            notes.append(f"Only {name} writes {own}, and never {listing(never, 3)}. A misspelling?")
    return notes[:3]


def summaries(answers: Answers) -> list[str]:
    """A note on annotators who always side with the majority, though the others often do not."""
    if answers.anonymous or len(answers.annotators) < 4 or len(answers) > cells.SAMPLE_CELLS:
        return []
    votes = answers.votes()
    outvoted = answers.sum_by_annotator(
        (votes < votes.max(axis=1, keepdims=True))[answers.item, answers.label]
    )
    suspects = answers.annotators[(outvoted == 0) & (answers.per_annotator == len(answers))]
    if suspects.empty or np.median(outvoted) < FEWEST_USES:
        return []
    return [f"{listing(suspects)} always sides with the majority. If it is a summary, --drop it."]
