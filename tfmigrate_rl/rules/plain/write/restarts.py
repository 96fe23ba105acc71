"""Give variables their first values again, which takes a record of how they got them."""

import ast
import functools

from tfmigrate_rl.rules.plain.actions import Draws, MakesVariable, Restarts
from tfmigrate_rl.rules.plain.graph import Eager, Layer, Variable
from tfmigrate_rl.rules.plain.trace import Visit
from tfmigrate_rl.rules.plain.values import NONE, Member
from tfmigrate_rl.rules.plain.write import blocks, text
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.surroundings import all_visits
from tfmigrate_rl.rules.plain.write.training import Training

_UNREPEATABLE = "a variable is initialized again, and its first value cannot be computed again"


class Restarting(Training):
    def restart(self, visit: Visit, action: Restarts, place: Place) -> str:
        items = dict.fromkeys(self._restarted(each, action, place) for each in action.variables)
        return text.call(self.step.support(visit.module, "restart"), *items)

    def _restarted(self, variable: Variable, action: Restarts, place: Place) -> str:
        """The variable, or the layer or optimizer that it belongs to."""
        visit, whole = place.visit, variable.layer or variable.slot_of
        if whole and not all(each in action.variables for each in whole.variables):
            raise visit.refuse("only some weights of a layer or optimizer are initialized again")
        if variable.slot_of:
            return self.optimizer(place, variable.slot_of)
        if variable.layer and _has_tensorflows_initializers(variable.layer):
            return self.layer(place, variable.layer)
        if variable.is_keras or variable.cell or variable.average_of:
            raise visit.refuse(_UNREPEATABLE)
        return self.variable(place, variable)

    @functools.cached_property
    def _restartable(self) -> dict[ast.AST, tuple[Visit, MakesVariable]]:
        """The calls that make the variables which are started again."""
        actions = (x for visit in all_visits(self.traces) for x in visit.actions.values())
        variables = {x for each in actions if isinstance(each, Restarts) for x in each.variables}
        return {
            node: (variable.made_by, action)
            for variable in variables
            for node, action in variable.made_by.actions.items()
            if isinstance(action, MakesVariable) and action.variable is variable
        }

    @functools.cached_property
    def inlined_starts(self) -> set[ast.stmt]:
        """The statements whose values now stand in the call that makes a variable."""
        found = (_named_start(visit, action) for visit, action in self._restartable.values())
        return {each.node for each in found if each}

    def construct_variable(
        self, visit: Visit, node: ast.Call, action: MakesVariable, place: Place
    ) -> str:
        if node not in self._restartable:
            return super().construct_variable(visit, node, action, place)
        usual = blocks.flat(super().construct_variable(visit, node, action, place))
        made = ast.parse(usual, mode="eval").body
        assert isinstance(made, ast.Call)
        given = dict(zip(("initial_value", "trainable"), made.args, strict=False))
        given |= {str(each.arg): each.value for each in made.keywords}
        options = {name: str(ast.get_source_segment(usual, x)) for name, x in given.items()}
        start = options.pop("initial_value")
        if setter := _named_start(visit, action):
            assert isinstance(setter.node, ast.Assign)
            self._require_repeatable(setter, setter.node.value)
            value = self.render(setter, setter.node.value, Place(setter, allows_tensors=True))
            start = f"lambda: {text.one_line(value)}"
        elif _varies(visit, action):
            for name in action.arguments.keys() & {"initial_value", "initializer", "shape"}:
                self._require_repeatable(visit, action.arguments[name])
            start = f"lambda: {start}"
        return text.call(self.step.support(visit.module, "restartable"), start, options=options)

    def _require_repeatable(self, visit: Visit, expression: ast.expr) -> None:
        """It is evaluated again later, where TF1 ran only its ops again."""
        for node in ast.walk(expression):
            value = visit.values.get(node)
            if node in visit.calls_out or isinstance(visit.actions.get(node), Draws):
                raise visit.refuse(_UNREPEATABLE, node)
            if isinstance(node, ast.Name | ast.Attribute):
                is_computed = isinstance(value, Eager) and value.varies
                if is_computed or not self.stability.is_stable(visit, node):
                    raise visit.refuse(_UNREPEATABLE, node)


def _varies(visit: Visit, action: MakesVariable) -> bool:
    """Whether its first value may be another the next time."""
    given = action.arguments
    if not given:
        return False
    node = given.get("initial_value") or given.get("initializer")
    value = visit.values.get(node, NONE) if node else NONE
    if isinstance(value, Eager):
        return value.varies
    if isinstance(value, Member) and isinstance(node, ast.Call):
        return not ast.unparse(node.func).endswith("constant_initializer")
    return isinstance(value, Variable) or "shape" in given


def _named_start(visit: Visit, action: MakesVariable) -> Visit | None:
    """The statement just before, if it only computes the first value and gives that a name."""
    node = action.arguments.get("initial_value")
    if not isinstance(node, ast.Name) or not isinstance(visit.values[node], Eager):
        return None
    setter, module = visit.slots[node].visit, visit.module
    if not _varies(visit, action) or setter is None or not isinstance(setter.node, ast.Assign):
        return None
    is_only_use = [*module.uses(module.namespace(node), node.id)] == [node]
    is_simple = setter.node.targets == [visit.slots[node].target]
    return setter if is_only_use and is_simple and setter.call is visit.call else None


def _has_tensorflows_initializers(layer: Layer) -> bool:
    """Python's own would run again, where TF1 kept what it had returned."""
    nodes = (x for name, x in layer.arguments.items() if name.endswith("_initializer"))
    values = (layer.made_by.values[each] for each in nodes)
    return all(isinstance(each, Member) or each == NONE for each in values)
