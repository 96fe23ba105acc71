"""Write a statement that built graph as the statement that computes the same, inside a function."""

import ast
import dataclasses
from collections.abc import Collection

from tfmigrate_rl.editing import layout
from tfmigrate_rl.rules.plain.actions import AppliesLayer, AppliesPart, MakesVariable
from tfmigrate_rl.rules.plain.follow.tensorflow import Dependencies
from tfmigrate_rl.rules.plain.graph import Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.outline import Outline
from tfmigrate_rl.rules.plain.stages import with_branches
from tfmigrate_rl.rules.plain.trace import Action, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Dictionary, Sequence, holds
from tfmigrate_rl.rules.plain.write import blocks, text
from tfmigrate_rl.rules.plain.write.calls import Actions
from tfmigrate_rl.rules.plain.write.comments import commented
from tfmigrate_rl.rules.plain.write.edits import position
from tfmigrate_rl.rules.plain.write.names import Names
from tfmigrate_rl.rules.plain.write.routes import Demands, Place, same_owner
from tfmigrate_rl.rules.rule import Step

_LOOP_VARIABLES = ("layer", "norm", "second_layer", "third_layer")


class Steps(Actions):
    def __init__(self, step: Step, outline: Outline, names: Names, known: Demands) -> None:
        super().__init__(step, outline.traces, names, known)
        self.outline = outline

    def unit(self, place: Place) -> str:
        return self.step.editor(self.home(place)).unit

    def indented(self, place: Place, lines: list[str]) -> list[str]:
        return blocks.indented(lines, self.unit(place))

    def here(self, step: Visit, place: Place) -> Place:
        """Whatever a statement needs kept is kept beside it, if it is the function's owner's."""
        is_own = place.owner is None or same_owner(step.call.owner) is same_owner(place.owner)
        return dataclasses.replace(place, visit=step if is_own else place.visit, prelude=[])

    def step_lines(self, step: Visit, place: Place, wanted: Collection[Symbol]) -> list[str]:
        place = self.here(step, place)
        lines = [self._moved_helper(step, each, place) for each in step.helpers]
        lines += _carried_over(step, place.symbols)
        if step.branches:
            return lines + self._choice_lines(step, place, wanted)
        if isinstance(step.node, ast.For):
            return lines + self.loop_lines(step, step.node, place)
        return lines + self.simple_lines(step, step.node, place, wanted)

    def _moved_helper(self, step: Visit, node: ast.stmt, place: Place) -> str:
        self.demands.read.add(node)
        waits = [x for x in ast.walk(node) if isinstance(step.values.get(x), Dependencies)]
        instead = place.instead | {x: self.below(step, x, place) for x in waits}
        spelled = self.below(step, node, dataclasses.replace(place, instead=instead))
        margin = self.step.editor(step.module).margin(node)
        return layout.dedent(" " * node.col_offset + spelled, margin).lstrip()

    # Simple statements

    def simple_lines(
        self, step: Visit, node: ast.stmt, place: Place, wanted: Collection[Symbol] | None = None
    ) -> list[str]:
        """With `wanted` None, every variable is set."""
        place = dataclasses.replace(place, prelude=[])
        if isinstance(node, ast.With):
            lines = self._awaited_lines(step, node, place)
        elif isinstance(node, ast.Return) and not step.call.is_opaque:
            lines = self._result_lines(step, node, place)
        elif isinstance(node, ast.Assign | ast.Expr):
            lines = self._value_lines(step, node, place, wanted)
        else:
            lines = [text.one_line(self.below(step, node, place))]
        return commented(self.edits, step, node, [*place.prelude, *lines], place)

    def _awaited_lines(self, step: Visit, node: ast.With, place: Place) -> list[str]:
        """What the ops under a `with` had to wait for."""
        lines = []
        for item in node.items:
            match item.context_expr:
                case ast.Call(args=[first, *_]) if holds(step.values.get(first), Tensor):
                    lines += blocks.for_effect(self.render(step, first, place), self.unit(place))
        return lines

    def _result_lines(self, step: Visit, node: ast.Return, place: Place) -> list[str]:
        """The tensors that a `return` computed get names."""
        match node.value:
            case ast.Tuple(elts=values) | ast.Dict(values=values):
                parts = values
            case value:
                parts = [value] if value else []
        lines = []
        for part in parts:
            if symbol := step.writes.get(f"#{part.lineno}:{part.col_offset}"):
                spelled = blocks.flat(self.render(step, part, place))
                if symbol.gives is Yield.NOTHING:
                    lines += blocks.for_effect(spelled, self.unit(place))
                    place.symbols[symbol] = "None"
                else:
                    lines.append(f"{place.symbols[symbol]} = {spelled}")
        return lines

    def _value_lines(
        self,
        step: Visit,
        node: ast.Assign | ast.Expr,
        place: Place,
        wanted: Collection[Symbol] | None,
    ) -> list[str]:
        value = blocks.flat(self.render(step, node.value, place))
        symbols = [*step.writes.values()] if node is step.node else []
        is_read = wanted is None or any(each in wanted for each in symbols)
        if isinstance(node, ast.Expr) and symbols and not symbols[0].earlier and is_read:
            return [f"{place.symbols[symbols[0]]} = {value}"]
        is_op = bool(symbols) and all(each.gives is Yield.NOTHING for each in symbols)
        if (
            isinstance(node, ast.Assign)
            and not is_op
            and (is_read or Does.ASSIGNS not in step.does)
        ):
            targets = [self._target_text(step, each, place) for each in node.targets]
            return [" = ".join([*dict.fromkeys(targets), value])]
        lines = blocks.for_effect(value, self.unit(place))
        if is_op and wanted is not None:
            place.symbols |= dict.fromkeys(symbols, "None")
        elif is_op and isinstance(node, ast.Assign):
            lines.append(f"{self.render(step, node.targets[0], place)} = None")
        return lines

    def _target_text(self, step: Visit, target: ast.expr, place: Place) -> str:
        """A network no longer returns the lists of weights that its function did."""
        if not isinstance(target, ast.Tuple | ast.List) or not applied_parts(step):
            return self.render(step, target, place)
        kept = (x for x in target.elts if x not in step.values or holds(step.values[x], Tensor))
        return ", ".join(self.render(step, x, place) for x in kept)

    # Branches

    def _choice_lines(self, test: Visit, place: Place, wanted: Collection[Symbol]) -> list[str]:
        inner = {x.node: x for x in with_branches(test)}
        tests = {guard.test.node: guard.test for each in inner.values() for guard in each.guards}
        tests |= inner
        written = [symbol for each in inner.values() for symbol in each.writes.values()]
        merged = {x for symbol in written if symbol.earlier for x in (symbol, *symbol.earlier)}
        wanted = {*wanted, *written, *merged, *(x for each in inner.values() for x in each.reads)}

        def lines_of(node: ast.stmt) -> list[str] | None:
            if isinstance(node, ast.With) or (isinstance(node, ast.If) and node in tests):
                return None
            return self.step_lines(inner[node], place, wanted) if node in inner else []

        def head_of(node: ast.If) -> str:
            return self.render(tests[node], node.test, self.here(tests[node], place))

        # Only some branches set these.
        unset = [
            f"{place.symbols[x]} = None"
            for x in written
            if x not in merged and x.gives is not Yield.NOTHING and self._is_requested(x)
        ]
        lines = blocks.structured([test.node], lines_of, head_of, self.unit(place))
        place.symbols |= {x: "None" for x in test.writes.values() if x.gives is Yield.NOTHING}
        return [*unset, *lines]

    def _is_requested(self, symbol: Symbol) -> bool:
        return symbol in self.outline.read

    # Loops

    def loop_lines(self, step: Visit, loop: ast.For, place: Place) -> list[str]:
        """If it made layers, it now goes through the lists of them."""
        made = (x for x, action in step.actions.items() if isinstance(action, MakesVariable))
        if any(step.module.statement(each) in step.graph_statements for each in made):
            raise step.refuse("a loop makes variables and uses them in the same turn")
        makers = layer_makers(step)
        sources = [self._list_of(each, place) for each in makers.values()]
        targets = [x for x in _LOOP_VARIABLES if x not in place.taken][: len(makers)]
        always = _unconditional(loop.body)
        if len(targets) < len(makers) or any(
            step.module.statement(x) not in always for x in makers
        ):
            raise step.refuse("a loop makes layers on some turns only")
        layers = place.layers | dict(zip(makers, targets, strict=True))
        inside = dataclasses.replace(place, layers=layers)
        body = self._loop_body(step, loop, inside, is_split=is_divided(step))
        used = text.loaded_names(blocks.code_of(body))
        if is_divided(step) and (
            carried := [x for x in _python_variables(step, loop) if x in used]
        ):
            targets.append(", ".join(carried))
            sources.append(self._kept_turns(step, loop, carried, place))
        if not sources or used & {x.id for x in ast.walk(loop.target) if isinstance(x, ast.Name)}:
            target = text.one_line(self.render(step, loop.target, inside))
            targets.insert(0, target)
            sources.insert(0, blocks.flat(self.render(step, loop.iter, inside)))
        if len(sources) > 1:
            targets = [f"({x})" if "," in x and not x.startswith("(") else x for x in targets]
        source = sources[0] if len(sources) == 1 else f"zip({', '.join(sources)})"
        lines = [f"for {', '.join(targets)} in {source}:", *self.indented(place, body)]
        return commented(self.edits, step, loop, lines, place)

    def _kept_turns(self, step: Visit, loop: ast.For, names: list[str], place: Place) -> str:
        """The list in which the loop that stays leaves the values that each turn's ops need."""
        _require_set_first(step, loop, names)
        stores = (x for x in ast.walk(loop) if isinstance(x, ast.Name) and x.id in names)
        are_weights = all(isinstance(step.values.get(x), Variable) for x in stores)
        name = self.name(
            step.call.owner, (loop, "turns"), ["layer_weights" if are_weights else "layer_values"]
        )
        own, row = self.own(step.call, name), ", ".join(names)
        if not step.call.is_reuse:
            line = f"{own}.append({f'({row})' if len(names) > 1 else row})"
            self.edits.add(step.module, loop, name, f"{own} = []", (1,))
            self.edits.add(step.module, loop.body[-1], name, line, (4,), is_after=True)
        return self.member(place, step.call.owner, name)

    def _list_of(self, maker: AppliesPart | AppliesLayer, place: Place) -> str:
        if isinstance(maker, AppliesPart):
            return self.holder(place, maker.part)
        return self.layer(place, maker.layer)

    def _loop_body(self, step: Visit, loop: ast.For, place: Place, *, is_split: bool) -> list[str]:
        """The Python of a divided loop stays behind, in the loop that makes the layers."""

        def lines_of(node: ast.stmt) -> list[str] | None:
            if isinstance(node, ast.If | ast.With):
                return None
            if isinstance(node, ast.For):
                body = self._loop_body(step, node, place, is_split=is_split)
                target, source = (self.render(step, x, place) for x in (node.target, node.iter))
                return [f"for {target} in {source}:", *self.indented(place, body)] if body else []
            moves = node in step.graph_statements or isinstance(node, ast.Break | ast.Continue)
            return self.simple_lines(step, node, place) if moves or not is_split else []

        def head_of(node: ast.If) -> str:
            return self.render(step, node.test, place)

        return blocks.structured(loop.body, lines_of, head_of, self.unit(place))


