"""How a `Labeller` turns items into features: by their words, or as columns of numbers.

Each kind, like `encoder.Encoder`, has `fit_transform`, `transform`, `fields` and `from_fields`,
and `objections`: for each item, why its features are no evidence for any label, or else "".
"""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from malr_crowd.labelling import saved
from malr_crowd.labelling.text import stacked, tfidf
from malr_utils.messages import listing, progress
from malr_utils.models import checks

Given: TypeAlias = Iterable[str] | ArrayLike | sparse.sparray | sparse.spmatrix
Items: TypeAlias = pd.Series | pd.DataFrame | sparse.csr_array  # a Series holds texts
FAR_OUTSIDE = 10  # times a column's range in training
GAP_CODES = 10.0 ** np.arange(2, 10) - 1  # 99, 999, …: with either sign, "not measured"
TELLING_BYTES = 3  # three Latin letters, or one Chinese character. Any text has some known pair


def as_items(X: Given) -> Items:
    """Texts as a Series in which a missing text is "", and dense numbers as a DataFrame."""
    if X is None or isinstance(X, str | bytes):
        raise ValueError("X must be a list of texts or a table of numbers, with one row per item.")
    if sparse.issparse(X):
        return sparse.csr_array(X)
    if isinstance(X, Mapping):
        X = pd.Series(X)
    elif not isinstance(X, pd.Series | pd.DataFrame):
        rows = X if isinstance(X, np.ndarray) else list(X)  # type: ignore[arg-type]
        is_table = len(rows) > 0 and np.ndim(rows[0]) > 0
        X = pd.DataFrame(rows) if is_table else pd.Series(rows, dtype=object)
    if isinstance(X, pd.DataFrame):
        if X.shape[1] != 1 or not _holds_words(X.iloc[:, 0]):
            return X
        X = X.iloc[:, 0]
    if X.notna().any() and not any(isinstance(cell, str) for cell in X):
        raise ValueError("X is one column with no text. Pass numbers as a table, a row per item.")
    return X.astype(object).where(X.notna(), "").map(_plain).astype(object)


def batches(items: Items, size: int) -> Iterator[Items]:
    rows = items if sparse.issparse(items) else items.iloc
    return (rows[start : start + size] for start in range(0, items.shape[0], size))


def kind_of_objection(objection: str) -> str:
    """An objection is its kind, and then perhaps a colon and the particulars."""
    return objection.partition(":")[0]


def index_of(items: Items) -> pd.Index:
    return pd.RangeIndex(items.shape[0]) if sparse.issparse(items) else items.index


def _holds_words(column: pd.Series) -> bool:
    return bool((pd.to_numeric(column, errors="coerce").isna() & column.notna()).any())


def _plain(cell: object) -> str:
    """The same text, however its accents were stored."""
    text = unicodedata.normalize("NFC", str(cell)).strip()
    return text.encode(errors="replace").decode()  # half of an emoji would stop the encoder


class Words:
    """TF-IDF of the words, and of the letters within them."""

    kind = "tfidf"

    def __init__(self, verbose: bool = False) -> None:
        self.verbose = verbose
        self.parts = [part for _, part in tfidf().transformer_list]

    @property
    def width(self) -> int:
        return sum(len(part.vocabulary_) for part in self.parts)

    def fit_transform(self, texts: pd.Series) -> sparse.csr_array:
        each_part = []
        for what, part in zip(("words", "letters"), self.parts, strict=True):
            watched = progress(texts, f"Counting {what}", unit=" texts") if self.verbose else texts
            part.choose_terms(counts := part.count(watched), texts)
            each_part.append(part.weigh(counts))
        if not self.width:
            raise ValueError("No two texts have anything in common, so fit without the texts.")
        return stacked(sparse.hstack(both, format="csr") for both in zip(*each_part, strict=True))

    def transform(self, texts: pd.Series) -> sparse.csr_array:
        return sparse.hstack([part.transform(texts) for part in self.parts], format="csr")

    def objections(self, texts: pd.Series, features: sparse.csr_array) -> np.ndarray:
        words, letters = (part.vocabulary_ for part in self.parts)
        telling = [term.isalnum() or _is_long(term) for term in words] + [*map(_is_long, letters)]
        is_known = features @ np.array(telling, float) > 0
        return np.select([texts == "", ~is_known], ["blank text", "no known term"], "")

    def fields(self) -> saved.Fields:
        fields: saved.Fields = {}
        for name, part in zip(("word", "letter"), self.parts, strict=True):
            fields |= {f"{name}_terms": list(part.vocabulary_), f"{name}_idf": part.idf_}
        return fields

    @classmethod
    def from_fields(cls, fields: saved.Fields) -> Self:
        words = cls()
        for name, part in zip(("word", "letter"), words.parts, strict=True):
            terms = fields[f"{name}_terms"] and saved.names(fields[f"{name}_terms"], "terms")
            part.set_terms(terms, saved.numbers(fields, f"{name}_idf", len(terms)))
        return words


