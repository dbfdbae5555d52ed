"""Tell files of spans from other files, and join them into one corpus."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from malr_crowd.readers import platforms
from malr_crowd.readers.files import file_names
from malr_crowd.readers.platforms.known import DOCCANO
from malr_crowd.readers.spans import brat
from malr_crowd.readers.spans.corpus import Corpus, Span
from malr_crowd.readers.spans.exports import Export
from malr_crowd.readers.spans.joining import check_same_texts, joined
from malr_crowd.readers.spans.offsets import UTF16, Annotation, located
from malr_utils.messages import listing

SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv")
SNIFFED_BYTES, AN_OFFSET = 2**23, re.compile(rb'"start(_offset)?"+\s*:|\[\s*\[\s*\d+\s*,\s*\d')
UNLIKELY = 0.001  # the chance of so many documents in a row without an entity
MIN_UNOPENED = 5  # a shorter run may be a few documents of another kind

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
    for file, (is_doccano, annotations) in read.items():
        usual = (UTF16,) if is_doccano else ()  # it stores JavaScript's offsets
        work += zip(annotations, located(annotations, usual, str(file), tally), strict=True)
        unsure |= {a.annotator for a in annotations if is_doccano}

    work = _only_seen(work, unsure, skip_empty, notes, tally)
    if not work:
        raise ValueError(f"There are no annotations in {listing(path.name for path in paths)}.")
    documents = joined(work, notes, tally)
    annotators = list(dict.fromkeys(annotation.annotator for annotation, _ in work))
    notes += [f"{what}: {n:,}." for what, n in tally.items() if n]
    return Corpus(documents, sorted(annotators), tuple(dict.fromkeys(notes)))


def looks_like_spans(path: Path, encoding: str | None = None) -> bool:
    """A file that also answers a question about each text is a table."""
    if brat.files_in(path):
        return True
    if path.is_dir():
        return any(looks_like_spans(file, encoding) for file in _exports_in(path))
    with path.open("rb") as file:  # a large table is spared a second parsing
        head = file.read(SNIFFED_BYTES).replace(b"\0", b"")
    if path.suffix.lower() in SUFFIXES and AN_OFFSET.search(head):
        with suppress(ValueError):
            export = Export.of(path, encoding, [])
            return bool(export.span_columns) and not platforms.asks_a_question(*export)
    return False


def _exports_in(path: Path) -> list[Path]:
    """A folder's own exports; or if it has none, those of the folders in it."""
    if not path.is_dir():
        return [path]
    own, below = (
        sorted(file for file in path.glob(pattern) if file.suffix.lower() in SUFFIXES)
        for pattern in ("[!.]*", "[!.]*/[!.]*")
    )
    return own or below


def _read_export(
    path: Path, field: str | None, encoding: str | None, notes: list[str], tally: Counter[str]
) -> tuple[bool, list[Annotation]]:
    """Whether it is doccano's, and its annotations."""
    export = Export.of(path, encoding, notes)
    try:
        return export.platform is DOCCANO, list(export.annotations(field, tally))
    except ValueError as error:
        raise ValueError(f"{path} ({export.platform.name}): {error}.") from None


def _name_annotators(files: list[tuple[bool, list[Annotation]]], names: list[str]) -> None:
    """A file is one annotator's if it names nobody, or if its names only repeat another file's.

    So it is when each person ran their own tool as "user 1", and when doccano copies metadata.
    """
    done = [{(a.annotator, a.text or a.key) for a in annotations} for _, annotations in files]
    repeats = sum(map(len, done)) > len(set().union(*done))
    users = [{annotator for annotator, _ in own} for own in done]
    is_solo = all(len(own) <= 1 for own in users)
    for (is_doccano, annotations), own, name in zip(files, users, names, strict=True):
        if len(own) > 1:  # early doccano names nobody on a document without spans
            annotations[:] = [a for a in annotations if a.annotator or a.marks]
        for annotation in annotations:
            if (repeats and (is_solo or is_doccano)) or not annotation.annotator:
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
    marked = {a.text for a, spans in work if spans}
    for who in sorted(unsure):
        own = [pair for pair in work if pair[0].annotator == who]
        n_done = max((n for n, (_, spans) in enumerate(own, 1) if spans), default=0)
        empty_share = 1 - sum(bool(spans) for _, spans in own) / (n_done + 2)
        n_left = len(own) - n_done
        if n_done and n_left >= MIN_UNOPENED and empty_share**n_left < UNLIKELY:
            unopened = {id(a) for a, _ in own[n_done:] if a.text in marked}
            work = [pair for pair in work if id(pair[0]) not in unopened]
            tally[f"Documents after {who!r} stopped marking, counted as not seen"] += len(unopened)
    n_empty = sum(not spans and annotation.annotator in unsure for annotation, spans in work)
    tally["Empty annotations, counted as seen (--skip-empty if they were never opened)"] += n_empty
    return work