def applied_parts(visit: Visit) -> list[AppliesPart]:
    return [each for each in visit.actions.values() if isinstance(each, AppliesPart)]


def layer_makers(visit: Visit) -> dict[ast.AST, AppliesPart | AppliesLayer]:
    """The calls in it whose objects have to be kept, since they have weights."""
    return {
        node: each
        for node, each in visit.actions.items()
        if isinstance(each, AppliesPart | AppliesLayer)
        and _has_weights(each)
        and not is_shared(each)
    }


def _has_weights(action: AppliesPart | AppliesLayer) -> bool:
    return isinstance(action, AppliesPart) or bool(action.layer.variables)


def is_shared(action: Action) -> bool:
    """Whether all the turns of a loop apply one layer."""
    if isinstance(action, AppliesPart):
        return not action.part.is_repeated
    return isinstance(action, AppliesLayer) and not action.layer.is_repeated


def is_divided(loop: Visit) -> bool:
    """Whether a loop that builds graph also stays, to make something in each turn."""
    calls = (call for each in loop.callees.values() for call in each if call.kind is Kind.INLINE)
    has_helpers = any(Does.CREATES in visit.does for call in calls for visit in call.visits)
    makes = any(isinstance(each, MakesVariable) for each in loop.actions.values())
    return makes or has_helpers or bool(layer_makers(loop))


