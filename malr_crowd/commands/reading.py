"""Read the answers that a command was given, and say what was understood."""

import argparse
from dataclasses import replace

import pandas as pd

from malr_crowd.readers import read_answers
from malr_crowd.readers.names import count, listing
from malr_utils.answers import Answers

COLUMNS = ("item", "annotator", "label", "text", "ignore", "wide")
CELLS = ("missing", "classes", "exact_names", "header", "sheet", "encoding")


def read(args: argparse.Namespace) -> Answers:
    """The answers in `args.files`: batches of one job, or else one annotator's each.

    The column that `args.text` names is `answers.item_data["text"]`, whatever the file calls it.
    """
    if args.classes and len(args.classes) == 1:  # one class is useless, so this is a list
        args.classes = [name.strip() for name in args.classes[0].split(",")]
    options = {name: getattr(args, name, None) for name in COLUMNS + CELLS}
    parts = [_with_text(read_answers(path, **options), options["text"]) for path in args.files]
    if len(parts) == 1:
        return parts[0]
    frames = [part.to_frame() for part in parts]
    notes = [
        f"{p}: {note}" for p, part in zip(args.files, parts, strict=True) for note in part.notes
    ]
    if all(len(part.annotators) == 1 for part in parts) and not args.annotator:
        frames = [f.assign(annotator=str(p)) for f, p in zip(frames, args.files, strict=True)]
        notes.append("Read each file as one annotator's.")
    joined = read_answers(pd.concat(frames, ignore_index=True), classes=args.classes)
    described = [part.item_data for part in parts if part.item_data is not None]
    data = (
        pd.concat(described).groupby(level=0).first().reindex(joined.items) if described else None
    )
    return replace(joined, notes=(*notes, *joined.notes), item_data=data)


def _with_text(answers: Answers, text: str | None) -> Answers:
    from malr_crowd.readers.names import find_column

    if text is None or (data := answers.item_data) is None:
        return answers
    return replace(answers, item_data=data.assign(text=data[find_column(data, text)]))


def understood(answers: Answers) -> str:
    """The counts, the classes, and two answers in words, for the user to check."""
    by = count(len(answers.annotators), "annotator")
    said = answers.to_frame().iloc[sorted({0, answers.n_answers - 1})]
    examples = [f"on item {i}, annotator {who} said {label}" for i, who, label in said.to_numpy()]
    return (
        f"Read {count(answers.n_answers, 'answer')} on {count(len(answers), 'item')} by {by}.\n"
        f"Classes ({len(answers.classes):,}): {listing(answers.classes)}.\n"
        f"For example: {'; '.join(examples)}."
    )
