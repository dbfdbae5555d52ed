"""The saved model: one ZIP file of JSON and plain numbers, so that loading it runs no code."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from malr_utils.files import atomic

FILE, HEADER = "malr_model.npz", "model.json"
FORMAT, VERSION = "malr-model", 1
TAGGER = "tagger"  # the field "kind" of a saved tagger; a labeller has none

Fields = dict[str, Any]  # arrays of numbers, and whatever JSON can hold


def locate(path: str | Path) -> Path:
    """`path` is the model's folder, or else the file itself."""
    path = Path(path)
    is_file = path.is_file() or path.suffix == ".npz" and not path.is_dir()
    return path if is_file else path / FILE


def write(path: Path, fields: Fields) -> None:
    if path.is_file() and path.name != FILE and not _is_model(path):
        raise ValueError(f"{path} is not a saved model, and would be overwritten.")
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    header = {"format": FORMAT, "version": VERSION}
    header |= {name: value for name, value in fields.items() if name not in arrays}
    try:
        members = {HEADER: json.dumps(header, allow_nan=False).encode()}
    except TypeError as error:
        raise ValueError(f"To be saved, classes must be text or numbers. {error}.") from None
    for name, array in arrays.items():
        np.save(content := io.BytesIO(), array.astype("<f8"), allow_pickle=False)
        members[f"{name}.npy"] = content.getvalue()
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)  # with no date


def _is_model(path: Path) -> bool:
    is_empty = path.stat().st_size == 0
    return is_empty or zipfile.is_zipfile(path) and zipfile.Path(path, HEADER).exists()


def read(path: Path) -> Fields:
    """What `write` was given. ZIP's checksums find any damage."""
    with path.open("rb") as file, blaming(path), zipfile.ZipFile(file) as archive:
        fields = json.loads(archive.read(HEADER))
        require(fields["format"] == FORMAT, f"its format is not {FORMAT!r}")
        require(type(fields["version"]) is int and fields["version"] > 0, "it has no version")
        if fields["version"] <= VERSION:
            for name in archive.namelist():
                if name.endswith(".npy"):
                    array = np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                    fields[name.removesuffix(".npy")] = array
            return fields
    raise ValueError(
        f"{path} has version {fields['version']} of the format, and this program reads up to "
        f"version {VERSION}. Upgrade malr-utils, or fit the model again."
    )


def numbers(fields: Fields, name: str, *shape: int) -> np.ndarray:
    array = fields[name]
    require(array.shape == shape, f"{name} has the shape {array.shape}, not {shape}")
    require(array.dtype.kind == "f" and np.isfinite(array).all(), f"{name} is not all numbers")
    return array


def names(values: object, what: str, kinds: tuple[type, ...] = (str,)) -> list[Any]:
    if not (isinstance(values, list) and all(isinstance(value, kinds) for value in values)):
        raise ValueError(f"its {what} are not a list of names")
    require(0 < len(values) == len(set(values)), f"its {what} are missing or repeated")
    return values


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Whatever goes wrong inside is the file's fault, be it in ZIP, JSON or NumPy."""
    try:
        yield
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(
            f"{path} is damaged, or is not a saved model ({cause}). Restore it, or fit again."
        ) from error
