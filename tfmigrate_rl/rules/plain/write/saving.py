"""The expressions for checkpoints, which keep TF1's names, and for summaries."""

import ast
import contextlib
import functools
from collections import defaultdict
from contextlib import AbstractContextManager

from tfmigrate_rl.rules.plain.actions import MakesSaver, Summarizes
from tfmigrate_rl.rules.plain.graph import Layer, Optimizer, Piece, Variable
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.trace import Slot, Trace, Visit, with_callers
from tfmigrate_rl.rules.plain.values import Instance, Sequence, Text
from tfmigrate_rl.rules.plain.write import blocks, text
from tfmigrate_rl.rules.plain.write.holdings import Holdings, makers_of
from tfmigrate_rl.rules.plain.write.names import identifier
from tfmigrate_rl.rules.plain.write.restarts import Restarting
from tfmigrate_rl.rules.plain.write.routes import Place, is_object
from tfmigrate_rl.rules.plain.write.surroundings import name_of
from tfmigrate_rl.rules.plain.write.weights import may_be_missing

_SAVER_OPTIONS = {"max_to_keep", "keep_checkpoint_every_n_hours"}


class Saving(Restarting):
    def summary(self, visit: Visit, action: Summarizes, place: Place) -> str:
        function = self.step.support(self.home(place), f"{action.kind}_event")
        tag = self._spelled_name(action.tag, visit, place)
        return text.call(function, tag, self.render(visit, action.value, place))

    def saver(self, visit: Visit, action: MakesSaver, place: Place) -> str:
        given = action.arguments
        options = self.render_arguments(visit, given, place, given.keys() - _SAVER_OPTIONS)
        if action.variables is None:
            names = self.render(visit, given["var_list"], place)
        else:
            names = self._by_saved_name(place, action.variables)
        states = [self._state_of(x, place) for x in action.optimizers if x.needs_own_rules]
        if states:
            options = {"optimizers": f"[{', '.join(dict.fromkeys(states))}]", **options}
        return text.call(self.step.support(visit.module, "NamedCheckpoint"), names, options=options)

    def _by_saved_name(self, place: Place, variables: list[Variable]) -> str:
        entries = []
        while variables:
            first, count = variables[0], 1
            if found := self._of_objects(place, variables):
                entry, count = found
            elif may_be_missing(first, place):
                either, count = self.under_test(place, variables, self._by_saved_name)
                entry = either[1:-1] if either.startswith("{") else f"**{either}"
            elif first.layer and _is_saved_whole(first.layer, variables):
                name = self._spelled_name(first.layer.scope.path, first.made_by, place)
                entry, count = (
                    f"{name}: {self.layer(place, first.layer)}",
                    len(first.layer.variables),
                )
            else:
                name = self._spelled_name(first.path, first.made_by, place)
                entry = f"{name}: {self.variable(place, first)}"
            entries.append(entry)
            variables = variables[count:]
        return f"{{{', '.join(entries)}}}"

    # Objects that list their own

    def _of_objects(self, place: Place, variables: list[Variable]) -> tuple[str, int] | None:
        """The entry for the objects whose variables start the list, and the number of those."""
        makers = makers_of(variables[0])
        if not makers or not all(x in place.guards for x in self.holdings.guards_of(makers[0])):
            return None
        return self._of_listed_objects(place, variables) or self._of_one_object(place, variables)

    @functools.cached_property
    def _lists_of_objects(self) -> dict[Instance, tuple[Slot, list[Instance]]]:
        """For each object in a list that gets all that some place makes, the list."""
        found: dict[Instance, tuple[Slot, list[Instance]]] = {}
        for trace in self.traces:
            slots = [x for each in trace.calls for x in each.slots.values()]
            slots += [x for each in trace.instances for x in each.attributes.values()]
            for slot in slots:
                if members := _members(trace, slot, self.holdings):
                    found |= {x: (slot, members) for x in members if x not in found}
        return found

    def _list_around(self, variable: Variable, place: Place) -> tuple[str, list[Instance]] | None:
        """The text of a list that holds the variable's maker, unless this place is inside that."""
        inside = {each.call.owner for each in with_callers(place.visit)}
        for instance in makers_of(variable):
            if instance in self._lists_of_objects and instance not in inside:
                slot, members = self._lists_of_objects[instance]
                if spelled := self._through(place, slot) or self._local_list(place, slot):
                    return spelled, members
        return None

    def _local_list(self, place: Place, slot: Slot) -> str | None:
        return slot.name if slot.home is place.visit.call and place.owner is None else None

    def _of_listed_objects(self, place: Place, variables: list[Variable]) -> tuple[str, int] | None:
        if not (found := self._list_around(variables[0], place)):
            return None
        source, members = found
        own = [x for each in members for x in self.holdings.variables[each]]
        if own != variables[: len(own)]:
            return None
        item, texts = identifier(name_of(members[0].cls.node)), set()
        for member in members:
            with self.naming(item, member):
                texts.add(self._named_weights(place, self.holdings.innermost(member)))
        if len(texts) > 1 or item in ("name", "weight", source.partition(".")[0]):
            return None
        loops = f"for {item} in {source} for name, weight in {texts.pop()}.items()"
        return f"**{{name: weight {loops}}}", len(own)

    def _of_one_object(self, place: Place, variables: list[Variable]) -> tuple[str, int] | None:
        """One that is like those in a list, or whose settings decide which variables it has."""
        classes = {self.holdings.innermost(each).cls for each in self._lists_of_objects}
        for instance in map(self.holdings.innermost, makers_of(variables[0])):
            own, sure = self.holdings.variables[instance], self.holdings.guards_of(instance)
            is_due = instance.cls in classes or any(x.made_by.guards != sure for x in own)
            is_due &= self.holdings.is_uniform(instance) and all(x in place.guards for x in sure)
            if (
                is_due
                and instance is not (place.owner or place.visit.call.owner)
                and own == variables[: len(own)]
            ):
                return f"**{self._named_weights(place, instance)}", len(own)
        return None

    def _named_weights(self, place: Place, instance: Instance) -> str:
        spell = functools.partial(self._by_saved_name, variables=self.holdings.variables[instance])
        name = self.new_property(instance, "weights_by_tf1_name", spell)
        assert name
        return self.member(place, instance, name)

    # Names

    def _state_of(self, optimizer: Optimizer, place: Place) -> str:
        """TF1 put an optimizer's state under the scopes that were open where it was first used."""
        seen, firsts = set[Variable](), list[tuple[Visit, Text, Text]]()
        for (user, trained), scopes in zip(optimizer.uses, optimizer.scopes, strict=True):
            if not firsts or not trained or not trained <= seen:
                firsts.append((user, *scopes))
            seen |= trained
        if len({scope for _, scope, _ in firsts}) > 1:
            raise place.visit.refuse("one optimizer keeps its state under several scopes")
        user, *paths = firsts[0]
        spelled = self.optimizer(place, optimizer)
        if not any(each.parts for each in paths):
            return spelled
        with self._as_first_of_list(user, place):
            names = dict.fromkeys(self._spelled_name(each, user, place) for each in paths)
        return f"({spelled}, {', '.join(names)})"

    def _as_first_of_list(self, user: Visit, place: Place) -> AbstractContextManager[None]:
        for each in with_callers(user):
            own = self.holdings.variables.get(each.call.receiver) if each.call.receiver else None
            found = self._list_around(own[0], place) if own else None
            if found and found[1][0] is each.call.receiver:
                return self.naming(f"{found[0]}[0]", found[1][0])
        return contextlib.nullcontext()

    @functools.cached_property
    def _pieces(self) -> dict[Text, list[Piece]]:
        """The names of scopes that have to be computed: they are unknown, or differ by object."""
        pieces = [each for trace in self.traces for each in trace.pieces]
        labels: dict[ast.AST, set[object]] = defaultdict(set)
        for each in pieces:
            labels[each.node].add(each.path.parts[each.start :])
        found = defaultdict(list)
        for each in pieces:
            differs = (
                len(labels[each.node]) > 1
                and each.visit.call.kind is not Kind.NETWORK
                and is_object(each.visit.call.owner)
            )
            if differs or Text(each.path.parts[each.start :]).known is None:
                found[each.path].append(each)
        return found

    def _spelled_name(self, path: Text, maker: Visit, place: Place) -> str:
        """The expression for the TF1 name of something that `maker` made."""
        if path.known is not None and place.owner is None:
            return self.quoted(place.visit, path.known)
        frames, parts = {each.call for each in with_callers(maker)}, list[object](path.parts)
        ends = (at for at in range(len(parts), 0, -1) if parts[at : at + 1] in ([], ["/"]))
        for end in [*ends]:
            pieces = self._pieces.get(Text(path.parts[:end]), [])
            if piece := next((x for x in pieces if x.visit.call in frames), None):
                value = blocks.flat(self.again(piece.visit, piece.node, place))
                parts[piece.start : end] = [ast.parse(value, mode="eval").body]
        values: list[ast.expr] = []
        for each in parts:
            if not isinstance(each, str | ast.expr):
                raise place.visit.refuse("the name of a saved variable or a summary is computed")
            values.append(
                ast.Constant(each) if isinstance(each, str) else ast.FormattedValue(each, -1)
            )
        match parts:
            case [ast.expr() as only]:
                return ast.unparse(only)
        if all(isinstance(each, str) for each in parts):
            return self.quoted(place.visit, str(path.known))
        return ast.unparse(ast.JoinedStr(values))


def _members(trace: Trace, slot: Slot, holdings: Holdings) -> list[Instance]:
    """Those of a list of objects with variables, if each was added whenever it was made."""
    items = slot.value.items if isinstance(slot.value, Sequence) else []
    members = [x for x in items if isinstance(x, Instance) and x in holdings.variables]
    if not members or len(members) < len(items):
        return []
    changes = (visit for visit, whole, _ in trace.mutations if whole is slot.value)
    guards = {holdings.guards_of(each) for each in members}
    are_appends = (x.guards in guards and ".append(" in ast.unparse(x.node) for x in changes)
    return members if all(are_appends) else []


def _is_saved_whole(layer: Layer, saved: list[Variable]) -> bool:
    """Whether its weights start the list, under the names of the attributes that hold them."""
    are_named = all(x.path == layer.scope.path.below(x.role) for x in layer.variables)
    return (
        not layer.is_repeated
        and are_named
        and {*saved[: len(layer.variables)]} == {*layer.variables}
    )
