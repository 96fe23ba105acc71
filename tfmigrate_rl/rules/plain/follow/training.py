"""Optimizers, gradients, assignments and moving averages."""

import ast

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.analysis.tf_api.topics.training import COMMON_RULES
from tfmigrate_rl.rules.plain.actions import (
    AppliesGradients,
    Assigns,
    Averages,
    Differentiates,
    MakesAverage,
    MakesOptimizer,
    Schedules,
)
from tfmigrate_rl.rules.plain.follow.listings import Listings
from tfmigrate_rl.rules.plain.follow.signatures import Bound
from tfmigrate_rl.rules.plain.follow.state import symbols_read
from tfmigrate_rl.rules.plain.follow.tensors import tensors_in, variables_in
from tfmigrate_rl.rules.plain.graph import (
    Average,
    Initializer,
    Optimizer,
    Rate,
    Tensor,
    Variable,
    Yield,
)
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.stages import main_action
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Constant,
    Sequence,
    Unknown,
    Value,
    any_holds,
    holds,
    leaves,
    tuple_of,
)

_UNUSED = "name gate_gradients aggregation_method colocate_gradients_with_ops"
_DIFFERENTIATING = {
    "minimize": ("loss", "global_step", "var_list"),
    "compute_gradients": ("loss", "var_list"),
}


def has_slots(optimizer: Optimizer) -> bool:
    return optimizer.kind != "GradientDescent"


def _has_gradient(variable: Variable) -> bool:
    """A batch norm's averages have none in training mode."""
    layer = variable.layer
    return not (layer and variable.role.startswith("moving")) or layer.may_infer


