"""Where doccano, Label Studio and Prodigy keep the text, the annotator and the spans."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from malr_crowd.readers.spans.offsets import UTF16, Annotation, Counting, Mark, letters
from malr_utils.messages import listing

Record = dict[str, Any]
Fields = dict[str | None, str | None]  # for each text that a task shows, the field that holds it
NOT_READ = "Relations, attributes and notes, which are not read"
NOT_ACCEPTED = "Rejected or skipped annotations, which count as not seen"
SPAN_LISTS = ("label", "labels", "entities", "spans", "annotations")
WHOLE_ITEM = {"choices", "taxonomy", "rating", "number"}  # Label Studio's answers to a question


@dataclass(frozen=True)
class Tool:
    """`read` gives a record's annotations, with "" for an annotator whom it does not name."""

    name: str
    wrote: Callable[[Record], bool]
    read: Callable[[Record, Fields, Counter[str]], Iterator[Annotation]]
    asks_question: Callable[[Record], bool]  # about the whole text, so it is a table of answers
    find_fields: Callable[[list[Record]], Fields] = lambda records: {None: None}
    counting: Counting = ()
    lists_unseen: bool = False  # a document that nobody opened looks like one left empty


def _marks(span: Any) -> list[Mark]:
    """From `[start, end, type]`, or an object. Label Studio's has a list of types."""
    if isinstance(span, list):
        span = dict(zip(("start", "end", "label"), span[:3], strict=True))
    parts = span.get("parts") or [
        (span.get("start_offset", span.get("start")), span.get("end_offset", span.get("end")))
    ]
    if not all(_is_whole(edge) for part in parts for edge in part):
        raise ValueError("its offsets are not whole numbers of characters")
    types = span["labels"] if "labels" in span else [span["label"]]
    quote = None if "parts" in span else span.get("text")
    return [
        Mark([(int(start), int(end)) for start, end in parts], str(name), quote) for name in types
    ]


def _is_whole(offset: Any) -> bool:
    return type(offset) in (int, float) and offset % 1 == 0


def _all_marks(spans: list) -> list[Mark]:
    return [mark for span in spans for mark in _marks(span)]


def is_span_list(value: Any) -> bool:
    first: Any = value[0] if isinstance(value, list) and value else None
    if isinstance(first, list):
        return len(first) > 2 and all(map(_is_whole, first[:2])) and isinstance(first[2], str)
    has_type = isinstance(first, dict) and bool({"label", "labels"} & first.keys())
    return has_type and _is_whole(first.get("start_offset", first.get("start")))


def _text_field(examples: list[tuple[Record, list[Mark]]], likely: Iterable[str | None]) -> str:
    """Of the fields that hold the spans' own words, the first that is `likely`, or the only one."""
    fields = (field for data, _ in examples[:50] for field in data.items())
    texts = list(dict.fromkeys(name for name, value in fields if isinstance(value, str)))
    quotes = [(data, letters(m.quote or "")) for data, marks in examples[:50] for m in marks[:1]]
    fitting = [n for n in texts if all(q in letters(str(data.get(n))) for data, q in quotes)]
    fitting = fitting or texts  # then the check of the offsets will say what is wrong
    if found := [name for name in likely if name in fitting] or fitting * (len(fitting) == 1):
        return str(found[0])
    raise ValueError(f"name the field with the text with --text, among {listing(texts)}")


def _doccano(record: Record, fields: Fields, tally: Counter[str]) -> Iterator[Annotation]:
    text = record[fields[None] or _text_field([(record, [])], ["text", "data"])]
    key = next((key for key in SPAN_LISTS if is_span_list(record.get(key))), None)
    tally[NOT_READ] += len(record.get("relations") or ())
    who = str(record.get("annotator", ""))
    by_user: dict[str, list] = {}  # early versions put everyone's spans in one list
    for span in record[key] if key else ():
        user = span.get("user", who) if isinstance(span, dict) else who
        by_user.setdefault(str(user), []).append(span)
    name = record.get("id")
    for user, spans in (by_user or {who: []}).items():
        yield Annotation(name, "" if name is None else str(name), user, text, _all_marks(spans))


def _prodigy(record: Record, fields: Fields, tally: Counter[str]) -> Iterator[Annotation]:
    if record.get("_view_id") in ("ner", "spans"):
        raise ValueError("it accepts or rejects a suggestion, and is nobody's marking of the text")
    if record.get("answer", "accept") != "accept":
        tally[NOT_ACCEPTED] += 1
        return
    tally[NOT_READ] += len(record.get("relations") or ())
    who = record.get("_annotator_id") or record.get("_session_id") or ""
    key, marks = record.get("_input_hash"), _all_marks(record.get("spans") or [])
    name = record.get("id", key)
    yield Annotation(
        key, "" if name is None else str(name), who, record[fields[None] or "text"], marks
    )


