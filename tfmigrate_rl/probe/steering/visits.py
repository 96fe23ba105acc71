"""Calls, once a script has ended, the functions that it never called, on the objects that it made.

Their arguments are such objects too, or else unknown values, so that each run site in them is fed
what its placeholders ask for.
"""

import contextlib
import dis
import inspect
import os
import re
import sys
from typing import Any, Dict, List, Optional, Set

from ..context import (
    BaseSession,
    Stop,
    as_variable,
    defined_at,
    is_symbolic,
    project_root,
)
from ..driving.callables import takes_nothing
from ..observers.results import Results
from ..observers.values import leaves
from ..observers.watch import Watch
from ..seeding import determinism
from ..stand_ins import SIZE
from ..stand_ins.unknown import Unknown
from . import PATH, PATH_NAME

SESSION = re.compile(r"sess|session|tf_sess(ion)?")
COUNT = re.compile(r"(.*_)?(step|epoch|episode|iter|iteration|size|count|num)s?|(n|num)_.*|[ikn]")
# The second call shows what the first did to an optimizer.
CALLS = 3
FIRST_EPOCH = 1000
RUNS = re.compile(SESSION.pattern + "|run|eval|saver|predict|fit|train_on_batch")
# Mark, in the course, the classes of a visit's arguments and the visits that build ops.
GIVES, BUILDS = "gives ", "builds "


class Visits:
    def __init__(self, watch: Watch, results: Results, wanted: List[List[str]]) -> None:
        """Each visit is a file, a class or the empty name, and a function."""
        self.failed: List[List[str]] = []
        self._watch = watch
        self._results = results
        self._wanted = wanted
        self._objects: List[Any] = []

    def install(self) -> None:
        if self._wanted:
            self._watch.lines.on_call.append(self._note_object)

    def make(self, main: Any) -> Optional[BaseException]:
        """The error of the migrated code, if any. The original's are only listed."""
        watch = self._watch
        for number, visit in enumerate(self._wanted, FIRST_EPOCH):
            determinism.seed(number)
            watch.noise.epoch = number
            try:
                for call in range(CALLS):
                    self._visit(main, call, *visit)
            except Stop:
                break
            except (Exception, SystemExit) as error:
                if not watch.is_original:
                    return error
                self.failed.append(visit)
        return None

    def _note_object(self, frame: Any) -> None:
        if frame.f_code.co_name == "__init__" and frame.f_code.co_argcount:
            self._objects.append(frame.f_locals[frame.f_code.co_varnames[0]])

    def _visit(self, main: Any, call: int, path: str, owner: str, name: str) -> None:
        watch, label = self._watch, "{}.{}() in {}".format(owner, name, path).lstrip(".")
        function = getattr(self._holder(main, path, owner), name)
        holder = getattr(function, "__self__", None)
        sessions = [
            x for x in getattr(holder, "__dict__", {}).values() if isinstance(x, BaseSession)
        ]
        session = [None, *watch.updates.sessions.values(), *sessions][-1]
        given = {
            each.name: _argument(each.name, "{} {}".format(label, call), session, vars(main), owner)
            for each in inspect.signature(function).parameters.values()
            if each.default is each.empty
            and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }
        given.update(self._own_objects(function, label, given))
        runs, variables = watch.updates.runs, len(watch.ledger.records)
        with contextlib.ExitStack() as stack:
            size = session.graph.version if session else 0
            for context in (session, session.graph) if session else ():
                stack.enter_context(context.as_default())
            parts = [leaf for _, leaf in leaves(function(**given))]
            self._run_returned(parts, session, label)
        only_built = session and session.graph.version != size and watch.updates.runs == runs
        if watch.is_original and only_built:
            raise ValueError("it builds a graph, which nothing would run")
        if watch.is_original and len(watch.ledger.records) != variables:
            raise ValueError("it makes variables, as no caller has it do twice")
        records = [watch.ledger.find(part) for part in parts if as_variable(part) is not None]
        if records:
            self._results.add("the variables from " + label, [r.latest for r in records if r])

    def _run_returned(self, parts: List[Any], session: Any, label: str) -> None:
        """Ops that a function builds for its caller have become functions, or have already run."""
        decisions, name = self._watch.course.decisions, BUILDS + label
        if self._watch.is_original and any(map(_is_op, parts)):
            decisions[name] = {}
            values = [session.run(x) for x in parts if _is_op(x)]
        elif name in decisions:
            values = [x() if takes_nothing(x) else x for x in parts]
        else:
            return
        self._results.add("what is built by " + label, [x for x in values if x is not None])

    def _own_objects(self, function: Any, label: str, given: Dict[str, Any]) -> Dict[str, Any]:
        """An unknown value in a model's place would let its run sites pass without a run."""
        course, objects = self._watch.course, list({id(x): x for x in self._objects}.values())
        kinds = course.decisions.setdefault(GIVES + label, {})
        for name in filter(lambda x: course.leads and isinstance(given[x], Unknown), given):
            used = _attributes_read(function, name)
            fitting = [x for x in objects if used and all(hasattr(x, each) for each in used)]
            if fitting:
                kinds[name] = type(fitting[-1]).__name__
            elif any(map(RUNS.fullmatch, used)):
                raise LookupError("the script made no " + name)
        found = {}
        for place, name in enumerate(name for name in sorted(kinds) if name in given):
            alike = [x for x in objects if type(x).__name__ == kinds[name]]
            found[name] = alike[place % len(alike)]
        return found

    def _holder(self, main: Any, path: str, owner: str) -> Any:
        """The module, or the object of that class that was made last."""
        if not owner:
            filename = os.path.join(project_root(), path)
            modules = [main, *list(sys.modules.values())]
            return next(
                x for x in modules if getattr(x, "__dict__", {}).get("__file__") == filename
            )
        for candidate in reversed(self._objects):
            for kind in type(candidate).__mro__:
                places = filter(None, map(defined_at, vars(kind).values()))
                if kind.__name__ == owner and any(x.startswith(path + ":") for x in places):
                    return candidate
        raise LookupError("the script made no " + owner)


def _is_op(value: Any) -> bool:
    """An assignment to a resource variable is a variable itself."""
    return is_symbolic(value) or is_symbolic(getattr(as_variable(value), "_parent_op", None))


def _attributes_read(function: Any, name: str) -> Set[str]:
    steps = list(dis.get_instructions(inspect.unwrap(getattr(function, "__func__", function))))
    return {
        second.argval
        for first, second in zip(steps, steps[1:])
        if first.opname.startswith(("LOAD_FAST", "LOAD_DEREF"))
        and first.argval == name
        and second.opname in ("LOAD_ATTR", "LOAD_METHOD")
    }


def _argument(name: str, label: str, session: Any, names: Dict[str, Any], owner: str) -> Any:
    if SESSION.fullmatch(name):
        return session
    if not owner and name in names:
        return names[name]
    if PATH_NAME.fullmatch(name):
        return PATH
    return SIZE if COUNT.fullmatch(name) else Unknown("the argument " + name, label + name)
