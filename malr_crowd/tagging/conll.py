"""Tags in CoNLL columns: one token a line, and a blank line after each sentence."""

import csv
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, takewhile, zip_longest
from pathlib import Path

import numpy as np

from malr_crowd.readers.files import file_names
from malr_crowd.readers.names import role
from malr_crowd.readers.text import read_text
from malr_crowd.tagging.text import PREFIXED, Sentences, TaggedText, by_sentence
from malr_utils.answers import MAX_CLASSES
from malr_utils.files import atomic

NOT_ANSWERED = ("?", "")
TOKEN_HEADINGS = ("token", "tokens", "word", "words", "form")

Rows = list[tuple[int, list[str]]]


@dataclass
class _File:
    path: Path
    tokens: list[str]
    lines: list[int]
    lengths: list[int]
    columns: dict[str, list[str | None]]


def read_conll(
    source: str | os.PathLike | Iterable | Mapping, encoding: str | None = None
) -> TaggedText:
    """One file per annotator (a list, or a dictionary by name), or one file with a column each.

    The token comes first and "?" is "not answered". Of several files, each one's last column is
    read. What was assumed on reading is told in `.answers.notes`.
    """
    given = [source] if isinstance(source, str | os.PathLike) else source
    paths = [Path(path) for path in (given.values() if isinstance(given, Mapping) else given)]
    if not paths:
        raise ValueError("No tag files were given.")
    stems = file_names(paths)
    notes: list[str] = []
    files = [_parse(path, read_text(path, encoding, notes), notes) for path in paths]
    first = files[0]
    for other in files[1:]:
        _check_same_tokens(first, other)
        if other.lengths != first.lengths:
            notes.append(f"{other.path} breaks sentences elsewhere; used those of {first.path}.")
    columns: Mapping = first.columns
    if len(files) > 1 or len(columns) == 1 or isinstance(given, Mapping):
        names = list(given) if isinstance(given, Mapping) else stems
        columns = {n: [*file.columns.values()][-1] for n, file in zip(names, files, strict=True)}
        notes += [f"Read the last column of {f.path}." for f in files if len(f.columns) > 1]

    lengths, spelling = np.array(first.lengths), _spellings(columns.values(), notes)
    tags = {
        name: by_sentence(np.array([spelling.get(tag) for tag in column], object), lengths)
        for name, column in columns.items()
    }
    text = TaggedText.from_tags(by_sentence(np.array(first.tokens, object), lengths), tags)
    return replace(text, answers=replace(text.answers, notes=tuple(notes)))


def write_conll(path: str | Path, sentences: Sentences, tags: Sentences) -> None:
    """Write a token, a tab and a tag on each line."""
    with atomic(Path(path)) as scratch, scratch.open("w", encoding="utf-8") as file:
        for pair in zip(sentences, tags, strict=True):
            file.writelines(f"{token}\t{tag}\n" for token, tag in zip(*pair, strict=True))
            file.write("\n")


def looks_like_conll(path: Path, encoding: str | None = None) -> bool:
    """By the suffix, or else by lines that are mostly O or tags such as B-PER after the token."""
    if path.suffix.lower() in (".conll", ".bio", ".iob", ".iob2", ".bioes", ".bmes"):
        return True
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".json", ".jsonl", ".gz", ".zip", ".ann"):
        return False
    lines = _rows(read_text(path, encoding)[:1_000_000].strip("\n"))
    rows = [cells for _, cells in lines if cells]
    top = rows[0] if rows else []
    roles = {"token" if cell.lower() in TOKEN_HEADINGS else role(cell) for cell in top}
    of_table = "annotator" in roles or (roles & {"item", "id"} and "token" not in roles)
    if of_table and "O" not in top and not _has_bio(top):
        return False  # the header of a table of answers, whatever its labels
    tags = [cell for row in rows for cell in row[1:] if cell not in NOT_ANSWERED]
    last = [row[-1] for row in rows if row[-1] not in NOT_ANSWERED]
    # Blood groups A, B and O in a table must not pass for tags: bare tags need sentence breaks.
    bare = last.count("O") > len(last) / 2 and (len(rows) < len(lines) or set(tags) == {"O"})
    is_bmes = {"B", "E"} <= set(last[1:]) <= set("BMESO") and len(rows) < len(lines)
    return bare or is_bmes or (_has_bio(tags) and max(map(_tag_share, zip_longest(*rows))) > 0.6)


def _has_bio(cells: Iterable[str]) -> bool:
    return any(re.match("[BISU][-_].", cell) for cell in set(cells))


def _tag_share(cells: Iterable[str | None]) -> float:
    counts = Counter(cell for cell in cells if cell)
    is_tag = (
        n
        for cell, n in counts.items()
        if cell in ("O", "o", "0") or PREFIXED.fullmatch(cell.upper())
    )
    return sum(is_tag) / max(counts.total(), 1)


