"""Read a table of answers, and note whatever was dropped or merged on the way."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from malr_crowd.readers import layout, names
from malr_crowd.readers.names import exact_key, listing, loose_key, number_key, unify
from malr_crowd.readers.table import read_table
from malr_utils.answers import MAX_CLASSES, Answers

LEFT_OUT = {"assignmentstatus": "rejected", "wascancelled": "true"}
LIKE_MISSING = {"na", "n/a", "#n/a", "nan", "null", "?", "-", "."}


def read_answers(
    source: Any,
    *,
    item: Any = None,
    annotator: Any = None,
    label: Any = None,
    text: Any = None,
    missing: Any = None,
    classes: Iterable[Any] | None = None,
    ignore: Iterable[Any] = (),
    wide: bool = False,
    exact_names: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Answers:
    """The answers in a file, a long or wide DataFrame, or an items × annotators matrix.

    `item`, `annotator`, `label` and `text` name columns, where the headers do not say enough.
    `missing` is a marker for "not answered", or a list of them. `classes` fixes the classes and
    their order. `ignore` drops columns, if they exist. `wide` says that every other column is an
    annotator. `exact_names` keeps `Anger` apart from `anger`. The result's `notes` say what was
    dropped or merged, and its `item_data` holds the columns that describe the items.
    """
    if isinstance(source, Answers):
        return source
    notes: list[str] = []
    chosen = [item, annotator, label, text]
    is_file = isinstance(source, str | os.PathLike)
    if is_file:
        frame = read_table(
            source, notes, header=header, encoding=encoding, sheet=sheet, known=chosen
        )
    else:
        frame = _as_frame(source, annotator)
        is_matrix = not isinstance(source, pd.DataFrame) and frame.columns.dtype.kind == "i"
        if is_matrix and annotator is None and not wide:
            layout.check_matrix(frame)
            wide = True
    frame = names.without_columns(frame, ignore, notes)
    if frame.empty:
        raise ValueError("There are no answers: the table has no rows, or no columns.")
    item, annotator, label, text = (
        None if name is None else names.find_column(frame, name) for name in chosen
    )
    is_long = annotator is not None or label is not None
    if wide and is_long:
        raise ValueError("--wide does not go with --annotator or --label.")
    rows = None  # the items in order, where no column names them
    if is_long or (not wide and names.with_role(frame, "annotator")):
        table, data, where = _from_long(frame, item, annotator, label, text, notes)
    else:
        indexed = not is_file and not (
            isinstance(source, pd.DataFrame) and _is_numbered(frame.index)
        )
        item, columns = layout.wide_columns(frame, item, text, wide, indexed)
        if item is None:
            rows = pd.RangeIndex(1, len(frame) + 1) if is_file else frame.index
        table, data, where = _from_wide(frame, item, rows, columns, text, notes)

    key = exact_key if exact_names else loose_key
    table["label"] = unify(_without(table["label"], missing, notes), key, "class", notes)
    table["annotator"] = _unify_annotators(table, key, notes)
    _check_labels(table["label"], where, classes is not None, notes)
    answers = _encode(table)
    notes += answers.notes
    order = np.lexsort((answers.annotator, answers.item))
    answers = replace(
        answers, **{k: getattr(answers, k)[order] for k in ("item", "annotator", "label")}
    )
    answers = _order_classes(answers, classes, key)
    _check_items(answers, notes)
    answers = replace(answers, notes=tuple(notes), item_data=_by_item(data, answers.items, text))
    return answers.align(rows) if rows is not None and rows.is_unique else answers


def _is_numbered(index: pd.Index) -> bool:
    return index.name is None and index.dtype.kind == "i"


def _as_frame(source: Any, annotator: Any) -> pd.DataFrame:
    if sparse.issparse(source):
        raise ValueError("In a sparse matrix 0 could be a class or a gap: pass a long table.")
    frame = pd.DataFrame(source)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"There are several columns called {listing(twice)}.")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels and (annotator is not None or names.with_role([*frame, *levels], "annotator")):
        return frame.reset_index(levels)
    if _is_numbered(frame.index) and frame.index.has_duplicates:  # as pd.concat leaves it
        return frame.reset_index(drop=True)
    return frame


def _from_long(
    frame: pd.DataFrame, item: Any, annotator: Any, label: Any, text: Any, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """The answers, the columns that may describe the items, and where the labels came from."""
    items, annotator, label = layout.long_columns(frame, item, annotator, label, text)
    if [*items, annotator, label] != ["item", "annotator", "label"]:
        notes.append(
            f"Read the item from {listing(items)}, the annotator from {listing([annotator])} "
            f"and the label from {listing([label])}."
        )
    item = frame[items[0]]
    if len(items) > 1:
        item = frame[items].astype(object).fillna("").map(str).agg(" | ".join, axis=1)
    item = unify(item, exact_key, "item", notes)
    columns = {"item": item, "annotator": frame[annotator], "label": frame[label]}
    table = pd.DataFrame({k: np.asarray(v, object) for k, v in columns.items()}, dtype=object)
    for name in frame:
        if status := LEFT_OUT.get(names.header_key(name)):
            states = [state for state in frame[name].unique() if loose_key(state) == status]
            if (out := frame[name].isin(states).to_numpy()).any():
                table.loc[out, ["annotator", "label"]] = None
                why = "rejected" if status == "rejected" else "cancelled"
                notes.append(f"Left out {names.count(out.sum(), why + ' answer')}.")
    others = layout.prefixed(frame, "input|data") or [
        name for name in frame if name not in items or names.role(name) == "content"
    ]
    others = [name for name in frame if name == text or name in set(others) - {annotator, label}]
    data = frame[others].set_axis(pd.Index(item, dtype=object))
    return table.set_axis(frame.index), data, f"The column {listing([label])}"


def _from_wide(
    frame: pd.DataFrame, item: Any, rows: Any, columns: list[Any], text: Any, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    if not columns:
        raise ValueError("There are no answers: no column is left for an annotator.")
    items = (
        np.asarray(rows, object) if item is None else unify(frame[item], exact_key, "item", notes)
    )
    data = frame.drop(columns=columns).set_axis(pd.Index(items, dtype=object))
    if aside := [name for name in data if name not in (item, text)]:
        notes.append(
            f"Read one column per annotator, but not {listing(aside)} (--wide reads them all)."
        )
    if item is not None and names.role(item) not in ("item", "id"):
        notes.append(f"Read the item from {listing([item])}.")
    cells = frame[columns].to_numpy(object)
    kept = pd.notna(cells)
    kept[0, :] = kept[:, 0] = True  # so that every annotator and every item is named
    row, column = np.nonzero(kept)
    annotators = pd.Series(columns, dtype=object).to_numpy()
    table = {"item": items[row], "annotator": annotators[column], "label": cells[kept]}
    if item is not None and names.role(item) in ("item", "id"):
        data = data.drop(columns=item)
    fullest = frame[columns].nunique().idxmax()
    where = f"The table, above all its column {listing([fullest])},"
    return pd.DataFrame(table, frame.index[row], dtype=object), data, where


def _without(labels: pd.Series, missing: Any, notes: list[str]) -> pd.Series:
    if missing is None:
        return labels
    markers = list(missing) if pd.api.types.is_list_like(missing) else [missing]
    keys = set(map(number_key, markers))
    marked = labels.isin([name for name in labels.dropna().unique() if number_key(name) in keys])
    notes.append(f"Read {listing(markers)} as not answered: {names.count(marked.sum(), 'cell')}.")
    return labels.mask(marked)


def _unify_annotators(table: pd.DataFrame, key: Any, notes: list[str]) -> np.ndarray:
    """`Ann` and `ann` are one person, unless both answered the same item."""
    exact = pd.Series(unify(table["annotator"], exact_key, "annotator", notes), dtype=object)
    keys = {name: key(name) for name in exact.dropna().unique()}
    if len(set(keys.values())) == len(keys):
        return exact.to_numpy()
    pairs = pd.DataFrame({"item": table["item"].to_numpy(), "name": exact}).drop_duplicates()
    pairs["name"] = pairs["name"].map(keys)
    apart = set(pairs["name"][pairs.duplicated()])
    return unify(exact, lambda n: repr(n) if keys[n] in apart else keys[n], "annotator", notes)


def _check_labels(labels: pd.Series, where: str, declared: bool, notes: list[str]) -> None:
    counts = labels.value_counts()
    if counts.empty:
        raise ValueError("There are no answers: every label is blank, missing or left out.")
    if len(counts) > MAX_CLASSES or (not declared and len(counts) > max(30, 0.8 * counts.sum())):
        raise ValueError(
            f"{where} holds {len(counts):,} different labels in {counts.sum():,} answers, like "
            f"free text. The limit is {MAX_CLASSES:,} classes, and labels must recur. "
            "Choose another column with --label, or drop it with --ignore."
        )
    for name, count in counts.items():
        is_most = count > counts.sum() / 2
        if not declared and (
            loose_key(name) in LIKE_MISSING or is_most and loose_key(name) == "-1"
        ):
            notes.append(
                f"{name} fills {'most cells' if is_most else names.count(count, 'cell')} and is "
                f'read as a class. If it means "not answered", pass --missing={number_key(name)} '
                "(missing= in Python)."
            )
            if is_most:
                warnings.warn(notes[-1], DataConversionWarning, stacklevel=3)


def _check_items(answers: Answers, notes: list[str]) -> None:
    """Items are never merged by case, which matters in many ids. But the user should know."""
    keys = pd.Index([str(name).casefold().removesuffix(".0") for name in answers.items])
    if len(alike := answers.items[keys.duplicated(keep=False)]):
        notes.append(f"Kept apart items whose names are nearly alike: {listing(alike, 6)}.")
    if answers.per_item.max() == 1 and len(answers.annotators) > 1:
        notes.append("No item has two answers. If some should, choose the item column with --item.")


def _encode(table: pd.DataFrame) -> Answers:
    for what in ("item", "annotator"):
        nameless = table["label"].notna() & table[what].isna()
        if nameless.any():
            raise ValueError(f"Row {nameless.idxmax()} has a label but names no {what}.")
    table = table[table["item"].notna()]
    # A row with no label only keeps its item's name, so any annotator will do for it.
    annotator = table["annotator"].where(pd.notna, table["annotator"].dropna().iloc[0])
    item = table["item"].infer_objects()
    return Answers.from_columns(item, annotator.infer_objects(), table["label"])


def _commonest(group: np.ndarray, value: np.ndarray) -> pd.DataFrame:
    """For each group its commonest value (the lowest, on a tie), and whether that was a tie."""
    counts = pd.DataFrame({"group": group, "value": value}).groupby(["group", "value"]).size()
    best = counts[counts == counts.groupby("group").transform("max")].index.to_frame(index=False)
    return best.assign(tied=best.duplicated("group", keep=False)).drop_duplicates("group")


def _one_answer_each(answers: Answers, notes: list[str]) -> Answers:
    """An annotator's commonest label for an item counts once; a tie counts as no answer.

    The answers also come out sorted, so nothing later depends on the order of the rows.
    """
    best = _commonest(answers.item * len(answers.annotators) + answers.annotator, answers.label)
    if repeats := answers.n_answers - len(best):
        ties = f" Left out {names.count(best['tied'].sum(), 'tie')}." * bool(best["tied"].any())
        notes.append(
            f"Merged {names.count(repeats, 'repeated answer')}: an annotator's commonest label "
            f"for an item counts once.{ties}"
        )
    best = best[~best["tied"]]
    if best.empty:
        raise ValueError("There are no answers: each one is contradicted by its own annotator.")
    item, annotator = np.divmod(best["group"].to_numpy(), len(answers.annotators))
    return replace(answers, item=item, annotator=annotator, label=best["value"].to_numpy(copy=True))


def _order_classes(answers: Answers, classes: Iterable[Any] | None, key: Any) -> Answers:
    if classes is not None:
        classes = list(classes)
        spelling = {key(name): name for name in classes}
        renamed = [spelling.get(key(name), name) for name in answers.classes.tolist()]
        return replace(answers, classes=np.array(renamed, object)).with_classes(classes)
    numbers = pd.to_numeric(answers.classes, errors="coerce")
    if answers.classes.dtype == object and not np.isnan(numbers).any():  # "2" before "10"
        return answers.with_classes(answers.classes[np.argsort(numbers, kind="stable")])
    return answers


def _by_item(data: pd.DataFrame, items: pd.Index, text: Any) -> pd.DataFrame | None:
    """The columns with one value for nearly every item. The commonest value stands for it."""
    item = items.get_indexer(data.index) if data.shape[1] else np.array([])
    kept = {}
    for name, column in data.items():
        if name != text and pd.api.types.infer_dtype(column).startswith("mixed"):
            continue  # lists and the like cannot be compared
        codes, values = pd.factorize(column, sort=True)
        given = (codes >= 0) & (item >= 0)
        best = _commonest(item[given], codes[given])
        n_pairs = len(pd.unique(item[given] * len(values) + codes[given]))
        if name == text or 0 < n_pairs <= 1.1 * len(best):
            short = name if names.bare(name) in data else names.bare(name)
            kept[short] = pd.Series(values[best["value"]], best["group"].to_numpy())
    return pd.DataFrame(kept).reindex(range(len(items))).set_axis(items) if kept else None
