"""Several files are batches of one job, or else hold one annotator's answers each."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from malr_crowd.readers import layouts, names, platforms, rounds
from malr_crowd.readers.layouts.columns import Table
from malr_crowd.readers.names import matching_columns, with_role
from malr_crowd.readers.request import FILE, ROW, Long, Request


def file_names(paths: list[Path]) -> list[str]:
    """The files' stems, or their folders' names if the stems repeat."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("The same file is given twice, and would agree with itself.")
    options = [p.stem for p in paths], [p.parent.name for p in paths], [str(p) for p in paths]
    return next(names for names in options if len(set(names)) == len(names))


def as_long(frames: dict[str, pd.DataFrame], request: Request) -> Long:
    """Files of one kind are read as one table, and others one by one."""
    frames = {file: request.without_ignored(frame) for file, frame in frames.items()}
    frames = {file: platforms.as_exported(frame) for file, frame in frames.items()}
    found = {None if request.layout else platforms.recognise(frame) for frame in frames.values()}
    later = [file for file, frame in frames.items() if platforms.is_next_round(frame)]
    if len(found) > 1 or 0 < len(later) < len(frames):
        return _one_by_one(frames, request, later if len(later) < len(frames) else [])
    if platform := found.pop():
        frame = request.without_ignored(platform.unpack(_stacked(frames), request))
        frame = _named_by_file(frame, platform.annotator(frame), request)
        return platforms.read(platform, frame, request.resolved(frame))
    if len(frames) == 1:
        ((file, frame),) = frames.items()
    elif not later and _are_one_table(frames, request):
        frame = _stacked(frames)
        frame = _named_by_file(frame, names.annotator_columns(frame), request)
    else:
        return _one_by_one(frames, request, [])
    if later:  # filled in by hand: with just a label, the file names the annotator
        frame = frame.drop(columns=[*platforms.ROUND], errors="ignore")
        frame = frame.assign(**{FILE: file}) if with_role(frame, "label") else frame
    return layouts.read(*platforms.with_own_columns(frame, request))


def _one_by_one(frames: dict[str, pd.DataFrame], request: Request, sequels: list[str]) -> Long:
    """Not every file needs the text. Nor need the first round's flags fit the next one."""
    parts = {}
    for file, frame in frames.items():
        flags = ["text", "annotator", "label", "question"] if file in sequels else ["text"]
        unfit: dict = {f: None for f in flags if not matching_columns(frame, getattr(request, f))}
        if file in sequels:
            unfit |= {"item": [], "columns": [], "layout": None, "wide": False, "frequency": None}
        parts[file] = as_long({file: frame}, replace(request, **unfit))
    first = [part for file, part in parts.items() if file not in sequels]
    are_named = {"annotator" in part.table for part in first}
    for file in sequels:  # the first round describes the items, and may have no annotators
        table = rounds.with_first_names(parts[file], first, file).table
        if not all(are_named):
            table = table.drop(columns="annotator", errors="ignore")
        parts[file] = replace(parts[file], table=table, about=parts[file].about[[]])
    return _joined(parts, request)


def _stacked(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, whose headers are spelt as in the first file that has them."""
    spelling: dict[str, object] = {}
    parts = []
    for file, frame in frames.items():
        own = Counter(map(names.header_key, frame))
        keys = {name: key for name in frame if own[key := names.header_key(name)] == 1}
        renamed = {name: spelling.setdefault(key, name) for name, key in keys.items()}
        parts.append(frame.rename(columns=renamed).assign(**{FILE: file}))
    return pd.concat(parts, keys=[*frames]) if len(parts) > 1 else parts[0]


def _are_one_table(frames: dict[str, pd.DataFrame], request: Request) -> bool:
    """Whether they hold one answer a row in the same columns, so that they can be compared."""
    if request.layout not in (None, "long", "one-hot"):
        return False
    frame = _stacked(frames)
    common = [c for c in request.free(frame) if frame[c].notna().groupby(level=0).any().all()]
    if request.annotator is not None or names.annotator_columns(frame):
        return all({*part} == {*frame} - {FILE} for part in frames.values())
    rows = Table(frame, Request())
    items = [c for name in request.item for c in matching_columns(frame, name)]
    found = with_role(common, "item", "id", "content") + common[:1]
    for item in [items] if items else [[name] for name in found]:
        if rows.identify(*item, FILE) and rows.groups(*item) < rows.n:
            others = [name for name in common if name not in item and not names.role(name)]
            differ = any(rows.varies_within(name, *item) for name in others)
            return bool(request.label or request.layout or with_role(common, "label") or differ)
    return False


def _joined(parts: dict[str, Long], request: Request) -> Long:
    tables = {file: part.table.astype(object) for file, part in parts.items()}
    if len({"annotator" in table for table in tables.values()}) > 1:
        raise ValueError("Some of the files name their annotators, and some do not.")
    n_before = np.cumsum([0, *(len(part.about) for part in parts.values())])
    for table, first_row in zip(tables.values(), n_before, strict=False):
        table[ROW] = table[ROW].astype(int) + first_row if ROW in table else -1
    table = pd.concat(tables).assign(**{FILE: lambda table: table.index.get_level_values(0)})
    table = _named_by_file(table, ["annotator"] if "annotator" in table else [], request)
    abouts = [part.about.rename(columns=names.bare) for part in parts.values()]
    abouts = [about.loc[:, ~about.columns.duplicated()] for about in abouts]
    is_numbered = all(part.rows is not None for part in parts.values())
    if is_numbered and ("annotator" not in table or _is_in_several_files(table, "annotator")):
        table["item"] = table[FILE] + ":" + table["item"].map(str)  # each file has its own row 1
        abouts = [
            a.rename(lambda row, f=f: f"{f}:{row}") for f, a in zip(parts, abouts, strict=True)
        ]
    about = pd.concat([a.set_axis(a.index.astype(object)) for a in abouts])
    empty = [part.empty_cells for part in parts.values() if part.empty_cells is not None]
    first = next(iter(parts.values()))
    return Long(table, about, first.where, first.named_by, None, sum(empty) if empty else None)


def _named_by_file(frame: pd.DataFrame, whos: list, request: Request) -> pd.DataFrame:
    """People who each ran their own copy of a tool are all its annotator 1."""
    who = whos[0] if whos and request.annotator is None else FILE
    if who == FILE or not _is_in_several_files(frame, who):
        return frame
    if frame.groupby(FILE)[who].nunique().max() == 1:
        request.notes.append("Read each file as one annotator's.")
        frame = frame.copy()
        frame[who] = frame[FILE].where(frame[who].notna())
    return frame


def _is_in_several_files(frame: pd.DataFrame, who: object) -> bool:
    return frame[FILE].nunique() > 1 and frame.groupby(who)[FILE].nunique().max() > 1