def _rows(content: str) -> Rows:
    """Each line's number and cells, less comments. A break between sentences has no cells."""
    lines = unicodedata.normalize("NFC", content).split("\n")
    filled = [line.strip(" ") for line in lines if line.strip() and not line.startswith("#")]

    def separates(mark: str) -> bool:
        uses = (mark in (line.strip() if mark == "\t" and " " in line else line) for line in filled)
        return sum(uses) > 0.9 * len(filled)

    mark = next(filter(separates, "\t;,"), None)
    rows: Rows = []
    for number, line in enumerate(lines, 1):
        cells = line.split(mark) if mark and mark in line else re.split("[ \t]+", line.strip())
        if mark and re.search(rf'(^|{mark})"([^"]|"")+"({mark}|$)|^""{mark}""', line):
            cells = next(csv.reader([line], delimiter=mark))  # quoted by a spreadsheet
        cells = [cell.strip() for cell in cells]
        # "#" is also a token, so a comment is a line that opens a sentence and ends in no tag.
        opens = not rows or not rows[-1][1]
        ends_in_tag = cells[-1] in NOT_ANSWERED or _tag_share(cells[-1:])
        if not (opens and line.startswith(("# ", "#\t")) and (" = " in line or not ends_in_tag)):
            rows.append((number, cells if any(cells) and cells[0] != "-DOCSTART-" else []))
    return rows


def _split_heading(rows: Rows) -> tuple[list[str], Rows]:
    """The columns' names, if any, and the rows below them, both with the token's column first."""
    filled = [row for row in rows if row[1]]
    untagged = list(takewhile(lambda row: not _tag_share(row[1][1:]), filled[:5]))
    below = {cell for _, cells in filled[len(untagged) :] for cell in cells[1:] if cell}
    headings = [row for row in untagged if len(row[1]) > 1 and not {"?", *below} & {*row[1][1:]}]
    named = [row for row in headings if _token_column(row[1]) is not None]
    unnamed = headings if len(untagged) == 1 and _has_bio(below) else []
    top_line, top = next(iter(named + unnamed), (0, []))

    rows = [row for row in rows if row[0] > top_line]
    body = [cells for _, cells in rows if cells]
    token = _token_column(top)
    if token is None:  # the first column, unless that only numbers the tokens
        numbered = all(cells[0].isdecimal() and len(cells) > 2 for cells in body)
        token = int(numbered and _tag_share(cells[1] for cells in body) < 0.2)
    ids = [n for n, name in enumerate(top) if re.fullmatch(r"(?i)sent(ence)?.?(id|#)?", name)]
    before = [n for n in range(token) if _tag_share(c[n] for c in body if n < len(c)) > 0.7]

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


def _parse(path: Path, content: str, notes: list[str]) -> _File:
    heading, rows = _split_heading(_rows(content))
    filled = [row for row in rows if row[1]]
    width = Counter(len(cells) for _, cells in filled).most_common(1)[0][0] if filled else 0
    tokens = [cells[0] for _, cells in filled]
    if width < 2 or not any(tokens) or (_has_bio(tokens) and _tag_share(tokens) > 0.7):
        raise ValueError(f"{path} has no lines with a token and then a tag.")
    for number, cells in filled:
        if len(cells) < width or any(cells[width:]):
            raise ValueError(
                f"{path}, line {number}: expected {width} columns but found {len(cells)}, "
                f'{" ".join(cells)[:60]!r}. Write "?" for a missing tag, and use tabs between '
                "columns if tokens hold spaces."
            )
    while width > 2 and not any(cells[width - 1] for _, cells in filled):
        width -= 1  # a separator at the end of every line
    names = heading[1:width]
    if len(set(filter(None, names))) != width - 1:
        names = [f"column {n + 1}" for n in range(1, width)]
    columns = {
        name: [None if cells[n] in NOT_ANSWERED else cells[n] for _, cells in filled]
        for n, name in enumerate(names, 1)
    }
    if any(_tag_share(column) > 0.7 for column in columns.values()):
        for name in [name for name, column in columns.items() if _is_other_layer(column)]:
            notes.append(f"Left out {name} of {path}, which holds no entity tags.")
            del columns[name]
    lengths = [len(list(run)) for full, run in groupby(rows, lambda row: bool(row[1])) if full]
    return _File(path, tokens, [row[0] for row in filled], lengths, columns)


def _is_other_layer(column: list[str | None]) -> bool:
    """Parts of speech, offsets or CoNLL-2003's phrase chunks, which are nobody's answers."""
    return any(column) and (_tag_share(column) < 0.2 or {"B-NP", "I-NP"} & set(column) != set())


def _spellings(columns: Iterable[list[str | None]], notes: list[str]) -> dict[str | None, str]:
    """Tags that differ only in case are one tag; a type is spelt as it most often is."""
    counts = Counter(tag for column in columns for tag in column if tag)
    if len(counts) > MAX_CLASSES:
        raise ValueError(f"{len(counts):,} different tags: the token must come before its tag.")
    types: dict[str, str] = {}
    spelling: dict[str | None, str] = {}
    for tag in sorted(counts, key=lambda tag: (-counts[tag], tag)):
        prefixed = len(tag) > 2 and PREFIXED.fullmatch(tag.upper())
        prefix, name = (f"{tag[0].upper()}-", tag[2:]) if prefixed else ("", tag)
        outside = tag == "o" or (tag == "0" and _tag_share(counts) > 0.5)
        spelling[tag] = "O" if outside else prefix + types.setdefault(name.casefold(), name)
        if spelling[tag] != tag:
            notes.append(f"Read the tag {tag!r} as {spelling[tag]!r}.")
    return spelling


def _check_same_tokens(first: _File, other: _File) -> None:
    def place(file: _File, n: int) -> str:
        if n == len(file.tokens):
            return f"{file.path} ends at line {file.lines[-1]}"
        return f"{file.path}, line {file.lines[n]}, has {file.tokens[n]!r}"

    for n, (ours, theirs) in enumerate(zip_longest(first.tokens, other.tokens)):
        if ours != theirs:
            raise ValueError(f"The tokens differ: {place(other, n)} but {place(first, n)}.")
