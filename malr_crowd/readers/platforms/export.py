"""A platform's export, unpacked to one row per annotator and item."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

import pandas as pd

from malr_crowd.readers.names import Names


@dataclass(frozen=True)
class Export:
    platform: str
    frame: pd.DataFrame
    items: Names
    annotator: Hashable
    questions: list[str]  # the columns that may hold answers
    about: Names  # the columns that describe the items
    has_task_fields: bool = False  # True if the file does not mark which columns are answers
    texts: Collection[str] = ()  # the questions that were answered by typing
    wording: dict[str, str] = field(default_factory=dict)


def starting(frame: pd.DataFrame, *prefixes: str) -> list[str]:
    return [name for name in frame if str(name).lower().startswith(prefixes)]


def naming_inputs(frame: pd.DataFrame, inputs: list[str]) -> list[str]:
    """The input with the most values, or all of them if that one is not enough."""
    most = max(sorted(inputs), key=lambda name: frame[name].nunique())
    is_enough = len(frame[inputs].drop_duplicates()) == frame[most].nunique(dropna=False)
    return [most] if is_enough else sorted(inputs)
