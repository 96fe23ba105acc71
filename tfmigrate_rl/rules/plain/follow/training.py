"""Optimizers, gradients, assignments, moving averages, checkpoints and summaries."""

import ast
import re

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.rules.plain.follow.variables import Bound, Variables
from tfmigrate_rl.rules.plain.graph import (
    Average,
    Optimizer,
    Saver,
    Session,
    Tensor,
    Variable,
    Writer,
    Yield,
)
from tfmigrate_rl.rules.plain.reading import symbols_in, tensor_reads
from tfmigrate_rl.rules.plain.trace import (
    AppliesGradients,
    Assigns,
    Averages,
    Differentiates,
    Does,
    MakesAverage,
    MakesOptimizer,
    MakesSaver,
    Renamed,
    Schedules,
    Summarizes,
    Vanishes,
)
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Constant,
    Dictionary,
    Sequence,
    Unknown,
    Value,
    holds,
    leaves,
)

_UNUSED = "name gate_gradients aggregation_method colocate_gradients_with_ops"
_MINIMIZE = ("loss", "global_step", "var_list")
_SLOTS = {"GradientDescent": 0, "Momentum": 1, "Adagrad": 1}


def variables_in(value: Value) -> list[Variable]:
    """Those of a list, also where a statement that builds graph has made the list."""
    found: list[Variable] = []
    for each in leaves(value):
        if isinstance(each, Variable):
            found.append(each)
        elif isinstance(each, Tensor):
            found += variables_in(Sequence(each.items or []))
    return found


