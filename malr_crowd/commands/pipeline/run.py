"""What the steps of one run share: where they write, what data they lack, what they did."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from malr_utils import results
from malr_utils.data.registry import DataUnavailable, strict, why_missing
from malr_utils.experiments import (
    audio,
)
from malr_utils.experiments import settings as s
from malr_utils.files import data_dir


@dataclass
class Reproduction:
    """Writes into `folder`. What cannot be computed is copied from the `earlier` folders."""

    folder: Path
    earlier: list[Path]
    repeats: int = s.REPEATS
    gtzan: str | None = None
    recomputed: list[str] = field(default_factory=list)
    not_recomputed: list[str] = field(default_factory=list)
    checkpoints: list[Path] = field(default_factory=list)  # a folder for each step so far
    missing: dict[str, str | None] = field(default_factory=dict)

    def run(self, steps: Mapping[str, Callable[["Reproduction"], None]]) -> None:
        if self.gtzan:
            audio.check_source(self.gtzan)
        for number, step in enumerate(steps, start=1):
            print(f"[{number}/{len(steps)}] {step}", flush=True)
            self.checkpoints.append(data_dir() / "checkpoints" / f"{step}-{self.repeats}")
            steps[step](self)

    def keeps_supplement(self) -> bool:
        """The supplement is slow and not in the paper, so a complete stored one is used."""
        stored = self.load("supplement_repeats")
        if (
            stored is None
            or stored.groupby(["dataset", "repeat"]).ngroups < len(s.OMITTED_PANELS) * self.repeats
        ):
            return False
        self.not_recomputed.append("The omitted panels: `make supplement` or `--only supplement`")
        return True

    def finish(self, out: Path) -> None:
        """Drop the checkpoints, so that the next run computes afresh, and say what was done."""
        for folder in self.checkpoints:
            shutil.rmtree(folder, ignore_errors=True)
        print(f"\nResults are in {out}. Recomputed:", *self.recomputed or ["nothing"], sep="\n  ")
        if self.not_recomputed:
            heading = "NOT recomputed (stored tables, where there are any, were kept and redrawn):"
            print(heading, *self.not_recomputed, sep="\n  ")
        if any(self.missing.values()):
            print(
                "To get the rest, run again with a network connection and MALR_OFFLINE unset, or "
                "set MALR_MIRROR\nto a folder that holds the data. `malr fetch` lists the "
                "addresses and where to put files by hand."
            )

    def can(self, what: str, *needs: str) -> bool:
        """Whether the data for `what` is at hand. Either way it goes on the closing list."""
        for prefix in needs:
            if prefix not in self.missing:
                self.missing[prefix] = why_missing(prefix)
            if self.missing[prefix] and strict():
                raise DataUnavailable(self.missing[prefix])
        if lacking := [prefix for prefix in needs if self.missing[prefix]]:
            self.not_recomputed.append(f"{what}: needs the {' and '.join(lacking)} data")
        else:
            self.recomputed.append(what)
        return not lacking

    def uci_present(self, what: str, names: Sequence[str]) -> list[str]:
        bundled = [name for name in names if name in ("Iris", "Wine")]
        others = [name for name in names if name not in bundled]
        self.recomputed.append(f"{what} ({', '.join(bundled)})")
        return list(names) if self.can(f"{what} ({', '.join(others)})", "uci") else bundled

    def load(self, name: str) -> pd.DataFrame | None:
        """The newest version of a table, or None."""
        folders = (
            folder for folder in [self.folder, *self.earlier] if (folder / f"{name}.csv").is_file()
        )
        return next((results.load(name, folder) for folder in folders), None)

    def with_earlier(
        self, fresh: pd.DataFrame, name: str, key: str, order: Iterable[str]
    ) -> pd.DataFrame:
        """For each value of `key`: the fresh rows, or else the stored ones."""
        tables = [table for table in (fresh, self.load(name)) if table is not None and key in table]
        parts = []
        for value in order:
            parts += [rows for table in tables if len(rows := table[table[key] == value])][:1]
        return pd.concat(parts, ignore_index=True) if parts else fresh
