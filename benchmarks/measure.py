"""Time one job and record its peak memory, in a process of its own with one BLAS thread."""

import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

Job = Callable[[], dict[str, Any]]


def measure(prepare: Callable[..., Job], *args: Any) -> dict[str, Any]:
    """`prepare(*args)` loads the data, off the clock, and returns the job to be timed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run, prepare, args).result()


def _run(prepare: Callable[..., Job], args: tuple) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    job, times = prepare(*args), []
    with threadpool_limits(1):
        while len(times) < 3 and sum(times) < 10:  # short jobs: the best of three
            start = time.perf_counter()
            result = job()
            times.append(time.perf_counter() - start)
    return {"seconds": min(times), "peak_mb": _peak_mb(), **result}


def _peak_mb() -> float:
    if sys.platform == "linux":  # here ru_maxrss would include the parent's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
