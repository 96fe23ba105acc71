"""Assignment to targets and filling of containers, which is where handles come from."""

from __future__ import annotations

import ast

from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow import values as v
from tfmigrate_rl.codemods.sessions.flow.access import Access
from tfmigrate_rl.codemods.sessions.flow.records import Effect, Record
from tfmigrate_rl.codemods.sessions.flow.state import COMPOUND
from tfmigrate_rl.codemods.sessions.flow.values import PLAIN, Role, Value


def is_path(node: ast.AST) -> bool:
    """A name, or attributes of one."""
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and is_path(node.value))


class Binding(Access):
    def peek(self, node: ast.expr) -> Value | None:
        """The value of a path, without noting that it is used."""
        if isinstance(node, ast.Name):
            place = self.cell(node, node.id)
            return place[0].names.get(place[1]) if place else None
        base = self.peek(node.value) if isinstance(node, ast.Attribute) else None
        owners = [each for each in v.options(base or PLAIN) if isinstance(each, v.Instance)]
        found = [o.attrs[name] for o in owners if (name := getattr(node, "attr", "")) in o.attrs]
        return v.join(found) if found else None

    def bind(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                self._unpack(target, parts, value)
            case ast.Starred():
                self.bind(target.value, v.Items(rest=value, writers=[self.record]))
            case ast.Subscript():
                key = self.evaluate(target.slice)
                self.fill(target.value, value, v.Entry(key, value, self.module, target.slice))
            case ast.Name() | ast.Attribute():
                self._bind_path(target, value)

    def _unpack(self, target: ast.expr, parts: list[ast.expr], value: Value) -> None:
        starred = any(isinstance(part, ast.Starred) for part in parts)
        for index, part in enumerate(parts):
            found = []
            for option in v.present(value):
                if isinstance(option, v.Items) and option.rest is None and not starred:
                    found += option.items[index : index + 1] if len(option.items) == len(parts) else []
                else:
                    found.append(self.element(part, option))
            self.bind(part, v.join(found))

    def _bind_path(self, target: ast.Name | ast.Attribute, value: Value) -> None:
        record = self.record
        place = self.cell(target, target.id) if isinstance(target, ast.Name) else None
        is_local = place is not None and (place[0] in self.builders or "@" in place[1])
        for source in v.options(value):
            if isinstance(source, v.Input) and not source.name:
                source.name = ast.unparse(target).rpartition(".")[2]
        if not is_local and not self.builders:
            value = self._own_store(target, value)
        elif not is_local and v.tensors(value):
            record.keeps_tensors = True
            value = v.Leak(value, record, self.builders)
            is_made_here = getattr(self.builders[0].node, "name", "") == "__init__"
            if is_made_here and record.is_graph and not record.is_outside and self._is_whole_call():
                self.make_owners(target, self.builders)
        self.store(target, value)

    def _is_whole_call(self) -> bool:
        """Whether the statement keeps the object that it constructs."""
        value = getattr(self.record.statement, "value", None)
        return isinstance(value, ast.Call) and is_path(value.func)

    def store(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            frame, key = self.cell(target, target.id) or (self.frame, target.id)
            self.put(frame.names, key, value)
            if frame not in self.builders:
                self.record.stores.add((frame, key))
        elif isinstance(target, ast.Attribute):
            base = self.evaluate(target.value)
            if not any(isinstance(each, v.Instance | v.Class) for each in v.options(base)):
                if v.tensors(value) or v.sources(value):
                    self.refuse(target, refusals.ESCAPES, "a graph value is stored on a foreign object")
                self.affect(Effect.NONE if v.has_role(base, Role.CONFIG) else Effect.PYTHON)
            self.set_attribute(base, target.attr, value)

    def _own_store(self, target: ast.expr, value: Value) -> Value:
        record, path = self.record, ast.unparse(target)
        if record.statement in self.decisions.eager:
            return v.mapped(value, _frozen)
        record.keeps_tensors |= bool(v.tensors(value))
        if path not in record.stored and record.is_graph:
            self._keep_earlier(target)
        record.stored[path] = target
        return value

    def _keep_earlier(self, target: ast.expr) -> None:
        """A branch or loop may leave the name as it was, so the old value is an input."""
        record = self.record
        if not isinstance(record.statement, (*COMPOUND, ast.AugAssign)):
            return
        old = self.peek(target)
        handles = [each for each in v.options(old or PLAIN) if isinstance(each, v.Handle)]
        if handles and not _always_binds(record.statement, ast.unparse(target)):
            record.carried += [each for each in handles if each.record is not record]
        elif old is not None:
            self._pull_in(record.frame.bound_by.get(ast.unparse(target), []))

    def _pull_in(self, writers: list[Record]) -> bool:
        """Have a statement such as `total = 0` move with the one that carries on from it."""
        block = self.record.module.block
        literals = [
            writer.statement
            for writer in writers
            if writer.frame is self.record.frame and _is_literal(writer.statement)
            if block(writer.statement) is block(self.record.statement)
            or isinstance(writer.module.parent(self.record.statement), ast.With)
        ]
        self.decisions.graph.update(literals)
        return bool(literals)

    def fill(self, receiver: ast.expr, value: Value, entry: v.Entry | None = None) -> None:
        """Add `value` to the container that `receiver` gives."""
        record, base = self.record, self.evaluate(receiver)
        containers = [each for each in v.options(base) if isinstance(each, v.Container)]
        if not containers:
            if v.tensors(value) or v.sources(value):
                self.refuse(receiver, refusals.ESCAPES, "a graph value goes into a foreign container")
            self.affect(Effect.PYTHON)
            if is_path(receiver) and isinstance(receiver, ast.Name):
                record.stores.add(self.cell(receiver, receiver.id))
        for container in containers:
            is_older = any(writer is not record for writer in container.writers[:1])
            if v.tensors(value) and (is_older or not container.writers):
                self._fill_with_tensors(receiver, container)
            if is_older:
                record.stores.add(container)
                self.affect(Effect.NONE if v.tensors(value) else Effect.PYTHON)
            if container.writers and record not in container.writers:
                container.writers.append(record)
            if isinstance(container, v.Items):
                known = [] if entry is None else container.items
                container.rest = v.join([container.rest, value, *known])
                container.items = container.items if entry is None else []
            elif isinstance(container, v.Table) and entry is not None:
                self._add_entry(container, entry)
        if containers and record.is_graph and not self.builders and receiver in record.reads:
            self.rebind(receiver, base)

    def _add_entry(self, table: v.Table, entry: v.Entry) -> None:
        same = [e for e in table.entries if e.site is entry.site and e.key == entry.key]
        if same:
            same[0].value = v.join([same[0].value, entry.value])
        else:
            table.entries.append(entry)

    def _fill_with_tensors(self, receiver: ast.expr, container: v.Container) -> None:
        record = self.record
        record.keeps_tensors = True
        if not record.is_graph or record.is_outside or not container.writers:
            return
        if not self.in_statement:
            self.make_owners(receiver, self.builders)
        loops = (n for n in record.module.ancestors(record.statement) if isinstance(n, ast.For))
        if next(loops, None) in self.decisions.split and record.computed:
            self.hoist(record.computed)
        if not is_path(receiver):
            self.refuse(receiver, refusals.TANGLED, "tensors are added to a nested container")
        path = ast.unparse(receiver)
        record.stored[path] = receiver
        if not self._pull_in(container.writers[:1]):
            record.filled.add(path)

    def rebind(self, receiver: ast.expr, value: Value) -> None:
        """The statement changes a result of an earlier one in place."""
        if is_path(receiver):
            self.record.stored[ast.unparse(receiver)] = receiver
            self.store(receiver, value)

    def make_handles(self) -> None:
        """From here on, the names that the graph statement gave tensors to stand for functions."""
        record = self.record
        is_moved = record.statement in self.decisions.graph
        for path, target in record.stored.items():
            value = self.peek(target)
            if value is None or not (v.tensors(value) or is_moved):
                continue
            if not is_path(target):
                self.refuse(target, refusals.TANGLED, "a tensor is stored behind a call or an index")
            value = v.mapped(value, lambda leaf: self._resolved(leaf))
            handle = record.handles.setdefault(path, v.Handle(record, target, value))
            handle.value, handle.in_place = value, path in record.filled
            self.store(target, handle)

    def _resolved(self, leaf: Value) -> Value:
        if isinstance(leaf, v.Handle) and leaf.record is self.record:
            return leaf.value
        return self.use(leaf) if isinstance(leaf, v.Source) else leaf


def _frozen(leaf: Value) -> Value:
    if not isinstance(leaf, v.Tensor):
        return leaf
    varies = any(t.kind is not v.Kind.PURE or t.reads_variables for t in v.ancestors([leaf]))
    return v.Thing(Role.FROZEN if varies else Role.CONSTANT)


def _is_literal(statement: ast.stmt) -> bool:
    parts = ast.walk(statement.value) if isinstance(statement, ast.Assign) else [statement]
    simple = ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.expr_context
    return all(isinstance(part, simple) or ast.unparse(part) in _EMPTY for part in parts)


_EMPTY = ("list()", "dict()", "list", "dict")


def _always_binds(statement: ast.stmt, path: str) -> bool:
    if isinstance(statement, ast.Assign):
        return any(ast.unparse(n) == path for t in statement.targets for n in (t, *getattr(t, "elts", ())))
    if isinstance(statement, ast.If):
        arms = statement.body, statement.orelse
        return all(any(_always_binds(inner, path) for inner in arm) for arm in arms)
    return isinstance(statement, ast.Raise) or (
        isinstance(statement, ast.With) and any(_always_binds(s, path) for s in statement.body)
    )
