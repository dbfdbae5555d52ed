"""The text of a file, whichever encoding and line ends it was saved with."""

import re
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

MARKED = "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8"  # UTF-32 begins like UTF-16
# The rarer code pages would only add wrong guesses.
LIKELY_ENCODINGS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "euc_kr", "gb18030", "big5"]


def read_text(path: str | Path, encoding: str | None = None, notes: list[str] | None = None) -> str:
    """The text with "\\n" for line ends. An encoding that had to be guessed is told in `notes`."""
    path = Path(path)
    encoding = encoding or find_encoding(path, notes)
    try:
        text = path.read_bytes().decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{path.name} cannot be read as {encoding} text: {error}.") from None
    if text.count("\0") > max(8, len(text) // 1000):
        raise ValueError(f"{path.name} is not a text file.")
    return text.lstrip("\ufeff").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def find_encoding(path: Path, notes: list[str] | None) -> str:
    """Looks through the whole file, a block at a time."""
    with path.open("rb") as file:
        start = file.read(4096)
    if marked := [name for name in MARKED if start.startswith("\ufeff".encode(name))]:
        return marked[0].removesuffix("-le").removesuffix("-be")  # which then skips the mark
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(start) / 16):
        return "utf-16-le" if odd > even else "utf-16-be"
    if _decodes(path, "utf-8"):
        return "utf-8"
    encoding = _guess_code_page(path)
    if notes is not None:
        notes.append(f"{path.name} is not UTF-8; read it as {encoding} (see --encoding).")
    return encoding


def _guess_code_page(path: Path) -> str:
    """Western text has an accent here and there; other scripts have runs of bytes above 127."""
    with path.open("rb") as file:
        lines = b"".join(islice((line for line in file if not line.isascii()), 5_000))
    runs = re.findall(rb"[\x80-\xff]+", lines := lines[:1_000_000])
    is_western = sum(len(run) for run in runs if len(run) > 2) <= sum(map(len, runs)) / 3
    if not is_western and (best := from_bytes(lines, cp_isolation=LIKELY_ENCODINGS).best()):
        return best.encoding
    return "cp1252" if _decodes(path, "cp1252") else "mac_roman"


def _decodes(path: Path, encoding: str) -> bool:
    try:
        with path.open(encoding=encoding, newline="") as file:
            while file.read(2**20):
                pass
    except UnicodeError:
        return False
    return True
