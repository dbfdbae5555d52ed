"""Compute the paper's figures and tables from the data."""

import argparse
from collections.abc import Callable
from pathlib import Path

from malr_utils import results
from malr_utils.experiments.settings import REPEATS

STEPS = (
    *("table1", "table2", "table3", "simulation", "supplement"),
    *("sensitivity", "audio", "crowd", "sequences", "claims"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="default: results, or results/quick with --repeats")
    add(
        "--repeats",
        type=int,
        default=REPEATS,
        metavar="N",
        help="of the simulations (the paper: %(default)s)",
    )
    add(
        "--gtzan",
        metavar="full|FOLDER",
        help="add Table 3 rows from the audio: the 1.2 GB archive, or your copy",
    )
    add("--only", nargs="+", choices=STEPS, metavar="STEP", help=f"any of: {', '.join(STEPS)}")


def run(args: argparse.Namespace, before_publishing: Callable[..., None] | None = None) -> None:
    from malr_utils.reproduce import Reproduction  # it loads matplotlib, which `malr fit` can skip

    if args.repeats < 1:
        raise ValueError(f"--repeats must be 1 or more, not {args.repeats}.")
    stored = results.results_dir()
    out = args.out or (stored if args.repeats == REPEATS else stored / "quick")
    with results.staging(out) as folder:
        reproduction = Reproduction(folder, [out, stored], args.repeats, args.gtzan)
        steps = [step for step in STEPS if step in (args.only or STEPS)]
        if not args.only and reproduction.keeps_supplement():
            steps.remove("supplement")
        reproduction.run(steps)
        if before_publishing:
            before_publishing(reproduction)
    reproduction.finish(out)
