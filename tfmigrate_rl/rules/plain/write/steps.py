"""Write a statement that built graph as the statement that computes the same, inside a function."""

import ast
import dataclasses
import itertools
from collections.abc import Callable, Collection

from tfmigrate_rl.editing import layout
from tfmigrate_rl.rules.plain.graph import Erased, Tensor, Yield
from tfmigrate_rl.rules.plain.reading import is_erased, symbols_in, tensor_reads
from tfmigrate_rl.rules.plain.stages import with_branches
from tfmigrate_rl.rules.plain.trace import (
    AppliesLayer,
    AppliesPart,
    Assigns,
    Differentiates,
    Does,
    MakesVariable,
    Symbol,
    Visit,
)
from tfmigrate_rl.rules.plain.values import holds
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.actions import Actions
from tfmigrate_rl.rules.plain.write.routes import Place, same_owner


class Steps(Actions):
    def unit(self, place: Place) -> str:
        return self.step.editor(self.home(place)).unit

    def indented(self, place: Place, lines: list[str]) -> list[str]:
        """As a block, which starts with no blank line."""
        return [layout.indent(line, self.unit(place)) for line in itertools.dropwhile("".__eq__, lines)]

    def here(self, step: Visit, place: Place) -> Place:
        """Whatever a statement needs kept is kept beside it, if it is the function's owner's."""
        is_own = place.owner is None or same_owner(step.call.owner) is same_owner(place.owner)
        return dataclasses.replace(place, visit=step if is_own else place.visit, prelude=[])

    def step_lines(self, step: Visit, place: Place, wanted: Collection[Symbol]) -> list[str]:
        place = self.here(step, place)
        lines = [self._helper(step, each, place) for each in step.helpers]
        for symbol in step.writes.values():
            for old in (x for x in symbol.earlier if not (x.visit and x.visit.unit is step.unit)):
                if old in place.symbols and symbol in place.symbols and place.symbols[old] != place.symbols[symbol] and not step.inside and symbol.gives is not Yield.NOTHING:
                    lines.append(f"{place.symbols[symbol]} = {place.symbols[old]}")
        if step.branches:
            return lines + self._choice(step, place, wanted)
        if isinstance(step.node, ast.For):
            return lines + self.loop_lines(step, step.node, place)
        return lines + self.commented(step, step.node, self.simple_lines(step, step.node, place, wanted))

    def commented(self, step: Visit, node: ast.stmt, lines: list[str]) -> list[str]:
        """A statement that leaves nothing behind takes its comments along."""
        if self.leaves_lines(step, node) or not lines:
            return lines
        self.edits.moved.add(node)
        module = step.module
        leaders, beside = self._leaders(step, node), text.comments_in(module, node)
        numbers = [x for each in leaders for x in text.lines_above(module, each)]
        after = range(0) if hasattr(node, "body") else text.lines_below(module, node)
        self.edits.taken_lines[module].update(numbers, after)
        above = [""] * text.follows_gap(module, leaders[0]) + text.stripped(module, numbers)
        below = text.stripped(module, after)
        if len(beside) == 1 and len(lines) == 1:
            return [*above, f"{lines[0]}  {beside[0]}", *below]
        return [*above, *beside, *lines, *below]

    def _leaders(self, step: Visit, node: ast.stmt) -> list[ast.stmt]:
        """The statement, after those just above it that go, and whose comments are meant for it."""
        module, found = step.module, [node]
        visits = {each.node: each for each in step.call.visits}
        while not text.follows_gap(module, first := found[0]) or (module.block(first)[0] is first and isinstance(module.parent(first), ast.With)):
            block, outer = module.block(first), module.parent(first)
            earlier = block[block.index(first) - 1] if block[0] is not first else outer
            visit = visits.get(earlier) if isinstance(earlier, ast.stmt) else None
            value = earlier.items[0].context_expr if isinstance(earlier, ast.With) and earlier is outer else getattr(earlier, "value", None)
            if not (visit and value and is_erased(visit.values.get(value))) or visit.is_step or visit.callees or text.is_banner(module, visit.node):
                break
            found.insert(0, visit.node)
        return found

    def leaves_lines(self, step: Visit, node: ast.stmt) -> bool:
        if isinstance(step.node, ast.For) and Does.CREATES in step.does:
            return True
        made = (step.actions.get(each) for each in ast.walk(node))
        return not getattr(node, "body", None) and any(
            isinstance(x, AppliesPart | MakesVariable) or (isinstance(x, AppliesLayer) and x.is_new and bool(x.layer.variables)) for x in made
        )

    def _helper(self, step: Visit, node: ast.stmt, place: Place) -> str:
        self.demands.read.add(node)
        spelled = self.below(step, node, dataclasses.replace(place, instead=place.instead | {x: self.below(step, x, place) for x in ast.walk(node) if type(step.values.get(x)).__name__ == "Dependencies"}))
        return layout.dedent(" " * node.col_offset + spelled, self.step.editor(step.module).margin(node)).lstrip()

    def simple_lines(self, step: Visit, node: ast.stmt, place: Place, wanted: Collection[Symbol] | None) -> list[str]:
        """With `wanted` None, every variable is set."""
        place = dataclasses.replace(place, prelude=[])
        if isinstance(node, ast.With):
            parts = [self.render(step, x.context_expr.args[0], place) for x in node.items if isinstance(x.context_expr, ast.Call) and x.context_expr.args and holds(step.values.get(x.context_expr.args[0]), Tensor)]
            return [*place.prelude, *(line for each in parts for line in self._for_effect(each, place))]
        if isinstance(node, ast.Return) and not step.call.is_opaque:
            values = getattr(node.value, "elts" if isinstance(node.value, ast.Tuple) else "values", None)
            values = values if isinstance(node.value, ast.Tuple | ast.Dict) else [node.value]
            pairs = [(step.writes.get(f"#{x.lineno}:{x.col_offset}"), x) for x in values or () if x]
            lines = [f"{place.symbols[x]} = {self.render(step, y, place)}" for x, y in pairs if x]
            return [*place.prelude, *map(text.one_line, lines)]
        if not isinstance(node, ast.Assign | ast.Expr):
            line = text.one_line(self.below(step, node, place))
            return [*place.prelude, line]
        value = text.one_line("(" + self.render(step, node.value, place) + "\n)")[1:-1]
        symbols = [*step.writes.values()] if node is step.node else []
        is_unread = wanted is not None and not any(each in wanted for each in symbols)
        if isinstance(node, ast.Expr) and symbols and not symbols[0].earlier and not is_unread:
            return [*place.prelude, f"{place.symbols[symbols[0]]} = {value}"]
        is_op = bool(symbols) and all(each.gives is Yield.NOTHING for each in symbols)
        if isinstance(node, ast.Expr) or is_op or (is_unread and Does.ASSIGNS in step.does):
            place.symbols |= dict.fromkeys(symbols if is_op and wanted is not None else (), "None")
            unset = [f"{self.render(step, node.targets[0], place)} = None"] if is_op and wanted is None and isinstance(node, ast.Assign) else []
            return [*place.prelude, *self._for_effect(value, place), *unset]
        targets = [self._targets(step, each, place) for each in node.targets]
        return [*place.prelude, " = ".join([*dict.fromkeys(targets), value])]

    def _targets(self, step: Visit, target: ast.expr, place: Place) -> str:
        """A network no longer returns the lists of weights that its function did."""
        if isinstance(target, ast.Tuple | ast.List) and any(isinstance(x, AppliesPart) for x in step.actions.values()):
            return ", ".join(self.render(step, x, place) for x in target.elts if holds(step.values.get(x), Tensor) or x not in step.values)
        return self.render(step, target, place)

    def _for_effect(self, value: str, place: Place) -> list[str]:
        """An expression whose value nobody reads, as statements."""
        node = ast.parse(value, mode="eval").body

        def spelled(part: ast.AST) -> str:
            return ast.get_source_segment(value, part) or ""

        if isinstance(node, ast.Call) and spelled(node.func).endswith((".group", ".no_op", ".tuple")):
            return [x for each in node.args for x in self._for_effect(spelled(getattr(each, "value", each) if isinstance(each, ast.Starred) else each), place)]
        if isinstance(node, ast.List | ast.Tuple):
            return [x for each in node.elts for x in self._for_effect(spelled(each).removeprefix("*"), place)]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and isinstance(node.left, ast.List | ast.ListComp):
            return [x for each in (node.left, node.right) for x in self._for_effect(spelled(each), place)]
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            lines = self._for_effect(spelled(node.elt), place) or ["pass"]
            for loop in reversed(node.generators):
                for test in reversed(loop.ifs):
                    lines = [f"if {spelled(test)}:", *self.indented(place, lines)]
                target = spelled(loop.target)
                lines = [f"for {target} in {spelled(loop.iter)}:", *self.indented(place, lines)]
            return lines
        return [] if isinstance(node, ast.Name | ast.Constant) else [value]

    # Compound statements

    def _choice(self, test: Visit, place: Place, wanted: Collection[Symbol]) -> list[str]:
        inner = {x.node: x for x in with_branches(test)}
        chosen = {x for each in inner.values() for symbol in each.writes.values() for x in (symbol, *symbol.earlier)}
        wanted = {*wanted, *chosen, *(x for each in inner.values() for x in each.reads)}
        merged = {x for each in inner.values() for symbol in each.writes.values() if symbol.earlier for x in (symbol, *symbol.earlier)}
        sometimes = [x for each in inner.values() for x in each.writes.values() if x not in merged and self._is_read_outside(x, test)]
        tests = {guard.test.node: guard.test for each in inner.values() for guard in each.guards}

        def lines_of(node: ast.stmt) -> list[str] | None:
            step = inner.get(node)
            if isinstance(node, ast.If):
                head = step or tests.get(node)
                return None if head else []
            if step is None:
                return None if isinstance(node, ast.With) else []
            return self.step_lines(step, place, wanted) if not isinstance(node, ast.With) else None

        def head_of(node: ast.If) -> str:
            head = inner.get(node) or tests[node]
            return self.render(head, node.test, self.here(head, place))

        unset = [f"{place.symbols[x]} = None" for x in sometimes if x.gives is not Yield.NOTHING]
        lines = self.structured([test.node], lines_of, head_of, place)
        place.symbols |= {x: "None" for x in test.writes.values() if x.gives is Yield.NOTHING}
        return [*unset, *lines]

    def _is_read_outside(self, symbol: Symbol, test: Visit) -> bool:
        return any(symbol in each.symbols or any(symbol in x.reads for x in each.steps) for each in self.requests)  # type: ignore[attr-defined]

    def structured(
        self, block: list[ast.stmt], lines_of: Callable[[ast.stmt], list[str] | None], head_of: Callable[[ast.If], str], place: Place
    ) -> list[str]:
        """The statements for which `lines_of` has lines, under their tests. None means to look inside."""
        found: list[str] = []
        for node in block:
            lines = lines_of(node)
            if lines is not None:
                found += lines
            elif isinstance(node, ast.If):
                body, other = (self.structured(x, lines_of, head_of, place) for x in (node.body, node.orelse))
                if body or other:
                    test = text.one_line(f"({head_of(node)}\n)")[1:-1]
                    found += [f"if {test}:", *self.indented(place, body or ["pass"])]
                if len(node.orelse) == 1 and other and other[0].startswith("if ") and isinstance(node.orelse[0], ast.If):
                    found += [f"el{other[0]}", *other[1:]]
                elif other:
                    found += ["else:", *self.indented(place, other)]
            elif isinstance(node, ast.With):
                found += self.structured(node.body, lines_of, head_of, place)
        return found

    def loop_lines(self, step: Visit, loop: ast.For, place: Place) -> list[str]:
        """If it made layers, it now goes through the list of them."""
        makers = [(x, y) for x, y in step.actions.items() if isinstance(y, AppliesPart) or (isinstance(y, AppliesLayer) and y.layer.variables)]
        if any(isinstance(each, MakesVariable) for each in step.actions.values()):
            raise step.refuse("a loop makes variables and uses them in the same turn")
        lists = [self.holder(place, y.part) if isinstance(y, AppliesPart) else self.layer(place, y.layer) for _, y in makers]
        names = [x for x in ("layer", "norm", "second_layer", "third_layer") if x not in place.taken][: len(makers)]
        if len(names) < len(makers) or any(step.module.statement(x) not in _unconditional(loop.body) for x, _ in makers):
            raise step.refuse("a loop makes layers on some turns only")
        inside = dataclasses.replace(place, layers=place.layers | {x: y for (x, _), y in zip(makers, names, strict=True)})

        def lines_of(node: ast.stmt) -> list[str] | None:
            if isinstance(node, ast.If | ast.With):
                return None
            if isinstance(node, ast.For):
                body = self.structured(node.body, lines_of, head_of, inside)
                head = f"for {self.render(step, node.target, inside)} in {self.render(step, node.iter, inside)}:"
                return [head, *self.indented(place, body)] if body else []
            if makers and node not in step.graph_statements and not isinstance(node, ast.Break | ast.Continue):
                return []
            return self.commented(step, node, self.simple_lines(step, node, inside, None))

        def head_of(node: ast.If) -> str:
            return self.render(step, node.test, inside)

        body = self.structured(loop.body, lines_of, head_of, inside)
        used = text.loaded_names("\n".join(x for x in body if not x.lstrip().startswith("#")))
        statics = {x.id for node in loop.body for x in ast.walk(node) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store) and x.id not in step.writes and not any(isinstance(y, ast.comprehension) for y in step.module.ancestors(x))}
        if makers and used & statics:
            raise step.refuse("a loop that makes layers also computes Python values for the graph")
        targets, sources = list(names), list(lists)
        if not makers or used & {x.id for x in ast.walk(loop.target) if isinstance(x, ast.Name)}:
            target = text.one_line(self.render(step, loop.target, inside))
            targets.insert(0, f"({target})" if makers and "," in target and not target.startswith("(") else target)
            sources.insert(0, text.one_line("(" + self.render(step, loop.iter, inside) + "\n)")[1:-1])
        source = sources[0] if len(sources) == 1 else f"zip({', '.join(sources)})"
        return self.commented(step, loop, [f"for {', '.join(targets)} in {source}:", *self.indented(place, body)])

    # What a tape has to record

    def differentiated(self, step: Visit) -> list[Symbol]:
        return [x for each, node, _ in _targets_of_gradients(step) for read in tensor_reads(each, node) for x in symbols_in(each.values[read])]

    def target_lines(self, step: Visit, place: Place) -> list[str]:
        """A loss that is computed in the middle of a statement gets a name, under the tape."""
        lines = []
        for each, node, call in _targets_of_gradients(step):
            is_named = [*tensor_reads(each, node)] == [node]
            if any(x.visit and x.visit.unit is step for x in self.differentiated(step)) or (each is not step and not is_named):
                raise step.refuse("a branch both computes a loss and trains on it")
            if not is_named:
                name = next((x for x in ("loss", "objective", "total_loss", "full_loss") if x not in place.taken), None)
                if name is None:
                    raise step.refuse("no name is left for a loss")
                lines.append(text.one_line(f"{name} = {self.render(each, node, self.here(each, place))}"))
                place.taken.add(name)
                place.instead[node] = name
        return lines


def _targets_of_gradients(step: Visit) -> list[tuple[Visit, ast.expr, ast.AST]]:
    return [
        (each, action.arguments.get("loss") or action.arguments["ys"], node)
        for each in with_branches(step)
        for node, action in each.actions.items()
        if isinstance(action, Differentiates)
    ]


def _unconditional(block: list[ast.stmt]) -> list[ast.stmt]:
    return [x for node in block for x in (_unconditional(node.body) if isinstance(node, ast.With) else [node])]
