"""Runs pieces of work a few at a time, and has a slow one wait for those behind it."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import TypeVar

from tfmigrate_rl.verify.running.budget import Budget, Turn

SHARE_OF_BUDGET = 0.25
_LOOK_SECONDS = 1.0
_Result = TypeVar("_Result")


def in_turns(
    order: Sequence[int],
    after: Mapping[int, Sequence[int]],
    work: Callable[[int, Turn, Mapping[int, _Result]], _Result],
    budget: Budget,
    threads: Executor,
    lanes: int,
) -> dict[int, _Result]:
    """Each piece is given the results of those that it comes `after`. Needs `2 * lanes` threads.

    One that is past its share is paused, so none of its work is lost. At most `lanes` are paused
    at once, or a run of slow pieces would start them all and finish none.
    """
    results: dict[int, _Result] = {}
    waiting = list(order)
    running: dict[Future[_Result], tuple[int, Turn]] = {}
    share = budget.seconds * SHARE_OF_BUDGET
    try:
        while waiting or running:
            ready = next((i for i in waiting if all(j in results for j in after[i])), None)
            active = [turn for _, turn in running.values() if turn.go.is_set()]
            paused = [turn for _, turn in running.values() if not turn.go.is_set()]
            slow = [turn for turn in active if time.monotonic() - turn.started > share]
            if len(active) < lanes and ready is not None:
                waiting.remove(ready)
                turn, earlier = Turn(budget), {j: results[j] for j in after[ready]}
                running[threads.submit(work, ready, turn, earlier)] = ready, turn
            elif len(active) < lanes and paused:
                paused[0].go.set()
            elif ready is not None and slow and len(paused) < lanes:
                slow[0].go.clear()
            else:
                for future in wait(running, _LOOK_SECONDS, FIRST_COMPLETED).done:
                    results[running.pop(future)[0]] = future.result()
    finally:
        for _, turn in running.values():
            turn.go.set()
    return results
