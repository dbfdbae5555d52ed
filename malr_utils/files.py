"""Where the project keeps its files, and how it writes them without ever leaving half of one."""

import errno
import hashlib
import logging
import os
import shutil
import uuid
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

logger = logging.getLogger(__name__)
SCRATCH = ".staging-"  # starts the name of a folder in which a run writes
READY = ".publishing"  # that folder's name once its files are complete, while they move out
OUTDATED = ".outdated"  # a file in it, which lists the files to delete
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # the system reports these with no path


def checkout() -> Path | None:
    """The repository's root, or None when the package is installed outside it."""
    root = Path(__file__).resolve().parent.parent
    return root if (root / "notebooks").is_dir() and (root / "pyproject.toml").is_file() else None


def data_dir() -> Path:
    """The folder for downloads, features and checkpoints."""
    if chosen := os.environ.get("MALR_DATA"):
        return Path(chosen).expanduser()
    root = checkout()
    return root / "data" if root else platformdirs.user_cache_path("malr")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces `path` if the block succeeds."""
    with _scratch(path.parent, path) as scratch:
        yield scratch / path.name
        _replace(scratch / path.name, path)


@contextmanager
def together(folder: Path, outdated: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files all move into `folder` if the block succeeds.

    The files named in `outdated` leave `folder` at that moment, unless the block wrote new ones.
    """
    finish_publishing(folder)
    with _scratch(folder, folder) as scratch:
        yield scratch
        written = {file.name for file in scratch.iterdir()}
        for path in (folder / name for name in {*written, *outdated}):
            if path.is_dir():  # found now, while nothing has moved
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
        (scratch / OUTDATED).write_text("\n".join(set(outdated) - written), encoding="utf-8")
        with locked(folder / READY):
            _move_out(folder)  # of a run that was killed while this one worked
            scratch.rename(folder / READY)  # from here on, the next run can finish the job
            _move_out(folder)


def finish_publishing(folder: Path) -> None:
    """If a run was stopped while `together` moved its files, move the rest, and say so."""
    if (folder / READY).is_dir():
        with locked(folder / READY):
            if (folder / READY).is_dir():  # so it was not a live run's
                warnings.warn(
                    f"{folder} held a mix of two runs' files, because the later run was stopped "
                    "while it saved them. The rest of its files are now being put in place.",
                    stacklevel=2,
                )
                _move_out(folder)


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Keep other runs away from `path`. The system frees the lock when a process dies."""
    lock = path.with_name(f"{path.name}.lock")
    file_lock = FileLock(lock)
    try:
        held = file_lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise
        logger.warning("Waiting for another run, which is writing in %s.", path.parent)
        held = file_lock.acquire()
    with held:
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


@contextmanager
def naming(target: Path, scratch: Path) -> Iterator[None]:
    """Make a failed write to `scratch` name `target`, which is the path that the user knows."""
    try:
        yield
    except OSError as error:
        failed = Path(str(error.filename))
        if failed.parent == scratch and target == scratch.parent:  # one file among several
            raise OSError(error.errno, error.strerror, str(target / failed.name)) from error
        if str(failed).startswith(str(scratch)) or (error.errno in NO_ROOM and not error.filename):
            raise OSError(error.errno, error.strerror, str(target)) from error
        raise


@contextmanager
def _scratch(folder: Path, target: Path) -> Iterator[Path]:
    """A private folder inside `folder`. It is locked, so one with no lock is a killed run's."""
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in {path.with_suffix("") for path in folder.glob(f"{SCRATCH}*")}:
        with suppress(OSError), locked(leftover, wait=False):
            shutil.rmtree(leftover)
    scratch = folder / f"{SCRATCH}{uuid.uuid4().hex[:8]}"
    with naming(target, scratch), locked(scratch):
        try:
            scratch.mkdir(mode=0o700)
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _move_out(folder: Path) -> None:
    """Empty the folder of complete files into `folder`. It can be stopped and run again."""
    ready = folder / READY
    if not ready.is_dir() or ready.is_symlink():  # a link would hand us somebody else's files
        return
    if (ready / OUTDATED).exists():
        for name in (ready / OUTDATED).read_text(encoding="utf-8").splitlines():
            (folder / Path(name).name).unlink(missing_ok=True)
        (ready / OUTDATED).unlink()
    for file in sorted(ready.iterdir()):
        _replace(file, folder / file.name)
    ready.rmdir()


def _replace(new: Path, old: Path) -> None:
    if old.is_file():
        shutil.copymode(old, new)  # a file that its owner made private stays private
    new.replace(old)
