"""Keep slow results on disk, under a key that changes whenever they could."""

import hashlib
import pickle
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import joblib

from malr_utils.files import atomic

T = TypeVar("T")
PACKAGE = Path(__file__).parent
LIBRARIES = "numpy scipy scikit-learn pandas snowballstemmer librosa soundfile soxr".split()  # noqa: SIM905


@cache
def code_version(source: Path | str | None = None) -> str:
    """A digest of one source file, or of the whole package, and of the libraries' versions."""
    digest = hashlib.sha256(" ".join(map(version, LIBRARIES)).encode())
    for file in [Path(source)] if source else sorted(PACKAGE.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def entry(folder: Path | str, *inputs: object, source: str | None = None) -> Path:
    """The file for a result that depends on `inputs` (data and settings) and on the code.

    Name a `source` file only if it computes the result with no other file of the package.
    """
    return Path(folder, f"{joblib.hash((code_version(source), inputs))}.pickle")


def load(path: Path) -> Any:
    """The stored value, or None if it is absent or damaged."""
    try:
        digest, _, payload = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return pickle.loads(payload) if digest == _digest(payload) else None


def store(path: Path, value: object) -> None:
    payload = pickle.dumps(value)
    with atomic(path) as scratch:
        scratch.write_bytes(_digest(payload) + b"\n" + payload)


def cached(path: Path, compute: Callable[[], T]) -> T:
    """Load `path`, or compute the value and store it there."""
    value = load(path)
    if value is None:
        value = compute()
        store(path, value)
    return value


def _digest(payload: bytes) -> bytes:
    return hashlib.sha256(payload).hexdigest().encode()
