"""Write the first calls, on sample inputs, that give layers their weights."""

import ast
import dataclasses

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.rules.plain.building import FirstCalls, direct_call, is_direct
from tfmigrate_rl.rules.plain.requests import upstream
from tfmigrate_rl.rules.plain.stages import value_of
from tfmigrate_rl.rules.plain.trace import Placeholder, Symbol, Visit
from tfmigrate_rl.rules.plain.values import NONE, Sequence
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.runs import Runs


class Samples(Runs):
    def add_first_calls(self, calls: FirstCalls) -> None:
        anchor, is_after = calls.building.anchor, not calls.building.is_before
        lines, named = [], dict[Symbol, str]()
        for step in calls.steps:
            place = dataclasses.replace(self._place_for(step, anchor), symbols=named)
            for symbol in self._shared_inputs(step, calls.steps):
                name = f"sample_{symbol.name.lstrip('_')}"
                if symbol not in named and name not in {
                    *anchor.module.identifiers,
                    *named.values(),
                }:
                    lines.append(f"{name} = {self._sample(symbol, place)}")
                    named[symbol] = name
            lines.append(self._first_call(step, place))
        lines[0] += "  # makes the weights"
        for at, line in enumerate(lines):
            key, order = ("first call", at), (2 if is_after else -1, at)
            self.edits.add(anchor.module, anchor.node, key, line, order, is_after=is_after)

    def _shared_inputs(self, step: Visit, steps: list[Visit]) -> list[Symbol]:
        """Those that take a call to compute, and that another of the steps needs too."""
        others = {x for each in steps if each is not step for x in self._inputs_of(each)}
        return [x for x in self._inputs_of(step) if x in others and not x.placeholder]

    def _inputs_of(self, step: Visit) -> list[Symbol]:
        block = None if is_direct(step) else self.outline.stages.blocks.get(step)
        return block.inputs if block else [*step.reads]

    def measured_shape(self, visit: Visit, node: ast.AST, symbol: Symbol, place: Place) -> str:
        """A size that a placeholder left open is 1 in it, where no variable could depend on it."""
        if place.owner is not None:
            return self.computed_once(visit, node, place, f"{symbol.name}_shape".lstrip("_"))
        assert symbol.visit
        return f"{self._sample(symbol, self._place_for(symbol.visit.unit, visit))}.shape"

    def _place_for(self, step: Visit, anchor: Visit) -> Place:
        """A recurrent state of a fixed size decides how many rows the samples have."""
        place = Place(anchor)
        for each in (*upstream(step.reads, {}), step):
            inner = (x for calls in each.callees.values() for call in calls for x in call.visits)
            if any(x.batch_size for x in inner):
                raise each.refuse("a network makes a recurrent state of a fixed size")
            if each.batch_size:
                place.open_size = self.render(each, each.batch_size, place)
        return place

    def _first_call(self, step: Visit, place: Place) -> str:
        node = direct_call(step)
        if node and is_direct(step):
            symbols = {each: self._sample(each, place) for each in step.reads}
            inside = dataclasses.replace(place, symbols=symbols, allows_tensors=True)
            return self.render(step, node, inside)
        block = self.outline.stages.blocks.get(step)
        if block is None:
            raise step.refuse("a layer's input is fed in some runs, so a call cannot build it")
        return self.call_stage(block, place, (self._sample(each, place) for each in block.inputs))

    def _sample(self, symbol: Symbol, place: Place) -> str:
        assert symbol.visit
        if symbol in place.symbols:
            return place.symbols[symbol]
        if symbol.placeholder:
            return self._sample_feed(symbol.visit, symbol.placeholder, place)
        step, blocks = symbol.visit.unit, self.outline.stages.blocks
        value = value_of(step.node)
        if value and step not in blocks and not step.reads and len(step.writes) == 1:
            return self.render(step, value, dataclasses.replace(place, allows_tensors=True))
        made = self._first_call(step, place)
        outputs = [*step.writes.values()] if is_direct(step) else blocks[step].outputs
        return made if len(outputs) == 1 else f"{made}[{outputs.index(symbol)}]"

    def _sample_feed(self, visit: Visit, placeholder: Placeholder, place: Place) -> str:
        tf, dtype, shape = self.step.tf(place.visit.module), placeholder.dtype, placeholder.shape
        typed = "" if dtype == "float32" else f", {tf}.{dtype}"
        is_scalar = shape is None or (
            isinstance(shape, Sequence) and shape.is_exact and not shape.items
        )
        if not is_scalar and not placeholder.default:
            return f"{tf}.zeros({self._sample_shape(visit, placeholder, place)}{typed})"
        if dtype == "bool":
            value = "False"  # which leaves averages alone
        elif placeholder.default:
            value = placeholder.default
        elif dtype.startswith("float"):
            value = f"0.5{typed}"  # which serves as a rate of dropout and as a share to keep
        else:
            value = "1" if dtype == "int32" else f"1{typed}"
        return f"{tf}.constant({value})"

    def _sample_shape(self, visit: Visit, placeholder: Placeholder, place: Place) -> str:
        """With a number for each size that was left open."""
        node, shape = placeholder.arguments["shape"], placeholder.shape
        ones = {x: place.open_size for x in ast.walk(node) if is_constant(x, None)}
        spelled = self.render(visit, node, dataclasses.replace(place, instead=ones))
        if not isinstance(shape, Sequence) or shape.items.count(NONE) > len(ones):
            spelled = f"[size or {place.open_size} for size in {spelled}]"
        return text.one_line(spelled)
