"""Tell a table's header from the titles above it and the data below it."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest

from malr_crowd.readers.names import header_key, is_like_an_item, role
from malr_utils.messages import listing

MAX_TITLE_ROWS, LONG_RUN = 30, 10
NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")


def find_header(
    rows: list[list[str]], header: bool | None, known: Iterable, file: str, notes: list[str]
) -> tuple[int, list[str] | None]:
    """The first row of data, and the header: the best-named full row above any that is data."""
    rows = [[cell.strip() for cell in row] for row in rows]
    if not any(map(any, rows)):
        raise ValueError(f"{file} is empty.")
    if header is not False and (stacked := _pandas_header(rows)):
        return stacked
    known = {header_key(name) for name in known if isinstance(name, str)}
    candidates, first_data = _above_data(rows, known)
    has_header = bool(candidates) if header is None else header
    top = min(candidates, default=first_data)
    if has_header and candidates:
        top = max(candidates, key=candidates.__getitem__)
    if titles := [next(filter(None, row)) for row in rows[:top] if any(row)]:
        notes.append(f"Skipped above the table in {file}: {listing(titles, 3)}.")
    if not has_header:
        notes.append(f"{file} has no header, so its columns are numbered from 1.")
    elif all(name.isdecimal() for name in rows[top]):
        notes.append(f"Took the first row of {file}, {listing(rows[top], 4)}, for its header.")
    return top + has_header, rows[top] if has_header else None


def distinct_names(names: list[str], file: str) -> list[str]:
    """A form repeats its question for each item, so those headers are numbered."""
    times, seen, distinct = Counter(filter(None, names)), Counter[str](), []
    if twice := [name for name, n in times.items() if n == 2 and not is_like_an_item(name)]:
        raise ValueError(f"{file} has several columns called {listing(twice)}.")
    for place, name in enumerate(names, 1):
        seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if times[name] > 1 else name or f"unnamed {place}")
    return distinct


def _pandas_header(rows: list[list[str]]) -> tuple[int, list[str]] | None:
    """pandas saves two levels of columns as two rows, and the index's name alone in a third."""
    if len(rows) < 4 or min(map(len, rows[:2])) < 3 or not all([rows[0][1], *rows[1][1:]]):
        return None
    # A merged cell names its first column alone.
    groups = rows[0][1:]
    for place in range(1, len(groups)):
        groups[place] = groups[place] or groups[place - 1]
    names = [f"{group} {name}" for group, name in zip(groups, rows[1][1:], strict=False)]
    is_grouped = 0 < len(set(groups)) < len(set(names)) == len(names)
    is_headed = role(rows[0][0]) == "aside" or role(rows[1][0]) in ("item", "id")
    if not is_grouped or is_headed or any(rows[2][1:]):
        return None
    names = names if len(set(groups)) > 1 else rows[1][1:]
    return 3, [next(iter(rows[2]), ""), *names]


def _above_data(rows: list[list[str]], known: set[str]) -> tuple[dict[int, tuple[int, int]], int]:
    """The full rows above the data, with how many known names and cells each has; the next row."""
    columns = [Counter(cells) for cells in zip_longest(*rows, fillvalue="")]
    width = max(sum(map(bool, row)) for row in rows)
    copies = Counter(map(tuple, rows))  # files that were joined repeat their header
    candidates: dict[int, tuple[int, int]] = {}
    for number, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if not (cells := [pair for pair in zip(row, columns, strict=False) if pair[0]]):
            continue
        times = copies[tuple(row)] if len(set(filter(None, row))) > 1 else 1
        own = [(cell, column) for cell, column in cells if column[cell] <= times]
        n_names = sum(_is_name(cell, known) for cell, _ in own)
        is_top = not candidates and any(_tops_numbers(*pair) for pair in own)
        is_top |= row[1:3] == ["0", "1"] and any(len(c) <= min(4, c.total() / 4) for _, c in own)
        is_header = n_names or is_top or _counts_up(row)
        if not is_header and _is_data(row, own, bool(candidates)):
            return candidates, number
        if len(cells) + (not row[0]) > width / 2:
            candidates[number] = n_names, sum(map(bool, row[1:]))
    return candidates, 0


def _is_name(cell: str, known: set[str]) -> bool:
    return bool(role(cell)) or (not cell.isdecimal() and header_key(cell) in known)


def _tops_numbers(cell: str, column: Counter) -> bool:
    words = [other for other in column if other and not NUMBER.fullmatch(other)]
    return words == [cell] and len(cell) > 3 and column.total() - column[""] > 5


def _is_data(row: list[str], own: list[tuple[str, Counter]], is_below_names: bool) -> bool:
    """Data recurs down its column, is a number among many, or repeats itself along the row."""
    cells = list(filter(None, row))
    n_words = sum(not (NUMBER.fullmatch(cell) and len(c) > c.total() / 2) for cell, c in own)
    repeats = len(set(cells)) < len(cells) and (len(set(cells)) == 1 or is_below_names)
    return repeats or n_words <= len(cells) / 2


def _counts_up(row: list[str]) -> bool:
    """Columns that are merely numbered, 0, 1, 2, …, perhaps after one for the item."""
    return any(
        cells == [str(start + step) for step in range(len(cells))] and len(cells) >= least
        for cells, least in [(row, 3), (row[1:], 3 if row[0] else 2)]
        for start in (0, 1, *map(int, filter(str.isdecimal, cells[: len(cells) >= LONG_RUN])))
        if not row[0].isdecimal() or cells is row
    )
