"""Files with one row per item, joined to the answers by name: features and gold labels."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from malr_crowd.readers import names
from malr_crowd.readers.item_column import has_no_header, index_by_item, respell
from malr_crowd.readers.names import exact_key, loose_key
from malr_crowd.readers.table import read_table
from malr_crowd.readers.truth import left_out, truth_columns
from malr_utils.answers import Answers
from malr_utils.messages import listing

GROUPED = {  # a number whose thousands are separated, by its decimal mark
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def read_features(
    path: str | Path,
    answers: Answers,
    *,
    item: Hashable | list = None,
    ignore: Iterable = (),
    truth: Iterable[str] = (),
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> pd.DataFrame:
    """Numbers indexed by item, under the answers' names. Items with no answers come last.

    A column that holds the true label is left out. `truth` names such columns outright.
    """
    notes, file = [] if notes is None else notes, Path(path).name
    frame = read_table(path, notes, encoding=encoding, known=names.listed(item), floats=True)
    frame = index_by_item(frame, answers, item, file, notes)
    frame = names.without_columns(frame, ignore, notes)
    if unnamed := list(filter(has_no_header, frame)):
        notes.append(f"Left out columns of {file} that have no header: {listing(unnamed)}.")
        frame = frame.drop(columns=unnamed)
    known_truth = [found for name in truth for found in names.matching_columns(frame, name)]
    if leaks := list(dict.fromkeys(known_truth + truth_columns(frame, len(answers.classes)))):
        notes.append(left_out(leaks))
        frame = frame.drop(columns=leaks)
    if frame.columns.empty:
        raise ValueError(f"{file} has no column of features.")
    frame = _one_row_each(as_numbers(frame, file), file)
    if len(lost := answers.items[answers.per_item > 0].difference(frame.index, sort=False)):
        raise ValueError(f"{file} has no features for the answered items {listing(lost, 5)}.")
    if len(lost := answers.items.difference(frame.index, sort=False)):
        notes.append(f"Left out items with neither answers nor features: {listing(lost, 5)}.")
    extra = frame.index.difference(answers.items, sort=False)
    extra = sorted(extra, key=lambda name: (len(str(name)), str(name)))
    return frame.loc[[*answers.items.difference(lost, sort=False), *extra]]


def read_gold(
    path: str | Path,
    answers: Answers,
    *,
    item: Hashable | list = None,
    label: Hashable = None,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> pd.Series:
    """True labels indexed by item, both under the answers' names."""
    notes, file = [] if notes is None else notes, Path(path).name
    frame = read_table(path, notes, encoding=encoding, known=[*names.listed(item), label])
    if (gold := _gold(frame, answers, item, label, file, notes)).empty:
        raise ValueError(f"{file} has no label for any item of the answers. Fill in its labels.")
    return gold


def read_golds(
    paths: list[Path],
    answers: Answers,
    item: Hashable | list,
    label: Hashable,
    encoding: str | None,
    notes: list[str],
) -> tuple[dict[Path, pd.Series], list[Path]]:
    """Each file's labels, which may be none yet, and the files that may measure accuracy."""
    golds, unsuggested = {}, []
    for path in paths:
        frame = read_table(path, notes, encoding=encoding, known=[*names.listed(item), label])
        is_ours = path.name.startswith(("spot_check", "relabel")) and "label" in frame
        if frame.empty or (is_ours and frame["label"].isna().all()):
            continue
        golds[path] = _gold(frame, answers, item, "label" if is_ours else label, path.name, notes)
        if "suggested" not in frame:  # relabel.csv has the doubtful items, and may sway its reader
            unsuggested.append(path)
    return golds, unsuggested


def _gold(
    frame: pd.DataFrame,
    answers: Answers,
    item: Hashable | list,
    label: Hashable,
    file: str,
    notes: list[str],
) -> pd.Series:
    frame = index_by_item(frame, answers, item, file, notes)
    gold = frame[_label_column(frame, label, file)].dropna()
    gold = gold[gold.map(exact_key) != ""]
    if (unknown := ~gold.index.isin(answers.items)).any():
        notes.append(f"Left out gold labels for unknown items: {listing(gold.index[unknown], 5)}.")
    gold = gold[~unknown]
    labels = respell(gold, answers.classes.tolist(), loose_key)
    if stray := sorted(set(labels) - set(answers.classes)):
        raise ValueError(
            f"The gold labels {listing(stray, 5)} in {file} are not among the classes "
            f"{listing(answers.classes)}. Name a class that nobody chose with --classes."
        )
    return _one_row_each(pd.DataFrame({"gold": labels}, gold.index), file)["gold"]