def _is_long(term: str) -> bool:
    return len(term.strip().encode()) >= TELLING_BYTES


class Columns:
    """Numbers as they are. Columns that had names are found by them, and others by position."""

    kind = "numbers"
    names: list[str] | None

    @property
    def width(self) -> int:
        return len(self.low)

    def fit_transform(self, table: Items) -> np.ndarray | sparse.csr_array:
        self.names = _column_names(table)
        self.keep_range(values := _numbers(table))
        return values

    def keep_range(self, values: np.ndarray | sparse.csr_array) -> None:
        """`values` are the rows that were learnt from."""
        self.low, self.high = _extremes(values)

    def transform(self, table: Items) -> np.ndarray | sparse.csr_array:
        if self.names is not None and (given := _column_names(table)) is not None:
            position = {name: at for at, name in enumerate(given)}
            if lost := [name for name in self.names if name not in position]:
                raise ValueError(
                    f"The model needs the columns {listing(lost, 5)}, which the new items lack. "
                    f"They have {listing(given, 5)}."
                )
            table = table.iloc[:, [position[name] for name in self.names]]
        if table.shape[1] != self.width:
            raise ValueError(
                f"The model has {self.width:,} features, and the new items {table.shape[1]:,}."
            )
        return _numbers(table)

    def objections(self, table: Items, values: np.ndarray | sparse.csr_array) -> np.ndarray:
        low, high = self.low, self.high
        if sparse.issparse(values):  # a rare column has shown little of its range: use them all
            low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
            row, column, value = sparse.find(values)
        else:
            row, column = np.nonzero((values < low) | (values > high))
            value = values[row, column]
        low, high = low[column], high[column]
        outside = np.maximum(low - value, value - high)
        room = np.where(np.isin(value, GAP_CODES), 1, FAR_OUTSIDE) * (high - low)
        room[np.isin(-value, GAP_CODES)] = 0
        reasons = np.full(values.shape[0], "", object)
        for at in np.flatnonzero((outside > room) & (high > low)):
            name = self.names[column[at]] if self.names else f"column {column[at] + 1}"
            reasons[row[at]] = (
                f"feature out of range: {name} is {value[at]:g}, and ran from {low[at]:g} to "
                f"{high[at]:g} in training"
            )
        return reasons

    def fields(self) -> saved.Fields:
        return {"columns": self.names, "low": self.low, "high": self.high}

    @classmethod
    def from_fields(cls, fields: saved.Fields) -> Self:
        columns, names = cls(), fields["columns"]
        columns.names = None if names is None else saved.names(names, "columns")
        width = len(names or fields["low"])
        columns.low, columns.high = (saved.numbers(fields, end, width) for end in ("low", "high"))
        return columns


def _column_names(table: Items) -> list[str] | None:
    if sparse.issparse(table) or table.columns.equals(pd.RangeIndex(table.shape[1])):
        return None
    names = pd.Index([str(name) for name in table.columns])
    if names.has_duplicates:
        raise ValueError(f"Several columns are called {listing(names[names.duplicated()][:1])}.")
    return names.tolist()


def _numbers(table: Items) -> np.ndarray | sparse.csr_array:
    table = table if sparse.issparse(table) else table.rename(columns=str)
    return checks.check_features(BaseEstimator(), table, reset=True)


def _extremes(values: np.ndarray | sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    low, high = values.min(axis=0), values.max(axis=0)
    return (low.toarray().ravel(), high.toarray().ravel()) if sparse.issparse(low) else (low, high)
