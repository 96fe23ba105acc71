"""Gather neighbouring statements that the same runs need. Each group becomes one function."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from tfmigrate_rl.analysis.tf_api import Role, names_of
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import EFFECTS, StoredTensor, ancestry, tensors
from tfmigrate_rl.rules.sessions.plan.requests import Request
from tfmigrate_rl.rules.sessions.plan.sheets import Row, Sheet, refs_in
from tfmigrate_rl.rules.sessions.syntax import end_position, places, position
from tfmigrate_rl.sources.notebook import cell_at

Signature = frozenset[Request]
Uses = dict[ast.AST, set[ast.AST]]
_BUILDS = (Activity.MAKES_VARIABLES, Activity.LISTS_VARIABLES, Activity.MAKES_SLOTS)


@dataclass(eq=False)
class Group:
    span: list[ast.stmt]
    """Statements that follow one another in one block."""
    signature: Signature
    rows: list[Row]
    hoisted: list[ast.stmt] = field(default_factory=list)
    """Plain Python inside the span that goes above the function."""
    sunk: list[ast.stmt] = field(default_factory=list)
    """Earlier statements that move down into the function."""

    def nodes(self) -> Iterator[ast.AST]:
        """All that ends up in the function's body."""
        queue: list[ast.AST] = [*self.sunk, *self.span]
        for node in queue:
            if node not in self.hoisted:
                queue += ast.iter_child_nodes(node)
                yield node

    def has(self, *traits: Trait | Activity) -> bool:
        return any(row.has(*traits) for row in self.rows)


