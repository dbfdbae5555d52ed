"""How much the results depend on what the paper leaves unsaid: one change at a time."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from malr_utils.answers import Answers
from malr_utils.data.turk import TurkData
from malr_utils.experiments import settings as s
from malr_utils.experiments.parallel import run_tasks
from malr_utils.experiments.simulation import compare_simulated, load_numbers, run_grid
from malr_utils.experiments.table3 import load_paper_features, right_answers
from malr_utils.models.raykar import Raykar
from malr_utils.models.voting import majority_vote

BASELINE = "as replicated"
RIVALS = ("MVsoft", "MVhard", "Raykar (w/prior)")
MALR_READINGS = (s.PRINTED, s.AUTHORS, s.EXACT_EM)
SCARCE, REPEATS = 0.2, 3  # the simulations are varied where answers are scarce
# Annealing's items of each class. Both samples have 214, and leave out its class of eight.
SAMPLES = {"lopsided sample": (165, 9, 0, 16, 24), "even sample": (60, 34, 0, 60, 60)}


def variants(base: s.Settings) -> dict[str, s.Settings]:
    scaling = "unscaled" if base.standardise else "standardised"
    weights = "all weights free" if base.last_class_is_reference else "last class fixed"
    return {
        BASELINE: base,
        "stronger penalty (σ = 0.5)": replace(base, prior_sd=0.5),
        "weaker penalty (σ = 8)": replace(base, prior_sd=8.0),
        scaling: replace(base, standardise=not base.standardise),
        "40 rounds of EM": replace(base, rounds=40),
        "ties split": replace(base, ties="split"),
        "one row per item": replace(base, rows="item"),
        weights: replace(base, last_class_is_reference=not base.last_class_is_reference),
    }


def turk_variant(dataset: str, data: TurkData, variant: str) -> pd.DataFrame:
    """Each method's accuracies, and the items that it alone, or a rival alone, gets right."""
    methods = *RIVALS, *MALR_READINGS, s.GOLD
    parts = right_answers(dataset, data, methods, variants(s.TURK)[variant])
    tables = {}
    for part in "train", "test":
        right = parts[part]
        table = pd.DataFrame({"accuracy": 100 * right.mean(), "n_items": len(right)})
        for rival in RIVALS:
            table[f"wins over {rival}"] = right[~right[rival]].sum()
            table[f"losses to {rival}"] = (~right[right[rival]]).sum()
        tables[dataset, variant, f"{part}_acc"] = table
    return pd.concat(tables, names=["dataset", "variant", "metric", "method"]).reset_index()


def turk_sensitivity(datasets: Iterable[str], checkpoints: Path | None = None) -> pd.DataFrame:
    data = {name: load_paper_features(name) for name in datasets}
    tasks = [(name, data[name], variant) for name, variant in product(data, variants(s.TURK))]
    return pd.concat(run_tasks(turk_variant, tasks, "Variants on the Turk data", checkpoints))


def table3_wins(datasets: Iterable[str] = ("sentiment", "music")) -> pd.DataFrame:
    """`turk_variant` with no change, on the features that lead Table 3."""
    tasks = [(name, load_paper_features(name, s.RECOVERED), BASELINE) for name in datasets]
    return pd.concat(turk_variant(*task) for task in tasks)


def simulation_sensitivity(
    datasets: Iterable[str], checkpoints: Path | None = None, n_jobs: int = -1
) -> pd.DataFrame:
    """Mean test accuracy by variant and method, on these data sets' panels of Figures 3 and 4."""
    methods, tables = (*s.SIMULATION_METHODS, s.EXACT_EM), []
    panels = {dataset: dict(s.PANELS)[dataset] for dataset in datasets}
    for variant, settings in variants(s.SIMULATION).items():
        runs = run_grid(panels.items(), REPEATS, checkpoints, n_jobs, [SCARCE], methods, settings)
        tables.append(runs.assign(variant=variant))
    table = pd.concat(tables).set_index("dataset").loc[list(panels)]
    means = table.groupby(["dataset", "simulator", "variant", "method"], sort=False)["test_acc"]
    return means.mean().dropna().reset_index()


class RaykarFromVote(Raykar):
    """The `Raykar` of Figures 3 and 4, from another start.

    `start` is "shares" of the vote, or "hard", where the winners take all. With `ties="first"`, a
    tied item starts in the earliest of its winners.
    """

    def __init__(self, start: str = "shares", ties: str = "split") -> None:
        super().__init__(smoothing=0, max_iter=s.SIMULATION.rounds, tol=0)
        self.start, self.ties = start, ties

    def _first_posterior(self, answers: Answers) -> np.ndarray:
        winners = majority_vote(answers, self.ties)
        if self.start == "hard":
            return winners
        is_settled_tie = (winners != majority_vote(answers, "split")).any(axis=1, keepdims=True)
        return np.where(is_settled_tie, winners, super()._first_posterior(answers))


def raykar_starts() -> pd.DataFrame:
    """Why does Raykar's model trail the vote on Annealing? Mean test accuracy under label flips,
    on the first repeats of Figure 3's crowds and folds.
    """
    methods: dict[str, Raykar | str] = {"MVsoft": "MVsoft", s.AUTHORS: s.AUTHORS}
    for start, name in {"shares": "shares", "hard": "a hard vote"}.items():
        for ties in "split", "first":
            methods[f"Raykar from {name}, ties {ties}"] = RaykarFromVote(start, ties)
    methods["Raykar, 20 rounds"] = Raykar(smoothing=0, max_iter=20, tol=0)
    methods["Raykar (w/prior)"] = "Raykar (w/prior)"
    methods["Raykar, one number an annotator"] = s.ONE_NUMBER

    X, y = load_numbers("Annealing")
    order, samples = np.random.default_rng(0).permutation(len(y)), {}
    for name, sizes in SAMPLES.items():
        rows = np.concatenate([order[y[order] == k][:size] for k, size in enumerate(sizes)])
        samples[name] = X[rows], y[rows]
    compare = partial(compare_simulated, p_labels=[SCARCE, 1], repeats=REPEATS)
    table = pd.concat([compare(methods, "Annealing"), compare(["MVsoft", "Raykar"], samples)])
    return table.query("metric == 'test_acc'")[["dataset", "method", "p_label", "mean"]]
