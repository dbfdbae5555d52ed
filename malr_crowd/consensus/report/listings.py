"""The page's two long tables, cut to a size that a browser opens at once, and what opens under
their rows: who said what, and why a label goes against its votes.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import escape

from malr_crowd.agreement.scale import numbers
from malr_crowd.consensus.report.confusions import against_others
from malr_crowd.consensus.report.findings import Findings
from malr_crowd.words import (
    percent,
    percent_down,
    quoted,
    short,
    votes_in_words,
    whole,
)
from malr_utils.answers import Answers
from malr_utils.softmax import safe_log
from malr_utils.tabular import locate

ADVICE = ("drop", "review", "keep")
MAX_ANNOTATOR_BYTES, MAX_ITEM_BYTES = 1_900_000, 800_000
MAX_PLAIN_ROWS = 500  # written out as HTML; the script reaches the rest
MAX_ITEMS, ITEMS_IF_NONE_DOUBTFUL = 2_000, 20
LONGEST_CELL = 300  # characters, until its row is opened
BYTES_OF_A_TAG = 25

LEAST_BYTES_OF_AN_ANSWER = 10
CLEARLY_MORE_ACCURATE = 0.05


@dataclass(frozen=True)
class Listing:
    """`cells` is the text shown. `keys` orders the columns that do not sort as their text.

    Both are indexed by the position of the row's item or annotator in the answers.
    """

    cells: pd.DataFrame
    keys: pd.DataFrame

    @property
    def plain(self) -> pd.DataFrame:
        """The rows that show without the script."""
        return self.cells[:MAX_PLAIN_ROWS].map(short, most=LONGEST_CELL)

    def json(self) -> str:
        """By column: its distinct texts in sorted order, and each row's place among them."""
        columns = []
        for name, cells in self.cells.items():
            keys = self.keys[name] if name in self.keys else cells.str.casefold()
            texts = pd.Index(cells[keys.sort_values(kind="stable").index].unique())
            columns.append({"texts": texts.tolist(), "rows": texts.get_indexer(cells).tolist()})
        data = {"columns": columns, "ids": self.cells.index.tolist(), "longest": LONGEST_CELL}
        return htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))

    def within(self, most_bytes: int) -> "Listing":
        """As many of the first rows as fit."""
        listing = self
        while (size := listing.size()) > most_bytes:
            kept = int(len(listing.cells) * max(0.5, min(0.95, most_bytes / size)))
            listing = replace(self, cells=self.cells[:kept], keys=self.keys[:kept])
        return listing

    def size(self) -> int:
        plain = self.plain.to_numpy().ravel()
        text = self.json() + str(escape("".join(plain)))
        return len(text.encode()) + BYTES_OF_A_TAG * len(plain)


def annotator_listing(table: pd.DataFrame) -> Listing:
    """By advice, and then the least accurate first."""
    table = table.reset_index(drop=True).round({"accuracy": 9})
    table["rank"] = pd.Index(ADVICE).get_indexer(table["advice"])
    table = table.sort_values(["rank", "accuracy"], kind="stable")
    low, high = (100 * table["low"]).map("{:.0f}".format), table["high"].map("{:.0%}".format)
    cells = {
        "Annotator": table["annotator"].map(whole),
        "Advice": table["advice"],
        "Reason": table["reason"].map(whole),
        "Answers": table["n_answers"].map("{:,}".format),
        "Accuracy": table["accuracy"].map(percent),
        "95% interval": (low + "–" + high).where(table["low"].notna(), "–"),
        "Commonest mistake": table["commonest_mistake"].map(whole),
    }
    keys = {
        "Annotator": table.index.to_series(),  # already in natural order: 2 before 10
        "Advice": table["rank"],
        "Answers": table["n_answers"],
        "Accuracy": table["accuracy"],
        "95% interval": table["low"],
    }
    return Listing(pd.DataFrame(cells), pd.DataFrame(keys)).within(MAX_ANNOTATOR_BYTES)


def item_listing(found: Findings) -> Listing:
    """The doubtful items, the most doubtful first."""
    answers = found.answers
    table = found.by_doubt[: min(len(found.doubtful), MAX_ITEMS) or ITEMS_IF_NONE_DOUBTFUL]
    cells = {"Item": table["item"].map(whole)}
    keys = {"Item": table.index.to_series(), "Confidence": table["confidence"]}
    if found.has_texts:
        cells["Text"] = table["text"].fillna("").map(whole)
    cells["Label"] = table["label"].map(whole)
    keys["Label"] = pd.Series(pd.Index(answers.classes).get_indexer(table["label"]), table.index)
    if found.only_ratings_agree and "expected_rating" in table:
        cells["Expected"] = table["expected_rating"].map("{:z,.2f}".format)
        keys["Expected"], keys["Spread"] = table["expected_rating"], _spread(answers, table.index)
        cells["Spread"] = keys["Spread"].map("{:,g}".format)
    cells["Confidence"] = table["confidence"].map(percent_down)
    cells["Votes"] = votes_in_words(answers, table.index) + why_overruled(found, table.index)
    keys["Votes"] = table["n_answers"]
    return Listing(pd.DataFrame(cells), pd.DataFrame(keys)).within(MAX_ITEM_BYTES)


