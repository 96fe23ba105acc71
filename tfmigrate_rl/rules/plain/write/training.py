"""The expressions for optimizers, gradients, moving averages, checkpoints and summaries."""

import ast
import functools

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.rules.plain.graph import Optimizer, Tensor, Variable
from tfmigrate_rl.rules.plain.trace import (
    AppliesGradients,
    Differentiates,
    MakesAverage,
    MakesSaver,
    NotPlain,
    Schedules,
    Summarizes,
    Visit,
)
from tfmigrate_rl.rules.plain.values import Sequence, Text, leaves
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.names import identifier
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.weights import Weights

_IN_KERAS = {"GradientDescent": "SGD", "Adam": "Adam", "Momentum": "SGD"}
_KERAS_ARGUMENTS = {"beta1": "beta_1", "beta2": "beta_2", "use_nesterov": "nesterov"}
_MOST_LISTED = 6
_SPARSE = ("gather", "nn.embedding_lookup", "gather_nd")
_OP_WORDS = ("train", "op", "ops", "step", "optimizer", "optimize", "optim", "opt", "update", "updates", "minimize")


class Training(Weights):
    @functools.cached_property
    def _has_sparse_gradients(self) -> bool:
        visits = (each for trace in self.traces for each in trace.visits if each.is_step)
        return any(
            self.project.tf_call(visit.module, node) in _SPARSE and isinstance(visit.values.get(next(iter([*node.args, *(x.value for x in node.keywords)]), node)), Variable)
            for visit in visits
            for node in visit.values
            if isinstance(node, ast.Call)
        )

    @functools.cached_property
    def _own_rules(self) -> set[ast.AST]:
        """The calls whose optimizers cannot be Keras's."""
        found = set[ast.AST]()
        for trace in self.traces:
            for optimizer in {x.optimizer for v in trace.visits for x in v.actions.values() if getattr(x, "optimizer", None)}:
                trained = {variables for _, variables in optimizer.uses}
                is_plain = len(trained) <= 1 and frozenset() not in trained and optimizer.kind in _IN_KERAS
                has_state = optimizer.kind != "GradientDescent"
                if not is_plain or optimizer.needs_own_rules or (has_state and self._has_sparse_gradients) or (optimizer.kind == "Momentum" and optimizer.rate):
                    found.add(optimizer.node)
        return found

    def construct_optimizer(self, visit: Visit, optimizer: Optimizer, place: Place) -> str:
        skipped = ("use_locking", *["learning_rate"] * bool(optimizer.rate))
        given = {k: self.render(visit, v, place) for k, v in optimizer.arguments.items() if k not in skipped}
        rate = given.pop("learning_rate", None)
        if optimizer.node in self._own_rules:
            function = self.step.support(visit.module, f"{optimizer.kind}Optimizer")
            if not optimizer.needs_own_rules:
                given.pop("name", None)
        else:
            function = self.spelled(visit.module, f"tf.keras.optimizers.{_IN_KERAS[optimizer.kind]}")
            given = {_KERAS_ARGUMENTS.get(k, k): v for k, v in given.items() if k != "name"}
            given |= {"epsilon": given.get("epsilon", "1e-8")} if optimizer.kind == "Adam" else {}
            if rate and not self._is_float(optimizer.arguments["learning_rate"], visit):
                rate = f"float({rate})"  # Keras takes no whole number
        return f"{function}({', '.join([*[rate] * bool(rate), *(f'{k}={v}' for k, v in given.items())])})"

    def _is_float(self, node: ast.expr, visit: Visit) -> bool:
        return type(getattr(visit.values.get(node), "value", 0.0)) is float

    def optimizer_name(self, optimizer: Optimizer) -> str:
        """For one that is made in the middle of a statement that moves."""
        visit = optimizer.made_by
        target = next((identifier(each.name) for each in visit.writes.values()), "")
        for word in ("train", "optim"):
            target = target.replace(word, f"_{word}") if len(target.partition(word)[0]) == 1 else target
        own = "_".join(x for x in target.split("_") if x and x not in _OP_WORDS)
        return self.name(visit.call.owner, optimizer.node, [f"{own}_optimizer".lstrip("_"), f"{identifier(optimizer.kind)}", f"{target}_optimizer"])

    def optimizer(self, place: Place, optimizer: Optimizer) -> str:
        if optimizer.made_by.is_step:
            return self.member(place, optimizer.made_by.call.owner, self.optimizer_name(optimizer))
        return self.held(place, optimizer, "an optimizer")

    def _receiver(self, visit: Visit, node: ast.Call, optimizer: Optimizer, place: Place) -> str:
        assert isinstance(node.func, ast.Attribute)
        return text.operand(self.render(visit, node.func.value, place))

    def _local(self, place: Place, wishes: list[str], value: str) -> str:
        if value.replace(".", "_").isidentifier() and len(value) < 20:
            return value
        name = next((x for x in wishes if x not in place.taken), None)
        if name is None:
            raise place.visit.refuse("no name is left for a list of weights or gradients")
        place.prelude.append(f"{name} = {value}")
        return name

    def differentiate(self, visit: Visit, node: ast.Call, action: Differentiates, place: Place) -> str:
        given = action.arguments
        target = self.render(visit, given.get("loss") or given["ys"], place)
        if action.method == "gradients":
            sources = self.render(visit, given["xs"], place)
            is_single = self._has_one_source(visit, action)
            seed = self._seed(visit, given, place)
            if is_single and self.first_of(visit, node):
                return f"tape.gradient({target}, {sources}{seed})"
            return f"tape.gradient({target}, {f'[{sources}]' if is_single else sources}{seed})"
        weights = self._local(place, ["weights", "variables", "trained"], self._trained(visit, action, place))
        pairs = f"zip(tape.gradient({target}, {weights}), {weights})"
        if action.method == "compute_gradients":
            outer = visit.module.parent(node)
            return pairs if isinstance(outer, ast.Starred | ast.comprehension) else f"list({pairs})"
        assert action.optimizer
        return self._step(visit, node, action.optimizer, pairs, given.get("global_step"), place)

    def _has_one_source(self, visit: Visit, action: Differentiates) -> bool:
        value = visit.values.get(action.arguments.get("xs", visit.node))
        return isinstance(value, Variable) or (bool(action.sources) and not isinstance(value, Sequence))

    def first_of(self, visit: Visit, node: ast.AST) -> bool:
        """Whether it is the list of one gradient, of which the code around it takes the first."""
        action, outer = visit.actions.get(node), visit.module.parent(node)
        is_first = isinstance(outer, ast.Subscript) and is_constant(outer.slice, 0)
        return is_first and isinstance(action, Differentiates) and self._has_one_source(visit, action)

    def _seed(self, visit: Visit, given: dict[str, ast.expr], place: Place) -> str:
        node = given.get("grad_ys")
        return "" if node is None or is_constant(node, None) else f", output_gradients={self.render(visit, node, place)}"

    def _trained(self, visit: Visit, action: Differentiates, place: Place) -> str:
        node = action.arguments.get("var_list")
        if node and not is_constant(node, None):
            value, spelled = visit.values[node], self.render(visit, node, place)
            if isinstance(value, Variable):
                return f"[{spelled}]"
            if any(isinstance(each, Sequence) for each in getattr(value, "items", None) or ()):
                return f"{self.step.tf(self.home(place))}.nest.flatten({spelled})"
            return spelled
        # Keras leaves a frozen layer's weights trainable as far as a tape can tell.
        read = [x for x in self.read_by(visit) if x.is_trainable is not False or x.is_keras and x.layer and not x.role.startswith("moving")]
        is_watched = action.method == "minimize" and {*read} == {*action.variables} and all(x.is_trainable for x in read if x.is_keras)
        if is_watched and sum(not x.is_keras for x in read) > _MOST_LISTED:
            return "tape.watched_variables()"
        try:
            parts = self.weight_lists(place, action.variables, trainable_only=True)
        except NotPlain:
            if not is_watched:
                raise
            return "tape.watched_variables()"
        return parts[0][1:] if len(parts) == 1 and parts[0][0] == "*" and parts[0][1] != "(" else f"[{', '.join(parts)}]"

    def read_by(self, visit: Visit) -> set[Variable]:
        steps = [visit]
        for step in steps:
            steps += [each for each in step.needs() if each not in steps]
        return set[Variable]().union(*(each.variables for each in steps))

    def apply_gradients(self, visit: Visit, node: ast.Call, action: AppliesGradients, place: Place) -> str:
        pairs = self.render(visit, action.arguments["grads_and_vars"], place)
        return self._step(visit, node, action.optimizer, pairs, action.arguments.get("global_step"), place)

    def _step(self, visit: Visit, node: ast.Call, optimizer: Optimizer, pairs: str, count: ast.expr | None, place: Place) -> str:
        """An update has no result, so it goes before the statement, and None takes its place."""
        receiver = self._receiver(visit, node, optimizer, place)
        if optimizer.rate:
            rate = self.render(optimizer.made_by, optimizer.arguments["learning_rate"], place)
            if optimizer.node in self._own_rules:
                pairs += f", learning_rate={rate}"
            else:
                tf = self.step.tf(self.home(place))
                place.prelude.append(f"{receiver}.learning_rate.assign({rate})")
        place.prelude.append(f"{receiver}.apply_gradients({pairs})")
        if count and not is_constant(count, None):
            place.prelude.append(f"{text.operand(self.render(visit, count, place))}.assign_add(1)")
        return "None"

    def schedule(self, visit: Visit, action: Schedules, place: Place) -> str:
        given = {k: self.render(visit, v, place) for k, v in action.arguments.items() if k != "name"}
        count = given.pop("global_step", None) or given.pop("x")
        first = [given.pop("learning_rate")] if "learning_rate" in given else []
        arguments = ", ".join([*first, *(f"{k}={v}" for k, v in given.items())])
        return f"{self.spelled(self.home(place), action.target)}({arguments})({count})"

    def construct_average(self, visit: Visit, node: ast.Call, action: MakesAverage) -> str:
        """TensorFlow's own does not take Keras's variables."""
        if not any(each.is_keras for each in action.average.shadows):
            function = self.spelled(visit.module, "tf.train.ExponentialMovingAverage")
        else:
            function = self.step.support(visit.module, "MovingAverage")
        call = self.editable(visit, node, Place(visit), (node.func,))
        call.function = function
        return call.code(wrap=False)

    def summary(self, visit: Visit, action: Summarizes, place: Place) -> str:
        function = self.step.support(self.home(place), f"{action.kind}_event")
        return f"{function}({self.quoted(visit, action.tag)}, {self.render(visit, action.value, place)})"

    # Checkpoints

    def saver(self, visit: Visit, action: MakesSaver, place: Place) -> str:
        given = {k: self.render(visit, v, place) for k, v in action.arguments.items() if k in ("max_to_keep", "keep_checkpoint_every_n_hours")}
        if action.variables is None:
            names = self.render(visit, action.arguments["var_list"], place)
        else:
            names = f"{{{', '.join(self._entries(visit, action.variables, place))}}}"
        stateful = [each for each in action.optimizers if each.needs_own_rules]
        if stateful:
            given = {"optimizers": f"[{', '.join(dict.fromkeys(self._state_of(visit, x, place) for x in stateful))}]"} | given
        arguments = [names, *(f"{k}={v}" for k, v in given.items())]
        return f"{self.step.support(visit.module, 'NamedCheckpoint')}({', '.join(arguments)})"

    def _entries(self, visit: Visit, variables: list[Variable], place: Place) -> list[str]:
        entries: dict[str, str] = {}
        for variable in variables:
            layer, path = variable.layer, self._known(visit, variable.path)
            if variable.is_optional and variable.made_by.guards != visit.guards[: len(variable.made_by.guards)]:
                raise visit.refuse("which variables are saved depends on a setting")
            if layer and not layer.is_repeated and all(x in variables and self._known(visit, x.path).endswith(f"/{x.role}") for x in layer.variables):
                entries[path.rpartition("/")[0]] = self.layer(place, layer)
            else:
                entries[path] = self.variable(place, variable)
        return [f"{self.quoted(visit, name)}: {value}" for name, value in entries.items()]

    def _known(self, visit: Visit, path: Text) -> str:
        if path.known is None:
            raise visit.refuse("the names of the saved variables are computed")
        return path.known

    def _state_of(self, visit: Visit, optimizer: Optimizer, place: Place) -> str:
        """TF1 put an optimizer's state under the scopes that were open where it was used."""
        scopes = {self._known(visit, scope) for scope, _ in optimizer.scopes}
        if len(scopes) > 1:
            raise visit.refuse("one optimizer keeps its state under several scopes")
        names = [scopes.pop(), self._known(visit, optimizer.scopes[0][1])]
        names = names[: 1 if names[0] == names[1] else 2] if any(names) else []
        spelled = self.optimizer(place, optimizer)
        return f"({', '.join([spelled, *(self.quoted(visit, x) for x in names)])})" if names else spelled
