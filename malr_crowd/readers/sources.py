"""Files, a DataFrame or a matrix, as tables by name."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from malr_crowd.readers import files, layouts, names, records
from malr_crowd.readers.platforms.label_studio import tabulate
from malr_crowd.readers.request import Request
from malr_crowd.readers.table import read_tables
from malr_utils.messages import listing


def as_tables(source: Any, request: Request) -> tuple[dict[str, pd.DataFrame], Request]:
    """A list of strings is a list of files if the first is one, and otherwise of labels."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    is_file = isinstance(first, str) and (first is source or os.path.isfile(first))
    if is_file or isinstance(first, os.PathLike):
        return _from_files([*map(Path, names.listed(source))], request), request
    frame, request = _from_memory(source, request)
    return {"annotator": frame}, request


def _from_files(paths: list[Path], request: Request) -> dict[str, pd.DataFrame]:
    """Several sheets of a workbook are read as several files are."""
    options = {name: getattr(request, name) for name in ("header", "encoding", "sheet", "records")}
    known = [*request.item, request.annotator, request.label, request.text, *request.columns]
    frames = {}
    for file, path in zip(files.file_names(paths), paths, strict=True):
        sheets = read_tables(path, request.notes, known=known, tabulate=tabulate, **options)
        for sheet, frame in sheets.items():
            name = sheet if len(paths) == 1 else f"{file} {sheet}"
            frames[file if len(sheets) == 1 else name] = frame
    return frames


def _from_memory(source: Any, request: Request) -> tuple[pd.DataFrame, Request]:
    if sparse.issparse(source):
        raise ValueError("In a sparse matrix 0 could be a class or a gap: pass a long table.")
    frame = pd.DataFrame(source)
    if frame.columns.nlevels == 2 and frame.columns.get_level_values(0).nunique() == 1:
        frame = frame.droplevel(0, axis=1)  # as pivot leaves it
    if len(twice := frame.columns[frame.columns.duplicated()].unique()):
        raise ValueError(f"There are several columns called {listing(twice)}.")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    is_numbered = frame.index.name is None and frame.index.dtype.kind == "i"
    if levels and (request.gives("annotator") or names.with_role([*frame, *levels], "annotator")):
        frame, is_numbered = frame.reset_index(levels), True
    frame = records.as_cells(frame)
    if is_numbered and frame.index.has_duplicates:  # as pd.concat leaves it
        frame = frame.reset_index(drop=True)
    is_matrix = not isinstance(source, pd.DataFrame) and frame.columns.dtype.kind == "i"
    if is_matrix and request.annotator is None and not request.layout:
        layouts.check_matrix(frame)
        request = replace(request, layout="wide", wide=True)
    is_named = not is_numbered or not isinstance(source, pd.DataFrame)
    return frame.reset_index(drop=True), replace(request, rows=frame.index, rows_are_named=is_named)
