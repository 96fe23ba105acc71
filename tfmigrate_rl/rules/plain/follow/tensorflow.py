"""Send each call of TensorFlow to what knows its meaning, and enter its `with` blocks."""

import ast
import contextlib
import functools
from collections.abc import Callable, Iterator

from tfmigrate_rl.analysis.arguments import Arguments, argument
from tfmigrate_rl.analysis.tf_api import Effect, Entry, Role, entry_of
from tfmigrate_rl.rules.plain.actions import Renamed, Replaced
from tfmigrate_rl.rules.plain.follow.members import Members
from tfmigrate_rl.rules.plain.follow.tensors import tensors_in, variables_in
from tfmigrate_rl.rules.plain.follow.variables import Opening
from tfmigrate_rl.rules.plain.graph import (
    Eager,
    Erased,
    Graph,
    Initializer,
    Scope,
    Session,
    Tensor,
    Variable,
)
from tfmigrate_rl.rules.plain.reading import symbols_in
from tfmigrate_rl.rules.plain.trace import Visit
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Library,
    Member,
    Sequence,
    Text,
    Unknown,
    Value,
    any_holds,
    holds,
    leaves,
)

_Handler = Callable[[Entry, Arguments[Value]], Value]


class Dependencies(Erased):
    def __init__(self, value: Value) -> None:
        self.value = value


class TensorFlow(Members):
    def starts_variable(self, callee: Value) -> bool:
        known = entry_of(callee.dotted) if isinstance(callee, Library) else None
        return known is not None and known.role in (Role.VARIABLE, Role.NAMED_VARIABLE)

    def growth(self) -> object:
        steps = sum(each.is_step for each in self.trace.visits[self.visit.number :])
        return steps, self.graph, len(self.graph.variables), self.initializations

    def call_tensorflow(self, known: Entry, given: Arguments[Value]) -> Value:
        name = known.name
        if name == "get_variable_scope":
            return self.scope
        if name == "add_to_collection":
            return self.add_to_collection(given)
        if known.role is Role.SWITCH and known.form:
            return self.vanishes(given.node)
        if name == "train.global_step" and len(given.args) == 2:
            assert isinstance(given.node, ast.Call)
            self.note(given.node, Replaced("int({0})", (given.node.args[1],)))
            return Unknown()
        if known.role is not Role.OPTIMIZER:
            self.require_no_stand_ins(*given.all)
        handler = self._handlers.get(known.role)
        hides_variables = name.startswith("support.") and Effect.CREATES_VARIABLES in known.effects
        if handler is None or hides_variables or name.startswith("keras.backend"):
            return self.unsupported(known, given)
        return handler(known, given)

    @functools.cached_property
    def _handlers(self) -> dict[Role, _Handler]:
        return {
            Role.OPERATION: self.operation,
            Role.CONSTANT: self.operation,
            Role.LOSS: self.operation,
            Role.GROUP: self.operation,
            Role.DISTRIBUTION: self.operation,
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
            Role.INITIALIZES_ALL: lambda *_: self._initializer_of("variables"),
            Role.INITIALIZES_SOME: self._initializer,
            Role.INITIALIZES_NOTHING: lambda known, _: self._initializer_of(
                "local_variables" if "local" in known.name else None
            ),
            Role.OPTIMIZER: self.make_optimizer,
            Role.SCHEDULE: self.schedule,
            Role.GLOBAL_STEP: self.global_step,
            Role.GRADIENTS: self.gradients,
            Role.MOVING_AVERAGE: self.make_average,
            Role.ASSIGNMENT: self.assignment,
            Role.SAVER: self.make_saver,
            Role.SUMMARY: self.summary,
            Role.ALL_SUMMARIES: self.merge_all,
            Role.SUMMARY_WRITER: self.make_writer,
            Role.SCOPE: self.opening,
            Role.VARIABLE: self.make_variable,
            Role.NAMED_VARIABLE: self.get_variable,
            Role.LAYER_FUNCTION: self.apply_layer,
            Role.LAYER_CLASS: self.make_cell,
            Role.CELL_WRAPPER: self.wrap_cells,
            Role.CELL_STATE: self.cell_state,
            Role.RNN_LOOP: self.run_cell,
            Role.COLLECTION: self.listing,
            Role.VARIABLE_LIST: self.listing,
            Role.TERM: self.collect,
            Role.TERM_LIST: self.collected,
            Role.PENALTY_LIST: self.listing,
            Role.PENALTY_SUM: self.listing,
        }

    def _initializer_of(self, collection: str | None) -> Value:
        return Initializer([x for x in self.graph.variables if collection in x.collections])

    def _initializer(self, known: Entry, given: Arguments[Value]) -> Value:
        listed = given.get(0, "var_list") or NONE
        if holds(listed, Unknown) or (isinstance(listed, Sequence) and listed.hides_slots):
            return self.refuse(given.node, "it cannot be told which variables are initialized")
        states = [
            x for each in leaves(listed) if isinstance(each, Initializer) for x in each.variables
        ]
        return Initializer([*variables_in(listed), *states])

    def _reset(self, known: Entry, given: Arguments[Value]) -> Value:
        self.graph, self.trace.resets_graph = Graph(), True
        return self.vanishes(given.node)

    def _host(self, known: Entry, given: Arguments[Value]) -> Value:
        if known.name == "name_scope":
            node = argument(given.node, "name", 0) if isinstance(given.node, ast.Call) else None
            return Opening(given.get(0, "name") or NONE, names_variables=False, node=node)
        if known.form and known.target.startswith("support."):
            self.note(given.node, Renamed(known.target))
        finds_main = known.role is Role.MAIN and not given.all
        if finds_main and (slot := self.frame_of("main").slots.get("main")):
            given = Arguments(given.node, [slot.value])
        return self.call_unseen(given, is_repeatable=known.name in ("as_dtype", "is_tensor"))

    def _setting(self, known: Entry, given: Arguments[Value]) -> Value:
        if any_holds(given.all, Tensor):
            return self.refuse(given.node, "an initializer or regularizer depends on the graph")
        return Member(Eager(varies=False), known.role.name)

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
            scopes = self.scope, self.name_scope
            if value is not graph:
                self.scope, self.name_scope = Scope(Text()), Text()
            self.graph, self.trace.resets_graph = value, True
            yield value
            self.graph, (self.scope, self.name_scope) = graph, scopes
        elif isinstance(value, Dependencies):
            self.dependencies = self._with_dependencies(item, value.value)
            awaited, listed = self.awaited, tensors_in(value.value)
            self.awaited = awaited.union(*(each.awaits for each in listed))
            if self.whole_statement is not self.visit and any(each.acts for each in listed):
                self.awaited |= self.inner_update()
            yield NONE
            self.dependencies, self.awaited = dependencies, awaited
        else:
            yield Unknown()

    def _with_dependencies(self, item: ast.withitem, value: Value) -> list[Visit]:
        if self.may_repeat:
            return self.dependencies
        if self.visit.is_step:
            return [*self.dependencies, self.visit]
        steps = [each.visit for each in symbols_in(value) if each.visit]
        # To wait for a variable is only to wait until it has been read.
        if len(steps) < sum(not isinstance(each, Variable) for each in leaves(value)):
            self.refuse(item.context_expr, "it cannot be told what a block waits for")
        return [*self.dependencies, *steps]
