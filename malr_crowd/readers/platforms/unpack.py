"""Exports whose answers are nested, as a row for each answer: Prodigy, Zooniverse, and others."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import pandas as pd

from malr_crowd.readers import cells, names, records
from malr_crowd.readers.layouts.columns import Table
from malr_crowd.readers.records import as_frame, first_nested, nested
from malr_crowd.readers.request import FILE, WHEN, WHY, Request, Unclear

Columns = Callable[[pd.DataFrame], list]
ITEM, PART = "(item)", "(part)"  # columns of our own: the item's name, and which part is judged
WORDING = " — "  # between a question's key and its words
DOCCANO_CONTENT = ("text", "data", "filename")
DOCCANO_QUESTIONS = ("label", "labels", "cats", "entities")


def first(*headers: str) -> Columns:
    return lambda frame: [name for name in headers if name in frame][:1]


def like(pattern: str) -> Columns:
    matches = re.compile(pattern, re.IGNORECASE | re.DOTALL).fullmatch
    return lambda frame: [c for c in frame if c not in (FILE, WHY, WHEN) and matches(str(c))]


def naming_inputs(frame: pd.DataFrame, inputs: list) -> list:
    """The input with the most values, or all of them if that one is not enough."""
    shown = frame[inputs].dropna(how="all")
    most = max(sorted(inputs), key=lambda name: shown[name].nunique())
    is_enough = len(shown.drop_duplicates()) == shown[most].nunique(dropna=False)
    return [most] if is_enough else sorted(inputs)


def is_prodigy(frame: pd.DataFrame) -> bool:
    marks = {
        "_input_hash",
        "_task_hash",
        "_session_id",
        "_annotator_id",
        "accept",
        "spans",
        "_view_id",
    }
    return "answer" in frame and bool(marks & {*frame}) and "accept" in {*frame["answer"]}


def prodigy(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """The options chosen are in `accept`, and `answer` says whether they count."""
    frame = _without_sessions(frame, request)
    t, verdict = Table(frame, Request()), frame["answer"]
    item = first("_input_hash", "id", "text", "image", "audio")(frame)
    task = item + first("_annotator_id", "_session_id", FILE)(frame) + first("label")(frame)
    if "_task_hash" in frame and t.varies_within("_task_hash", *task):  # several on one text
        item = ["_task_hash"]
    if "id" in frame and t.groups("id", *item) == t.groups("id") == t.groups(*item):
        item = ["id"]
    manual = like("spans|audio_spans|relations|user_input|transcript")(frame)
    if {"classification", "choice"} & {*frame.get("_view_id", ())}:  # there spans are only shown
        manual = []
    answers = {f"{c}.typed" if c in ("user_input", "transcript") else c: frame[c] for c in manual}
    why = {"ignore": "skipped"} | ({"reject": "rejected"} if manual or "accept" in frame else {})
    if "accept" in frame:
        is_multiple = any(len(nested(cell) or ()) > 1 for cell in frame["accept"].unique())
        is_multiple |= any("multiple" in str(cell) for cell in frame.get("config", ()))
        none = cells.NO_TICK if is_multiple else None
        answers["accept"] = frame["accept"].mask(frame["accept"] == "[]", none)
    elif not manual and "label" in frame and t.groups("label") > 1:  # a yes-or-no question for each
        answers = {c: verdict.where(frame["label"] == c) for c in frame["label"].dropna().unique()}
    elif not manual:
        answers = {"answer": verdict}
    answers = {f"answer.{question}": column for question, column in answers.items()}
    ours = {ITEM: frame[item[0]]} if item else {}
    return frame.drop(columns=["answer", "accept"], errors="ignore").assign(
        **answers, **ours, **{WHY: verdict.map(why)}
    )


def _without_sessions(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """An unnamed session's id is the time at which it began, so one person may have several."""
    for name in like("_annotator_id|_session_id")(frame) if request.annotator is None else ():
        are_times = frame[name].astype(str).str.contains(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$").all()
        if are_times and frame[FILE].nunique() == 1 < frame[name].nunique():
            raise Unclear(
                f"{name!r} holds the times at which sessions began, not people. Give a file for "
                "each person.",
                [("each session is another person's", {"annotator": name})],
            )
        is_by_file = frame[name].isna().any() and frame.groupby(FILE)[name].nunique().max() <= 1
        if are_times or is_by_file:
            frame = frame.drop(columns=name)
    return frame


def zooniverse(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Each workflow has its own T0, and a task that is reworded is another question."""
    workflows = frame.get("workflow_id", pd.Series("", frame.index))
    prefixes = workflows.astype(str) + ":" if workflows.nunique() > 1 else [""] * len(frame)
    rows = []
    for prefix, cell, subject in zip(
        prefixes, frame["annotations"], frame.get("subject_data", prefixes), strict=True
    ):
        subjects = found.values() if isinstance(found := nested(subject), dict) else ()
        fields = next((fields for fields in subjects if isinstance(fields, dict)), {})
        rows.append({f"data.{key}": value for key, value in fields.items() if key != "retired"})
        rows[-1][WHY] = "not understood" if nested(cell) is None else None
        for task in _tasks(nested(cell)):
            words = " ".join(str(task.get("task_label") or "").split())
            question = f"answer.{prefix}{task['task']}"
            if words:
                question += WORDING + words
            rows[-1][question] = _chosen(task.get("value"))
    frame = frame.drop(columns="created_at", errors="ignore")  # a second look corrects nothing
    return frame.assign(**as_frame(rows).set_axis(frame.index))


def _tasks(tasks: object) -> Iterator[dict]:
    """A combo task holds others."""
    for task in tasks if isinstance(tasks, list) else []:
        if isinstance(task, dict) and "task" in task:
            yield from list(_tasks(task.get("value"))) or [task]


def _chosen(value: object) -> object:
    """A survey gives a `choice`; a dropdown a `label`, or what was typed. Drawings are kept."""
    if isinstance(value, list):
        return [part for part in map(_chosen, value) if part is not None] or None
    if isinstance(value, dict) and "select_label" in value:
        return value.get("label") or value.get("value")
    return value.get("choice") or value.get("label") or value if isinstance(value, dict) else value


def is_argilla(frame: pd.DataFrame) -> bool:
    if "fields" in frame and "responses" in frame:
        return "user_id" in str(first_nested(frame["responses"]))
    head = frame.iloc[:20, :100].to_numpy(object).flat
    is_by_column = any(_are_responses(nested(c)) for c in head if "user_id" in str(c))
    return is_by_column or bool(like(r".*\.responses\.users")(frame))


def _are_responses(value: object) -> bool:
    found = value[0] if isinstance(value, list) and value else None
    return isinstance(found, dict) and {"user_id", "value", "status"} <= {*found}


def argilla(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """A row for each record and user. Only what was submitted counts."""
    if "fields" in frame and "status" not in str(
        first_nested(frame.get("responses", frame["fields"]))
    ):
        request.notes.append(
            "This export of Argilla does not say which answers are drafts or discarded, so all "
            "count. Its flattened export, to_list(flatten=True), does."
        )
    rows = []
    for number, record in enumerate(frame.to_dict("records"), 1):
        fields = nested(record.get("fields")) or {k: v for k, v in record.items() if "." not in k}
        shared = {f"data.{key}": value for key, value in fields.items() if key not in ("id", FILE)}
        shared |= {
            "id": record.get("id") or record.get("external_id") or number,
            FILE: record[FILE],
        }
        by_user: dict = defaultdict(dict)
        for question, user, status, value in _responses(record):
            why = names.loose_key(status or "submitted")
            by_user[user, None if why == "submitted" else why][f"answer.{question}"] = value
        for (user, state), said in by_user.items() or [((None, None), {})]:
            rows.append(shared | {"annotator": user, WHY: state} | said)
    return as_frame(rows)


def _responses(record: dict) -> Iterator[tuple]:
    """By question; by user, as in Argilla 1; or flattened into parallel lists."""
    found = nested(record.get("responses")) or {}
    columns = {key: nested(cell) for key, cell in record.items() if _are_responses(nested(cell))}
    for question, given in (found if isinstance(found, dict) and found else columns).items():
        yield from ((question, r.get("user_id"), r.get("status"), r.get("value")) for r in given)
    for r in found if isinstance(found, list) else ():
        for question, answer in (r.get("values") or {}).items():
            yield question, r.get("user_id"), r.get("status"), answer.get("value")
    for key in (key.removesuffix(".users") for key in record if key.endswith(".responses.users")):
        users, values = nested(record[f"{key}.users"]) or [], nested(record.get(key)) or []
        states = nested(record.get(f"{key}.status")) or [None] * len(users)
        if not len(users) == len(values) == len(states):
            raise ValueError(f"The lists under {key!r} differ in length, in {record.get('id')!r}.")
        for response in zip(users, states, values, strict=True):
            yield key.removesuffix(".responses"), *response


def is_doccano(frame: pd.DataFrame) -> bool:
    """By its column of comments, or else by lists that hold no label twice, as votes would."""
    question, content = first(*DOCCANO_QUESTIONS)(frame), first(*DOCCANO_CONTENT)(frame)
    if not question or not content:
        return False
    t, lists = Table(frame, Request()), [nested(c) for c in frame[question[0]].head(200).dropna()]
    are_lists = bool(lists) and all(isinstance(cell, list) for cell in lists)
    if "Comments" not in frame or "id" not in frame:
        is_plain = are_lists and not any(_repeats(c) or isinstance([*c, 0][0], dict) for c in lists)
        return is_plain and not t.annotators
    # A text's metadata is copied into its row, so a `user` there may be its author.
    is_long = t.annotators and (
        t.repeat("id") or t.repeat(*content) or t.groups(*t.annotators) == 1
    )
    is_wide = any(question[0] in group for group in t.vocabulary(*t.free).groups)
    return not is_long and (are_lists or not is_wide)


def _repeats(labels: list) -> bool:
    return len({*map(str, labels)}) < len(labels)


def doccano_answers(frame: pd.DataFrame) -> list:
    """In a project with relations the spans are `entities`, and a `label` was imported."""
    if "entities" in frame and "relations" in frame:
        return ["entities"]
    if "Comments" in frame and "label" in frame and "cats" not in frame:  # the rest was imported
        return ["label"]
    others = [
        c
        for c in like("spans|annotations")(frame)
        if first_nested(frame[c]) is None or cells.holds_spans(frame[c])
    ]
    return like("|".join(DOCCANO_QUESTIONS))(frame) + others


def doccano(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """If a list holds a label twice, it holds everyone's, and the annotators have no names."""
    name = doccano_answers(frame)[0]
    is_json = frame[name].astype(str).str.startswith("[").any()
    lists = frame[name].map(nested if is_json else lambda c: str(c).split("#"), na_action="ignore")
    if not cells.not_read(frame[name]) and any(map(_repeats, lists.dropna())):
        return frame.assign(**{name: lists}).explode(name).drop(columns=FILE)
    return frame.assign(**{name: lists.map(records.as_text)})


def qualtrics(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the row of the questions' wording. Previews and spam do not count."""
    if (dates := like(".*Date")(frame)) and "date" in str(frame[dates[0]].iloc[0]).lower():
        frame = frame.iloc[1:]
    voiding = dict.fromkeys(["1", "survey preview", "17", "offline survey preview"], "preview")
    voiding |= dict.fromkeys(
        ["8", "spam", "9", "survey preview spam", "12", "imported spam"], "spam"
    )
    voiding |= dict.fromkeys(["2", "survey test"], "test")
    for name in like("Status")(frame):
        frame = frame.assign(**{WHY: frame[name].map(names.loose_key).map(voiding)})
    return frame
