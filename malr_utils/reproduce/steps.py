"""What makes each table and figure of the paper: what a step is, a few of them, and the table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from malr_utils.data.turk import find_authors_files, load_authors_lsa
from malr_utils.data.uci import BUNDLED, UCI_NAMES
from malr_utils.experiments import (
    audio,
    claims,
    paper,
    recipes,
    robustness,
    sensitivity,
    table3,
)
from malr_utils.experiments import settings as s
from malr_utils.experiments.simulation import references, run_grid, summarise
from malr_utils.features.recipe import PLAIN, Recipe
from malr_utils.files import sha256
from malr_utils.plots.claims import specification_figure, table3_figure
from malr_utils.plots.paper import simulation_figure, workers_figure
from malr_utils.reproduce import music
from malr_utils.reproduce.store import Skipped, Unfinished

Panels = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Step:
    """One call, `compute(*tables that it reads, **options that it takes)`, and the files it gives.

    Rows that share a `name` run together under `--only`. Neighbours that write the same table each
    give a part of it. If one of them cannot run, the stored table supplies its part.
    """

    name: str
    title: str
    compute: Callable[..., Any]  # returns a table or a figure for each file in `writes`
    writes: tuple[str, ...]  # a figure is saved as a PDF too
    _: KW_ONLY
    reads: tuple[str, ...] = ()  # tables of earlier rows: this run's, or else the stored ones
    needs: tuple[str, ...] = ()  # folders of the data registry, all of which must be at hand
    datasets: tuple[str, ...] = ()  # data sets, of which it runs on those at hand
    takes: tuple[str, ...] = ()  # "datasets", "checkpoints", "store", or a flag such as "repeats"
    keys: tuple[str, ...] = ("dataset",)  # the columns that tell its part of a table from others
    slow: bool = False  # then it runs only if asked for by name, or if its stored table is short
    float_format: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)  # these two are for the record
    seed: int | None = None

    @property
    def tables(self) -> list[str]:
        return [file.removesuffix(".csv") for file in self.writes if file.endswith(".csv")]

    @property
    def files(self) -> list[str]:
        pdfs = [file.replace(".png", ".pdf") for file in self.writes if file.endswith(".png")]
        return [*self.writes, *pdfs]

    def titles(self, datasets: Sequence[str]) -> dict[str, Sequence[str]]:
        """Its entries in the provenance. Each data set has one, since it can be rerun alone."""
        if len(self.datasets) > 1:
            return {f"{self.title} ({name})": [name] for name in datasets}
        return {self.title: datasets}

    def among(self, chosen: Collection[str]) -> list[str]:
        """Its data sets that `--datasets` leaves in: all of them, if none is chosen."""
        return [name for name in self.datasets if not chosen or name in chosen]

    def is_about(self, chosen: Collection[str]) -> bool:
        """Whether `--datasets` leaves it in. A step that only reads tables follows any change."""
        return bool(self.among(chosen) if self.datasets else not chosen or self.reads)

    def data_for(self, *datasets: str) -> list[str]:
        """The registry's folders that it needs in order to run on `datasets`."""
        folders = ["uci" if name in UCI_NAMES else name for name in datasets if name not in BUNDLED]
        return list(dict.fromkeys([*self.needs, *folders]))


def paper_block(dataset: str, features: str, recipe: Recipe = PLAIN) -> pd.DataFrame:
    """Table 3 on the paper's own kind of features."""
    return table3.table3_rows(dataset, features, table3.load_paper_features(dataset, recipe))


def authors_block(authors_lsa: str | None) -> pd.DataFrame:
    if not authors_lsa:
        raise Skipped("optional, for those who have the authors' files (AUTHORS_LSA=)")
    rows = table3.table3_rows("sentiment", "lsa_authors", load_authors_lsa(authors_lsa))
    rows.attrs["data"] = {
        path.name: sha256(path) for path in find_authors_files(authors_lsa).values()
    }
    return rows


def librosa_blocks(features: pd.DataFrame) -> pd.DataFrame:
    blocks = audio.music_blocks(features.set_index("item"))
    return pd.concat(table3.table3_rows("music", name, data) for name, data in blocks.items())


def kaggle_block() -> pd.DataFrame:
    return table3.table3_rows("music", "librosa_kaggle", audio.kaggle_music())


