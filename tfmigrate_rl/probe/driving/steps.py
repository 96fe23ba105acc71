"""Carries out the steps of a plan: the same calls on the original and on the migrated code."""

import contextlib
import copy
from typing import Any, Dict, Iterator, List, Optional, Tuple

from ..context import ancestors, internal, is_symbolic, is_tensor, new_table, opened, tf, tf1
from ..legacy import imports
from ..observers.values import leaves
from ..observers.watch import Watch
from ..planning import guesses
from ..rllib import environment_steps, model_steps, old_gym, old_ray
from ..seeding import determinism
from ..stand_ins.unknown import Unknown
from . import arguments, evaluation, modules
from .arguments import Incomparable
from .callables import Step, bind_arguments, definition_line, takes_nothing
from .evaluation import Leaves, Observation


class Driver:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        self.results: Dict[int, Any] = {}
        self.fixtures: Dict[str, Any] = {}
        self.steps_run = 0
        # The parameter whose argument is being made, or could not be.
        self.making: Optional[str] = None
        self.given: Leaves = []
        self._made: Dict[str, Any] = {}
        self._homes: Dict[int, Tuple[Any, Any]] = {}
        self._tables: Dict[int, Any] = {}
        self._first_graph: Any = None
        self._eager_failed = False
        self._sessions: Dict[Any, Any] = {}

    def load(self, files: List[Tuple[str, str]]) -> None:
        """Import each model's file. An error comes again with the first step that needs it."""
        for model, path in files:
            self.watch.announce(model)
            with contextlib.suppress(Exception, SystemExit):
                modules.load(path)
        if self.watch.job["rllib"] and not self.watch.is_original:
            try:
                # RLlib's own order, which fails if a model's file has already used the graph.
                tf1.enable_eager_execution()
            except ValueError:
                self._eager_failed = True
        if not tf.executing_eagerly():
            self._first_graph = tf1.get_default_graph()

    def owns(self, session: Any) -> bool:
        return session in self._sessions.values()

    def target(self, step: Step) -> Any:
        on = step["on"]
        try:
            if "path" in on:
                found = modules.load(on["path"])
                found = getattr(found, on["name"]) if on["name"] else found
            elif on["leaf"] is None:
                found = self.results[on["step"]]
            else:
                found = leaves(self.results[on["step"]])[on["leaf"]][1]
            member = getattr(found, step["member"]) if step.get("member") else found
            if step.get("member") and is_symbolic(member) and tf.executing_eagerly():
                raise LookupError  # what a trace left behind has no value
            return member
        except (AttributeError, LookupError):
            raise Incomparable("{} is gone".format(step["label"])) from None

    def run(self, step: Step) -> Observation:
        self.watch.ledger.step = self.watch.lines.step = step["id"]
        self.steps_run += 1
        self.making = None
        with self._at_home(step) as module:
            for turn in range(step.get("repeat", 1)):
                observation = self._perform(step, module, turn)
            if not tf.executing_eagerly():
                self._initialize(tf1.get_default_graph())
        self.results[step["id"]] = observation.result
        return observation

    @contextlib.contextmanager
    def _at_home(self, step: Step) -> Iterator[Any]:
        """Make current the graph and session of the object that the step is about."""
        on = step["on"]
        if "path" in on:
            module, graph = modules.load(on["path"]), self._first_graph
        elif on["step"] in self.results:
            module, graph = self._homes[on["step"]]
        else:
            raise Incomparable("{} follows a step that failed".format(step["label"]))
        self._homes[step["id"]] = module, graph
        if graph is None:
            with self._table_for(step):
                yield module
            return
        imports.use_graph(tf.Graph() if step.get("new_graph") else graph)
        # An `InteractiveSession` stays the default, which `as_default` would call bad nesting.
        session = self._session(tf1.get_default_graph())
        defaults = (
            internal("framework.stack") or internal("framework.ops")
        )._default_session_stack.stack
        defaults.append(session)
        try:
            yield module
        finally:
            defaults.remove(session)
        self._homes[step["id"]] = module, tf1.get_default_graph()

    def _table_for(self, step: Step) -> Any:
        """What stands for a new graph, if it is the project's callers that keep instances apart."""
        table = self._tables.get(step["on"].get("step"))
        if step.get("new_graph") and step.get("scoped"):
            table = new_table()
        self._tables[step["id"]] = table
        return opened(table)

    def _perform(self, step: Step, module: Any, turn: int) -> Observation:
        target = self.target(step)
        self.watch.noise.epoch = step["id"]
        if not turn:
            determinism.seed(step["id"])
        given: Leaves = []
        self._made, self.given = {}, given
        for name, spec in step["arguments"]:
            self.making = name
            if "getter" in spec:
                given.append((name, self._from_getter(step, spec["getter"])))
            else:
                given.append((name, self._argument(spec, module, step["id"], turn, name)))
        self.making = None
        inputs = {
            "input " + name: value
            for name, value in given
            if is_tensor(value) and value.dtype.is_floating
        }
        if tf.executing_eagerly():
            return self._eagerly(step, target, given, inputs)
        earlier = self._pending_updates(step)
        result, feeds = self._call(step, target, given)
        updates = [op for op in self._pending_updates(step) if not any(op is x for x in earlier)]
        return self._in_session(step, result, inputs, feeds, updates)

    def _call(self, step: Step, target: Any, given: Leaves) -> Tuple[Any, Dict[Any, Any]]:
        """The step's result, and what must be fed to get its value."""
        kind = step["kind"]
        if kind == "rllib_build":
            if self._eager_failed:
                raise RuntimeError("RLlib cannot turn eager mode on after this file's import")
            return model_steps.build(target, step, self.watch.is_original), {}
        if kind == "rllib_forward":
            return model_steps.forward(target, step, self.watch.ledger), {}
        if kind == "transitions":
            return environment_steps.take(target, step, dict(given), self.watch.is_original), {}
        if kind == "read":
            return target, {}
        if kind == "run" and not callable(target):
            if {evaluation.in_graph(leaf) for _, leaf in leaves(target)} != {True}:
                raise Incomparable("{} is no longer an operation".format(step["label"]))
            owner = self.target(dict(step, member=None))
            return target, {getattr(owner, name): value for name, value in given}
        positional, named, renamed = bind_arguments(step, target, given)
        try:
            return target(*positional, **named), {}
        except (TypeError, ValueError, AttributeError):
            if renamed:
                raise Incomparable("{} has other parameters".format(step["label"])) from None
            raise

    def _parts(self, step: Step, result: Any) -> Leaves:
        is_config = self.watch.job["rllib"] and old_ray.is_config(result)
        parts = [("", result)] if is_config else leaves(result)
        for name in step.get("attributes", ()):
            parts += leaves(getattr(result, name, None), "." + name)
        if step.get("losses"):
            parts += [(".losses", tf.add_n([0.0, *self.target(step).losses]))]
        return parts

    def _eagerly(self, step: Step, target: Any, given: Leaves, inputs: Any) -> Observation:
        tape = tf.GradientTape()
        with contextlib.ExitStack() as stack:
            if step.get("gradients"):
                stack.enter_context(tape)
                tape.watch(list(inputs.values()))
            observation = Observation(self._call(step, target, given)[0])
            parts = self._parts(step, observation.result)
            observation.has_tensors = any(is_tensor(leaf) for _, leaf in parts)
            if step["kind"] == "call":
                # What was returned to be run later is now a function to call.
                later = [x for x, _ in parts if step.get("effect") or x in step.get("nodes", ())]
                parts = [(x, y() if x in later and takes_nothing(y) else y) for x, y in parts]
            total = evaluation.projection(parts) if step.get("gradients") else None
        if step.get("gradients"):
            sources = dict(inputs, **self._weights(None))
            found = {} if total is None or not sources else tape.gradient(total, sources)
            dense = evaluation.dense(found)
            observation.gradients = {name: value.numpy() for name, value in dense.items()}
        self.watch.updates.read_eager()
        return self._completed(step, observation, parts)

    def _in_session(
        self, step: Step, result: Any, inputs: Any, feeds: Any, updates: List[Any]
    ) -> Observation:
        observation, parts = Observation(result), self._parts(step, result)
        nodes = {i: leaf for i, (_, leaf) in enumerate(parts) if evaluation.in_graph(leaf)}
        observation.has_tensors = bool(nodes)
        observation.nodes = [parts[i][0] for i in nodes]
        observation.is_effect = any(map(evaluation.is_effect, nodes.values()))
        if not nodes:
            return self._completed(step, observation, parts)
        graph = next(iter(nodes.values())).graph
        gradients: Dict[str, Any] = {}
        if step.get("gradients") and not observation.is_effect:
            sources = {name: x for name, x in inputs.items() if x.graph is graph}
            sources.update(self._weights(graph))
            with graph.as_default():
                total = evaluation.projection(parts)
                if total is not None and sources:
                    found = tf.gradients(total, list(sources.values()))
                    gradients = evaluation.dense(dict(zip(sources, found)))
            observation.gradients = {}
        updates = [op for op in updates if op.graph is graph and _is_due(op, feeds)]
        self._initialize(graph)
        values, found, _ = self._session(graph).run([nodes, gradients, updates], feeds)
        if observation.gradients is not None:
            observation.gradients = found
        parts = [(path, values.get(i, leaf)) for i, (path, leaf) in enumerate(parts)]
        return self._completed(step, observation, parts)

    def _completed(self, step: Step, observation: Observation, parts: Leaves) -> Observation:
        observation.outputs = evaluation.concrete(parts)
        observation.line = definition_line(self.target(step))
        if step["kind"] == "rllib_forward":
            observation.listing = model_steps.listing(self.target(step), self.watch.ledger)
        return observation

    def _weights(self, graph: Any) -> Dict[str, Any]:
        records = self.watch.ledger.records if graph is None else self.watch.updates.in_graph(graph)
        return {str(r.index): r.variable for r in records if r.is_float and r.trainable}

    def _pending_updates(self, step: Step) -> List[Any]:
        """Moving averages, which eager layers update as they are called."""
        found = []
        if not (self.watch.job["dialect"]["reads_updates"] or step.get("idle_averages")):
            found += tf1.get_collection(tf1.GraphKeys.UPDATE_OPS)
        for layer in self.watch.sharing.layers:
            if not hasattr(layer, "_set_scope"):
                found += [op for op in getattr(layer, "_updates", ()) if not callable(op)]
        return found

    def _session(self, graph: Any) -> Any:
        """The user's own session on a graph, since it holds their values, or else ours."""
        session = self.watch.updates.sessions.get(graph) or self._sessions.get(graph)
        if session is None:
            config = tf1.ConfigProto(allow_soft_placement=True)
            session = self._sessions[graph] = tf1.Session(graph=graph, config=config)
        return session

    def _initialize(self, graph: Any) -> None:
        session = self._session(graph)
        updates = self.watch.updates
        wanted = [record.variable.initializer for record in updates.uninitialized(session)]
        known = {id(record.variable) for record in updates.in_graph(graph)}
        collections = (tf1.GraphKeys.GLOBAL_VARIABLES, tf1.GraphKeys.LOCAL_VARIABLES)
        others = [v for key in collections for v in graph.get_collection(key) if id(v) not in known]
        others = [v for v in others if not hasattr(v, "_verifier_checked")]
        if others and not graph.finalized:
            with graph.as_default():
                checks = [tf1.is_variable_initialized(variable) for variable in others]
            for variable, is_ready in zip(others, updates.quietly(session, checks)):
                variable._verifier_checked = True
                wanted += [] if is_ready else [variable.initializer]
        if wanted:
            session.run(wanted)

    def _argument(self, spec: arguments.Spec, module: Any, *labels: Any) -> Any:
        if "shape" in spec:
            return arguments.data(spec, *labels)
        if "value" in spec:
            return copy.deepcopy(spec["value"])
        if "fixture" not in spec:
            return self._from_project(spec, module, labels)
        if spec["fixture"] == "session":
            return None if tf.executing_eagerly() else self._session(tf1.get_default_graph())
        if spec["fixture"] == "environment":
            made = arguments.environment(spec)
            is_ported = self.watch.job["is_ported"] and not self.watch.is_original
            return old_gym.as_current(made) if is_ported else made
        if spec["fixture"] == "listener":
            return Unknown("listener")
        key = repr(sorted(spec.items()))
        if key not in self.fixtures:
            self.fixtures[key] = self._fixture(spec)
        return self.fixtures[key]

    def _from_getter(self, step: Step, name: str) -> Any:
        """Each side's own values, in its own layout, and changed so that setting them shows."""
        return tf.nest.map_structure(arguments.moved, self.target(dict(step, member=name))())

    def _from_project(self, spec: arguments.Spec, module: Any, labels: Any) -> Any:
        """Follows `verify/finding/recipes.py`. What one expression made is one object."""

        def parts(pairs: Any) -> Dict[str, Any]:
            return {key: self._argument(x, module, *labels, key) for key, x in dict(pairs).items()}

        key = repr(spec) if "at" in spec else ""
        if key and key in self._made:
            return self._made[key]
        if "make" in spec:
            target = self._argument(spec["make"], module, *labels)
            call = {"kind": "make", "label": spec["make"]["definition"][1] + "()"}
            positional, named, _ = bind_arguments(
                call, target, list(parts(spec["arguments"]).items())
            )
            made = target(*positional, **named)
        elif "guess" in spec:
            made = self._argument(
                guesses.for_name(spec["guess"], "tensor", False)[0], module, *labels
            )
        elif "items" in spec:
            made = parts(spec["items"])
        else:
            made = arguments.looked_up(spec, module, parts(spec.get("names", ())))
        for name, value in parts(spec.get("fields", ())).items():
            setattr(made, name, value)
        self._made[key] = made
        return made

    def _fixture(self, spec: arguments.Spec) -> Any:
        ledger = self.watch.ledger
        before = len(ledger.records)
        if spec["fixture"] == "keras_model":
            made = model = arguments.keras_model()
            variables = model.weights
        else:
            with ledger.holding_starts():
                policy = model_steps.default_policy(spec)
            made = policy if spec["fixture"] == "policy" else policy.model
            variables = policy.model.variables()
        ledger.compare_only(variables, since=before, role="fixture")
        if not tf.executing_eagerly():
            self._initialize(tf1.get_default_graph())
        return made


def placeholders(nodes: List[Any], fed: Any = ()) -> List[Any]:
    return [op.outputs[0] for op in ancestors(nodes, fed) if op.type == "Placeholder"]


def _is_due(update: Any, fed: Any) -> bool:
    """Out of Keras's learning phase an update should do nothing, but TF 1.15's can write NaN."""
    ops = ancestors([update], fed)
    return not any(op.type == "Placeholder" or "keras_learning_phase" in op.name for op in ops)
