"""What lets `Answers` stand for a user's table: names, conversion from pandas, and splitting.

The models' equations need none of it, so a student can skip this file.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from malr_utils.messages import count

MAX_CLASSES = 1_000
MAX_UNREPEATED_CLASSES = 30  # more labels than this, most given once, are ids or free text


@dataclass(frozen=True, eq=False, repr=False)
class Tabular:
    """The base of `Answers`, which explains the first six fields."""

    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray
    items: pd.Index
    annotators: pd.Index
    classes: np.ndarray
    aligned: bool = False  # True if the items follow the features' rows: an array, or `align`
    notes: tuple[str, ...] = ()  # what was dropped or merged on reading
    item_data: pd.DataFrame | None = None  # the file's other columns, such as text, by item
    anonymous: bool = False  # True if the annotators have no names, and are mere placeholders
    ordered: bool = False  # True if `classes` runs from the lowest grade to the highest
    left_out: tuple[tuple[str, int], ...] = ()  # what the file held that does not count, by reason
    picked: bool = False  # True if the items were picked by position, as cross-validation does

    @classmethod
    def from_columns(cls, item: Iterable, annotator: Iterable, label: Iterable) -> Self:
        """From three columns of names. A missing label is no answer, but its names are kept."""
        what, items = _encode(item, "item")
        who, annotators = _encode(annotator, "annotator")
        labels = pd.Series(label)
        given = labels.notna().to_numpy()
        said, classes, ordered = _encode_labels(labels[given].to_numpy(), [labels.dtype])
        answers = cls(what[given], who[given], said, items, annotators, classes, ordered=ordered)
        return answers.once_each()

    @classmethod
    def from_matrix(
        cls, Y: ArrayLike, missing: Hashable = None, classes: Iterable | None = None
    ) -> Self:
        """From items × annotators, or a vector. NaN, None, "" and `missing` mean "not answered".

        Labels that look like a slip, such as "Cat" beside "cat", are refused unless `classes`
        lists them.
        """
        if sparse.issparse(Y):
            raise ValueError("Y is sparse, where 0 could be a class or a gap: use read_answers.")
        values = _as_array(Y)
        if values.ndim not in (1, 2):
            raise ValueError(f"Y must be items × annotators or a vector, not shape {values.shape}.")
        if values.ndim == 1:
            values = values[:, None]
        given = pd.notna(values)
        if values.dtype.kind in "OU":
            given[given] = [str(cell).strip() != "" for cell in values[given]]
        if not pd.isna(missing) and missing != "":
            if not (is_gap := values[given] == missing).any():
                raise ValueError(f"missing={missing!r} matches no cell of Y.")
            given[given] = ~is_gap
        item, annotator = np.nonzero(given)
        dtypes = Y.dtypes if isinstance(Y, pd.DataFrame) else [getattr(Y, "dtype", None)]
        label, found, ordered = _encode_labels(values[given], dtypes)
        has_index = isinstance(Y, pd.DataFrame | pd.Series)
        items = Y.index if isinstance(Y, pd.DataFrame | pd.Series) else pd.RangeIndex(len(values))
        names = _annotators(Y) if isinstance(Y, pd.DataFrame) else pd.RangeIndex(values.shape[1])
        answers = cls(item, annotator, label, items, names, found, not has_index, ordered=ordered)
        if classes is None or (locate(found, pd.Index(list(classes)).unique()) < 0).any():
            _refuse_slips(answers)
        return answers

    def once_each(self) -> Self:
        """An annotator's commonest label for an item counts once; a tie counts as no answer."""
        pair = pd.Series(self.item * len(self.annotators) + self.annotator)
        if not (repeats := pair.duplicated().sum()):
            return self
        times = pair.groupby([pair, self.label]).transform("size")
        is_top = times == times.groupby(pair).transform("max")
        best = pd.DataFrame({"pair": pair, "label": self.label})[is_top].drop_duplicates()
        kept = best.index[~best["pair"].duplicated(keep=False)]
        note = f"Merged {count(repeats, 'repeated answer')}: an annotator's "
        note += "commonest label for an item counts once."
        if ties := len(pair) - repeats - len(kept):
            note += f" Left out {count(ties, 'tie')}."
        codes = {name: getattr(self, name)[kept] for name in ("item", "annotator", "label")}
        return replace(self, **codes, notes=(*self.notes, note))

    def align(self, index: pd.Index) -> Self:
        """The same answers with `index` as the items, in that order."""
        index = index if isinstance(index, pd.Index) else pd.Index(list(index))
        if index.equals(self.items):
            return replace(self, aligned=True, picked=False)
        if index.has_duplicates:
            raise ValueError(f"Item {index[index.duplicated()][0]!r} has several rows of features.")
        item = locate(self.items, index)[self.item]
        if (item < 0).any():
            lost = self.items[np.unique(self.item[item < 0])].tolist()
            raise ValueError(
                f"Item {lost[0]!r} has answers but no features ({len(lost)} such items). "
                "Answers are joined to the features by the features' index."
            )
        data = self.item_data
        if data is not None:
            data = data.reset_index(drop=True).reindex(locate(index, self.items)).set_axis(index)
        return replace(self, item=item, items=index, aligned=True, picked=False, item_data=data)

    def with_classes(self, classes: Iterable) -> Self:
        """The same answers over `classes`, in that order; some may have no answer."""
        names = pd.Index(list(classes))
        if names.has_duplicates:
            raise ValueError(f"classes lists {names[names.duplicated()][0]!r} twice.")
        position = locate(self.classes, names)
        label = position[self.label]
        if (label < 0).any():
            stray = self.classes.tolist()[self.label[label < 0][0]]
            raise ValueError(f"The label {stray!r} is not in classes={names.tolist()}.")
        ordered = self.ordered and bool((np.diff(position) > 0).all())
        return replace(self, label=label, classes=names.to_numpy(), ordered=ordered)

    def only_items(self, kept: np.ndarray) -> Self:
        """The same answers in the same order. `kept` may be False only for unanswered items."""
        if kept.all():
            return self
        item = (np.cumsum(kept) - 1)[self.item]
        return replace(self, item=item, items=self.items[kept], item_data=None)

    @cached_property
    def answered(self) -> Self:
        """Without the items that have no answer. Kept, since several models may fit one crowd."""
        return self.only_items(np.bincount(self.item, minlength=len(self)) > 0)

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """Sparse items × (annotator, label): sums over answers become matrix products."""
        K = len(self.classes)
        entries = np.ones(self.n_answers), (self.item, self.annotator * K + self.label)
        return sparse.csr_array(entries, shape=(len(self.items), len(self.annotators) * K))

    @cached_property
    def incidence_transposed(self) -> sparse.csc_array:
        return self.incidence.T

    @property
    def n_answers(self) -> int:
        return len(self.label)

    def to_frame(self) -> pd.DataFrame:
        """One row per answer, under the original names."""
        names = {"item": self.items[self.item], "annotator": self.annotators[self.annotator]}
        return pd.DataFrame({**names, "label": self.classes[self.label]})

    # Length, shape and row selection let scikit-learn split the answers by item.

    @property
    def shape(self) -> tuple[int]:
        return (len(self.items),)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, rows: np.ndarray | list | slice | int) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[rows])
        kept = self.incidence[rows].tocoo()
        times = kept.data.astype(int)
        annotator, label = np.divmod(np.repeat(kept.col, times).astype(int), len(self.classes))
        return replace(
            self,
            item=np.repeat(kept.row, times).astype(int),
            annotator=annotator,
            label=label,
            items=self.items[rows],
            item_data=None if self.item_data is None else self.item_data.iloc[rows],
            picked=True,
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        """One dictionary per item, from annotator to label."""
        rows = np.array([{} for _ in self.items], dtype=object)
        names = self.annotators[self.annotator], self.classes[self.label]
        for item, annotator, label in zip(self.item, *names, strict=True):
            rows[item][annotator] = label
        return rows

    def __repr__(self) -> str:
        return (
            f"<{self.n_answers:,} answers on {len(self.items):,} items by "
            f"{len(self.annotators):,} annotators, {len(self.classes):,} classes>"
        )


def locate(names: Iterable, among: Iterable) -> np.ndarray:
    """The position of each name, or -1. The 7 or 7.0 of a DataFrame finds the "7" of a file."""
    wanted, known = pd.Index(names), pd.Index(among)
    position = known.get_indexer(wanted)
    if (position < 0).any() and (as_text := known.map(_as_text)).is_unique:
        position = np.where(position < 0, as_text.get_indexer(wanted.map(_as_text)), position)
    return position


def _encode(column: Iterable, role: str) -> tuple[np.ndarray, pd.Index]:
    """Codes and names, sorted so that neither row order nor 2 against "2" changes them."""
    codes, uniques = pd.factorize(pd.Series(column))
    if (codes < 0).any():
        raise ValueError(f"Answer number {np.argmax(codes < 0) + 1} names no {role}.")
    names = pd.Index(np.asarray(uniques), name=role)
    keys = [(0, len(n), n) if n.isdecimal() else (1, 0, n) for n in map(str, names.tolist())]
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=int)
    return np.argsort(order)[codes], names[order]


