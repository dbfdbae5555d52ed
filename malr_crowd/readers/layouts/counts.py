"""One item a row, and one class a column, with its number of votes."""

from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd

from malr_crowd.readers import checks, names
from malr_crowd.readers.checks import Names
from malr_crowd.readers.layouts import wide
from malr_crowd.readers.names import listing, role
from malr_crowd.readers.request import Long, Options, Reading, Request

MAX_VOTES, MOST_CLASSES, FEWEST_ROWS = 20_000_000, 200, 5
OPPOSED, UNRELATED = -0.3, 0.15  # correlations; K counts with one sum have about -1 / (K - 1)
SOME_ZEROS, MANY_ZEROS = 0.1, 0.3  # shares of the cells
TOTAL = r"total|sum|counts?|n|num|votes|annotators|raters"


def propose(frame: pd.DataFrame, request: Request) -> list[Reading]:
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
    options: Options = {"layout": "counts", "item": items}

    def reading(chosen: Names, doubt: str | None) -> Reading:
        ignore = [name for name in columns if name not in chosen]
        says = f"each row is an item, and {listing(chosen, 8)} count the votes for each class"
        read = partial(read_counts, frame, request, items, chosen)
        return Reading(says, options | {"ignore": ignore}, read, doubt)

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


def read_counts(frame: pd.DataFrame, request: Request, items: Names, columns: Names) -> Long:
    item, about, rows = wide.by_row(frame, request, items, columns, "class")
    counts = np.column_stack([as_counts(frame[name]) for name in columns])
    if counts.sum() > MAX_VOTES:
        raise ValueError(
            f"{listing(columns)} count {counts.sum():,} votes; the limit is {MAX_VOTES:,}."
        )
    counts = np.column_stack([counts, ~counts.any(axis=1)])  # so that every item is named
    row, column = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    label = np.array([*columns, None], object)[column]
    table = pd.DataFrame({"item": item[row], "label": label}, frame.index[row])
    return Long(table, about, "The header", rows)


def as_counts(column: pd.Series) -> np.ndarray:
    numbers = checks.as_number(column).mask(column.isna(), 0)
    if (bad := ~(numbers.between(0, MAX_VOTES) & (numbers % 1 == 0))).any():
        cell = f"{listing(column[bad][:1])} in row {bad.idxmax()} of {listing([column.name])}"
        raise ValueError(f"{cell} is not a count, from 0 to {MAX_VOTES:,}.")
    return numbers.to_numpy(int)
