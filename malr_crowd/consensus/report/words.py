"""Names and numbers as the page and the summary show them."""

import math
import re

import pandas as pd

# Control characters, and those that turn the text after them round. Whitespace is left alone.
UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """With an escape for each character that could steer a terminal or reorder a sentence."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def short(name: object, most: int = 120) -> str:
    """On one line. A long name loses its middle: paths and addresses differ at the end."""
    text = inert(" ".join(str(name).split()))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def percent(share: float) -> str:
    if pd.isna(share):
        return "–"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def percent_down(share: float) -> str:
    """Rounded down, so that a confidence below 90% never reads as 90%."""
    return f"{math.floor(round(100 * share, 7))}%"


def measure(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:z.2f}"
