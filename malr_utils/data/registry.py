"""Every public file that the project uses, and the one way to get it."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pooch

from malr_utils.files import data_dir
from malr_utils.progress import progress

TIMEOUT_SECONDS = (10, 60)  # to connect, and then between two packets


class DataUnavailable(OSError):
    """A file is not on this machine and could not be fetched."""


@dataclass(frozen=True)
class Remote:
    """A public file: its path inside the data folder, its checksum and its addresses."""

    name: str
    sha256: str
    urls: tuple[str, ...]


def _read_registry() -> dict[str, Remote]:
    lines = Path(__file__).with_name("registry.txt").read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {name: Remote(name, sha256, tuple(urls)) for name, sha256, *urls in rows}


REGISTRY = _read_registry()


def fetch(file: str | Remote) -> Path:
    """The path of a verified copy: the local one, else the mirror's, else a download."""
    remote = REGISTRY[file] if isinstance(file, str) else file
    path = data_dir() / remote.name
    failures = []
    if path.is_file():
        if pooch.file_hash(str(path)) == remote.sha256:
            return path
        failures.append(f"{path}: wrong SHA-256")

    pooch.get_logger().setLevel("WARNING")
    sources: list[tuple[str, Callable[..., None]]] = [(url, _download) for url in remote.urls]
    if mirror := os.environ.get("MALR_MIRROR"):
        sources.insert(0, (str(Path(mirror).expanduser() / remote.name), _copy))
    for source, downloader in sources:
        try:  # pooch writes to a scratch file, and renames it only if the checksum is right
            pooch.retrieve(source, remote.sha256, path.name, path.parent, downloader=downloader)
        except ValueError:
            failures.append(f"{source}: wrong SHA-256")
        except OSError as error:
            failures.append(f"{source}: {_reason(error)}")
        else:
            return path
    raise DataUnavailable(
        f"Could not get {remote.name}. Tried:\n  "
        + "\n  ".join(failures)
        + f"\nDownload it by hand and save it as {path} (SHA-256 {remote.sha256})."
    )


def fetch_all(prefix: str = "") -> list[Path]:
    """Fetch each file whose name starts with `prefix`, such as "uci" or "gtzan/genres"."""
    names = [name for name in REGISTRY if name.startswith(prefix)]
    if not names:
        raise KeyError(f"No file in the registry starts with {prefix!r}.")
    return [fetch(name) for name in names]


def why_missing(prefix: str) -> str | None:
    """None if `fetch_all(prefix)` succeeds, and otherwise its error message."""
    try:
        fetch_all(prefix)
    except DataUnavailable as error:
        return str(error)
    return None


def strict() -> bool:
    """Whether missing data is a failure (STRICT=1), and not a reason to skip."""
    return _is_set("STRICT")


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")


def _copy(source: str, target: str, _pooch: Any) -> None:
    shutil.copyfile(source, target)


def _download(url: str, target: str, _pooch: Any) -> None:
    if _is_set("MALR_OFFLINE"):
        raise OSError("not tried, because MALR_OFFLINE is set")
    name = url.rpartition("/")[2]
    # A total of 1 until pooch learns the size: it tests the bar's truth, which needs a total.
    with progress(None, name, total=1, unit="B", unit_scale=True, leave=False) as bar:
        download = pooch.HTTPDownloader(progressbar=bar, timeout=TIMEOUT_SECONDS, chunk_size=2**16)
        download(url, target, None)


def _reason(error: OSError) -> str:
    """A short cause: the HTTP library's own messages run to several hundred characters."""
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code}"
    if type(error).__module__.startswith("requests"):
        return type(error).__name__
    return error.strerror or str(error)
