"""Read the items that `malr predict` labels, some thousands at a time."""

import argparse
import csv
import re
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from malr_crowd.labelling.inputs import Columns
from malr_crowd.labelling.labeller import BATCH, Labeller
from malr_crowd.readers.items import as_numbers
from malr_crowd.readers.names import find_column, matching_columns, with_role
from malr_crowd.readers.table import read_chunks, read_table
from malr_crowd.readers.text import find_encoding
from malr_utils.messages import count, listing


def read_new_items(
    args: argparse.Namespace, labeller: Labeller, notes: list[str]
) -> Iterator[pd.Series | pd.DataFrame]:
    """Texts or numbers, indexed by item. `notes` gains what was understood."""
    if isinstance(labeller.inputs_, Columns):
        return _read_new_numbers(args, labeller.inputs_, notes)
    return read_new_texts(args, labeller.text_column_, notes)


def read_new_texts(
    args: argparse.Namespace, text_column: str | None, notes: list[str]
) -> Iterator[pd.Series]:
    """`text_column` is what the texts were called in training."""
    expected = [args.text] if args.text else [text_column or "text", "text"]
    only_texts, has_header = _only_texts(args, expected)
    if only_texts:
        return _texts(args.items, has_header, args.encoding, notes)
    tables = _by_item(
        args, expected, lambda frame: [_text_column(frame, expected, args.items.name)], notes
    )
    return (table.iloc[:, 0].fillna("").map(str) for table in tables)


def _read_new_numbers(
    args: argparse.Namespace, inputs: Columns, notes: list[str]
) -> Iterator[pd.DataFrame]:
    if args.text:
        raise ValueError("--text is of no use: this model was fitted on --features.")
    file = args.items.name
    choose = partial(_feature_columns, inputs=inputs, item=args.item, file=file)
    for table in _numbers(_by_item(args, inputs.names or [], choose, notes), file):
        yield table.set_axis(inputs.names or pd.RangeIndex(table.shape[1]), axis=1)


def _by_item(
    args: argparse.Namespace,
    expected: list[str],
    choose: Callable[[pd.DataFrame], list[Hashable]],
    notes: list[str],
) -> Iterator[pd.DataFrame]:
    """The columns that `choose` picks, indexed by item."""
    chunks = _chunks(args, [*expected, args.item], notes)
    if (first := next(chunks, None)) is None or first.empty:
        return
    used = choose(first)
    item = _item_column(first, used, args.item)
    named = "by row from 1" if item is None else f"by {listing([item])}"
    notes.append(f"Read {listing(used, 3)} from {args.items.name}, and named the items {named}.")
    if len(unused := first.columns.difference([*used, item], sort=False)):
        notes.append(f"Did not use {listing(unused, 5)}.")
    for chunk in chain([first], chunks):
        items = chunk.index - first.index[0] + 1 if item is None else chunk[item].fillna("")
        yield chunk[used].set_axis(pd.Index(items))


def _chunks(
    args: argparse.Namespace, known: list[str | None], notes: list[str]
) -> Iterator[pd.DataFrame]:
    options = {"header": args.header, "encoding": args.encoding, "known": known}
    if args.sheet is not None:
        return iter([read_table(args.items, notes, sheet=args.sheet, **options)])
    return read_chunks(args.items, notes, rows=BATCH, **options)


def _only_texts(args: argparse.Namespace, expected: list[str]) -> tuple[bool, bool]:
    """Whether the file holds texts alone, whose commas separate nothing; and has a header."""
    suffix = args.items.suffix.lower()
    if args.item or suffix not in (".txt", ".csv", ".tsv"):
        return False, False
    with args.items.open(encoding=_codec(args.items, args.encoding, []), errors="replace") as file:
        cells = re.split(r"[\t;|,]", file.readline(2**20))
    if args.header is not False and any(matching_columns(cells, name) for name in expected):
        return len(cells) == 1, True
    return suffix == ".txt" and not (args.text or args.header), False


