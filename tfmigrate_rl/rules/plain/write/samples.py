"""Write the first calls, on sample inputs, that give layers their weights."""

import ast
import dataclasses
import re

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.rules.plain.actions import AppliesLayer
from tfmigrate_rl.rules.plain.building import FirstCalls, arguments_of, direct_call, is_direct
from tfmigrate_rl.rules.plain.graph import Layer, Tensor, Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.requests import upstream
from tfmigrate_rl.rules.plain.stages import value_of, with_branches
from tfmigrate_rl.rules.plain.trace import Placeholder, Symbol, Visit
from tfmigrate_rl.rules.plain.values import NONE, Constant, Sequence
from tfmigrate_rl.rules.plain.write import blocks, text
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.runs import Runs
from tfmigrate_rl.rules.plain.write.surroundings import trace_of

_TAKES_A_SHAPE = re.compile(r"reshape$|transpose$(?<!\.transpose)|deconv")
_FIXED_BATCH = re.compile(r"(?i)[\w.]+\.\w*batch\w*|BATCH\w*|\w*batch_?size")
_MOVES_AVERAGES = "a call on a sample would move the averages of a batch norm"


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
        lines += self._undoing(calls.steps, anchor)
        for at, line in enumerate(lines):
            key, order = ("first call", at), (2 if is_after else -1, at)
            self.edits.add(anchor.module, anchor.node, key, line, order, is_after=is_after)

    def _undoing(self, steps: list[Visit], anchor: Visit) -> list[str]:
        """A batch norm that always trains has moved its averages by the sample."""
        layers, place = _moved_by(steps), Place(anchor)
        if not layers:
            return []
        visits = trace_of(self.traces, anchor).visits[layers[0].made_by.number : anchor.number]
        is_late = any(Does.RUNS in each.does for each in visits)
        if is_late or any(
            x.is_repeated
            or (x.variables[0].is_repeated and x.variables[0].part)
            or not place.is_sure_of(x.made_by)
            for x in layers
        ):
            raise anchor.refuse(_MOVES_AVERAGES)
        restart = self.step.support(anchor.module, "restart")
        call = text.call(restart, *(self.layer(place, each) for each in layers))
        return [f"{call}  # the sample has moved their averages"]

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
        if _moved_by([symbol.visit.unit]):
            raise visit.refuse(_MOVES_AVERAGES)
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
        steps = [*upstream(step.reads, {}), step]
        if place.open_size == "1" and _has_open_batch(steps):
            for each in (x for x in _with_callees(steps) if _names_its_batch_size(x.node)):
                raise each.refuse("a batch size is written out here, and a sample has another")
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
            sample, node = (
                self._sample_feed(symbol.visit, symbol.placeholder, place),
                symbol.placeholder.node,
            )
            if symbol.gives is not Yield.STRUCTURE:
                return sample
            listed = dataclasses.replace(place, instead={node: sample}, allows_tensors=True)
            return blocks.flat(
                self.below(symbol.visit, symbol.visit.module.parent(node) or node, listed)
            )
        step, stages = symbol.visit.unit, self.outline.stages.blocks
        value = value_of(step.node)
        if value and step not in stages and not step.reads and len(step.writes) == 1:
            return self.render(step, value, dataclasses.replace(place, allows_tensors=True))
        made = self._first_call(step, place)
        outputs = [*step.writes.values()] if is_direct(step) else stages[step].outputs
        return made if len(outputs) == 1 else f"{made}[{outputs.index(symbol)}]"

    def _sample_feed(self, visit: Visit, placeholder: Placeholder, place: Place) -> str:
        tf, dtype = self.step.tf(place.visit.module), placeholder.dtype
        typed = "" if dtype == "float32" else f", {tf}.{dtype}"
        if not placeholder.is_scalar and not placeholder.default:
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


def _has_open_batch(steps: list[Visit]) -> bool:
    shapes = (x.placeholder.shape for step in steps for x in step.reads if x.placeholder)
    return any(isinstance(each, Sequence) and each.items[:1] == [NONE] for each in shapes)


def _with_callees(steps: list[Visit]) -> list[Visit]:
    found = [x for step in steps for x in with_branches(step)]
    for visit in found:
        found += [x for calls in visit.callees.values() for call in calls for x in call.visits]
    return found


def _names_its_batch_size(statement: ast.AST) -> bool:
    """As `tf.reshape(x, [batch_size, 784])` does. Sizes that are read from a tensor follow it."""
    for call in (x for x in ast.walk(statement) if isinstance(x, ast.Call)):
        if _TAKES_A_SHAPE.search(ast.unparse(call.func)):
            shapes = (x for x in arguments_of(call) if isinstance(x, ast.List | ast.Tuple))
            if any(
                _FIXED_BATCH.fullmatch(ast.unparse(x)) for each in shapes for x in each.elts[:1]
            ):
                return True
    return False


def _moved_by(steps: list[Visit]) -> list[Layer]:
    """The batch norms whose averages move when these are computed. A fed flag would be False."""
    needed = dict.fromkeys([*upstream((x for step in steps for x in step.reads), {}), *steps])
    found: dict[Layer, None] = {}
    for visit in _with_callees([step for step in needed if Does.MOVES_AVERAGES in step.does]):
        for action in visit.actions.values():
            if isinstance(action, AppliesLayer) and action.layer.moves_averages:
                flag = visit.values.get(action.arguments.get("is_training", visit.node))
                if not isinstance(flag, Tensor) and flag != Constant(False):
                    found[action.layer] = None
    return sorted(found, key=lambda layer: layer.made_by.number)
