"""Where a command writes. It replaces only its own earlier output, and only if that is untouched.

It knows its own by a hidden file of checksums, which it leaves beside them.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from malr_utils.files import finish_publishing, locked, sha256, together
from malr_utils.messages import listing


@dataclass(frozen=True)
class Outputs:
    """Make one before the work, so that a refusal costs no time."""

    folder: Path
    names: Sequence[str]  # of the files that the run may write
    checksums: str  # the hidden file's name
    force: bool
    inputs: Sequence[Path | None] = ()
    adds_to_earlier: bool = False  # or else an earlier run's other files go, as being outdated
    deletes: Mapping[str, str] = field(default_factory=dict)  # files that only --force may, and why

    def __post_init__(self) -> None:
        _check_writable(self.folder)
        finish_publishing(self.folder)
        self._check(self.names)

    @contextmanager
    def publish(self) -> Iterator[Path]:
        """Yield an empty folder to write in. Its files then replace the earlier run's together.

        A second run waits for the first to finish, and so builds on what that one wrote.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder / self.checksums):
            digests, outdated = self._recorded(), []
            if not self.adds_to_earlier:
                earlier = [n for n in self._untouched() if not self._is_input(self.folder / n)]
                digests, outdated = {}, [*earlier, *self.deletes]
            with together(self.folder, outdated) as staged:
                yield staged
                written = {path.name: sha256(path) for path in staged.iterdir()}
                lines = [f"{sha}  {name}\n" for name, sha in sorted((digests | written).items())]
                (staged / self.checksums).write_bytes(os.fsencode("".join(lines)))
                self._check(list(written))  # a long run leaves time to edit a file

    def _check(self, names: Sequence[str]) -> None:
        paths = [self.folder / name for name in (*names, *self.deletes)]
        present = [path for path in paths if os.path.lexists(path)]
        for path in present:
            if not path.is_file():
                kind = "a folder" if path.is_dir() else "no ordinary file"
                raise ValueError(f"{path} is {kind}. Choose another --out.")
            if self._is_input(path):
                raise ValueError(
                    f"{path} is an input, and would be overwritten. Choose another --out."
                )
        if self.force:
            return
        remedy = "Choose another --out, or add --force."
        for path in present:
            if path.name in self.deletes and path.name not in names:
                raise ValueError(f"{path} would be deleted: {self.deletes[path.name]}. {remedy}")
        untouched = self._untouched()
        users = [p.name for p in present if p.name not in untouched and p.stat().st_size > 0]
        if users:
            raise ValueError(
                f"{listing(dict.fromkeys(users))} in {self.folder.absolute()} would be "
                "overwritten, and may hold your work: it is not as an earlier run of this command "
                f"left it. {remedy}"
            )

    def _recorded(self) -> dict[str, str]:
        """The checksum of each file that earlier runs wrote here."""
        record = self.folder / self.checksums
        lines = os.fsdecode(record.read_bytes()).splitlines() if record.is_file() else []
        pairs = (line.partition("  ") for line in lines)
        return {Path(name).name: digest for digest, _, name in pairs}

    def _untouched(self) -> list[str]:
        """Those of them that nobody has changed."""
        digests = self._recorded()
        present = (path for name in digests if (path := self.folder / name).is_file())
        return [path.name for path in present if sha256(path) == digests[path.name]]

    def _is_input(self, path: Path) -> bool:
        return any(given and given.exists() and path.samefile(given) for given in self.inputs)


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise ValueError(f"--out needs {nearest} to be a folder, but it is a file.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()  # permissions alone do not tell
    except OSError as error:
        raise ValueError(
            f"Cannot write in {nearest}: {error.strerror}. Choose another --out."
        ) from None
