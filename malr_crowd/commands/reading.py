"""Read what a command was given, as a table, tags or spans, and say what was understood."""

import argparse
import re
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from malr_crowd.commands.flags import READING
from malr_crowd.readers import read_answers, read_chunks
from malr_crowd.readers.names import listed, matching_columns
from malr_crowd.readers.request import IfPresent, Options, Unclear
from malr_crowd.readers.spans import looks_like_spans, read_spans
from malr_crowd.readers.suggestions import in_words, size
from malr_crowd.tagging.conll import looks_like_conll, read_conll
from malr_crowd.tagging.passages import MarkedText
from malr_utils.answers import Answers
from malr_utils.messages import count, listing

# The flags that each format takes. Tables take all that are not listed under NOT_FOR_TABLES.
TAKES = {
    "tags": {"drop", "missing", "label", "strict", "consensus", "gold"},
    "spans": {"drop", "text", "skip_empty", "consensus", "gold"},
}
NOT_FOR_TABLES = {"strict", "skip_empty", "consensus"}
SAYS_TABLE = {"item", "annotator", "question", "wide", "sheet", "layout", "frequency"}
SAYS_TABLE |= {"columns", "records", "repeats"}
BY_FORMAT = [name for name in READING if name != "encoding"]  # flags that some format lacks
BY_FORMAT += ["level", "features", "text", "gold", "gold_label", "budget", *sorted(NOT_FOR_TABLES)]


def find_format(args: argparse.Namespace) -> str:
    """One of table, tags and spans. Folders in `args.files` become files, except for spans."""
    if absent := [path for path in args.files if not path.exists()]:
        raise ValueError(f"There is no file or folder at {absent[0]}.")
    flags = [name for name in BY_FORMAT if getattr(args, name, None) is not None]
    kind = args.format
    if kind is None and not SAYS_TABLE.isdisjoint(flags):
        kind = "table"
    if kind is None and "label" not in flags:
        kind = "spans" if any(looks_like_spans(p, args.encoding) for p in args.files) else None
    if kind != "spans":
        args.files = [file for path in args.files for file in _files_in(path)]
    if kind is None:
        is_table = "text" in flags or ("label" in flags and len(args.files) == 1)
        tagged = (looks_like_conll(path, args.encoding, args.missing or ()) for path in args.files)
        kind = "tags" if not is_table and any(tagged) else "table"

    not_for_tables = NOT_FOR_TABLES | ({"text"} if args.command == "agreement" else set())
    taken = TAKES.get(kind, set(flags) - not_for_tables)
    if wrong := [flag for flag in flags if flag not in taken]:
        fits = [] if wrong[0] in not_for_tables else ["tables"]
        fits += [name for name in TAKES if wrong[0] in TAKES[name]]
        raise ValueError(
            f"--{wrong[0].replace('_', '-')} is for {' and '.join(fits)}, but this was read as "
            f"{'a table' if kind == 'table' else kind} (see --format)."
        )
    return kind


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (files := sorted(file for file in path.glob("[!.]*") if file.is_file())):
        inner = listing(sorted(folder.name for folder in path.glob("[!.]*")), 3)
        below = f", only the folders {inner}. Name the files of answers in them" if inner else ""
        raise ValueError(f"The folder {path} has no files of its own{below}.")
    return files


def read_entities(args: argparse.Namespace) -> tuple[MarkedText, list[str], Sequence[str]]:
    """The annotations in `args.format`, what was understood in words, and the notes."""
    if args.format == "tags":
        text = read_conll(args.files, args.encoding, missing=args.missing or (), label=args.label)
        text = text.without(args.drop) if args.drop else text
        marked = MarkedText.of(text, bool(getattr(args, "strict", False)))
        notes = text.answers.notes
        extent = f"{count(text.answers.n_answers, 'tag')} in {text.size}"
    else:
        options = {"text": args.text, "skip_empty": bool(args.skip_empty)}
        corpus = read_spans(args.files, encoding=args.encoding, **options)
        corpus = corpus.without(args.drop) if args.drop else corpus
        marked, notes, extent = MarkedText.of(corpus), corpus.notes, corpus.size
        if marked.has_text and marked.n_nested:
            notes += (
                f"Spans that nest, overlap or have gaps: {marked.n_nested:,}. Tokens take one tag "
                "each, so they get the longer span's, and each part of a span is an entity.",
            )
    return marked, [f"Read {extent}: {listing(marked.annotators)}.", *_examples(marked)], notes


def _examples(marked: MarkedText) -> list[str]:
    given = [(p, who, span) for p in marked.passages for who in p.spans for span in p.spans[who]]
    if not given:
        return []
    types = sorted({span.type for *_, span in given})
    examples = dict.fromkeys(
        f"{who!r} marked {listing([span.words(p.text)]) if p.text else span[:2]} as {span.type!r}"
        for p, who, span in (given[0], given[-1])
    )
    return [f"Types ({len(types):,}): {listing(types)}.", f"For example: {'; '.join(examples)}."]


def read_table(args: argparse.Namespace) -> Answers:
    """The answers in `args.files`: batches of one job, or else one annotator's each.

    The column that `args.text` names is `answers.item_data["text"]`, whatever the file calls it.
    """
    if args.classes and len(args.classes) == 1:  # one class is useless, so this is a list
        args.classes = [name.strip() for name in args.classes[0].split(",")]
    options: dict = {name: getattr(args, name) for name in (*READING, "text")}
    in_features = _ignored_features(args)
    options["ignore"] = [IfPresent(n) if n in in_features else n for n in args.ignore or ()]
    options = {name: value for name, value in options.items() if value is not None}
    try:
        return read_answers(list(args.files), **options)
    except Unclear as error:
        raise ValueError(error.message(partial(_command, args))) from None


def _ignored_features(args: argparse.Namespace) -> list[str]:
    if not (args.ignore and getattr(args, "features", None)):
        return []
    top = next(read_chunks(args.features, rows=1, encoding=args.encoding, known=args.ignore), ())
    return [name for name in args.ignore if matching_columns(top, name)]


def _command(args: argparse.Namespace, options: Options) -> str:
    """This run's command, with the flags of one reading added."""
    flags = []
    for name, value in options.items():
        flag, values = f"--{name.replace('_', '-')}", [*map(str, listed(value))]
        if name == "classes":  # argparse would take a class such as "-x" for a flag
            is_safe = not any(re.match(r"-[^\d]", one) for one in values)
            flags += [flag, *values] if is_safe else [f"{flag}={','.join(values)}"]
            continue
        for one in (one for one in values if one not in map(str, listed(getattr(args, name)))):
            if value is True:
                flags.append(flag)
            else:
                flags += [f"{flag}={one}"] if one.startswith("-") else [flag, one]
    end = args.argv.index("--") if "--" in args.argv else len(args.argv)
    return shlex.join(["malr", *args.argv[:end], *flags, *args.argv[end:]])


def understood(answers: Answers) -> list[str]:
    """The counts, the classes, and two answers in words, for the user to check."""
    order = ", from low to high" if answers.ordered else ""
    differing = np.flatnonzero(answers.label != answers.label[0])
    examples = dict.fromkeys([0, differing[-1] if len(differing) else answers.n_answers - 1])
    return [
        f"Read {size(answers)}.",
        f"Classes ({len(answers.classes):,}{order}): {listing(answers.classes)}.",
        f"For example: {'; '.join(in_words(answers, n) for n in examples)}.",
    ]
