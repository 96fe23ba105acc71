"""The expressions for optimizers, gradients and moving averages."""

import ast
import contextlib
import functools
import re

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.rules.plain.actions import (
    AppliesGradients,
    Differentiates,
    MakesAverage,
    MakesOptimizer,
    Schedules,
)
from tfmigrate_rl.rules.plain.graph import Eager, Optimizer, Tensor, Variable
from tfmigrate_rl.rules.plain.trace import NotPlain, Visit, with_needs
from tfmigrate_rl.rules.plain.values import NONE, Constant, Instance, Sequence
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.surroundings import all_visits
from tfmigrate_rl.rules.plain.write.weights import Weights, may_be_missing
from tfmigrate_rl.rules.plain.write.wishes import for_optimizer

_IN_KERAS = {"GradientDescent": "SGD", "Adam": "Adam", "Momentum": "SGD"}
_KERAS_ARGUMENTS = {"beta1": "beta_1", "beta2": "beta_2", "use_nesterov": "nesterov"}
_MOST_LISTED = 6
_SPARSE = ("gather", "nn.embedding_lookup", "gather_nd")
_WATCHED = "tape.watched_variables()"


class Training(Weights):
    # Optimizers

    @functools.cached_property
    def _has_sparse_gradients(self) -> bool:
        steps = (visit for visit in all_visits(self.traces) if visit.is_step)
        return any(self._looks_up_variable(step, node) for step in steps for node in step.values)

    def _looks_up_variable(self, visit: Visit, node: ast.AST) -> bool:
        if (
            not isinstance(node, ast.Call)
            or self.project.tf_call(visit.module, node) not in _SPARSE
        ):
            return False
        arguments = [*node.args, *(each.value for each in node.keywords)]
        return bool(arguments) and isinstance(visit.values.get(arguments[0]), Variable)

    @functools.cached_property
    def _own_rules(self) -> set[ast.AST]:
        """The calls whose optimizers cannot be Keras's."""
        actions = (x for visit in all_visits(self.traces) for x in visit.actions.values())
        users = MakesOptimizer | Differentiates | AppliesGradients
        optimizers = {x.optimizer for x in actions if isinstance(x, users) and x.optimizer}
        return {each.node for each in optimizers if not self._suits_keras(each)}

    def _suits_keras(self, optimizer: Optimizer) -> bool:
        if optimizer.kind not in _IN_KERAS or optimizer.needs_own_rules:
            return False
        rate = optimizer.made_by.values.get(
            optimizer.arguments.get("learning_rate", optimizer.node)
        )
        if isinstance(rate, Eager) and not optimizer.rate:
            return False  # Keras takes no tensor
        trained = {variables for _, variables in optimizer.uses}
        if len(trained) > 1 or frozenset() in trained:
            return False
        if len({visit.call.owner for visit, _ in optimizer.uses}) > 1 and self.project.mentions(
            "Thread"
        ):
            return optimizer.kind == "GradientDescent"  # two threads may both make Keras's state
        if optimizer.kind == "Momentum" and optimizer.rate:
            return False
        return optimizer.kind == "GradientDescent" or not self._has_sparse_gradients

    def construct_optimizer(self, visit: Visit, optimizer: Optimizer, place: Place) -> str:
        skipped = ("use_locking", "learning_rate") if optimizer.rate else ("use_locking",)
        options = self.render_arguments(visit, optimizer.arguments, place, skipped)
        rate = options.pop("learning_rate", None)
        if not optimizer.needs_own_rules or optimizer.node not in self._own_rules:
            options.pop("name", None)
        if optimizer.node in self._own_rules:
            function = self.step.support(visit.module, f"{optimizer.kind}Optimizer")
        else:
            function = f"{self.step.tf(visit.module)}.keras.optimizers.{_IN_KERAS[optimizer.kind]}"
            options = {_KERAS_ARGUMENTS.get(k, k): v for k, v in options.items()}
            if optimizer.kind == "Adam":
                options.setdefault("epsilon", "1e-8")
            given = visit.values.get(optimizer.arguments["learning_rate"]) if rate else None
            if isinstance(given, Constant) and not isinstance(given.value, float):
                rate = f"float({rate})"  # Keras takes no whole number
        return text.call(function, *filter(None, [rate]), options=options)

    def optimizer_name(self, optimizer: Optimizer) -> str:
        """For one that is made in the middle of a statement that moves."""
        return self.name(optimizer.made_by.call.owner, optimizer.node, for_optimizer(optimizer))

    def optimizer(self, place: Place, optimizer: Optimizer) -> str:
        if optimizer.made_by.is_step:
            return self.member(place, optimizer.made_by.call.owner, self.optimizer_name(optimizer))
        return self.held(place, optimizer, "an optimizer")

    def apply_gradients(
        self, visit: Visit, node: ast.Call, action: AppliesGradients, place: Place
    ) -> str:
        pairs = self.render(visit, action.arguments["grads_and_vars"], place)
        return self._update_weights(visit, node, action, pairs, place)

    def _update_weights(
        self,
        visit: Visit,
        node: ast.Call,
        action: AppliesGradients | Differentiates,
        pairs: str,
        place: Place,
    ) -> str:
        """An update has no result, so it goes before the statement, and None takes its place."""
        optimizer, count = action.optimizer, action.arguments.get("global_step")
        assert optimizer and isinstance(node.func, ast.Attribute)
        receiver = text.operand(self.render(visit, node.func.value, place))
        if optimizer.rate:
            rate = self.render(optimizer.made_by, optimizer.arguments["learning_rate"], place)
            if optimizer.node in self._own_rules:
                pairs += f", learning_rate={rate}"
            else:
                place.prelude.append(f"{receiver}.learning_rate.assign({rate})")
        place.prelude.append(f"{receiver}.apply_gradients({pairs})")
        if count and visit.values.get(count) != NONE:
            place.prelude.append(f"{text.operand(self.render(visit, count, place))}.assign_add(1)")
        return "None"

    def schedule(self, visit: Visit, action: Schedules, place: Place) -> str:
        options = self.render_arguments(visit, action.arguments, place, ("name",))
        count = options.pop("global_step", None) or options.pop("x")
        first = [options.pop("learning_rate")] if "learning_rate" in options else []
        function = self.spelled(self.home(place), action.target)
        schedule = text.call(function, *first, options=options)
        if action.is_called_later:
            library = self.step.library(self.home(place), "functools", "functools")
            return f"{library}.partial({schedule}, {count})"
        return f"{schedule}({count})"

    def construct_average(self, visit: Visit, node: ast.Call, action: MakesAverage) -> str:
        """TensorFlow's own does not take Keras's variables."""
        if any(each.is_keras for each in action.average.shadows):
            function = self.step.support(visit.module, "MovingAverage")
        else:
            function = self.spelled(visit.module, "tf.train.ExponentialMovingAverage")
        call = self.editable(visit, node, Place(visit), (node.func,))
        call.function = function
        return call.code(wrap=False)

    # Gradients

    def differentiate(
        self, visit: Visit, node: ast.Call, action: Differentiates, place: Place
    ) -> str:
        given = action.arguments
        target = self.render(visit, given.get("loss") or given["ys"], place)
        tape = place.tapes.get(visit.unit, "tape")
        if action.method == "gradients":
            sources, options = self.render(visit, given["xs"], place), {}
            if _has_one_source(visit, action) and not self.first_of(visit, node):
                sources = f"[{sources}]"
            if "grad_ys" in given and not is_constant(given["grad_ys"], None):
                options["output_gradients"] = self.render(visit, given["grad_ys"], place)
            return text.call(f"{tape}.gradient", target, sources, options=options)
        weights = _named(place, self._trained(visit, action, place))
        pairs = f"zip({tape}.gradient({target}, {weights}), {weights})"
        if action.method == "minimize":
            return self._update_weights(visit, node, action, pairs, place)
        is_iterated = isinstance(visit.module.parent(node), ast.Starred | ast.comprehension)
        return pairs if is_iterated else f"list({pairs})"

    def first_of(self, visit: Visit, node: ast.AST) -> bool:
        """Whether it is the list of one gradient, of which the code around it takes the first."""
        action, outer = visit.actions.get(node), visit.module.parent(node)
        is_first = isinstance(outer, ast.Subscript) and is_constant(outer.slice, 0)
        return is_first and isinstance(action, Differentiates) and _has_one_source(visit, action)

    def _trained(self, visit: Visit, action: Differentiates, place: Place) -> str:
        node = action.arguments.get("var_list")
        if node and not is_constant(node, None):
            return self._flat_weights(visit, node, place)
        is_watched = action.method == "minimize" and place.tapes.get(visit.unit) == "tape"
        is_watched = is_watched and _watches_exactly(visit, {*action.variables})
        if is_watched and sum(not x.is_keras for x in {*action.variables}) > _MOST_LISTED:
            return self._short_list(place, {*action.variables}) or _WATCHED
        if is_watched and any(
            may_be_missing(each, place) and not each.part for each in action.variables
        ):
            return _WATCHED
        try:
            return self.weight_list(place, action.variables, trainable_only=True)
        except NotPlain:
            if is_watched:
                return _WATCHED
            raise

    def _short_list(self, place: Place, variables: set[Variable]) -> str | None:
        """A list that the program has, or a module's own, with just these in some order."""
        owner = place.owner
        for name, slot in owner.attributes.items() if isinstance(owner, Instance) else ():
            listed = slot.value
            is_same = (
                isinstance(listed, Sequence) and listed.is_exact and {*listed.items} == variables
            )
            if is_same and owner and self.stability.is_settled(name):
                return self.member(place, owner, name)
        part = next(iter(variables)).part
        if part and {*part.variables} == variables and all(x.part is part for x in variables):
            is_module = not any(each.is_keras or each.is_repeated for each in variables)
            if is_module and part.call.node not in self.known.lazy | self.known.aliasing:
                with contextlib.suppress(NotPlain):
                    return self.member(place, part.call, "trainable_variables")
        return None

    def _flat_weights(self, visit: Visit, node: ast.expr, place: Place) -> str:
        value, spelled = visit.values[node], self.render(visit, node, place)
        if isinstance(value, Variable):
            return f"[{spelled}]"
        items = value.items if isinstance(value, Sequence | Tensor) else None
        if any(isinstance(each, Sequence) for each in items or ()):
            return f"{self.step.tf(self.home(place))}.nest.flatten({spelled})"
        return spelled


