"""Publish a run's files only once all of them are made."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".staging-"


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` only if the block succeeds.

    A run holds a lock on its staging folder, so one with no lock was left by a killed run.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.glob(f"{PREFIX}*"):
        with suppress(OSError), _lock(leftover) as abandoned:  # another run may clear it first
            if abandoned:
                shutil.rmtree(leftover)
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=folder) as scratch, _lock(Path(scratch)):
        yield Path(scratch)
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)


@contextmanager
def _lock(folder: Path) -> Iterator[bool]:
    """Whether this process got the folder's lock. The system frees it when a process dies."""
    if sys.platform == "win32":
        yield False
        return
    import fcntl

    descriptor, locked = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked = True
        yield locked
    finally:
        os.close(descriptor)
