"""Executes a run site by itself, among the names that its function had when it was last called."""

import ast
import builtins
import contextlib
import os
from typing import Any, Dict, List, Set, Tuple

import numpy as np

from ..context import is_tensor, project_path, project_root
from ..observers.results import Results
from ..observers.values import as_array, leaves
from ..observers.watch import Watch
from . import SITE_RESULT
from .remains import FEEDS, Remains, as_default
from .sites import head_nodes, statements_at

RESULT = "_verifier_result"
# Marks, in the course, the names that the original lacked at a site.
LACKS = "lacks "
MOST_NUMBERS = 2000


class SiteVisits:
    def __init__(self, watch: Watch, results: Results, remains: Remains) -> None:
        self.wanted: List[Dict[str, Any]] = watch.job.get("sites", [])
        self._watch = watch
        self._results = results
        self._remains = remains
        self._side = int(not watch.is_original)
        self._functions = {
            (site["path"], *function)
            for site in self.wanted
            for function in site["functions"][self._side]
        }
        self._names = {name for _, name, _, _ in self._functions}
        self._frames: Dict[Tuple[Any, ...], Any] = {}
        self._compiled: Dict[str, Any] = {}

    def install(self) -> None:
        self._watch.lines.on_call.append(self._note_frame)

    def visit(self, site: Dict[str, Any], call: int) -> None:
        watch, label = self._watch, site["label"]
        earlier, code, reads = self._compiled.get(label) or self._compile(site)
        space = self._namespace(site)
        holder = space.get((site["receiver"] or [""])[0])
        session = self._remains.session_of(holder)
        runs, level = watch.updates.runs, watch.pilot.made_up_feeds.level
        with as_default(session):
            for assignment, names in earlier:
                if names - space.keys():
                    with contextlib.suppress(Exception):
                        exec(assignment, space)
            space.update(self._lacking(site, code, reads - space.keys(), call, holder))
            watch.pilot.made_up_feeds.level, watch.pilot.occasion = site["made_up"], (label, call)
            try:
                exec(code, space)
            finally:
                watch.pilot.made_up_feeds.level = level
        if watch.is_original and watch.updates.runs == runs:
            raise ValueError("no session was run")
        given = [space.get(RESULT), *(eval(name, space) for name in site["results"])]
        self._results.add(SITE_RESULT + label, _with_shapes(given))
        self._results.keep({x: space[x] for x in reads if x in space}, " after " + label)

    def _note_frame(self, frame: Any) -> None:
        code = frame.f_code
        for key in self._functions if code.co_name in self._names else ():
            is_inside = key[2] <= frame.f_lineno <= key[3]
            if is_inside and key[:2] == (project_path(code.co_filename), code.co_name):
                self._frames[key] = frame

    def _namespace(self, site: Dict[str, Any]) -> Dict[str, Any]:
        keys = [(site["path"], *function) for function in site["functions"][self._side]]
        frames = [self._frames[key] for key in keys if key in self._frames]
        space = dict(
            frames[0].f_globals if frames else vars(self._remains.holder(site["path"], ""))
        )
        for frame in frames:
            space.update(frame.f_locals)
        if site["receiver"] and keys[0] not in self._frames:
            name, owner = site["receiver"]
            space[name] = self._remains.holder(site["path"], owner)
        return space

    def _lacking(
        self, site: Dict[str, Any], code: Any, unbound: Set[str], call: int, holder: Any
    ) -> Dict[str, Any]:
        """The migrated code is given no name that the original had by itself."""
        course, label = self._watch.course, site["label"]
        lacked = course.decisions.setdefault(LACKS + label, {})
        if course.leads:
            lacked.update(dict.fromkeys(x for x in unbound if not hasattr(builtins, x)))
        key, session = "{} {}".format(label, call), self._remains.session_of(holder)
        wanted = (x for x in unbound if x in lacked or FEEDS.fullmatch(x))  # that may be renamed
        given = {name: self._remains.value_for(name, key, session, holder) for name in wanted}
        return {**given, **self._remains.own_objects(code, label, given)}

    def _compile(self, site: Dict[str, Any]) -> Any:
        filename = os.path.join(project_root(), site["path"])
        statements, compiled = self._watch.pilot.instruments.pieces(filename)
        earlier = []
        for number, is_rewritten in zip(site["earlier"][self._side], site["rewritten"]):
            node = statements[number]
            assignment = _first_turn(node) if isinstance(node, ast.For) else node
            names = _names([assignment], ast.Store)
            # An edit has its line count as run.
            earlier.append((compiled([assignment], _kept_result if is_rewritten else None), names))
        own = [statements[number] for number in site["statements"][self._side]]
        reads = _names(own, ast.Load) - (_names(own, ast.Store) - _names(own[:1], ast.Load))
        self._compiled[site["label"]] = earlier, compiled(own, _kept_result), reads
        return self._compiled[site["label"]]


def _names(statements: List[Any], context: Any) -> Set[str]:
    nodes = (node for each in statements for node in head_nodes(each))
    return {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, context)}


def _first_turn(loop: Any) -> Any:
    assignment = statements_at("_ = next(iter(_))", loop)[0]
    assignment.targets, assignment.value.args[0].args = [loop.target], [loop.iter]
    return assignment


def _kept_result(node: Any) -> Any:
    """What it would return, or test."""
    if not isinstance(node, (ast.Return, ast.If, ast.While)):
        return node
    assignment = statements_at(RESULT + " = None", node)[0]
    given = node.value if isinstance(node, ast.Return) else node.test
    assignment.value = given or assignment.value
    return assignment


def _with_shapes(value: Any) -> Any:
    """No code follows that would show a result of another shape, or a tensor for an array."""
    rows = [np.zeros(1)]
    for _, leaf in leaves(value):
        array = as_array(leaf)
        if array is not None:
            # Only its length tells, so that it cannot drown small numbers.
            layout = sum(axis * size for axis, size in enumerate(array.shape, 1)) + is_tensor(leaf)
            sample = array.ravel()[:: 1 + array.size // MOST_NUMBERS]
            rows += [sample.astype(np.float64), np.zeros(layout % 97)]
    return np.concatenate(rows)
