"""What a step did, and the planner's own run of the steps where that can serve as the trace."""

import contextlib
import copy
from typing import Any, Dict, Iterator, List, Optional, Tuple

from ..driving.callables import Step
from ..observers.watch import Watch

# The planner sets these from what a step gave. On the original they change nothing that it gives.
LEARNT = ("effect", "gradients")


@contextlib.contextmanager
def step_result(watch: Watch, step: Step) -> Iterator[Dict[str, Any]]:
    """Yields a dict for the step's outputs or error, and adds what else happened meanwhile."""
    printed, changes, runs = len(watch.printed.parts), watch.updates.changes, watch.updates.runs
    result: Dict[str, Any] = {}
    yield result
    result.update(
        id=step["id"],
        changed=watch.updates.changes > changes,
        computed=watch.updates.runs > runs and watch.printed.has_numbers(printed),
        state=[len(record.history) - 1 for record in watch.ledger.records],
        printed=[printed, len(watch.printed.parts)],
        tick=watch.updates.tick,
    )


class Rehearsal:
    """If every first guess was right, the original has already been run as the plan says."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._taken: List[Tuple[Step, Dict[str, Any]]] = []
        self._is_faithful = True

    def run(self, run_step: Any, step: Step) -> Any:
        was_faithful, self._is_faithful = self._is_faithful, False
        with step_result(self._watch, step) as result:
            observation = run_step(step)
            if was_faithful:
                result.update(observation.describe(self._watch.arrays))
                self._taken.append((copy.deepcopy(step), result))
        self._is_faithful = was_faithful
        return observation

    def trace(self, steps: List[Step], steps_run: int) -> Optional[Dict[str, Any]]:
        taken = [_essence(step) for step, _ in self._taken]
        is_whole = self._is_faithful and 0 < steps_run == len(steps)
        # A run of a script's length is cut short by other limits here than when it is observed.
        if not is_whole or self._watch.updates.count or taken != list(map(_essence, steps)):
            return None
        return dict(self._watch.finish(), steps=[result for _, result in self._taken], error=None)


def _essence(step: Step) -> Step:
    return {key: value for key, value in step.items() if key not in LEARNT}
