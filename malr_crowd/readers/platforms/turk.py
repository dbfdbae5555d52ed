"""Mechanical Turk: batch results, the API's assignments, and the old table of workers in pairs."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from malr_crowd.readers import checks, names, records
from malr_crowd.readers.layouts.reshape import one_hot
from malr_crowd.readers.platforms.export import Export, naming_inputs, starting

XML_ANSWER = re.compile(r"(?s)<QuestionIdentifier>(.*?)</QuestionIdentifier>\s*<\w+>(.*?)</")
NUMBERED = re.compile(r"(.*?)[ _]?(\d+)(\D*)")


def matches(frame: pd.DataFrame) -> bool:
    is_batch = starting(frame, "answer.", "answer:") and names.annotator_columns(frame)
    return bool(is_batch or _is_from_api(frame) or _pairs(frame))


def unpack(frame: pd.DataFrame, named: list) -> Export:
    if pairs := _pairs(frame):
        return _unpack_pairs(frame, {} if _is_named(pairs, named) else pairs)
    frame = _open_json(frame)
    fields = [c for c in starting(frame, "answer.", "answer:") if "ImageProperties" not in c]
    frame, questions = _merge_ticks(frame, fields)
    inputs, who = starting(frame, "input.", "input:"), names.annotator_columns(frame)[0]
    slots = _slots(frame, inputs, questions)
    if slots and not _is_named(slots, named):
        frame = _one_item_a_row(frame, slots)
        shown = sorted({slots[name][0] for name in inputs if name in slots})
        frame, items = frame.dropna(subset=shown, how="all"), naming_inputs(frame, shown)
        questions = list(dict.fromkeys(slots[name][0] for name in questions if name in slots))
        return Export("Mechanical Turk", frame, items, who, questions, starting(frame, "input."))
    most = [max(sorted(inputs), key=lambda name: frame[name].nunique())] if inputs else []
    items = names.matching_columns(frame, "HITId") or most or names.with_role(frame, "item", "id")
    return Export("Mechanical Turk", frame, items[:1], who, questions, inputs)


def _is_named(columns: dict, named: list) -> bool:
    """A user who names one numbered column wants that one alone."""
    return any(names.matching_columns(columns, name) for name in named)


def _is_from_api(frame: pd.DataFrame) -> bool:
    return {"WorkerId", "Answer"} <= {*frame} and "<Question" in str(frame["Answer"].iloc[0])


def _open_json(frame: pd.DataFrame) -> pd.DataFrame:
    """Crowd HTML Elements put all the answers in one cell; the API wraps them in XML."""
    if _is_from_api(frame):
        found = (XML_ANSWER.findall(str(cell)) for cell in frame["Answer"])
        rows = ({f"Answer.{key}": html.unescape(value) for key, value in row} for row in found)
        frame = frame.drop(columns="Answer").join(records.as_frame(rows).set_axis(frame.index))
    for name in starting(frame, "answer.taskanswers"):
        cells = (records.nested(cell) or [] for cell in frame[name])
        leaves = (dict(_leaves("Answer", next(iter(names.listed(cell)), {}))) for cell in cells)
        answers = records.as_frame(leaves).set_axis(frame.index)
        frame = answers.combine_first(frame.drop(columns=name))
    return frame


def _leaves(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict) and not path.endswith("labeledImage"):
        for key, inner in value.items():
            yield from _leaves(f"{path}.{key}", inner)
    else:
        yield path, None if value == "" else value


def _merge_ticks(frame: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """A true/false column per option, `Answer.pet.cat` or `Answer.cat.on`, is one question."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in columns:
        cells = frame[name].dropna().astype(str).str.lower()
        if cells.isin(["true", "false", "on"]).any() and checks.is_ticks(cells):
            question, _, option = name.removeprefix("Answer.").partition(".")
            groups[f"Answer.{question}"][name] = option
    lone = {next(iter(g)): str(names.bare(q)) for q, g in groups.items() if len(g) == 1}
    merged = {question: group for question, group in groups.items() if len(group) > 1}
    is_radio = len(lone) > 1 and checks.ticks(frame[[*lone]]).sum(axis=1).max() == 1
    merged |= {"Answer.ticked": lone} if len(lone) > 1 else {}
    used = {name for group in merged.values() if is_radio or group is not lone for name in group}
    labels = {q: one_hot(frame[[*g]].rename(columns=g)) for q, g in merged.items()}
    return frame.assign(**labels), [*labels, *(c for c in columns if c not in {*used, *labels})]


def _slots(frame: pd.DataFrame, inputs: list[str], questions: list[str]) -> dict[str, tuple]:
    """Each numbered column's stem and number, if a HIT has several items."""
    found = {name: m for name in inputs + questions if (m := NUMBERED.fullmatch(name))}
    slots = {name: (m[1].rstrip(".") + m[3], int(m[2])) for name, m in found.items()}
    slots = {c: (s if "." in s else f"{s}.item", n) for c, (s, n) in slots.items()}
    shown, asked = ({slots[c][1] for c in side if c in slots} for side in (inputs, questions))
    is_two_questions = len(asked) == 2 and any(checks.has_word(q, r"q|question") for q in questions)
    return slots if len(asked) > 1 and asked == shown and not is_two_questions else {}


def _one_item_a_row(frame: pd.DataFrame, slots: dict[str, tuple]) -> pd.DataFrame:
    common = frame.drop(columns=[*slots, *(stem for stem, _ in slots.values())], errors="ignore")
    numbers = sorted({number for _, number in slots.values()})
    parts = [
        {stem: frame[c] for c, (stem, n) in slots.items() if n == number} for number in numbers
    ]
    return pd.concat([common.assign(**part) for part in parts], ignore_index=True)


def _pairs(frame: pd.DataFrame) -> dict[str, tuple]:
    """Worker1, Answer1, Worker2, Answer2: other tables take this shape too."""
    found = {name: m for name in frame if (m := NUMBERED.fullmatch(str(name)))}
    stems = {c: m[3] if names.role(m[3]) == "label" else m[1] + m[3] for c, m in found.items()}
    roles = {name: (names.role(stem), int(found[name][2])) for name, stem in stems.items()}
    whos, labels = ({c: s for c, s in roles.items() if s[0] == r} for r in ("annotator", "label"))
    numbers = [sorted(number for _, number in side.values()) for side in (whos, labels)]
    return whos | labels if len(whos) > 1 and numbers[0] == numbers[1] else {}


def _unpack_pairs(frame: pd.DataFrame, pairs: dict[str, tuple]) -> Export:
    items = names.with_role(frame, "item", "id", "content")[:1]
    if not items:
        frame, items = frame.assign(row=range(1, len(frame) + 1)), ["row"]
    frame = _one_item_a_row(frame, pairs) if pairs else frame
    about = [name for name in frame if names.role(name) != "label"]
    return Export("Mechanical Turk (workers in pairs)", frame, items, "annotator", ["label"], about)
