"""The expressions that list weights, by whole networks and layers where they can."""

import ast
import dataclasses
import functools
import itertools
import re
from collections.abc import Callable, Iterator

from tfmigrate_rl.rules.plain.actions import FindsVariables, UsesLayers
from tfmigrate_rl.rules.plain.graph import Cell, Layer, Part, Variable
from tfmigrate_rl.rules.plain.trace import Guard, Visit, with_callers
from tfmigrate_rl.rules.plain.values import Instance
from tfmigrate_rl.rules.plain.write import blocks, text
from tfmigrate_rl.rules.plain.write.edits import Function, position
from tfmigrate_rl.rules.plain.write.holdings import Holdings, makers_of
from tfmigrate_rl.rules.plain.write.names import identifier
from tfmigrate_rl.rules.plain.write.routes import Place, module_of, same_owner
from tfmigrate_rl.rules.plain.write.surroundings import all_visits
from tfmigrate_rl.rules.plain.write.variables import Variables

_Group = Part | Layer | Cell
_MOST_SPELLED = 3
_SHARED_COLLECTION = (
    "This collection also holds the variables of the objects that were made earlier. "
    "If that was not meant, use this object's own."
)
_EMPTY = "No variable has a name that starts with this scope, so the list was always empty."


class Weights(Variables):
    def listing(self, place: Place, action: FindsVariables, node: ast.AST) -> str:
        if not action.is_list:
            return self.variable(place, action.variables[0])
        if not action.variables:
            self.edits.notes[node] = place.visit.module, _EMPTY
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
        items, member = [], "trainable_weights" if trainable_only else "weights"
        while variables:
            item, count = self._of_object(place, variables, member) or self._first_item(
                place, variables, member
            )
            items.append(item)
            variables = variables[count:]
        return _joined(items, member)

    def under_test(
        self, place: Place, variables: list[Variable], spell: Callable[[Place, list[Variable]], str]
    ) -> tuple[str, int]:
        """A conditional expression for those at the start that one `if` makes, and their number."""
        test = next(x for x in variables[0].made_by.guards if x not in place.guards).test
        sides = Guard(test, True), Guard(test, False)
        run = [*itertools.takewhile(lambda x: any(y in x.made_by.guards for y in sides), variables)]
        one, other = (
            spell(
                dataclasses.replace(place, assumed=(*place.guards, side)),
                [each for each in run if side in each.made_by.guards],
            )
            for side in sides
        )
        if one == other:
            return one, len(run)
        if not isinstance(test.node, ast.If):
            raise place.visit.refuse("which variables there are depends on a branch in a loop")
        return f"({one} if {self.again(test, test.node.test, place)} else {other})", len(run)

    def again(self, visit: Visit, node: ast.expr, place: Place) -> str:
        """An expression of an earlier statement, with the value that it had there."""
        if place.owner is None and place.visit.call is visit.call:
            names = (x for x in ast.walk(node) if isinstance(x, ast.Name | ast.Attribute))
            is_stable = all(self.stability.is_stable(visit, each) for each in names)
            if not is_stable or not visit.calls_out.isdisjoint(ast.walk(node)):
                return self.computed_once(visit, node, place, "setting")
        spelled = blocks.flat(self.render(visit, node, place))
        return f"({spelled})" if isinstance(node, ast.IfExp | ast.Lambda) else spelled

    def use_layers(self, action: UsesLayers, place: Place) -> str:
        if any(each.is_repeated for each in action.layers):
            raise place.visit.refuse("the layers that a loop makes are needed one by one")
        makers = (x.variables[0] for x in action.layers)
        if any(may_be_missing(each, place) for each in (*makers, *action.variables)):
            raise place.visit.refuse("which layers have penalties or updates depends on a setting")
        uses = [f"{self.layer(place, each)}.{action.member}" for each in action.layers]
        if action.member != "losses":
            place.prelude += uses
            return "None"
        terms = [
            (x.variables[0].made_by.number, f"*{y}")
            for x, y in zip(action.layers, uses, strict=True)
        ]
        for each in action.variables:
            assert each.penalty
            penalty = text.operand(self.again(each.made_by, each.penalty, place))
            terms.append((each.made_by.number, f"{penalty}({self.variable(place, each)})"))
        listed = _joined([term for _, term in sorted(terms, key=lambda pair: pair[0])], "losses")
        tf = self.step.tf(self.home(place))
        if not action.adds_up:
            return listed
        return f"{tf}.add_n({listed})" if terms else f"{tf}.constant(0.0)"

    def _of_object(
        self, place: Place, variables: list[Variable], member: str
    ) -> tuple[str, int] | None:
        """An object of the program's whose weights start the list gets a property for them."""
        for instance in map(self.holdings.innermost, makers_of(variables[0])):
            own = _listed(self.holdings.variables[instance], member)
            if own == variables[: len(own)] and self._deserves_list(instance, own, place, member):
                spell = functools.partial(
                    self.weight_list, variables=own, trainable_only=member != "weights"
                )
                if name := self.new_property(instance, member, spell):
                    return f"*{self.member(place, instance, name)}", len(own)
        return None

    def _deserves_list(
        self, instance: Instance, own: list[Variable], place: Place, member: str
    ) -> bool:
        holders = {id(next(self._groups(place, x), x)) for x in own}
        if not all(each in place.guards for each in self.holdings.guards_of(instance)):
            return False
        is_inside = (place.owner or place.visit.call.owner) is instance
        is_inside &= (instance.cls.node, member) not in self.known.listing
        return len(holders) > (_MOST_SPELLED if is_inside else 1) and self.holdings.is_uniform(
            instance
        )

    def new_property(self, owner: Instance, wish: str, spell: Callable[[Place], str]) -> str | None:
        """Its name, or None from within its own body."""
        key = id(owner), wish
        if key in self._open_properties:
            return None
        name = self.name(owner, ("function", wish), [wish, f"all_{wish}"])
        self.demands.listing.add((owner.cls.node, wish))
        if key not in self.edits.functions:
            anchor = self.holdings.last_maker(owner)
            self._open_properties.add(key)
            try:
                value = spell(Place(anchor, owner, assumed=self.holdings.guards_of(owner)))
            finally:
                self._open_properties.remove(key)
            lines = [
                f"def {name}(self):",
                f"{self.step.editor(module_of(owner)).unit}return {value}",
            ]
            self.edits.functions[key] = Function(owner, name, anchor, lines, is_property=True)
        return name

    @functools.cached_property
    def _open_properties(self) -> set[object]:
        return set()

    @functools.cached_property
    def holdings(self) -> Holdings:
        return Holdings(self.traces)

    def _first_item(self, place: Place, variables: list[Variable], member: str) -> tuple[str, int]:
        """The item that stands for most of the start of the list, and for how many."""
        first, trainable_only = variables[0], member != "weights"
        for group in self._groups(place, first):
            own = _listed([x for each in self._repeats_of(group) for x in each.variables], member)
            if own and own == variables[: len(own)]:
                return self._starred(place, group, member), len(own)
        if may_be_missing(first, place):
            either, count = self.under_test(
                place, variables, lambda x, y: self.weight_list(x, y, trainable_only=trainable_only)
            )
            return f"*{either}", count
        if trainable_only and first.is_trainable is None:
            raise place.visit.refuse("which variables are listed depends on a setting")
        return self.variable(place, first), 1

    def _groups(self, place: Place, variable: Variable) -> Iterator[_Group]:
        """What holds the variable and can list its own weights here, largest first."""
        for visit in reversed(with_callers(variable.made_by)):
            part = visit.call.part
            if part and _lists_its_weights(part, place) and not self._lists_others(part):
                yield part
        if variable.cell:
            yield variable.cell
        if variable.layer and (variable.layer.is_repeated or not may_be_missing(variable, place)):
            yield variable.layer

    def _lists_others(self, part: Part) -> bool:
        makers = (x for each in part.variables for x in with_callers(each.made_by))
        inside = (x.call.node for x in makers if x.number > part.made_by.number)
        return bool(self.known.aliasing) and not self.known.aliasing.isdisjoint(inside)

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


def _listed(variables: list[Variable], member: str) -> list[Variable]:
    return [x for x in variables if member == "weights" or x.is_trainable is not False]


def _joined(items: list[str], member: str) -> str:
    holders = [re.fullmatch(rf"\*([\w.]+)\.{member}", each) for each in items]
    if len(items) > _MOST_SPELLED and all(holders):
        layers = ", ".join(each[1] for each in holders if each)
        item = "loss" if member == "losses" else "w"
        return f"[{item} for layer in ({layers}) for {item} in layer.{member}]"
    if len(items) == 1 and items[0].startswith("*") and not items[0].startswith("*("):
        return items[0][1:]
    return f"[{', '.join(items)}]"


def may_be_missing(variable: Variable, place: Place) -> bool:
    return variable.is_optional and not place.is_sure_of(variable.made_by)


def _lists_its_weights(part: Part, place: Place) -> bool:
    if any(same_owner(each.call.owner) is part.call for each in with_callers(place.visit)):
        return False  # it is still being built
    if not part.is_repeated and not place.is_sure_of(part.made_by):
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
