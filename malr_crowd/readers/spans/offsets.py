"""From a tool's offsets to Python's, which count the code points of the text as it is stored."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from malr_crowd.readers.spans.corpus import Range, Span

# Ways in which a tool may count otherwise: which characters, and how many units each one takes.
UTF16, CRLF, BOM = "an emoji as two characters", "CRLF as one character", "no byte-order mark"
QUIRKS = {
    UTF16: (re.compile("[\U00010000-\U0010ffff]"), 2),
    CRLF: (re.compile("(?<=\r)\n"), 0),
    BOM: (re.compile("^\ufeff"), 0),
}
LETTER = r"[^\W\u0e00-\u0eff\u3040-\u9fff]"  # not Thai, Japanese or Chinese, which have no spaces
IN_A_WORD = re.compile(f"(?<={LETTER}){LETTER}")
NOT_READ = "Relations, attributes and notes, which are not read"
Counting = tuple[str, ...]  # of quirks; () is Python's way
COUNTINGS: list[Counting] = [c for n in range(len(QUIRKS) + 1) for c in combinations(QUIRKS, n)]


class Mark(NamedTuple):
    """A span as its file has it. `quote` is the file's own copy of the marked text, if any."""

    parts: Sequence[Range]
    type: str
    quote: str | None = None


@dataclass
class Annotation:
    """One annotator's work on one document."""

    key: Hashable  # tells apart documents with the same text
    name: str
    annotator: str
    text: str | None
    marks: list[Mark]


def located(
    annotations: list[Annotation], usual: Counting, file: str, tally: Counter[str]
) -> Iterator[list[Span]]:
    """The spans of each of one file's annotations. `usual` is how its tool counts.

    The counting that is used makes every quote match. Of several such, it is the one that cuts
    the fewest words in the whole file, and then the usual one.
    """
    unusual = [a for a in annotations if _quirks_in(a.text)]
    order = sorted(COUNTINGS, key=lambda c: (sum(_cuts(a, c) for a in unusual), c != usual))
    for annotation in annotations:
        present, faults = _quirks_in(annotation.text), {}
        for counting in dict.fromkeys(tuple(q for q in c if q in present) for c in order):
            marks = recounted(annotation.marks, annotation.text, counting)
            faults[counting] = next(_faults(marks, annotation.text), None)
            if not faults[counting]:
                break
        else:
            raise ValueError(
                f"{file}, document {annotation.name!r}: {faults[()]}. Was the text changed after "
                f"{annotation.annotator!r} annotated it?"
            )
        if marks != annotation.marks:
            tally[f"Documents whose offsets count {' and '.join(counting)}"] += 1
        yield _tidy(marks, annotation.text, tally)


def recounted(marks: list[Mark], text: str | None, counting: Counting) -> list[Mark]:
    if not (counting and text and marks):
        return marks
    units = units_before(text, counting)

    def place(offset: int) -> int:
        inside = 0 <= offset <= units[-1]
        return int(np.searchsorted(units, offset, "right")) - 1 if inside else -1

    return [mark._replace(parts=[(place(a), place(b)) for a, b in mark.parts]) for mark in marks]


def units_before(text: str, counting: Counting) -> np.ndarray:
    """For each position in the text, and its end: the offset in that counting."""
    widths = np.ones(len(text), int)
    for pattern, width in map(QUIRKS.__getitem__, counting):
        widths[[found.start() for found in pattern.finditer(text)]] = width
    return np.append(0, np.cumsum(widths))


def _quirks_in(text: str | None) -> list[str]:
    return [name for name, (pattern, _) in QUIRKS.items() if text and pattern.search(text)]


def _cuts(annotation: Annotation, counting: Counting) -> int:
    """How many edges of spans fall inside a word, on a space, or outside the text."""
    text, n = annotation.text or "", 0
    for mark in recounted(annotation.marks, text, counting):
        for start, end in mark.parts:
            if not 0 <= start < end <= len(text):
                n += 2
                continue
            n += text[start].isspace() or bool(IN_A_WORD.match(text, start))
            n += text[end - 1].isspace() or bool(IN_A_WORD.match(text, end))
    return n


def _faults(marks: list[Mark], text: str | None) -> Iterator[str]:
    for parts, type, quote in marks:
        where = f"the {type} span at " + ";".join(f"{start}–{end}" for start, end in parts)
        if any(not 0 <= start <= end for start, end in parts):
            yield f"{where} ends before it starts, or starts before the text"
        elif text is None:
            room = sum(end - start for start, end in parts)
            if quote and len(letters(quote)) > room:
                yield f"{where} is too short for {quote[:60]!r}"
        elif max(end for _, end in parts) > len(text):
            yield f"{where} runs past the text's {len(text):,} characters"
        elif quote:
            found = " ".join(text[start:end] for start, end in parts)
            if letters(found) != letters(quote):
                yield f"{where} should be {quote[:60]!r}, but the text there is {found[:60]!r}"


def letters(text: str) -> str:
    """Without spaces and line ends, which tools trim, join or (Label Studio) write as \\n."""
    return re.sub(r"[\s\ufeff]|\\[nr]", "", text)


def _tidy(marks: list[Mark], text: str | None, tally: Counter[str]) -> list[Span]:
    """Sorted, each span once, and with no space at an edge or as the whole of a gap."""
    spans = set()
    for given, type, quote in marks:
        parts: list[Range] = []
        for start, end in sorted(given):
            words = text[start:end] if text is not None else quote or ""
            if len(words) == end - start:
                start, end = end - len(words.lstrip()), start + len(words.rstrip())
            if start < end:
                joins = parts and text is not None and not text[parts[-1][1] : start].strip()
                parts.append((parts.pop()[0] if joins else start, end))
        if not parts:
            tally["Spans left out, as they hold no text"] += 1
            continue
        span = Span.of(parts, type)
        tally["Spans trimmed of a space at the edge"] += span[:2] != Span.of(given, type)[:2]
        tally["Spans given twice by one annotator, and counted once"] += span in spans
        spans.add(span)
    return sorted(spans)
