"""Each platform's export, declared: how it is recognised, and which columns are what."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from malr_crowd.readers import names
from malr_crowd.readers.platforms import label_studio, turk, unpack
from malr_crowd.readers.platforms.unpack import ITEM, Columns, first, like, naming_inputs
from malr_crowd.readers.request import FILE, WHEN, WHY, Request

ANSWERS, FIELDS = like(r"(answer|output)[.:].*"), like(r"(input|data)[.:].*")
ROUND = ("n_more", "answered_by", "ask")  # with `item` and `text`, the columns of next_round.csv


@dataclass(frozen=True)
class Platform:
    """An export with a row for each answer, or one that `unpack` gives such rows."""

    name: str
    matches: Callable[[pd.DataFrame], object]
    item: Columns = first("id")
    annotator: Columns = first("annotator")  # with none, the answers have no names
    answers: Columns = ANSWERS  # the columns that may be questions
    fields: Columns = FIELDS  # those that may describe the item
    unpack: Callable[[pd.DataFrame, Request], pd.DataFrame] = lambda frame, request: frame
    has_spans: bool = False  # whether its records may hold spans of text


@dataclass(frozen=True)
class Survey:
    """An export with a row for each respondent, whose other columns may be in any layout."""

    name: str
    matches: Callable[[pd.DataFrame], object]
    own: Columns
    unpack: Callable[[pd.DataFrame], pd.DataFrame] = lambda frame: frame


def has(*columns: str) -> Callable[[pd.DataFrame], bool]:
    return lambda frame: {*columns} <= {*frame}


def _aggregated(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    raise ValueError("This is an aggregated report. Download the answers themselves.")


def _turk_item(frame: pd.DataFrame) -> list:
    """With no HITId, the input that has the most values."""
    inputs = sorted(sorted(FIELDS(frame)), key=lambda name: -frame[name].nunique())
    found = [*first(ITEM)(frame), *names.matching_columns(frame, "HITId"), *inputs]
    return [*found, *names.with_role(frame, "item", "id")][:1]


def _is_form(frame: pd.DataFrame) -> bool:
    questions = {*filter(names.is_like_an_item, frame), *like(r".* \(\d+\)")(frame)}
    return bool(like(FORM_TIME)(frame)) and len(questions) > frame.shape[1] / 2


STUDIO_OWN = r"id|annotator|annotation_id|(cre|upd)ated_at|lead_time|agreement|history"
_STUDIO = like(rf"(?!({STUDIO_OWN})$).*")
_UNIT = like(r"(?!_|orig_|.*_gold(_reason)?$).*")
FORM_TIME = "Timestamp|Zeitstempel|Horodateur|Marca temporal|Carimbo de data/hora|Tijdstempel"
DOCCANO = Platform(
    "doccano",
    unpack.is_doccano,
    item=first("id", *unpack.DOCCANO_CONTENT),
    annotator=first(FILE),
    answers=unpack.doccano_answers,
    fields=like("|".join([*unpack.DOCCANO_CONTENT, "item", "n_more"])),
    unpack=unpack.doccano,
    has_spans=True,
)
PLATFORMS = (
    Platform("Label Studio", label_studio.matches, unpack=label_studio.unpack, has_spans=True),
    Platform(
        "Mechanical Turk", turk.matches, _turk_item, names.annotator_columns, unpack=turk.unpack
    ),
    Platform(
        "Mechanical Turk (workers in pairs)",
        turk.pairs,
        item=lambda frame: names.with_role(frame, "item", "id", "content")[:1] or [ITEM],
        answers=first("label"),
        fields=lambda frame: [
            name for name in frame if name not in (ITEM, FILE) and names.role(name) != "label"
        ],
        unpack=turk.unpack_pairs,
    ),
    Platform(
        "Toloka",
        lambda frame: like("confidence:.*")(frame) and not names.annotator_columns(frame),
        unpack=_aggregated,
    ),
    Platform(
        "Toloka",
        lambda frame: like("input[.:].*")(frame) and like("output[.:].*")(frame),
        item=lambda frame: naming_inputs(frame, FIELDS(frame)),
        annotator=lambda frame: [*names.annotator_columns(frame), FILE],
    ),
    Platform(
        "Label Studio",
        lambda frame: (
            has("id", "annotator", "annotation_id")(frame)
            and ("item" not in frame or ROUND[0] in frame)
        ),
        answers=lambda frame: [
            c for c in _STUDIO(frame) if c not in ("was_cancelled", *FIELDS(frame))
        ],
        fields=_STUDIO,
        unpack=label_studio.unpack_flat,
        has_spans=True,
    ),
    Platform(
        "Prodigy",
        unpack.is_prodigy,
        item=first(ITEM),
        annotator=first("_annotator_id", "_session_id", FILE),
        fields=like("text|image|audio|item|n_more"),
        unpack=unpack.prodigy,
        has_spans=True,
    ),
    Platform(
        "CrowdFlower",
        has("_unit_id", "_worker_id"),
        item=first("_unit_id"),
        annotator=first("_worker_id"),
        answers=_UNIT,
        fields=lambda frame: [name for name in _UNIT(frame) if f"{name}_gold" not in frame],
    ),
    Platform("CrowdFlower", has("_unit_id", "_trusted_judgments"), unpack=_aggregated),
    Platform(
        "Zooniverse",
        has("annotations", "subject_ids", "user_name"),
        item=first("subject_ids"),
        annotator=first("user_name"),
        unpack=unpack.zooniverse,
    ),
    Platform("Argilla", unpack.is_argilla, unpack=unpack.argilla),
    DOCCANO,
)
SURVEYS = (
    Survey(
        "Qualtrics",
        lambda frame: len(like("(Start|End|Recorded)Date|ResponseId")(frame)) > 1,
        own=lambda frame: (
            first(WHY)(frame)
            + like(
                r"(Start|End|Recorded)Date|Status|IPAddress|Progress|Duration.*|Finished|Response(Id|Set)"
                r"|Recipient.*|External(Data)?Reference|Location.*|DistributionChannel|UserLanguage"
                r"|(?-i:Q_[A-Z]\w+|SC\d+|.*_(TEXT|DO(_.*)?))"
                r"|.*_((First|Last) Click|Page Submit|Click Count)"
            )(frame)
        ),
        unpack=unpack.qualtrics,
    ),
    Survey(
        "Google Forms",
        _is_form,
        own=like(rf"{FORM_TIME}|Email Address|(Total )?Score|.*\[(Score|Feedback)\]"),
        unpack=lambda frame: frame.assign(**{WHEN: frame[like(FORM_TIME)(frame)[0]]}),
    ),
)
