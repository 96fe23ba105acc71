"""Calls of TensorFlow's functions, and of the methods of its objects."""

from __future__ import annotations

import ast

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow import catalogue
from tfmigrate_rl.codemods.sessions.flow import values as v
from tfmigrate_rl.codemods.sessions.flow.access import METADATA
from tfmigrate_rl.codemods.sessions.flow.calls import Calls
from tfmigrate_rl.codemods.sessions.flow.records import Effect, Event
from tfmigrate_rl.codemods.sessions.flow.state import COMPOUND, Again, Arguments, Skip
from tfmigrate_rl.codemods.sessions.flow.values import PLAIN, UNKNOWN, Kind, Role, Value

ASSIGNS = ("assign", "assign_add", "assign_sub", "scatter_update", "scatter_add", "scatter_sub")
_GOING = (Role.SESSION, Role.GRAPH, Role.INIT_ALL, Role.INIT_NOTHING, Role.RESTART)
_CALLS_BACK = ("cond", "case", "while_loop", "map_fn", "scan", "foldl", "nest.map_structure")


class TensorFlow(Calls):
    def call_tensorflow(self, name: str, given: Arguments) -> Value:
        node = given.node
        if name in catalogue.PLACEHOLDERS and isinstance(node, ast.Call):
            return self._placeholder(name, node, given)
        if catalogue.LISTS.fullmatch(name):
            self.affect(Effect.LISTS)
            return v.Items(rest=v.VARIABLE, writers=[self.record])
        is_special, role = catalogue.role_of(name)
        if name == "train.global_step":
            return PLAIN
        if name == "data.make_initializable_iterator":
            return self._restartable(given.all[0], given)
        if name == "support.scoped_template":
            return v.Bound(given.args[1], (), tuple(given.named.items()))
        if name == "group" and (started := self._initializers(given)):
            return started
        if role not in (Role.SESSION, Role.WRITER) and any(v.holds_role(x, *_GOING) for x in given.all):
            self.refuse(node, refusals.ESCAPES, f"the session or its graph goes to tf.{name}")
        if is_special:
            return self._make(name, role, given)
        if name.startswith(("train.", "saved_model.", "graph_util.", "estimator.")) and not (
            name.endswith(("_decay", "_decay_restarts", "piecewise_constant"))
        ):
            return PLAIN
        return self._op(name, given)

    def _initializers(self, given: Arguments) -> Value | None:
        parts = [leaf for each in given.all for leaf in v.leaves(each)]
        starts = [part for part in parts if v.has_role(part, Role.INIT_ALL, Role.INIT_NOTHING)]
        if not starts or len(starts) < len(parts):
            return None
        return next((part for part in starts if v.has_role(part, Role.INIT_ALL)), starts[0])

    def _placeholder(self, name: str, node: ast.Call, given: Arguments) -> Value:
        record, bound = self.record, bind(node, catalogue.PLACEHOLDERS[name]) or {}
        if not bound or "**" in bound:
            self.refuse(node, refusals.UNSUPPORTED, "the placeholder's arguments are hidden behind `*`")
        start = given.get(0, "input") or PLAIN
        is_computed = v.tensors(start) or v.sources(start) or v.has_role(start, Role.VARIABLE)
        if "input" in bound and (is_computed or default_dtype(bound["input"]) is None):
            return self.tensor(node, Kind.PURE, [start])  # fed, it is like any other tensor
        if record.is_graph:
            self._separate(node)

        def make() -> v.Input:
            self.flow.inputs.append(v.Input(self.module, node, self.tick(), bound.get("input")))
            return self.flow.inputs[-1]

        self.link()
        return self.once(node, make)

    def _separate(self, node: ast.Call) -> None:
        """A placeholder is made outside the functions, since it says what they take."""
        record = self.record
        statement = record.statement
        if self.builders:
            self.make_owners(node, self.builders)
        if isinstance(statement, ast.If) and not _has_writes(statement):
            self.flow.separations[statement] = self.module
            raise Skip
        if isinstance(statement, COMPOUND):
            self.decisions.split.add(statement)
            raise Again(record, as_graph=False)
        if node is getattr(statement, "value", None):
            self.refuse(node, refusals.TANGLED, "this placeholder cannot be made on its own")
        if isinstance(statement, ast.With):
            self.flow.separations[statement] = self.module
            raise Skip
        self.hoist([node])

    def _make(self, name: str, role: Role | None, given: Arguments) -> Value:
        node = given.node
        if role is Role.VARIABLE:
            self._start_from(given)
            self.creates_variables()
            return v.VARIABLE
        if role in (Role.OPTIMIZER, Role.AVERAGE):
            return self._settings(role, given)
        if role is Role.DATASET and (v.sources(*given.all) or v.tensors(*given.all)):
            return self.tensor(node, Kind.PURE, given.all)
        if role is None:
            if name.endswith(("seed", "reset_default_graph", "clear_session", "set_value")):
                self.affect(Effect.PYTHON)
            return PLAIN
        if role is Role.INITIALIZER:
            self._start_from(given)
        if role in (Role.LAYER, Role.RANDOM_LAYER, Role.NORMALIZATION):
            role = _layer_role(role, node)
        self.need_opened(node, *given.all)
        if role in (Role.SAVER, Role.INIT_ALL):
            self.affect(Effect.LISTS)
        if name == "get_default_session" and self.sessions:
            return self.sessions[-1]
        made = self.once(node, lambda: v.Thing(role))
        made.record, made.parts = self.record, list(given.all)
        if role is Role.SESSION:
            self._open_session(name, node, made)
        return made

    def _open_session(self, name: str, node: ast.AST, session: v.Thing) -> None:
        if self.record.is_graph:
            self.need_own_statement(node)
        if name == "get_default_session":
            return
        if session.parts and not v.has_role(session.parts[0], Role.CONFIG, Role.GRAPH):
            target = (bind(node, ("target",)) or {}).get("target") if isinstance(node, ast.Call) else None
            if target is not None and not isinstance(target, ast.Constant):
                self.refuse(node, refusals.ESCAPES, "the session runs on a cluster")
        self.flow.events.append(Event("open", session))
        if name == "InteractiveSession":
            self.sessions = [*self.sessions, session]

    def _start_from(self, given: Arguments) -> None:
        """A variable's initial value is computed once, at once."""
        used = [*v.tensors(*given.all), *v.sources(*given.all)]
        starts = [t for x in used for t in v.tensors(x.value if isinstance(x, v.Handle) else x)]
        above = list(v.ancestors(starts))
        if any(isinstance(x, v.Input) for x in (*used, *(t.source for t in above))):
            self.refuse(given.node, refusals.TANGLED, "a variable starts from a placeholder")
        earlier = {t.record.statement for t in above if t.record is not self.record}
        if earlier - self.decisions.eager:
            self.decisions.eager |= earlier
            raise Skip

    def _settings(self, role: Role, given: Arguments) -> Value:
        """A setting that needs no feed, such as a schedule, is passed as the function it becomes."""
        parts: list[Value] = list(v.tensors(*given.all))
        for source in v.sources(*given.all):
            above = list(v.ancestors(v.tensors(getattr(source, "value", PLAIN))))
            if isinstance(source, v.Input) or any(
                isinstance(t.source, v.Input) or t.kind is not Kind.PURE for t in above
            ):
                self.become_graph(given.node)
            parts.append(source)
        parts += [part for part in given.all if v.has_role(part, Role.CONSTANT)]
        made = self.once(given.node, lambda: v.Thing(role))
        made.record, made.parts = self.record, parts
        return made

    def _op(self, name: str, given: Arguments) -> Value:
        node, kind, operands = given.node, catalogue.kind_of(name), given.all
        if name in _CALLS_BACK or name.startswith(catalogue.SUPPORT):
            self.need_opened(node, *operands)
            operands = [*operands, *self._call_back(name, given)]
        if catalogue.creates_weights(name):
            self.creates_variables()
            operands = [*operands, v.VARIABLE]
        if name.startswith("support.regularization_loss"):
            self.affect(Effect.LISTS)
            operands = [v.VARIABLE]
        if name == "gradients":
            return self._gradients(given, given.get(1, "xs") or PLAIN)
        if name in ("support.run_updates", "summary.merge_all"):
            operands = [*operands, *self._collect("updates" if "updates" in name else "summaries", given)]
        if any(v.holds_role(each, Role.KERAS_INPUT) for each in operands):
            return v.Thing(Role.KERAS_INPUT)
        if kind is Kind.PURE and not name.startswith("summary.") and self._are_fixed(name, operands):
            return self.constant(node, kind, operands)
        result = self.tensor(node, kind, operands)
        if name == "support.batch_norm":
            self._keep("updates", result)
        if catalogue.SUMMARIES.fullmatch(name):
            self._keep("summaries", result)
        return result

    def _are_fixed(self, name: str, operands: list[Value]) -> bool:
        parts = [leaf for operand in operands for leaf in v.leaves(operand)]
        may_vary = UNKNOWN in parts and not catalogue.SHAPED.fullmatch(name)
        is_graph = any(isinstance(part, v.Tensor | v.Source) for part in parts)
        return not (may_vary or is_graph or any(v.has_role(p, Role.VARIABLE, Role.FROZEN) for p in parts))

    def _keep(self, collection: str, tensor: v.Tensor) -> None:
        if tensor not in self.collections[collection] and not self.record.is_outside:
            self.collections[collection].append(tensor)
            self.record.keeps_tensors = True
            self.record.collected |= {collection}

    def _collect(self, collection: str, given: Arguments) -> list[Value]:
        """Depend on the statements that add to a collection, which no name shows."""
        record, found = self.record, list[Value]()
        for tensor in self.collections[collection]:
            home = tensor.record
            if home is record:
                found.append(tensor)
            elif home.frame is record.frame and home.handles and not given.all:
                handle = next(iter(home.handles.values()))
                record.carried += [handle] if handle not in record.carried else []
                found += [self.use(handle), tensor]
            elif not given.all and home.frame.records.get(home.statement) is home:
                record.collects.append(tensor)
        return found

    def _call_back(self, name: str, given: Arguments) -> list[Value]:
        """Interpret the functions that TensorFlow calls while it builds the op."""
        functions = [x for each in given.all for x in v.leaves(each) if isinstance(x, v.Function | v.Bound)]
        others = [each for each in given.all if not isinstance(each, v.Function | v.Bound)]
        results = []
        for function in functions:
            rest = self.tensor(given.node, Kind.PURE, others) if name not in ("cond", "case") else None
            turn = Arguments(given.node, rest=rest)
            is_own = isinstance(function, v.Function)
            results.append(self.call_function(function, turn, callback=True) if is_own else self.call(function, turn))  # type: ignore[arg-type]
        return results

    def _gradients(self, given: Arguments, wanted: Value) -> Value:
        result = self.tensor(given.node, Kind.PURE, [*given.all, v.VARIABLE])
        self.affect(Effect.GRADIENTS)
        self.flow.gradients.append((result, v.tensors(wanted)))
        return v.Items(rest=result, writers=[self.record])

    # Objects

    def call_thing(self, thing: v.Thing, given: Arguments) -> Value:
        node, role = given.node, thing.role
        if role is Role.RECORD_TYPE:
            return self.make_record([str(getattr(part, "value", "")) for part in thing.parts], given)
        if role in (Role.LAYER, Role.RANDOM_LAYER, Role.NORMALIZATION):
            return self.apply_layer(role, given)
        if role in (Role.FUNCTION, Role.INITIALIZER):
            kind = Kind.RANDOM if role is Role.INITIALIZER else Kind.PURE
            return self.tensor(node, kind, given.all)
        return PLAIN

    def apply_layer(self, role: Role, given: Arguments) -> Value:
        self.creates_variables()
        if any(v.holds_role(each, Role.KERAS_INPUT) for each in given.all):
            return v.Thing(Role.KERAS_INPUT)
        kind = Kind.RANDOM if role is Role.RANDOM_LAYER else Kind.PURE
        result = self.tensor(given.node, kind, [*given.all, v.VARIABLE])
        if role is Role.NORMALIZATION and given.get(1, "training") not in (None, v.Const(False)):
            self._keep("updates", result)
        return result

    def call_method(self, receiver: Value, name: str, given: Arguments) -> Value:
        node = given.node
        if isinstance(node, ast.Call):
            known = self.flow.methods.get(node, (None, None))[1]
            self.flow.methods[node] = self.module, v.join([known, receiver])
        if name in METADATA:
            return PLAIN
        if not isinstance(receiver, v.Thing):
            return self._tensor_method(receiver, name, given)
        match receiver.role, name:
            case Role.VARIABLE | Role.CONSTANT | Role.FROZEN, _:
                return self._variable_method(receiver, name, given)
            case Role.OPTIMIZER, _:
                return self._optimizer_method(receiver, name, given)
            case Role.AVERAGE, "apply":
                self.creates_variables()
                return self._update(receiver, Kind.UPDATE, given)
            case Role.AVERAGE, "average":
                self.affect(Effect.LISTS)
                self.need_opened(node, *given.all)
                return v.VARIABLE
            case Role.SAVER, "save" | "restore":
                self.need_own_statement(node) if self.record.is_graph else None
                self.affect(Effect.RUNS)
                self.flow.events.append(Event(name, given.get(0, "sess")))
            case Role.SESSION | Role.GRAPH, "as_default" | "__enter__":
                if name == "__enter__" and receiver.role is Role.SESSION:
                    self.sessions = [*self.sessions, receiver]
                return receiver if name == "__enter__" else v.Thing(Role.CONTEXT, parts=[receiver])
            case Role.CONTEXT, "__enter__":
                return self.call_method(receiver.parts[0], name, given)
            case Role.SESSION | Role.GRAPH, _ if name not in ("close", "finalize", "__exit__"):
                self.refuse(node, refusals.ESCAPES, f"`{name}` needs a TF1 graph")
            case Role.DATASET, "make_one_shot_iterator":
                return v.Thing(Role.ITERATOR)
            case Role.DATASET, "make_initializable_iterator":
                return self._restartable(receiver, given)
            case Role.DATASET, _:
                return self.tensor(node, Kind.PURE, given.all) if v.sources(*given.all) or v.tensors(*given.all) else receiver
            case Role.ITERATOR | Role.RESTARTABLE, "get_next":
                return self.tensor(node, Kind.NEXT, [])
            case Role.RESTARTABLE, "make_initializer":
                return v.Thing(Role.RESTART, self.record, [receiver, given.all[0]])
            case Role.LAYER | Role.RANDOM_LAYER | Role.NORMALIZATION, _:
                return self._layer_method(receiver, name, given)
            case Role.WRITER, _:
                self.affect(Effect.PYTHON)
        return PLAIN

    def _restartable(self, dataset: Value, given: Arguments) -> Value:
        if not isinstance(dataset, v.Thing):
            self.refuse(given.node, refusals.UNSUPPORTED, "the dataset is made from placeholders")
        return self.once(given.node, lambda: v.Thing(Role.RESTARTABLE, self.record, [dataset]))

    def _layer_method(self, layer: v.Thing, name: str, given: Arguments) -> Value:
        if name in ("apply", "call", "__call__"):
            return self.apply_layer(layer.role, given)
        if name in ("zero_state", "get_initial_state"):
            return self.tensor(given.node, Kind.PURE, given.all)
        self.affect(Effect.VARIABLES | Effect.PYTHON)
        return layer if name == "get_layer" else v.VARIABLE if name == "add_weight" else PLAIN

    def _tensor_method(self, receiver: Value, name: str, given: Arguments) -> Value:
        node = given.node
        assert isinstance(node, ast.Call)
        if name == "make_initializable_iterator":
            return self._restartable(receiver, given)
        if name == "set_shape" and isinstance(receiver, v.Input):
            self.refuse(node, refusals.UNSUPPORTED, "a placeholder's shape is set afterwards")
        self.need_opened(node, receiver)
        kind = Kind.ASSIGN if name in ASSIGNS else Kind.RANDOM if "sample" in name else Kind.PURE
        result = self.tensor(node, kind, [receiver, *given.all])
        if name in ("set_shape", "append", "extend") and isinstance(node.func, ast.Attribute):
            if not self.builders or isinstance(node.func.value, ast.Name):
                self.rebind(node.func.value, result)
        return result

    def _variable_method(self, variable: v.Thing, name: str, given: Arguments) -> Value:
        node = given.node
        if name == "load":
            self.need_own_statement(node) if self.record.is_graph else None
            self.affect(Effect.RUNS)
            self.flow.events.append(Event("restore", given.get(1, "session") or self.default_session()))
            self.link()
            return v.NONE
        if name in ("numpy", "ref", "set_shape"):
            return PLAIN
        return self.tensor(node, Kind.ASSIGN if name in ASSIGNS else Kind.PURE, [variable, *given.all])

    def default_session(self) -> Value:
        return self.sessions[-1] if self.sessions else UNKNOWN

    def _optimizer_method(self, optimizer: v.Thing, name: str, given: Arguments) -> Value:
        if name == "compute_gradients":
            gradients = self._gradients(given, PLAIN)
            pair = v.Items([self.element(given.node, gradients), v.VARIABLE])
            self.affect(Effect.LISTS)
            return v.Items(rest=pair, writers=[self.record])
        if name in ("minimize", "apply_gradients"):
            self.affect(Effect.SLOTS | Effect.GRADIENTS)
            return self._update(optimizer, Kind.TRAIN, given)
        self.affect(Effect.LISTS)
        return v.Items(rest=v.VARIABLE) if name == "variables" else PLAIN

    def _update(self, owner: v.Thing, kind: Kind, given: Arguments) -> Value:
        settings = [
            self._as_setting(owner, part) if isinstance(part, v.Handle) else part for part in owner.parts
        ]
        result = self.tensor(given.node, kind, [*given.all, *settings, v.VARIABLE])
        if v.tensors(owner) and owner.record:
            self.flow.updates[owner.record].add(self.record)
        return result

    def _as_setting(self, owner: v.Thing, handle: v.Handle) -> Value:
        if owner.record:
            self.flow.settings[handle] = owner.record
        return handle.value


def default_dtype(node: ast.expr) -> str | None:
    """The dtype that a literal gets."""
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return None
    return {bool: "bool", int: "int32", float: "float32"}.get(type(value))


def _has_writes(statement: ast.stmt) -> bool:
    names = (n.attr for n in ast.walk(statement) if isinstance(n, ast.Attribute))
    return any(name in ("minimize", "apply_gradients", "run", "eval") for name in names)


def _layer_role(role: Role, node: ast.AST) -> Role:
    text = ast.unparse(node)
    if "BatchNormalization" in text and "keras" not in text.partition("BatchNormalization")[0]:
        return Role.NORMALIZATION
    return Role.RANDOM_LAYER if "ropout" in text or "Noise" in text else role
