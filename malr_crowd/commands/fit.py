"""`malr fit`. A run goes one way, for tables and for entities: read, fit, judge, write."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from malr_crowd.commands import reading
from malr_crowd.consensus import report
from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.gold import MIN_SAMPLE
from malr_crowd.consensus.planning import check_budget
from malr_crowd.labelling import saved
from malr_crowd.labelling.labeller import Labeller
from malr_crowd.readers import read_features
from malr_crowd.readers.items import read_golds
from malr_crowd.readers.names import fingerprint
from malr_crowd.sequences import outputs as entity_files
from malr_crowd.sequences.consensus import Consensus, find_consensus
from malr_crowd.sequences.tagger import Tagger
from malr_crowd.sequences.winners import read_winners
from malr_crowd.tagging.passages import MarkedText
from malr_crowd.words import inert
from malr_utils.answers import Answers
from malr_utils.messages import count, listing
from malr_utils.outputs import Outputs

LARGE_INPUT = 5_000_000  # bytes; from here on, each step says that it is running
NO_MODEL = "this fit has no text or features to learn from, and so saves no model"


class Table(NamedTuple):
    answers: Answers  # in the order of X's rows
    X: pd.Series | pd.DataFrame | None  # texts, numbers, or no features
    gold: pd.Series | None
    sample: pd.Index | None  # the items of `gold` that may have been drawn at random


class Result(NamedTuple):
    files: dict[str, str]  # each one's text, by name
    summary: list[str]
    model: Labeller | Tagger | None  # to save


class Way(NamedTuple):
    """The steps that differ between tables and entities. Each hands its value to the next."""

    file_names: Callable[[argparse.Namespace], list[str]]
    read: Callable[[argparse.Namespace], tuple[Any, list[str], Sequence[str]]]
    fit: Callable[[Any, argparse.Namespace], Any]
    judge: Callable[[Any, Any, list[str], argparse.Namespace], Result]


def run(args: argparse.Namespace) -> None:
    args.format = reading.find_format(args)
    way = TABLES if args.format == "table" else ENTITIES
    inputs = [*args.files, args.features, *(args.gold or ())]
    stale = {saved.FILE: NO_MODEL}  # an earlier fit's model would pass for this one's
    names = way.file_names(args)
    outputs = Outputs(args.out, names, ".malr-fit.sha256", args.force, inputs, deletes=stale)

    _announce(args, f"Reading {_title(args)}")
    given, understood, notes = way.read(args)
    notes = [inert(f"Note: {note}") for note in notes]
    print(*understood, *notes, sep="\n", flush=True)
    _announce(args, "Fitting")
    fitted = way.fit(given, args)
    _announce(args, "Measuring agreement and writing the report")
    result = way.judge(given, fitted, [understood[0], *_discreet(notes, args)], args)

    with outputs.publish() as staged:
        for name, content in result.files.items():
            (staged / name).write_text(content, encoding="utf-8", errors="replace", newline="")
        if result.model is not None:
            result.model.save(staged)
        written = [name for name in names if (staged / name).exists()]
    print("", *result.summary, f"Wrote {', '.join(written)} to {args.out}", sep="\n")


def _discreet(notes: Sequence[str], args: argparse.Namespace) -> list[str]:
    """Without those that quote the name of someone who was dropped."""
    gone = {*map(fingerprint, args.drop or ())}
    return [n for n in notes if gone.isdisjoint(map(fingerprint, re.split("['\"]", n)))]


def _command(args: argparse.Namespace) -> report.Command:
    return report.Command(args.argv, args.files, args.out, args.gold or (), args.drop or ())


def _announce(args: argparse.Namespace, step: str) -> None:
    if sum(path.stat().st_size for path in args.files) > LARGE_INPUT:
        print(step, file=sys.stderr)


def _title(args: argparse.Namespace) -> str:
    names = [os.path.basename(os.path.abspath(path)) for path in args.files]
    return ", ".join(names if len(names) <= 3 else [*names[:3], "…"])


def _table_files(args: argparse.Namespace) -> list[str]:
    """Also checks the flags, before any work is done."""
    if args.gold_label and not args.gold:
        raise ValueError("--gold-label needs --gold.")
    if args.embed is not None and not args.text:
        raise ValueError("--embed needs --text, to name the column that it encodes.")
    check_budget(args.budget)
    names = list(report.file_names(args.budget))
    if args.text or args.features:
        names.append(saved.FILE)
    return names


def _read_table(args: argparse.Namespace) -> tuple[Table, list[str], list[str]]:
    answers = reading.read_table(args)
    notes = list(answers.notes)
    X = None
    if args.features:
        labels = [name for name in (args.label, args.gold_label) if name and not name.isdigit()]
        shared = {"item": args.item, "encoding": args.encoding, "notes": notes}
        X = read_features(args.features, answers, ignore=args.ignore or [], truth=labels, **shared)
        answers = replace(answers.align(X.index), aligned=answers.aligned)  # as gold needs it
    elif args.text:
        X = _texts(answers, args.text, notes)
    gold, sample = _gold(args, answers, notes) if args.gold else (None, None)
    answers = replace(answers, notes=tuple(_discreet(notes, args)))
    return Table(answers, X, gold, sample), reading.understood(answers), notes


def _texts(answers: Answers, column: str, notes: list[str]) -> pd.Series:
    assert answers.item_data is not None  # reading keeps the column that it is given
    texts = answers.item_data["text"].fillna("").map(str).rename(column)
    if (blank := texts.str.strip() == "").all():
        raise ValueError(f"The column {column!r} holds no text.")
    if blank.any():
        notes.append(f"No text for {count(blank.sum(), 'item')}: {listing(texts.index[blank], 5)}.")
    return texts


def _gold(
    args: argparse.Namespace, answers: Answers, notes: list[str]
) -> tuple[pd.Series | None, pd.Index | None]:
    """The labels of all the gold files, and the items among them that measure accuracy."""
    given, data = list(dict.fromkeys(args.gold)), answers.item_data
    among = {}  # a file of answers gives the gold that reading set aside from them
    if not args.gold_label and data is not None and "gold" in data:
        files = {path.resolve() for path in args.files}
        among = {path: data["gold"].dropna() for path in given if path.resolve() in files}
    apart = [path for path in given if path not in among]
    golds, blind = read_golds(apart, answers, args.item, args.gold_label, args.encoding, notes)
    measuring = [path for path in blind if "spot_check" in path.name]
    if sum(len(golds[path]) for path in measuring) < MIN_SAMPLE:
        measuring = [*blind, *among]
    golds = {path: labels for path, labels in (among | golds).items() if len(labels)}
    if not golds and len(given) == 1:
        raise ValueError(
            f"{given[0]} has no label for any item of the answers. Fill in its labels."
        )
    if len(given) > 1:
        counts = (f"{len(golds.get(path, ())) or 'none':} from {path}" for path in given)
        notes.append(f"Gold labels: {', '.join(counts)}.")
    if not golds:
        notes.append("No gold was used. Fill in those files' labels, and save them in their place.")
        return None, None
    gold = pd.concat(golds.values())
    if (differ := gold.groupby(level=0, sort=False).nunique() > 1).any():
        both = [path for path, labels in golds.items() if differ.idxmax() in labels.index]
        raise ValueError(
            f"{listing(map(str, both))} give different gold labels to the items "
            f"{listing(differ.index[differ], 5)}. Correct one of them."
        )
    sample = pd.Index([item for path in measuring if path in golds for item in golds[path].index])
    return gold[~gold.index.duplicated()], sample


def _fit_table(table: Table, args: argparse.Namespace) -> tuple[CrowdClassifier, Labeller | None]:
    if table.X is None:
        model = CrowdClassifier(classes=args.classes, verbose=True)
        return model.fit(None, table.answers, table.gold, table.sample), None
    labeller = Labeller(embed=args.embed, classes=args.classes, verbose=True)
    return labeller.fit(table.X, table.answers, table.gold, table.sample).model_, labeller


def _judge_table(
    table: Table,
    fitted: tuple[CrowdClassifier, Labeller | None],
    _: list[str],
    args: argparse.Namespace,
) -> Result:
    model, labeller = fitted
    with_everyone = _fit_with_everyone(args) if args.drop else None
    made = report.Report(model, table.answers, table.gold, args.budget, with_everyone)
    classifier = "" if labeller is None else labeller.describe()
    files = made.files(_title(args), _describe(table, args), _command(args), classifier)
    summary = made.summary(_command(args))
    return Result(files, [*summary, classifier] if classifier else summary, labeller)


def _fit_with_everyone(args: argparse.Namespace) -> CrowdClassifier | None:
    """Leaving out dissenters raises agreement, so the report is held to the fit that has them."""
    undropped = argparse.Namespace(**vars(args) | {"drop": None})
    try:
        return _fit_table(_read_table(undropped)[0], undropped)[0]
    except ValueError:  # their answers may be unreadable, and dropped for that
        return None


def _describe(table: Table, args: argparse.Namespace) -> str:
    answers, used = table.answers, []
    if args.text:
        encoded = f", encoded by {args.embed}" if args.embed else ""
        used.append(f"the text in {args.text!r}{encoded}")
    if isinstance(table.X, pd.DataFrame):
        used.append(count(table.X.shape[1], "feature"))
    if table.gold is not None:
        used.append(count(len(table.gold), "gold label"))
    by = "unnamed annotators" if answers.anonymous else count(len(answers.annotators), "annotator")
    return (
        f"{count(answers.n_answers, 'answer')} on {count(len(answers), 'item')} by {by}, "
        f"in {len(answers.classes):,} classes, with {' and '.join(used) or 'no features'}."
    )


def _judge_entities(
    _: object, consensus: Consensus, read: list[str], args: argparse.Namespace
) -> Result:
    summary, command = entity_files.summary(consensus), _command(args)
    again = replace(command, worklists=["disputes.csv"]).with_gold()
    files = entity_files.files(consensus, _title(args), [*read, *summary], again)
    return Result(files, summary, consensus.tagger)


def _fit_entities(marked: MarkedText, args: argparse.Namespace) -> Consensus:
    winners = read_winners(args.gold or (), marked, args.encoding)
    return find_consensus(marked, args.consensus, args.embed, verbose=True, winners=winners)


TABLES = Way(_table_files, _read_table, _fit_table, _judge_table)
ENTITIES = Way(
    lambda _: [*entity_files.NAMES, saved.FILE],
    reading.read_entities,
    _fit_entities,
    _judge_entities,
)
