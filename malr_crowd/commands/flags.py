"""The commands' flags. Nothing here imports numpy, so that help and typos answer at once.

A flag about reading is None unless it was given, which is how `reading.py` tells.
"""

import argparse
from pathlib import Path

LAYOUTS = ("long", "wide", "transposed", "counts", "lists", "one-hot")
READING = ["layout", "item", "annotator", "label", "question", "frequency", "wide", "ignore"]
READING += ["drop", "missing", "classes", "exact_names", "header", "sheet", "encoding"]
READING += ["columns", "records", "repeats"]
ON_REPEAT = ("last", "ticks", "separate", "commonest")
SWITCH: dict = {"action": "store_true", "default": None}
FORCE = "replace files that malr did not write, or that you have changed since"


def fit(parser: argparse.ArgumentParser) -> None:
    """Find each item's label, tell good annotators from random ones, and save a classifier."""
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="ANSWERS", help="one file, or one per annotator")
    add("--out", type=Path, required=True, metavar="DIR", help="for the tables, report and model")
    add("--force", action="store_true", help=FORCE)
    features = parser.add_mutually_exclusive_group().add_argument
    features("--features", type=Path, metavar="FILE", help="a row of numbers for each item")
    features("--text", metavar="COLUMN", help="learn from this column of ANSWERS")
    add("--embed", metavar="MODEL", help="encode --text with this Hugging Face model, or folder")
    add("--gold", type=Path, action="append", metavar="FILE", help="true labels (repeatable)")
    add("--gold-label", metavar="COLUMN", help="the gold file's label column")
    add("--budget", type=int, metavar="N", help="plan N more answers, in next_round.csv")
    add("--consensus", choices=["vote", "crf"], help="spans or tags; default: by the team's size")
    _add_format_flags(parser)
    _add_reading_flags(parser)


def predict(parser: argparse.ArgumentParser) -> None:
    """Label new texts or rows of features with the classifier that `malr fit` saved."""
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="the --out of malr fit")
    add("items", type=Path, metavar="NEW_ITEMS", help="a table, or a .txt with one text a line")
    add("--out", type=Path, required=True, metavar="FILE", help="CSV; spans also .jsonl, .conll")
    add("--force", action="store_true", help=FORCE)
    add("--embed", metavar="MODEL", help="where the model's encoder is, if it has moved")
    add = parser.add_argument_group(
        "reading", "Only where the file does not say enough."
    ).add_argument
    add("--text", metavar="COLUMN", help="the texts; default: the column that fit was given")
    add("--item", metavar="COLUMN", help="the column that names the items")
    add("--header", action=argparse.BooleanOptionalAction, help="whether NEW_ITEMS has a header")
    add("--sheet", metavar="NAME", help="the workbook's sheet with the items")
    add("--encoding", metavar="NAME", help="of a text file, such as cp1250")


def agreement(parser: argparse.ArgumentParser) -> None:
    """Measure how much annotators agree, on a table of answers, on tags or on spans."""
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE_OR_FOLDER", help="one, or one per annotator")
    add("--json", action="store_true", help="print JSON: fractions, and null when undefined")
    _add_format_flags(parser)
    add("--text", metavar="FIELD", help="spans: the field that holds the text")
    add("--strict", **SWITCH, help="tags: an entity that opens with I- is no span")
    add(
        "--level",
        choices=["nominal", "ordinal", "interval"],
        help="labels are names (the default), ranks, or numbers on an even scale",
    )
    _add_reading_flags(parser)


def reproduce(parser: argparse.ArgumentParser) -> None:
    """Compute the paper's figures and tables from the data."""
    from malr_crowd.studies.steps import STEPS  # slow, but only this command's flags need it
    from malr_utils.reproduce.command import add_flags

    add_flags(parser, STEPS)


def fetch(parser: argparse.ArgumentParser) -> None:
    """Download and verify the public data, about 140 MB."""
    parser.add_argument("--brief", action="store_true", help="one line on each missing set")
    parser.add_argument("--all", action="store_true", help="also eight crowds with features: 17 MB")


def _add_format_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=["table", "tags", "spans"], help="default: told from the contents")
    add("--skip-empty", **SWITCH, help="spans: a document left empty was not seen")


def _add_reading_flags(parser: argparse.ArgumentParser) -> None:
    about = "Only where the file does not say enough. A COLUMN is a header, or else a number."
    add = parser.add_argument_group("reading", about).add_argument
    add("--layout", choices=LAYOUTS, help="of a table that is no platform's export")
    add("--item", action="append", metavar="COLUMN", help="names the item (repeatable)")
    add("--annotator", metavar="COLUMN", help="names the annotator")
    add("--label", metavar="COLUMN", help="holds the answers")
    add("--columns", action="append", metavar="PATTERN", help="hold the answers: 'Q*' or Q1:Q12")
    add("--question", metavar="NAME", help="which one to read, of several")
    add("--frequency", metavar="COLUMN", help="says how many times each row counts")
    add("--wide", **SWITCH, help="every other column is an annotator, unchecked")
    add("--ignore", action="append", metavar="COLUMN", help="drop it (repeatable)")
    add("--drop", action="append", metavar="ANNOTATOR", help="leave out (repeatable)")
    add("--missing", action="append", metavar="MARK", help='means "not answered" (repeatable)')
    add("--classes", nargs="+", metavar="CLASS", help="all the classes, from low to high")
    add("--exact-names", **SWITCH, help="keep 'Anger' apart from 'anger'")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the answers have one")
    add("--sheet", metavar="NAME", help="the workbook's sheet, or a pattern for several")
    add("--records", metavar="PATH", help="the list of records inside JSON, such as data.items")
    add(
        "--repeats",
        choices=ON_REPEAT,
        help="what an annotator's several answers to an item mean",
    )
    add("--encoding", metavar="NAME", help="of text files, such as cp1250")
