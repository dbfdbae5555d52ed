"""A consensus on entities, or a tagger's spans, as tables and as the text of files."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from malr_crowd import words
from malr_crowd.agreement import tag_agreement
from malr_crowd.agreement.spans import EXACT, MISSED
from malr_crowd.readers.spans.corpus import Document, Span
from malr_crowd.sequences.consensus import Consensus, against, n_marking, n_seeing
from malr_crowd.spreadsheet import to_csv
from malr_crowd.tagging.passages import Passage
from malr_crowd.words import load_template
from malr_utils.messages import count

NAMES = ("consensus.conll", "consensus.jsonl", "annotators.csv", "disputes.csv", "report.html")

MOST_PASSAGES = 500  # disputes.csv has them all
N_COLOURS = 8


def files(consensus: Consensus, title: str, about: list[str], again: str) -> dict[str, str]:
    """The text of each file that `malr fit` writes. The command `again` settles disputes."""
    texts = (
        conll(consensus.marked.passages, consensus.spans),
        json_lines(consensus),
        to_csv(consensus.annotators.reset_index()),
        to_csv(dispute_table(consensus)),
        page(consensus, title, about, again),
    )
    return dict(zip(NAMES, texts, strict=True))


def summary(consensus: Consensus) -> list[str]:
    """The sentences that `malr fit` prints."""
    marked, n_spans = consensus.marked, sum(map(len, consensus.spans))
    how = {
        "vote": "the vote: what at least half of those who saw a passage marked",
        "crf": "a CRF that weighs each annotator by their mistakes",
    }
    lines = [
        f"The consensus is {count(n_spans, 'span')}, by {how[consensus.method]} (see --consensus).",
        f"In dispute: {len(consensus.disputed):,} of {count(len(marked.passages), 'passage')}.",
    ]
    if consensus.settled:
        lines.append(f"Settled by you: {count(len(consensus.settled), 'passage')}.")
    elif len(marked.annotators) == 2:
        lines.append("Two annotators cannot be ranked: each is scored against the other.")
    if n_unseen := sum(not passage.spans for passage in marked.passages):
        given = "no spans" if consensus.method == "vote" else "the CRF's spans"
        lines.append(f"Nobody answered {count(n_unseen, 'passage')}, which got {given}.")
    if marked.n_nested and consensus.method == "vote":
        lines.append(
            "consensus.jsonl keeps nested spans and gaps. consensus.conll and the tagger have only "
            "the longer of two spans that overlap."
        )
    elif marked.n_nested:
        lines.append("The CRF saw only the longer of two spans that overlap; the vote keeps both.")
    if consensus.tagger is None:
        return [*lines, "With no entity to learn from, there is no tagger."]
    return [
        *lines,
        "The tagger learnt from all of it, so its accuracy on new text is not measured.",
    ]


def span_record(span: Span, text: str) -> dict[str, Any]:
    record = {"start": span.start, "end": span.end, "label": span.type, "text": span.words(text)}
    return record | {"parts": span.parts} if span.gaps else record


def json_line(document: Document, spans: list[dict[str, Any]]) -> str:
    # All in ASCII: some programs would end a line at U+2028, and half an emoji has no UTF-8.
    return json.dumps({"id": document.name, "text": document.text, "spans": spans}) + "\n"


def conll(passages: Iterable[Passage], spans: Iterable[Sequence[Span]]) -> str:
    """A token, a tab and a tag on each line, and a blank line after each sentence."""
    lines = []
    for passage, own in zip(passages, spans, strict=True):
        lines += [f"{w}\t{tag}\n" for w, tag in zip(passage.words, passage.tags(own), strict=True)]
        lines.append("\n")
    return "".join(lines)


def json_lines(consensus: Consensus) -> str:
    """A line for each document. A span says how many marked it, of how many who saw it."""
    records: dict[int, list] = {id(document): [] for document in consensus.marked.documents}
    for passage, spans in zip(consensus.marked.passages, consensus.spans, strict=True):
        records[id(passage.document)] += [
            span_record(span, passage.text)
            | {"n_agreeing": n_marking(passage, span), "n_annotators": n_seeing(passage, span)}
            for span in spans
        ]
    return "".join(json_line(d, records[id(d)]) for d in consensus.marked.documents)


def dispute_table(consensus: Consensus, most: int | None = None) -> pd.DataFrame:
    """A row for each disputed passage, the most doubtful first."""
    rows = []
    for n in consensus.disputed[:most]:
        passage, agreed = consensus.marked.passages[n], consensus.spans[n]
        start, end = passage.tokens[0, 0], passage.tokens[-1, 1]
        kinds = {how for who in passage.spans for _, how in against(passage, who, agreed)}
        about = consensus.confidence[n], ", ".join(sorted(kinds - {EXACT}))
        place, versions = (passage.document.name, start, end), _versions(passage, agreed)
        said = " | ".join(map(_in_words, versions))
        rows.append((*place, *about, passage.text[start:end], said, ""))
    columns = ["document", "start", "end", "confidence", "kinds", "text", "versions", "winner"]
    return pd.DataFrame(rows, columns=columns)


def _in_words(version: dict[str, Any]) -> str:
    who = ", ".join(map(str, version["names"])) or "consensus"
    return f"{who}: {'; '.join(version['remarks']) or 'as the consensus'}"


class Piece(NamedTuple):
    """A stretch of text in which no span starts or ends."""

    text: str
    spans: list[Span]  # over it, the longest first
    opens: bool
    unanswered: bool


def page(consensus: Consensus, title: str, summary: list[str], again: str) -> str:
    """report.html: each disputed passage, with everyone's version lined up. It has no script."""
    marked = consensus.marked
    types = sorted({s.type for p in marked.passages for own in p.spans.values() for s in own})
    is_compared = any(len(passage.spans) > 1 for passage in marked.passages)
    table = dispute_table(consensus, MOST_PASSAGES).to_dict("records")
    disputes = [
        row | {"versions": list(_versions(marked.passages[n], consensus.spans[n]))}
        for n, row in zip(consensus.disputed, table, strict=False)
    ]
    return load_template(__package__, "disputes.html").render(
        title=title,
        summary=summary,
        again=again,
        consensus=consensus,
        agreement=tag_agreement(marked, n_boot=0) if is_compared else None,
        colours={name: n % N_COLOURS for n, name in enumerate(types)},
        disputes=disputes,
    )


