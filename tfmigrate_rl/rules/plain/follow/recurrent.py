"""Recurrent cells, their states, and the loops that run them."""

import ast

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.evaluation.containers import Items
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.analysis.tf_api.forms import Layer as LayerForm
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.rules.plain.actions import MakesCell, Renamed
from tfmigrate_rl.rules.plain.follow.running import Running
from tfmigrate_rl.rules.plain.follow.signatures import Bound
from tfmigrate_rl.rules.plain.follow.strings import as_text
from tfmigrate_rl.rules.plain.graph import Cell, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.values import NONE, Constant, Text, Value, any_holds, tuple_of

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
            return self.unsupported(known, given)
        found = self.bound(known.parameters, given, _OF_A_CELL)
        if "trainable" in found.nodes:
            self.refuse(found.node, "a recurrent cell is frozen")
        if _may_be_flat(found) and not _has_flat_state(found):
            self.refuse(found.node, "it cannot be told whether a cell's state is a tuple")
        name = as_text(found["name"]) if found.has("name") else Text.of(form.default_name)
        has_pairs = form.class_name.endswith(("LSTMCell", "NASCell")) and not _has_flat_state(found)
        cell = Cell(form.target, name, form.weights, has_pairs=has_pairs)
        kept = {key: node for key, node in found.nodes.items() if key in _OF_A_CELL.split()}
        return self._made(cell, found.node, kept, given)

    def wrap_cells(self, known: Entry, given: Arguments[Value]) -> Value:
        target, parameters = _WRAPPERS[known.name.rpartition(".")[2]]
        found = self.bound(parameters, given, " ".join(parameters))
        is_stack = "cells" in parameters
        parts = self.items_of(found["cells"]) if is_stack else Items([found["cell"]])
        cells = [each for each in parts.items if isinstance(each, Cell)]
        if not parts.exact or len({*cells}) < len(parts.items) or _may_be_flat(found):
            return self.refuse(found.node, "it cannot be told which cells are stacked")
        cell = Cell(target, Text.of("multi_rnn_cell" if is_stack else ""), inner=cells)
        cell.has_pairs = is_stack or cells[0].has_pairs
        return self._made(cell, found.node, found.nodes, given)

    def _made(
        self, cell: Cell, node: ast.Call, arguments: dict[str, ast.expr], given: Arguments[Value]
    ) -> Value:
        if any_holds(given.all, Tensor):
            return self.refuse(node, "a setting of a recurrent cell comes from the graph")
        self.note(node, MakesCell(cell, arguments))
        self.visit.does |= Does.CREATES | Does.CALLS_OUT
        return cell

    def cell_state(self, known: Entry, given: Arguments[Value]) -> Value:
        self.note(given.node, Renamed(known.target))
        return self.computed(*given.all, gives=Yield.STRUCTURE)

    def zero_state(self, cell: Cell, given: Arguments[Value]) -> Value:
        found = self.bound(("batch_size", "dtype"), given)
        if not any_holds([found["batch_size"]], Tensor):
            self.visit.batch_size = found.nodes.get("batch_size")
        return self.state_of(cell, *given.all)

    def state_of(self, cell: Cell, *inputs: Value) -> Value:
        """A run may feed it, so even a constant one belongs to the graph."""
        state = self.in_graph(*inputs, gives=Yield.STRUCTURE if cell.has_pairs else Yield.ARRAY)
        if isinstance(state, Tensor):
            state.dtype = "float32"
        return state

    def run_cell(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, _OF_A_LOOP)
        cell = found["cell"]
        if not isinstance(cell, Cell) or known.name.endswith("bidirectional_dynamic_rnn"):
            return self.refuse(found.node, f"`tf.{known.name}` has no plain counterpart here")
        kept = {*_OF_A_LOOP.split()} - {"scope"}
        dropped = tuple(node for name, node in found.nodes.items() if name not in kept)
        self.note(found.node, Renamed(known.target, dropped))
        scope = as_text(found["scope"]) if found.has("scope") else Text.of("rnn")
        outputs, state = self._step_of(cell, self.scope.path.below(scope), given)
        if isinstance(outputs, Tensor) and known.name.endswith("static_rnn"):
            outputs.gives = Yield.STRUCTURE
        return tuple_of([outputs, state])

    def call_cell(self, cell: Cell, given: Arguments[Value]) -> Value:
        if len(given.all) != 2:
            return self.refuse(given.node, "a cell is called with a scope")
        return tuple_of(self._step_of(cell, self.scope.path, given))

    def _step_of(self, cell: Cell, scope: Text, given: Arguments[Value]) -> tuple[Value, Value]:
        weights = cell.variables or self._weights_of(cell, scope, cell)
        inputs = [*(each for each in given.all if each is not cell), *weights]
        return self.computed(*inputs, draws=_has_dropout(cell)), self.state_of(cell, *inputs)

    def _weights_of(self, cell: Cell, scope: Text, outermost: Cell) -> list[Variable]:
        path = scope.below(cell.name) if cell.name.parts else scope
        cell.initializer = self.scope.initializer
        for index, inner in enumerate(cell.inner):
            below = path.below(f"cell_{index}") if cell.name.parts else path
            cell.variables += self._weights_of(inner, below, outermost)
        cell.variables += [self._weight(path.below(name), outermost) for name in cell.weights]
        return cell.variables

    def _weight(self, path: Text, outermost: Cell) -> Variable:
        if old := self.existing(path, self.scope.reuse):
            self.visit.finds.append(old)
            if not self.frame.part:
                self.refuse(self.visit.node, "two cells share their weights by name")
            return old
        does = self.visit.does
        variable = self.add_variable(path, NONE)
        self.visit.does = does  # the cell makes it, not the statement that runs the cell
        variable.cell, self.visit.unbuilt = outermost, True
        return variable


def _may_be_flat(found: Bound) -> bool:
    return found["state_is_tuple"] not in (NONE, Constant(True))


def _has_flat_state(found: Bound) -> bool:
    return found["state_is_tuple"] == Constant(False)


def _has_dropout(cell: Cell) -> bool:
    return "Dropout" in cell.target or any(map(_has_dropout, cell.inner))