def _studio_annotations(task: Record) -> list[Record]:
    return task.get("annotations") or task.get("completions") or []


def _studio_user(user: Any) -> str:
    user = user.get("id", user.get("email")) if isinstance(user, dict) else user
    return "" if user is None else str(user)


def _studio_marks(annotation: Record) -> dict[str | None, list[Mark]]:
    """By `to_name`, since a task may show several texts."""
    marks: dict[str | None, list[Mark]] = {}
    for result in annotation.get("result") or ():
        if "labels" in result.get("value", ()):
            marks.setdefault(result.get("to_name"), []).extend(_marks(result["value"]))
    return marks


def _studio_fields(tasks: list[Record]) -> Fields:
    examples: dict[str | None, list[tuple[Record, list[Mark]]]] = {}
    for task in tasks:
        for annotation in _studio_annotations(task):
            for name, marks in _studio_marks(annotation).items():
                examples.setdefault(name, []).append((task["data"], marks))
    examples = examples or {None: [(tasks[0]["data"], [])]}
    return {name: _text_field(found, [name, "text"]) for name, found in examples.items()}


def _studio(task: Record, fields: Fields, tally: Counter[str]) -> Iterator[Annotation]:
    for annotation in _studio_annotations(task):
        reviews = annotation.get("reviews") or [{}]
        if annotation.get("was_cancelled") or reviews[-1].get("accepted") is False:
            tally[NOT_ACCEPTED] += 1
        elif annotation.get("ground_truth"):
            tally["Annotations marked as ground truth, which are left out"] += 1
        else:
            who, marks = _studio_user(annotation.get("completed_by")), _studio_marks(annotation)
            tally[NOT_READ] += sum(
                "labels" not in result.get("value", ()) for result in annotation.get("result") or ()
            )
            for name, field in fields.items():
                title = str(task.get("id", ""))
                if len(fields) > 1:
                    title += f" {field}"
                own = marks.get(name, []) if name else [m for some in marks.values() for m in some]
                yield Annotation(title, title, who, task["data"][field], own)


def _flat_marks(row: Record) -> list[Mark]:
    return [mark for value in row.values() if is_span_list(value) for mark in _all_marks(value)]


def _flat_fields(rows: list[Record]) -> Fields:
    marked = [(row, marks) for row in rows if (marks := _flat_marks(row))]
    return {None: _text_field(marked or [(rows[0], [])], ["text"])}


def _studio_flat(row: Record, fields: Fields, tally: Counter[str]) -> Iterator[Annotation]:
    """JSON-MIN and CSV: a row for each annotation, and one for each task that nobody did."""
    if row.get("annotation_id") not in (None, ""):
        who, text = _studio_user(row["annotator"]), row[str(fields[None])]
        yield Annotation(row["id"], str(row["id"]), who, text, _flat_marks(row))


def _studio_asks(task: Record) -> bool:
    values = (r.get("value", {}) for a in _studio_annotations(task) for r in a.get("result") or ())
    return any(WHOLE_ITEM & value.keys() and "start" not in value for value in values)


TOOLS = (  # the first that fits is taken
    Tool(
        "Label Studio",
        wrote=lambda record: isinstance(record.get("data"), dict),
        read=_studio,
        asks_question=_studio_asks,
        find_fields=_studio_fields,
    ),
    Tool(
        "Label Studio",
        wrote=lambda record: {"id", "annotator", "annotation_id"} <= record.keys(),
        read=_studio_flat,
        asks_question=lambda record: False,
        find_fields=_flat_fields,
    ),
    Tool(
        "Prodigy",
        wrote=lambda r: (
            bool({"_input_hash", "_session_id", "_annotator_id"} & r.keys())
            or r.get("answer") in ("accept", "reject", "ignore")
        ),
        read=_prodigy,
        asks_question=lambda r: "accept" in r or r.get("_view_id") == "classification",
    ),
    Tool(
        "doccano",
        wrote=lambda record: any(isinstance(record.get(key), list) for key in SPAN_LISTS),
        read=_doccano,
        asks_question=lambda r: bool(r.get("cats")) or isinstance(r.get("label"), str | int),
        counting=(UTF16,),  # it stores JavaScript's offsets
        lists_unseen=True,
    ),
)
