"""Execute notebooks, and tell which of their cells can run with the data at hand.

A cell tagged `needs:music` means: from here on, the notebook needs the registry's `music` files.
"""

import sys
import tempfile
from functools import cache
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from traitlets.config import Config

from malr_utils.data.registry import why_missing
from malr_utils.files import atomic

NOTEBOOKS = Path(__file__).resolve().parent.parent / "notebooks"
missing = cache(why_missing)


def first_unmet_need(notebook: nbformat.NotebookNode) -> tuple[int, str] | None:
    """The position of the first cell whose data is missing, and the name of that data."""
    for position, cell in enumerate(notebook.cells):
        for tag in cell.metadata.get("tags", []):
            if tag.startswith("needs:") and missing(tag.removeprefix("needs:")):
                return position, tag.removeprefix("needs:")
    return None


def execute(source: Path, target: Path) -> str | None:
    """Run `source` in a fresh kernel and save it as `target`.

    If data is missing, run the cells that do not need it, save nothing, and return its name.
    """
    notebook = nbformat.read(source, as_version=4)
    unmet = first_unmet_need(notebook)
    if unmet:
        notebook.cells = notebook.cells[: unmet[0]]
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(NOTEBOOKS)}},
    )
    with tempfile.TemporaryDirectory() as sockets:  # private files, in place of open ports
        client.config.KernelManager = Config(transport="ipc", ip=f"{sockets}/kernel")
        client.execute()
    if unmet:
        return unmet[1]
    notebook.metadata.language_info.pop("version", None)
    with atomic(target) as scratch:
        nbformat.write(notebook, scratch)
    return None


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        if needed := execute(path, path):
            sys.exit(f"{path} was not updated. {missing(needed)}")
