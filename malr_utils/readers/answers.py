"""Read a table of answers."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from malr_utils.answers import Answers
from malr_utils.readers.text import read_text


def read_answers(
    source: Any, *, item: Any = None, annotator: Any = None, label: Any = None, missing: Any = None
) -> Answers:
    """The answers in a file, a long or wide DataFrame, or an items × annotators matrix."""
    is_file = isinstance(source, str | Path)
    if is_file:
        text = io.StringIO(read_text(source))
        source = pd.read_csv(text, dtype=str, keep_default_na=False, na_values=[""])
    if isinstance(source, pd.DataFrame):
        known = ("annotator", "worker", "WorkerID")
        annotator = annotator or next((name for name in known if name in source), None)
        if annotator is not None:
            columns = source[item or "item"], source[annotator], source[label or "label"]
            return Answers.from_columns(*columns)
        if is_file:
            source = source.set_index(source.columns[0])
    return Answers.from_matrix(source, missing)
