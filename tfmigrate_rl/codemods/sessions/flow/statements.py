"""The effect of statements. Every branch is followed, whatever its test."""

from __future__ import annotations

import ast
import functools

from tfmigrate_rl.analysis.names import External, Package
from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow import values as v
from tfmigrate_rl.codemods.sessions.flow.expressions import Expressions, known_items
from tfmigrate_rl.codemods.sessions.flow.records import Effect, Frame, Record
from tfmigrate_rl.codemods.sessions.flow.state import COMPOUND, Again, Skip
from tfmigrate_rl.codemods.sessions.flow.values import PLAIN, UNKNOWN, Kind, Role, Value

MAX_STATEMENTS = 150_000
_MAX_TRIES = 12


class OutOfSteps(Exception):
    pass


class Statements(Expressions):
    steps = 0

    def run_body(self, frame: Frame) -> None:
        self.stack.append(frame)
        try:
            if isinstance(frame.node, ast.Lambda):
                self._run_lambda(frame, frame.node)
            else:
                self._block(frame.node.body)  # type: ignore[attr-defined]
        finally:
            self.stack.pop()

    def _run_lambda(self, frame: Frame, node: ast.Lambda) -> None:
        if not frame.is_owner:
            frame.returned.append(self.evaluate(node.body))
            return
        record = frame.records[node] = Record(frame, frame.module.statement(node), is_header=True)
        with self.recording(record):
            try:
                frame.returned.append(self.evaluate(node.body))
            except Again as again:
                if again.record is not record:
                    raise

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.steps += 1
            if self.steps > MAX_STATEMENTS:
                raise OutOfSteps
            inside = self.records and self.record.frame is self.frame and not self.record.is_header
            if self.frame.is_owner and not inside:
                self._own_statement(statement)
            else:
                self._statement(statement)

    def _own_statement(self, statement: ast.stmt) -> None:
        frame, as_graph = self.frame, False
        for _ in range(_MAX_TRIES):
            record = frame.records.get(statement) or Record(frame, statement, started=self.tick())
            frame.records[statement] = record
            record.is_header = self._stays(statement)
            record.is_graph |= (as_graph or statement in self.decisions.graph) and not record.is_header
            record.names, record.stored = dict(frame.names), {}
            events, returned = len(self.flow.events), len(frame.returned)
            try:
                with self.recording(record):
                    self._statement(statement)
                    self._finish(record)
                break
            except Skip:
                break
            except Again as again:
                if again.record is not record:
                    raise
                as_graph = again.as_graph
                frame.names.clear()
                frame.names.update(record.names)
                del frame.records[statement], self.flow.events[events:], frame.returned[returned:]
                self._forget(record)
        record.ended = self.tick()
        for path in record.stored:
            frame.bound_by[path] = [record]

    def _forget(self, record: Record) -> None:
        for node in ast.walk(record.statement):
            if isinstance(node, ast.expr):
                self.flow.mentions.pop(node, None)
                self.flow.described.pop(node, None)

    def _stays(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.With):
            names = (self.project.tf_call(self.module, item.context_expr) for item in statement.items)
            return "control_dependencies" not in names
        return statement in self.decisions.split

    def _finish(self, record: Record) -> None:
        statement = record.statement
        if record.is_header or statement in self.decisions.eager:
            return
        acts = any(tensor.kind in (*v.WRITES, Kind.NEXT) for tensor in record.tensors)
        if not record.is_graph and (record.keeps_tensors or acts):
            raise Again(record, as_graph=True)
        if record.is_graph:
            self.link()
            if Effect.EXITS in record.effects:
                self._take_apart(record)
            self.make_handles()

    def _take_apart(self, record: Record) -> None:
        """A `return` cannot move into a function, so what it computes needs a statement."""
        statement = record.statement
        if isinstance(statement, COMPOUND):
            self.decisions.split.add(statement)
            raise Again(record, as_graph=False)
        if isinstance(statement, ast.Return) and statement.value:
            is_display = isinstance(statement.value, ast.Tuple | ast.List | ast.Dict)
            is_record = any(isinstance(r, v.Items) and r.fields for r in self.frame.returned)
            inner = [node for node in record.computed if node is not statement.value]
            is_moved = statement in self.decisions.graph
            self.hoist(inner if (is_display or is_record) and inner and not is_moved else [statement.value])
        if isinstance(statement, ast.With):
            self.flow.separations[statement] = record.module
            raise Skip
        self.refuse(statement, refusals.TANGLED, "this statement both builds ops and leaves its block")

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self.bind(target, value)
            case ast.AnnAssign(value=ast.expr() as given):
                self.bind(node.target, self.evaluate(given))
            case ast.AugAssign():
                self._augmented(node)
            case ast.Expr():
                self.evaluate(node.value)
            case ast.Return():
                value = self.evaluate(node.value) if node.value else v.NONE
                self.frame.returned.append(value)
                if not self.builders:
                    self.affect(Effect.EXITS)
                    self.record.keeps_tensors |= bool(v.tensors(value))
            case ast.If():
                self.test(node.test)
                arms = node.body, node.orelse
                self.alternatives([functools.partial(self._block, arm) for arm in arms])
            case ast.For() | ast.While():
                self._loop(node)
            case ast.With():
                self._with(node)
            case ast.Try():
                self._block(node.body)
                arms_ = [node.orelse, *(handler.body for handler in node.handlers)]
                self.alternatives([functools.partial(self._block, arm) for arm in arms_])
                self._block(node.finalbody)
            case ast.FunctionDef():
                self._name(node, node.name, self.define(node))
            case ast.ClassDef():
                self._name(node, node.name, self._class(node))
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.Assert():
                self.test(node.test)
            case ast.Break() | ast.Continue() if self.record.statement is node:
                self.affect(Effect.EXITS)
            case ast.Break() | ast.Continue() if not self.builders:
                loop = next(n for n in self.module.ancestors(node) if isinstance(n, ast.For | ast.While))
                if self.record.statement not in (loop, *self.module.ancestors(loop)):
                    self.affect(Effect.EXITS)
            case ast.Match() | ast.AsyncFunctionDef() if ".run(" in ast.unparse(node):
                self.refuse(node, refusals.TANGLED, "runs in this kind of statement are not followed")

    def _name(self, node: ast.stmt, name: str, value: Value) -> None:
        frame, key = self.cell(node, name) or (self.frame, name)
        if "setter" not in ast.unparse(getattr(node, "decorator_list", [])):
            self.put(frame.names, key, value)
            self.record.stores.add((frame, key))

    def _augmented(self, node: ast.AugAssign) -> None:
        old, added = self.evaluate(node.target), self.evaluate(node.value)
        if isinstance(old, v.Items) and isinstance(node.op, ast.Add):
            self.fill(node.target, self.element(node, added))
        else:
            self.bind(node.target, self.operate(node, node.op, old, added))

    def _loop(self, node: ast.For | ast.While) -> None:
        iterable = self.evaluate(node.iter) if isinstance(node, ast.For) else self.test(node.test)
        turns = None if self.record.is_header else known_items(iterable)

        def body(value: Value) -> None:
            if isinstance(node, ast.For):
                self.bind(node.target, value)
            else:
                self.test(node.test)
            self._block(node.body)

        if turns is not None and any(isinstance(x, v.Tensor | v.Source) for x in v.walk(iterable)):
            for number, value in enumerate(turns):
                with self.turn(number):
                    body(value)
        else:
            # Twice, so that what one turn leaves reaches the next.
            for _ in range(2):
                self.alternatives([lambda: body(self.element(node, iterable)), lambda: None])
        self._block(node.orelse)

    def _with(self, node: ast.With) -> None:
        dependencies, sessions = self.dependencies, self.sessions
        try:
            for item in node.items:
                expression = item.context_expr
                if self.project.tf_call(self.module, expression) == "control_dependencies":
                    ops = [self.evaluate(each) for each in _arguments(expression)]
                    self.need_opened(node, *ops)
                    cleared = ops == [v.NONE]
                    self.dependencies = [] if cleared else [*self.dependencies, *v.tensors(*ops)]
                    continue
                value = self.evaluate(expression)
                if isinstance(value, v.Thing) and value.role is Role.CONTEXT:
                    value = value.parts[0]
                if v.has_role(value, Role.SESSION):
                    self.sessions = [*self.sessions, value]
                if item.optional_vars:
                    self.bind(item.optional_vars, value)
            self._block(node.body)
        finally:
            self.dependencies, self.sessions = dependencies, sessions

    def _class(self, node: ast.ClassDef) -> Value:
        bases = [self.evaluate(base) for base in node.bases]
        frame = self.once((node, "body"), lambda: Frame(self.module, node, self.frame, False))
        cls = self.once(node, lambda: v.Class(self.module, node, bases, frame.names))
        self.run_body(frame)
        for member in frame.names.values():
            if isinstance(member, v.Function) and member.closure is frame:
                member.cls = cls
        if v.Foreign("typing.NamedTuple") in bases:
            fields = [ast.unparse(n.target) for n in node.body if isinstance(n, ast.AnnAssign)]
            return v.Thing(Role.RECORD_TYPE, parts=[v.Const(name) for name in fields])
        return cls

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        imports, module = self.project.imports, self.module
        home = None
        if isinstance(node, ast.ImportFrom):
            home = imports.locate(module.path, node.module, node.level)
        for alias in node.names:
            target = self.project.resolve(module, alias)
            value: Value = UNKNOWN
            if isinstance(node, ast.ImportFrom) and (node.module or "").endswith("tf2_support"):
                value = v.Foreign(f"tf2_support.{alias.name}")
            elif isinstance(target, External):
                value = v.Foreign(target.dotted)
            elif isinstance(target, Package):
                value = v.Imported(target.location)
            elif home is not None:
                value = self.imported(v.Imported(home), alias.name)
                for handle in v.options(value):
                    if isinstance(handle, v.Handle):
                        self.link(handle.record.module)
                        self.flow.mentions[ast.Constant(alias.name)].append(handle)
            if alias.name != "*":
                self._name(node, alias.asname or alias.name.partition(".")[0], value or PLAIN)


def _arguments(call: ast.expr) -> list[ast.expr]:
    return [*call.args, *(k.value for k in call.keywords)] if isinstance(call, ast.Call) else []
