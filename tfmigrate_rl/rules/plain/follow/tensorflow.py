"""Send each call of TensorFlow, and each use of its objects, to what knows its meaning."""

import ast
import contextlib
from collections.abc import Callable, Iterator

from tfmigrate_rl.analysis.arguments import Arguments, bind
from tfmigrate_rl.analysis.tf_api import Effect, Entry, Result, Role, entry_of, is_tf1_name
from tfmigrate_rl.rules.plain.follow.recurrent import Recurrent
from tfmigrate_rl.rules.plain.follow.training import variables_in
from tfmigrate_rl.rules.plain.follow.variables import Opening
from tfmigrate_rl.rules.plain.graph import (
    Average,
    Cell,
    Eager,
    Erased,
    Graph,
    Initializer,
    Optimizer,
    Saver,
    Scope,
    Session,
    Tensor,
    Variable,
    Writer,
    Yield,
)
from tfmigrate_rl.rules.plain.reading import symbols_in
from tfmigrate_rl.rules.plain.trace import (
    Action,
    Assigns,
    Does,
    Draws,
    Kind,
    ReadsName,
    ReadsShape,
    Renamed,
    Replaced,
    Vanishes,
)
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Closure,
    Constant,
    Library,
    Member,
    Sequence,
    Text,
    Unknown,
    Value,
    holds,
    leaves,
)

_WITHOUT_GRADIENT = frozenset(
    "stop_gradient argmax argmin math.argmax math.argmin one_hot shape size rank equal not_equal "
    "less less_equal greater greater_equal zeros_like ones_like random.categorical".split()
)
_RESULTS = {Result.SINGLE: Yield.ARRAY, Result.NOTHING: Yield.NOTHING}
_MANY = frozenset("cond while_loop map_fn scan case tuple numpy_function py_function meshgrid".split())
_SEEDED = ("random.normal", "random.truncated_normal", "random.uniform")
_SAME_TYPE = ("stop_gradient", "identity", "ones_like", "zeros_like", "reshape", "squeeze", "expand_dims")


class Dependencies(Erased):
    def __init__(self, value: Value) -> None:
        self.value = value


