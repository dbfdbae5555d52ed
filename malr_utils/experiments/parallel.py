"""Run independent tasks on all cores, with checkpoints."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache as memoise
from pathlib import Path
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import ThreadpoolController

from malr_utils import cache
from malr_utils.messages import progress

T = TypeVar("T")
_thread_pools = memoise(ThreadpoolController)


def run_tasks(
    function: Callable[..., T],
    tasks: Sequence[tuple],
    description: str,
    checkpoints: Path | None = None,
    n_jobs: int = -1,
    outside_code: bool = False,
) -> list[T]:
    """`function(*task)` for each task, in order, on whichever joblib backend the caller chose.

    Only this process touches `checkpoints`, so the workers need no shared disk. An edit to
    `outside_code` cannot be seen, so it gets no checkpoints, and workers that import it afresh.
    """
    if outside_code and checkpoints:
        warnings.warn("No checkpoints are kept for code of your own.", stacklevel=3)
        checkpoints = None
    paths = [checkpoints and cache.entry(checkpoints, function.__name__, task) for task in tasks]
    values: list[Any] = [path and cache.load(path) for path in paths]
    todo = [number for number, value in enumerate(values) if value is None]
    # With several tasks the cores are taken, and small matrices gain nothing from threads.
    threads = 1 if len(tasks) > 1 else None
    calls = (delayed(_numbered)(number, function, tasks[number], threads) for number in todo)
    n_jobs = n_jobs if len(todo) > 1 else 1  # workers take seconds to start
    if outside_code and n_jobs != 1:
        get_reusable_executor(reuse=True).shutdown()
    try:
        parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    except ValueError:  # a backend that cannot stream results, such as "multiprocessing"
        parallel = Parallel(n_jobs)
    done = len(tasks) - len(todo)
    for number, value in progress(parallel(calls), description, total=len(tasks), initial=done):
        values[number] = value
        if path := paths[number]:
            cache.store(path, value)
    return values


def _numbered(
    number: int, function: Callable[..., T], task: tuple, threads: int | None
) -> tuple[int, T]:
    with _thread_pools().limit(limits=threads):
        return number, function(*task)
