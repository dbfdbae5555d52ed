"""Tell files of spans from other files, and join them into one corpus."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from malr_crowd.readers.files import file_names
from malr_crowd.readers.spans import brat
from malr_crowd.readers.spans.corpus import Corpus, Span
from malr_crowd.readers.spans.joining import check_same_texts, joined
from malr_crowd.readers.spans.offsets import Annotation, located
from malr_crowd.readers.spans.tools import TOOLS, Fields, Record, Tool, is_span_list
from malr_crowd.readers.text import find_encoding, read_text
from malr_utils.messages import listing

SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv")
SNIFFED_CHARACTERS, SNIFFED_RECORDS = 2**23, 2_000
BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")
# With no session name, Prodigy calls the annotator by the time at which it was started.
SESSION_TIME = re.compile(r".*\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")

Source = str | os.PathLike


def read_spans(
    source: Source | Iterable[Source],
    *,
    text: str | None = None,
    skip_empty: bool = False,
    encoding: str | None = None,
) -> Corpus:
    """Files or folders from brat, doccano, Label Studio or Prodigy.

    `text` names the field with the text, if the file leaves that open. With `skip_empty`, a
    document that an annotator left empty counts as one that they never saw.
    """
    paths = [Path(p) for p in ([source] if isinstance(source, str | os.PathLike) else source)]
    if absent := [path for path in paths if not path.exists()]:
        raise ValueError(f"There is no file or folder at {absent[0]}.")
    notes: list[str] = []
    tally: Counter[str] = Counter()
    work: list[tuple[Annotation, list[Span]]] = []
    unsure: set[str] = set()  # annotators whose tool also lists the documents they never opened
    if standoff := [path for path in paths if brat.files_in(path)]:
        for file, annotation in brat.read(standoff, encoding, notes, tally):
            work.append((annotation, next(located([annotation], (), str(file), tally))))
            unsure.add(annotation.annotator)
        check_same_texts([annotation for annotation, _ in work])
    # The .txt files of brat may be given too, as by ann/*.
    exports = [p for p in paths if p not in standoff and not (standoff and p.suffix == ".txt")]
    files = [file for path in exports for file in _exports_in(path)]
    read = {file: _read_export(file, text, encoding, notes, tally) for file in files}
    _name_annotators(list(read.values()), file_names(files))
    for file, (tool, annotations) in read.items():
        work += zip(annotations, located(annotations, tool.counting, str(file), tally), strict=True)
        unsure |= {a.annotator for a in annotations if tool.lists_unseen}

    work = _only_seen(work, unsure, skip_empty, notes, tally)
    if not work:
        raise ValueError(f"There are no annotations in {listing(path.name for path in paths)}.")
    documents = joined(work, notes, tally)
    annotators = list(dict.fromkeys(annotation.annotator for annotation, _ in work))
    notes += [f"{what}: {n:,}." for what, n in tally.items() if n]
    return Corpus(documents, sorted(annotators), tuple(notes))


def looks_like_spans(path: Path, encoding: str | None = None) -> bool:
    """By the first records. A file that also answers a question about each text is a table."""
    if brat.files_in(path):
        return True
    if path.is_dir():
        return any(looks_like_spans(file, encoding) for file in _exports_in(path))
    if path.suffix.lower() not in SUFFIXES:
        return False
    records: list[Record] = []
    with suppress(ValueError, LookupError, AttributeError, TypeError, csv.Error):
        with suppress(ValueError), path.open(encoding=encoding or find_encoding(path, [])) as file:
            head = file.read(SNIFFED_CHARACTERS)  # which may cut the last record short
            records.extend(islice(_records(head, path), SNIFFED_RECORDS))
        tool = _tool(records, path)
        return any(map(_holds_spans, records)) and not any(map(tool.asks_question, records))
    return False


def _holds_spans(record: Record) -> bool:
    if not isinstance(record.get("data"), dict):
        return any(map(is_span_list, record.values()))
    annotations = record.get("annotations") or record.get("completions") or ()
    return any(is_span_list([r.get("value")]) for a in annotations for r in a.get("result") or ())


def _exports_in(path: Path) -> list[Path]:
    """A folder's own exports; or if it has none, those of the folders in it."""
    if not path.is_dir():
        return [path]
    own, below = (
        sorted(file for file in path.glob(pattern) if file.suffix.lower() in SUFFIXES)
        for pattern in ("[!.]*", "[!.]*/[!.]*")
    )
    return own or below


