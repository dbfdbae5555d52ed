"""The one pipeline from the data to every table and figure in `results/`."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from malr_utils import results
from malr_utils.data.registry import DataUnavailable, strict, why_missing
from malr_utils.data.turk import TurkData
from malr_utils.data.uci import UCI_NAMES
from malr_utils.experiments import (
    audio,
    crowd,
    describe,
    sensitivity,
    sequences,
    simulation,
    table3,
    verdicts,
)
from malr_utils.experiments import settings as s
from malr_utils.files import data_dir
from malr_utils.plots.claims import table3_figure
from malr_utils.plots.paper import simulation_figure, workers_figure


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

    def run(self, steps: Sequence[str]) -> None:
        """Each step is the name of a method below."""
        if self.gtzan:
            audio.check_source(self.gtzan)
        for number, step in enumerate(steps, start=1):
            print(f"[{number}/{len(steps)}] {step}", flush=True)
            self.checkpoints.append(data_dir() / "checkpoints" / f"{step}-{self.repeats}")
            getattr(self, step)()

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

    def table1(self) -> None:
        present = self._uci_present("Table 1", UCI_NAMES)
        table = self._with_earlier(describe.table1(present), "table1", "dataset", UCI_NAMES)
        results.save(table, "table1", self.folder)

    def table2(self) -> None:
        if self._can("Table 2 and Figure 5", "sentiment", "music"):
            results.save(describe.workers(), "workers", self.folder)
        if (workers := self.load("workers")) is not None:
            results.save(workers, "workers", self.folder)
            results.save(describe.table2(workers), "table2", self.folder)
            results.save_figure(workers_figure(workers), "figure5", self.folder)

    def table3(self) -> None:
        columns: dict[str, tuple[str, Callable[[], TurkData], list[str]]] = {
            "lsa": ("sentiment", partial(table3.load_paper_features, "sentiment"), []),
            "marsyas": ("music", partial(table3.load_paper_features, "music"), []),
            "librosa_kaggle": ("music", audio.kaggle_music, ["gtzan/features"]),
        }
        if self.gtzan:
            columns["librosa"] = "music", partial(audio.librosa_music, self.gtzan), []
        elif (stored := self.load("table3")) is not None and "librosa" in set(
            stored.get("features", [])
        ):
            self.not_recomputed.append("Table 3, music (librosa): needs GTZAN= or --gtzan")
        fresh = [
            table3.table3_rows(dataset, features, load())
            for features, (dataset, load, needs) in columns.items()
            if self._can(f"Table 3, {dataset} ({features})", dataset, *needs)
        ]
        table = self._with_earlier(
            pd.concat(fresh or [pd.DataFrame()]), "table3", "features", {**columns, "librosa": None}
        )
        if len(table):
            results.save(table, "table3", self.folder)
            results.save_figure(table3_figure(self.load("table3")), "table3", self.folder)

    def simulation(self) -> None:
        self._simulate("simulation", "Figures 3 and 4", s.PANELS, ["figure3", "figure4"])

    def supplement(self) -> None:
        figures = ["supplement_label_flips", "supplement_model_noise"]
        self._simulate("supplement", "The omitted panels", s.OMITTED_PANELS, figures)

    def sensitivity(self) -> None:
        if self._can("Sensitivity on the Turk data", "sentiment", "music"):
            tables = [
                sensitivity.turk_sensitivity(name, self.checkpoints[-1]) for name in s.CLASS_ORDER
            ]
            results.save(pd.concat(tables), "sensitivity_turk", self.folder)
        names = [name for name, _ in s.PANELS]
        present = self._uci_present("Sensitivity of the simulations", names)
        panels = [panel for panel in s.PANELS if panel[0] in present]
        table = sensitivity.simulation_sensitivity(panels, self.checkpoints[-1])
        name = "sensitivity_simulation"
        results.save(self._with_earlier(table, name, "dataset", names), name, self.folder)

    def audio(self) -> None:
        if self._can("Agreement of librosa with Marsyas", "music", "gtzan/genres"):
            results.save(audio.audio_agreement(), "audio_agreement", self.folder)

    def crowd(self) -> None:
        if self._can("CrowdClassifier on real crowds", "sentiment", "music", "crowd"):
            results.save(crowd.real_crowds(), "crowd_real", self.folder)
        results.save(crowd.simulated_crowds(), "crowd_simulated", self.folder)
        self.recomputed.append("CrowdClassifier on simulated crowds")

    def sequences(self) -> None:
        if self._can("Sequence labelling", "ner_mturk"):
            results.save(sequences.sequence_table(), "sequences", self.folder)

    def claims(self) -> None:
        tables = {name: self.load(name) for name in verdicts.INPUTS}
        if absent := [f"{name}.csv" for name, table in tables.items() if table is None]:
            self.not_recomputed.append(f"The verdicts: they need {', '.join(absent)}")
        else:
            results.save(verdicts.claims_table(tables), "claims", self.folder)
            self.recomputed.append("The verdicts, from the tables as they now stand")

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

    def _simulate(
        self, name: str, title: str, panels: list[tuple[str, str]], figures: list[str]
    ) -> None:
        names = [dataset for dataset, _ in panels]
        present = self._uci_present(title, names)
        panels = [panel for panel in panels if panel[0] in present]
        fresh = simulation.run_grid(panels, self.repeats, self.checkpoints[-1]).round(
            results.DIGITS
        )
        repeats = self._with_earlier(fresh, f"{name}_repeats", "dataset", names)
        summary = simulation.summarise(repeats)
        results.save(repeats, f"{name}_repeats", self.folder)
        results.save(summary, name, self.folder)
        for simulator, figure in zip((s.FLIPS, s.NOISE), figures, strict=True):
            if simulator in set(summary["simulator"]):
                results.save_figure(
                    simulation_figure(summary, repeats, simulator), figure, self.folder
                )

    def _can(self, what: str, *needs: str) -> bool:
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

    def _uci_present(self, what: str, names: Sequence[str]) -> list[str]:
        bundled = [name for name in names if name in ("Iris", "Wine")]
        others = [name for name in names if name not in bundled]
        self.recomputed.append(f"{what} ({', '.join(bundled)})")
        return list(names) if self._can(f"{what} ({', '.join(others)})", "uci") else bundled

    def load(self, name: str) -> pd.DataFrame | None:
        """The newest version of a table, or None."""
        folders = (
            folder for folder in [self.folder, *self.earlier] if (folder / f"{name}.csv").is_file()
        )
        return next((results.load(name, folder) for folder in folders), None)

    def _with_earlier(
        self, fresh: pd.DataFrame, name: str, key: str, order: Iterable[str]
    ) -> pd.DataFrame:
        """For each value of `key`: the fresh rows, or else the stored ones."""
        tables = [table for table in (fresh, self.load(name)) if table is not None and key in table]
        parts = []
        for value in order:
            parts += [rows for table in tables if len(rows := table[table[key] == value])][:1]
        return pd.concat(parts, ignore_index=True) if parts else fresh
