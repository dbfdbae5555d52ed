"""The page's two long tables, cut to a size that a browser opens at once."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import escape

from malr_crowd.agreement.scale import numbers
from malr_crowd.consensus.report.words import percent, percent_down, short
from malr_utils.answers import Answers

ADVICE = ("drop", "review", "keep")
MAX_ANNOTATOR_BYTES, MAX_ITEM_BYTES = 1_900_000, 700_000
MAX_PLAIN_ANNOTATORS = 500  # written out as HTML; the script reaches the rest
MAX_ITEMS = 2_000
MOST_VOTES_SHOWN = 5
BYTES_OF_A_TAG = 25


@dataclass(frozen=True)
class Listing:
    """`cells` is the text shown. `keys` orders the columns that do not sort as their text."""

    cells: pd.DataFrame
    keys: pd.DataFrame
    most_plain: int

    @property
    def plain(self) -> pd.DataFrame:
        """The rows that show without the script."""
        return self.cells[: self.most_plain]

    def json(self) -> str:
        """By column: its distinct texts in sorted order, and each row's place among them."""
        columns = []
        for name, cells in self.cells.items():
            keys = self.keys[name] if name in self.keys else cells.str.casefold()
            texts = pd.Index(cells[keys.sort_values(kind="stable").index].unique())
            columns.append({"texts": texts.tolist(), "rows": texts.get_indexer(cells).tolist()})
        return htmlsafe_json_dumps(columns, ensure_ascii=False, separators=(",", ":"))

    def within(self, most_bytes: int) -> "Listing":
        """As many of the first rows as fit."""
        listing = self
        while (size := listing._size()) > most_bytes:
            kept = int(len(listing.cells) * max(0.5, min(0.95, most_bytes / size)))
            listing = replace(self, cells=self.cells[:kept], keys=self.keys[:kept])
        return listing

    def _size(self) -> int:
        plain = self.plain.to_numpy().ravel()
        return len((self.json() + str(escape("".join(plain)))).encode()) + BYTES_OF_A_TAG * len(
            plain
        )


def annotator_listing(table: pd.DataFrame) -> Listing:
    """By advice, and then the least accurate first."""
    table = table.reset_index(drop=True).round({"accuracy": 9})
    table["rank"] = pd.Index(ADVICE).get_indexer(table["advice"])
    table = table.sort_values(["rank", "accuracy"], kind="stable")
    low, high = (100 * table["low"]).map("{:.0f}".format), table["high"].map("{:.0%}".format)
    cells = {
        "Annotator": table["annotator"].map(short),
        "Advice": table["advice"],
        "Reason": table["reason"].map(short),
        "Answers": table["n_answers"].map("{:,}".format),
        "Accuracy": table["accuracy"].map(percent),
        "95% interval": (low + "–" + high).where(table["low"].notna(), "–"),
        "Commonest mistake": table["commonest_mistake"].map(short),
    }
    keys = {
        "Annotator": table.index.to_series(),  # already in natural order: 2 before 10
        "Advice": table["rank"],
        "Answers": table["n_answers"],
        "Accuracy": table["accuracy"],
        "95% interval": table["low"],
    }
    listing = Listing(pd.DataFrame(cells), pd.DataFrame(keys), MAX_PLAIN_ANNOTATORS)
    return listing.within(MAX_ANNOTATOR_BYTES)


def item_listing(table: pd.DataFrame, answers: Answers, with_rating: bool) -> Listing:
    """`table` is indexed by the items' positions in `answers`, and is in the order to show."""
    table = table[:MAX_ITEMS]
    cells = {"Item": table["item"].map(short)}
    keys = {"Item": table.index.to_series(), "Confidence": table["confidence"]}
    if "text" in table and (table["text"].notna() & (table["text"] != table["item"])).any():
        cells["Text"] = table["text"].fillna("").map(lambda text: short(text, 300))
    cells["Label"] = table["label"].map(lambda label: short(label, 60))
    keys["Label"] = pd.Series(pd.Index(answers.classes).get_indexer(table["label"]), table.index)
    if with_rating:
        cells["Expected"] = table["expected_rating"].map("{:z,.2f}".format)
        keys["Expected"], keys["Spread"] = table["expected_rating"], _spread(answers, table.index)
        cells["Spread"] = keys["Spread"].map("{:,g}".format)
    cells["Confidence"] = table["confidence"].map(percent_down)
    cells["Votes"], keys["Votes"] = _votes(answers, table.index), table["n_answers"]
    return Listing(pd.DataFrame(cells), pd.DataFrame(keys), MAX_ITEMS).within(MAX_ITEM_BYTES)


def _spread(answers: Answers, items: pd.Index) -> pd.Series:
    """Each item's highest answer less its lowest."""
    ratings = pd.Series(numbers(answers.classes)[answers.label]).groupby(answers.item)
    return (ratings.max() - ratings.min()).reindex(items, fill_value=0)


def _votes(answers: Answers, items: pd.Index) -> pd.Series:
    """Each item's answers in words, the commonest first."""
    wanted = np.isin(answers.item, items)
    given = pd.DataFrame({"item": answers.item[wanted], "label": answers.label[wanted]})
    counts = given.groupby(["item", "label"]).size().sort_values(ascending=False, kind="stable")
    said: dict[int, list[str]] = {item: [] for item in items}
    for (item, label), n in counts.items():
        if len(said[item]) < MOST_VOTES_SHOWN:
            said[item].append(f"{n:,}\u00a0“{short(answers.classes[label], 40)}”")
        else:
            said[item][MOST_VOTES_SHOWN:] = ["…"]
    return pd.Series([", ".join(votes) or "none" for votes in said.values()], items)