def simulate(
    panels: Panels, datasets: Sequence[str], repeats: int, checkpoints: Path
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each repeat's means on each panel, and the panels' two level lines."""
    panels = [panel for panel in panels if panel[0] in datasets]
    each_repeat = run_grid(panels, repeats, checkpoints)
    levels = references(datasets, repeats=repeats)
    levels.insert(1, "simulator", levels["dataset"].map(dict(panels)))
    return each_repeat, levels


def draw_panels(
    simulator: str, means: pd.DataFrame, each_repeat: pd.DataFrame, levels: pd.DataFrame
) -> Figure:
    if simulator not in set(means["simulator"]):
        raise Skipped("none of its data sets has been run")
    return simulation_figure(means, each_repeat, simulator, levels)


def draw_specifications(table: pd.DataFrame) -> Figure:
    as_in_table3 = [*map(robustness.name, robustness.AS_IN_TABLE_3.values())]
    return specification_figure(robustness.leads(table), robustness.shifts(table), as_in_table3)


def verdicts(*inputs: pd.DataFrame) -> pd.DataFrame:
    """The verdicts. A table cut at a line's end still parses, and would quietly change them."""
    tables = dict(zip(claims.INPUTS, inputs, strict=True))
    if short := [name for name, table in tables.items() if not _is_whole(name, table)]:
        raise Unfinished(
            f"{short[0]}.csv lacks rows, so it is damaged or unfinished. "
            "Restore it, or compute it again."
        )
    return claims.claims_table(tables)


def _is_whole(name: str, table: pd.DataFrame) -> bool:
    if name == "table3":
        rows = table[table["features"].isin(s.HEADLINE_FEATURES)]
        return len(rows) == len(s.HEADLINE_FEATURES) * len(s.TURK_METHODS)
    if name in ("sensitivity_turk", "table3_wins"):
        return _is_grid(table, len(table3.FEATURES), ["variant", "metric", "method"])
    if name == "cross_validation_folds":
        return _is_grid(table, len(table3.FEATURES), ["fold", "method"])
    if name.endswith("_repeats"):
        return _is_grid(table, len(s.PANELS), ["p_label", "method"])
    return True


def _is_grid(table: pd.DataFrame, n_datasets: int, keys: list[str]) -> bool:
    """Whether each data set has every combination of `keys`, equally often.

    Data sets may differ in their number of repeats, after a quick run that lacked some data.
    """
    sizes = table.groupby(["dataset", *keys]).size()
    is_even = (sizes.groupby("dataset").nunique() == 1).all()
    return is_even and len(sizes) == n_datasets * table[keys].nunique().prod()


CROWDS = ("sentiment", "music")
SHOWN, OMITTED = tuple(dict(s.PANELS)), tuple(dict(s.OMITTED_PANELS))
GRID = asdict(s.SIMULATION) | {"folds": s.FOLDS, "p_label": s.P_LABEL, "noise": s.PAPER_NOISE}
ON_PLAIN = asdict(s.TURK) | {"recipe": asdict(PLAIN)}
ON_RECOVERED = asdict(s.TURK) | {"recipe": asdict(s.RECOVERED)}
SIMULATED = ("simulation", "simulation_repeats", "simulation_references")
SUPPLEMENT = ("supplement", "supplement_repeats", "supplement_references")

# A block of Table 3: the methods on one data set with one kind of features.
Table3 = partial(
    Step, "table3", writes=("table3.csv",), keys=("features",), settings=asdict(s.TURK)
)

# fmt: off
EVIDENCE = (
    Step("table1", "Table 1", paper.table1, writes=("table1.csv",),
         datasets=UCI_NAMES, takes=("datasets",)),

    Step("table2", "The Turk workers", paper.workers, writes=("workers.csv",), needs=CROWDS),
    Step("table2", "Table 2", paper.table2, writes=("table2.csv",), reads=("workers",)),
    Step("table2", "Figure 5", workers_figure, writes=("figure5.png",), reads=("workers",)),

    Step("table3", "The librosa features", music.librosa_features, writes=("librosa_features.csv",),
         datasets=("music",), takes=("gtzan", "store"), float_format=music.FLOAT_FORMAT),
    Table3("Table 3, sentiment (lsa_authors)", authors_block, takes=("authors_lsa",)),
    Table3("Table 3, sentiment (lsa_recovered)",
           partial(paper_block, "sentiment", "lsa_recovered", s.RECOVERED),
           datasets=("sentiment",), settings=ON_RECOVERED),
    Table3("Table 3, sentiment (lsa)", partial(paper_block, "sentiment", "lsa"),
           datasets=("sentiment",), settings=ON_PLAIN),
    Table3("Table 3, music (marsyas)", partial(paper_block, "music", "marsyas"),
           datasets=("music",)),
    Table3(f"Table 3, music ({', '.join(audio.BLOCKS)})", librosa_blocks,
           datasets=("music",), reads=("librosa_features",)),
    Table3("Table 3, music (librosa_kaggle)", kaggle_block,
           datasets=("music",), needs=("gtzan/features",)),
    Step("table3", "Table 3's chart", table3_figure, writes=("table3.png",), reads=("table3",)),

    Step("simulation", "Figures 3 and 4", partial(simulate, s.PANELS),
         writes=("simulation_repeats.csv", "simulation_references.csv"),
         datasets=SHOWN, takes=("datasets", "repeats", "checkpoints"), settings=GRID, seed=s.SEED),
    Step("simulation", "The figures' means", summarise,
         writes=("simulation.csv",), reads=("simulation_repeats",)),
    Step("simulation", "Figure 3", partial(draw_panels, s.FLIPS),
         writes=("figure3.png",), reads=SIMULATED),
    Step("simulation", "Figure 4", partial(draw_panels, s.NOISE),
         writes=("figure4.png",), reads=SIMULATED),

    Step("supplement", "The omitted panels", partial(simulate, s.OMITTED_PANELS),
         writes=("supplement_repeats.csv", "supplement_references.csv"), slow=True,
         datasets=OMITTED, takes=("datasets", "repeats", "checkpoints"),
         settings=GRID, seed=s.SEED),
    Step("supplement", "The omitted panels' means", summarise,
         writes=("supplement.csv",), reads=("supplement_repeats",)),
    Step("supplement", "The omitted panels, label flips", partial(draw_panels, s.FLIPS),
         writes=("supplement_label_flips.png",), reads=SUPPLEMENT),
    Step("supplement", "The omitted panels, model noise", partial(draw_panels, s.NOISE),
         writes=("supplement_model_noise.png",), reads=SUPPLEMENT),

    Step("sensitivity", "Sensitivity on the Turk data", sensitivity.turk_sensitivity,
         writes=("sensitivity_turk.csv",),
         datasets=CROWDS, takes=("datasets", "checkpoints"), settings=ON_PLAIN),
    Step("sensitivity", "Table 3's wins and losses", sensitivity.table3_wins,
         writes=("table3_wins.csv",), datasets=CROWDS, takes=("datasets",), settings=ON_RECOVERED),
    Step("sensitivity", "Sensitivity of the simulations", sensitivity.simulation_sensitivity,
         writes=("sensitivity_simulation.csv",), datasets=SHOWN, takes=("datasets", "checkpoints"),
         settings=GRID | {"p_label": [sensitivity.SCARCE], "repeats": sensitivity.REPEATS},
         seed=s.SEED),
    Step("sensitivity", "Raykar from other starts", sensitivity.raykar_starts,
         writes=("raykar_start.csv",), needs=("uci",), settings=asdict(s.SIMULATION), seed=s.SEED),

    Step("cross_validation", "Cross-validation on the Turk data", robustness.cross_validate,
         writes=("cross_validation_folds.csv",), datasets=CROWDS, takes=("datasets", "checkpoints"),
         settings=ON_RECOVERED | {"folds": s.FOLDS, "repeats": robustness.FOLD_REPEATS},
         seed=s.SEED),
    Step("cross_validation", "The cross-validation's means", robustness.fold_means,
         writes=("cross_validation.csv",), reads=("cross_validation_folds",)),

    Step("recipes", "The search for the authors' text recipe", recipes.search_and_check,
         writes=("recipes.csv", "recipes_left_out.csv"), needs=("sentiment",), keys=(), slow=True),

    Step("robustness", "Table 3 under every specification", robustness.robustness,
         writes=("robustness.csv",), datasets=CROWDS, takes=("datasets", "checkpoints"), slow=True,
         settings=asdict(s.TURK), seed=s.SEED),
    Step("robustness", "The specification curve", draw_specifications,
         writes=("robustness.png",), reads=("robustness",)),

    Step("audio", "Agreement of librosa with Marsyas", audio.audio_agreement,
         writes=("audio_agreement.csv",), needs=("music", "gtzan/genres")),
)
VERDICTS = Step("claims", "The verdicts", verdicts, writes=("claims.csv",),
                reads=claims.INPUTS)
# fmt: on

STEPS = (*EVIDENCE, VERDICTS)
