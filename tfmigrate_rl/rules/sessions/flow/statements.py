"""Execute statements, and find out which of those in a lifted frame build graph."""

import ast
import functools
import re
from collections.abc import Callable

from tfmigrate_rl.analysis.arguments import all_arguments
from tfmigrate_rl.analysis.lost_ops import lost_op
from tfmigrate_rl.analysis.main_guard import is_main_guard
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.stars import star_sources
from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.editing.syntax import last_word
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow import containers
from tfmigrate_rl.rules.sessions.flow.expressions import UNROLLED, Expressions
from tfmigrate_rl.rules.sessions.flow.finishing import control_dependencies, finish
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.records import Execution, Frame, Nesting, Slot
from tfmigrate_rl.rules.sessions.flow.traits import Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    UNKNOWN,
    ClassRef,
    Instance,
    Kind,
    Seq,
    StoredTensor,
    Tensor,
    Value,
    bag,
    has,
    join,
    leaves,
    new_tensors,
    options,
    tensors,
    tf_objects,
)

_UPDATE = re.compile(r"assign(_add|_sub)?|minimize|apply_gradients")
_COMPOUND = ast.If | ast.For | ast.While | ast.With | ast.Try


class SessionEvaluator(Expressions):
    steps_left = 0

    def module_frame(self, module: Module) -> Frame:
        if module not in self.modules:
            frame = self.modules[module] = Frame(module, module.tree, lifted=True)
            self.trace.frames.append(frame)
            self.trace.executed[module.tree] = module
            outer = self.stack, self.depth, self.controls, self.sides, self.passes
            self.stack, self.depth, self.controls = [self.stack[0], frame], 0, []
            self.sides = self.passes = ()
            try:
                self.block(module.tree.body)
            finally:
                self.stack, self.depth, self.controls, self.sides, self.passes = outer
        return self.modules[module]

    def take_step(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise RecursionError

    def execute(self, node: ast.stmt) -> bool:
        self.take_step()
        frame = self.frame
        if frame.in_atomic and isinstance(node, ast.Return):
            self.operands(node)  # if it is given what this reads, it may be a builder again
            raise self.declined(node, refusals.TANGLED, "it returns from amid graph code")
        if not frame.lifted or frame.in_atomic:
            return super().execute(node)
        is_atomic = self.is_decided(Decision.ATOMIC, node)
        is_atomic &= not self.is_decided(Decision.SPLIT, node)
        goes_on, before = True, (self.depth, self.loops, self.controls)
        nesting = Nesting(self.depth, self.sides, self.passes)
        with self.executing(Execution(frame, node, nesting)) as execution:
            try:
                frame.in_atomic = is_atomic
                goes_on = super().execute(node)
                for control in frame.controls if execution.graph.tensors else ():
                    self.evaluate(control)
                finish(self, execution, is_header=isinstance(node, _COMPOUND) and not is_atomic)
            except Declined as failure:
                # Going on shows which other code has to stay with this.
                self.trace.failure = self.trace.failure or failure
                self.depth, self.loops, self.controls = before
        frame.in_atomic = False
        frame.executions[node] = execution
        return goes_on

    def execute_other(self, node: ast.stmt) -> bool:
        match node:
            case ast.ImportFrom(names=[ast.alias("*") as alias]):
                if len(self.module.globals.bindings.get("*", ())) > 1:
                    self._import_all(node, alias)
            case ast.ImportFrom():
                for alias in node.names:
                    found = self.project.resolve(self.module, alias)
                    if isinstance(found, Definition) and isinstance(found.node, ast.Name):
                        self.from_target(found, ast.Name(alias.name))
                    elif isinstance(found, Definition):  # other branches may import a rival
                        value = self.from_target(found, ast.Name(alias.name))
                        self.set(
                            self.frame.slots, alias.asname or alias.name, self.slot(value, alias)
                        )
            case ast.FunctionDef():
                self._define(node, self.closure(node))
            case ast.ClassDef():
                self._require_no_ops_in(node)
                self._define(node, ClassRef(Definition(self.module, node), self.frame))
            case ast.Delete():
                for target in (each for each in node.targets if isinstance(each, ast.Subscript)):
                    self.delete_item(target)
            case ast.Assert() | ast.Raise():
                self.operands(node)
        return not isinstance(node, ast.Raise)

    def _require_no_ops_in(self, cls: ast.ClassDef) -> None:
        """A class's body is not followed, and TF2 would run its ops once."""
        for statement in (each for each in cls.body if isinstance(each, ast.Assign)):
            for call in (x for x in ast.walk(statement.value) if isinstance(x, ast.Call)):
                is_here = self.module.function(call) is self.module.function(cls)
                if is_here and self._may_vary(call, cls):
                    message = "an op is built in the body of a class"
                    raise self.declined(call, refusals.TANGLED, message)

    def _may_vary(self, call: ast.Call, cls: ast.ClassDef) -> bool:
        name = self.project.tf_call(self.module, call)
        if not name or entry(name).role is not Role.OPERATION:
            return bool(_UPDATE.fullmatch(last_word(call.func)))
        own = {ast.unparse(x) for at in cls.body if isinstance(at, ast.Assign) for x in at.targets}
        names = [each for each in ast.walk(call) if isinstance(each, ast.Name)]
        if entry(name).effects or any(each.id in own for each in names):
            return True
        read = [self.evaluate(each) for each in names]
        return bool(tensors(*read) or tf_objects(read, Kind.VARIABLE))

    def _import_all(self, node: ast.stmt, alias: ast.alias) -> None:
        """Other branches may import rivals."""
        for source in (x for at, x in star_sources(self.project, self.module) if at is node):
            for each in source.tree.body:
                if isinstance(each, ast.FunctionDef | ast.ClassDef):
                    value = self.from_target(Definition(source, each), ast.Name(each.name))
                    self.set(self.frame.slots, each.name, self.slot(value, alias))

    def _define(self, node: ast.FunctionDef | ast.ClassDef, value: Value) -> None:
        self.set(self.frame.slots, node.name, self.slot(value, node))

    def augment(self, node: ast.AugAssign, old: Value, added: Value) -> None:
        if isinstance(old, Seq) and not new_tensors(added):
            more = self.items_of(added)
            old.exact = more.exact and containers.grows_in_order(self, old)
            items = old.items + more.items
            old.items = items if old.exact else [*dict.fromkeys(items)]
        else:
            extends = isinstance(node.value, ast.List | ast.ListComp) and new_tensors(added)
            is_item = isinstance(node.target, ast.Subscript) and isinstance(old, StoredTensor)
            if extends or is_item:
                self.require_one_name(node.target, old)
            self.store_single(node.target, self.operate(old, added, node.op), in_place=True)

    def execute_if(self, node: ast.If) -> bool:
        if is_main_guard(node):
            return self.block(node.body if self.trace.entry[1] is self.module.tree else node.orelse)
        self.evaluate(node.test)
        return self.branches(*self.fork(node, (node.body, node.orelse), self.block))

    def execute_loop(self, node: ast.For | ast.While) -> bool:
        if isinstance(node, ast.For) and self._runs_each(node):
            self.needs.edits.joins[node] = self.module
            self.trace.is_session = True
            self.lift()
            raise self.declined(node, refusals.TANGLED, "the ops of one list are run one by one")
        source = self.items_of(self.evaluate(node.iter)) if isinstance(node, ast.For) else bag([])
        made, runs = len(self.frame.built), len(self.trace.events)

        def once(item: Value) -> bool:
            if isinstance(node, ast.For):
                self.bind_item(node.target, item, source)
            else:
                self.evaluate(node.test)
            self.block(node.body)
            return True

        self.loops += 1
        matters = tensors(source) or any(isinstance(each, Instance) for each in source.items)
        if source.exact and matters and len(source.items) <= UNROLLED:
            for index, item in enumerate(source.items):
                with self.within(index):
                    once(item)
        else:
            body = functools.partial(once, join(source.items))
            before, frames = self._variables(), len(self.trace.frames)
            with self.for_all_passes():
                self.branches(body, lambda: True)
                # A second pass shows what one iteration leaves to the next.
                is_building = not self.frame.lifted or self.frame.in_atomic
                is_building |= len(self.trace.frames) > frames and self._carries(before)
                if self.loops < 3 and (is_building or len(self.trace.events) > runs):
                    self.branches(body, lambda: True)
        self.loops -= 1
        self._refuse_lost_ops(node)
        self.block(node.orelse)
        if len(self.frame.built) > made and self._only_builds(node):
            self.needs.decide(Decision.ATOMIC, node)
        return True

    def _refuse_lost_ops(self, loop: ast.For | ast.While) -> None:
        built = self.execution.graph.tensors
        if has(built, Trait.OP) and lost_op(self.project, self.module, loop):
            self.refuse_effects(built, "it may keep only some of the ops that it builds")

    def _variables(self) -> list[dict[str, Slot]]:
        return [dict(each.slots) for each in (self.frame, self.frame.instance) if each]

    def _carries(self, before: list[dict[str, Slot]]) -> bool:
        """Whether a variable from before the loop has been given a tensor or an object."""
        pairs = zip(before, self._variables(), strict=True)
        changed = (new[k] for old, new in pairs for k in old if new.get(k, old[k]) != old[k])
        return any(isinstance(x, Tensor | Instance) for slot in changed for x in leaves(slot.value))

    def _runs_each(self, node: ast.For) -> bool:
        match node.body:
            case [ast.Expr(ast.Call(ast.Attribute(attr="run"), [ast.Name(id=name)], []))]:
                with self.aside():
                    ops = self.evaluate(node.iter)
                return name == ast.unparse(node.target) and isinstance(ops, StoredTensor)
        return False

    def _only_builds(self, node: ast.stmt) -> bool:
        inside = (self.frame.executions.get(x) for x in ast.walk(node) if isinstance(x, ast.stmt))
        return not any(each.has_run or each.lifted_calls for each in inside if each)

    def execute_with(self, node: ast.With) -> bool:
        controls, session, own = self.controls, None, self.frame.controls
        for item in node.items:
            if call := control_dependencies(self, item):
                self._depend(node, call)
                continue
            outer, value = self.session, self.evaluate(item.context_expr)
            if entered := tf_objects(value, Kind.SESSION):
                session, self.session = session or outer, entered[0]
            if isinstance(value, Seq) and not value.exact:
                value = join(value.items)  # what a generator yields
            if item.optional_vars:
                self.store(item.optional_vars, value)
        with self.attempting(node):
            goes_on = self.block(node.body)
        self.controls, self.frame.controls = controls, own
        self.session = session or self.session
        return goes_on

    def _depend(self, node: ast.With, call: ast.Call) -> None:
        given = next(iter(all_arguments(call)), None)
        if self.controls and given and self._may_be_none(given):
            self.require_composing(call, "this frees its block from the dependencies around it")
        if given is None or not self.is_decided(Decision.SPLIT, node) or self.frame.in_atomic:
            self.controls = [*self.controls, *tensors(self.evaluate(call))]
            return
        with self.aside() as execution:
            self.controls = [*self.controls, *tensors(self.evaluate(given))]
        if execution.graph.tensors:
            self.needs.edits.hoists[given] = self.module
        self.frame.controls = [*self.frame.controls, given]
        self.respell(node, "split")

    def _may_be_none(self, node: ast.expr) -> bool:
        if isinstance(node, ast.IfExp):
            return self._may_be_none(node.body) or self._may_be_none(node.orelse)
        with self.aside():
            value = self.evaluate(node) if isinstance(node, ast.Name | ast.Constant) else UNKNOWN
        return NONE in options(value)

    def execute_try(self, node: ast.Try) -> bool:
        with self.attempting(node):
            goes_on = self.block(node.body) and self.block(node.orelse)

        def handle(handler: ast.ExceptHandler) -> Callable[[], bool]:
            if handler.name:
                self.set(self.frame.slots, handler.name, self.slot(UNKNOWN, handler))
            return lambda: self.block(handler.body)

        goes_on = self.branches(lambda: goes_on, *map(handle, node.handlers))
        return self.block(node.finalbody) and goes_on
