"""Write a network's `call`, from its function's statements that compute, and the calls of it."""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.arguments import defaults
from tfmigrate_rl.rules.plain.actions import AppliesPart
from tfmigrate_rl.rules.plain.dividing import MID_STATEMENT
from tfmigrate_rl.rules.plain.graph import Tensor, Yield
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.reading import is_alive
from tfmigrate_rl.rules.plain.stages import with_branches
from tfmigrate_rl.rules.plain.trace import (
    Call,
    Symbol,
    Visit,
    inputs_behind,
    scalar_behind,
    with_needs,
)
from tfmigrate_rl.rules.plain.values import holds
from tfmigrate_rl.rules.plain.write import blocks, text
from tfmigrate_rl.rules.plain.write.comments import commented
from tfmigrate_rl.rules.plain.write.edits import Role
from tfmigrate_rl.rules.plain.write.parts import Parts, definition_of
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.surroundings import is_docstring

_KERAS_KEYWORDS = ("training", "mask")
"""Keras adds these to a call itself, unless they are given by name."""


class Networks(Parts):
    def apply_part(self, visit: Visit, node: ast.Call, action: AppliesPart, place: Place) -> str:
        frame = action.call
        if frame.kind is not Kind.NETWORK:
            raise visit.refuse(MID_STATEMENT, node)
        # Keras takes nothing but tensors by position.
        given, arguments, is_in_order = self.given(node, frame), [], True
        for name in self.call_parameters(frame.node):
            is_in_order &= name in frame.parameters and frame.parameters[name].gives is Yield.ARRAY
            is_in_order &= name not in _KERAS_KEYWORDS
            if name in given:
                value = self.render(visit, given[name], place)
                arguments.append(value if is_in_order else f"{name}={value}")
        is_in_order &= not self._has_defaults(frame)
        for symbol, name in self.extra_inputs(frame).items():
            value = self.symbol(visit, symbol, place)
            is_in_order &= symbol.gives is Yield.ARRAY and name not in _KERAS_KEYWORDS
            arguments.append(value if is_in_order else f"{name}={value}")
        return f"{self.holder(place, action.part)}({', '.join(arguments)})"

    def measured_shape(self, visit: Visit, node: ast.AST, symbol: Symbol, place: Place) -> str:
        if not visit.call.is_opaque:
            return super().measured_shape(visit, node, symbol, place)
        if place.owner is None:
            self._compute_in_build(visit.call, symbol)
        return f"{symbol.name}.shape"

    def _compute_in_build(self, frame: Call, symbol: Symbol) -> None:
        """From a sample of the input, and with each statement beside the making of its layers."""
        assert symbol.visit
        self.demands.lazy.add(frame.node)
        first = next(each for each in frame.visits if not is_docstring(each.node))
        for given in inputs_behind(symbol):
            line = f"{given.name} = {self._sample_input(given, Place(first))}"
            self.edits.add(frame.module, first.node, ("sample", given.name), line, (-2,))
        for step in (x for each in with_needs([symbol.visit]) for x in with_branches(each)):
            if not isinstance(step.node, ast.If):
                code = blocks.code_of(self._network_lines(step, Place(step, frame)))
                self.edits.add(
                    frame.module, step.node, "first pass", code.strip(), (5,), is_after=True
                )

    def _sample_input(self, given: Symbol, place: Place) -> str:
        if (fed := scalar_behind(given)) and fed.visit and fed.placeholder:
            return self._sample_feed(fed.visit, fed.placeholder, place)
        tf, dtype = self.step.tf(place.visit.module), given.tensor.dtype if given.tensor else None
        typed = "" if dtype in (None, "float", "float32") else f", {tf}.{dtype}"
        sample = f"{tf}.zeros([size or 1 for size in {given.name}_shape]{typed})"
        return f"{sample}  # to find the shapes that the weights need"

    def _has_defaults(self, frame: Call) -> bool:
        usual = defaults(definition_of(frame).args)
        return any(name in usual for name in self.call_parameters(frame.node))

    def call_parameters(self, function: ast.AST) -> list[str]:
        tensors = {name for each in self.calls_of(function) for name in each.parameters}
        needed = tensors | self.known.called_with[function]
        return [name for name in self.inputs_of(function) if name in needed]

    def call_method(self, function: ast.FunctionDef) -> list[str]:
        inputs, first = {*self.inputs_of(function)}, self.calls_of(function)[0]
        unit = self.step.editor(first.module).unit
        body = _returning_at_once(self._call_body(function, inputs, unit))
        self.demands.called_with[function] = text.loaded_names(blocks.code_of(body)) & inputs
        name = "call" if self.is_layer(function) else "__call__"
        parameters = ", ".join(self._call_signature(function))
        return [f"def {name}({parameters}):", *blocks.indented(body, unit)]

    def _call_signature(self, function: ast.FunctionDef) -> list[str]:
        calls, usual, found = self.calls_of(function), defaults(function.args), ["self"]
        for name in self.call_parameters(function):
            default = f"={text.source(calls[0].module, usual[name])}" if name in usual else ""
            found.append(name + default)
        extra, *others = {tuple(self.extra_inputs(each).values()) for each in calls}
        if others:
            message = "a network uses different tensors from around it in different calls"
            raise calls[0].visits[0].refuse(message, function)
        if extra and self._has_defaults(calls[0]):
            found.append("*")
        return [*found, *extra]

    def _call_body(self, function: ast.FunctionDef, inputs: set[str], unit: str) -> list[str]:
        """From every call, since each may take other branches."""
        visits: dict[ast.AST, list[Visit]] = defaultdict(list)
        taken = set(inputs)
        for visit in (x for each in self.calls_of(function) for x in each.visits):
            visits[visit.node].append(visit)
            taken.update(each.name for each in visit.writes.values())

        def place_of(visit: Visit) -> Place:
            return Place(visit, visit.call, dict(self.extra_inputs(visit.call)), taken=set(taken))

        def lines_of(node: ast.stmt) -> list[str] | None:
            found = visits[node]
            if isinstance(node, ast.With) and any(x.is_step or x.reads for x in found):
                raise found[0].refuse("a network's ops wait for others")
            if isinstance(node, ast.If | ast.With):
                return None
            if not any(map(is_at_run_time, found)) or not any(map(is_alive, found)):
                return []
            versions = [self._network_lines(visit, place_of(visit)) for visit in found]
            for lines in versions:
                self.edits.agree(found[0].module, node, "\n".join(lines), Role.CALL)
            return versions[0]

        def head_of(node: ast.If) -> str:
            for visit in visits[node]:
                test = self.render(visit, node.test, place_of(visit))
                self.edits.agree(visit.module, node, test, Role.CALL)
            return self.edits.texts[node, Role.CALL]

        return blocks.structured(function.body, lines_of, head_of, unit)

    def _network_lines(self, visit: Visit, place: Place) -> list[str]:
        match node := visit.node:
            case ast.For():
                return self.loop_lines(visit, node, place)
            case ast.Return(ast.Tuple(items)):
                kept = (
                    self.render(visit, x, place) for x in items if holds(visit.values[x], Tensor)
                )
                line = text.one_line(f"return {', '.join(kept)}")
                return commented(self.edits, visit, node, [line], place)
        return self.simple_lines(visit, node, place)


def is_at_run_time(visit: Visit) -> bool:
    """In a network, whatever touches a tensor is."""
    if visit.is_step or visit.reads:
        return True
    result = visit.node.value if isinstance(visit.node, ast.Return) else None
    return result is not None and holds(visit.values.get(result), Tensor)


def _returning_at_once(body: list[str]) -> list[str]:
    """Without a last variable that is set only to be returned."""
    if len(body) > 1 and body[-1].startswith("return "):
        target, _, value = body[-2].partition(" = ")
        if value and body[-1] == f"return {target}":
            return [*body[:-2], f"return {value}"]
    return body
