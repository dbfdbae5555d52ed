"""Compute the paper's figures and tables from the data."""

import argparse
import warnings
from collections.abc import Callable

from malr_crowd.commands import fetch
from malr_crowd.commands.flags.paper import STEPS
from malr_crowd.commands.pipeline import claims, crowds, music, paper, reliability, simulations
from malr_crowd.commands.pipeline.run import Reproduction
from malr_crowd.commands.pipeline.staging import staging
from malr_utils import results
from malr_utils.experiments.settings import REPEATS

FUNCTIONS = {
    step.__name__: step
    for module in (paper, simulations, claims, crowds, reliability)
    for step in module.STEPS
}


def run(args: argparse.Namespace, before_publishing: Callable[..., None] | None = None) -> None:
    args.repeats = REPEATS if args.repeats is None else args.repeats
    if args.repeats < 1:
        raise ValueError(f"--repeats must be 1 or more, not {args.repeats}.")
    stored = results.results_dir()
    out = args.out or (stored if args.repeats == REPEATS else stored / "quick")
    steps = [step for step in STEPS if step in (args.only or STEPS)]
    source = args.gtzan or None
    if source is None and args.repeats != REPEATS:  # a quick look downloads no archive unasked
        source = music.STORED
    music.check_source(source)
    if source not in (None, music.STORED) and "table3" not in steps:
        warnings.warn("--gtzan has no effect without the step table3.", stacklevel=1)
    with staging(out) as folder:
        reproduction = Reproduction(folder, [out, stored], args.repeats, source)
        if not args.only:
            for group in fetch.GROUPS:  # in the order of need, should a host's limit be reached
                reproduction.lacks(group)
            if reproduction.keeps_supplement():
                steps.remove("supplement")
        reproduction.run({step: FUNCTIONS[step] for step in steps})
        if before_publishing:
            before_publishing(reproduction)
    reproduction.finish(out)
