"""Where the project keeps its files, and how it writes them without ever leaving half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pooch


def checkout() -> Path | None:
    """The repository's root, or None when the package is installed outside it."""
    root = Path(__file__).resolve().parent.parent
    return root if (root / "notebooks").is_dir() and (root / "pyproject.toml").is_file() else None


def data_dir() -> Path:
    """The folder for downloads, features and checkpoints."""
    if chosen := os.environ.get("MALR_DATA"):
        return Path(chosen).expanduser()
    root = checkout()
    return root / "data" if root else Path(pooch.os_cache("malr"))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