class Training(Variables):
    def make_optimizer(self, known: Entry, given: Arguments[Value]) -> Value:
        if known.form is None or not known.name.endswith("Optimizer"):
            return self.refuse(given.node, f"`tf.{known.name}` has no plain counterpart")
        found = self.bound(known.parameters, given)
        kind = known.name.removeprefix("train.").removesuffix("Optimizer")
        optimizer = Optimizer(kind, self.visit, found.node, found.nodes)
        if any(holds(found[x], Tensor, Variable) for x in found.nodes if x != "learning_rate"):
            self.refuse(found.node, "a setting of an optimizer other than its rate is a tensor")
        if holds(found["learning_rate"], Tensor, Variable):
            optimizer.rate = found["learning_rate"]
            if getattr(self.visit.node, "value", None) is found.node:
                self.visit.does &= ~Does.COMPUTES  # the rate is computed where it is used
        self.visit.actions.setdefault(found.node, MakesOptimizer(optimizer))
        self.visit.does |= Does.CALLS_OUT
        self.graph.optimizers.append(optimizer)
        return optimizer

    def optimizer_method(self, optimizer: Optimizer, name: str, given: Arguments[Value]) -> Value:
        if name == "apply_gradients":
            found = self.bound(("grads_and_vars", "global_step", "name"), given, "grads_and_vars global_step name")
            self.visit.actions.setdefault(found.node, AppliesGradients(optimizer, found.nodes))
            pairs = found["grads_and_vars"]
            return self._step(optimizer, variables_in(pairs), pairs, found["global_step"])
        if name not in ("minimize", "compute_gradients"):
            return self.refuse(given.node, f"an optimizer's `{name}` has no plain counterpart")
        parameters = _MINIMIZE if name == "minimize" else ("loss", "var_list")
        found = self.bound(parameters, given, f"{' '.join(parameters)} {_UNUSED}")
        loss, everything = found["loss"], [x for x in self.graph.variables if x.is_trainable is not False]
        if not isinstance(loss, Tensor):
            return self.refuse(found.node, "the loss is no tensor")
        chosen = variables_in(found["var_list"]) if found.has("var_list") else everything
        if name == "minimize" and not found.has("var_list"):
            chosen = [each for each in chosen if each in loss.weights]
        if not chosen or holds(found["var_list"], Unknown):
            return self.refuse(found.node, "it cannot be told which variables are trained")
        gradients = self._differentiate(name, found, loss, chosen, optimizer)
        pairs = Sequence([Sequence([each, x], True, True) for each, x in zip(gradients, chosen, strict=True)])
        if name == "minimize":
            return self._step(optimizer, chosen, pairs, found["global_step"])
        return pairs

    def gradients(self, known: Entry, given: Arguments[Value]) -> Value:
        if known.name != "gradients":
            return self.refuse(given.node, f"`tf.{known.name}` has no plain counterpart")
        found = self.bound(known.parameters, given, f"ys xs grad_ys {_UNUSED}")
        target = self.computed(found["ys"])
        sources = [*leaves(found["xs"])]
        if not isinstance(target, Tensor) or not all(isinstance(x, Variable | Tensor) for x in sources):
            return self.refuse(found.node, "it cannot be told what is differentiated")
        variables = variables_in(found["xs"])
        made = self._differentiate("gradients", found, target, variables, None)
        is_exact = not isinstance(found["xs"], Sequence) or found["xs"].is_exact
        extra = [self.computed(found["ys"], found["grad_ys"]) for _ in range(len(sources) - len(variables))]
        return Sequence([*made, *extra], is_exact)

    def _differentiate(
        self, method: str, found: Bound, target: Tensor, variables: list[Variable], optimizer: Optimizer | None
    ) -> list[Value]:
        wrt = [x for x in leaves(found["xs"]) if isinstance(x, Tensor) and not x.items]
        if any(each.symbol is None or each.gives is not Yield.ARRAY for each in wrt):
            self.refuse(found.node, "a gradient is taken for a tensor that has no name")
        if any(x.is_trainable is False and x in target.weights and not x.role.startswith("moving") for x in variables):
            self.refuse(found.node, "a gradient is taken for a variable that is not trainable")
        if self.loops or self.frame.is_transparent:
            self.refuse(found.node, "gradients are taken in a loop")
        sources = [each.symbol for each in wrt if each.symbol]
        action = Differentiates(method, found.nodes, variables, sources, optimizer, target)
        self.visit.actions.setdefault(found.node, action)
        self.visit.does |= Does.DECLARES
        self.visit.variables.update(variables)
        return [self.computed(target, found["grad_ys"]) for _ in variables]

    def _step(self, optimizer: Optimizer, variables: list[Variable], pairs: Value, count: Value) -> Value:
        visit = self.visit
        if count != NONE and not isinstance(count, Variable):
            self.refuse(visit.node, "it cannot be told which variable counts the steps")
        optimizer.uses.append((visit, frozenset(variables)))
        optimizer.scopes.append((self.scope.path, self.name_scope))
        if optimizer.rate and optimizer.made_by is not visit:
            maker, rate = optimizer.made_by, optimizer.arguments["learning_rate"]
            for node in tensor_reads(maker, rate):
                visit.reads |= dict.fromkeys(symbols_in(maker.values[node]))
        for variable in variables if _SLOTS.get(optimizer.kind, 2) else ():
            slot = Variable(self.scope.path.below(variable.path) + "/slot", False, visit, is_slot=True)
            self.graph.variables.append(slot)
        if optimizer.kind == "Adam":
            self.graph.variables.append(Variable(self.name_scope.below("beta1_power"), False, visit, is_slot=True))
        visit.does |= Does.ASSIGNS | Does.DECLARES
        return self._op(pairs)

    def _op(self, *inputs: Value) -> Value:
        result = self.computed(*inputs, gives=Yield.NOTHING)
        if isinstance(result, Tensor):
            result.weights = frozenset()
        return result

    def schedule(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given)
        self.visit.actions.setdefault(found.node, Schedules(known.target, found.nodes))
        return self.computed(*given.all)

    def assignment(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "ref value name use_locking")
        if "value" not in found.nodes or found["validate_shape"] == Constant(False):
            return self.refuse(found.node, "an assignment may change its variable's shape")
        action = Assigns(known.name, (found.nodes["ref"], found.nodes["value"]))
        self.visit.actions.setdefault(found.node, action)
        return self.assigned(found["ref"], found["value"])

    def assigned(self, variable: Value, value: Value) -> Value:
        if not holds(variable, Variable):
            return self.refuse(self.visit.node, "it cannot be told which variable is assigned")
        self.visit.does |= Does.ASSIGNS
        result = self._op(variable, value)
        if isinstance(result, Tensor):
            result.gives = Yield.ARRAY
        return result

    # Moving averages

    def make_average(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "decay num_updates name")
        if holds(Sequence(given.all), Tensor):
            self.refuse(found.node, "the decay of a moving average comes from the graph")
        name = found["name"]
        average = Average(found.node, str(name.value) if found.has("name") and isinstance(name, Constant) else "ExponentialMovingAverage")
        self.visit.actions.setdefault(found.node, MakesAverage(average, found.nodes))
        return average

    def average_method(self, average: Average, name: str, given: Arguments[Value]) -> Value:
        first = given.get(0, "var_list" if name == "apply" else "var") or NONE
        if name == "average" and isinstance(first, Variable) and first in average.shadows:
            return average.shadows[first]
        if name != "apply" or first == NONE or not all(isinstance(x, Variable) for x in leaves(first)):
            return self.refuse(given.node, "a moving average is kept of something other than variables")
        self.build_by(self.visit, is_before=True)
        for variable in variables_in(Sequence(self.items_of(first).items)):
            path = self.scope.path.below(variable.path).below(average.name)
            shadow = average.shadows[variable] = self.add_variable(path, Constant(False))
            shadow.average_of, shadow.is_repeated = (average, variable), variable.is_repeated
        self.visit.actions.setdefault(given.node, Averages(average))
        self.visit.does |= Does.ASSIGNS | Does.MOVES_AVERAGES | Does.DECLARES
        return self._op(first)

    # Checkpoints

    def make_saver(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "var_list max_to_keep keep_checkpoint_every_n_hours write_version")
        self.build_by(self.visit, is_before=True)
        listed, optimizers = found["var_list"], [x for x in self.graph.optimizers if x.uses]
        if isinstance(listed, Dictionary):
            action = MakesSaver(None, [], found.nodes)
        elif listed == NONE or (isinstance(listed, Sequence) and listed.hides_slots):
            saved = [x for x in self.graph.variables if not x.is_slot and "variables" in x.collections]
            action = MakesSaver(saved if listed == NONE else variables_in(listed), optimizers, found.nodes)
        else:
            action = MakesSaver(variables_in(listed), [], found.nodes)
        if holds(listed, Unknown):
            self.refuse(found.node, "it cannot be told which variables are saved")
        for optimizer in action.optimizers:
            optimizer.needs_own_rules |= _SLOTS.get(optimizer.kind, 2) > 0
        self.visit.actions.setdefault(found.node, action)
        return Saver()

    def saver_method(self, name: str, given: Arguments[Value]) -> Value:
        if name not in ("save", "restore"):
            return self.refuse(given.node, f"a Saver's `{name}` has no plain counterpart")
        found = self.bound(("sess", "save_path", "global_step"), given, "sess save_path global_step write_meta_graph")
        session = found["sess"]
        if name == "restore" and isinstance(session, Session):
            self.change(session, self.graph.variables)
            session.is_restored = True
        dropped = tuple(found.nodes[x] for x in ("sess", "write_meta_graph") if x in found.nodes)
        self.visit.actions.setdefault(found.node, Renamed("", dropped))
        self.visit.does |= Does.CALLS_OUT
        return Unknown()

    # Summaries

    def summary(self, known: Entry, given: Arguments[Value]) -> Value:
        kind = known.name.rpartition(".")[2]
        found = self.bound(known.parameters, given, "name tensor values")
        name = found["name"]
        if kind not in ("scalar", "histogram") or self.loops or self.frame.is_transparent or not isinstance(name, Constant):
            return self.refuse(found.node, "a summary is not one named number or histogram")
        tag = self.unique_name(re.sub(r"[^-/\w.]", "_", str(name.value)).lstrip("/")).known
        value = found.nodes["tensor" if kind == "scalar" else "values"]
        if tag is None:
            return self.refuse(found.node, "a summary's tag depends on a scope that is computed")
        self.visit.actions.setdefault(found.node, Summarizes(kind, tag, value))
        self.visit.does |= Does.DECLARES
        result = self._op(self.visit.values[value])
        assert isinstance(result, Tensor)
        result.gives = Yield.ARRAY
        statement = self.visit.node
        if getattr(statement, "value", None) is found.node:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else None
            word = re.sub(r"\W+", "_", str(name.value).rpartition("/")[2]).strip("_").lower()
            result = self.named(result, ast.unparse(target) if target else f"#.{word}_summary")
        self.graph.summaries.append(result)
        return result

    def make_writer(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "logdir graph graph_def max_queue flush_secs")
        dropped = tuple(found.nodes[x] for x in ("graph", "graph_def") if x in found.nodes)
        self.visit.actions.setdefault(found.node, Renamed(known.target, dropped))
        self.visit.does |= Does.CALLS_OUT
        return Writer()

    def writer_method(self, name: str, given: Arguments[Value]) -> Value:
        if name == "add_graph":
            self.visit.actions.setdefault(given.node, Vanishes())
        elif name not in ("add_summary", "flush", "close", "get_logdir"):
            self.refuse(given.node, f"a summary writer's `{name}` has no plain counterpart")
        return Unknown()
