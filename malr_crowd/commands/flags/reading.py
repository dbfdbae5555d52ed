"""How to read a file of answers."""

import argparse


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading", "Only where the file does not say enough."
    ).add_argument
    for role in ("item", "annotator", "label"):
        add(
            f"--{role}", metavar="COLUMN", help=f"the {role} column: its header, or else its number"
        )
    add("--wide", action="store_true", help="every other column is an annotator")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="drop it (repeatable)")
    add("--missing", action="append", metavar="MARK", help='means "not answered" (repeatable)')
    add("--classes", nargs="+", metavar="CLASS", help="all the classes, in order")
    add("--exact-names", action="store_true", help="keep 'Anger' apart from 'anger'")
    add("--header", action=argparse.BooleanOptionalAction, help="whether ANSWERS has a header")
    add("--sheet", metavar="NAME", help="the workbook's sheet with the answers")
    add("--encoding", metavar="NAME", help="of text files, such as cp1250")
