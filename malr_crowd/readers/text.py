"""The text of a file, whichever encoding and line ends it was saved with."""

import codecs
import re
from pathlib import Path

import charset_normalizer

BYTE_ORDER_MARKS = {  # UTF-32's marks begin like UTF-16's, so they come first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# The rarer code pages would only add wrong guesses.
LIKELY_ENCODINGS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "euc_kr", "gb18030", "big5"]


def read_text(path: str | Path, encoding: str | None = None, notes: list[str] | None = None) -> str:
    """The text with "\\n" for line ends. An encoding that had to be guessed is told in `notes`."""
    path = Path(path)
    data = path.read_bytes()
    encoding = encoding or _unicode_encoding(data)
    if encoding is None:
        encoding = _guess_code_page(data)
        if notes is not None:
            notes.append(f"{path.name} is not UTF-8; read it as {encoding} (see --encoding).")
    try:
        text = data.decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{path.name} cannot be read as {encoding} text: {error}.") from None
    if text.count("\0") > max(8, len(text) // 1000):
        raise ValueError(f"{path.name} is not a text file.")
    return text.lstrip("\ufeff").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def _unicode_encoding(data: bytes) -> str | None:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(data[:4096]) / 16):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8" if _decodes(data, "utf-8") else None


def _guess_code_page(data: bytes) -> str:
    """Western text has an accent here and there; other scripts have runs of bytes above 127."""
    runs = re.findall(rb"[\x80-\xff]+", data[:1_000_000])
    if sum(len(run) for run in runs if len(run) > 2) > sum(map(len, runs)) / 3:
        lines = b"\n".join(line for line in data[:1_000_000].splitlines() if not line.isascii())
        if best := charset_normalizer.from_bytes(lines, cp_isolation=LIKELY_ENCODINGS).best():
            return best.encoding
    return next(name for name in ("cp1252", "mac_roman") if _decodes(data, name))


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeError:
        return False
    return True
