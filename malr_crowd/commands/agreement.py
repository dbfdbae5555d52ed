"""Measure how much annotators agree, on a table of answers or on tags in CoNLL columns."""

import argparse
import json
import sys

import numpy as np
import pandas as pd

from malr_crowd.agreement import TaggedText, table_agreement, tag_agreement
from malr_crowd.agreement.scale import is_numeric, may_be_ratings
from malr_crowd.commands import reading
from malr_crowd.commands.flags.reading import add_reading_flags
from malr_crowd.readers.names import listing
from malr_crowd.tagging.conll import looks_like_conll, read_conll
from malr_utils.answers import Answers

SAYS_TABLE = {"item", "annotator", "label", "missing", "wide", "sheet", "layout", "frequency"}
MOST_IN_MATRIX = 12  # annotators: a wider matrix does not fit a terminal


def run(args: argparse.Namespace) -> None:
    flags = _table_flags(args)
    might_be_tags = args.format is None and SAYS_TABLE.isdisjoint(flags)
    if args.format == "tags" or (
        might_be_tags and any(looks_like_conll(path, args.encoding) for path in args.files)
    ):
        if flags:
            flag = flags[0].replace("_", "-")
            raise ValueError(f"--{flag} is for tables, but this was read as tags (see --format).")
        _on_tags(args)
    elif args.strict:
        raise ValueError("--strict is for tags, but this was read as a table (see --format).")
    else:
        _on_table(args)


def _table_flags(args: argparse.Namespace) -> list[str]:
    """The flags that were given, and that would do nothing to tags."""
    parser = argparse.ArgumentParser()
    add_reading_flags(parser)
    defaults = vars(parser.parse_args([])) | {"level": None}
    del defaults["encoding"]
    return [name for name, default in defaults.items() if getattr(args, name) != default]


def _on_table(args: argparse.Namespace) -> None:
    answers, level = reading.read(args), args.level or "nominal"
    _print_reading(reading.understood(answers), answers, args.json)
    if args.level is None and may_be_ratings(answers):
        print(
            f"hint: The labels {'are numbers' if is_numeric(answers.classes) else 'have an order'}"
            ", but were treated as names, so a near miss counts as much as a far one. If they are "
            "ratings, add --level ordinal or --level interval.",
            file=sys.stderr,
        )
    table = table_agreement(answers, level=level)
    if args.json:
        _print_json(table, level=level)
    else:
        _print_measures(table)


def _on_tags(args: argparse.Namespace) -> None:
    text = read_conll(args.files, args.encoding)
    _print_reading(_understood_tags(text), text.answers, args.json)
    result = tag_agreement(text, strict=args.strict)
    if args.json:
        _print_json(result.summary, by_type=_records(result.by_type), pairs=_records(result.pairs))
        return
    _print_measures(result.summary)
    shown = {"By entity type": result.by_type.rename_axis(index=None, columns=None)}
    if len(text.answers.annotators) <= MOST_IN_MATRIX:
        shown["f1_spans by pair (--json gives every measure)"] = result.matrix()
    for title, frame in shown.items():
        if not frame.empty:
            print(f"\n{title}\n{frame.to_string(float_format='{:.4f}'.format, na_rep='-')}")


def _understood_tags(text: TaggedText) -> str:
    answers = text.answers
    tokens = [token for sentence in text.sentences for token in sentence]
    tags = answers.classes[answers.label]
    telling = np.flatnonzero(tags != "O") if (tags != "O").any() else np.arange(len(tags))
    examples = [
        f"on token {tokens[answers.item[a]]!r}, annotator "
        f"{answers.annotators[answers.annotator[a]]} said {tags[a]}"
        for a in dict.fromkeys([*telling[:1], *telling[-1:]])
    ]
    return (
        f"{repr(text).strip('<>')}\nTags ({len(answers.classes):,}): {listing(answers.classes)}.\n"
        f"For example: {'; '.join(examples)}."
    )


def _print_reading(understood: str, answers: Answers, as_json: bool) -> None:
    print(understood, file=sys.stderr if as_json else sys.stdout, flush=True)
    for note in answers.notes:
        print(f"note: {note}", file=sys.stderr)


def _print_measures(table: pd.DataFrame) -> None:
    print()
    width = max(20, table.index.str.len().max() + 1)
    for name, (value, low, high, _) in table.iterrows():
        interval = f"  (95% interval {low:.4f} to {high:.4f})" if pd.notna(low) else ""
        print(f"{name:<{width}}" + (f"{value:7.4f}{interval}" if pd.notna(value) else "undefined"))
    print()
    remarks = table["note"].str.split("; ").explode()  # each once, with the measures it is about
    for remark, rows in remarks.groupby(remarks, sort=False):
        print(f"{', '.join(rows.index)}: {remark}." if len(rows) < len(table) else f"{remark}.")


def _print_json(table: pd.DataFrame, **more: object) -> None:
    values = json.loads(table["value"].to_json())
    print(json.dumps({**values, "intervals": _records(table), **more}, indent=2))


def _records(table: pd.DataFrame) -> list[dict[str, object]]:
    return json.loads(table.reset_index().to_json(orient="records"))