def _encode_labels(labels: np.ndarray, dtypes: Iterable) -> tuple[np.ndarray, np.ndarray, bool]:
    """Codes, classes, and whether these are in order: numbers, or pandas' ordered categories."""
    if labels.dtype.kind == "c":
        raise ValueError("Complex data not supported: labels must be class names.")
    codes, classes = pd.factorize(labels, sort=True)
    if classes.dtype == object:
        classes = pd.Index(classes).infer_objects().to_numpy()
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("The labels contain infinity.")
    if (n := len(classes)) > MAX_CLASSES:
        raise ValueError(f"{n:,} different labels; the limit is {MAX_CLASSES:,} classes.")
    for scale in (dtype.categories for dtype in dtypes if getattr(dtype, "ordered", False)):
        if ((grade := scale.get_indexer(classes)) >= 0).all():
            return np.argsort(np.argsort(grade))[codes], classes[np.argsort(grade)], True
    return codes, classes, classes.dtype.kind in "iuf"


def _as_text(name: object) -> str:
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def _as_array(Y: ArrayLike) -> np.ndarray:
    """Without numpy's retyping, which turns NaN among strings into "nan", and 1 into 1.0."""
    if isinstance(Y, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(Y), np.array(None), Y.data)
    if isinstance(Y, pd.Series | pd.DataFrame):
        return Y.astype(object).to_numpy()
    return np.array(Y, dtype=object) if isinstance(Y, list | tuple) else np.asarray(Y)


