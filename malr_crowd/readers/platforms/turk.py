"""Mechanical Turk: batch results, the API's assignments, and the old table of workers in pairs."""

import html
import re
from collections import defaultdict
from xml.etree import ElementTree

import pandas as pd

from malr_crowd.readers import cells, names, records
from malr_crowd.readers.platforms.unpack import ITEM, like, naming_inputs
from malr_crowd.readers.request import WHY, Request

NUMBERED = re.compile(r"(.*?)[ _]?(\d+)(\D*)")
_answers, _inputs = like(r"answer[.:](?!.*ImageProperties).*"), like(r"input[.:].*")


def matches(frame: pd.DataFrame) -> bool:
    return bool(_answers(frame) and names.annotator_columns(frame)) or _is_from_api(frame)


def unpack(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    if "Input.n_more" in frame:  # our own next_round_turk.csv, which is HTML
        shown = frame[_inputs(frame)].map(lambda cell: html.unescape(str(cell)), na_action="ignore")
        frame = frame.assign(**shown)
    if _is_from_api(frame):
        answers = records.as_frame(map(_from_xml, frame["Answer"])).set_axis(frame.index)
        frame = frame.drop(columns="Answer").assign(**answers)
    for name in like(r"answer\.taskAnswers")(frame):  # Crowd HTML Elements' one cell of JSON
        answers = records.as_frame(map(_from_json, frame[name])).set_axis(frame.index)
        frame = answers.combine_first(frame.drop(columns=name))
    frame = _merge_ticks(frame.drop(columns=like(".*ImageProperties.*")(frame)), request)
    slots = _slots(_inputs(frame), _answers(frame))
    if not slots or _is_named(slots, request):
        return frame
    shown = sorted({slots[name][0] for name in _inputs(frame) if name in slots})
    frame = _one_item_a_row(frame.drop(columns=[*{*_answers(frame)} - {*slots}]), slots)
    frame = frame.dropna(subset=shown, how="all")
    return frame.assign(**{ITEM: names.joined(frame, naming_inputs(frame, shown))})


def _is_named(columns: dict, request: Request) -> bool:
    """A user who names one of the columns wants that one alone."""
    named = names.listed(request.label or request.question)
    return bool(request.columns) or any(names.matching_columns(columns, name) for name in named)


def _is_from_api(frame: pd.DataFrame) -> bool:
    return {"WorkerId", "Answer"} <= {*frame} and "<Question" in str(frame["Answer"].iloc[0])


def _from_xml(cell: object) -> dict:
    """An answer is the question's name, then one text or an element for each tick."""
    try:
        answers = ElementTree.fromstring(str(cell).strip()).findall("{*}Answer")
    except ElementTree.ParseError:
        return {WHY: "not understood"}
    found = {}
    for question, *given in filter(len, answers):
        values = [element.text for element in given if element.text]
        found[f"Answer.{question.text}"] = values if len(values) > 1 else next(iter(values), None)
    return found


def _from_json(cell: object) -> dict:
    if (value := records.nested(cell)) is None:
        return {WHY: "not understood"} if pd.notna(cell) else {}
    found = records.leaves(next(iter(value), {}) if isinstance(value, list) else value, "Answer")
    return {path: None if value == "" else value for path, value in found}


def _merge_ticks(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """A true/false column per option, `Answer.pet.cat` or `Answer.cat.on`, is one question."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in _answers(frame):
        column = pd.Series(frame[name].dropna().unique()).astype(str).str.lower()
        if column.isin(["true", "false", "on"]).any() and cells.is_ticks(column):
            question, _, option = name.removeprefix("Answer.").partition(".")
            groups[f"Answer.{question}"][name] = option
    lone = {next(iter(g)): str(names.bare(q)) for q, g in groups.items() if len(g) == 1}
    for question, group in (groups | {"Answer.ticked": lone}).items():
        if len(group) > 1 and not _is_named(group, request):
            are_questions = group is lone and cells.ticks(frame[[*lone]]).sum(axis=1).max() > 1
            label = cells.ticked(frame[[*group]].rename(columns=group))
            frame = frame.drop(columns=[] if are_questions else [*group]).assign(
                **{question: label}
            )
    return frame


def _slots(inputs: list[str], questions: list[str]) -> dict[str, tuple]:
    """Each numbered column's stem and number, if a HIT has several items."""
    found = {name: m for name in inputs + questions if (m := NUMBERED.fullmatch(name))}
    slots = {name: (m[1].rstrip(".") + m[3], int(m[2])) for name, m in found.items()}
    slots = {c: (s if "." in s else f"{s}.item", n) for c, (s, n) in slots.items()}
    shown, asked = ({slots[c][1] for c in side if c in slots} for side in (inputs, questions))
    is_two_questions = len(asked) == 2 and any(names.has_word(q, r"q|question") for q in questions)
    return slots if len(asked) > 1 and asked == shown and not is_two_questions else {}


def _one_item_a_row(frame: pd.DataFrame, slots: dict[str, tuple]) -> pd.DataFrame:
    common = frame.drop(columns=[*slots, *(stem for stem, _ in slots.values())], errors="ignore")
    numbers = sorted({number for _, number in slots.values()})
    parts = [
        {stem: frame[c] for c, (stem, n) in slots.items() if n == number} for number in numbers
    ]
    return pd.concat([common.assign(**part) for part in parts], ignore_index=True)


def pairs(frame: pd.DataFrame) -> dict[str, tuple]:
    """Worker1, Answer1, Worker2, Answer2: other tables take this shape too."""
    found = {name: m for name in frame if (m := NUMBERED.fullmatch(str(name)))}
    stems = {c: m[3] if names.role(m[3]) == "label" else m[1] + m[3] for c, m in found.items()}
    roles = {name: (names.role(stem), int(found[name][2])) for name, stem in stems.items()}
    whos, labels = ({c: s for c, s in roles.items() if s[0] == r} for r in ("annotator", "label"))
    numbers = [sorted(number for _, number in side.values()) for side in (whos, labels)]
    return whos | labels if len(whos) > 1 and numbers[0] == numbers[1] else {}


def unpack_pairs(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    slots, frame = pairs(frame), frame.assign(**{ITEM: range(1, len(frame) + 1)})
    return frame if _is_named(slots, request) else _one_item_a_row(frame, slots)
