"""Documents with several annotators' spans, whichever tool they came from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from malr_crowd.readers.names import fingerprint
from malr_utils.messages import count, listing

Range = tuple[int, int]  # the first character, and the one after the last


class Span(NamedTuple):
    """`text[start:end]`, less any `gaps`: brat can mark "North … America" as one entity."""

    start: int
    end: int
    type: str
    gaps: tuple[Range, ...] = ()

    @classmethod
    def of(cls, parts: Iterable[Range], type: str) -> "Span":
        parts = sorted(parts)
        gaps = tuple((a[1], b[0]) for a, b in pairwise(parts) if a[1] < b[0])
        return cls(parts[0][0], max(end for _, end in parts), type, gaps)

    @property
    def parts(self) -> list[Range]:
        edges = [self.start, *(edge for gap in self.gaps for edge in gap), self.end]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def overlaps(self, other: "Span") -> bool:
        if self.start >= other.end or other.start >= self.end:
            return False
        return any(a < d and c < b for a, b in self.parts for c, d in other.parts)

    def words(self, text: str) -> str:
        return " … ".join(text[start:end] for start, end in self.parts)


@dataclass(frozen=True)
class Document:
    """`spans` has a key for each annotator who saw the document, even if they marked nothing."""

    name: str
    text: str | None  # None for a brat file without its .txt
    spans: dict[str, list[Span]]


@dataclass(frozen=True, repr=False)
class Corpus:
    documents: list[Document]
    annotators: list[str]
    notes: tuple[str, ...] = ()  # what was assumed or left out on reading

    @property
    def spans(self) -> list[Span]:
        return [span for d in self.documents for spans in d.spans.values() for span in spans]

    @property
    def has_text(self) -> bool:
        return all(document.text is not None for document in self.documents)

    def without(self, annotators: Iterable[str]) -> "Corpus":
        """The corpus as if these annotators had seen nothing."""
        kept = others(self.annotators, annotators)
        documents = [
            replace(d, spans={who: spans for who, spans in d.spans.items() if who in kept})
            for d in self.documents
        ]
        return Corpus([d for d in documents if d.spans], kept, self.notes)

    @property
    def size(self) -> str:
        spans = f"{count(len(self.spans), 'span')} in {count(len(self.documents), 'document')}"
        return f"{spans}, {count(len(self.annotators), 'annotator')}"

    def __repr__(self) -> str:
        return f"<{self.size}>"


def others(annotators: Iterable[str], dropped: Iterable[str]) -> list[str]:
    """The annotators who are not dropped. A name that nobody has is an error."""
    annotators, asked = list(annotators), set(dropped)
    dropped = {name for name in annotators if {name, fingerprint(name)} & asked}
    if unknown := sorted(asked - dropped - {*map(fingerprint, dropped)}):
        raise ValueError(f"--drop {listing(unknown)} names none of {listing(annotators)}.")
    if not (kept := [name for name in annotators if name not in dropped]):
        raise ValueError("--drop leaves no annotator.")
    return kept
