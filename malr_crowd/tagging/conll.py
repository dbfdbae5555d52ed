"""Tags in CoNLL columns: one token a line, and a blank line after each sentence."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import groupby, zip_longest
from pathlib import Path

import numpy as np

from malr_crowd.readers.files import file_names
from malr_crowd.readers.names import role
from malr_crowd.readers.text import read_text
from malr_crowd.tagging.columns import (
    NOT_ANSWERED,
    TOKEN_HEADINGS,
    Column,
    TagFile,
    has_bio,
    is_gap,
    parse,
    split_rows,
    tag_share,
)
from malr_crowd.tagging.text import PREFIXED, Sentences, TaggedText, by_sentence
from malr_utils.files import atomic
from malr_utils.messages import listing
from malr_utils.tabular import MAX_CLASSES

SUFFIXED = re.compile(r"(.+)[-_]([BIESLU])$")  # as in PER-B
TAG_SUFFIXES = (".conll", ".bio", ".iob", ".iob2", ".bioes", ".bmes")


def read_conll(
    source: str | os.PathLike | Iterable | Mapping,
    encoding: str | None = None,
    *,
    missing: Collection[str] = (),
    label: str | None = None,
) -> TaggedText:
    """One file per annotator (a list, or a dictionary by name), or one file with a column each.

    The token comes first. "?", "NA" and whatever `missing` lists mean "not answered". `label`
    names the column to read in each file. What was assumed is told in `.answers.notes`.
    """
    given = [source] if isinstance(source, str | os.PathLike) else source
    paths = [Path(path) for path in (given.values() if isinstance(given, Mapping) else given)]
    if not paths:
        raise ValueError("No tag files were given.")
    stems = file_names(paths)
    notes: list[str] = []
    files = [parse(path, read_text(path, encoding, notes), missing, notes) for path in paths]
    first = files[0]
    for other in files[1:]:
        _check_same_tokens(first, other)
        if other.lengths != first.lengths:
            notes.append(f"{other.path} breaks sentences elsewhere; used those of {first.path}.")
    if len(files) > 1 or len(first.columns) == 1 or label or isinstance(given, Mapping):
        names = list(given) if isinstance(given, Mapping) else stems
        columns = {
            n: _own_column(f, files, label, notes) for n, f in zip(names, files, strict=True)
        }
    else:
        columns = _without_gold(first, 2, notes)

    lengths, spelling = np.array(first.lengths), _spellings(columns.values(), notes)
    tags = {
        name: by_sentence(np.array([spelling.get(tag) for tag in column], object), lengths)
        for name, column in columns.items()
    }
    text = TaggedText.from_tags(by_sentence(np.array(first.tokens, object), lengths), tags)
    answers = replace(text.answers, notes=tuple(dict.fromkeys(notes)))
    first_lines = np.array(first.lines)[np.cumsum(lengths) - lengths]
    documents = np.searchsorted(first.document_starts, first_lines)
    return replace(text, answers=answers, documents=documents if first.document_starts else None)


def _without_gold(file: TagFile, fewest: int, notes: list[str]) -> dict[str, Column]:
    """The columns that are not headed "gold" or the like, if at least `fewest` are left."""
    gold = [name for name in file.columns if role(name) == "gold"]
    if not gold or len(file.columns) - len(gold) < fewest:
        return file.columns
    notes.append(f"Left out {listing(gold)}: true tags are no annotator's.")
    return {name: column for name, column in file.columns.items() if name not in gold}


def _own_column(file: TagFile, files: list[TagFile], label: str | None, notes: list[str]) -> Column:
    """An annotator's tags. A column that is the same in every file was handed out with it."""
    if label is not None:
        if not (named := [name for name in (label, f"column {label}") if name in file.columns]):
            raise ValueError(f"{file.path} has tags in {listing(file.columns)}, not in {label!r}.")
        return file.columns[named[0]]
    columns = _without_gold(file, 1, notes)
    own = [n for n in columns if any(other.columns.get(n) != columns[n] for other in files)]
    if len(own) > 1:
        raise ValueError(
            f"{file.path} has tags in {listing(own)}. Name the annotator's own with --label, as "
            f"in --label {shlex.quote(own[-1].removeprefix('column '))}."
        )
    name = (own or [*columns])[-1]
    if len(columns) > 1:
        notes.append(f"Read {name!r} of {file.path}.")
    return columns[name]


