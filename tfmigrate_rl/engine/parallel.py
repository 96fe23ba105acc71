"""Run one function over many items in forked processes, which need nothing sent to them."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_inherited: list[Callable[[int], Any]] = []


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def forked_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int
) -> list[_Result]:
    """The results in order. Where processes cannot be had, or one dies, this one does the work."""
    results: dict[int, _Result] = {}
    # A fork copies the locks that other threads hold, but not the threads that would free them.
    if min(jobs, len(items)) > 1 and hasattr(os, "fork") and threading.active_count() == 1:
        _fill(results, lambda index: function(items[index]), len(items), jobs)
    return [results[at] if at in results else function(item) for at, item in enumerate(items)]


def _fill(results: dict[int, Any], task: Callable[[int], Any], count: int, jobs: int) -> None:
    import multiprocessing  # slow to import
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    try:
        context = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(min(jobs, count), context, _start, (task,))
    except (OSError, NotImplementedError):  # no semaphores, as in some containers
        return
    try:
        results.update(enumerate(pool.map(_run, range(count))))
    except BrokenProcessPool:
        return
    finally:
        pool.shutdown(cancel_futures=True)


def _start(task: Callable[[int], Any]) -> None:
    _inherited.append(task)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _inherited[0](index)
