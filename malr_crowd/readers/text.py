"""The text of a file, whichever encoding and line ends it was saved with."""

import re
from pathlib import Path

import chardet

# What editors and spreadsheets save today. The rarer code pages would only add wrong guesses.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += ["cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "mac-roman"]
ENCODINGS += ["cp932", "cp949", "gb18030", "big5"]
STREAM_SAMPLE = 2**24  # bytes


def read_text(
    path: str | Path,
    encoding: str | None = None,
    notes: list[str] | None = None,
    newline: str | None = None,
) -> str:
    """`newline` is as for `open`. A code page that had to be guessed is told in `notes`."""
    path = Path(path)
    encoding = encoding or find_encoding(path, notes, path.stat().st_size)
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            text = file.read().lstrip("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{path.name} cannot be read as {encoding} text: {error}.") from None
    if text.startswith("#FORMAT=WebAnno"):
        raise ValueError(f"{path.name} is WebAnno's TSV, which is not read. Export it as CoNLL.")
    return text


def find_encoding(path: Path, notes: list[str] | None, size: int = STREAM_SAMPLE) -> str:
    """The encoding of the file's first `size` bytes."""
    with path.open("rb") as file:
        data = file.read(size + 1)
    if (found := _detect(data, size)) is None:
        raise ValueError(f"{path.name} is not a text file.")
    if found == "ascii" or found.startswith("utf"):
        return found.replace("ascii", "utf-8")  # which also reads what follows the sample
    # Plain cells say nothing of the code page, and can only mislead.
    accented = b" ".join(cell for cell in re.split(rb"[,;\t\r\n]", data) if not cell.isascii())
    found = _detect(accented, size) or found
    if notes is not None:
        notes.append(f"{path.name} is not UTF-8; read it as {found} (see --encoding).")
    return found


def _detect(data: bytes, size: int) -> str | None:
    found = chardet.detect(
        data, max_bytes=size or 1, include_encodings=ENCODINGS, compat_names=False
    )
    return found["encoding"]