def read_tokens(path: Path, encoding: str | None = None) -> Sentences:
    """The sentences of a file with a token on each line, with or without tags."""
    rows = [cells for _, cells in split_rows(read_text(path, encoding))]
    if any(len(cells) > 1 for cells in rows):
        file = parse(path, read_text(path, encoding), (), [])
        return by_sentence(np.array(file.tokens, object), np.array(file.lengths))
    return [[cells[0] for cells in run] for filled, run in groupby(rows, bool) if filled]


def write_conll(path: str | Path, sentences: Sentences, tags: Sentences) -> None:
    """Write a token, a tab and a tag on each line."""
    with atomic(Path(path)) as scratch, scratch.open("w", encoding="utf-8") as file:
        for pair in zip(sentences, tags, strict=True):
            file.writelines(f"{token}\t{tag}\n" for token, tag in zip(*pair, strict=True))
            file.write("\n")


def looks_like_conll(
    path: Path, encoding: str | None = None, missing: Collection[str] = ()
) -> bool:
    """By the suffix, or else by lines that are mostly O or tags such as B-PER after the token."""
    if path.suffix.lower() in TAG_SUFFIXES:
        return True
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".json", ".jsonl", ".gz", ".zip", ".ods"):
        return False
    lines = split_rows(read_text(path, encoding)[:1_000_000].strip("\n"))
    rows = [["?" if is_gap(c) or c in missing else c for c in row] for _, row in lines if row]
    top = rows[0] if rows else []
    roles = {"token" if cell.lower() in TOKEN_HEADINGS else role(cell) for cell in top}
    of_table = "annotator" in roles or (roles & {"item", "id"} and "token" not in roles)
    if of_table and "O" not in top and not has_bio(top):
        return False  # the header of a table of answers, whatever its labels
    tags = [cell for row in rows for cell in row[1:] if cell not in NOT_ANSWERED]
    last = [row[-1] for row in rows if row[-1] not in NOT_ANSWERED]
    # Blood groups A, B and O in a table must not pass for tags: bare tags need sentence breaks.
    bare = last.count("O") > len(last) / 2 and (len(rows) < len(lines) or set(tags) == {"O"})
    is_bmes = {"B", "E"} <= set(last[1:]) <= set("BMESO") and len(rows) < len(lines)
    return bare or is_bmes or (has_bio(tags) and max(map(tag_share, zip_longest(*rows))) > 0.6)


def _spellings(columns: Iterable[Column], notes: list[str]) -> dict[str | None, str]:
    """Tags that differ only in case are one tag; a type is spelt as it most often is."""
    counts = Counter(tag for column in columns for tag in column if tag)
    if len(counts) > MAX_CLASSES:
        raise ValueError(f"{len(counts):,} different tags: the token must come before its tag.")
    are_suffixed = all(tag in "Oo0" or SUFFIXED.fullmatch(tag) for tag in counts) and not has_bio(
        counts
    )
    types: dict[str, str] = {}
    spelling: dict[str | None, str] = {}
    for tag in sorted(counts, key=lambda tag: (-counts[tag], tag)):
        usual = SUFFIXED.sub(r"\2-\1", tag) if are_suffixed else tag
        prefixed = len(usual) > 2 and PREFIXED.fullmatch(usual.upper())
        prefix, name = (f"{usual[0].upper()}-", usual[2:]) if prefixed else ("", usual)
        outside = tag == "o" or (tag == "0" and tag_share(counts) > 0.5)
        spelling[tag] = "O" if outside else prefix + types.setdefault(name.casefold(), name)
        if spelling[tag] != tag:
            notes.append(f"Read the tag {tag!r} as {spelling[tag]!r}.")
    return spelling


def _check_same_tokens(first: TagFile, other: TagFile) -> None:
    def place(file: TagFile, n: int) -> str:
        if n == len(file.tokens):
            return f"{file.path} ends at line {file.lines[-1]}"
        return f"{file.path}, line {file.lines[n]}, has {file.tokens[n]!r}"

    for n, (ours, theirs) in enumerate(zip_longest(first.tokens, other.tokens)):
        if ours != theirs:
            raise ValueError(f"The tokens differ: {place(other, n)} but {place(first, n)}.")
