"""Run rows of the table of steps. Nothing here knows any particular step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from malr_utils import cache, results
from malr_utils.data.registry import REGISTRY, DataUnavailable
from malr_utils.files import data_dir, sha256
from malr_utils.reproduce.steps import Step
from malr_utils.reproduce.store import Skipped, Store, Unfinished


@dataclass
class Run:
    store: Store
    options: Mapping[str, Any]  # from the command line
    missing: Mapping[str, DataUnavailable]  # the registry's folders that could not be had
    recomputed: list[str] = field(default_factory=list)
    not_recomputed: list[str] = field(default_factory=list)
    fresh: set[str] = field(default_factory=set)  # the tables to which this run has given rows
    records: dict[str, dict] = field(default_factory=dict)  # the provenance, by title

    def run(self, steps: Sequence[Step]) -> None:
        # Read now, so that a damaged file costs no work.
        earlier = {folder: self.store.records(folder) for folder in self.store.folders()}
        names = list(dict.fromkeys(step.name for step in steps))
        for name, rows in groupby(steps, lambda step: step.name):
            print(f"[{names.index(name) + 1}/{len(names)}] {name}", flush=True)
            for _, writers in groupby(rows, lambda step: step.writes):
                self._make(list(writers))
        records = earlier[self.store.out].copy()
        for step in steps:  # rows that were kept from a stored table keep their stored records
            for folder in filter(None, map(self.store.kept.get, step.tables)):
                for title in step.titles(step.datasets):
                    records.pop(title, None)
                    if title in earlier[folder]:
                        records[title] = earlier[folder][title]
        if records or self.records:
            self.store.save_records(records | self.records)

    def checkpoints(self, step: Step) -> Path:
        return data_dir() / "checkpoints" / f"{step.name}-{self.options['repeats']}"

    def _make(self, writers: list[Step]) -> None:
        """Run the rows that write the same files, and save those files."""
        parts, is_whole, keep_from = [], True, None
        for step in writers:
            datasets = self._datasets_to_run(step)
            if datasets is None:
                is_whole = False
                continue
            try:
                parts.append(self._compute(step, datasets))
                is_whole &= len(datasets) == len(step.datasets)
            except Skipped as reason:
                self.not_recomputed.append(f"{step.title}: {reason}")
                is_whole, keep_from = False, reason.keep_from
        if parts:
            self._save(writers[0], parts, is_whole)
        elif not writers[0].reads:  # the run's folder should hold the tables behind its figures
            for name in writers[0].tables:
                self.store.keep(name, keep_from)

    def _save(self, step: Step, parts: list[tuple], is_whole: bool) -> None:
        for file, pieces in zip(step.writes, zip(*parts, strict=True), strict=True):
            name = Path(file).stem
            if file.endswith(".csv"):
                table = pd.concat(pieces)
                table = table if is_whole else self.store.completed(name, table, step.keys)
                results.save(table, name, self.store.staged, step.float_format)
            else:
                results.save_figure(pieces[0], name, self.store.staged)

    def _datasets_to_run(self, step: Step) -> list[str] | None:
        """Those that are asked for and at hand. None, with a note of why, if it cannot run."""
        if not step.is_about(chosen := self.options["datasets"]):
            return None
        asked = step.among(chosen)
        present = [name for name in asked if self.missing.keys().isdisjoint(step.data_for(name))]
        if lacking := [folder for folder in step.data_for(*asked) if folder in self.missing]:
            title = _titled(step, [name for name in asked if name not in present])
            self.not_recomputed.append(f"{title}: needs the {' and '.join(lacking)} data")
        return None if lacking and not present else present

    def _compute(self, step: Step, datasets: list[str]) -> tuple:
        found = {name: newest for name in step.reads if (newest := self.store.find(name))}
        if absent := [f"{name}.csv" for name in step.reads if name not in found]:
            raise Skipped(f"needs {', '.join(absent)}")
        own = {"datasets": datasets, "checkpoints": self.checkpoints(step), "store": self.store}
        options = {name: {**self.options, **own}[name] for name in step.takes}
        try:
            outputs = step.compute(*(table for _, table in found.values()), **options)
        except Unfinished as error:
            if self.missing:
                raise Skipped(str(error)) from error
            raise
        outputs = outputs if len(step.writes) > 1 else (outputs,)
        read = [folder / f"{name}.csv" for name, (folder, _) in found.items()]
        for title, part in step.titles(datasets).items():
            self.records[title] = _provenance(step, part, read, options, outputs[0])
        title = _titled(step, datasets)
        if stored := [f"{name}.csv" for name in step.reads if name not in self.fresh]:
            self.recomputed.append(f"{title}, from the stored {', '.join(stored)}")
        else:
            self.recomputed.append(title)
            self.fresh.update(step.tables)
        return outputs


def _titled(step: Step, datasets: Sequence[str]) -> str:
    return f"{step.title} ({', '.join(datasets)})" if len(step.datasets) > 1 else step.title


def _provenance(
    step: Step, datasets: Sequence[str], read: list[Path], options: dict[str, Any], output: object
) -> dict[str, Any]:
    """A step that reads the user's own files gives their checksums in its table's attrs["data"]."""
    settings = dict(step.settings)
    if "repeats" in options:  # the other options name folders, for which checksums stand
        settings["repeats"] = options["repeats"]
    folders = tuple(step.data_for(*datasets))
    data = {name: file.sha256 for name, file in REGISTRY.items() if name.startswith(folders)}
    return {
        "step": step.name,
        "writes": step.writes,
        "reads": {path.name: sha256(path) for path in read},
        "version": version("malr-utils"),
        "settings": settings,
        "seed": step.seed,
        "data_sha256": data | getattr(output, "attrs", {}).get("data", {}),
        "libraries": {name: version(name) for name in (*cache.LIBRARIES, "matplotlib")},
    }
