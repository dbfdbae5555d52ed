"""Figures 3 and 4, and the panels that the paper left out."""

from malr_crowd.commands.pipeline.run import Reproduction
from malr_utils import results
from malr_utils.experiments import settings as s
from malr_utils.experiments.simulation import references, run_grid, summarise
from malr_utils.plots.paper import simulation_figure


def simulation(run: Reproduction) -> None:
    _simulate(run, "simulation", "Figures 3 and 4", s.PANELS, ["figure3", "figure4"])


def supplement(run: Reproduction) -> None:
    figures = ["supplement_label_flips", "supplement_model_noise"]
    _simulate(run, "supplement", "The omitted panels", s.OMITTED_PANELS, figures)


def _simulate(
    run: Reproduction, name: str, title: str, panels: list[tuple[str, str]], figures: list[str]
) -> None:
    names = [dataset for dataset, _ in panels]
    present = run.uci_present(title, names)
    panels = [panel for panel in panels if panel[0] in present]
    fresh = run_grid(panels, run.repeats, run.checkpoints[-1]).round(results.DIGITS)
    repeats = run.with_earlier(fresh, f"{name}_repeats", "dataset", names)
    summary = summarise(repeats)
    levels = references(present, repeats=run.repeats).round(results.DIGITS)
    levels.insert(1, "simulator", levels["dataset"].map(dict(panels)))
    levels = run.with_earlier(levels, f"{name}_references", "dataset", names)
    results.save(levels, f"{name}_references", run.folder)
    results.save(repeats, f"{name}_repeats", run.folder)
    results.save(summary, name, run.folder)
    for simulator, figure in zip((s.FLIPS, s.NOISE), figures, strict=True):
        if simulator in set(summary["simulator"]):
            drawn = simulation_figure(summary, repeats, simulator, levels)
            results.save_figure(drawn, figure, run.folder)


STEPS = (simulation, supplement)
