"""One view of spans and of tags: passages that have both characters and tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np
import pandas as pd

from malr_crowd.readers.spans.corpus import Corpus, Document, Span
from malr_crowd.tagging import tokens
from malr_crowd.tagging.text import TaggedText


@dataclass(frozen=True, eq=False, slots=True)
class Passage:
    """A sentence, or a whole document if its text is not known. Offsets are the document's."""

    document: Document
    tokens: np.ndarray  # a row for each: its start and end
    spans: dict[str, list[Span]]  # of everyone who saw any of it
    unanswered: dict[str, list[Span]] = field(default_factory=dict)  # "?" in a tag file

    @property
    def text(self) -> str:
        """The whole document's."""
        return self.document.text or ""

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.tokens.tolist()]

    def saw(self, annotator: str, span: Span) -> bool:
        return not any(span.overlaps(gap) for gap in self.unanswered.get(annotator, ()))

    def tags(self, spans: Iterable[Span]) -> list[str]:
        """BIO tags for the `outermost` spans. Each part of a span with gaps is an entity."""
        tags, starts = ["O"] * len(self.tokens), self.tokens[:, 0].tolist()
        for span in outermost(spans):
            for start, end in span.parts:
                first, last = bisect_left(starts, start), bisect_left(starts, end)
                for n in range(first, last):
                    tags[n] = f"{'B' if n == first else 'I'}-{span.type}"
        return tags


def clusters(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """The spans in order, in groups that overlap no other group."""
    group: list[Span] = []
    reach = 0
    for span in sorted(spans):
        if group and span.start >= reach:
            yield group
            group = []
        group.append(span)
        reach = max(reach, span.end)
    if group:
        yield group


def outermost(spans: Iterable[Span]) -> list[Span]:
    """Spans that tags can hold. Of two that overlap the longer stays, and then the earlier."""
    flat = []
    for group in clusters(spans):
        kept: list[Span] = []
        for span in sorted(group, key=lambda span: span.start - span.end):
            if not any(map(span.overlaps, kept)):
                kept.append(span)
        flat += sorted(kept)
    return flat


def cut(document: Document) -> list[Passage]:
    """A document's sentences. No span runs from one into the next."""
    if document.text is None:
        return [Passage(document, np.empty((0, 2), int), document.spans)]
    every = {span for spans in document.spans.values() for span in spans}
    passages = [
        Passage(document, sentence, {who: [] for who in document.spans})
        for sentence in tokens.sentences(document.text, every)
    ]
    ends = [passage.tokens[-1, 1] for passage in passages[:-1]]
    for who, spans in document.spans.items():
        for span in spans if passages else ():
            passages[bisect_right(ends, span.start)].spans[who].append(span)
    return passages


@dataclass(frozen=True, eq=False, repr=False)
class MarkedText:
    """Several annotators' work by passage. `tagged` has a sentence for each passage."""

    documents: list[Document]
    passages: list[Passage]
    annotators: list[str]
    given_tags: TaggedText | None = None

    @classmethod
    def of(cls, source: "Corpus | TaggedText | Self", strict: bool = False) -> "MarkedText":
        """From `read_spans` or `read_conll`. A sentence of tags becomes a document."""
        if isinstance(source, MarkedText):
            return source
        if isinstance(source, Corpus):
            passages = [passage for document in source.documents for passage in cut(document)]
            return cls(source.documents, passages, source.annotators)
        passages = _passages_of_tags(source, strict)
        names = source.answers.annotators.tolist()
        return cls([passage.document for passage in passages], passages, names, source.to_bio())

    def only(self, kept: set[str]) -> "MarkedText":
        """As if the other annotators had seen nothing."""
        passages = [
            replace(p, spans={who: own for who, own in p.spans.items() if who in kept})
            for p in self.passages
        ]
        tags = self.given_tags and self.given_tags.without({*self.annotators} - kept)
        return MarkedText(self.documents, passages, [a for a in self.annotators if a in kept], tags)

    @property
    def has_text(self) -> bool:
        return all(document.text is not None for document in self.documents)

    @property
    def sources(self) -> list[str]:
        """For each passage, the whole text of its document. In tags, -DOCSTART- starts one."""
        texts = pd.Series([passage.text for passage in self.passages], dtype=object)
        if self.given_tags is None or self.given_tags.documents is None:
            return texts.tolist()
        return texts.groupby(self.given_tags.documents).transform(" ".join).tolist()

    @cached_property
    def n_nested(self) -> int:
        """The spans that tags cannot hold: those that give way to another, or have gaps."""
        given = (spans for passage in self.passages for spans in passage.spans.values())
        return sum(len(spans) - sum(not s.gaps for s in outermost(spans)) for spans in given)

    @cached_property
    def tagged(self) -> TaggedText:
        if self.given_tags is not None:
            return self.given_tags
        tags = {
            who: [p.tags(p.spans[who]) if who in p.spans else None for p in self.passages]
            for who in self.annotators
        }
        return TaggedText.from_tags([passage.words for passage in self.passages], tags).to_bio()


def sentence_passage(name: str, words: Sequence[str]) -> Passage:
    """Tokens as a document of their own, with a space between each two."""
    lengths = np.array([len(word) for word in words], int)
    ends = np.cumsum(lengths + 1) - 1
    document = Document(name, " ".join(words), {})
    return Passage(document, np.column_stack([ends - lengths, ends]), document.spans)


def _passages_of_tags(text: TaggedText, strict: bool) -> list[Passage]:
    passages = [sentence_passage(str(n), words) for n, words in enumerate(text.sentences, 1)]
    answers, names = text.answers, text.answers.annotators.tolist()
    first_token = np.cumsum(text.lengths) - text.lengths

    runs = np.flatnonzero(~text.follows)  # of one annotator's tags in one sentence
    where = text.sentence[runs]
    starts = answers.item[runs] - first_token[where]
    ends = starts + np.diff(runs, append=answers.n_answers)
    rows = np.column_stack([answers.annotator[runs], where, starts, ends]).tolist()
    for (who, n), own in groupby(rows, lambda row: row[:2]):
        passage = passages[n]
        passage.spans[names[who]] = []
        edges = [0, *(edge for row in own for edge in row[2:]), len(passage.tokens)]
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            if first < last:
                gap = Span(passage.tokens[first, 0], passage.tokens[last - 1, 1], "?")
                passage.unanswered.setdefault(names[who], []).append(gap)

    for who, n, span in _decoded(text, passages, strict):
        passages[n].spans[names[who]].append(span)
    return passages


def spans_of(passages: Sequence[Passage], tags: Sequence[Sequence[str]]) -> list[list[Span]]:
    """The spans that each passage's tags mark."""
    spans: list[list[Span]] = [[] for _ in passages]
    if any(map(len, tags)):
        for _, n, span in _decoded(TaggedText.from_tags(tags, {0: tags}), passages):
            spans[n].append(span)
    return spans


def _decoded(
    text: TaggedText, passages: Sequence[Passage], strict: bool = False
) -> Iterator[tuple[int, int, Span]]:
    """Each entity's annotator and passage, by their positions, and its span."""
    entities = text.entities(strict)
    offsets = np.vstack([passage.tokens for passage in passages])
    starts, ends = offsets[entities["start"], 0].tolist(), offsets[entities["end"], 1].tolist()
    spans = map(Span, starts, ends, entities["type"].tolist())
    where = text.sentence[entities["first"]].tolist()
    return zip(entities["annotator"].tolist(), where, spans, strict=True)
