"""Read and write the tables and figures in `results/`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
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
    return pd.read_csv((folder or results_dir()) / f"{name}.csv")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` only if the block succeeds."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=folder) as scratch:
        yield Path(scratch)
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)


def save(table: pd.DataFrame, name: str, folder: Path) -> None:
    with atomic(folder / f"{name}.csv") as scratch:
        table.round(DIGITS).to_csv(scratch, index=False, lineterminator="\n")


def save_figure(figure: "Figure", name: str, folder: Path) -> None:
    """Write PNG and PDF, with no date in them, so that equal figures are equal files."""
    with atomic(folder / f"{name}.png") as scratch:
        figure.savefig(scratch, dpi=200)
    with atomic(folder / f"{name}.pdf") as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None})