def _texts(
    path: Path, has_header: bool, encoding: str | None, notes: list[str]
) -> Iterator[pd.Series]:
    codec = _codec(path, encoding, notes)
    notes.append(f"Read one text a row from {path.name}, and named the items by row from 1.")
    with path.open(encoding=codec) as file:
        lines = islice(file, int(has_header), None)
        rows: Iterator[list[str]] = ([line] if line.strip() else [] for line in lines)
        if path.suffix.lower() == ".csv":  # a quoted text may span lines
            csv.field_size_limit(2**30)
            rows = csv.reader(lines, delimiter="\x1f", strict=True)
        texts = ((n, " ".join(row).lstrip("\ufeff")) for n, row in enumerate(rows, 1) if row)
        try:
            while batch := dict(islice(texts, BATCH)):
                yield pd.Series(batch)
        except UnicodeError as error:
            raise ValueError(f"{path.name} cannot be read as {codec} text: {error}.") from None
        except csv.Error:
            raise ValueError(
                f"A quotation mark in {path.name} is out of place. If each line is a text as it "
                "stands, give the file the ending .txt."
            ) from None


def _codec(path: Path, encoding: str | None, notes: list[str]) -> str:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"There is no encoding called {encoding!r}.") from None
    return encoding or find_encoding(path, notes)


def _text_column(frame: pd.DataFrame, expected: list[str], file: str) -> Hashable:
    for name in expected:
        if len(found := matching_columns(frame, name)) == 1:
            return found[0]
    raise ValueError(
        f"The model labels texts, but {file} has no single column called {expected[0]!r}. "
        f"It has {listing(frame, 8)}. Name the column of texts with --text."
    )


def _feature_columns(
    frame: pd.DataFrame, inputs: Columns, item: str | None, file: str
) -> list[Hashable]:
    if inputs.names is None:  # fitted in Python, on an array
        named = [find_column(frame, item)] if item else with_role(frame, "item", "id")[:1]
        return frame.columns.drop(named).tolist()
    exact = {str(name): name for name in frame}
    others = [name for text, name in exact.items() if text not in set(inputs.names)]
    used, lost = [], []
    for name in inputs.names:
        found = [exact[name]] if name in exact else matching_columns(others, name)
        used += found
        if len(found) != 1 or found[0] in used[:-1]:
            lost.append(name)
    if lost:
        raise ValueError(
            f"{file} lacks {len(lost):,} of the model's {count(inputs.width, 'feature')}: "
            f"{listing(lost, 5)}. It has {listing(frame, 8)}."
        )
    return used


def _item_column(frame: pd.DataFrame, used: list[Hashable], item: str | None) -> Hashable | None:
    """The one asked for, or one named as an item's, or else a first column of distinct names."""
    if item is not None:
        return find_column(frame, item)
    others = frame.columns.difference(used, sort=False)
    if named := with_role(others, "item", "id"):
        return named[0]
    first = frame.iloc[:, 0]
    is_names = first.name in others and first.is_unique and first.notna().all()
    return first.name if is_names and not with_role([first.name], "label", "gold") else None


def _numbers(tables: Iterator[pd.DataFrame], file: str) -> Iterator[pd.DataFrame]:
    """Plain decimals are read at once; any other style as `--features` reads it."""
    earlier = None  # rows in another style: they show a short last chunk its decimal mark
    for table in tables:
        if earlier is None and (plain := _plain_decimals(table)) is not None:
            yield plain
            continue
        yield as_numbers(pd.concat([earlier, table]), file, can_ignore=False).iloc[-len(table) :]
        earlier = table.head(BATCH // 10) if earlier is None else earlier


def _plain_decimals(table: pd.DataFrame) -> pd.DataFrame | None:
    cells = table.to_numpy(object)
    try:
        values = cells.astype(float)
    except (ValueError, TypeError):
        return None
    has_underscore = "_" in "".join(map(str, cells.flat))  # Python alone reads 1_0 as 10
    is_plain = np.isfinite(values).all() and not has_underscore
    return pd.DataFrame(values, table.index, table.columns) if is_plain else None