def _require_set_first(step: Visit, loop: ast.For, names: list[str]) -> None:
    """Each turn has to set these before its ops read them, and then to leave them."""
    inner = [x for each in loop.body for x in ast.walk(each)]
    always, statement = _unconditional(loop.body), step.module.statement
    for name in names:
        uses = [x for x in inner if isinstance(x, ast.Name) and x.id == name]
        stores = [x for x in uses if isinstance(x.ctx, ast.Store)]
        reads = [x for x in uses if statement(x) in step.graph_statements]
        is_first = all(x.lineno < y.lineno for x in stores for y in reads)
        is_simple = all(statement(x) in always for x in stores) and not any(
            isinstance(x, ast.Break | ast.Continue) for x in inner
        )
        if (
            not is_first
            or not is_simple
            or any(isinstance(step.values.get(x), Sequence | Dictionary) for x in stores)
        ):
            raise step.refuse("a loop that makes layers also computes Python values for the graph")


def _carried_over(step: Visit, names: dict[Symbol, str]) -> list[str]:
    """A variable that the statement may keep or extend starts with its old value."""
    if step.inside:
        return []
    written = [x for x in step.writes.values() if x in names and x.gives is not Yield.NOTHING]
    return [
        f"{names[new]} = {names[old]}"
        for new in written
        for old in new.earlier
        if old in names and names[old] != names[new] and not (old.visit and old.visit.unit is step)
    ]


def _python_variables(step: Visit, loop: ast.For) -> list[str]:
    """Those that the loop's body sets to anything but a tensor."""
    names = (x for node in loop.body for x in ast.walk(node) if isinstance(x, ast.Name))
    stores = (x for x in names if isinstance(x.ctx, ast.Store) and x.id not in step.writes)
    outer = (
        x
        for x in stores
        if not any(isinstance(y, ast.comprehension) for y in step.module.ancestors(x))
    )
    return [*dict.fromkeys(x.id for x in sorted(outer, key=position))]


def _unconditional(block: list[ast.stmt]) -> list[ast.stmt]:
    found = []
    for node in block:
        found += _unconditional(node.body) if isinstance(node, ast.With) else [node]
    return found
