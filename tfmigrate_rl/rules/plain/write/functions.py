"""Write the stages, and what every function has that the graph's statements move into."""

import functools
import itertools
from collections.abc import Iterable

from tfmigrate_rl.rules.plain.graph import Yield
from tfmigrate_rl.rules.plain.requests import key_of
from tfmigrate_rl.rules.plain.stages import Block
from tfmigrate_rl.rules.plain.trace import Owner, Symbol, Visit
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.blocks import without_unread_lists
from tfmigrate_rl.rules.plain.write.edits import Function
from tfmigrate_rl.rules.plain.write.function_names import stage_wishes
from tfmigrate_rl.rules.plain.write.locals import Locals
from tfmigrate_rl.rules.plain.write.routes import Place, is_object, module_of
from tfmigrate_rl.rules.plain.write.steps import Steps
from tfmigrate_rl.rules.plain.write.surroundings import own_scopes


class Functions(Steps):
    def _stage_parts(self, block: Block) -> list[Visit | Block]:
        return self.outline.stages.ordered([*block.steps, *block.inner])

    def stage_locals(self, block: Block) -> Locals:
        return Locals(self, block.owner, block.inputs, self._stage_parts(block), block.outputs)

    def define_stage(self, block: Block) -> Function:
        key = id(block.owner), (block.stage, block.turn)
        if key not in self.edits.functions:
            anchor, names = block.steps[-1], self.stage_locals(block)
            place = Place(anchor, block.owner, names.symbols, taken=names.taken)
            body = self.lines_of_parts(self._stage_parts(block), place, names)
            body = returning(body, ", ".join(names.symbols[x] for x in block.outputs))
            parameters = {each: names.symbols[each] for each in block.inputs}
            self.edits.functions[key] = self.new_function(
                block.owner, self._stage_name(block), parameters, body, anchor
            )
        return self.edits.functions[key]

    def _stage_name(self, block: Block) -> str:
        places = sorted((node.lineno, node.col_offset) for _, node in block.stage.keys)
        wishes = stage_wishes(block, own_scopes(block.steps[-1]))
        return self.name(block.owner, ("function", *places), wishes)

    def call_stage(self, block: Block, place: Place, arguments: Iterable[str]) -> str:
        name = self.define_stage(block).name
        return f"{self.member(place, block.owner, name)}({', '.join(arguments)})"

    def lines_of_parts(self, parts: list[Visit | Block], place: Place, names: Locals) -> list[str]:
        lines = []
        for test, run in itertools.groupby(parts, lambda x: _condition(x, place)):
            block = [line for part in run for line in self._lines_of_part(part, place, names)]
            lines += [f"if {test}:", *self.indented(place, block)] if test and block else block
        return lines

    def _lines_of_part(self, part: Visit | Block, place: Place, names: Locals) -> list[str]:
        if isinstance(part, Visit):
            return self._unless_given(part, place, names)
        return [self._stage_line(part, place, names)]

    def _unless_given(self, step: Visit, place: Place, names: Locals) -> list[str]:
        """A tensor that is fed at some times is computed at the others."""
        lines = self.step_lines(step, place, names.wanted)
        for symbol in step.writes.values():
            if symbol in names.parameters and place.symbols[symbol] == names.symbols[symbol]:
                return [f"if {names.symbols[symbol]} is None:", *self.indented(place, lines)]
        return lines

    def _stage_line(self, block: Block, place: Place, names: Locals) -> str:
        own = (step for step in names.steps if step.call.owner is place.owner)
        user = next((x for x in own if not x.reads.keys().isdisjoint(block.outputs)), place.visit)
        here = Place(user, place.owner, place.symbols, taken=place.taken)
        call = self.call_stage(block, here, (place.symbols.get(x, "None") for x in block.inputs))
        targets = ", ".join(place.symbols[x] if x in names.wanted else "_" for x in block.outputs)
        return f"{targets} = {call}" if targets else call

    def new_function(
        self,
        owner: Owner,
        name: str,
        parameters: dict[Symbol, str],
        body: list[str],
        anchor: Visit,
        others: tuple[Iterable[str], Iterable[str]] = ((), ()),
    ) -> Function:
        """`others` are the parameters before and after those for tensors."""
        tf, opening = self.step.tf(module_of(owner)), []
        for symbol, spelled in parameters.items():
            variable, _, default = spelled.partition("=")
            opening += [f"# {variable}: {each}" for each in self._take_comments(symbol)]
            if not default and self._must_be_tensor(symbol, variable, body):
                opening.append(f"{variable} = {tf}.convert_to_tensor({variable})")
        accepted = ["self"] if is_object(owner) else []
        accepted += [*others[0], *parameters.values(), *others[1]]
        place = Place(anchor, owner)
        block = self.indented(place, [*opening, *without_unread_lists(body, self.unit(place))])
        return Function(owner, name, anchor, [f"def {name}({', '.join(accepted)}):", *block])

    def _take_comments(self, symbol: Symbol) -> list[str]:
        """A placeholder's comments go to the first function that has it as a parameter."""
        visit = symbol.visit
        if not symbol.placeholder or not visit or visit.node in self.edits.moved:
            return []
        self.edits.moved.add(visit.node)
        return [each.lstrip("# ") for each in text.comments_in(visit.module, visit.node)]

    @functools.cached_property
    def _touched_feeds(self) -> set[object]:
        """By their keys, since an object that nothing runs has the same methods as the others."""
        return {key_of(x) for each in self.outline.requests for x in each.feeds if x.is_touched}

    def _must_be_tensor(self, symbol: Symbol, variable: str, body: list[str]) -> bool:
        """Whether the function cannot do with the array that it may be given."""
        if symbol.gives is not Yield.ARRAY:
            return False
        is_touched = key_of(symbol) in self._touched_feeds
        is_watched = any(f".watch({variable})" in line for line in body)
        code = (line.partition("#")[0] for line in body)
        has_only_operators = not any("(" in line or "self." in line for line in code)
        return is_touched or is_watched or has_only_operators


def _condition(part: Visit | Block, place: Place) -> str | None:
    return place.conditions.get(part) if isinstance(part, Visit) else None


def returning(body: list[str], result: str) -> list[str]:
    if not result:
        return body or ["pass"]
    if body and result.isidentifier() and body[-1].startswith(f"{result} = "):
        return [*body[:-1], "return " + body[-1].removeprefix(f"{result} = ")]
    return [*body, f"return {result}"]
