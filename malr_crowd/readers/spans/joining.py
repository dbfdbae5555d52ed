"""Find the same document in different annotators' work: by its text, as ids differ by tool."""

from collections import Counter
from collections.abc import Hashable
from unicodedata import normalize

import numpy as np

from malr_crowd.readers.spans.corpus import Document, Span
from malr_crowd.readers.spans.offsets import BOM, CRLF, Annotation, units_before


def joined(
    work: list[tuple[Annotation, list[Span]]], notes: list[str], tally: Counter[str]
) -> list[Document]:
    """A text that one annotator has under two ids is two documents; under one id, a correction."""
    spelling = _spellings([span for _, spans in work for span in spans], notes)
    by_id: dict[tuple[str | None, Hashable], Document] = {}
    for a, spans in work:
        document = by_id.setdefault((_plain(a.text), a.key), Document(a.name, a.text, {}))
        tally["Annotations replaced by the same annotator's later one"] += (
            a.annotator in document.spans
        )
        spans = sorted({span._replace(type=spelling[span.type]) for span in spans})
        document.spans[a.annotator] = _moved(spans, a.text, document.text)

    documents: list[Document] = []
    copies: dict[Hashable, list[Document]] = {}
    n_taken: Counter[Hashable] = Counter()  # how far each annotator has got among a text's copies
    for key, document in by_id.items():
        text = key if document.text is None else key[0]
        same = copies.setdefault(text, [])
        place = max(n_taken[text, who] for who in document.spans)
        if place == len(same):
            same.append(Document(document.name, document.text, {}))
            documents.append(same[place])
        for who, spans in document.spans.items():
            same[place].spans[who] = _moved(spans, document.text, same[place].text)
            n_taken[text, who] = place + 1
    return documents


def check_same_texts(annotations: list[Annotation]) -> None:
    """For brat, where a file's name says which document it is."""
    first: dict[Hashable, Annotation] = {}
    for annotation in annotations:
        other = first.setdefault(annotation.key, annotation)
        if _plain(other.text) != _plain(annotation.text):
            raise ValueError(
                f"Document {annotation.name!r} has one text for {other.annotator!r} and another "
                f"for {annotation.annotator!r}, so their offsets cannot be compared."
            )


def _plain(text: str | None) -> str | None:
    text = text and normalize("NFD", text).replace("\r\n", "\n").replace("\xa0", " ")
    return text and text.removeprefix("\ufeff").strip()


def _moved(spans: list[Span], text: str | None, copy: str | None) -> list[Span]:
    """The spans in a copy of their text that stores line ends or accents otherwise."""
    if text == copy or text is None or copy is None:
        return spans
    place = np.searchsorted(_places(copy), _places(text), "right") - 1
    return [Span.of([(int(place[a]), int(place[b])) for a, b in s.parts], s.type) for s in spans]


def _places(text: str) -> np.ndarray:
    """For each position in the text, and its end: that position in `_plain(text)`."""
    marks = np.cumsum([0, *(len(normalize("NFD", letter)) - 1 for letter in text)])
    places = units_before(text, (CRLF, BOM)) + marks
    return places - places[len(text) - len(text.removeprefix("\ufeff").lstrip())]


def _spellings(spans: list[Span], notes: list[str]) -> dict[str, str]:
    """Types that differ only in case, spaces or Unicode form are one, spelt as it most often is."""
    counts = Counter(span.type for span in spans)
    usual: dict[str, str] = {}
    spelling = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        plain = " ".join(normalize("NFC", name).split()) or "entity"
        spelling[name] = usual.setdefault(plain.casefold(), plain)
        if spelling[name] != name:
            notes.append(f"Read the type {name!r} as {spelling[name]!r}.")
    return spelling
