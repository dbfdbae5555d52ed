"""What the steps of one run share: where they write, what data they lack, what they did."""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from malr_utils import results
from malr_utils.data.registry import DataUnavailable, strict, why_missing
from malr_utils.experiments import settings as s
from malr_utils.files import data_dir

logger = logging.getLogger(__name__)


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
    stored_read: list[Path] = field(default_factory=list)  # by the step that is running

    def run(self, steps: Mapping[str, Callable[["Reproduction"], None]]) -> None:
        for number, step in enumerate(steps, start=1):
            print(f"[{number}/{len(steps)}] {step}", flush=True)
            self.checkpoints.append(data_dir() / "checkpoints" / f"{step}-{self.repeats}")
            self.stored_read.clear()
            with self._naming_stored_tables():
                steps[step](self)

    @contextmanager
    def _naming_stored_tables(self) -> Iterator[None]:
        """A table can parse and still lack a column, or hold a word where a number belongs."""
        try:
            yield
        except (LookupError, NameError, TypeError, AttributeError, ValueError) as error:
            if not self.stored_read or "is damaged" in str(error):
                raise
            tables = ", ".join(map(str, dict.fromkeys(self.stored_read)))
            raise ValueError(
                f"{type(error).__name__}: {error}\nThe step had read {tables}. "
                "If one of those is damaged, restore it, or delete it."
            ) from error

    def keeps_supplement(self) -> bool:
        """The supplement is slow and not in the paper, so a complete stored one is used."""
        with self._naming_stored_tables():
            stored = self.load("supplement_repeats")
            n_done = 0 if stored is None else stored.groupby(["dataset", "repeat"]).ngroups
        if n_done < len(s.OMITTED_PANELS) * self.repeats:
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
        if causes := [reason.splitlines()[0] for reason in self.missing.values() if reason]:
            print("What was missing, and why:", *dict.fromkeys(causes), sep="\n  ")
            print(
                "Run again once that is mended, or set MALR_MIRROR to a folder that holds the "
                "data.\n`malr fetch` lists the addresses, and where to put files by hand."
            )

    def lacks(self, prefix: str) -> bool:
        """Fetch the files that start with `prefix`, trying only once in a run."""
        if prefix not in self.missing:
            self.missing[prefix] = why_missing(prefix)
        if self.missing[prefix] and strict():
            raise DataUnavailable(self.missing[prefix])
        return bool(self.missing[prefix])

    def has(self, what: str, *needs: str) -> bool:
        """Whether the data for `what` is at hand. If it is not, the closing list says so."""
        if lacking := list(filter(self.lacks, needs)):
            self.not_recomputed.append(f"{what}: needs the {' and '.join(lacking)} data")
        return not lacking

    def can(self, what: str, *needs: str) -> bool:
        """Like `has`, for a caller who then computes `what`: it is listed as recomputed."""
        if possible := self.has(what, *needs):
            self.recomputed.append(what)
        return possible

    def uci_present(self, what: str, names: Sequence[str]) -> list[str]:
        bundled = [name for name in names if name in ("Iris", "Wine")]
        others = [name for name in names if name not in bundled]
        self.recomputed.append(f"{what} ({', '.join(bundled)})")
        return list(names) if self.can(f"{what} ({', '.join(others)})", "uci") else bundled

    def load(self, name: str) -> pd.DataFrame | None:
        """The newest sound version of a table, or None if there is no version."""
        paths = [folder / f"{name}.csv" for folder in dict.fromkeys([self.folder, *self.earlier])]
        paths = [path for path in paths if path.is_file()]
        for path in paths:
            try:
                table = results.load(name, path.parent)
            except ValueError as error:
                if path == paths[-1]:
                    raise
                logger.warning("Not used: %s", error)
                continue
            if path.parent != self.folder:
                self.stored_read.append(path)
            return table
        return None

    def with_earlier(
        self, fresh: pd.DataFrame, name: str, key: str, order: Iterable[str]
    ) -> pd.DataFrame:
        """For each value of `key`: the fresh rows, or else the stored ones."""
        order, computed = list(order), set(fresh.get(key, []))
        stored = None if computed.issuperset(order) else self.load(name)
        tables = [fresh if value in computed else stored for value in order]
        parts = [
            table[table[key] == value]
            for table, value in zip(tables, order, strict=True)
            if table is not None
        ]
        return pd.concat(parts, ignore_index=True) if parts else fresh
