"""The command that fits again without some annotators, for a POSIX shell."""

import os
import shlex
from collections.abc import Iterable, Sequence

MAX_LENGTH = 100_000  # in bytes: a system limits how long a command may be


def refit_command(command: Sequence[str], names: Iterable[object]) -> tuple[str, int]:
    """`command`, the arguments after `malr`, with a --drop for each name; and how many fitted."""
    words = ["malr", *map(str, command)]
    end = words.index("--") if "--" in words else len(words)  # after --, a flag is a file's name
    before, after = ([_quote(word) for word in part] for part in (words[:end], words[end:]))
    flags, length = [], 0
    for name in map(str, names):
        flag = f"--drop{'=' if name.startswith('-') else ' '}{_quote(name)}"
        if (length := length + len(flag.encode()) + 1) > MAX_LENGTH:
            break
        flags.append(flag)
    return " ".join([*before, *flags, *after]), len(flags)


def _quote(word: str) -> str:
    """What cannot be seen does not survive copying, so the shell is told to print it."""
    if word.isprintable():
        return shlex.quote(word)
    seen = "".join(c if c.isprintable() and c not in "\\%-" else _octal(c) for c in word)
    return f'"$(printf {shlex.quote(seen)})"'


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
