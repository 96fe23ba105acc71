"""Calls of the project's functions and classes, and of Python's own."""

from __future__ import annotations

import ast
import re

from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow import values as v
from tfmigrate_rl.codemods.sessions.flow.access import lineage
from tfmigrate_rl.codemods.sessions.flow.expressions import known_items
from tfmigrate_rl.codemods.sessions.flow.records import Effect, Event, Frame
from tfmigrate_rl.codemods.sessions.flow.state import Again, Arguments
from tfmigrate_rl.codemods.sessions.flow.statements import Statements
from tfmigrate_rl.codemods.sessions.flow.values import PLAIN, UNKNOWN, Kind, Role, Value

MAX_DEPTH = 24
_SESSION_NAME = re.compile(r"_?(tf_)?sess(ion)?")
_COPIES = ("list", "tuple", "copy.copy", "iter")
_REORDERS = ("sorted", "reversed", "set", "frozenset", "collections.deque")
_DICTS = ("dict", "collections.OrderedDict")
_LOOKS_AT = ("len", "isinstance", "hasattr", "callable", "type", "str", "repr", "id", "bool", "format")
_PURE = re.compile(
    r"(int|float|range|min|max|abs|round|slice|any|all|divmod|pow|os\.path\.join|math\..*"
    r"|numpy\.(?!random|load|save|copyto)\w+|numpy\.random\.RandomState)"
)
_PURE_METHODS = frozenset(
    "as_list astype reshape format join split startswith endswith lower upper replace strip copy "
    "get keys values items tolist flatten ravel num_elements mean std sum max min index count "
    "concatenate is_compatible_with".split()
)
_GRAPH_ROLES = (Role.SESSION, Role.GRAPH, Role.INIT_ALL, Role.RESTART)


