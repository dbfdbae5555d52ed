"""report.html: one file that loads nothing, and reads without its script."""

import base64
import hashlib
from importlib.resources import files

import numpy as np
import pandas as pd
from markupsafe import Markup

from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.report import confusions, listings, worklists
from malr_crowd.consensus.report.commands import Command
from malr_crowd.consensus.report.findings import DOUBTFUL, Findings
from malr_crowd.words import load_template, votes_in_words
from malr_utils.answers import Answers

MEASURES = {
    "krippendorff_alpha": "Krippendorff's α",
    "fleiss_kappa": "Fleiss' κ",
    "cohen_kappa": "Cohen's κ",
    "raw_agreement": "Raw agreement",
}
MAX_DATA_BYTES = 2_850_000  # of the two lists and the answers behind them
MOST_SETTLED = 200  # items listed
FEWEST_TO_CHART = 15  # annotators


def render(
    model: CrowdClassifier,
    answers: Answers,
    items: pd.DataFrame,
    annotators: pd.DataFrame,
    title: str,
    about: str,
    command: Command | None = None,
    classifier: str = "",
) -> str:
    """The page. `classifier` is what `Labeller.describe` says of how new items will fare."""
    found = Findings(model, answers, items, annotators)
    return page(found, title, about, command or Command(), classifier)


def page(found: Findings, title: str, about: str, command: Command, classifier: str) -> str:
    model, annotators = found.model, found.annotators
    people = None if found.answers.anonymous else listings.annotator_listing(annotators)
    items = listings.item_listing(found)
    room = MAX_DATA_BYTES - items.size() - (people.size() if people else 0)
    script = (files(__package__) / "templates/report.js").read_text("utf-8")
    return load_template(__package__, "report.html").render(
        title=title,
        about=about,
        classifier=classifier,
        found=found,
        threshold=DOUBTFUL,
        agreement=_agreement(found),
        classes=model.class_order_.tolist(),
        crowd=confusions.Confusions.of(model, found.answers),
        clear=confusions.CLEAR,
        most_classes=confusions.CLASSES_SHOWN,
        most_on_phone=confusions.CLASSES_SHOWN_ON_PHONE,
        people=people,
        advice={name: (annotators["advice"] == name).sum() for name in listings.ADVICE},
        histogram=_histogram(annotators),
        command=command,
        n_spot_checks=len(worklists.spot_check(found)),
        items=items,
        settled=_settled(found),
        said=listings.who_said_what(found, items.cells.index, room),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _settled(found: Findings) -> pd.DataFrame:
    """The items with gold, those where it overruled most answers first."""
    items = found.items.reset_index(drop=True).drop(found.inferred.index)
    items = items.iloc[np.argsort(items["n_agreeing"] - items["n_answers"], kind="stable")]
    return items[:MOST_SETTLED].assign(votes=lambda t: votes_in_words(found.answers, t.index))


def _agreement(found: Findings) -> dict[str, pd.Series]:
    """The measures of agreement under their names."""
    rows = {name: found.agreement[key] for key, name in MEASURES.items() if key in found.agreement}
    if pd.notna(found.rating_alpha):
        rows[f"{found.rating_level.capitalize()} α"] = found.agreement["rating_alpha"]
    return rows


def _histogram(annotators: pd.DataFrame) -> list[dict[str, int]]:
    """For each tenth of accuracy, the number of annotators with each advice."""
    active = annotators.dropna(subset="accuracy")
    if len(active) < FEWEST_TO_CHART:
        return []
    tenth = np.minimum((10 * active["accuracy"]).round(8).astype(int), 9)
    counts = pd.crosstab(tenth, active["advice"])
    return counts.reindex(index=range(10), columns=listings.ADVICE, fill_value=0).to_dict("records")
