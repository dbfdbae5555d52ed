"""The commands that reproduce the paper."""

import argparse
from pathlib import Path

STEPS = (
    *("table1", "table2", "table3", "simulation", "supplement"),
    *("sensitivity", "audio", "crowd", "local", "sequences", "claims"),
)


def reproduce(parser: argparse.ArgumentParser) -> None:
    """Compute the paper's figures and tables from the data."""
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="default: results, or results/quick with --repeats")
    add(
        "--repeats",
        type=int,
        metavar="N",
        help="of the simulations (the paper: 30)",
    )
    add(
        "--gtzan",
        metavar="full|stored|FOLDER",
        help="the source of Table 3's librosa features: the 1.2 GB archive, the stored table, or "
        "your copy of the audio. Default: the archive if it can be had, else stored; with "
        "--repeats, stored",
    )
    add("--only", nargs="+", choices=STEPS, metavar="STEP", help=f"any of: {', '.join(STEPS)}")


def fetch(parser: argparse.ArgumentParser) -> None:
    """Download and verify the public data, about 140 MB."""
    parser.add_argument("--brief", action="store_true", help="one line on each missing set")


COMMANDS = (reproduce, fetch)
