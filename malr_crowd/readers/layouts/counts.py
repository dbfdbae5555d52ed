"""One item a row, and one class a column, with its number of votes."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.special import chdtr

from malr_crowd.readers import checks, names
from malr_crowd.readers.layouts import wide
from malr_crowd.readers.names import Names, listing, role
from malr_crowd.readers.request import Reading, Request

MOST_CLASSES, FEWEST_ROWS, BEYOND_CHANCE = 200, 5, 0.005
OPPOSED, UNRELATED = -0.3, 0.15  # correlations; K counts with one sum have about -1 / (K - 1)
SOME_ZEROS, MANY_ZEROS = 0.1, 0.3  # shares of the cells
TOTAL = r"total|sum|counts?|n|num|votes|annotators|raters"


def propose(frame: pd.DataFrame, request: Request) -> list[Reading]:
    return _by_item(frame, request) + ([] if request.layout else _by_class(frame, request))


def _by_item(frame: pd.DataFrame, request: Request) -> list[Reading]:
    if frame.shape[1] > MOST_CLASSES and not request.layout:
        return []
    items = wide.item_columns(frame, request)
    if items and not request.item and _is_a_count(frame, items[0]):
        items = []
    free = [name for name in request.free(frame) if name not in items]
    free = [name for name in free if role(name) in (None, "content", "annotator")]
    numeric = [name for name in free if checks.is_numeric(frame[name])]
    whole = [name for name in numeric if checks.is_numeric(frame[name], whole=True)]
    numbers = frame[numeric].head(checks.SAMPLE_ROWS).apply(checks.as_number)
    if len(numeric) > len(whole) and _are_shares(numbers):
        raise ValueError(f"{listing(numeric)} add up to 1: they are shares, not answers or counts.")
    columns = [name for name in whole if not _is_total(numbers[whole], name)]
    if len(columns) < 2:
        return []
    run = _run_with_one_sum(numbers[columns].fillna(0))

    def reading(chosen: Names, doubt: str | None) -> Reading:
        ignore = [name for name in columns if name not in chosen]
        return Reading("counts", items, None, chosen, doubt, {"ignore": ignore})

    if request.layout:
        return [reading(columns, None)]
    doubt = "The numbers may count votes, rather than name classes."
    others = checks.Vocabulary(frame[[c for c in free if c not in (run or columns)]]).groups()
    if others and all(map(wide.is_described, run or columns)):
        return []  # they merely sum up the annotators' columns
    if run:
        has_votes = numbers[run].sum(axis=1).iloc[0] > 1 and len(frame) >= 2 * FEWEST_ROWS
        is_sure = has_votes and run == columns and not others and not names.are_people(run)
        return [reading(run, None if is_sure and numbers[run].max(axis=None) > 1 else doubt)]
    highest = numbers[columns].max()
    alike = [name for name in columns if numbers[name].min() <= 2 * highest.drop(name).max()]
    is_likely = len(alike) > 1 and not names.are_people(alike) and _compete(numbers[alike])
    return [reading(alike, doubt)] if is_likely else []


def _by_class(frame: pd.DataFrame, request: Request) -> list[Reading]:
    """A row for each class, named in the first column: then the columns have about one total."""
    first, *others = frame.columns
    if len(frame) > min(len(others), MOST_CLASSES) or request.item or not frame[first].is_unique:
        return []
    numbers = frame[others[:MOST_CLASSES]].fillna(0).apply(checks.as_number)
    aside = [c for c in numbers if numbers[c].isna().any() or _is_total(numbers.fillna(0), c)]
    numbers = numbers.drop(columns=aside)
    are_ranks = ((numbers.nunique() == len(frame)) & (numbers.max() == len(frame))).all()
    if are_ranks or not ((numbers >= 0) & (numbers % 1 == 0)).all(axis=None):
        return []
    if role(first) != "label" and not _have_one_total(numbers):
        return []
    doubt = "The numbers may count votes, with a row for each class."
    says = f"each row is a class, named in {listing([first])}, with its votes for each item"
    return [Reading("counts", [], None, others, doubt, {"label": first, "ignore": aside}, says)]


def _have_one_total(numbers: pd.DataFrame) -> bool:
    """The columns' totals vary far less than sums of independent answers would (a χ² test)."""
    n, by_chance = numbers.shape[1], numbers.var(axis=1).sum()
    if n < FEWEST_ROWS or not by_chance or numbers.max(axis=None) < 2:
        return False
    return chdtr(n - 1, (n - 1) * numbers.sum().var() / by_chance) < BEYOND_CHANCE


def _is_a_count(frame: pd.DataFrame, name: Hashable) -> bool:
    """Large counts can be all different, as ids are. Ids come in order, or are named so."""
    numbers = checks.as_number(frame[name])
    is_unnamed = not role(name) and not checks.has_word(name, "ids?|key|no|number")
    return is_unnamed and numbers.max() < 10_000 and not numbers.is_monotonic_increasing


def _is_total(numbers: pd.DataFrame, name: Hashable) -> bool:
    is_named = all(checks.has_word(word, TOTAL) for word in names.words(name) or ["?"])
    is_sum = numbers.shape[1] > 2 and (2 * numbers[name] == numbers.sum(axis=1)).all()
    return bool((is_named and len(str(name)) > 1) or (is_sum and numbers[name].any()))


def _are_shares(numbers: pd.DataFrame) -> bool:
    return numbers.shape[1] > 1 and bool(((numbers.sum(axis=1) - 1).abs() < 0.02).all())


def _run_with_one_sum(numbers: pd.DataFrame) -> list[Hashable]:
    """The most neighbouring columns that vary, yet add up to the same in every row."""
    sums = np.pad(numbers.to_numpy().cumsum(axis=1), [(0, 0), (1, 0)])
    shapes = pd.factorize(pd.Series([column.tobytes() for column in (sums - sums[0]).T]))[0]
    ends = {shape: end for end, shape in enumerate(shapes)}
    start = max(range(len(shapes)), key=lambda start: ends[shapes[start]] - start)
    run = numbers.columns[start : ends[shapes[start]]]
    return [*run] if len(numbers) >= FEWEST_ROWS and (numbers[run].nunique() > 1).any() else []


def _compete(numbers: pd.DataFrame) -> bool:
    """Annotators' numbers rise and fall together. Votes for one class are votes lost to another."""
    if len(numbers) < FEWEST_ROWS:
        return False
    pairs = numbers.corr().to_numpy()[np.triu_indices(numbers.shape[1], 1)]
    together = np.nanmean(pairs) if np.isfinite(pairs).any() else 0
    has_gaps = (numbers.fillna(0) == 0).mean(axis=None) > SOME_ZEROS
    is_opposed = together < (OPPOSED / (numbers.shape[1] - 1) if has_gaps else OPPOSED)
    is_tally = numbers.max(axis=None) > 2 and (numbers == 0).mean(axis=None) > MANY_ZEROS
    return bool(is_opposed or (is_tally and together < UNRELATED))
