"""Choose the code that becomes functions, where those are put together at run time."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tfmigrate_rl.analysis.module import Comprehension
from tfmigrate_rl.analysis.programs import looks_like_script
from tfmigrate_rl.editing.syntax import end_position, position
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Builder, Composition, Inline, Uses
from tfmigrate_rl.rules.sessions.flow.needs import Decision, Needs
from tfmigrate_rl.rules.sessions.flow.records import Read, Stretch
from tfmigrate_rl.rules.sessions.flow.values import tensors
from tfmigrate_rl.rules.sessions.syntax import is_in_callback

_MAY_SKIP = (
    ast.If | ast.IfExp | ast.BoolOp | ast.Try | ast.For | ast.While | ast.Lambda | Comprehension
)
_DISPLAY = ast.List | ast.Tuple | ast.Dict


def compose(
    step: Step, stretches: list[Stretch], uses: Uses, eager: set[ast.AST], needs: Needs
) -> Composition:
    """`eager` has the fetches that are simply computed. The result is void if `needs` grows."""
    by_code: dict[tuple[ast.stmt, ...], list[Stretch]] = defaultdict(list)
    for stretch in stretches:
        by_code[stretch.statements].append(stretch)
    found = Composition([], [], set(), [])
    for span, executions in by_code.items():
        is_building = any(each.building for each in executions)
        if executions[0].is_apart and is_building:
            _Expressions(step, executions, found).wrap(eager)
        elif is_building:
            _Statements(step, executions, found).wrap(uses, needs)
        elif not executions[0].is_apart:
            needs.decide(Decision.APART, *_statements_in(span))
    return found


def _statements_in(span: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Those of one scope."""
    for node in span:
        yield node
        if not isinstance(node, ast.FunctionDef):
            inner = ast.iter_child_nodes(node)
            yield from _statements_in(x for x in inner if not isinstance(x, ast.expr))


class _Code:
    """What all the executions of one stretch have shown."""

    def __init__(self, step: Step, executions: list[Stretch], found: Composition) -> None:
        self.step, self.executions, self.found = step, executions, found
        self.span, frame = executions[0].statements, executions[0].execution.frame
        self.module, self.scope = frame.module, frame.node
        self.building = {anchor for each in executions for anchor in each.building.values()}
        self.reads: dict[ast.expr, set[Read]] = defaultdict(set)
        for each in executions:
            for node, reads in each.reads.items():
                self.reads[node].update(reads)

    def with_ancestors(self, nodes: Iterable[ast.AST]) -> set[ast.AST]:
        return {x for node in nodes for x in (node, *self.module.ancestors(node))}

    def is_conditional(self, node: ast.AST, inside: set[ast.AST]) -> bool:
        return any(isinstance(x, _MAY_SKIP) and x in inside for x in self.module.ancestors(node))

    def can_be_passed(self, node: ast.expr, inside: set[ast.AST]) -> bool:
        """Whether reading it before the code in `inside` gives the same."""
        reads, root = self.reads[node], _root(node)
        if node not in inside or root is None or not all(each.is_level for each in reads):
            return False
        parts = ast.unparse(node).split(".")
        if any(not each.set_from_afar.isdisjoint(parts) for each in self.executions):
            return False
        if root is not node and not inside.isdisjoint(self.module.bindings(root)):
            return False
        is_sure = all(each.is_certain for each in reads) and getattr(node, "value", root) is root
        return is_sure or not self.is_conditional(node, inside)

    def look_up(self, node: ast.expr) -> None:
        """Its tensors are asked for where it stands."""
        if hasattr(node, "lineno") and isinstance(getattr(node, "ctx", None), ast.Load):
            self.found.looked_up.add((next(iter(self.reads[node])).module, node))


def _root(node: ast.AST) -> ast.Name | None:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node if isinstance(node, ast.Name) else None


