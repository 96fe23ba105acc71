"""Recurrent cells, their states, and the loops that run them."""

import ast

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.analysis.tf_api.forms import Layer as LayerForm
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.rules.plain.follow.containers import as_text
from tfmigrate_rl.rules.plain.follow.running import Running
from tfmigrate_rl.rules.plain.graph import Cell, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.trace import Does, MakesCell, Renamed
from tfmigrate_rl.rules.plain.values import NONE, Constant, Sequence, Text, Value, holds

_OF_A_CELL = (
    "num_units forget_bias state_is_tuple activation cell_clip initializer kernel_initializer "
    "bias_initializer name"
)
_WRAPPERS = {
    "MultiRNNCell": ("support.StackedCells", ("cells", "state_is_tuple")),
    "ResidualWrapper": ("support.ResidualWrapper", ("cell",)),
    "DropoutWrapper": ("support.DropoutWrapper", ("cell", "input_keep_prob", "output_keep_prob")),
}
_OF_A_LOOP = "cell inputs sequence_length initial_state dtype time_major scope"


class Recurrent(Running):
    def make_cell(self, known: Entry, given: Arguments[Value]) -> Value:
        form = known.form
        if not isinstance(form, LayerForm) or form.style is not Style.CELL:
            return self.refuse(given.node, f"`tf.{known.name}` has no plain counterpart yet")
        found = self.bound(known.parameters, given, _OF_A_CELL)
        name = as_text(found["name"]) if found.has("name") else Text.of(form.default_name)
        cell = Cell(form.target, name, form.weights)
        cell.has_pairs = form.class_name == "LSTMCell" and found["state_is_tuple"] != Constant(False)
        kept = {k: v for k, v in found.nodes.items() if k in _OF_A_CELL.split()}
        return self._made(cell, found.node, kept, given)

    def wrap_cells(self, known: Entry, given: Arguments[Value]) -> Value:
        target, parameters = _WRAPPERS[known.name.rpartition(".")[2]]
        found = self.bound(parameters, given, " ".join(parameters))
        first = found[parameters[0]]
        parts = self.items_of(first) if parameters[0] == "cells" else self.items_of(Sequence([first]))
        cells = [each for each in parts.items if isinstance(each, Cell)]
        is_regular = parts.exact and len({*cells}) == len(parts.items)
        if not is_regular or found["state_is_tuple"] == Constant(False):
            return self.refuse(found.node, "it cannot be told which cells are stacked")
        is_stack = parameters[0] == "cells"
        cell = Cell(target, Text.of("multi_rnn_cell" * is_stack), inner=cells)
        cell.has_pairs = is_stack or cells[0].has_pairs
        return self._made(cell, found.node, found.nodes, given)

    def _made(self, cell: Cell, node: ast.Call, arguments: dict[str, ast.expr], given: Arguments[Value]) -> Value:
        if holds(Sequence(given.all), Tensor):
            return self.refuse(node, "a setting of a recurrent cell comes from the graph")
        self.visit.actions.setdefault(node, MakesCell(cell, arguments))
        self.visit.does |= Does.CREATES | Does.CALLS_OUT
        return cell

    def cell_state(self, known: Entry, given: Arguments[Value]) -> Value:
        self.visit.actions.setdefault(given.node, Renamed(known.target))
        return self.computed(*given.all, gives=Yield.STRUCTURE)

    def zero_state(self, cell: Cell, given: Arguments[Value]) -> Value:
        return self._state(cell, *given.all)

    def _state(self, cell: Cell, *inputs: Value) -> Value:
        """A run may feed it, so even a constant one belongs to the graph."""
        state = self.computed(*inputs, gives=Yield.NOTHING)
        if isinstance(state, Tensor):
            state.gives, state.dtype = Yield.STRUCTURE if cell.has_pairs else Yield.ARRAY, "float32"
        return state

    def run_cell(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, _OF_A_LOOP)
        cell = found["cell"]
        if not isinstance(cell, Cell) or known.name.endswith("bidirectional_dynamic_rnn"):
            return self.refuse(found.node, f"`tf.{known.name}` has no plain counterpart here")
        dropped = tuple(v for k, v in found.nodes.items() if k == "scope" or k not in _OF_A_LOOP.split())
        self.visit.actions.setdefault(found.node, Renamed(known.target, dropped))
        scope = as_text(found["scope"]) if found.has("scope") else Text.of("rnn")
        outputs, state = self._step_of(cell, self.scope.path.below(scope), given)
        if isinstance(outputs, Tensor) and known.name.endswith("static_rnn"):
            outputs.gives = Yield.STRUCTURE
        return Sequence([outputs, state], is_tuple=True)

    def call_cell(self, cell: Cell, given: Arguments[Value]) -> Value:
        if len(given.all) != 2:
            return self.refuse(given.node, "a cell is called with a scope")
        return Sequence([*self._step_of(cell, self.scope.path, given)], is_tuple=True)

    def _step_of(self, cell: Cell, scope: Text, given: Arguments[Value]) -> tuple[Value, Value]:
        weights = cell.variables or self._weights_of(cell, scope, cell)
        inputs = [each for each in given.all if each is not cell]
        draws = any("Dropout" in each.target for each in _with_inner(cell))
        return self.computed(*inputs, *weights, draws=draws), self._state(cell, *inputs, *weights)

    def _weights_of(self, cell: Cell, scope: Text, outermost: Cell) -> list[Variable]:
        path = scope.below(cell.name) if cell.name.parts else scope
        cell.initializer = self.scope.initializer
        for index, inner in enumerate(cell.inner):
            below = path.below(f"cell_{index}") if cell.name.parts else path
            cell.variables += self._weights_of(inner, below, outermost)
        for name in cell.weights:
            if old := self.graph.by_path.get(path.below(name)):
                self.visit.finds.append(old)
                if not self.frame.part:
                    self.refuse(self.visit.node, "two cells share their weights by name")
            else:
                does, old = self.visit.does, self.add_variable(path.below(name), NONE)
                old.cell, self.visit.unbuilt, self.visit.does = outermost, True, does
            cell.variables.append(old)
        return cell.variables


def _with_inner(cell: Cell) -> list[Cell]:
    return [cell, *(each for inner in cell.inner for each in _with_inner(inner))]
