"""A statement that moves into a function leaves behind the making of its objects."""

import ast

from tfmigrate_rl.rules.plain.actions import (
    AppliesLayer,
    AppliesPart,
    Averages,
    Draws,
    FindsVariables,
    MakesOptimizer,
    MakesVariable,
)
from tfmigrate_rl.rules.plain.building import arguments_of
from tfmigrate_rl.rules.plain.dividing import MIXED, Unsplit
from tfmigrate_rl.rules.plain.graph import Erased, Tensor, Variable
from tfmigrate_rl.rules.plain.trace import Visit
from tfmigrate_rl.rules.plain.values import NONE, Sequence, Value, holds, leaves
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.edits import position
from tfmigrate_rl.rules.plain.write.networks import Networks
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.steps import applied_parts, is_shared

_MAKERS = AppliesLayer, AppliesPart, MakesVariable, MakesOptimizer


class Making(Networks):
    def make_objects(self, visit: Visit, statement: ast.stmt) -> None:
        """Those that the statement made on its way."""
        place = Place(visit)
        for node in sorted(ast.walk(statement), key=position):
            if made := self._object_for(visit, node, place):
                self._keep_object(visit, node, *made)
            elif isinstance(visit.actions.get(node), Averages):
                line = self.below(visit, node, Place(visit, allows_tensors=True))
                self._add_line(visit, node, f"{line}  # makes the averages")
            elif self._is_lone_effect(visit, node):
                self._add_line(visit, node, self.render(visit, node, place))

    def _object_for(self, visit: Visit, node: ast.AST, place: Place) -> tuple[str, str] | None:
        """Its name, and the expression that makes it."""
        match visit.actions.get(node), node:
            case AppliesLayer(layer, is_new=True), _ if layer.variables:
                return self.layer_name(layer), self.construct_layer(visit, layer, place)
            case AppliesPart(part, call), ast.Call() as site if not call.is_reuse:
                return self.part_name(part), self.construct_part(visit, site, call)
            case MakesVariable() as action, ast.Call() as site:
                name = self.variable_name(visit, node, action.variable)
                return name, self.construct_variable(visit, site, action, place)
            case MakesOptimizer(optimizer), _:
                name = self.optimizer_name(optimizer)
                return name, self.construct_optimizer(visit, optimizer, place)
            case Draws() as draws, _:
                return self.generator_name(visit, node), self.generator(visit, draws)
        return None

    def _keep_object(self, visit: Visit, node: ast.AST, name: str, value: str) -> None:
        if isinstance(visit.node, ast.For) and not is_shared(visit.actions[node]):
            own, statement = self.own(visit.call, name), visit.module.statement(node)
            self._add_line(visit, node, f"{own} = []")
            self.edits.add(visit.module, statement, node, f"{own}.append({value})", position(node))
        elif isinstance(visit.node, ast.For) and _reads_turn(visit, value):
            raise visit.refuse("the turns of a loop share a layer whose settings they compute")
        else:
            self.define(visit, node, name, value)

    def _add_line(self, visit: Visit, node: ast.AST, line: str) -> None:
        self.edits.add(visit.module, visit.node, node, line, position(node))

    def _is_lone_effect(self, visit: Visit, node: ast.AST) -> bool:
        """A call such as a random draw stays, although nothing needs its result any more."""
        if not _is_python_call(visit, node) or node in self.known.read:
            return False
        around = visit.module.ancestors(node)
        return not any(_is_python_call(visit, x) or _is_made_with(visit, x, node) for x in around)

    def hand_over_weights(self, visit: Visit, node: ast.stmt) -> None:
        """Weights that a function returned are now taken from its object, once that is built."""
        for target in _single_targets(node):
            value = visit.values.get(target, NONE)
            if value == NONE or holds(value, Erased) or ast.unparse(target) in visit.writes:
                continue
            spelled = self._from_object(visit, target, value)
            line = f"{self.render(visit, target, Place(visit))} = {spelled}"
            self.edits.add(visit.module, node, target, line, (3, *position(target)), is_after=True)

    def _from_object(self, visit: Visit, target: ast.expr, value: Value) -> str:
        found = [each for each in leaves(value) if isinstance(each, Variable)]
        is_list = isinstance(value, Sequence) and value.is_exact and value.items == found
        if not applied_parts(visit):
            raise Unsplit(visit.module, visit.node, MIXED)
        call = applied_parts(visit)[0].call
        if found and (is_list or isinstance(value, Variable)):
            action = FindsVariables(found, is_list, all(x.is_trainable for x in found))
            return self.listing(Place(visit), action, target)
        return self.member(Place(visit), call, self.returned(call, value))


def _reads_turn(loop: Visit, code: str) -> bool:
    names = (each for each in ast.walk(loop.node) if isinstance(each, ast.Name))
    return not text.loaded_names(code).isdisjoint(
        x.id for x in names if isinstance(x.ctx, ast.Store)
    )


def _is_python_call(visit: Visit, node: ast.AST) -> bool:
    return node in visit.calls_out and not holds(visit.values.get(node), Tensor)


def _is_made_with(visit: Visit, call: ast.AST, node: ast.AST) -> bool:
    """Whether the call makes an object, and the node is in a setting of that, not in an input."""
    if not isinstance(call, ast.Call) or not isinstance(visit.actions.get(call), _MAKERS):
        return False
    inputs = (x for x in arguments_of(call) if holds(visit.values.get(x), Tensor))
    return not any(node in ast.walk(each) for each in inputs)


def _single_targets(node: ast.stmt) -> list[ast.expr]:
    found = []
    for target in node.targets if isinstance(node, ast.Assign) else ():
        found += target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
    return found
