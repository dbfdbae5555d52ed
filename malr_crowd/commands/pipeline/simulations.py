"""Figures 3 and 4, and the panels that the paper left out."""

from malr_crowd.commands.pipeline.run import Reproduction
from malr_utils import results
from malr_utils.experiments import settings as s
from malr_utils.experiments import (
    simulation as simulation_experiments,
)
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
    fresh = simulation_experiments.run_grid(panels, run.repeats, run.checkpoints[-1]).round(
        results.DIGITS
    )
    repeats = run.with_earlier(fresh, f"{name}_repeats", "dataset", names)
    summary = simulation_experiments.summarise(repeats)
    results.save(repeats, f"{name}_repeats", run.folder)
    results.save(summary, name, run.folder)
    for simulator, figure in zip((s.FLIPS, s.NOISE), figures, strict=True):
        if simulator in set(summary["simulator"]):
            results.save_figure(simulation_figure(summary, repeats, simulator), figure, run.folder)


STEPS = (simulation, supplement)
