"""Find each item's label, and tell good annotators from random ones."""

import argparse
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from malr_crowd.commands.flags.labels import OUTPUTS
from malr_crowd.consensus import report
from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.text import tfidf
from malr_crowd.readers import read_answers, read_features, read_gold
from malr_crowd.readers.names import count, find_column, listing
from malr_utils.answers import Answers
from malr_utils.files import atomic

READING = ("item", "annotator", "label", "text", "missing", "classes", "ignore", "wide")
READING_FILES = ("exact_names", "header", "sheet", "encoding")


def run(args: argparse.Namespace) -> None:
    paths = [args.out / name for name in OUTPUTS]
    _check_outputs(paths, [args.answers, args.features, args.gold])
    is_long_run = args.answers.stat().st_size > 5_000_000  # fitting shows its own progress
    if is_long_run:
        print(f"Reading {args.answers.name}", file=sys.stderr)
    X, answers, gold = _read(args)
    model = CrowdClassifier(classes=args.classes, verbose=True).fit(X, answers, gold=gold)

    if is_long_run:
        print("Measuring agreement and writing the report", file=sys.stderr)
    texts = None
    if answers.item_data is not None and (args.text or "text" in answers.item_data):
        texts = answers.item_data[find_column(answers.item_data, args.text or "text")]
    items = report.item_table(model, answers, gold, texts)
    annotators = report.annotator_table(model, answers)
    about = _describe(args, X, answers, gold)
    page = report.render(model, answers, items, annotators, args.answers.name, about)
    contents = report.to_csv(items), report.to_csv(annotators), page
    with ExitStack() as stack:  # nothing is replaced until all three are on the disk
        for path, content in zip(paths, contents, strict=True):
            scratch = stack.enter_context(atomic(path))
            scratch.write_text(content, encoding="utf-8", errors="replace", newline="")

    verdicts = annotators["verdict"].value_counts()
    doubtful = (items["confidence"] < report.DOUBTFUL).sum()
    print(about, *(f"Note: {note}" for note in answers.notes), sep="\n")
    print(
        "Annotators:", ", ".join(f"{verdicts[v]:,} {v}" for v in report.VERDICTS if v in verdicts)
    )
    print(f"Items: {doubtful:,} of {len(items):,} have a confidence below {report.DOUBTFUL:.0%}")
    print(f"Wrote {', '.join(OUTPUTS)} to {args.out}")


def _check_outputs(paths: list[Path], inputs: list[Path | None]) -> None:
    """Fail before the work, rather than after it."""
    folder = next(parent for parent in paths[0].absolute().parents if parent.exists())
    if not folder.is_dir():
        raise ValueError(f"--out must be a folder, but {folder} is a file.")
    for path in filter(Path.exists, paths):
        if path.is_dir():
            raise ValueError(f"{path} is a folder. Choose another --out.")
        if any(given and given.exists() and path.samefile(given) for given in inputs):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another --out.")


def _read(args: argparse.Namespace) -> tuple[Any, Answers, Any]:
    """The features (or None), the answers in the order of their rows, and the gold labels."""
    if args.gold_label and not args.gold:
        raise ValueError("--gold-label needs --gold.")
    if args.classes and len(args.classes) == 1:  # one class is useless, so this is a list
        args.classes = [name.strip() for name in args.classes[0].split(",")]
    answers = read_answers(args.answers, **{k: getattr(args, k) for k in READING + READING_FILES})
    notes = list(answers.notes)
    shared = {"item": args.item, "encoding": args.encoding, "notes": notes}
    X = gold = None
    if args.features:
        X = read_features(args.features, answers, ignore=args.ignore, **shared)
        answers = answers.align(X.index)
    elif args.text:
        assert answers.item_data is not None  # read_answers keeps the column that it is given
        texts = answers.item_data[find_column(answers.item_data, args.text)].fillna("").map(str)
        if (blank := texts.str.strip() == "").all():
            raise ValueError(f"The column {args.text!r} holds no text.")
        if blank.any():
            notes.append(
                f"No text for {count(blank.sum(), 'item')}: {listing(texts.index[blank], 5)}."
            )
        X, answers = tfidf().fit_transform(texts), answers.align(answers.items)
    if args.gold:
        gold = read_gold(args.gold, answers, label=args.gold_label, **shared)
    return X, replace(answers, notes=tuple(notes)), gold


def _describe(args: argparse.Namespace, X: Any, answers: Answers, gold: Any) -> str:
    used = [f"the text in {args.text!r}"] if args.text else []
    used += [count(X.shape[1], "feature")] if args.features else []
    used += [count(len(gold), "gold label")] if args.gold else []
    return (
        f"{count(answers.n_answers, 'answer')} on {count(len(answers), 'item')} by "
        f"{count(len(answers.annotators), 'annotator')}, in {len(answers.classes):,} classes, "
        f"with {' and '.join(used) or 'no features'}."
    )