class Training(Listings):
    def make_optimizer(self, known: Entry, given: Arguments[Value]) -> Value:
        kind = known.name.removeprefix("train.").removesuffix("Optimizer")
        if known.form is None or kind not in COMMON_RULES:
            return self.refuse(given.node, f"`tf.{known.name}` has no plain counterpart")
        found = self.bound(known.parameters, given)
        optimizer = Optimizer(kind, self.visit, found.node, found.nodes)
        if any(holds(found[x], Tensor, Variable) for x in found.nodes if x != "learning_rate"):
            self.refuse(found.node, "a setting of an optimizer other than its rate is a tensor")
        if holds(found["learning_rate"], Tensor, Variable):
            optimizer.rate = found["learning_rate"]
            if self.is_whole_value(found.node):
                self.visit.does &= ~Does.COMPUTES  # the rate is computed where it is used
        if isinstance(rate := found["learning_rate"], Tensor) and self._returns(found.node):
            self._call_rate_later(rate)
        optimizer.needs_own_rules = kind == "Momentum" and isinstance(rate, Rate)
        self.note(found.node, MakesOptimizer(optimizer))
        self.visit.does |= Does.CALLS_OUT
        self.graph.optimizers.append(optimizer)
        return optimizer

    def _returns(self, node: ast.Call) -> bool:
        """Whether the function hands out the optimizer that it makes here."""
        module, statement = self.module, self.visit.node
        if not isinstance(statement, ast.Assign) or not isinstance(statement.targets[0], ast.Name):
            return isinstance(statement, ast.Return) and statement.value is node
        uses = module.uses(module.namespace(statement), statement.targets[0].id)
        return any(isinstance(module.parent(each), ast.Return) for each in uses)

    def _call_rate_later(self, rate: Tensor) -> None:
        symbol = rate.symbol
        while symbol and symbol.origin:
            symbol = symbol.origin
        maker = symbol.visit if symbol else None
        if maker and not maker.reads and isinstance(main_action(maker), Schedules):
            self.seen.rates.add(maker.node)

    def optimizer_method(self, optimizer: Optimizer, name: str, given: Arguments[Value]) -> Value:
        if name == "apply_gradients":
            return self._apply_gradients(optimizer, given)
        if name == "variables":
            return Initializer([*optimizer.variables])  # its only use is to be initialized
        if name not in _DIFFERENTIATING:
            return self.refuse(given.node, f"an optimizer's `{name}` has no plain counterpart")
        parameters = _DIFFERENTIATING[name]
        found = self.bound(parameters, given, " ".join([*parameters, _UNUSED]))
        loss = found["loss"]
        if not isinstance(loss, Tensor):
            return self.refuse(found.node, "the loss is no tensor")
        if found.has("var_list"):
            chosen = variables_in(found["var_list"])
        else:
            chosen = [each for each in self.graph.variables if self.is_listed_as_trainable(each)]
            if name == "minimize":
                chosen = [each for each in chosen if each in loss.weights]
        if not chosen or holds(found["var_list"], Unknown):
            return self.refuse(found.node, "it cannot be told which variables are trained")
        gradients = self._differentiate(name, found, loss, chosen, optimizer)
        pairs = Sequence([tuple_of(pair) for pair in zip(gradients, chosen, strict=True)])
        if name == "minimize":
            return self._step(optimizer, chosen, pairs, found["global_step"])
        return pairs

    def _apply_gradients(self, optimizer: Optimizer, given: Arguments[Value]) -> Value:
        parameters = ("grads_and_vars", "global_step", "name")
        found = self.bound(parameters, given, " ".join(parameters))
        self.note(found.node, AppliesGradients(optimizer, found.nodes))
        pairs = found["grads_and_vars"]
        return self._step(optimizer, variables_in(pairs), pairs, found["global_step"])

    def gradients(self, known: Entry, given: Arguments[Value]) -> Value:
        if known.name != "gradients":
            return self.refuse(given.node, f"`tf.{known.name}` has no plain counterpart")
        found = self.bound(known.parameters, given, f"ys xs grad_ys {_UNUSED}")
        target, listed = self.computed(found["ys"]), found["xs"]
        sources, variables = [*leaves(listed)], variables_in(listed)
        are_known = all(isinstance(each, Variable | Tensor) for each in sources)
        if not isinstance(target, Tensor) or not are_known:
            return self.refuse(found.node, "it cannot be told what is differentiated")
        made = self._differentiate("gradients", found, target, variables, None)
        made += [self.computed(found["ys"], found["grad_ys"]) for _ in sources[len(variables) :]]
        return Sequence(made, is_exact=not isinstance(listed, Sequence) or listed.is_exact)

    def _differentiate(
        self,
        method: str,
        found: Bound,
        target: Tensor,
        variables: list[Variable],
        optimizer: Optimizer | None,
    ) -> list[Value]:
        tensors = [each for each in tensors_in(found["xs"]) if not each.items]
        if any(each.symbol is None or each.gives is not Yield.ARRAY for each in tensors):
            self.refuse(found.node, "a gradient is taken for a tensor that has no name")
        reached = target.weights.intersection(variables)
        is_named = optimizer is None or found.has("var_list")
        unsure = reached - self.graph.sifted if is_named else frozenset()
        frozen = [x for x in reached if x.is_trainable is False]
        frozen += [x for x in unsure if x.is_trainable is None and not x.layer]
        if any(map(_has_gradient, frozen)):
            self.refuse(found.node, "a gradient is taken for a variable that may not be trainable")
        if self.may_repeat:
            self.refuse(found.node, "gradients are taken in a loop")
        sources = [each.symbol for each in tensors if each.symbol]
        action = Differentiates(method, found.nodes, variables, sources, optimizer, target)
        self.note(found.node, action)
        self.visit.does |= Does.DECLARES
        self.visit.variables.update(variables)
        return [self.computed(target, found["grad_ys"]) for _ in variables]

    def _step(
        self, optimizer: Optimizer, variables: list[Variable], pairs: Value, count: Value
    ) -> Value:
        visit = self.visit
        if count != NONE and not isinstance(count, Variable):
            self.refuse(visit.node, "it cannot be told which variable counts the steps")
        optimizer.uses.append((visit, frozenset(variables)))
        optimizer.scopes.append((self.scope.path, self.name_scope))
        if optimizer.rate and optimizer.made_by is not visit:
            visit.reads |= symbols_read(optimizer.made_by, optimizer.arguments["learning_rate"])
        if has_slots(optimizer):
            paths = [self.scope.path.below(each.path) + "/slot" for each in variables]
            if optimizer.kind == "Adam":
                paths.append(self.name_scope.below("beta1_power"))
            slots = [Variable(path, False, visit, slot_of=optimizer) for path in paths]
            self.graph.variables += slots
            optimizer.variables += slots
            visit.variables.update(optimizer.variables)
        visit.does |= Does.ASSIGNS | Does.DECLARES
        return self.without_gradient(pairs)

    def without_gradient(self, *inputs: Value, gives: Yield = Yield.NOTHING) -> Value:
        result = self.in_graph(*inputs, gives=gives)
        if isinstance(result, Tensor):
            result.weights = frozenset()
        return result

    def schedule(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given)
        is_called_later = self.visit.node in self.known.rates and self.is_whole_value(found.node)
        self.note(found.node, Schedules(known.target, found.nodes, is_called_later))
        return Rate() if is_called_later else self.computed(*given.all)

    def assignment(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "ref value name use_locking")
        if "value" not in found.nodes or found["validate_shape"] == Constant(False):
            return self.refuse(found.node, "an assignment may change its variable's shape")
        action = Assigns(known.name, (found.nodes["ref"], found.nodes["value"]))
        self.note(found.node, action)
        return self.assigned(found["ref"], found["value"])

    def assigned(self, variable: Value, value: Value) -> Value:
        if not holds(variable, Variable):
            return self.refuse(self.visit.node, "it cannot be told which variable is assigned")
        self.visit.does |= Does.ASSIGNS
        return self.without_gradient(variable, value, gives=Yield.ARRAY)

    # Moving averages

    def make_average(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "decay num_updates name")
        if any_holds(given.all, Tensor):
            self.refuse(found.node, "the decay of a moving average comes from the graph")
        average = Average(found.node, "ExponentialMovingAverage")
        if found.has("name") and isinstance(name := found["name"], Constant):
            average.name = str(name.value)
        self.note(found.node, MakesAverage(average, found.nodes))
        return average

    def average_method(self, average: Average, name: str, given: Arguments[Value]) -> Value:
        first = given.get(0, "var_list" if name == "apply" else "var") or NONE
        if name == "average" and isinstance(first, Variable) and first in average.shadows:
            return average.shadows[first]
        if name != "apply" or not all(isinstance(each, Variable) for each in leaves(first)):
            message = "a moving average is kept of something other than variables"
            return self.refuse(given.node, message)
        self.build_by(self.visit, is_before=True)
        for variable in variables_in(Sequence(self.items_of(first).items)):
            path = self.scope.path.below(variable.path).below(average.name)
            shadow = average.shadows[variable] = self.add_variable(path, Constant(False))
            shadow.average_of, shadow.is_repeated = (average, variable), variable.is_repeated
        self.note(given.node, Averages(average))
        self.visit.does |= Does.ASSIGNS | Does.MOVES_AVERAGES | Does.DECLARES
        return self.without_gradient(first)
