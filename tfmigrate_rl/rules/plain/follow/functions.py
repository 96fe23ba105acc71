"""Enter the project's own functions and classes, and hand callbacks to code out of sight."""

import ast
import dataclasses
import functools
import itertools

from tfmigrate_rl.analysis.arguments import Arguments, argument, defaults, method_name
from tfmigrate_rl.analysis.evaluation.methods import MethodKind, method_kind
from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.rules.plain.actions import FindsVariables, Replaced
from tfmigrate_rl.rules.plain.follow.names import is_session_name
from tfmigrate_rl.rules.plain.follow.results import Results, is_constructor
from tfmigrate_rl.rules.plain.follow.tensors import as_tensor
from tfmigrate_rl.rules.plain.graph import (
    Average,
    Cell,
    Erased,
    Label,
    Optimizer,
    Part,
    Rate,
    Saver,
    Session,
    Tensor,
    Variable,
    Writer,
)
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.trace import Call, Symbol, Visit
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Class,
    Closure,
    Instance,
    Record,
    Sequence,
    Unknown,
    Value,
    any_holds,
    holds,
    leaves,
)

_MOST_DEPTH = 30
_IDLE_DECORATORS = ("staticmethod", "classmethod", "property", "abstractmethod")
OF_GRAPH = (Erased, Label, Rate, Variable, Optimizer, Average, Saver, Writer, Record, Cell)


