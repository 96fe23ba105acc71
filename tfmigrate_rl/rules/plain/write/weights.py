"""The expressions that list weights, by whole networks and layers where they can."""

import ast
import functools
from collections.abc import Iterator

from tfmigrate_rl.rules.plain.actions import FindsVariables
from tfmigrate_rl.rules.plain.graph import Cell, Layer, Part, Variable
from tfmigrate_rl.rules.plain.write.edits import position
from tfmigrate_rl.rules.plain.write.names import identifier
from tfmigrate_rl.rules.plain.write.routes import Place, same_owner
from tfmigrate_rl.rules.plain.write.surroundings import all_visits, runs_whenever, with_callers
from tfmigrate_rl.rules.plain.write.variables import Variables

_Group = Part | Layer | Cell
_SHARED_COLLECTION = (
    "This collection also holds the variables of the objects that were made earlier. "
    "If that was not meant, use this object's own."
)


class Weights(Variables):
    def listing(self, place: Place, action: FindsVariables, node: ast.AST) -> str:
        if not action.is_list:
            return self.variable(place, action.variables[0])
        is_shared = node in self._growing_lists
        own = action.variables[len(action.earlier) :] if is_shared else action.variables
        spelled = self.weight_list(place, own, trainable_only=action.trainable_only)
        return self._growing(place, node, action, spelled) if is_shared else spelled

    @functools.cached_property
    def _growing_lists(self) -> set[ast.AST]:
        """The readers of a collection that find the variables of earlier objects in it too."""
        return {
            node
            for visit in all_visits(self.traces)
            for node, action in visit.actions.items()
            if isinstance(action, FindsVariables) and action.earlier
        }

    def _growing(self, place: Place, node: ast.AST, action: FindsVariables, own: str) -> str:
        visit, module = place.visit, place.visit.module
        if place.owner or any(trace.resets_graph for trace in self.traces):
            raise visit.refuse("a collection holds the variables of several objects", node)
        name = self.names.get(module.tree, node, [identifier(action.collection)])
        top = next(x for x in module.ancestors(node) if module.parent(x) is module.tree)
        assert isinstance(top, ast.stmt)
        start = f"{name} = []  # of every object made so far, as in TF1's collection"
        self.edits.add(module, top, node, f"{start}\n\n", (0, *position(node)))
        self.edits.add(module, visit.node, node, f"{name}.extend({own})", position(node))
        self.edits.notes[node] = module, _SHARED_COLLECTION
        return f"list({name})"

    def weight_list(self, place: Place, variables: list[Variable], *, trainable_only: bool) -> str:
        """A list of these, in this order."""
        items = []
        while variables:
            item, count = self._first_item(place, variables, trainable_only=trainable_only)
            items.append(item)
            variables = variables[count:]
        if len(items) == 1 and items[0].startswith("*") and not items[0].startswith("*("):
            return items[0][1:]
        return f"[{', '.join(items)}]"

    def _first_item(
        self, place: Place, variables: list[Variable], *, trainable_only: bool
    ) -> tuple[str, int]:
        """The item that stands for most of the start of the list, and for how many."""
        first = variables[0]
        for group in _groups(place, first):
            own = [x for each in self._repeats_of(group) for x in each.variables]
            if trainable_only:
                own = [x for x in own if x.is_trainable is not False]
            if own and own == variables[: len(own)]:
                member = "trainable_weights" if trainable_only else "weights"
                return self._starred(place, group, member), len(own)
        if may_be_missing(first, place) or (trainable_only and first.is_trainable is None):
            raise place.visit.refuse("which variables are listed depends on a setting")
        return self.variable(place, first), 1

    def _repeats_of(self, group: _Group) -> list[_Group]:
        """All that the same loop has made."""
        if isinstance(group, Cell) or not group.is_repeated:
            return [group]
        if isinstance(group, Layer):
            return [x for x in group.made_by.layers if x.node is group.node]
        parts = (call.part for trace in self.traces for call in trace.calls if call.part)
        return [x for x in parts if x.node is group.node and x.made_by is group.made_by]

    def _starred(self, place: Place, group: _Group, member: str) -> str:
        if isinstance(group, Cell):
            return f"*{self.cell_weights(place, group)}"
        holder = self.layer(place, group) if isinstance(group, Layer) else self.holder(place, group)
        if group.is_repeated:
            return f"*(w for layer in {holder} for w in layer.{member})"
        return f"*{holder}.{member}"


def may_be_missing(variable: Variable, place: Place) -> bool:
    return variable.is_optional and not runs_whenever(variable.made_by, place.visit)


def _groups(place: Place, variable: Variable) -> Iterator[_Group]:
    """What holds the variable and can list its own weights here, largest first."""
    for visit in reversed(with_callers(variable.made_by)):
        if visit.call.part and _lists_its_weights(visit.call.part, place):
            yield visit.call.part
    if variable.cell:
        yield variable.cell
    if variable.layer and (variable.layer.is_repeated or not may_be_missing(variable, place)):
        yield variable.layer


def _lists_its_weights(part: Part, place: Place) -> bool:
    if any(same_owner(each.call.owner) is part.call for each in with_callers(place.visit)):
        return False  # it is still being built
    if not part.is_repeated and not runs_whenever(part.made_by, place.visit):
        return False
    return all(each.is_keras for each in part.variables) and _is_in_keras_order(part)


def _is_in_keras_order(part: Part) -> bool:
    """A Keras layer lists its own trainable weights, its others, and then those of its layers."""
    own = [x for x in part.variables if x.part is part and not x.layer]
    rest = [x for x in part.variables if x not in own]
    inner = {x.part for x in rest if x.part and x.part is not part}
    # Two that a loop makes in turn end up in a list each.
    repeated = {_maker_in(part, x) for x in rest if x.is_repeated}
    return (
        sorted(own, key=lambda x: x.is_trainable is False) + rest == part.variables
        and len(repeated) < 2
        and all(map(_is_in_keras_order, inner))
    )


def _maker_in(part: Part, variable: Variable) -> ast.Call | None:
    maker = variable.layer if variable.part is part else variable.part
    return maker.node if maker else None