def _annotators(Y: pd.DataFrame) -> pd.Index:
    columns = Y.columns
    if {"annotator", "worker", "rater", "coder"} & {str(name).lower() for name in columns}:
        raise ValueError("Y looks like one answer a row: pass it through read_answers.")
    if columns.nlevels == 2 and columns.get_level_values(0).nunique() == 1:  # as pivot leaves it
        return columns.droplevel(0)
    return columns.to_flat_index()


def _refuse_slips(matrix: Tabular) -> None:
    """Raise if some of a matrix's labels are probably no classes."""
    classes, n_cells = matrix.classes, len(matrix) * len(matrix.annotators)
    rarely_recur = len(classes) > matrix.n_answers / 2
    if rarely_recur and classes.dtype.kind == "f" and (classes * 2 % 1).any():
        raise ValueError("Unknown label type: continuous. Pass ratings through read_answers.")
    names = [_as_text(name).strip().casefold() for name in classes.tolist()]
    doubt = None
    if rarely_recur and len(classes) > MAX_UNREPEATED_CLASSES:
        doubt = f"Y has {len(names)} labels in {matrix.n_answers} answers, like ids or free text."
    elif len(set(names)) < len(names):
        doubt = "Some labels differ only in case or spacing. To merge them, use read_answers(Y)."
    elif "-1" in names and len(names) > 2 and len(matrix) < matrix.n_answers == n_cells:
        off_the_scale = "2" in names and "-2" not in names
        if off_the_scale or (matrix.label == names.index("-1")).mean() > 0.5:
            doubt = "-1 seems to mark a gap. If it does, pass Answers.from_matrix(Y, missing=-1)."
    if doubt:
        raise ValueError(f"{doubt} If they are all classes, list them with classes=[...].")
