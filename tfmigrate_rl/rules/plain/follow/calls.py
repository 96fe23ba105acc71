"""Calls of the project's own functions and classes, and what kind of function each is."""

import ast
import dataclasses
import functools
import operator
from abc import abstractmethod

from tfmigrate_rl.analysis.arguments import Arguments, defaults
from tfmigrate_rl.analysis.evaluation.methods import MethodKind, after_own_class, method_kind
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api import Entry, entry_of
from tfmigrate_rl.rules.plain.follow.statements import Statements
from tfmigrate_rl.rules.plain.graph import (
    Average,
    Cell,
    Eager,
    Erased,
    Optimizer,
    Part,
    Saver,
    Session,
    Tensor,
    Variable,
    Writer,
    Yield,
)
from tfmigrate_rl.rules.plain.reading import is_alive, is_feed, symbols_in, zipped_feed
from tfmigrate_rl.rules.plain.trace import AppliesPart, Call, Does, Kind, Symbol
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Class,
    Closure,
    Constant,
    Dictionary,
    Either,
    Instance,
    Library,
    Member,
    Record,
    Sequence,
    Unknown,
    Value,
    holds,
    leaves,
)

_MOST_DEPTH = 30
_OF_GRAPH = (Erased, Variable, Optimizer, Average, Saver, Writer, Record, Cell)
_SESSION_NAMES = ("sess", "session")
_ON_SHAPES = ("int", "len", "float", "max", "min", "range", "numpy.prod", "numpy.sqrt", "math.sqrt")
_REPEATABLE = ("math.", "numpy.", "os.path.", "operator.", "functools.")
_CHANGING = ("numpy.random.", "numpy.load", "numpy.genfromtxt", "numpy.empty")
_PURE_BUILTINS = frozenset(
    "abs all any bool dict enumerate float getattr hasattr int isinstance len list max min pow "
    "range reversed round sorted str sum tuple type zip".split()
)
_PASSED_UP = Does.CREATES | Does.RUNS | Does.ASSIGNS | Does.DRAWS | Does.CALLS_OUT | Does.MOVES_AVERAGES


def is_repeatable(dotted: str) -> bool:
    """Whether a library's function gives the same result whenever it is called."""
    return dotted in _PURE_BUILTINS or (
        dotted.startswith(_REPEATABLE) and not dotted.startswith(_CHANGING)
    )


