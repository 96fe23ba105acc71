"""Tries steps on the original, and undoes those that fail."""

import copy
import signal
from typing import Any, Dict, List, Optional

import numpy as np

from ..context import Stop, describe_error, internal, tf, tf1, wrap
from ..driving.callables import Step
from ..driving.evaluation import Observation
from ..driving.steps import Driver
from ..observers.watch import Watch
from ..seeding.determinism import real_time
from .feeds import Feeds
from .rehearsal import Rehearsal
from .search import Trial

# So that one endless guess leaves time for others. A longer job gives each trial its share.
SECONDS_PER_TRIAL = 20
SHARE_PER_TRIAL = 0.3


class TooLong(BaseException):
    """Raised by the alarm."""


class Snapshot:
    """The state that building part of a graph changes."""

    def __init__(self, watch: Watch, graph: Any) -> None:
        self.watch = watch
        self.graph = graph
        self.records = len(watch.ledger.records)
        self.layers = len(watch.sharing.layers)
        self.declared = dict(watch.sharing.store)
        if graph is not None:
            with graph.as_default():
                scopes = internal("ops.variable_scope")
                self.store = scopes._get_default_variable_store()
                self.scopes = scopes.get_variable_scope_store()
            self.variables = dict(self.store._vars)
            self.counts = dict(self.scopes.variable_scopes_count)
            self.collections = {key: list(items) for key, items in graph._collections.items()}

    def restore(self) -> None:
        del self.watch.ledger.records[self.records :]
        del self.watch.sharing.layers[self.layers :]
        self.watch.sharing.store = dict(self.declared)
        if self.graph is not None:
            self.store._vars = dict(self.variables)
            self.scopes.variable_scopes_count = dict(self.counts)
            self.graph._collections = {key: list(items) for key, items in self.collections.items()}


class Bench:
    """Builds one list of steps, keeping those that work."""

    def __init__(self, watch: Watch, driver: Driver) -> None:
        self.watch = watch
        self._deadline = real_time() + watch.job["seconds"]
        self.driver = driver
        self.graph = None if tf.executing_eagerly() else tf1.get_default_graph()
        self.steps: List[Step] = []
        self.rehearsal = Rehearsal(watch)
        self._feeds = Feeds(driver)
        self.last: Optional[Observation] = None
        self._model_start = Snapshot(watch, self.graph), 0
        self._next_id = 0
        self.is_long = False

    def begin_model(self) -> None:
        self._model_start = Snapshot(self.watch, self.graph), len(self.steps)

    def abandon_model(self) -> None:
        snapshot, count = self._model_start
        snapshot.restore()
        self.driver.fixtures.clear()
        del self.steps[count:]

    def add(self, step: Step) -> Step:
        """Keep a step without trying it."""
        self._next_id += 1
        self.steps.append(dict(copy.deepcopy(step), id=self._next_id))
        return self.steps[-1]

    def attempt(self, step: Step, keep_weak: bool = True, is_stateful: bool = False) -> Trial:
        """Keep the step if it works. With `is_stateful`, its object is not rebuilt if it fails."""
        snapshot = Snapshot(self.watch, self.graph)
        fixtures = dict(self.driver.fixtures)
        step = self.add(step)
        operations = getattr(self.graph, "version", 0)
        self._feeds.wanted = {}
        trial = self._try(step)
        trial.fed = self._feeds.wanted
        if not trial.error and _is_truncated(step, trial):
            trial.error = describe_error(TypeError("fractions were fed to an int32 placeholder"))
        trial.depth = getattr(self.graph, "version", 0) - operations
        if trial.error and step.get("gradients") and "radient" in trial.message:
            self.steps.pop()
            snapshot.restore()
            return self.attempt(dict(step, gradients=False), keep_weak, is_stateful)
        if not trial.error and (keep_weak or not trial.weak):
            return trial
        self.steps.pop()
        snapshot.restore()
        self.driver.fixtures = fixtures
        if "step" in step["on"] and not is_stateful:
            self._rebuild_model()
        return trial

    def seconds_left(self) -> float:
        return float(self._deadline - real_time())

    def _rebuild_model(self) -> None:
        """A failed call may have left its object half built."""
        snapshot, count = self._model_start
        snapshot.restore()
        for step in self.steps[count:]:
            self._try(step)

    def _try(self, step: Step) -> Trial:
        watch = self.watch
        lines, records = watch.lines.count, len(watch.ledger.records)
        changes, printed = watch.updates.changes, watch.printed.size
        watch.updates.restart()
        signal.alarm(max(SECONDS_PER_TRIAL, int(watch.job["seconds"] * SHARE_PER_TRIAL)))
        try:
            self.last = observation = self.rehearsal.run(self.driver.run, step)
        except Stop:
            self.is_long, self.last = True, Observation()
            step["gradients"] = False  # it gives no result, and a tape would record all its runs
            return Trial(None, watch.lines.count - lines)
        except TooLong:
            return Trial(describe_error(TimeoutError("it took too long")), 0)
        except (Exception, SystemExit) as error:
            failed = Trial(_explained(error), watch.lines.count - lines)
            failed.unmade = self.driver.making
            return failed
        finally:
            signal.alarm(0)
        step["effect"], step["nodes"] = observation.is_effect, observation.nodes
        step["gradients"] = step.get("gradients") and observation.gradients is not None
        arrays = [array for array in observation.arrays() if array.size]
        has_nan = any(not np.isfinite(array).all() for array in arrays)
        gave_object = any(value is not None for _, value in observation.outputs)
        made = [r for r in watch.ledger.records[records:] if r.role == "model"]
        did_something = made or watch.updates.changes != changes or watch.printed.size != printed
        is_empty = not (arrays or gave_object or did_something or "step" in step["on"])
        return Trial(None, watch.lines.count - lines, weak=has_nan or is_empty)


def _is_truncated(step: Step, trial: Trial) -> bool:
    """A session accepts guessed fractions where callers pass whole numbers."""
    given = dict(step["arguments"])
    whole = [name for name, spec in trial.fed.items() if "int" in spec["dtype"]]
    return any("float" in given[name].get("dtype", "") for name in whole)


def _explained(error: BaseException) -> Dict[str, Any]:
    described = describe_error(error)
    if "must feed a value for placeholder" in str(error):
        described["message"] = "its result needs a placeholder to be fed"
    return described


def install() -> None:
    def ring(*_: Any) -> None:
        raise TooLong

    signal.signal(signal.SIGALRM, ring)
    for name, module in (("Constant", "ops.init_ops"), ("Constant", "ops.init_ops_v2")):
        wrap(getattr(internal(module), name, None), "__call__", _insist_on_size)


def _insist_on_size(call: Any, initializer: Any, shape: Any, *args: Any, **kwargs: Any) -> Any:
    """TF1 pads a constant that is too short, so a wrong guess at a width would seem to work."""
    sizes = [int(size) for size in tf.TensorShape(shape).as_list()]
    count = np.size(initializer.value)
    if count not in (1, int(np.prod(sizes))):
        raise ValueError("a constant initializer holds {} values for shape {}".format(count, sizes))
    return call(initializer, shape, *args, **kwargs)