def _records(content: str, path: Path) -> Iterator[Record]:
    """The objects of a JSON list or of JSON Lines, or a CSV's rows with their JSON unpacked."""
    if path.suffix.lower() == ".csv":
        csv.field_size_limit(2**30)
        for row in csv.DictReader(io.StringIO(content.lstrip("\ufeff")), restval=""):
            yield {k: json.loads(v) if str(v).startswith('[{"') else v for k, v in row.items()}
        return
    decoder, at = json.JSONDecoder(), 0
    while (at := BETWEEN_RECORDS.match(content, at).end()) < len(content):  # type: ignore[union-attr]
        record, at = decoder.raw_decode(content, at)
        if not isinstance(record, dict):
            raise ValueError("it is not a list of objects")
        yield record


def _tool(records: list[Record], path: Path) -> Tool:
    for tool in TOOLS:
        if any(map(tool.wrote, records[:SNIFFED_RECORDS])):
            return tool
    raise ValueError(f"{path} has no spans as brat, doccano, Label Studio or Prodigy save them.")


def _read_export(
    path: Path, field: str | None, encoding: str | None, notes: list[str], tally: Counter[str]
) -> tuple[Tool, list[Annotation]]:
    content = read_text(path, encoding, notes)
    try:
        records = list(_records(content, path))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path} cannot be read as spans: {error}.") from None
    if not records:
        raise ValueError(f"{path} is empty.")
    tool, annotations, where = _tool(records, path), [], ""
    try:
        fields: Fields = {None: field} if field else tool.find_fields(records)
        for number, record in enumerate(records, 1):
            where = f", document {str(record.get('id', number))!r}"
            for annotation in tool.read(record, fields, tally):
                if not isinstance(annotation.text, str):
                    raise ValueError("its text is no string")
                annotation.name = annotation.name or str(number)
                annotation.key = annotation.name if annotation.key in (None, "") else annotation.key
                annotations.append(annotation)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} ({tool.name}){where}: {cause}.") from None
    return tool, annotations


def _name_annotators(files: list[tuple[Tool, list[Annotation]]], names: list[str]) -> None:
    """A file is one annotator's if it names nobody, or if its names only repeat another file's.

    So it is when each person ran their own tool as "user 1", and when doccano copies metadata.
    """
    done = [{(a.annotator, a.text) for a in annotations} for _, annotations in files]
    repeats = sum(map(len, done)) > len(set().union(*done))
    users = [{annotator for annotator, _ in own} for own in done]
    is_solo = all(len(own) <= 1 for own in users)
    for (tool, annotations), own, name in zip(files, users, names, strict=True):
        by_file = repeats and (is_solo or tool.name == "doccano")
        if len(own) > 1:  # early doccano names nobody on a document without spans
            annotations[:] = [a for a in annotations if a.annotator or a.marks]
        is_timed = len(files) > 1 and all(map(SESSION_TIME.fullmatch, own))
        for annotation in annotations:
            if by_file or is_timed or not annotation.annotator:
                annotation.annotator = name


def _only_seen(
    work: list[tuple[Annotation, list[Span]]],
    unsure: set[str],
    skip_empty: bool,
    notes: list[str],
    tally: Counter[str],
) -> list[tuple[Annotation, list[Span]]]:
    if skip_empty:
        tally["Empty annotations, counted as not seen"] += sum(not spans for _, spans in work)
        return [(annotation, spans) for annotation, spans in work if spans]
    active = {annotation.annotator for annotation, spans in work if spans}
    if len(active) > 1 and (idle := unsure - active):  # such as the admin, in doccano's export
        notes.append(f"Left out {listing(sorted(idle))}, who marked nothing in any document.")
        work = [
            (annotation, spans) for annotation, spans in work if annotation.annotator not in idle
        ]
    n_empty = sum(not spans and annotation.annotator in unsure for annotation, spans in work)
    tally["Empty annotations, counted as seen (--skip-empty if they were never opened)"] += n_empty
    return work