def _spread(answers: Answers, items: pd.Index) -> pd.Series:
    """Each item's highest answer less its lowest."""
    ratings = pd.Series(numbers(answers.classes)[answers.label]).groupby(answers.item)
    return (ratings.max() - ratings.min()).reindex(items, fill_value=0)


def who_said_what(found: Findings, listed: pd.Index, most_bytes: int) -> str:
    """As JSON, as many answers as fit, with the names and texts that they need.

    First come the answers to the items `listed`. Then each annotator in turn adds one, starting
    with those where they differ from the others.
    """
    given = against_others(found.model, found.answers)
    given["differs"] = (given["label"] >= 0) & (given["label"] != given["answer"])
    checked = given[given["label"] >= 0].groupby("who")["differs"].agg(["size", "sum"])
    tally = checked.reindex(range(len(found.annotators)), fill_value=0).to_numpy().tolist()
    given = given.sort_values(["differs", "item"], ascending=[False, True], kind="stable")
    place = listed.get_indexer(given["item"])
    turn = np.where(place >= 0, place, len(listed) + given.groupby("who").cumcount())
    given = given.iloc[np.argsort(turn, kind="stable")]
    n = 0 if found.answers.anonymous else min(len(given), most_bytes // LEAST_BYTES_OF_AN_ANSWER)
    while (size := len((text := _as_json(found, given[:n], tally)).encode())) > most_bytes and n:
        n = int(n * min(0.9, most_bytes / size))
    return text


def _as_json(found: Findings, given: pd.DataFrame, tally: list[list[int]]) -> str:
    """`tally` has, by annotator, how many answers could be checked, and how many of them differ."""
    items = found.items.reset_index(drop=True).loc[np.unique(given["item"])]
    people = found.annotators.reset_index(drop=True).loc[np.unique(given["who"])]
    classes = np.unique(given[["label", "answer"]])
    data = {
        "answers": {name: given[name].tolist() for name in ("item", "who", "answer", "label")},
        "classes": {k: whole(found.model.class_order_[k]) for k in classes[classes >= 0].tolist()},
        "items": items["item"].map(whole).to_dict(),
        "n_answers": items["n_answers"].to_dict(),
        "texts": items["text"].dropna().map(whole).to_dict() if found.has_texts else {},
        "annotators": {
            row.Index: [whole(row.annotator), row.advice, percent(row.accuracy), row.n_answers]
            for row in people.itertuples()
        },
        "tally": {who: tally[who] for who in people.index},
    }
    return htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))


def why_overruled(found: Findings, items: pd.Index) -> pd.Series:
    """For the items at these positions, why another class got more votes and lost; or ""."""
    model, answers = found.model, found.answers
    listed = np.isin(answers.item, items.intersection(found.inferred.index))
    who, said = answers.annotator[listed], locate(answers.classes, model.classes_)[answers.label]
    said, labels = said[listed], locate(model.consensus_, model.classes_)
    reasons = pd.Series("", items, dtype=str)
    for item, rows in pd.Series(who).groupby(answers.item[listed]).indices.items():
        votes = np.bincount(said[rows], minlength=len(model.classes_))
        if votes[labels[item]] < votes.max():
            reason = _reason(found, who[rows], said[rows], labels[item], int(votes.argmax()))
            reasons[item] = f". Overruled: {reason}."
    return reasons


def _reason(found: Findings, who: np.ndarray, said: np.ndarray, label: int, rival: int) -> str:
    model = found.model
    ours, theirs = quoted(model.classes_[label]), quoted(model.classes_[rival])
    likelihood = safe_log(model.confusion_[who, :, said]).sum(axis=0)
    answers_favour_it = likelihood[label] > likelihood[rival] and not found.answers.anonymous
    accuracy = model.annotators_["accuracy"].iloc[who]
    better, worse = accuracy[said == label].mean(), accuracy[said == rival].mean()
    if not answers_favour_it and hasattr(model, "coef_"):
        return f"the answers alone lean to {theirs}, but the model also weighs the features"
    if better > worse + CLEARLY_MORE_ACCURATE:
        figures = f"{percent(better)} against {percent(worse)}"
        return f"those who said {ours} are more accurate, {figures}"
    if answers_favour_it:
        return f"from these annotators, such answers are likelier if it is {ours} than {theirs}"
    return "the model also weighs how common each class is, and mistakes that annotators share"
