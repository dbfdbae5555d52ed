"""Measure how much annotators agree, on a table of answers or on tags in CoNLL columns."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from malr_crowd.agreement import table_agreement, tag_agreement
from malr_crowd.readers import read_answers
from malr_crowd.tagging.conll import looks_like_conll, read_conll
from malr_utils.answers import Answers

TABLE_OPTIONS = ("item", "annotator", "label", "missing", "wide", "sheet")
MOST_IN_MATRIX = 12  # annotators: a wider matrix does not fit a terminal


def run(args: argparse.Namespace) -> None:
    options = {name: getattr(args, name) for name in TABLE_OPTIONS if getattr(args, name)}
    guess = not options and any(looks_like_conll(path, args.encoding) for path in args.files)
    more: dict[str, Any] = {}
    if args.format == "tags" or (args.format is None and guess):
        if options:
            raise ValueError(f"--{next(iter(options))} is for tables, not for --format tags.")
        text = read_conll(args.files, args.encoding)
        result = tag_agreement(text, strict=args.strict)
        answers, table, read = text.answers, result.summary, repr(text)
        more = {"by_type": _records(result.by_type), "pairs": _records(result.pairs)}
        shown = {"By entity type": result.by_type.rename_axis(index=None, columns=None)}
        if len(answers.annotators) <= MOST_IN_MATRIX:
            shown["f1_spans by pair (--json gives every measure)"] = result.matrix()
    else:
        if args.strict:
            raise ValueError("--strict is for tags, but this was read as a table (see --format).")
        answers = _read_tables(args.files, encoding=args.encoding, **options)
        table, read, shown = table_agreement(answers), repr(answers), {}

    for note in answers.notes:
        print(f"note: {note}", file=sys.stderr)
    if args.json:
        values = json.loads(table["value"].to_json())
        print(json.dumps({**values, "intervals": _records(table), **more}, indent=2))
        return
    print(read.strip("<>"), end="\n\n")
    for name, (value, low, high, _) in table.iterrows():
        interval = f"  (95% interval {low:.4f} to {high:.4f})" if pd.notna(low) else ""
        print(f"{name:<20}" + (f"{value:7.4f}{interval}" if pd.notna(value) else "undefined"))
    print()
    for note, rows in table.groupby("note", sort=False):
        print(f"{', '.join(rows.index)}: {note}." if len(rows) < len(table) else f"{note}.")
    for title, frame in shown.items():
        if not frame.empty:
            print(f"\n{title}\n{frame.to_string(float_format='{:.4f}'.format, na_rep='-')}")


def _read_tables(paths: list[Path], **options: Any) -> Answers:
    """Several files are batches of one job, or else hold one annotator each."""
    parts = [read_answers(path, **options) for path in paths]
    if len(parts) == 1:
        return parts[0]
    frames = [part.to_frame() for part in parts]
    notes = [
        f"{path}: {note}" for path, part in zip(paths, parts, strict=True) for note in part.notes
    ]
    if all(len(part.annotators) == 1 for part in parts) and not options.get("annotator"):
        frames = [f.assign(annotator=str(p.resolve())) for f, p in zip(frames, paths, strict=True)]
        notes.append("Read each file as one annotator's.")
    joined = read_answers(pd.concat(frames, ignore_index=True))
    return replace(joined, notes=(*notes, *joined.notes))


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.reset_index().to_json(orient="records"))