class Grouper:
    def __init__(self, sheet: Sheet, requests: list[Request], uses: Uses, cuts: set[ast.stmt]):
        """A new group starts at each of `cuts`."""
        self._sheet, self._uses, self._cuts = sheet, uses, cuts
        self._signatures = {
            statement: frozenset(each for each in requests if statement in each.statements)
            for statement in sheet.rows
        }
        self._opened: set[ast.stmt] = set()

    def groups(self) -> list[Group]:
        found = self._in_block(self._sheet.node.body)  # type: ignore[attr-defined]
        for group in [*found]:
            later = found[found.index(group) + 1 :]
            same = next((each for each in later if each.signature == group.signature), None)
            if same and self._can_sink(group, same, later[: later.index(same)]):
                same.sunk, same.rows = group.sunk + group.span + same.sunk, group.rows + same.rows
                found.remove(group)
        return found

    def _in_block(self, block: list[ast.stmt]) -> list[Group]:
        found: list[Group] = []
        span: list[ast.stmt] = []
        for statement in [*block, None]:
            signature = self._signature(statement) if statement else None
            is_plain = statement and not self._rows(statement) and not self._is_barrier(statement)
            is_apart = bool(span and statement) and not self._in_one_cell(span[0], statement)
            if span and (is_apart or (not is_plain and signature != self._signature(span[0]))):
                if (settled := self._settle(span)) is None:
                    return self._in_block(block)
                found, span = found + settled, []
            if statement and (signature is not None or (span and is_plain)):
                span.append(statement)
            elif statement and self._rows(statement):
                found += [group for inner in _blocks(statement) for group in self._in_block(inner)]
        return found

    def _in_one_cell(self, first: ast.stmt, second: ast.stmt | None) -> bool:
        module = self._sheet.module
        if second is None or module.path.suffix != ".ipynb":
            return True
        return cell_at(module.text, first.lineno) == cell_at(module.text, second.lineno)

    def _rows(self, statement: ast.stmt) -> list[Row]:
        rows = (row for row in self._sheet.rows.values() if _holds(statement, row.statement))
        is_scope = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        return [] if is_scope else sorted(rows, key=lambda row: position(row.statement))

    def _signature(self, statement: ast.stmt) -> Signature | None:
        """None unless all of it can go into one function."""
        if statement in self._signatures:
            return self._signatures[statement]
        if not isinstance(statement, ast.With) or statement in self._opened:
            return None
        inner = {self._signature(each) for each in statement.body if self._rows(each)}
        others = [each for each in statement.body if not self._rows(each)]
        if len(inner) != 1 or any(map(self._is_barrier, others)) or self._is_lasting(statement):
            return None
        return inner.pop()

    def _is_lasting(self, statement: ast.With) -> bool:
        header = " ".join(ast.unparse(item) for item in statement.items)
        return any(word in header for word in ("as_default", "Session", ".active(", "control_dep"))

    def _is_barrier(self, statement: ast.stmt) -> bool:
        for node in _statements(statement):
            if isinstance(node, ast.Return | ast.Break | ast.Continue | ast.Global | ast.Nonlocal):
                return True
            for execution in self._sheet.executions(node):
                calls = [x for x in execution.lifted_calls if not self._is_placeholder(x)]
                named = [
                    k
                    for k, v in execution.reads.mentions.items()
                    if _named(v) and k not in execution.reads.peeks
                ]
                if execution.has_run or calls or named:
                    return True
        return False

    def _is_placeholder(self, call: ast.expr) -> bool:
        return getattr(getattr(call, "func", None), "attr", "") in names_of(
            Role.PLACEHOLDER, rewritten=True
        )

    def _settle(self, span: list[ast.stmt]) -> list[Group] | None:
        """Split where plain Python can neither move out nor stay in. None if a block must open."""
        while not self._rows(span[-1]):
            span = span[:-1]
        rows = [row for statement in span for row in self._rows(statement)]
        group = Group(span, self._signatures[rows[0].statement], rows)
        earlier: list[ast.stmt] = []
        for top in span:
            for leaf in self._leaves(top):
                if not self._place(group, leaf, earlier, is_nested=leaf is not top):
                    return self._split(span, top, leaf)
                earlier += [] if leaf in group.hoisted else [leaf]
        self._take_accumulators(group)
        return [group]

    def _split(self, span: list[ast.stmt], top: ast.stmt, leaf: ast.stmt) -> list[Group] | None:
        if leaf is not top and (top is span[0] or leaf is not next(self._leaves(top))):
            self._opened.add(top)
            return None
        index = span.index(top)
        rest = span[index:]
        while not self._rows(rest[0]):
            rest = rest[1:]
        first, second = self._settle(span[:index]), self._settle(rest)
        return None if first is None or second is None else first + second

    def _leaves(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        if (
            isinstance(statement, ast.With)
            and statement not in self._signatures
            and self._rows(statement)
        ):
            for each in statement.body:
                yield from self._leaves(each)
        else:
            yield statement

    def _place(
        self, group: Group, leaf: ast.stmt, earlier: list[ast.stmt], is_nested: bool
    ) -> bool:
        if row := self._sheet.rows.get(leaf):
            before = [self._sheet.rows[each] for each in earlier if each in self._sheet.rows]
            is_apart = leaf in self._cuts or _reads_after_training(row, before)
            return not before or not (is_apart or reaches_indirectly([row], before))
        if self._is_private(group, leaf) and "keras.layers" not in ast.unparse(leaf):
            return True
        if self._can_hoist(group, leaf, earlier, is_nested):
            group.hoisted.append(leaf)
            return True
        return self._is_private(group, leaf)

    def _is_private(self, group: Group, statement: ast.stmt) -> bool:
        """Whether it sets only variables that nothing outside of the group reads."""
        nodes = [statement] if isinstance(statement, ast.FunctionDef) else [*ast.walk(statement)]
        stores = [x for x in nodes if isinstance(getattr(x, "ctx", None), ast.Store)]
        bindings = stores or [x for x in nodes if isinstance(x, ast.FunctionDef)]
        executions = [
            execution
            for each in _statements(statement)
            for execution in self._sheet.executions(each)
        ]
        if any(execution.lifted_calls or execution.graph.optimizers for execution in executions):
            return False
        if any(
            execution.reads.mentions.keys() - execution.reads.peeks
            for execution in executions
            if not execution.is_graph
        ):
            return False  # another name for a placeholder, which the decorator may need
        own = {row.statement for row in group.rows}
        peeked = [
            x
            for execution in executions
            for value in execution.reads.mentions.values()
            for x in _named(value)
        ]
        readers = [reader for each in bindings for reader in self._uses.get(each, ())]
        is_global = isinstance(self._sheet.node, ast.Module)
        return (
            all(isinstance(each, ast.Name | ast.FunctionDef) for each in bindings)
            and (bool(readers) or not is_global)
            and all(any(_holds(top, x) for top in group.span) for x in readers)
            and all(each.execution.statement in own for each in peeked)
            and not any(map(self._is_elsewhere, readers))
        )

    def _is_elsewhere(self, node: ast.AST) -> bool:
        return self._sheet.module.parent(node) is None

    def _can_hoist(
        self, group: Group, leaf: ast.stmt, earlier: list[ast.stmt], is_nested: bool
    ) -> bool:
        headers = [x for top in group.span for x in ast.walk(top) if isinstance(x, ast.withitem)]
        mine, theirs = self._activities([leaf]), self._activities(earlier)
        builds = not mine.isdisjoint(_BUILDS)
        passed: list[ast.AST] = [*earlier, *headers]
        return (
            isinstance(leaf, ast.Assign | ast.AnnAssign)
            and not any(
                _named(v) for w in self._sheet.executions(leaf) for v in w.reads.mentions.values()
            )
            and not (builds and (is_nested or not theirs.isdisjoint(_BUILDS)))
            and not (Activity.RUNS_PYTHON in mine and Activity.RUNS_PYTHON in theirs)
            and places([leaf], ast.Load).isdisjoint(places(passed, ast.Store))
            and places([leaf], ast.Store).isdisjoint(places(passed, ast.Load, ast.Store))
        )

    def _activities(self, statements: Iterable[ast.stmt]) -> set[Activity]:
        inner = (each for statement in statements for each in _statements(statement))
        return {
            trait
            for each in inner
            for execution in self._sheet.executions(each)
            for trait in execution.activities
        }

    def _take_accumulators(self, group: Group) -> None:
        """`ops = []` belongs with the loop that fills it."""
        block = self._sheet.module.block(group.span[0])
        changed = places(group.span, ast.Store) | {
            x for row in group.rows for x in row.execution.writes.kept
        }
        for statement in block[: block.index(group.span[0])][::-1]:
            is_start = (
                isinstance(statement, ast.Assign) and places([statement], ast.Store) <= changed
            )
            if not is_start or self._rows(statement) or self._is_barrier(statement):
                break
            widened = replace(group, span=[statement, *group.span])
            if group.hoisted or not self._is_private(widened, statement):
                break
            if self._in_one_cell(statement, group.span[0]):
                group.span = widened.span

    def _can_sink(self, group: Group, into: Group, between: list[Group]) -> bool:
        module, statements = self._sheet.module, [*group.sunk, *group.span]
        if group.hoisted or group.has(
            Activity.RUNS_PYTHON, Activity.TRACES_BACK, *_BUILDS, *EFFECTS
        ):
            return False
        if (
            self._activities(statements)
            or set(group.span) & self._cuts
            or not self._in_one_cell(group.span[0], into.span[0])
        ):
            return False
        if reaches_indirectly(into.rows, group.rows):
            return False
        if group.has(Trait.READS) and into.rows[0].statement in self._cuts:
            return False
        outer = set(module.ancestors(into.span[0]))
        if any(
            x not in outer and not isinstance(x, ast.With) for x in module.ancestors(group.span[0])
        ):
            return False
        if any(x.signature & group.signature and x.has(*EFFECTS) for x in between):
            return False
        start, end = position(group.span[-1]), position(into.span[0])
        passed = [
            statement
            for frame in self._sheet.frames
            for statement in frame.executions
            if start < position(statement) < end and not _holds(group.span[-1], statement)
            if not _blocks(statement) or statement in self._sheet.rows
        ] + into.hoisted
        read, written = places(statements, ast.Load), places(statements, ast.Store)
        changed = places(passed, ast.Store) | {
            ast.unparse(x.value.func.value)
            for x in passed
            if isinstance(x, ast.Expr) and isinstance(x.value, ast.Call)
            if isinstance(x.value.func, ast.Attribute)
        }
        defined = {ref for row in group.rows for ref in row.defines.values()}
        return (
            changed.isdisjoint(read - {self._sheet.receiver})
            and written.isdisjoint(places(passed, ast.Load, ast.Store))
            and not any(ref in defined for x in between for row in x.rows for ref in row.needs)
        )


def reaches_indirectly(rows: list[Row], before: list[Row]) -> bool:
    """Whether they read a tensor of `before` through a container or an alias, not by its name."""
    texts = {ref: text for row in before for text, ref in row.defines.items()}
    mentions = ((text, shape) for row in rows for text, shape in row.entering.items())
    return any(texts.get(ref, text) != text for text, shape in mentions for ref in refs_in(shape))


def _reads_after_training(row: Row, before: list[Row]) -> bool:
    """In TF1 whatever did not wait for the gradients was done long before they were applied."""
    upstream = {each.execution for each in ancestry(row.execution.graph.tensors)}
    trained = any(each.has(Trait.TRAINS) and each.execution not in upstream for each in before)
    return trained and row.has(Trait.READS) and not row.has(Activity.TRACES_BACK, Trait.TRAINS)


def _named(value: object) -> list[StoredTensor]:
    return [each for each in tensors(value) if isinstance(each, StoredTensor)]  # type: ignore[arg-type]


def _holds(outer: ast.AST, inner: ast.AST) -> bool:
    return position(outer) <= position(inner) < end_position(outer)


def _blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return []
    handlers = [each.body for each in getattr(statement, "handlers", ())]
    body, orelse, final = (getattr(statement, name, []) for name in ("body", "orelse", "finalbody"))
    return [block for block in (body, *handlers, orelse, final) if block]


def _statements(statement: ast.stmt) -> list[ast.stmt]:
    inner = (each for block in _blocks(statement) for each in block)
    return [statement, *(x for each in inner for x in _statements(each))]
