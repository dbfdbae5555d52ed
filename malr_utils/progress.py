"""Progress bars that stay out of notebooks' stored outputs."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def progress(iterable: Iterable[object] | None, description: str, **options: object) -> tqdm:
    """A bar on stderr, shown once the work has taken two seconds; slow-paced in a log file."""
    return tqdm(
        iterable,
        desc=description,
        delay=2,
        mininterval=0.2 if sys.stderr.isatty() else 15,
        maxinterval=30,
        disable="ipykernel" in sys.modules,
        **options,
    )
