"""Interpret a project: its scripts from the top, and whatever they leave uncalled from outside."""

from __future__ import annotations

import ast
import functools
import re

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project, tf_name
from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow import catalogue
from tfmigrate_rl.codemods.sessions.flow import values as v
from tfmigrate_rl.codemods.sessions.flow.access import decorators, lineage
from tfmigrate_rl.codemods.sessions.flow.records import (
    Decisions,
    Effect,
    Event,
    Fetch,
    Frame,
    Record,
    Run,
)
from tfmigrate_rl.codemods.sessions.flow.state import Again, Arguments, Skip
from tfmigrate_rl.codemods.sessions.flow.statements import OutOfSteps
from tfmigrate_rl.codemods.sessions.flow.tensorflow import ASSIGNS, TensorFlow
from tfmigrate_rl.codemods.sessions.flow.values import PLAIN, UNKNOWN, Kind, Role, Value
from tfmigrate_rl.codemods.sessions.refusals import Declined

_RUN = ("fetches", "feed_dict", "options", "run_metadata")
_EVAL = ("feed_dict", "session")
_LOOKS_LIKE_SESSION = re.compile(r"sess(ion)?(\(\))?$", re.IGNORECASE)


class Interpreter(TensorFlow):
    def __init__(self, project: Project, decisions: Decisions, concerned: list[Module]) -> None:
        super().__init__(project, decisions)
        self.modules: dict[Module, Frame] = {}
        self._concerned = concerned

    def interpret(self) -> None:
        for module in self._concerned:
            self._guarded(module, module.tree, functools.partial(self.load_module, module))
        while function := self._uncalled():
            self.called.add(function.node)
            self._guarded(function.module, function.node, functools.partial(self._enter, function))

    def _guarded(self, module: Module, node: ast.AST, work: functools.partial[object]) -> None:
        self.steps, self.sessions = 0, []
        try:
            work()
        except (OutOfSteps, RecursionError):
            message = "the analysis gave up here"
            self.flow.problems.append(Declined(module, node, refusals.TOO_LARGE, message))

    def _uncalled(self) -> v.Function | None:
        """Constructors first, then what builds, then what runs, as a user would call them."""
        left = [
            function
            for function in self.functions
            if function.node not in self.called and function.module in self._concerned
        ]
        return min(left, key=self._urgency, default=None)

    def _urgency(self, function: v.Function) -> tuple[int, ...]:
        name = getattr(function.node, "name", "")
        is_used = self._is_named(function.module, name)
        if function.cls is None:
            return (int(is_used), 0, 0)
        is_base = any(function.cls in lineage(c)[1:] for f in self.functions if (c := f.cls))
        runs = any(getattr(n, "attr", "") in ("run", "eval") for n in ast.walk(function.node))
        has_instance = any(function.cls in lineage(each.cls) for each in self.instances)
        if name == "__init__":
            return (int(self._is_named(function.module, function.cls.node.name)), 1, is_base)
        return (2, not has_instance, name.startswith("_") + 2 * runs)

    def _is_named(self, module: Module, name: str) -> bool:
        return name in self._names_read

    @functools.cached_property
    def _names_read(self) -> set[str]:
        calls = (call.func for module in self._concerned for call in module.nodes(ast.Call))
        return {getattr(func, "id", getattr(func, "attr", "")) for func in calls}

    def _enter(self, function: v.Function) -> None:
        """Call it as code outside the project would, with arguments that are not known."""
        module = function.module
        frame = Frame(module, module.tree, None, is_owner=False)
        self.stack.append(frame)
        try:
            as_graph = False
            for _ in range(8):
                record = Record(frame, module.statement(function.node), as_graph, is_outside=True)
                try:
                    with self.recording(record):
                        self._call_from_outside(function)
                    break
                except Again as again:
                    as_graph = again.as_graph
        except Skip:
            pass
        finally:
            self.stack.pop()

    def _call_from_outside(self, function: v.Function) -> None:
        given, cls = Arguments(function.node, rest=UNKNOWN), function.cls
        if cls is None or "staticmethod" in decorators(function):
            self.call(function, given)
        elif "classmethod" in decorators(function):
            self.call(v.Bound(function, (cls,)), given)
        elif getattr(function.node, "name", "") == "__init__":
            self.instantiate(cls, given)
        else:
            known = [each for each in reversed(self.instances) if cls in lineage(each.cls)]
            self.call(v.Bound(function, (known[0] if known else self.instantiate(cls, given),)), given)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        choices = v.present(callee)
        known = [each for each in choices if each not in (UNKNOWN, PLAIN) and not isinstance(each, v.Const)]
        choices = known or choices
        if len(choices) == 1:
            return self._call(choices[0], arguments)
        results: list[Value] = []
        self.alternatives(
            [lambda each=each: results.append(self._call(each, arguments)) for each in choices]  # type: ignore[misc]
        )
        return v.join(results)

    def _call(self, callee: Value, given: Arguments) -> Value:
        match callee:
            case v.Function() if callee.module in self._concerned or _has_graph(given):
                return self.call_function(callee, given)
            case v.Function():
                self.affect(Effect.PYTHON)
                return PLAIN
            case v.Bound():
                args, named = [*callee.args, *given.args], dict(callee.named) | given.named
                return self.call(callee.function, Arguments(given.node, args, named, given.rest))
            case v.Class():
                return self.instantiate(callee, given)
            case v.Instance():
                return self._call_instance(callee, given)
            case v.Foreign(dotted) if dotted.startswith("tf2_support."):
                return self.call_tensorflow(catalogue.SUPPORT + dotted.partition(".")[2], given)
            case v.Foreign(dotted):
                name = tf_name(dotted)
                return self.call_python(dotted, given) if name is None else self.call_tensorflow(name, given)
            case v.Method(v.Container() as container, name):
                return self.call_container(container, name, given)
            case v.Method(receiver, name):
                return self.call_method(receiver, name, given)
            case v.Thing():
                return self.call_thing(callee, given)
            case v.Tensor() | v.Input() | v.Handle():
                return self.tensor(given.node, Kind.PURE, [callee, *given.all])
        if callee is not UNKNOWN:
            return self.call_plain(given)
        return self._call_on_unknown(given)

    def _call_on_unknown(self, given: Arguments) -> Value:
        """A method that only TensorFlow's objects have shows what the receiver is."""
        name = getattr(getattr(given.node, "func", None), "attr", "")
        if self.project.tf_references(self.module) and given.args:
            if name in ASSIGNS or (name == "load" and any(v.has_role(x, Role.SESSION) for x in given.all)):
                return self.call_method(v.VARIABLE, name, given)
            if name in ("minimize", "compute_gradients", "apply_gradients"):
                return self.call_method(v.Thing(Role.OPTIMIZER), name, given)
            if name in ("save", "restore") and v.has_role(given.args[0], Role.SESSION):
                if "saver" in ast.unparse(given.node.func).lower():  # type: ignore[attr-defined]
                    return self.call_method(v.Thing(Role.SAVER), name, given)
        if name in ("as_list", "get_shape"):
            return PLAIN
        return self.call_unknown(given)

    def _call_instance(self, instance: v.Instance, given: Arguments) -> Value:
        if method := self.method(instance, "__call__"):
            return self.call(method, given)
        if not self.is_layer(instance):
            return self.call_unknown(given)
        result = self.apply_layer(Role.LAYER, given)
        if isinstance(result, v.Tensor) and (method := self.method(instance, "call")):
            return self.tensor(given.node, Kind.PURE, [result, self.call(method, given)])
        return result

    # Runs

    def evaluate_call(self, node: ast.Call) -> Value:
        func = node.func
        if isinstance(func, ast.Attribute) and func.attr in ("run", "eval"):
            if (result := self._try_run(node, func)) is not None:
                return result
        callee = self.unopened(func) if isinstance(func, ast.Attribute) else self.evaluate(func)
        return self.call(callee, self.arguments(node))

    def _try_run(self, node: ast.Call, func: ast.Attribute) -> Value | None:
        receiver = self._scout(func.value)
        is_session = v.has_role(receiver, Role.SESSION) or (
            all(each in (UNKNOWN, PLAIN) for each in v.present(receiver))
            and bool(_LOOKS_LIKE_SESSION.search(ast.unparse(func.value)))
        )
        roles = Role.VARIABLE, Role.CONSTANT, Role.FROZEN, Role.INIT_ALL, Role.INIT_NOTHING, Role.RESTART
        is_op = any(isinstance(each, v.Tensor | v.Source) for each in v.options(receiver))
        is_op = is_op or v.has_role(receiver, *roles) or (
            receiver is UNKNOWN and any(k.arg in _EVAL for k in node.keywords)
        )
        if not (is_session and func.attr == "run") and not is_op:
            return None
        self.need_own_statement(node)
        if self.record.is_graph:
            self.refuse(node, refusals.TANGLED, "this statement both builds ops and runs the session")
        bound = bind(node, _RUN if is_session else _EVAL)
        if bound is None or bound.keys() - {"fetches", *_EVAL} or (is_session and "fetches" not in bound):
            self.refuse(node, refusals.UNSUPPORTED, "this run has arguments other than fetches and feeds")
        fetched = bound["fetches"] if is_session else func.value
        given = func.value if is_session else bound.get("session")
        session = self.evaluate(given) if given else self.default_session()
        fetches = [self._fetch(leaf) for leaf in fetch_leaves(fetched)]
        feed = bound.get("feed_dict")
        run = Run(self.record, node, fetched, fetches, feed, self.evaluate(feed) if feed else v.NONE, session)
        self.flow.runs[self.frame, node, self.turns] = run
        self.flow.events.append(Event("run", session, run))
        self.affect(Effect.RUNS)
        self.link()
        return PLAIN

    def _scout(self, node: ast.expr) -> Value:
        """The value of `node`, without a trace of having looked."""
        saved = len(self.flow.events)
        try:
            return self._inline(node)[0]
        finally:
            del self.flow.events[saved:]

    def _inline(self, node: ast.expr) -> tuple[Value, Record]:
        """Evaluate an expression as if it were a statement of its own."""
        outer, as_graph = self.record, False
        if self.builders or outer.is_graph:
            return self.unopened(node), outer
        while True:
            key = node, as_graph, outer
            record = self.once(key, lambda: Record(outer.frame, outer.statement, as_graph))  # noqa: B023
            try:
                with self.recording(record):
                    return (self.evaluate(node) if as_graph else self.unopened(node)), record
            except Again as again:
                if again.record is not record:
                    raise
                as_graph = again.as_graph

    def _fetch(self, node: ast.expr) -> Fetch:
        value, record = self._inline(node)
        self.record.effects |= record.effects
        self.record.loads |= record.loads
        for source in v.sources(value):
            self.link(source.record.module if isinstance(source, v.Handle) else source.module)
        return Fetch(node, value, record if v.tensors(value) else None)


def fetch_leaves(node: ast.expr) -> list[ast.expr]:
    """The fetches that are spelled out in lists, tuples and dicts."""
    parts: list[ast.expr] | None = None
    if isinstance(node, ast.List | ast.Tuple):
        parts = None if any(isinstance(part, ast.Starred) for part in node.elts) else node.elts
    elif isinstance(node, ast.Dict) and all(node.keys):
        parts = node.values
    return [node] if parts is None else [leaf for part in parts for leaf in fetch_leaves(part)]


def _has_graph(given: Arguments) -> bool:
    """Whether a file that has no TensorFlow code is given something that matters."""
    parts = (leaf for each in given.all for leaf in v.leaves(each))
    return any(isinstance(part, v.Tensor | v.Source | v.Thing | v.Instance | v.Function | v.Bound) for part in parts)