class _Expressions(_Code):
    """In a statement that stays where it is, each expression that builds graph is a function."""

    def wrap(self, eager: set[ast.AST]) -> None:
        self._eager, self._lifting = eager, {x for each in self.executions for x in each.lifting}
        self._lifts = self.with_ancestors(self._lifting)
        self._builds = self.with_ancestors(self.building)
        statement = self.span[0]
        if isinstance(statement, ast.AugAssign) and statement in self.building:
            self._visit(statement.value)
            self.found.inlines.append(Inline(self.module, statement, ()))
            return
        for child in _operands(statement):
            is_header = isinstance(statement, ast.With)
            if (
                is_header
                and self.step.project.tf_call(self.module, child) == "control_dependencies"
            ):
                self.found.waits.append((self.module, child))
                self.building.discard(child)
                self._lifts.add(child)
            self._visit(child)

    def _visit(self, node: ast.expr) -> None:
        if node not in self._builds or node in self._eager:
            return
        several = sum(each in self._builds for each in _operands(node)) > 1
        is_whole = isinstance(node, ast.ListComp | ast.DictComp) or (
            several and isinstance(node, _DISPLAY)
        )
        if node in self.building or (is_whole and node not in self._lifts):
            self._wrap(node)
            return
        for child in _operands(node):
            self._visit(child)

    def _wrap(self, node: ast.expr) -> None:
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return
        before = [*self._evaluated_before(node)]
        for each in before:
            self._visit(each)
        inside = set[ast.AST](ast.walk(node)).difference(*map(ast.walk, before))
        if any(each.execution.has_run for each in self.executions) and node in self._lifting:
            message = f"`{ast.unparse(node)}` builds graph in one case, and runs it in another"
            raise Declined(self.module, node, refusals.BUILDS_OR_RUNS, message)
        passed: dict[str, list[ast.expr]] = defaultdict(list)
        for read in sorted(self.reads, key=position):
            if not any(each.anchor in inside for each in self.reads[read]):
                continue
            if (
                isinstance(read, ast.Name)
                and read in inside
                and not inside.isdisjoint(self.module.bindings(read))
            ):
                continue
            if self.can_be_passed(read, inside):
                passed[ast.unparse(read)].append(read)
            else:
                self.look_up(read)
        inputs = [*map(tuple, passed.values()), *((each,) for each in before)]
        self.found.inlines.append(
            Inline(self.module, node, (*sorted(inputs, key=lambda x: position(x[0])),))
        )

    def _evaluated_before(self, node: ast.expr) -> Iterator[ast.expr]:
        """The operands that cannot be traced, with those that build ahead of them."""
        operands = [*_leaves(node, self._lifts)]
        last = max((i for i, x in enumerate(operands) if x in self._lifts), default=-1)
        return (x for x in operands[: last + 1] if x in self._lifts or x in self._builds)


def _operands(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr) and not isinstance(child, ast.Starred | ast.Slice):
            yield child
        elif not isinstance(child, ast.stmt | ast.excepthandler):
            yield from _operands(child)


def _leaves(node: ast.expr, lifts: set[ast.AST]) -> Iterator[ast.expr]:
    for child in _operands(node):
        if child is getattr(node, "func", None) and isinstance(child, ast.Attribute):
            yield child.value
        elif isinstance(child, _DISPLAY) and child in lifts:
            yield from _leaves(child, lifts)
        elif not isinstance(child, ast.Lambda):
            yield child