class Calls(Statements):
    def arguments(self, node: ast.Call) -> Arguments:
        positional = self.display(node.args)
        result = Arguments(node, positional.items, {}, positional.rest)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg:
                result.named[keyword.arg] = value
            for table in v.options(value) if keyword.arg is None else ():
                for entry in table.entries if isinstance(table, v.Table) else ():
                    name = entry.key.value if isinstance(entry.key, v.Const) else "**"
                    result.named[str(name)] = v.join([result.named.get(str(name)), entry.value])
        return result

    # The project's own

    def call_function(self, function: v.Function, given: Arguments, *, callback: bool = False) -> Value:
        node, record = function.node, self.record
        self.called.add(node)
        if len(self.stack) > MAX_DEPTH or sum(frame.node is node for frame in self.stack) > 1:
            return self.call_unknown(given)
        is_owner = node in self.decisions.owners
        if is_owner:
            self._before_owner(given)
        elif callback and self._is_companion(function) and node not in record.companions:
            record.companions.append(node)  # type: ignore[arg-type]

        def make() -> Frame:
            frame = Frame(function.module, node, function.closure, is_owner, function)
            self.flow.owners += [frame] if is_owner else []
            return frame

        receiver = given.args[0] if function.cls and given.args else None
        key = given.node, function, receiver if isinstance(receiver, v.Instance) else None, record
        frame = self.once(key, make)
        frame.is_callback, frame.returned = callback, []
        frame.names = self._parameters(function, given)
        since = self.clock
        turns, self.turns = self.turns, ()
        try:
            self.run_body(frame)
        finally:
            self.turns = turns
        for inner in frame.records.values():
            record.effects |= inner.effects & ~Effect.EXITS
            record.loads |= inner.loads
            record.stores |= inner.stores
        return self.as_one_input(v.join(frame.returned or [v.NONE]), since)

    def _is_companion(self, function: v.Function) -> bool:
        is_def = isinstance(function.node, ast.FunctionDef)
        return is_def and function.closure is self.record.frame and self.in_statement and (
            not self.builders and function.made_in is not self.record and self._reads_graph(function)
        )

    def _reads_graph(self, function: v.Function) -> bool:
        paths = (n for n in ast.walk(function.node) if isinstance(n, ast.Name | ast.Attribute))
        outside = self.module.namespace(function.node)
        return any(
            v.sources(self.peek(path) or PLAIN)
            for path in paths
            if not isinstance(path, ast.Name) or self.module.namespace(path).owner_of(path.id) is outside
        )

    def _before_owner(self, given: Arguments) -> None:
        record = self.record
        self.need_own_statement(given.node)
        inner = [n for n in record.computed if given.node in self.module.ancestors(n)]
        if inner and v.tensors(*given.all):
            self.hoist(inner)
        if record.is_graph and record.is_outside:
            raise Again(record, as_graph=False)
        if record.is_graph:
            if given.node is getattr(record.statement, "value", None) or not isinstance(given.node, ast.expr):
                self.refuse(given.node, refusals.TANGLED, "this call both builds ops and runs or stores them")
            self.hoist([given.node])

    def _parameters(self, function: v.Function, given: Arguments) -> dict[str, Value]:
        accepted = function.node.args
        positional = [each.arg for each in (*accepted.posonlyargs, *accepted.args)]
        names = [*positional, *(each.arg for each in accepted.kwonlyargs)]
        found = dict(zip(positional, given.args, strict=False))
        found |= {name: value for name, value in given.named.items() if name in names}
        for name in names:
            if name not in found:
                others = [function.defaults.get(name), given.rest, given.named.get("**")]
                found[name] = v.join(others) if any(others) else UNKNOWN
            if _SESSION_NAME.fullmatch(name) and UNKNOWN in v.options(found[name]):
                found[name] = v.Thing(Role.SESSION)
        if accepted.vararg:
            surplus = given.args[len(positional) :]
            found[accepted.vararg.arg] = v.Items(surplus, given.rest, writers=[self.record])
        if accepted.kwarg:
            entries = [v.Entry(v.Const(k), x) for k, x in given.named.items() if k not in names]
            found[accepted.kwarg.arg] = v.Table(entries, writers=[self.record])
        return found

    def instantiate(self, cls: v.Class, given: Arguments) -> Value:
        def make() -> v.Instance:
            self.instances.append(v.Instance(cls))
            return self.instances[-1]

        instance = self.once((given.node, cls, self.record), make)
        if constructor := self.method(instance, "__init__"):
            self.call(constructor, given)
        elif "dataclass" in ast.unparse(cls.node.decorator_list):  # type: ignore[arg-type]
            fields = [ast.unparse(n.target) for n in cls.node.body if isinstance(n, ast.AnnAssign)]
            return self.make_record(fields, given)
        return instance

    def method(self, instance: v.Instance, name: str) -> Value | None:
        found = next((cls.attrs[name] for cls in lineage(instance.cls) if name in cls.attrs), None)
        return v.Bound(found, (instance,)) if found else None

    def make_record(self, fields: list[str], given: Arguments) -> Value:
        items = [given.get(index, name) or PLAIN for index, name in enumerate(fields)]
        return v.Items(items, None, tuple(fields), writers=[self.record])

    def call_unknown(self, given: Arguments) -> Value:
        """A function from outside. Given tensors, it is taken for a builder if its result is used."""
        if any(v.holds_role(each, *_GRAPH_ROLES) for each in given.all):
            self.refuse(given.node, refusals.ESCAPES, "the session goes to a function that is not in sight")
        self.affect(Effect.PYTHON)
        if not v.tensors(*given.all) and not v.sources(*given.all):
            return UNKNOWN
        if isinstance(self.module.parent(given.node), ast.Expr) and not self.record.is_outside:
            self.refuse(given.node, refusals.ESCAPES, "a tensor goes to a function that is not in sight")
        self.creates_variables()
        return self.tensor(given.node, Kind.PURE, [*given.all, v.VARIABLE])

    def creates_variables(self) -> None:
        self.affect(Effect.VARIABLES)
        self.flow.events.append(Event("create"))

    # Python's own

    def call_python(self, name: str, given: Arguments) -> Value:
        node, first = given.node, given.get(0) or v.Items()
        writers = [self.record, *getattr(first, "writers", ())]
        if name in _COPIES and isinstance(first, v.Items):
            return v.Items(list(first.items), first.rest, writers=writers)
        if name in _COPIES + _REORDERS and not isinstance(first, v.Table) or name in ("list", "sorted"):
            return v.Items(rest=self.element(node, first), writers=writers)
        if name in (*_DICTS, "copy.copy"):
            table = v.Table([v.Entry(v.Const(k), x) for k, x in given.named.items()], writers=writers[:1])
            self.merge(table, first, node)
            return table
        match name:
            case "zip" | "itertools.zip_longest":
                return self._zip(given)
            case "enumerate":
                return self._zip(Arguments(node, [PLAIN, first]))
            case "map":
                turn = Arguments(node, [self.element(node, each) for each in given.args[1:]])
                return v.Items(rest=self.call(first, turn), writers=writers)
            case "filter" | "itertools.chain":
                parts = given.args[1:] if name == "filter" else given.all
                return v.Items(rest=v.join(self.element(node, each) for each in parts), writers=writers)
            case "next":
                return self.element(node, first)
            case "sum":
                return self.operate(node, None, self.element(node, first), *given.all[1:])
            case "abs":
                return self.operate(node, None, first)
            case "functools.reduce":
                item = self.element(node, given.args[1])
                return self.call(first, Arguments(node, [v.join([item, *given.args[2:]]), item]))
            case "functools.partial":
                return v.Bound(first, tuple(given.args[1:]), tuple(given.named.items()))
            case "collections.namedtuple":
                return v.Thing(Role.RECORD_TYPE, parts=_field_names(given.get(1, "field_names")))
            case "types.SimpleNamespace" | "argparse.Namespace":
                return self.make_record(list(given.named), given)
            case "collections.defaultdict":
                return v.Table(writers=writers[:1], open=True)
            case "super":
                return self._super()
            case "getattr" if isinstance(key := given.get(1), v.Const) and isinstance(node, ast.expr):
                if v.sources(found := self.attribute(node, first, str(key.value))):
                    self.refuse(node, refusals.UNKNOWN_FETCH, "a graph value is reached by `getattr`")
                return v.join([found, *given.args[2:]])
            case "getattr":
                return UNKNOWN
            case "threading.Thread" | "multiprocessing.Process" if "target" in given.named:
                passed = given.named.get("args")
                self.call(given.named["target"], Arguments(node, known_items(passed or PLAIN) or []))
                return PLAIN
        return self._call_foreign(name, given)

    def _call_foreign(self, name: str, given: Arguments) -> Value:
        if name in _LOOKS_AT or name == "print":
            handles = [x for each in given.all for x in v.options(each) if isinstance(x, v.Handle)]
            if handles and name in ("len", "isinstance", "type"):
                self.become_graph(given.node)
            self.affect(Effect.PYTHON if name == "print" else Effect.NONE)
            return PLAIN
        is_graph = v.tensors(*given.all) or v.sources(*given.all)
        if is_graph and self.record.is_outside and not v.sources(*given.all):
            return UNKNOWN
        if is_graph and not name.startswith(("numpy.", "int", "float", "range", "min", "max")):
            self.refuse(given.node, refusals.ESCAPES, f"a tensor goes to {name}")
        if any(v.holds_role(each, *_GRAPH_ROLES) for each in given.all):
            self.refuse(given.node, refusals.ESCAPES, f"the session goes to {name}")
        self.need_opened(given.node, *given.all)
        self.affect(Effect.NONE if _PURE.fullmatch(name) else Effect.PYTHON)
        return PLAIN

    def _super(self) -> Value:
        function = self.frame.function
        if function is None or function.cls is None or not function.node.args.args:
            return UNKNOWN
        return v.Super(function.cls, self.frame.names[function.node.args.args[0].arg])

    def _zip(self, given: Arguments) -> Value:
        node, writers = given.node, [self.record]
        if given.rest is not None:  # zip(*pairs)
            rows = [row for row in v.options(given.rest) if isinstance(row, v.Items) and row.items]
            if len(rows) < len(v.present(given.rest)):
                return v.Items(rest=v.Items(rest=self.element(node, given.rest)), writers=writers)
            columns = zip(*(row.items for row in rows), strict=False)
            return v.Items([v.Items(rest=v.join(column)) for column in columns], writers=writers)
        columns_ = [known_items(each) for each in given.args]
        if lengths := [len(column) for column in columns_ if column is not None]:
            full = [c or [self.element(node, x)] * min(lengths) for c, x in zip(columns_, given.args, strict=True)]
            return v.Items([v.Items(list(row)) for row in zip(*full, strict=False)], writers=writers)
        return v.Items(rest=v.Items([self.element(node, x) for x in given.args]), writers=writers)

    def call_container(self, container: v.Container, name: str, given: Arguments) -> Value:
        node, first = given.node, given.get(0) or PLAIN
        assert isinstance(node, ast.Call)
        receiver = node.func.value if isinstance(node.func, ast.Attribute) else node.func
        writers = [self.record, *container.writers]
        if name in ("append", "add", "appendleft", "insert"):
            self.fill(receiver, given.all[-1])
        elif name == "extend":
            self.fill(receiver, self.element(node, first))
        elif isinstance(container, v.Items):
            if name == "copy":
                return v.Items(list(container.items), container.rest, writers=writers)
            if name not in _PURE_METHODS:
                self.fill(receiver, self.element(node, container), v.Entry(PLAIN, PLAIN))
            return self.element(node, container) if name.startswith("pop") else PLAIN
        elif isinstance(container, v.Table):
            return self._call_table(container, name, given, receiver)
        return v.NONE

    def _call_table(self, table: v.Table, name: str, given: Arguments, receiver: ast.expr) -> Value:
        node, first = given.node, given.get(0) or v.Table()
        assert isinstance(node, ast.Call)
        writers = [self.record, *table.writers]
        self.record.loads.add(table)
        if name in ("keys", "values", "items"):
            pairs = [v.Items([entry.key, entry.value]) for entry in table.entries]
            parts = [pair if name == "items" else pair.items[name == "values"] for pair in pairs]
            rest = v.join([*parts, UNKNOWN if table.open else None])
            return v.Items(rest=rest, writers=writers)
        if name == "copy":
            return v.Table(list(table.entries), table.open, writers=writers)
        if name == "update":
            added = v.Table([v.Entry(v.Const(k), x) for k, x in given.named.items()])
            self.merge(added, first, node)
            table.open |= added.open
            for entry in added.entries:
                self.fill(receiver, entry.value, entry)
            return v.NONE
        if name == "setdefault" and len(given.args) == 2:
            self.fill(receiver, given.args[1], v.Entry(first, given.args[1], self.module, node.args[0]))
        if name in ("get", "pop", "setdefault") and node.args:
            return v.join([self.lookup(node.args[0], table, first), *given.args[1:]])
        return PLAIN

    def call_plain(self, given: Arguments) -> Value:
        """A method of an array, a generator of random numbers, an environment and their like."""
        node = given.node
        name = getattr(getattr(node, "func", None), "attr", "")
        if v.tensors(*given.all) or v.sources(*given.all):
            return PLAIN if name == "format" else self.call_unknown(given)
        if any(v.holds_role(each, *_GRAPH_ROLES) for each in given.all):
            return self.call_unknown(given)
        self.affect(Effect.NONE if name in _PURE_METHODS else Effect.PYTHON)
        return PLAIN


def _field_names(value: Value | None) -> list[Value]:
    if isinstance(value, v.Const):
        return [v.Const(name) for name in str(value.value).replace(",", " ").split()]
    return list(value.items) if isinstance(value, v.Items) else []
