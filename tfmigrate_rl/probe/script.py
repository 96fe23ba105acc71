"""Runs a script, and notes the numbers that it ends with."""

import functools
import pickle
import sys
import types
from typing import Any, Dict, List, Set

import numpy as np

from . import modules
from .runtime import Stop, describe_error, project_path, wrap
from .values import as_vector
from .watch import Watch

MAX_RETURNS, MAX_NUMBERS = 60, 100000
# Functions that write numbers to a file, and where those are among their arguments.
SAVERS = ((np, "save", 1), (np, "savez", 1), (np, "savez_compressed", 1), (np, "savetxt", 1))


class Results:
    """What a script computed and perhaps never printed: its last names, its functions' results
    and what it saved."""

    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        self.values: Dict[str, List[Any]] = {}
        self._runs_at_entry: Dict[int, int] = {}
        self._ran_session: Dict[str, bool] = {}
        # Some of the numbers that sessions gave, and how much had been printed before the first.
        self._fetched: Set[float] = set()
        self._printed_before = -1

    def install(self) -> None:
        self.watch.lines.on_call, self.watch.lines.on_return = self._called, self._returning
        self.watch.updates.on_fetched = self._note_fetched
        for owner, name, position in (*SAVERS, (pickle, "dump", 0)):
            wrap(owner, name, functools.partial(self._saving, name, position))

    def _note_fetched(self, values: List[Any]) -> None:
        if len(values) and self._printed_before < 0:
            self._printed_before = len(self.watch.printed.parts)
        for array in map(np.asarray, values if len(self._fetched) < MAX_NUMBERS else ()):
            if array.dtype.kind == "f":
                self._fetched.update(float(x) for x in array.ravel()[:8] if x != np.round(x, 2))

    def _saving(self, name: str, position: int, save: Any, *args: Any, **kwargs: Any) -> Any:
        if project_path(sys._getframe(2).f_code.co_filename):
            saved = args[:1] if position == 0 else [args[position:], kwargs]
            self._add("what {}() saves".format(name), saved)
        return save(*args, **kwargs)

    def _add(self, name: str, value: Any) -> None:
        earlier = self.values.setdefault(name, [])
        if len(earlier) < MAX_RETURNS and not self.watch.updates.marked:
            earlier.append(_numbers(value))

    def _called(self, frame: Any) -> None:
        self._runs_at_entry[id(frame)] = self.watch.updates.runs

    def _returning(self, frame: Any, value: Any) -> None:
        ran_session = self._runs_at_entry.pop(id(frame), None) != self.watch.updates.runs
        code = frame.f_code
        path = project_path(code.co_filename)
        if not path or code.co_name.startswith("<") or self.watch.ledger.frozen:
            return
        owner = frame.f_locals.get("self")
        prefix = "" if owner is None else type(owner).__name__ + "."
        name = "{}{}() in {}".format(prefix, code.co_name, path)
        self._ran_session[name] = ran_session or self._ran_session.get(name, False)
        self._add("the result of " + name, value)
        is_outermost = code.co_name == "main" or frame.f_back.f_code.co_name == "<module>"
        # Past the mark, one side may get further than the other.
        if is_outermost and not self.watch.updates.marked:
            self.keep(frame.f_locals, " in " + name)

    def keep(self, names: Dict[str, Any], where: str = "") -> None:
        for name, value in list(names.items()):
            if name.startswith("_") or isinstance(value, (type, types.ModuleType)):
                continue
            self.values["the value of " + name + where] = [_numbers(value)]
            if project_path(_home(value)):
                for field, held in list(getattr(value, "__dict__", {}).items()):
                    label = "the value of {}.{}{}".format(name, field, where)
                    self.values[label] = [_numbers(held)]

    def describe(self) -> Dict[str, Any]:
        """`computed` names the results that hold something which TensorFlow gave."""
        # A function that never runs a session only builds the graph, or does not use TensorFlow.
        idle = [name for name, ran in self._ran_session.items() if not ran]
        unwanted = tuple(" " + name for name in idle) if self.watch.is_baseline else ()
        kept = {
            name: found
            for name, found in self.values.items()
            if all(each is not None for each in found) and not name.endswith(unwanted)
        }
        is_eager = not self.watch.updates.runs and bool(self.watch.ledger.records)
        computed = [
            name
            for name, found in kept.items()
            if any((is_eager and v.size > 1) or not self._fetched.isdisjoint(v) for v in found)
        ]
        start = 0 if is_eager or self.watch.printed.is_all else self._printed_before
        computed += ["printed"] if start >= 0 and self.watch.printed.has_numbers(start) else []
        results = {name: list(map(self.watch.arrays.add, found)) for name, found in kept.items()}
        return {"results": results, "computed": computed}


def run(watch: Watch, path: str, arguments: List[str]) -> Dict[str, Any]:
    results = Results(watch)
    results.install()
    main = types.ModuleType("__main__")
    error = None
    try:
        modules.run_as_main(path, arguments, main)
    except Stop:
        pass
    except SystemExit as ending:
        error = describe_error(ending) if ending.code else None
    except MemoryError:
        raise
    except Exception as failure:
        error = describe_error(failure)
    trace = watch.finish()
    if not trace["stopped"]:
        results.keep(vars(main))
        if watch.trainers is not None and not error:
            results.keep(watch.trainers.outputs())
    return dict(trace, error=error, **results.describe())


def _numbers(value: Any) -> Any:
    try:
        vector = as_vector(value)
    except Exception:
        # A user's container may do anything when it is read.
        return None
    return vector if vector is not None and np.size(vector) <= MAX_NUMBERS else None


def _home(value: Any) -> str:
    constructor = getattr(type(value).__init__, "__code__", None)
    return constructor.co_filename if constructor else ""
