"""What `malr fit` writes: a table of items, a table of annotators, and one web page."""

import re
from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from malr_crowd.agreement import table_agreement
from malr_utils.answers import Answers

VERDICTS = ("adversarial", "random", "too few answers", "good")
DOUBTFUL = 0.9  # a confidence below this is counted as doubtful
SHOWN_ITEMS = 100
MAX_SHOWN_CLASSES = 40  # for a confusion matrix on the page, and for a column per class
MAX_SHOWN_CELLS = 200_000  # in all the page's confusion matrices together
MEASURES = {
    "raw_agreement": "Raw agreement",
    "cohen_kappa": "Cohen's κ",
    "fleiss_kappa": "Fleiss' κ",
    "krippendorff_alpha": "Krippendorff's α",
}


def item_table(model: Any, answers: Answers, gold: Any = None, texts: Any = None) -> pd.DataFrame:
    """One row per item of `answers`, which must be in the order that the model saw."""
    labelled = pd.notna(model.consensus_)
    chosen = pd.Index(answers.classes).get_indexer(model.consensus_)
    agrees = answers.label == chosen[answers.item]
    table = pd.DataFrame(
        {
            "item": answers.items,
            "label": model.consensus_,
            "confidence": np.where(labelled, model.confidence_, np.nan),
            "n_answers": answers.per_item,
            "n_agreeing": np.bincount(answers.item[agrees], minlength=len(answers)),
        }
    )
    if gold is not None:
        table["gold"] = answers.items.isin(gold.index)
    if len(model.classes_) <= MAX_SHOWN_CLASSES:
        columns = [f"p_{name}" for name in model.classes_]
        table[columns] = np.where(labelled[:, None], model.consensus_proba_, np.nan)
    return table if texts is None else table.assign(text=texts.to_numpy())


def annotator_table(model: Any, answers: Answers) -> pd.DataFrame:
    """The model's table, with each annotator's commonest departure from the items' labels."""
    chosen = pd.Index(answers.classes).get_indexer(model.consensus_)[answers.item]
    given = pd.DataFrame({"who": answers.annotator, "label": chosen, "answer": answers.label})
    counts = given[chosen != answers.label].groupby(["who", "label", "answer"]).size()
    top = counts.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("who")
    mistakes = np.full(len(answers.annotators), "", dtype=object)
    for who, label, answer, times in top.to_numpy():
        mistakes[who] = f"{answers.classes[label]} as {answers.classes[answer]} ({times:,}×)"
    table = model.annotators_.rename_axis("annotator").reset_index()
    return table.assign(commonest_mistake=mistakes)


def summary(
    model: Any, answers: Answers, items: pd.DataFrame, annotators: pd.DataFrame
) -> list[str]:
    """The sentences that `malr fit` prints."""
    verdicts = annotators["verdict"].value_counts()
    doubtful = (items["confidence"] < DOUBTFUL).sum()
    return [
        "Annotators: " + ", ".join(f"{verdicts[v]:,} {v}" for v in VERDICTS if v in verdicts),
        f"Items: {doubtful:,} of {len(items):,} have a confidence below {DOUBTFUL:.0%}",
    ]


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no name can act as a spreadsheet formula."""
    names = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{name: cells.map(_defuse) for name, cells in names.items()})
    return table.to_csv(index=False, float_format="%.4f", lineterminator="\r\n")


def _defuse(cell: Any) -> Any:
    if not isinstance(cell, str) or re.fullmatch(r"[-+]+|[-+]?[0-9.,]+", cell):
        return cell  # labels such as -1 and + compute nothing
    return "'" + cell if re.match(r"[\t\r]|\s*[-+=@＝＋－＠]", cell) else cell


def render(
    model: Any,
    answers: Answers,
    items: pd.DataFrame,
    annotators: pd.DataFrame,
    title: str,
    about: str,
    command: Sequence[str] | None = None,
) -> str:
    """The page. `command` is this run's arguments after `malr`: ["fit", "answers.csv", …]."""
    K = len(model.classes_)
    room = MAX_SHOWN_CELLS // K**2 if K <= MAX_SHOWN_CLASSES else 0
    busiest = set(annotators.query("n_answers > 0").nlargest(room, "n_answers").index)
    people = [
        row | {"confusion": model.confusion_[at].tolist() if at in busiest else None}
        for at, row in annotators.sort_values("accuracy", kind="stable").to_dict("index").items()
    ]
    doubtful = items.dropna(subset="confidence").round({"confidence": 9})
    doubtful = doubtful.nsmallest(SHOWN_ITEMS, "confidence").fillna({"text": ""})
    try:
        agreement, why_not = table_agreement(answers).to_dict("index"), None
    except ValueError as error:
        agreement, why_not = {}, str(error)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": lambda share: "–" if pd.isna(share) else f"{share:.0%}",
        "chance": lambda share: ">99%" if 0.995 <= share < 1 else f"{share:.0%}",
        "number": "{:,}".format,
        "measure": lambda value: "–" if pd.isna(value) else f"{value:.2f}",
    }
    return environment.get_template("report.html").render(
        title=title,
        about=about,
        notes=answers.notes,
        classes=model.classes_.tolist(),
        people=people,
        groups={v: [row for row in people if row["verdict"] == v] for v in VERDICTS},
        all_matrices=len(busiest) == np.count_nonzero(answers.per_annotator),
        doubtful=[
            row | {"votes": _votes(answers, at)} for at, row in doubtful.to_dict("index").items()
        ],
        threshold=DOUBTFUL,
        n_doubtful=(items["confidence"] < DOUBTFUL).sum(),
        n_unlabelled=items["label"].isna().sum(),
        n_items=len(items),
        agreement={name: agreement[key] for key, name in MEASURES.items() if key in agreement},
        why_no_agreement=why_not,
    )


def _votes(answers: Answers, item: int) -> str:
    counts = np.bincount(answers.label[answers.item == item])
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = [f"{counts[label]:,}\u00a0“{answers.classes[label]}”" for label in order[:5]]
    return ", ".join(shown + ["…"] * (len(order) > 5)) or "none"