class Calls(Statements):
    @abstractmethod
    def call_tensorflow(self, known: Entry, given: Arguments[Value]) -> Value: ...

    @abstractmethod
    def call_graph_method(self, method: Member, given: Arguments[Value]) -> Value | None: ...

    @abstractmethod
    def call_cell(self, cell: Cell, given: Arguments[Value]) -> Value: ...

    @abstractmethod
    def starts_variable(self, callee: Value) -> bool: ...

    def evaluate_call(self, node: ast.Call) -> Value:
        function = node.func
        if isinstance(function, ast.Attribute) and _is_super(function.value):
            callee = self._inherited(function)
        else:
            callee = self.evaluate(function)
        for feed in (*node.args, *(each.value for each in node.keywords)):
            if isinstance(callee, Member) and isinstance(callee.receiver, Tensor) and (pair := zipped_feed(feed)):
                self.visit.values[feed] = Dictionary({self.evaluate(pair[0]): self.evaluate(pair[1])})
                return self.call(callee, Arguments(node, sources={feed: self.visit.values[feed]}))
        if isinstance(callee, Member) and callee.name == "run" and isinstance(callee.receiver, Session):
            return self.call(callee, Arguments(node))  # it evaluates its arguments in its own way
        was_eager, self.is_eager = self.is_eager, self.is_eager or self.starts_variable(callee)
        given = self.arguments(node)
        self.is_eager = was_eager
        return self.call(callee, given)

    def _inherited(self, function: ast.Attribute) -> Value:
        receiver = next((each.receiver for each in reversed(self.stack) if each.receiver), None)
        assert isinstance(function.value, ast.Call)
        lineage = self.project.lineage(receiver.cls) if receiver else []
        for base in after_own_class(self.module, function.value, lineage):
            found = self.project.method(base, function.attr) if isinstance(base, Definition) else None
            if found and isinstance(found.node, ast.FunctionDef):
                return Closure(found.module, found.node, None, receiver)
        return Unknown()

    def call(self, callee: Value, given: Arguments[Value]) -> Value:
        match callee:
            case Either():
                options = [each for each in callee.options if each != NONE]
                for optimizer in (x.receiver for x in options if isinstance(x, Member) and isinstance(x.receiver, Optimizer)):
                    optimizer.needs_own_rules = True  # the same text has to suit them all
                    if optimizer.rate:
                        self.refuse(given.node, "one of several optimizers has a rate that the graph computes")
                self.doubts += 1
                results = [self.call(each, given) for each in options]
                self.doubts -= 1
                fresh = [x for x in results if isinstance(x, Tensor) and x.symbol is None]
                gives = fresh[0].gives if fresh and len({x.gives for x in fresh}) == 1 else Yield.STRUCTURE
                is_pairs = all(isinstance(x, Sequence) and holds(x, Tensor) for x in results)
                return results[0] if is_pairs else self.computed(*results, gives=gives) if fresh else self.any_of(results)
            case Closure():
                return self.invoke(callee, given)
            case Class():
                return self.instantiate(callee, given)
            case Instance() if method := self.project.method(callee.cls, "__call__"):
                assert isinstance(method.node, ast.FunctionDef)
                return self.invoke(Closure(method.module, method.node, None, callee), given)
            case Library() if known := entry_of(callee.dotted):
                return self.call_tensorflow(known, given)
            case Library():
                return self.builtin(callee.dotted, given) or self._call_library(callee.dotted, given)
            case Cell():
                return self.call_cell(callee, given)
            case Member():
                return self._call_method(callee, given)
        return self.call_unseen(given)

    def _call_method(self, method: Member, given: Arguments[Value]) -> Value:
        node, whole = given.node, method.receiver
        if method.name in ("append", "extend") and isinstance(whole, Sequence | Tensor):
            assert isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
            if self.extends(node.func.value, whole, Sequence(given.all)):
                return NONE
        return (
            self.call_graph_method(method, given)
            or self.container_method(whole, method.name, given)
            or self.call_unseen(given, is_repeatable=method.name in _PURE_METHODS)
        )

    def _call_library(self, dotted: str, given: Arguments[Value]) -> Value:
        values = Sequence(given.all)
        if dotted == "sum" and holds(values, Tensor):
            return self.computed(values)
        if dotted in (*_ON_SHAPES, "isinstance") and holds(values, Tensor):
            return self.computed(values, gives=Yield.PYTHON)
        if dotted in ("len", "isinstance", "type"):
            return Unknown()
        if dotted in ("getattr", "setattr", "vars") and holds(values, Instance):
            instance = next(each for each in leaves(values) if isinstance(each, Instance))
            if any(holds(slot.value, *_OF_GRAPH) for slot in instance.attributes.values()):
                self.refuse(given.node, f"`{dotted}` may reach a part of the graph")
        self.call_unseen(given, is_repeatable=is_repeatable(dotted))
        return Unknown(is_array=dotted.startswith("numpy."))

    def call_unseen(self, given: Arguments[Value], *, is_repeatable: bool = False) -> Value:
        values = Sequence(given.all)
        self.visit.does |= Does.NOTHING if is_repeatable else Does.CALLS_OUT
        if not is_repeatable:
            self.visit.calls_out.add(given.node)
        if holds(values, *_OF_GRAPH):
            return self.refuse(given.node, "a part of the graph is given to code that is not in sight")
        for callback in (each for each in leaves(values) if isinstance(each, Closure)):
            passed = given.named.get("args", Unknown())
            known = passed.items if isinstance(passed, Sequence) and passed.is_exact else None
            self.doubts += 1
            self.invoke(callback, Arguments(callback.node, known or [], rest=None if known else Unknown()))
            self.doubts -= 1
        return Unknown()

    def instantiate(self, cls: Class, given: Arguments[Value]) -> Value:
        instance = Instance(cls.definition)
        self.trace.instances.append(instance)
        method = self.project.method(cls.definition, "__init__")
        if method and isinstance(method.node, ast.FunctionDef):
            self.invoke(Closure(method.module, method.node, None, instance), given)
        elif holds(Sequence(given.all), *_OF_GRAPH):
            return self.call_unseen(given)
        return instance

    @functools.cached_property
    def _graph_modules(self) -> set[Module]:
        project = self.project
        direct = {m.path for m in project if project.tf_references(m) or m.mentions(".run(")}
        return {m for m in project if not direct.isdisjoint(project.loaded_by([m.path]))}

    def _matters(self, closure: Closure, given: Arguments[Value]) -> bool:
        values = [*given.all, *filter(None, [closure.receiver])]
        return (
            closure.module in self._graph_modules
            or getattr(closure.node, "name", "") == "__init__"
            or any(
                isinstance(x, (*_OF_GRAPH, Closure)) or (isinstance(x, Instance) and x.cls.module in self._graph_modules)
                for x in leaves(Sequence(values))
            )
        )

    def kind_of(self, closure: Closure, does: Does) -> Kind:
        node = closure.node
        if Does.COMPUTES not in does and not (Does.DECLARES in does and Does.RETURNS_TENSORS in does):
            return Kind.INLINE
        if Does.RUNS in does or getattr(node, "name", "") == "__init__":
            return Kind.INLINE
        if does & (Does.DECLARES | Does.STORES | Does.DELEGATES):
            is_apart = closure.receiver is None or node in self.known.repeated
            return Kind.MODEL if is_apart and Does.RETURNS_TENSORS in does and Does.COMPUTES in does else Kind.INLINE
        return Kind.NETWORK if Does.CREATES in does else Kind.PURE

    def invoke(self, closure: Closure, given: Arguments[Value]) -> Value:
        node, caller = closure.node, self.visit
        if not self._matters(closure, given):
            return self.call_unseen(given)
        if len(self.stack) > _MOST_DEPTH or sum(each.node is node for each in self.stack) > 1:
            return self.call_unseen(given)
        does = self.known.functions.get(node, Does.NOTHING)
        frame = Call(closure.module, node, closure.outer, kind=self.kind_of(closure, does), caller=caller)
        frame.site = given.node if isinstance(given.node, ast.Call) else None
        frame.receiver = closure.receiver if isinstance(closure.receiver, Instance) else None
        frame.is_self_contained = does & (Does.RUNS | Does.COMPUTES | Does.STORES) == Does.RUNS | Does.COMPUTES
        frame.is_bound = closure.receiver is not None
        frame.is_transparent = self._is_transparent(closure, does, frame)
        if frame.is_transparent:
            frame.kind = Kind.INLINE
            caller.helpers += [node] if isinstance(node, ast.FunctionDef) and node not in caller.helpers else []
        else:
            self.trace.calls.append(frame)
        first = len(self.graph.variables)
        frame.part = self._part(frame, given) if frame.kind in (Kind.NETWORK, Kind.MODEL) else None
        with self.inside(frame):
            self._bind_parameters(frame, closure, given)
            result = self._run(frame)
        if frame.is_transparent:
            if isinstance(node, ast.FunctionDef):
                self.seen.functions[node] = does
            return result
        if frame.site:
            caller.callees.setdefault(frame.site, []).append(frame)
        return self._returned(frame, closure, result, first)

    def _is_transparent(self, closure: Closure, does: Does, frame: Call) -> bool:
        node, outer = closure.node, closure.outer
        if isinstance(node, ast.Lambda):
            return closure.module is self.visit.module and self.visit.node in self.module.ancestors(node)
        is_local = outer is not None and outer is self.visit.call and not outer.is_opaque
        return is_local and frame.site is None and frame.kind is Kind.PURE and Does.CAPTURES in does

    def _part(self, frame: Call, given: Arguments[Value]) -> Part | None:
        decorators = getattr(frame.node, "decorator_list", None)
        if decorators is None or frame.site is None:
            self.refuse(frame.node if frame.module is self.module else given.node, "a function that makes layers is not called by name")
            return None
        if decorators and method_kind(frame.node) is not MethodKind.STATIC:
            self.refuse(frame.site, "a function that makes layers has a decorator")
        return Part(frame, self.visit, frame.site, self.scope.path, is_repeated=bool(self.loops))

    def _bind_parameters(self, frame: Call, closure: Closure, given: Arguments[Value]) -> None:
        usual = defaults(closure.node.args)

        def omitted(parameter: ast.arg) -> Value:
            if given.rest is not None or given.is_open or parameter.arg not in usual:
                return Unknown()
            with self.inside(closure.outer or self.module_frame(closure.module)):
                return self.evaluate(usual[parameter.arg])

        args = [*filter(None, [closure.receiver]), *given.args]
        passed = Arguments(given.node, args, given.named, given.rest, given.is_open)
        for parameter, value in self.parameters(closure.node, passed, omitted).items():
            if parameter.arg.strip("_") in _SESSION_NAMES and (value == NONE or isinstance(value, Unknown)):
                value = Session()
            frame.arguments[parameter.arg] = value
            if frame.is_opaque and holds(value, Tensor):
                value = self._parameter(frame, parameter.arg, value)
            slot = self.bind(frame, parameter.arg, None, value)
            slot.target, slot.visit = parameter, None

    def _parameter(self, frame: Call, name: str, value: Value) -> Tensor:
        tensors = [each for each in leaves(value) if isinstance(each, Tensor)]
        whole = value if isinstance(value, Tensor) else self._bundled(value, tensors)
        symbol = frame.parameters[name] = Symbol(name, None, whole.gives, origin=whole.symbol, call=frame)
        symbol.tensor = dataclasses.replace(whole, symbol=symbol)
        return symbol.tensor

    def _run(self, frame: Call) -> Value:
        node = frame.node
        assert isinstance(node, ast.FunctionDef | ast.Lambda | ast.AsyncFunctionDef)
        if frame.is_transparent:
            results = self.run_body(node)
        else:
            guards, loops = self.guards, self.loops
            self.loops = 0
            if isinstance(node, ast.Lambda):
                with self.visiting(frame.module.statement(node)):
                    results = self.run_body(node)
            else:
                results = self.run_body(node)
            if not frame.is_opaque:
                self.leave(frame)
            self.guards, self.loops = guards, loops
        if len(results) > 1 and (frame.is_opaque or frame.is_transparent) and holds(Sequence(results), Tensor):
            return self._any_result(results)
        return self.any_of(results) if results else Unknown()

    def _any_result(self, results: list[Value]) -> Value:
        rows = [each.items for each in results if isinstance(each, Sequence) and each.is_exact]
        if len(rows) == len(results) and len({len(row) for row in rows}) == 1:
            return Sequence([self._any_result([*each]) for each in zip(*rows, strict=True)], is_tuple=True)
        tensors = [each for each in leaves(Sequence(results)) if isinstance(each, Tensor)]
        if not tensors:
            return self.any_of(results)
        found = self._bundled(Sequence(results, is_exact=False), tensors)
        if all(isinstance(each, Tensor) and each.gives is tensors[0].gives for each in results):
            found.gives = tensors[0].gives
        return found

    def _returned(self, frame: Call, closure: Closure, result: Value, first: int) -> Value:
        caller, node = self.visit, frame.node
        does = functools.reduce(operator.or_, (each.does for each in frame.visits), Does.NOTHING)
        if frame.is_opaque and not any(Does.ASSIGNS in x.does for x in frame.visits if is_alive(x)):
            does &= ~Does.ASSIGNS
        if len({x.acts for x in leaves(result) if isinstance(x, Tensor)}) > 1 and Does.ASSIGNS in does:
            does |= Does.DECLARES  # a caller may want one result without the other's effect
        if is_feed(result):
            does &= ~Does.RETURNS_TENSORS
        seen = self.seen.functions[node] = self.seen.functions.get(node, Does.NOTHING) | does
        caller.does |= does & _PASSED_UP
        if Does.CALLS_OUT in does and frame.site:
            caller.calls_out.add(frame.site)
        for made in getattr(result, "options", [result]) if frame.site and frame.kind is Kind.INLINE else ():
            if isinstance(made, Variable | Optimizer):
                made.results.append((caller, frame.site))
        if self.kind_of(closure, seen) in (Kind.PURE, Kind.NETWORK):
            caller.does |= Does.COMPUTES if Does.COMPUTES in does else Does.NOTHING
            caller.does |= does & Does.CAPTURES
        elif does & (Does.COMPUTES | Does.DECLARES | Does.STORES | Does.DELEGATES):
            caller.does |= Does.DELEGATES
            self._note_repetition(frame, does)
        if frame.part:
            self._keep_part(frame, frame.part, self.graph.variables[first:])
        if frame.kind is Kind.MODEL and isinstance(result, Dictionary) and all(isinstance(x, Constant) for x in result.entries):
            for key, value in result.entries.items():
                for symbol in symbols_in(value) if isinstance(value, Tensor) else ():
                    symbol.name = symbol.name or str(getattr(key, "value", ""))
            return Record(frame, result.entries)
        return self._leave_opaque(frame, result) if frame.is_opaque else result

    def _note_repetition(self, frame: Call, does: Does) -> None:
        earlier = (each for each in self.trace.calls if each.node is frame.node and each is not frame)
        if frame.receiver and Does.COMPUTES in does and any(x.receiver is frame.receiver for x in earlier):
            self.seen.repeated.add(frame.node)
            if frame.owner is frame.receiver:
                self.refuse(frame.site or self.visit.node, "one object builds the same graph several times")

    def _keep_part(self, frame: Call, part: Part, made: list[Variable]) -> None:
        found = [*dict.fromkeys(x for each in self.trace.visits if each.number > part.made_by.number for x in each.finds)]
        old = [each for each in found if each not in made]
        if old and not made and frame.kind is Kind.NETWORK:
            parts = (each.part for each in self.trace.calls if each.node is frame.node and each.part)
            same = next((x for x in parts if x is not part and set(x.variables) >= set(old) and x.variables), None)
            if same is None:
                self.refuse(part.node, "two functions share variables by name")
            else:
                frame.part, frame.is_reuse = same, True
                same.later_calls.append(frame)
        elif old:
            self.refuse(part.node, "a function shares some of its variables with other code")
        part.variables = [each for each in made if not each.is_slot]
        for variable in made:
            variable.part = variable.part or part
        assert frame.part
        self.visit.actions.setdefault(part.node, AppliesPart(frame.part, frame))

    def _leave_opaque(self, frame: Call, result: Value) -> Value:
        caller = self.visit
        for visit in frame.visits:
            caller.variables |= visit.variables
            caller.unbuilt |= visit.unbuilt
            for symbol in visit.reads:
                if (symbol.visit.call if symbol.visit else symbol.call) is not frame:
                    frame.outside.setdefault(symbol, symbol)
        caller.reads |= dict.fromkeys(frame.outside)
        caller.unbuilt |= bool(frame.shapes_read) and not frame.is_reuse
        caller.builds_at_once |= holds(result, Variable) or bool(frame.shapes_read)
        return self._unnamed(result)

    def _unnamed(self, value: Value) -> Value:
        if isinstance(value, Tensor):
            self.visit.does |= Does.COMPUTES
            return dataclasses.replace(value, symbol=None)
        if isinstance(value, Sequence) and holds(value, Tensor):
            return Sequence([*map(self._unnamed, value.items)], value.is_exact, value.is_tuple)
        if isinstance(value, Dictionary | Either) and holds(value, Tensor):
            return self.computed(value, gives=Yield.STRUCTURE)
        return value


_PURE_METHODS = frozenset("as_list astype format get keys lower reshape split upper values items".split())


def _is_super(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "super"
