"""The rows and columns of one CoNLL file, however it was saved."""

import csv
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path

from malr_crowd.readers.names import GAP_MARKS, MAYBE_GAPS
from malr_crowd.tagging.text import PREFIXED
from malr_utils.messages import listing

NOT_ANSWERED = ("?", "")
TOKEN_HEADINGS = ("token", "tokens", "word", "words", "form")
FEW_TAGS, MOSTLY_TAGS = 0.2, 0.7  # shares of a column's cells that look like tags
NEARLY_ALL = 0.9  # of the lines, which the separator must occur in

Rows = list[tuple[int, list[str]]]
Column = list[str | None]


@dataclass
class TagFile:
    path: Path
    tokens: list[str]
    lines: list[int]
    lengths: list[int]
    columns: dict[str, Column]
    document_starts: list[int]  # the lines that say -DOCSTART-


def is_gap(cell: str) -> bool:
    return cell in GAP_MARKS or cell.casefold() in MAYBE_GAPS


def has_bio(cells: Iterable[str]) -> bool:
    return any(re.match("[BISU][-_].", cell) for cell in set(cells))


def tag_share(cells: Iterable[str | None]) -> float:
    counts = Counter(cell for cell in cells if cell)
    is_tag = (
        n
        for cell, n in counts.items()
        if cell in ("O", "o", "0") or PREFIXED.fullmatch(cell.upper())
    )
    return sum(is_tag) / max(counts.total(), 1)


def split_rows(content: str) -> Rows:
    """Each line's number and cells, less comments. A break between sentences has no cells."""
    lines = unicodedata.normalize("NFC", content).split("\n")
    filled = [line.strip(" ") for line in lines if line.strip() and not line.startswith("#")]

    def separates(mark: str) -> bool:
        uses = (mark in (line.strip() if mark == "\t" and " " in line else line) for line in filled)
        return sum(uses) > NEARLY_ALL * len(filled)

    mark = next(filter(separates, "\t;,"), None)
    rows: Rows = []
    for number, line in enumerate(lines, 1):
        cells = line.split(mark) if mark and mark in line else re.split("[ \t]+", line.strip())
        if mark and re.search(rf'(^|{mark})"([^"]|"")+"({mark}|$)|^""{mark}""', line):
            cells = next(csv.reader([line], delimiter=mark))  # quoted by a spreadsheet
        cells = [cell.strip() for cell in cells]
        # "#" is also a token, so a comment is a line that opens a sentence and ends in no tag.
        opens = not rows or not rows[-1][1]
        ends_in_tag = cells[-1] in NOT_ANSWERED or tag_share(cells[-1:])
        if not (opens and line.startswith(("# ", "#\t")) and (" = " in line or not ends_in_tag)):
            rows.append((number, cells if any(cells) and cells[0] != "-DOCSTART-" else []))
    return rows


def _split_heading(rows: Rows) -> tuple[list[str], Rows]:
    """The columns' names, if any, and the rows below them, both with the token's column first."""
    filled = [row for row in rows if row[1]]
    untagged = list(takewhile(lambda row: not tag_share(row[1][1:]), filled[:5]))
    below = {cell for _, cells in filled[len(untagged) :] for cell in cells[1:] if cell}
    below |= {cell for _, cells in untagged for cell in cells[1:] if is_gap(cell)}
    headings = [row for row in untagged if len(row[1]) > 1 and not below & {*row[1][1:]}]
    named = [row for row in headings if _token_column(row[1]) is not None]
    unnamed = headings if len(untagged) == 1 and has_bio(below) else []
    top_line, top = next(iter(named + unnamed), (0, []))

    rows = [row for row in rows if row[0] > top_line]
    body = [cells for _, cells in rows if cells]
    token = _token_column(top)
    if token is None:  # the first column, unless that only numbers the tokens
        numbered = all(cells[0].isdecimal() and len(cells) > 2 for cells in body)
        token = int(numbered and tag_share(cells[1] for cells in body) < FEW_TAGS)
    ids = [n for n, name in enumerate(top) if re.fullmatch(r"(?i)sent(ence)?.?(id|#)?", name)]
    before = [n for n in range(token) if tag_share(c[n] for c in body if n < len(c)) > MOSTLY_TAGS]

    def arrange(cells: list[str]) -> list[str]:
        order = [token, *before, *range(token + 1, len(cells))]
        return [cells[n] for n in order if n < len(cells) and n not in ids]

    kept: Rows = []
    current = None
    for line, cells in rows:
        if ids and cells[ids[0] : ids[0] + 1] not in ([], [""], [current]):  # a new sentence's id
            current = cells[ids[0]]
            kept.append((line, []))
        kept.append((line, arrange(cells)))
    return arrange(top), kept


def _token_column(heading: list[str]) -> int | None:
    return next((n for n, name in enumerate(heading) if name.lower() in TOKEN_HEADINGS), None)


def parse(path: Path, content: str, missing: Collection[str], notes: list[str]) -> TagFile:
    heading, rows = _split_heading(split_rows(content))
    filled = [row for row in rows if row[1]]
    width = Counter(len(cells) for _, cells in filled).most_common(1)[0][0] if filled else 0
    tokens = [cells[0] for _, cells in filled]
    if width < 2 or not any(tokens) or (has_bio(tokens) and tag_share(tokens) > MOSTLY_TAGS):
        raise ValueError(f"{path} has no lines with a token and then a tag.")
    for number, cells in filled:
        if len(cells) < width or any(cells[width:]):
            raise ValueError(
                f"{path}, line {number}: expected {width} columns but found {len(cells)}, "
                f'{" ".join(cells)[:60]!r}. Write "?" for a missing tag, and use tabs between '
                "columns if tokens hold spaces."
            )
    # A column with neither a heading nor a tag is only a separator too many.
    heading += [""] * width
    used = [n for n in range(1, width) if heading[n] or any(cells[n] for _, cells in filled)] or [1]
    is_named = len({heading[n] for n in used} - {""}) == len(used)
    names = {n: heading[n] if is_named else f"column {n + 1}" for n in used}
    written = {name: [cells[n] for _, cells in filled] for n, name in names.items()}
    marks = {*NOT_ANSWERED, *missing}
    gaps = marks | {cell for column in written.values() for cell in set(column) if is_gap(cell)}
    columns = {
        name: [None if cell in gaps else cell for cell in column]
        for name, column in written.items()
    }
    if any(tag_share(column) > MOSTLY_TAGS for column in columns.values()):
        for name in [name for name, column in columns.items() if _is_other_layer(column)]:
            notes.append(f"Left out {name} of {path}, which holds no entity tags.")
            del columns[name]
    for name in columns:
        if words := sorted((gaps - marks) & (given := set(written[name]))):
            if given - gaps and given.isdisjoint("Oo0"):
                raise ValueError(
                    f'{path} has {words[0]!r} but no O in {name!r}. If it means "not answered", '
                    f'add --missing={shlex.quote(words[0])}; if "no entity", write O for it.'
                )
            notes.append(f'Read {listing(words)} as "not answered".')
    lengths = [len(list(run)) for full, run in groupby(rows, lambda row: bool(row[1])) if full]
    starts = [n for n, line in enumerate(content.split("\n"), 1) if "-DOCSTART-" in line]
    return TagFile(path, tokens, [row[0] for row in filled], lengths, columns, starts)


def _is_other_layer(column: Column) -> bool:
    """Parts of speech, offsets or CoNLL-2003's phrase chunks, which are nobody's answers."""
    has_chunks = "B-NP" in column or "I-NP" in column
    return any(column) and (tag_share(column) < FEW_TAGS or has_chunks)