def _versions(passage: Passage, agreed: list[Span]) -> Iterator[dict[str, Any]]:
    """The consensus, and then a row for each way in which annotators marked the passage."""
    said = [f"“{words.short(span.words(passage.text), 60)}” {span.type}" for span in agreed]
    yield {"names": [], "pieces": _pieces(passage, agreed, []), "remarks": said or ["no entity"]}
    alike: dict[tuple, list[str]] = {}
    for who, spans in passage.spans.items():
        alike.setdefault((tuple(spans), tuple(passage.unanswered.get(who, ()))), []).append(who)
    for (own, gaps), names in sorted(alike.items(), key=lambda version: -len(version[1])):
        remarks = []
        for span, how in sorted(against(passage, names[0], agreed)):
            quoted = f"“{words.short(span.words(passage.text), 60)}” {span.type}"
            if how == MISSED:
                remarks.append(f"{'extra' if span in own else 'missed'}: {quoted}")
            elif how != EXACT and span in own:
                remarks.append(f"{how}: {quoted}")
        pieces = _pieces(passage, list(own), list(gaps))
        yield {"names": names, "pieces": pieces, "remarks": remarks}


def _pieces(passage: Passage, spans: list[Span], gaps: list[Span]) -> list[Piece]:
    first, last = passage.tokens[0, 0], passage.tokens[-1, 1]
    edges = {edge for span in spans + gaps for part in span.parts for edge in part}
    pieces = []
    for start, end in pairwise(sorted({first, last} | edges)):
        here = Span(start, end, "")
        over = sorted(filter(here.overlaps, spans), key=lambda span: span.start - span.end)
        opens = any(span.start == start for span in over)
        pieces.append(Piece(passage.text[start:end], over, opens, any(map(here.overlaps, gaps))))
    return pieces
