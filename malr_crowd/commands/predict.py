"""`malr predict`: label or tag new items, a batch at a time, with what `malr fit` saved."""

import argparse
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from malr_crowd.commands.new_items import read_new_items, read_new_texts
from malr_crowd.labelling import saved
from malr_crowd.labelling.inputs import kind_of_objection
from malr_crowd.labelling.labeller import Labeller
from malr_crowd.readers.spans.corpus import Document, Span
from malr_crowd.sequences.outputs import conll, json_line, span_record
from malr_crowd.sequences.tagger import Tagger
from malr_crowd.spreadsheet import to_csv
from malr_crowd.tagging.conll import TAG_SUFFIXES, looks_like_conll, read_tokens
from malr_crowd.tagging.passages import Passage, cut, sentence_passage
from malr_crowd.words import inert
from malr_utils.files import finish_publishing
from malr_utils.messages import count, progress
from malr_utils.outputs import Outputs

BOM = "\N{BYTE ORDER MARK}"
SHOWN_CLASSES = 10
OTHER_FORMATS = (".xlsx", ".xls", ".json", ".jsonl", ".tsv", ".parquet")
TOKENS_AT_ONCE = 50_000  # with an encoder, their vectors take 150 MB

Text = tuple[Document, list[Passage]]
Part: TypeAlias = pd.DataFrame | str  # of the output: rows of a CSV file, or lines of another


def run(args: argparse.Namespace) -> None:
    model_file, name = _find_model(args.model), args.out.name
    if not args.items.is_file():
        raise ValueError(f"There is no file of new items at {args.items}.")
    inputs = [args.items, model_file]
    outputs = Outputs(args.out.parent, [name], f".{name}.sha256", args.force, inputs)
    predict = _tag if saved.read(model_file).get("kind") == saved.TAGGER else _label
    said: list[str] = []
    with outputs.publish() as staged:
        _write(staged / name, predict(args, model_file, said))
    print(*map(inert, said), f"Wrote {args.out}", sep="\n")


def _find_model(path: Path) -> Path:
    finish_publishing((file := saved.locate(path)).parent)
    if file.exists():
        return file
    if all((path / name).exists() for name in ("items.csv", "annotators.csv")):
        raise ValueError(
            f"{path} holds a fit but no {saved.FILE}. A fit from the answers alone has no "
            "classifier, so it cannot label new items. Fit again with --text or --features."
        )
    raise ValueError(f"There is no saved model at {file}. Give the --out folder of malr fit.")


def _write(path: Path, parts: Iterable[Part]) -> None:
    """Tables come out as `to_csv` would write them joined: with one header, and one mark."""
    mark = ""
    with tempfile.TemporaryFile(dir=path.parent) as body, path.open("wb") as file:
        for number, part in enumerate(parts):
            if isinstance(part, pd.DataFrame):
                part = to_csv(part, header=number == 0)
                mark = BOM if part.startswith(BOM) else mark
                part = part.removeprefix(BOM)
            body.write(part.encode(errors="replace"))
        file.write(mark.encode())
        body.seek(0)
        shutil.copyfileobj(body, file)


def _label(args: argparse.Namespace, model_file: Path, said: list[str]) -> Iterator[Part]:
    """`said` gains the sentences to print."""
    if args.out.suffix.lower() in OTHER_FORMATS:
        raise ValueError(f"The output is CSV: end --out in .csv, not {args.out.suffix}.")
    labeller = Labeller.load(model_file, embed=args.embed, verbose=True)
    labels, reasons = Counter[str](), Counter[str]()
    with progress(None, "Labelling", unit=" items") as bar:
        for items in read_new_items(args, labeller, said):
            yield (table := labeller.label(items))
            labels.update(map(str, table["label"].dropna()))
            reasons.update(map(kind_of_objection, filter(None, table["reason"])))
            bar.update(len(table))
    if not (labels or reasons):
        raise ValueError(f"{args.items.name} has no items.")
    said.append(f"Labelled {count(labels.total(), 'item')}{_tally(labels)}.")
    if reasons:
        said.append(f"Left {count(reasons.total(), 'item')} unlabelled{_tally(reasons)}.")
    said.append(labeller.describe())


def _tag(args: argparse.Namespace, model_file: Path, said: list[str]) -> Iterator[Part]:
    """As `_label`, with a tagger."""
    if args.out.suffix.lower() not in (".jsonl", ".csv", ".conll", ".bio"):
        raise ValueError("End --out in .jsonl or .csv for spans with offsets, or .conll for tags.")
    tagger = Tagger.load(model_file, args.embed, verbose=True)
    n_texts, types = 0, Counter[str]()
    for texts in _batches(_read_texts(args, said)):
        spans = tagger.mark([passage for _, passages in texts for passage in passages])
        yield _formatted(texts, spans, args.out.suffix.lower())
        n_texts += len(texts)
        types.update(span.type for own in spans for span in own)
    if not n_texts:
        raise ValueError(f"{args.items.name} has no texts.")
    said.append(f"Tagged {count(n_texts, 'text')}{_tally(types) or ': no entity'}.")


def _tally(counts: Counter[str]) -> str:
    shown = [f"{n:,} {name}" for name, n in counts.most_common(SHOWN_CLASSES)]
    if len(counts) > SHOWN_CLASSES:
        shown.append("…")
    return f": {', '.join(shown)}" if shown else ""


def _read_texts(args: argparse.Namespace, notes: list[str]) -> Iterator[Text]:
    if not args.text and looks_like_conll(args.items, args.encoding):
        notes.append(f"Read the tokens of {args.items.name}, and numbered its sentences from 1.")
        for n, words in enumerate(read_tokens(args.items, args.encoding), 1):
            passage = sentence_passage(str(n), words)
            yield passage.document, [passage]
        return
    for texts in read_new_texts(args, "text", notes):
        for name, text in texts.items():
            document = Document(str(name), text.removesuffix("\n"), {})
            yield document, cut(document)


def _batches(texts: Iterator[Text]) -> Iterator[list[Text]]:
    batch, n_tokens = [], 0
    for text in texts:
        batch.append(text)
        n_tokens += sum(len(passage.tokens) for passage in text[1])
        if n_tokens >= TOKENS_AT_ONCE:
            yield batch
            batch, n_tokens = [], 0
    if batch:
        yield batch


def _formatted(texts: list[Text], found: list[list[Span]], suffix: str) -> Part:
    """`found` has the spans of each passage of the texts."""
    if suffix in TAG_SUFFIXES:
        return conll((passage for _, passages in texts for passage in passages), found)
    spans = iter(found)
    records = [
        (document, [span_record(span, p.text) for p in passages for span in next(spans)])
        for document, passages in texts
    ]
    if suffix == ".jsonl":
        return "".join(json_line(*record) for record in records)
    rows = [{"item": document.name} | span for document, own in records for span in own]
    return pd.DataFrame(rows, columns=["item", "start", "end", "label", "text"])