class _Statements(_Code):
    """Neighbours become the body of one function."""

    def wrap(self, uses: Uses, needs: Needs) -> None:
        self._uses, self._inside = uses, {x for top in self.span for x in ast.walk(top)}
        if apart := self._needless():
            needs.decide(Decision.APART, *apart)
            return
        self._space, self._apart = self.module.namespace_of(self.scope), set[ast.AST]()
        self._from_afar = {
            ast.unparse(binding)
            for each in self.executions
            for read, (bindings, is_level) in each.own.items()
            for binding in bindings & self._inside
            if not (is_level and ast.unparse(read) == ast.unparse(binding))
            if not (read in self._inside and isinstance(read, ast.Name))
        }
        self._inputs: dict[str, list[ast.expr]] = {}
        self._outputs: dict[str, ast.AST] = {}
        self._local: set[str] = set()
        shared = [x for x, bindings in self._stored_names().items() if self._name(x, bindings)]
        self._attributes()
        self._read()
        needs.decide(Decision.APART, *self._apart)
        outputs = sorted(self._outputs, key=lambda text: position(self._outputs[text]))
        self.found.builders.append(
            Builder(
                self.module,
                self.scope,
                self.span,
                self._inputs,
                (*outputs,),
                frozenset(self._local),
                (*shared,),
            )
        )

    def _needless(self) -> list[ast.AST]:
        """Plain Python at either end stays outside, and one expression needs no definition."""
        builds, editor = self.with_ancestors(self.building), self.step.editor(self.module)
        places = [index for index, each in enumerate(self.span) if each in builds]
        kept = self.span[places[0] : places[-1] + 1]
        ends = [*_statements_in(each for each in self.span if each not in kept)]
        is_simple = len(kept) == 1 and isinstance(kept[0], ast.Assign | ast.Expr | ast.Assert)
        is_short = is_simple and kept[0].lineno == kept[0].end_lineno
        is_elif = self.module.text.startswith("elif", editor.span(kept[0])[0])
        return ends + [
            x for x in (kept[0], kept[-1]) if is_short or is_elif or not editor.is_alone(x)
        ]

    def _top(self, node: ast.AST) -> ast.AST:
        """The outermost statement that may skip it. Its blocks can have functions of their own."""
        outer = [x for x in self.module.ancestors(node) if x in self._inside]
        return [self.module.statement(node), *(x for x in outer if isinstance(x, ast.stmt))][-1]

    def _stored_names(self) -> dict[str, list[ast.AST]]:
        found = {
            k: [x for x in each if x in self._inside] for k, each in self._space.bindings.items()
        }
        for node in self._inside:
            if (
                isinstance(node, ast.Name)
                and node.id in self._space.declared
                and isinstance(node.ctx, ast.Store)
            ):
                found.setdefault(node.id, []).append(node)
        return {name: sorted(each, key=position) for name, each in sorted(found.items()) if each}

    def _name(self, name: str, bindings: list[ast.AST]) -> bool:
        """Pass it in and out as needed. Whether it has to stay the outer variable instead."""
        is_shared = name in self._space.declared or name in self._from_afar
        others = [x for x in self._space.bindings.get(name, ()) if x not in self._inside]
        reads = self.module.uses(self._space, name) if others else ()
        is_shared |= any(x in self._inside and is_in_callback(self.module, x) for x in reads)
        entering = [x for each in others for x in self._uses.get(each, ()) if x in self._inside]
        was_set, is_set = self._certainty(name, bindings)
        if is_shared or self._is_read_later(name, bindings):
            self._outputs[name] = bindings[0]
            if not (is_set or was_set):
                self._apart.add(self._top(bindings[0]))
            elif not (is_set or is_shared):
                self._inputs[name] = []
        if not is_shared:
            self._local.add(name)
            if entering:
                self._inputs[name] = []
                if not was_set:
                    self._apart.update(
                        self._top(x)
                        for x in entering
                        if self._top(x) is not self.module.statement(x)
                    )
        return is_shared

    def _certainty(self, text: str, bindings: list[ast.AST]) -> tuple[bool, bool]:
        """Whether it surely has a value before the statements, and whether they surely set it."""
        left = [
            next((pair for node, pair in each.left.items() if ast.unparse(node) == text), None)
            for each in self.executions
        ]
        known = [each for each in left if each]
        if not known:
            return False, not all(self.is_conditional(each, self._inside) for each in bindings)
        was_set = all(before and before.certain for before, _ in known)
        return was_set, all(
            after and after.certain and after.bindings <= self._inside for _, after in known
        )

    def _is_read_later(self, name: str, bindings: list[ast.AST]) -> bool:
        module = self.module
        readers = {x for each in bindings for x in self._uses.get(each, ())}
        if not readers <= self._inside:
            return True
        if self.scope is module.tree and not looks_like_script(module):
            return not all(self.is_conditional(each, self._inside) for each in bindings)
        # Following misses the reads of a next pass, and those in code that it never reached.
        followed = {x for each in self._space.bindings[name] for x in self._uses.get(each, ())}
        loops = {x for x in module.ancestors(self.span[0]) if isinstance(x, ast.For | ast.While)}
        is_old = any(
            before
            for each in self.executions
            for node, (before, _) in each.left.items()
            if node in bindings
        )
        return any(
            (read not in followed and read not in self._inside)
            or (is_old and not loops.isdisjoint(module.ancestors(read)) and self._may_be_old(read))
            for read in module.uses(self._space, name)
        )

    def _may_be_old(self, read: ast.Name) -> bool:
        """Whether it was seen to give a value from before the loop, which a later pass replaces."""
        outer = self.module.ancestors(self.span[0])
        loops = [
            x
            for x in outer
            if isinstance(x, ast.For | ast.While) and self.module.namespace(x) is self._space
        ]
        older = (
            x for x in self._space.bindings[read.id] if loops and position(x) < position(loops[0])
        )
        return any(read in self._uses.get(each, ()) for each in older)

    def _attributes(self) -> None:
        stored: dict[str, list[ast.AST]] = {}
        for each in self.executions:
            for node, (_, after) in each.left.items():
                if isinstance(node, ast.Attribute) and after and tensors(after.value):
                    stored.setdefault(ast.unparse(node), []).append(node)
        for text, targets in stored.items():
            root = _root(targets[0])
            if root is None or not self._inside.isdisjoint(self.module.bindings(root)):
                continue
            was_set, is_set = self._certainty(text, targets)
            if any(text.rpartition(".")[2] in each.set_from_afar for each in self.executions):
                self._from_afar.add(text)
            if not (is_set or was_set):
                self._apart.add(self._top(targets[0]))
            self._outputs[text] = targets[0]
            same = [
                x for x in self._inside if isinstance(x, ast.Attribute) and ast.unparse(x) == text
            ]
            first = min(
                end_position(self.module.statement(x)) for x in same if isinstance(x.ctx, ast.Store)
            )
            is_new = is_set and not any(
                x in self.reads or (self._is_read(x) and position(x) < first) for x in same
            )
            is_level = all(
                (self.module.function(x) or self.module.tree) is self.scope for x in same
            )
            if is_level and text not in self._from_afar and (is_new or was_set):
                self._local.add(text)
                self._inputs |= {} if is_new else {text: []}

    def _is_read(self, node: ast.Attribute) -> bool:
        return isinstance(node.ctx, ast.Load) or isinstance(self.module.parent(node), ast.AugAssign)

    def _read(self) -> None:
        for read in sorted(self.reads, key=position):
            text = ast.unparse(read)
            is_in_sight = read in self._inside and not (
                isinstance(read, ast.Name) and self._is_inner(read)
            )
            if is_in_sight and text in self._local:
                continue
            if is_in_sight and text not in self._outputs and self.can_be_passed(read, self._inside):
                self._inputs.setdefault(text, []).append(read)
            elif read in self._inside and isinstance(getattr(read, "ctx", None), ast.Store):
                self._apart.add(self.module.statement(read))
            else:
                self.look_up(read)

    def _is_inner(self, name: ast.Name) -> bool:
        owner = self.module.namespace(name).owner_of(name.id)
        return bool(owner and owner.node in self._inside)