class Functions(Results):
    def call_unseen(self, given: Arguments[Value], *, is_repeatable: bool = False) -> Value:
        if not is_repeatable:
            self.visit.does |= Does.CALLS_OUT
            self.visit.calls_out.add(given.node)
        passed_on = self._for_thread(given)
        if any_holds((each for each in given.all if each is not passed_on), *OF_GRAPH):
            message = "a part of the graph is given to code that is not in sight"
            return self.refuse(given.node, message)
        for each in leaves(Sequence(given.all)):
            if isinstance(each, Closure):
                self._call_back(each, given.named.get("args"))
        if self.all_sessions and self._may_run_graph(given):
            for session in self.all_sessions:
                self.change(session, session.started_by)
        return Unknown()

    def _may_run_graph(self, given: Arguments[Value]) -> bool:
        """By a method of an object that it is given, or by being such a method itself."""
        objects = (each for each in leaves(Sequence(given.all)) if isinstance(each, Instance))
        bases = (base for each in objects for base in self.project.lineage(each.cls))
        bodies = (ast.iter_child_nodes(x.node) for x in bases if isinstance(x, Definition))
        methods = itertools.chain(self.project.functions(method_name(given.node)), *bodies)
        return any(Does.RUNS in self.known.functions.get(x, Does.NOTHING) for x in methods)

    def _for_thread(self, given: Arguments[Value]) -> Value | None:
        """The `args` that a thread only hands to its function. A session among them is None now."""
        call, passed = given.node, given.named.get("args")
        if not isinstance(call, ast.Call) or not holds(given.named.get("target"), Closure):
            return None
        listed = argument(call, "args")
        is_thread = self.project.qualified(self.module, call.func) == "threading.Thread"
        if not is_thread or not isinstance(listed, ast.Tuple | ast.List):
            return None
        for each in listed.elts:
            if isinstance(self.visit.values.get(each), Session):
                self.note(each, Replaced("None"))
        return passed

    def _call_back(self, callback: Closure, passed: Value | None) -> None:
        """`passed` is the `args` of a thread or the like."""
        known = passed.items if isinstance(passed, Sequence) and passed.is_exact else []
        self.uncounted += 1
        given = Arguments(callback.node, known, rest=None if known else Unknown())
        with self.in_doubt():
            result = self.invoke(callback, given)
        self.uncounted -= 1
        if holds(result, Tensor, Variable):
            self.refuse(callback.node, "code that is not in sight calls a builder of the graph")

    def instantiate(self, cls: Class, given: Arguments[Value]) -> Value:
        instance = Instance(cls.definition)
        self.trace.instances.append(instance)
        for base in self.project.lineage(cls.definition):
            self.trace.instances_of[base].append(instance)
        method = self.project.method(cls.definition, "__init__")
        if method and isinstance(method.node, ast.FunctionDef):
            self.invoke(Closure(method.module, method.node, None, instance), given)
        elif any_holds(given.all, *OF_GRAPH):
            return self.call_unseen(given)
        return instance

    def invoke(self, closure: Closure, given: Arguments[Value]) -> Value:
        node = closure.node
        is_recursive = sum(each.node is node for each in self.stack) > 1
        if not self._matters(closure, given) or is_recursive or len(self.stack) > _MOST_DEPTH:
            return self.call_unseen(given)
        does = self.known.functions.get(node, Does.NOTHING)
        frame = self._frame_for(closure, given, does)
        if self._is_transparent(closure, does, frame):
            return self._invoke_in_place(frame, closure, given, does)
        self.trace.add_call(frame)
        if listing := self._listing_by_argument(closure):
            self.build_by(self.visit, is_before=True)
        before = len(self.graph.variables)
        if frame.kind in (Kind.NETWORK, Kind.MODEL):
            frame.part = self._part(frame, node, given)
        with self.inside(frame):
            self._bind_parameters(frame, closure, given)
            result = self._result_of(frame, self._run_apart(frame, node))
        if len(self.graph.variables) > before and _is_wrapped(node):
            self.refuse(node, "a function that makes variables has a decorator")
        elif holds(result, Tensor) and _is_wrapped(node):
            self.refuse(node, "a function that builds ops has a decorator")
        if frame.kind is Kind.INLINE and not holds(result, *OF_GRAPH, Instance, Closure):
            self.visit.helper_calls[given.node] = frame
        if listing and frame.site:
            self._list_in_caller(frame.site, frame.visits[-1], listing)
        return self.returned(frame, closure, result, self.graph.variables[before:])

    def _listing_by_argument(self, closure: Closure) -> ast.expr | None:
        """What a helper such as `get_vars(scope)` returns, if it does nothing else."""
        node, module = closure.node, closure.module
        if not isinstance(node, ast.FunctionDef) or closure.receiver or not node.args.args:
            return None
        match node.body:
            case [ast.Return(value)] | [ast.Expr(ast.Constant()), ast.Return(value)] if value:
                roles = {entry(self.project.tf_call(module, x)).role for x in ast.walk(value)}
                return value if roles & {Role.COLLECTION, Role.VARIABLE_LIST} else None
        return None

    def _list_in_caller(self, site: ast.Call, last: Visit, listing: ast.expr) -> None:
        """Each call finds other variables, so the list takes the place of the call."""
        if isinstance(action := last.actions.get(listing), FindsVariables):
            self.note(site, action)
            last.actions.clear()
            last.calls_out.clear()
            last.values[listing] = Erased()

    def _invoke_in_place(
        self, frame: Call, closure: Closure, given: Arguments[Value], does: Does
    ) -> Value:
        """Its code counts as a part of the caller's statement."""
        node = closure.node
        frame.kind, frame.is_transparent = Kind.INLINE, True
        if isinstance(node, ast.FunctionDef) and node not in self.visit.helpers:
            self.visit.helpers.append(node)
        with self.inside(frame):
            self._bind_parameters(frame, closure, given)
            result = self._result_of(frame, self.run_body(node))
        if isinstance(node, ast.FunctionDef):
            self.seen.functions[node] = does
        return result

    @functools.cached_property
    def _graph_modules(self) -> set[Module]:
        project = self.project
        return project.loading(
            m for m in project if project.tf_references(m) or m.mentions(".run(")
        )

    def _matters(self, closure: Closure, given: Arguments[Value]) -> bool:
        if closure.module in self._graph_modules or is_constructor(closure.node):
            return True
        values = Sequence([*given.all, closure.receiver or NONE])
        classes = (each.cls for each in leaves(values) if isinstance(each, Instance))
        is_given_model = any(each.module in self._graph_modules for each in classes)
        return is_given_model or holds(values, *OF_GRAPH, Closure)

    def _frame_for(self, closure: Closure, given: Arguments[Value], does: Does) -> Call:
        return Call(
            closure.module,
            closure.node,
            closure.outer,
            kind=self.kind_of(closure, does),
            caller=self.visit,
            site=given.node if isinstance(given.node, ast.Call) else None,
            receiver=closure.receiver if isinstance(closure.receiver, Instance) else None,
            is_bound=closure.receiver is not None,
            is_self_contained=(Does.RUNS | Does.COMPUTES) in does and Does.STORES not in does,
        )

    def _is_transparent(self, closure: Closure, does: Does, frame: Call) -> bool:
        node, outer = closure.node, closure.outer
        if isinstance(node, ast.Lambda):
            is_near = closure.module is self.visit.module
            return is_near and self.visit.node in self.module.ancestors(node)
        is_local = outer is not None and outer is self.visit.call and not outer.is_opaque
        return is_local and frame.site is None and frame.kind is Kind.PURE and Does.CAPTURES in does

    def _part(self, frame: Call, node: Function, given: Arguments[Value]) -> Part | None:
        if isinstance(node, ast.Lambda) or frame.site is None:
            place = node if frame.module is self.module else given.node
            self.refuse(place, "a function that makes layers is not called by name")
            return None
        if node.decorator_list and method_kind(node) is not MethodKind.STATIC:
            self.refuse(frame.site, "a function that makes layers has a decorator")
        return Part(frame, self.visit, frame.site, self.scope.path, is_repeated=bool(self.loops))

    def _bind_parameters(self, frame: Call, closure: Closure, given: Arguments[Value]) -> None:
        usual = defaults(closure.node.args)

        def omitted(parameter: ast.arg) -> Value:
            if given.rest is not None or given.is_open or parameter.arg not in usual:
                return Unknown()
            with self.inside(closure.outer or self.module_frame(closure.module)):
                return self.evaluate(usual[parameter.arg])

        args = [closure.receiver, *given.args] if closure.receiver else given.args
        passed = Arguments(given.node, args, given.named, given.rest, given.is_open)
        for parameter, value in self.parameters(closure.node, passed, omitted).items():
            name = parameter.arg
            if is_session_name(name) and (value == NONE or isinstance(value, Unknown)):
                value = Session()
            frame.arguments[name] = value
            if frame.is_opaque and holds(value, Tensor):
                value = _as_parameter(frame, name, as_tensor(value))
            slot = self.bind(frame, name, None, value)
            slot.target, slot.visit = parameter, None

    def _run_apart(self, frame: Call, node: Function) -> list[Value]:
        """With visits of its own, outside the caller's loops."""
        guards, doubt, loops, self.loops = self.guards, self.doubt, self.loops, 0
        if isinstance(node, ast.Lambda):
            with self.visiting(frame.module.statement(node)):
                results = self.run_body(node)
        else:
            results = self.run_body(node)
        if not frame.is_opaque:
            self.leave(frame)
        self.guards, self.doubt, self.loops = guards, doubt, loops
        return results

    def _result_of(self, frame: Call, results: list[Value]) -> Value:
        is_one_op = frame.is_opaque or frame.is_transparent
        if is_one_op and len(results) > 1 and any_holds(results, Tensor):
            return self.any_result(results)
        return self.any_of(results) if results else Unknown()


def _is_wrapped(node: Function) -> bool:
    """Whether a decorator may cache its result, or call it under a scope or several times."""
    decorators = map(ast.unparse, getattr(node, "decorator_list", ()))
    return any(each not in _IDLE_DECORATORS for each in decorators)


def _as_parameter(frame: Call, name: str, passed: Tensor) -> Tensor:
    symbol = Symbol(name, None, passed.gives, origin=passed.symbol, call=frame)
    frame.parameters[name] = symbol
    symbol.tensor = dataclasses.replace(passed, symbol=symbol)
    return symbol.tensor
