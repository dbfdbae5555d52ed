"""What the user is shown: progress bars, counts and lists of names."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def progress(iterable: Iterable[object] | None, description: str, **options: object) -> tqdm:
    """A bar on stderr, shown once the work has taken two seconds; slow-paced in a log file.

    Notebooks get none, since it would stay in their stored outputs.
    """
    return tqdm(
        iterable,
        desc=description,
        delay=2,
        mininterval=0.2 if sys.stderr.isatty() else 15,
        maxinterval=30,
        disable="ipykernel" in sys.modules,
        **options,
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listing(names: Iterable, most: int = 15) -> str:
    shown = [repr(str(name)[:60]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if shown[most:] else "")
