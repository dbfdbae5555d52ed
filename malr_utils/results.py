"""Read and write the tables and figures in `results/`."""

import csv
import os
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from malr_utils.files import atomic, checkout

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DIGITS = 4


def results_dir() -> Path:
    """MALR_RESULTS, or else the checkout's `results/`."""
    return Path(os.environ.get("MALR_RESULTS") or (checkout() or Path()) / "results")


def load(name: str, folder: Path | None = None) -> pd.DataFrame:
    """A stored table, such as `load("table3")`."""
    path = (folder or results_dir()) / f"{name}.csv"
    try:  # pandas alone would fill a row that was cut short with NaN
        with path.open(encoding="utf-8", newline="") as file:
            widths = [len(row) for row in csv.reader(file) if row]
        if len(widths) < 2 or widths[0] < 2 or len(set(widths)) > 1:
            raise ValueError("it has no rows, no commas, or rows of unequal length")
        return pd.read_csv(path)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path} is damaged: {error}. Restore it, or delete it.") from error


def save(table: pd.DataFrame, name: str, folder: Path, float_format: str | None = None) -> None:
    """Write `name`.csv, with `DIGITS` decimals unless there is a `float_format`."""
    table = table if float_format else table.round(DIGITS)
    with atomic(folder / f"{name}.csv") as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n", float_format=float_format)


def save_figure(figure: "Figure", name: str, folder: Path) -> None:
    """Write PNG and PDF, with no date in them, so that equal figures are equal files."""
    with atomic(folder / f"{name}.png") as scratch:
        figure.savefig(scratch, dpi=200)
    with atomic(folder / f"{name}.pdf") as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None})
