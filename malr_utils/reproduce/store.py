"""The tables that one run sees, its own first and then the stored ones, and where each came from.

`provenance.json` holds no time, path or fact about the machine, so equal runs give equal files.
"""

import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from malr_utils import results

logger = logging.getLogger(__name__)
PACKAGED = Path(str(files("malr_utils.data")))  # a wheel has the tables that are hard to compute
PROVENANCE = "provenance.json"


class Skipped(Exception):
    """A step has nothing to compute, for the reason given. It may say whose tables to keep."""

    def __init__(self, reason: str, keep_from: Path | None = None) -> None:
        super().__init__(reason)
        self.keep_from = keep_from


class Unfinished(ValueError):
    """A table lacks rows. That is an error, unless data that it needs is missing from this run."""


@dataclass(frozen=True)
class Store:
    staged: Path  # where this run writes
    out: Path  # where its files go at the end
    kept: dict[str, Path] = field(default_factory=dict)  # whence came a staged table's stored rows

    def folders(self) -> list[Path]:
        """The newest first."""
        return list(dict.fromkeys([self.staged, self.out, results.results_dir(), PACKAGED]))

    def find(self, name: str) -> tuple[Path, pd.DataFrame] | None:
        """The newest sound version of a table, and its folder. None if there is no version."""
        folders = [folder for folder in self.folders() if (folder / f"{name}.csv").is_file()]
        for folder in folders:
            try:
                return folder, results.load(name, folder)
            except results.Damaged as error:
                if folder == folders[-1]:
                    raise
                logger.warning("Not used: %s", error)
        return None

    def records(self, folder: Path) -> dict[str, dict]:
        """The provenance of a folder's results, by title."""
        path = folder / PROVENANCE
        try:
            return dict(json.loads(path.read_text(encoding="utf-8"))) if path.is_file() else {}
        except (ValueError, TypeError) as error:
            raise results.Damaged(path, str(error)) from error

    def save_records(self, records: dict[str, dict]) -> None:
        text = json.dumps(dict(sorted(records.items())), indent=1, ensure_ascii=False)
        (self.staged / PROVENANCE).write_text(text + "\n", encoding="utf-8", newline="\n")

    def keep(self, name: str, folder: Path | None = None) -> None:
        """Copy a stored table into this run: the one in `folder`, or else the newest, if any."""
        if folder is None and (found := self.find(name)):
            folder = found[0]
        if folder:
            shutil.copyfile(folder / f"{name}.csv", self.staged / f"{name}.csv")
            self.kept[name] = folder

    def completed(self, name: str, fresh: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
        """The stored table, with the fresh rows in place of those that have the same `keys`."""
        if not (found := self.find(name)):
            return fresh
        folder, stored = found
        results.check_columns(stored, keys, folder / f"{name}.csv")
        is_replaced = _parts(stored, keys).isin(_parts(fresh, keys))
        if is_replaced.all():
            return fresh
        self.kept[name] = folder
        table = pd.concat([stored[~is_replaced], fresh], ignore_index=True)
        order = _interleaved(*(_parts(rows, keys).unique().tolist() for rows in (stored, fresh)))
        return table.iloc[np.argsort([order.index(p) for p in _parts(table, keys)], kind="stable")]


def _interleaved(stored: list[tuple], fresh: list[tuple]) -> list[tuple]:
    """The stored order. A new part goes just after the fresh part before it, or else first."""
    order, position = list(stored), 0
    for part in fresh:
        if part not in order:
            order.insert(position, part)
        position = order.index(part) + 1
    return order


def _parts(table: pd.DataFrame, keys: Sequence[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[list(keys)])
