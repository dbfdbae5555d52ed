"""Spans, drawn from the records that `platforms` parses for doccano, Label Studio and Prodigy."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from malr_crowd.readers import cells, names, platforms
from malr_crowd.readers.platforms.known import DOCCANO, Platform
from malr_crowd.readers.platforms.label_studio import tabulate
from malr_crowd.readers.records import first_nested, nested
from malr_crowd.readers.request import FILE, WHEN, WHY, Request, Unclear
from malr_crowd.readers.spans.offsets import NOT_READ, Annotation, Mark, letters
from malr_crowd.readers.table import read_table
from malr_crowd.readers.tally import in_time
from malr_utils.messages import listing

STORED_ELSEWHERE = re.compile(r"\S+\.txt(\?\S*)?|\w+://\S+")  # in place of a task's text
EXAMPLES = 50  # enough to find the field with the text


class Export(NamedTuple):
    """A row of `frame` is one annotator's work on one task."""

    platform: Platform
    frame: pd.DataFrame

    @classmethod
    def of(cls, path: Path, encoding: str | None, notes: list[str]) -> "Export":
        # Offsets count a text's line ends, so those stay as they are.
        frame = read_table(path, notes, encoding=encoding, tabulate=tabulate, newline="")
        if frame.empty:
            raise ValueError(f"{path} is empty.")
        frame = platforms.as_exported(frame)
        platform = platforms.recognise(frame) or DOCCANO
        if not platform.has_spans or not (platform.answers(frame) or platform is not DOCCANO):
            raise ValueError(
                f"{path} has no spans as brat, doccano, Label Studio or Prodigy save them."
            )
        try:
            return cls(platform, platform.unpack(frame.assign(**{FILE: ""}), Request(notes=notes)))
        except Unclear as doubt:  # its remedies are flags for tables
            raise ValueError(f"{path}: {doubt.problem}") from None

    @property
    def span_columns(self) -> list[str]:
        return [c for c in self.platform.answers(self.frame) if cells.holds_spans(self.frame[c])]

    def annotations(self, field: str | None, tally: Counter[str]) -> Iterator[Annotation]:
        """Of one task, the earliest first. The annotator is "" if the file names none."""
        frame = self.frame
        if {"ner", "spans"} & {*frame.get("_view_id", ())}:
            raise ValueError("it accepts or rejects suggestions, and is nobody's marking of a text")
        if WHY in frame:
            for why, n in frame[WHY].value_counts().items():
                tally[f"Annotations left out as {why}"] += n
            frame = frame[frame[WHY].isna()]
        if WHEN in frame and (times := in_time(frame[WHEN].fillna("2000"))) is not None:
            task = frame.groupby("id", sort=False, dropna=False).ngroup()
            frame = frame.iloc[np.lexsort((times, task))]
        for name in frame.filter(regex=r"^(answer\.)?(relations|choice)$"):
            tally[NOT_READ] += sum(len(nested(cell) or ()) for cell in frame[name])

        columns = self.span_columns
        rows = frame.astype(object).where(frame.notna(), None).to_dict("index")
        spans = {
            n: [s for c in columns for s in nested(row[c]) or () if _is_span(s)]
            for n, row in rows.items()
        }
        fields = (
            {None: names.find_column(frame, field)} if field else self._text_columns(rows, spans)
        )
        for number, row in rows.items():
            name = str(row.get("id") or row.get("_input_hash") or number)
            who = next(
                filter(None, map(row.get, ("_annotator_id", "_session_id", "annotator"))), ""
            )
            if who or spans[number] or self.platform.name != "Label Studio":  # or nobody did it
                for shown, column in fields.items():
                    title = name if len(fields) == 1 else f"{name} {names.bare(column)}"
                    own = [
                        s for s in spans[number] if len(fields) == 1 or s.get("to_name") == shown
                    ]
                    yield from _by_user(row.get("_input_hash", title), title, who, row[column], own)

    def _text_columns(self, rows: dict, spans: dict) -> dict[str | None, str]:
        """For each text that a task shows, the column that holds its spans' own words."""
        examples: dict[str | None, list[tuple[dict, str]]] = defaultdict(list)
        for number, own in spans.items():
            for span in (span for span in own if isinstance(span, dict)):
                examples[span.get("to_name")].append(
                    (rows[number], letters(span.get("text") or ""))
                )
        texts = self.platform.fields(self.frame) or [c for c in self.frame if not names.role(c)]
        texts = [c for c in texts if not (c == FILE or first_nested(self.frame[c]))]
        texts = [name for name in texts if not cells.is_numeric(self.frame[name])]
        fields = {}
        for shown, quotes in (examples or {None: []}).items():
            fit = [
                c for c in texts if all(q in letters(str(row[c])) for row, q in quotes[:EXAMPLES])
            ]
            fit = fit or texts  # then the check of the offsets will say what is wrong
            likely = [c for name in (shown, "text", "data") for c in fit if names.bare(c) == name]
            if not likely and len(fit) != 1:
                known = listing(self.frame.columns.drop(FILE))
                raise ValueError(f"name the field with the text with --text, among {known}")
            fields[shown] = [*likely, *fit][0]
        return fields


def _by_user(key: str, name: str, who: str, text: str | None, spans: list) -> Iterator[Annotation]:
    """Early doccano puts everyone's spans in one list."""
    if STORED_ELSEWHERE.fullmatch(text := text or ""):
        key, text = text, None
    marks: dict[str, list[Mark]] = defaultdict(list)
    try:
        for span in spans:
            marks[span.get("user", who) if isinstance(span, dict) else who] += _marks(span)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError(f"a span of document {name!r} lacks a type, or whole offsets") from None
    for user, own in (marks or {who: []}).items():
        yield Annotation(key, name, str(user), text, own)


def _is_span(result: object) -> bool:
    """Label Studio also lists the remarks on a span."""
    return not isinstance(result, dict) or "labels" in result or "to_name" not in result


def _marks(span: Any) -> list[Mark]:
    """From `[start, end, type]`, or an object. Label Studio's has a list of types."""
    if isinstance(span, list):
        span = dict(zip(("start", "end", "label"), span[:3], strict=True))
    edges = span.get("start_offset", span.get("start")), span.get("end_offset", span.get("end"))
    parts = [
        (int(names.number_key(a)), int(names.number_key(b)))
        for a, b in span.get("parts") or [edges]
    ]
    quote = None if "parts" in span else span.get("text")
    return [Mark(parts, str(name), quote) for name in span.get("labels") or [span["label"]]]
