"""Names and numbers as pages and summaries show them."""

import math
import re

import jinja2
import numpy as np
import pandas as pd

from malr_utils.answers import Answers
from malr_utils.messages import count

MOST_VOTES_SHOWN = 5
LONGEST_TEXT = 10_000  # characters

# Control characters, and those that turn the text after them round. Whitespace is left alone.
UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """With an escape for each character that could steer a terminal or reorder a sentence."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def short(name: object, most: int = 120) -> str:
    """On one line. A long name loses its middle: paths and addresses differ at the end."""
    text = inert(" ".join(str(name).split()))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def whole(text: object) -> str:
    """As much of a text as the page holds."""
    return short(text, LONGEST_TEXT)


def percent(share: float) -> str:
    if pd.isna(share):
        return "–"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def percent_down(share: float) -> str:
    """Rounded down, so that a confidence below 90% never reads as 90%."""
    return "–" if pd.isna(share) else f"{math.floor(round(100 * share, 7))}%"


def measure(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:z.2f}"


def quoted(label: object) -> str:
    return f'"{short(label, 40)}"'


def votes_in_words(answers: Answers, items: pd.Index) -> pd.Series:
    """The answers to the items at these positions, counted by class, the commonest first."""
    wanted = np.isin(answers.item, items)
    given = pd.DataFrame({"item": answers.item[wanted], "label": answers.label[wanted]})
    counts = given.groupby(["item", "label"]).size().sort_values(ascending=False, kind="stable")
    classes = list(map(quoted, answers.classes))
    said: dict[int, list[str]] = {item: [] for item in items}
    for (item, label), n in counts.items():
        if len(said[item]) < MOST_VOTES_SHOWN:
            said[item].append(f"{n:,} {classes[label]}")
        else:
            said[item][MOST_VOTES_SHOWN:] = ["..."]
    return pd.Series([", ".join(votes) or "none" for votes in said.values()], items, dtype=str)


def load_template(package: str, name: str) -> jinja2.Template:
    """A template in which a user's text stays text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: inert(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "measure": measure,
        "short": short,
        "number": "{:,}".format,
        "counted": count,
    }
    return environment.get_template(name)