def _named(place: Place, weights: str) -> str:
    """A short name for a list that is needed twice."""
    if weights.replace(".", "_").isidentifier() and len(weights) < 20:
        return weights
    taken = {
        *place.taken,
        *place.visit.module.globals.bindings,
        *re.findall(r"(?<!\.)\b\w+", weights),
    }
    name = next((x for x in ("weights", "variables", "trained") if x not in taken), None)
    if name is None:
        raise place.visit.refuse("no name is left for a list of weights or gradients")
    place.prelude.append(f"{name} = {weights}")
    return name


def _has_one_source(visit: Visit, action: Differentiates) -> bool:
    value = visit.values.get(action.arguments.get("xs", visit.node))
    return isinstance(value, Variable) or (bool(action.sources) and not isinstance(value, Sequence))


def _watches_exactly(visit: Visit, variables: set[Variable]) -> bool:
    """Whether a tape around all that the statement needs would watch these and no others."""
    watched = {x for step in with_needs([visit]) for x in step.variables if _may_be_watched(x)}
    return watched == variables and all(x.is_trainable for x in watched if x.is_keras)


def _may_be_watched(variable: Variable) -> bool:
    """Keras leaves a frozen layer's weights trainable as far as a tape can tell."""
    if variable.is_keras and variable.layer and not variable.role.startswith("moving"):
        return True
    return variable.is_trainable is not False
