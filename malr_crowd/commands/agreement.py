"""Measure how much annotators agree, on a table of answers, on tags or on spans."""

import argparse
import json
import sys
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from malr_crowd.agreement import pair_agreement, table_agreement, tag_agreement
from malr_crowd.agreement.entities import DISPUTES
from malr_crowd.agreement.pairs import as_matrix
from malr_crowd.agreement.scale import are_measurements, may_be_ratings
from malr_crowd.commands import reading

MOST_IN_MATRIX = 12  # annotators: a wider matrix does not fit a terminal


def run(args: argparse.Namespace) -> None:
    args.format = reading.find_format(args)
    if args.format == "table":
        _on_table(args)
    else:
        _on_entities(args)


def _on_table(args: argparse.Namespace) -> None:
    answers = reading.read_table(args)
    level = args.level or ("interval" if are_measurements(answers.classes) else "nominal")
    _print_reading(reading.understood(answers), answers.notes, args.json)
    table = table_agreement(answers, level=level)
    if args.level is None and level == "nominal" and may_be_ratings(answers):
        # Whole numbers may be codes or grades, and only the user knows which.
        ordinal = table_agreement(replace(answers, anonymous=True), level="ordinal")
        table.loc["ordinal_alpha"] = ordinal.loc["krippendorff_alpha"]
        table.loc["ordinal_alpha", "note"] = (
            "α if the labels are ratings, so that a near miss counts for something. The other "
            "measures treat them as names: choose with --level nominal or --level ordinal; "
            + table.loc["raw_agreement", "note"]
        )
    if args.json:
        _print_json(table, level=level, pairs=_records(pair_agreement(answers)))
        return
    _print_measures(table)
    if 2 < len(answers.annotators) <= MOST_IN_MATRIX and not answers.anonymous:
        pairs = pair_agreement(answers)
        _print_tables({f"{name} by pair": as_matrix(pairs[name]) for name in pairs.columns[:2]})


def _on_entities(args: argparse.Namespace) -> None:
    marked, understood, notes = reading.read_entities(args)
    _print_reading(understood, notes, args.json)
    result = tag_agreement(marked)
    disputes = {name.removeprefix("n_"): int(result.pairs[name].sum()) for name in DISPUTES}
    if args.json:
        tables = {name: getattr(result, name) for name in ("by_type", "pairs", "pairs_by_type")}
        records = {name: _records(table) for name, table in tables.items()}
        _print_json(result.summary, disagreements=disputes, **records)
        return
    _print_measures(result.summary)
    kinds = "{boundary:,} on the boundary, {type:,} on the type, {missed:,} missed by one side"
    print(f"\nDisagreements, summed over pairs: {kinds.format(**disputes)}.")
    shown = {
        "By entity type": result.by_type.dropna(axis=1, how="all"),
        "Disagreements by entity type (one between two types counts under both)": result.disputes,
    }
    if len(marked.annotators) <= MOST_IN_MATRIX:
        shown["f1_spans by pair (--json gives every measure)"] = result.matrix()
        shown["f1_overlap by pair"] = result.matrix("f1_overlap")
    _print_tables(shown)


def _print_tables(shown: dict[str, pd.DataFrame]) -> None:
    for title, frame in shown.items():
        if not frame.empty:
            frame = frame.rename(index=_printable, columns=_printable)
            frame = frame.rename_axis(index=None, columns=None)
            cells = frame.to_string(float_format="{:.4f}".format, na_rep="-")
            print(f"\n{title}\n{cells}")


def _printable(name: object) -> str:
    return repr(str(name))[1:-1]  # with escapes for what could steer a terminal


def _print_reading(understood: list[str], notes: Iterable[str], as_json: bool) -> None:
    print(*understood, sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)
    for note in notes:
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