class TensorFlow(Recurrent):
    def starts_variable(self, callee: Value) -> bool:
        known = entry_of(callee.dotted) if isinstance(callee, Library) else None
        return known is not None and known.role in (Role.VARIABLE, Role.NAMED_VARIABLE)

    def growth(self) -> object:
        steps = sum(each.is_step for each in self.trace.visits)
        return steps, self.graph, len(self.graph.variables), self.initializations

    def call_tensorflow(self, known: Entry, given: Arguments[Value]) -> Value:
        handlers: dict[Role, Callable[[Entry, Arguments[Value]], Value]] = {
            Role.OPERATION: self._operation,
            Role.CONSTANT: self._operation,
            Role.LOSS: self._operation,
            Role.GROUP: self._operation,
            Role.DISTRIBUTION: self._operation,
            Role.HOST: self._host,
            Role.MAIN: self._host,
            Role.INITIALIZER: self._setting,
            Role.REGULARIZER: self._setting,
            Role.SESSION: self.open_session,
            Role.CURRENT_SESSION: lambda *_: self.default_session(),
            Role.SESSION_CONFIG: lambda *_: Erased(),
            Role.PLACEHOLDER: self.placeholder,
            Role.GRAPH: lambda *_: Graph(),
            Role.CURRENT_GRAPH: lambda *_: self.graph,
            Role.GRAPH_RESET: self._reset,
            Role.CONTROL_DEPENDENCIES: lambda _, given: Dependencies(Sequence(given.all)),
            Role.INITIALIZES_ALL: lambda *_: Initializer([*self.graph.variables]),
            Role.INITIALIZES_SOME: lambda _, given: Initializer(variables_in(Sequence(given.all))),
            Role.INITIALIZES_NOTHING: lambda *_: Initializer([]),
            Role.OPTIMIZER: self.make_optimizer,
            Role.SCHEDULE: self.schedule,
            Role.GLOBAL_STEP: self.global_step,
            Role.GRADIENTS: self.gradients,
            Role.MOVING_AVERAGE: self.make_average,
            Role.ASSIGNMENT: self.assignment,
            Role.SAVER: self.make_saver,
            Role.SUMMARY: self.summary,
            Role.ALL_SUMMARIES: self._merge_all,
            Role.SUMMARY_WRITER: self.make_writer,
            Role.SCOPE: self.opening,
            Role.VARIABLE: self.make_variable,
            Role.NAMED_VARIABLE: self.get_variable,
            Role.LAYER_FUNCTION: self.apply_layer,
            Role.LAYER_CLASS: self.make_cell,
            Role.CELL_WRAPPER: self.wrap_cells,
            Role.CELL_STATE: self.cell_state,
            Role.RNN_LOOP: self.run_cell,
            **dict.fromkeys((Role.COLLECTION, Role.VARIABLE_LIST), self.listing),
            **dict.fromkeys((Role.PENALTY_LIST, Role.PENALTY_SUM), self.listing),
        }
        is_added = known.name.startswith("support.")
        if known.name == "get_variable_scope":
            return self.scope
        if known.role is Role.SWITCH and known.form:
            return self._vanishes(given)
        if known.name == "train.global_step" and len(given.args) == 2:
            assert isinstance(given.node, ast.Call)
            self.visit.actions.setdefault(given.node, Replaced("int({0})", (given.node.args[1],)))
            return Unknown()
        if known.role not in handlers or known.name.startswith("keras.backend") or (is_added and known.effects & Effect.CREATES_VARIABLES):
            return self.refuse(given.node, f"`tf.{known.name}` has no plain counterpart yet")
        return handlers[known.role](known, given)

    def _vanishes(self, given: Arguments[Value]) -> Value:
        self.visit.actions.setdefault(given.node, Vanishes())
        return NONE

    def _reset(self, known: Entry, given: Arguments[Value]) -> Value:
        self.graph, self.trace.resets_graph = Graph(), True
        return self._vanishes(given)

    def _merge_all(self, known: Entry, given: Arguments[Value]) -> Value:
        return self.gather(self.bound(known.parameters, given), self.graph.summaries, "merge_summaries")

    def _host(self, known: Entry, given: Arguments[Value]) -> Value:
        if known.name == "name_scope":
            return Opening(given.get(0, "name") or NONE, names_variables=False)
        if known.form and known.target.startswith("support."):
            self.visit.actions.setdefault(given.node, Renamed(known.target))
        if known.role is Role.MAIN and not given.all and (slot := self.frame_of("main").slots.get("main")):
            given = Arguments(given.node, [slot.value])
        return self.call_unseen(given, is_repeatable=known.name in ("as_dtype", "is_tensor"))

    def _setting(self, known: Entry, given: Arguments[Value]) -> Value:
        if holds(Sequence(given.all), Tensor):
            return self.refuse(given.node, "an initializer or regularizer depends on the graph")
        return Member(Eager(varies=False), known.role.name)

    def _operation(self, known: Entry, given: Arguments[Value]) -> Value:
        node, name = given.node, known.name
        if name.startswith(("Summary", "train.Coordinator", "TensorShape")):
            if known.form:
                self.visit.actions.setdefault(node, Renamed(known.target))
            return self.computed(*given.all, gives=Yield.PYTHON) if holds(Sequence(given.all), Tensor) and name == "TensorShape" else self.call_unseen(given)
        if name == "summary.merge":
            self.visit.actions.setdefault(node, Renamed(known.target))
        elif known.effects & Effect.CREATES_VARIABLES or name.startswith(("keras.", "train.", "data.", "metrics.", "io.")) or (
            not name.startswith("support.") and is_tf1_name(f"tensorflow.{name}")
        ):
            return self.refuse(node, f"`tf.{name}` has no plain counterpart yet")
        draws = Effect.RANDOM in known.effects
        if draws and given.named.get("seed", NONE) != NONE:
            if name not in _SEEDED or not isinstance(node, ast.Call) or self.loops or self.frame.is_transparent:
                return self.refuse(node, "a random op has a seed of its own")
            seed = next(each.value for each in node.keywords if each.arg == "seed")
            self.visit.actions.setdefault(node, Draws(name.removeprefix("random."), seed))
            self.visit.does |= Does.NOTHING if self.is_eager else Does.CREATES
            if not isinstance(given.named["seed"], Constant):
                return self.refuse(node, "a random op has a seed that may be None")
        if Effect.SIDE_EFFECT in known.effects:
            self.visit.does |= Does.ASSIGNS
        inputs = [*given.all, *(self._callbacks(given) if Effect.CALLS_BACK in known.effects else ())]
        is_given_op = any(getattr(x, "gives", None) is Yield.NOTHING and x.symbol for x in leaves(Sequence(inputs)) if isinstance(x, Tensor))
        if holds(Sequence(inputs), Optimizer, Average, Session) or (is_given_op and name != "group"):
            return self.refuse(node, "an op is given something that is no tensor")
        is_many = known.role is Role.DISTRIBUTION or name in _MANY
        gives = Yield.STRUCTURE if is_many else _RESULTS.get(known.result, Yield.STRUCTURE)
        if name == "cond" and all(getattr(x, "gives", None) is Yield.ARRAY for x in inputs[len(given.all) :]):
            gives = Yield.ARRAY
        result = self.computed(*inputs, gives=Yield.NOTHING if "assert" in name.lower() else gives, draws=draws)
        if isinstance(result, Tensor):
            result.weights = frozenset() if name in _WITHOUT_GRADIENT else result.weights
            result.dtype = getattr(inputs[0], "dtype", None) if inputs and name in _SAME_TYPE else None
            result.ends_linearly = name in ("multiply", "add", "matmul", "subtract", "nn.bias_add")
            if name == "stop_gradient" and inputs and getattr(inputs[0], "weights", None):
                result.dtype = result.dtype or "float"
            self._keep_lengths(name, given, result)
        return result

    def _keep_lengths(self, name: str, given: Arguments[Value], result: Tensor) -> None:
        """Clipped gradients are paired with variables again, so their number matters."""
        first = given.get(0, "t_list")
        if name == "clip_by_global_norm" and first and (items := self.items_of(first)).exact:
            each = [Tensor(weights=result.weights) for _ in items.items]
            result.items = [Tensor(Yield.STRUCTURE, result.weights, items=[*each]), Tensor(weights=result.weights)]

    def _callbacks(self, given: Arguments[Value]) -> list[Value]:
        functions = [x for each in given.all for x in leaves(each) if isinstance(x, Closure)]
        state = self.computed(*given.all, gives=Yield.NOTHING)
        assert isinstance(state, Tensor)
        results = []
        for function in functions:
            count = len(function.node.args.args) - len(function.node.args.defaults) - bool(function.receiver)
            inputs: list[Value] = [Tensor(Yield.ARRAY, state.weights, state.through) for _ in range(count)]
            results.append(self.invoke(function, Arguments(function.node, inputs)))
        return results

    # Blocks

    @contextlib.contextmanager
    def entered(self, item: ast.withitem) -> Iterator[Value]:
        value = self.evaluate(item.context_expr)
        graph, dependencies = self.graph, self.dependencies
        if isinstance(value, Opening):
            with self.opened(value) as scope:
                yield scope
        elif isinstance(value, Session):
            self.sessions.append(value)
            yield value
            self.sessions.remove(value)
        elif isinstance(value, Graph):
            self.graph, self.trace.resets_graph = value, True
            yield value
            self.graph = graph
        elif isinstance(value, Dependencies):
            self.dependencies = self._with_dependencies(item, value.value)
            yield NONE
            self.dependencies = dependencies
        else:
            yield Unknown()

    def _with_dependencies(self, item: ast.withitem, value: Value) -> list:
        if self.frame.is_transparent or self.loops:
            return self.dependencies
        steps = [each.visit for each in symbols_in(value) if each.visit]
        if self.visit.is_step:
            steps = [self.visit]
        elif len(steps) < len([*leaves(value)]) or not steps:
            self.refuse(item.context_expr, "it cannot be told what a block waits for")
        return [*self.dependencies, *steps]

    # Attributes and methods

    def graph_attribute(self, owner: Value, node: ast.Attribute) -> Value | None:
        name = node.attr
        is_called = getattr(self.module.parent(node), "func", None) is node
        match owner:
            case Tensor() if name == "shape":
                return self._shape(owner, node, node.value)
            case Tensor() if name in ("name", "op", "graph", "set_shape", "device"):
                return self.refuse(node, f"a tensor's `{name}` belongs to a graph")
            case Tensor() if not is_called:
                self.touch(owner)
                is_python = name in ("dtype", "ndims", "rank") or owner.gives is Yield.PYTHON
                return self.computed(owner, gives=Yield.PYTHON if is_python else Yield.STRUCTURE)
            case Variable() if name == "name":
                self.visit.actions[node] = ReadsName()
                known = owner.path.known
                return Unknown() if known is None else Constant(f"{known}:0")
            case Variable() if name == "initializer":
                return Initializer([owner])
            case Variable() if name in ("shape", "dtype"):
                return self._variable_member(owner, node)
            case Variable() | Optimizer() | Average() if not is_called:
                return self.refuse(node, f"`.{name}` has no plain counterpart")
            case Cell() if name in ("state_size", "output_size"):
                return Unknown()
            case Cell() if name != "zero_state":
                return self.refuse(node, f"a cell's `{name}` has no plain counterpart")
            case Eager() if not is_called:
                return Unknown()
            case Scope() if name == "name":
                return Scope(owner.path, is_name=True)
            case Scope() if not is_called:
                return Erased()
            case Session() if name in ("graph", "graph_def"):
                return self.graph
            case Erased() if type(owner) is Erased:
                return owner
        return None

    def _variable_member(self, variable: Variable, node: ast.Attribute) -> Value:
        """A Keras variable has a string for its dtype."""
        if variable.is_keras and node.attr == "dtype":
            self.visit.actions.setdefault(node, Replaced("{tf}.as_dtype({0}.dtype)", (node.value,)))
        return Unknown()

    def _shape(self, tensor: Tensor, node: ast.expr, place: ast.expr) -> Value:
        symbol = tensor.symbol
        if symbol and symbol.placeholder and symbol.placeholder.shape and symbol.gives is Yield.ARRAY and not self.frame.is_opaque:
            self.visit.actions.setdefault(node, ReadsShape(symbol))
            return Unknown()
        if symbol and symbol.call and symbol.call.kind is Kind.NETWORK and symbol.call is self.visit.call and not self.loops:
            symbol.call.shapes_read.add(symbol.name)
            self.visit.actions.setdefault(node, ReadsShape(symbol))
            return Unknown()
        self.touch(tensor)
        return self.computed(tensor, gives=Yield.PYTHON)

    def call_graph_method(self, method: Member, given: Arguments[Value]) -> Value | None:
        owner, name, node = method.receiver, method.name, given.node
        place = node.func.value if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else None
        match owner:
            case Session():
                return self._session_method(owner, name, given)
            case Tensor() | Variable() | Eager() | Initializer() if name in ("eval", "run") and place:
                assert isinstance(node, ast.Call)
                found = self.bound(("feed_dict", "session") if not isinstance(owner, Variable) else ("session",), given)
                session = found["session"] if isinstance(found["session"], Session) else self.default_session()
                return self.ran(session, node, place, owner, found.nodes.get("feed_dict"))
            case Tensor() if name == "get_shape" and place:
                assert isinstance(node, ast.Call)
                return self._shape(owner, node, place)
            case Variable() if place:
                return self._variable_method(owner, name, place, given)
            case Eager() if name in (Role.INITIALIZER.name, Role.REGULARIZER.name):
                return self.computed(*given.all, draws=name == Role.INITIALIZER.name)
            case Eager() if name in ("get_shape", "as_list"):
                return Unknown()
            case Tensor() | Eager():
                is_python = getattr(owner, "gives", None) is Yield.PYTHON
                gives = Yield.PYTHON if is_python else Yield.STRUCTURE if name in ("items", "values", "keys") else Yield.ARRAY
                return self.computed(owner, *given.all, gives=gives, draws=name == "sample")
            case Cell() if name == "zero_state":
                return self.zero_state(owner, given)
            case Optimizer():
                return self.optimizer_method(owner, name, given)
            case Average():
                return self.average_method(owner, name, given)
            case Saver():
                return self.saver_method(name, given)
            case Writer():
                return self.writer_method(name, given)
            case Graph() if name == "as_default":
                return owner
            case Scope() | Graph() if name in ("reuse_variables", "finalize"):
                return self._vanishes(given)
            case Erased():
                return self.refuse(node, f"`.{name}()` belongs to a graph")
        return None

    def _session_method(self, session: Session, name: str, given: Arguments[Value]) -> Value:
        if name == "run":
            return self.run(session, given.node)
        if name == "as_default":
            return session
        if name == "__enter__":
            self.sessions.append(session)
        if name in ("close", "__enter__", "__exit__"):
            return self._vanishes(given)
        return self.refuse(given.node, f"a session's `{name}` has no plain counterpart")

    def _variable_method(self, variable: Variable, name: str, place: ast.expr, given: Arguments[Value]) -> Value:
        node = given.node
        if name == "get_shape":
            self.visit.actions.setdefault(node, Replaced("{0}.shape", (place,)))
            return Unknown()
        if name in ("initialized_value", "read_value", "value"):
            self.visit.actions.setdefault(node, Replaced("{tf}.identity({0})", (place,)))
            return self.computed(variable)
        if name not in ("assign", "assign_add", "assign_sub", "load"):
            return self.refuse(node, f"a variable's `{name}` has no plain counterpart")
        parameter = "value" if name in ("assign", "load") else "delta"
        found = self.bound((parameter, "session"), given, f"{parameter} session name use_locking")
        self.visit.actions.setdefault(node, Assigns("assign" if name == "load" else name, (place, found.nodes[parameter])))
        if name != "load":
            return self.assigned(variable, found[parameter])
        session = found["session"] if isinstance(found["session"], Session) else self.default_session()
        self.change(session, [variable])
        self.visit.does |= Does.RUNS
        return NONE
