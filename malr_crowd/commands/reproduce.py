"""Compute the paper's figures and tables from the data."""

import argparse
from collections.abc import Callable

from malr_crowd.commands.flags.paper import STEPS
from malr_crowd.commands.pipeline import claims, crowds, paper, simulations
from malr_crowd.commands.pipeline.run import Reproduction
from malr_utils import results
from malr_utils.experiments.settings import REPEATS

FUNCTIONS = {
    step.__name__: step for module in (paper, simulations, claims, crowds) for step in module.STEPS
}


def run(args: argparse.Namespace, before_publishing: Callable[..., None] | None = None) -> None:
    args.repeats = REPEATS if args.repeats is None else args.repeats
    if args.repeats < 1:
        raise ValueError(f"--repeats must be 1 or more, not {args.repeats}.")
    stored = results.results_dir()
    out = args.out or (stored if args.repeats == REPEATS else stored / "quick")
    with results.staging(out) as folder:
        reproduction = Reproduction(folder, [out, stored], args.repeats, args.gtzan)
        steps = [step for step in STEPS if step in (args.only or STEPS) and step in FUNCTIONS]
        if not args.only and reproduction.keeps_supplement():
            steps.remove("supplement")
        reproduction.run({step: FUNCTIONS[step] for step in steps})
        if before_publishing:
            before_publishing(reproduction)
    reproduction.finish(out)
