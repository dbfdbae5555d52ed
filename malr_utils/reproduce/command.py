"""One run from the command line: choose the steps, fetch their data, run them, publish."""

import argparse
import shutil
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from malr_utils import results
from malr_utils.data.registry import DataUnavailable, find_missing, strict
from malr_utils.data.turk import find_authors_files
from malr_utils.experiments.settings import REPEATS
from malr_utils.files import checkout
from malr_utils.outputs import Outputs
from malr_utils.reproduce import music
from malr_utils.reproduce.runner import Run
from malr_utils.reproduce.steps import Step
from malr_utils.reproduce.store import PROVENANCE, Store

CHECKSUMS = ".malr-reproduce.sha256"


def add_flags(parser: argparse.ArgumentParser, steps: Sequence[Step]) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="default: results, or results/quick with --repeats")
    add("--force", action="store_true", help="replace files in DIR that are not as a run left them")
    names = list(dict.fromkeys(step.name for step in steps))
    add("--only", nargs="+", choices=names, metavar="STEP", help=f"any of: {', '.join(names)}")
    add(
        "--datasets",
        "--dataset",
        nargs="+",
        metavar="NAME",
        help="recompute only these data sets' rows and panels, such as Iris; the rest stay",
    )
    add("--repeats", type=int, metavar="N", help="of the simulations (the paper: 30)")
    add(
        "--gtzan",
        metavar="full|stored|FOLDER",
        help="the source of Table 3's librosa features: the full archive, the stored table, or "
        "your copy of the audio. Default: the archive if it can be had, else stored; with "
        "--repeats, stored",
    )
    add(
        "--authors-lsa",
        metavar="FOLDER",
        help="the authors' unpacked archive, if you have it: Table 3 gains their text features",
    )


def reproduce(
    steps: Sequence[Step],
    args: argparse.Namespace,
    before_publishing: Callable[[Run], None] | None = None,
) -> None:
    """Nothing in the folder of results changes unless all of it succeeds."""
    steps = [step for step in steps if not args.only or step.name in args.only]
    options = _options(args, steps)
    usual = results.results_dir()
    out = args.out or (usual if options["repeats"] == REPEATS else usual / "quick")
    names = [PROVENANCE, *(file for step in steps for file in step.files)]
    root = checkout()  # its results/ is ours to replace, and git keeps the earlier ones
    is_ours = root is not None and out.resolve() in (root / "results", root / "results/quick")
    outputs = Outputs(out, names, CHECKSUMS, args.force or is_ours, adds_to_earlier=True)
    with outputs.publish() as staged:
        store = Store(staged, out)
        kept = [] if args.only else [step for step in steps if _is_kept(step, store, options)]
        steps = [step for step in steps if step not in kept]
        run = Run(store, options, _fetch(steps, options["datasets"]))
        run.run(steps)
        for step in kept:
            advice = f"`make supplement` or `--only {step.name}`"
            run.not_recomputed.append(f"{step.title}: {advice}")
        if before_publishing:
            before_publishing(run)
    for step in steps:  # so that the next run computes afresh
        shutil.rmtree(run.checkpoints(step), ignore_errors=True)
    _report(run)


def _options(args: argparse.Namespace, steps: Sequence[Step]) -> dict[str, Any]:
    """The flags, checked before any work is done, and with their defaults."""
    repeats = REPEATS if args.repeats is None else args.repeats
    if repeats < 1:
        raise ValueError(f"--repeats must be 1 or more, not {repeats}.")
    known = {name.lower(): name for step in steps for name in step.datasets}
    if unknown := [name for name in args.datasets or [] if name.lower() not in known]:
        choices = f"Choose from {', '.join(known.values())}." if known else "Leave out --datasets."
        raise ValueError(f"These steps cannot run on {', '.join(unknown)} alone. {choices}")
    datasets = [known[name.lower()] for name in args.datasets or []]
    music.check_source(args.gtzan)
    if args.authors_lsa:
        find_authors_files(args.authors_lsa)
    taken = {name for step in steps if step.is_about(datasets) for name in step.takes}
    for name in "gtzan", "authors_lsa":
        if getattr(args, name) not in (None, "", music.STORED) and name not in taken:
            warnings.warn(f"--{name.replace('_', '-')} has no effect on these steps.", stacklevel=1)
    return {
        "repeats": repeats,
        "datasets": datasets,
        # A quick look downloads no archive unasked.
        "gtzan": args.gtzan or (None if repeats == REPEATS else music.STORED),
        "authors_lsa": args.authors_lsa,
    }


def _is_kept(step: Step, store: Store, options: dict[str, Any]) -> bool:
    """Whether a slow step's stored table has all its data sets, each with enough repeats."""
    if not step.slow or not (found := store.find(step.tables[0])):
        return False
    folder, table = found
    results.check_columns(table, step.keys, folder / step.writes[0])
    if "repeats" in step.takes:
        table = table[table["repeat"] == options["repeats"] - 1]
    return set(step.datasets) <= set(table.get("dataset", []))


def _fetch(steps: Sequence[Step], chosen: Sequence[str]) -> dict[str, DataUnavailable]:
    """Fetch what the steps need. Returns the registry's folders that are missing, and why."""
    needs = set()
    for step in filter(lambda step: step.is_about(chosen), steps):
        needs.update(step.data_for(*step.among(chosen)))
    missing = find_missing(needs)
    if missing and strict():
        raise next(iter(missing.values()))
    return missing


def _report(run: Run) -> None:
    heading = f"\nResults are in {run.store.out}. Recomputed:"
    print(heading, *run.recomputed or ["nothing"], sep="\n  ")
    if run.not_recomputed:
        heading = "NOT recomputed (stored tables, where there are any, were kept and redrawn):"
        print(heading, *run.not_recomputed, sep="\n  ")
    if causes := [error.cause for error in run.missing.values()]:
        print("What was missing, and why:", *dict.fromkeys(causes), sep="\n  ")
        print(
            "Run again once that is mended, or set MALR_MIRROR to a folder that holds the "
            "data.\n`malr fetch` lists the addresses, and where to put files by hand."
        )
