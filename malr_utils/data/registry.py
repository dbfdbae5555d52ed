"""Every public file that the project uses, and the one way to get it."""

import hashlib
import logging
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from malr_utils.data.download import HostDown, download, is_set
from malr_utils.files import atomic, data_dir, locked, naming, sha256

logger = logging.getLogger(__name__)
# Folders of many files come in one request, because GitHub limits anonymous users' requests.
BUNDLES = {
    "crowd/": "https://github.com/yuan-li/truth-inference-at-scale/archive/"
    "621789b2d57324d3559dc973b2613d2296d73f55.zip",
    "gtzan/genres/": "https://github.com/TempoBeatDownbeat/gtzan_mini/archive/refs/heads/main.zip",
}
FEW_FILES = 4  # so few are not worth a whole bundle


class DataUnavailable(OSError):
    """A file is not on this machine and could not be fetched."""

    def __init__(self, cause: str, details: str = "") -> None:
        super().__init__(f"{cause}\n{details}".strip())
        self.cause, self.details = cause, details


class HostsDown(DataUnavailable):
    """Every address of a file is on a host that is down, or that limits us."""


@dataclass(frozen=True)
class Remote:
    """A public file: its path inside the data folder, its checksum and its addresses."""

    name: str
    sha256: str
    urls: tuple[str, ...]

    def is_at_hand(self) -> bool:
        """Whether the data folder or the mirror has a file of this name, sound or not."""
        folders = filter(None, [data_dir(), os.environ.get("MALR_MIRROR")])
        return any(Path(folder, self.name).expanduser().is_file() for folder in folders)


def _read_registry() -> dict[str, Remote]:
    lines = Path(__file__).with_name("registry.txt").read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {name: Remote(name, checksum, tuple(urls)) for name, checksum, *urls in rows}


REGISTRY = _read_registry()
# What a step can need, with the paper's data first. The sample's clips may be missing on their own.
FOLDERS = (
    *dict.fromkeys(name.split("/")[0] for name in REGISTRY if not name.startswith("gtzan/")),
    *("gtzan/features", "gtzan/genres"),
)
# The other would double the requests to GitHub, and only one slow study needs it.
USUAL_FOLDERS = tuple(folder for folder in FOLDERS if folder != "with_features")


def fetch(file: str | Remote) -> Path:
    """The path of a verified copy: the local one, else the mirror's, else a download."""
    remote = REGISTRY[file] if isinstance(file, str) else file
    path = data_dir() / remote.name
    failures: dict[str, OSError] = {}
    if path.is_file():
        if sha256(path) == remote.sha256:
            return path
        failures[str(path)] = _corrupt("local copy")

    sources = [(url, _download) for url in remote.urls]
    if mirror := os.environ.get("MALR_MIRROR"):
        sources.insert(0, (str(Path(mirror).expanduser() / remote.name), _copy))
    for source, get in sources:
        try:
            get(source, path, remote.sha256)
        except OSError as error:
            failures[source] = error
        else:
            return path
    causes = dict.fromkeys(map(str, failures.values()))
    is_down = all(isinstance(failures[url], HostDown) for url in remote.urls)
    raise (HostsDown if is_down else DataUnavailable)(
        f"Could not get {remote.name}: {'; '.join(causes)}.",
        "Tried:\n"
        + "".join(f"  {source}: {cause}\n" for source, cause in failures.items())
        + f"Download it by hand and save it as {path} (SHA-256 {remote.sha256}).",
    )


def fetch_all(prefix: str = "") -> list[Path]:
    """Fetch each file whose name starts with `prefix`, such as "uci" or "gtzan/genres"."""
    remotes = [remote for name, remote in REGISTRY.items() if name.startswith(prefix)]
    if not remotes:
        raise KeyError(f"No file in the registry starts with {prefix!r}.")
    paths, failures = [], {}
    for remote in _after_bundles(remotes):
        try:
            paths.append(fetch(remote))
        except DataUnavailable as error:
            failures[remote.name] = error
            if isinstance(error, HostsDown):  # more requests would only prolong a limit
                break
    if failures:
        first, *others = failures
        more = f"\n{len(others)} more could not be had, up to {others[-1]}." if others else ""
        raise DataUnavailable(failures[first].cause, failures[first].details + more)
    return paths


def why_missing(prefix: str) -> DataUnavailable | None:
    """None if `fetch_all(prefix)` succeeds, and otherwise its error."""
    try:
        fetch_all(prefix)
    except DataUnavailable as error:
        return error
    return None


def find_missing(folders: Collection[str]) -> dict[str, DataUnavailable]:
    """Fetch `folders`, the paper's first in case a host limits us. Says why any is missing."""
    reasons = {folder: why_missing(folder) for folder in sorted(folders, key=FOLDERS.index)}
    return {folder: reason for folder, reason in reasons.items() if reason}


def strict() -> bool:
    """Whether missing data is a failure (STRICT=1), and not a reason to skip."""
    return is_set("STRICT")


def _copy(source: str, path: Path, checksum: str) -> None:
    if not Path(source).is_file():
        raise OSError("it is not in the mirror")
    with atomic(path) as scratch:
        if sha256(Path(shutil.copyfile(source, scratch))) != checksum:
            raise _corrupt("mirror's copy", source)


def _download(source: str, path: Path, checksum: str) -> None:
    """What has arrived is kept beside `path`, so that another address or run can resume."""
    part = path.with_name(f".{path.name}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(part), naming(path, part):
        if path.is_file() and sha256(path) == checksum:  # another run got it while we waited
            return
        attempts = 2 if part.exists() else 1  # an earlier run's part may be what is corrupt
        for _ in range(attempts):
            download(source, part)
            if sha256(part) == checksum:
                part.replace(path)
                return
            part.unlink()
    raise _corrupt("download", source)


def _corrupt(what: str, source: str | None = None) -> OSError:
    error = OSError(f"the {what} is corrupt (wrong SHA-256)")
    if source:  # said now, since another source may yet succeed
        logger.warning("%s: %s", source, error)
    return error


def _after_bundles(remotes: list[Remote]) -> Iterator[Remote]:
    """Each file, once its folder's bundle has been tried. What that lacked comes file by file."""
    for folder, group in groupby(remotes, key=_bundled_folder):
        files = list(group)
        if folder and sum(not file.is_at_hand() for file in files) > FEW_FILES:
            _unpack_bundle(folder)
        yield from files


def _bundled_folder(remote: Remote) -> str | None:
    return next(filter(remote.name.startswith, BUNDLES), None)


def _unpack_bundle(folder: str) -> None:
    """Keep the members that have a registered checksum: GitHub's zips have no fixed bytes."""
    wanted = [remote for remote in REGISTRY.values() if remote.name.startswith(folder)]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            download(BUNDLES[folder], Path(scratch, "bundle.zip"))
            with zipfile.ZipFile(f"{scratch}/bundle.zip") as bundle:
                for content in map(bundle.read, bundle.infolist()):
                    digest = hashlib.sha256(content).hexdigest()
                    for name in (remote.name for remote in wanted if remote.sha256 == digest):
                        with atomic(data_dir() / name) as path:
                            path.write_bytes(content)
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        if not is_set("MALR_OFFLINE"):
            logger.warning("%s: %s. Fetching file by file.", BUNDLES[folder], error)
