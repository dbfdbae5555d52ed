"""Find out before the work, rather than after it, that its results cannot be written."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path


def check_outputs(paths: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    given = [path for path in inputs if path and path.exists()]
    for path in paths:
        folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not folder.is_dir():
            raise ValueError(f"--out needs {folder} to be a folder, but it is a file.")
        try:
            tempfile.TemporaryFile(dir=folder).close()  # permissions alone do not tell
        except OSError as error:
            raise ValueError(
                f"Cannot write in {folder}: {error.strerror}. Choose another --out."
            ) from None
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "no ordinary file"
            raise ValueError(f"{path} is {kind}. Choose another --out.")
        if path.exists() and any(map(path.samefile, given)):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another --out.")