def _label_column(frame: pd.DataFrame, label: Hashable, file: str) -> Hashable:
    if label is not None:
        return names.find_column(frame, label)
    if {"label", "n_answers"} <= set(frame):  # our items.csv, whose `gold` only says yes or no
        return "label"
    found = names.with_role(frame, "gold") or names.with_role(frame, "label")
    found = found or [name for name in frame if names.role(name) is None]
    if len(found) != 1:
        raise ValueError(
            f"Which of {listing(found or frame)} in {file} is the label? Choose with --gold-label."
        )
    return found[0]


def _one_row_each(frame: pd.DataFrame, file: str) -> pd.DataFrame:
    if frame.index.has_duplicates:
        frame = frame[~pd.DataFrame(frame.to_numpy()).assign(item=frame.index).duplicated().values]
    if frame.index.has_duplicates:
        twice = frame.index[frame.index.duplicated()].unique()
        raise ValueError(f"{file} has rows that disagree about the items {listing(twice, 5)}.")
    return frame


def as_numbers(frame: pd.DataFrame, file: str, can_ignore: bool = True) -> pd.DataFrame:
    cells = {
        name: [_plain(cell) for cell in column.fillna("")]
        for name, column in frame.items()
        if column.dtype.kind != "f"
    }
    marks = {name: _decimal_marks(column) for name, column in cells.items()}
    everywhere = set().union(*marks.values())
    if len(cells) < frame.shape[1]:  # the other columns were read as numbers, so with points
        everywhere.add(".")
    numbers = {}
    for name, column in frame.items():
        if name in cells:
            shown = marks[name] or everywhere
            mark = "," if shown == {","} else "."
            if len(shown) != 1 and (unclear := list(filter(GROUPED["."].fullmatch, cells[name]))):
                raise ValueError(
                    f"In feature {name!r} of {file}, the comma of {unclear[0]!r} may mark "
                    "decimals or thousands. Save the numbers with a decimal point and no commas."
                )
            numbers[name] = np.array([_number(cell, mark) for cell in cells[name]])
        else:
            numbers[name] = column.to_numpy()
        if (bad := ~np.isfinite(numbers[name])).any():
            value = column[bad].iloc[0]
            other_way = (
                f", or leave the column out with --ignore {listing([name])}" if can_ignore else ""
            )
            raise ValueError(
                f"Feature {name!r} of item {listing(frame.index[bad][:1])} in {file} is "
                f"{'blank' if pd.isna(value) else listing([value])}, not a number. "
                f"Correct it{other_way}."
            )
    return pd.DataFrame(numbers, frame.index)


def _plain(cell: str) -> str:
    """With ordinary digits and signs, and no spaces between thousands."""
    cell = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    return {"true": "1", "false": "0"}.get(cell) or re.sub(r"(?<=\d)[ '’](?=\d{3}\b)", "", cell)


def _decimal_marks(cells: list[str]) -> set[str]:
    """The marks that some cell proves to be decimal: "0,5" does, "1,500" does not."""
    marks = set()
    for cell in set(cells):
        found = re.findall(r"[.,](?=\d)", cell)
        if len(found) > 1:
            marks |= {mark for mark, pattern in GROUPED.items() if pattern.fullmatch(cell)}
        elif found and not any(pattern.fullmatch(cell) for pattern in GROUPED.values()):
            marks.add(found[0])
    return marks


def _number(cell: str, mark: str) -> float:
    if GROUPED[mark].fullmatch(cell):
        cell = cell.replace("," if mark == "." else ".", "")
    try:
        return float(cell.replace(",", ".").replace("_", "?"))  # Python alone reads 1_0 as 10
    except ValueError:
        return np.nan
