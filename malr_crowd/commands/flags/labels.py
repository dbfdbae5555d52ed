"""The commands for users' own labels."""

import argparse
from pathlib import Path

from malr_crowd.commands.flags.reading import add_reading_flags

OUTPUTS = ("items.csv", "annotators.csv", "report.html")


def fit(parser: argparse.ArgumentParser) -> None:
    """Find each item's label, and tell good annotators from random ones."""
    add = parser.add_argument
    add("answers", type=Path, metavar="ANSWERS", help="CSV, TSV, xlsx or Label Studio JSON")
    add("--out", type=Path, required=True, metavar="DIR", help=f"for {', '.join(OUTPUTS)}")
    features = parser.add_mutually_exclusive_group().add_argument
    features("--features", type=Path, metavar="FILE", help="a row of numbers for each item")
    features("--text", metavar="COLUMN", help="learn from this column of ANSWERS")
    add("--gold", type=Path, metavar="FILE", help="the true labels of some items")
    add("--gold-label", metavar="COLUMN", help="the gold file's label column")
    add_reading_flags(parser)


def agreement(parser: argparse.ArgumentParser) -> None:
    """Measure how much annotators agree, on a table of answers or on tags in CoNLL columns."""
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="one file, or one per annotator")
    add("--json", action="store_true", help="print JSON: fractions, and null when undefined")
    add("--format", choices=["tags", "table"], help="default: told from the contents")
    add("--strict", action="store_true", help="tags: an entity that opens with I- is no span")
    add(
        "--level",
        choices=["nominal", "ordinal", "interval"],
        help="labels are names (the default), ranks, or numbers on an even scale",
    )
    add_reading_flags(parser)


COMMANDS = (fit, agreement)
