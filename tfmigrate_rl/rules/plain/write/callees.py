"""The calls of the project's own functions, whose parameters come and go."""

import ast
import itertools
from abc import abstractmethod

from tfmigrate_rl.analysis.arguments import positional
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.plain.actions import FindsVariables
from tfmigrate_rl.rules.plain.graph import Erased, Graph, Session, Tensor
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.reading import is_erased
from tfmigrate_rl.rules.plain.stages import value_of
from tfmigrate_rl.rules.plain.trace import Call, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Constant, Text, holds, leaves
from tfmigrate_rl.rules.plain.write.edits import position
from tfmigrate_rl.rules.plain.write.routes import Place, Supply, is_object
from tfmigrate_rl.rules.plain.write.saving import Saving


class Callees(Saving):
    @abstractmethod
    def keeps_signature(self, function: ast.AST) -> bool: ...

    def gone_parameters(self, function: ast.AST) -> set[str]:
        """Those that only ever carried a session or a part of the graph."""
        calls = self.calls_of(function)
        if any(each.kind is not Kind.INLINE for each in calls):
            return set()
        names = {name for each in calls for name, x in each.arguments.items() if is_erased(x)}
        for name in names:
            values = (each.arguments[name] for each in calls)
            if not all(is_erased(x) or isinstance(x, Constant) for x in values):
                message = f"`{name}` is a part of the graph for some callers only"
                raise calls[0].visits[0].refuse(message, function)
        return names

    def project_call(self, visit: Visit, node: ast.Call, place: Place) -> str | None:
        callee = visit.callees[node][0]
        if callee.kind is Kind.PURE:
            return self._pure_call(visit, node, callee, place)
        lost = {frozenset(self.gone_parameters(each.node)) for each in visit.callees[node]}
        if len(lost) > 1:
            raise visit.refuse("it calls functions that lose different parameters", node)
        given = self.given(node, callee)
        gone, borrowed = given.keys() & lost.pop(), self.known.borrowed[callee.node]
        if not gone and not borrowed and not self.supplied_parameters(callee.node):
            return None
        if borrowed.keys() - given.keys():
            raise visit.refuse("a caller leaves out a parameter that has to carry an object", node)
        instead = {given[x]: "None" for x in gone} if self.keeps_signature(callee.node) else {}
        instead |= {given[x]: self.passed.get((callee, x), "None") for x in borrowed}
        dropped = tuple(given[x] for x in gone if given[x] not in instead)
        for name in gone:
            self.keep_session_makers(visit, given[name], place)
        call = self.editable(visit, node, place, dropped, instead)
        for old, new in borrowed.items():
            call.rename(old, new)
        self._pass_supplies(call, node, callee, place)
        return call.code(wrap=False)

    def has_work_left(self, visit: Visit, node: ast.Call) -> bool:
        """Whether a call of the project's must stay, although its value goes."""
        callee = visit.callees[node][0]
        return callee.kind is Kind.INLINE and callee.node not in self.known.emptied

    def keep_session_makers(self, visit: Visit, dropped: ast.AST, place: Place) -> None:
        """A function that made a session or its settings is still called for its other work."""
        value = visit.values.get(dropped)
        is_upkeep = type(value) in (Session, Graph, Erased)
        if not (is_upkeep and isinstance(dropped, ast.Call) and dropped in visit.callees):
            for each in ast.iter_child_nodes(dropped):
                self.keep_session_makers(visit, each, place)
            return
        if not self.has_work_left(visit, dropped):
            return
        if visit.is_step or not _always_evaluates(visit, dropped):
            raise visit.refuse("this call does more than make a session", dropped)
        line = self.project_call(visit, dropped, place) or self.below(visit, dropped, place)
        self.edits.add(visit.module, visit.node, dropped, line, position(dropped))

    def handed_in(self, visit: Visit, node: ast.AST, action: FindsVariables, place: Place) -> str:
        """A function that took a scope's name only to list its variables is given the list."""
        frame = visit.call
        target = visit.node.targets[0] if isinstance(visit.node, ast.Assign) else None
        if not isinstance(target, ast.Name) or value_of(visit.node) is not node or place.owner:
            return ""
        scope = _scope_parameter(visit, node)
        is_older = frame.caller and all(
            x.made_by.number < frame.caller.number for x in action.variables
        )
        is_only_binding = len(visit.module.bindings(target)) == 1
        if not (scope and is_older and is_only_binding and frame.site and not frame.part):
            return ""
        self.demands.supplied[frame][target.id] = Supply(action, scope)
        return target.id

    def supplied_parameters(self, function: ast.AST) -> dict[str, str]:
        """The new ones, each with the parameter that it replaces, or ""."""
        supplies = (self.known.supplied.get(call, {}) for call in self.calls_of(function))
        return {name: supply.replaces for each in supplies for name, supply in each.items()}

    def _pass_supplies(
        self, call: EditableCall, node: ast.Call, callee: Call, place: Place
    ) -> None:
        given = self.given(node, callee)
        for name, supply in self.known.supplied.get(callee, {}).items():
            if isinstance(supply.wanted, FindsVariables):
                value = self.listing(place, supply.wanted, node)
            else:
                owner, member = supply.wanted
                value = self.member(place, owner, member)
                value = value.removesuffix(f".{member}") if is_object(owner) else value
            if (old := given.get(supply.replaces)) in node.args:
                call[f"#{node.args.index(old)}"] = value
                continue
            if old:
                call.rename(supply.replaces, name)
            call[name] = value

    def given(self, node: ast.Call, callee: Call) -> dict[str, ast.expr]:
        """The call's arguments, by the callee's parameters."""
        assert isinstance(callee.node, ast.FunctionDef | ast.Lambda)
        names = [each.arg for each in positional(callee.node.args)][int(callee.is_bound) :]
        plain = [*itertools.takewhile(lambda x: not isinstance(x, ast.Starred), node.args)]
        if visit := callee.caller:
            if _unpacks_graph(visit, node, callee):
                message = "the arguments of a function that builds graph are unpacked"
                raise visit.refuse(message, node)
            if any(is_erased(visit.values[x]) for x in plain[len(names) :]):
                raise visit.refuse("a part of the graph is passed among `*args`", node)
        keywords = {each.arg: each.value for each in node.keywords if each.arg}
        return dict(zip(names, plain, strict=False)) | keywords

    def _pure_call(self, visit: Visit, node: ast.Call, callee: Call, place: Place) -> str | None:
        """It is now given the tensors that it used to find for itself."""
        extra = self.extra_inputs(callee)
        values = {x: visit.values.get(x) for x in (*node.args, *(y.value for y in node.keywords))}
        erased = [x for x, value in values.items() if is_erased(value) and not holds(value, Tensor)]
        if not extra and not erased and not self.supplied_parameters(callee.node):
            return None
        call = self.editable(visit, node, place, (), dict.fromkeys(erased, "None"))
        for symbol, name in extra.items():
            call[name] = self.symbol(visit, symbol, place)
        self._pass_supplies(call, node, callee, place)
        return call.code(wrap=False)

    def symbol(self, visit: Visit, symbol: Symbol, place: Place) -> str:
        if symbol not in place.symbols and not visit.call.is_opaque:
            raise visit.refuse(f"`{symbol.name}` is not at hand here")
        return place.symbols.get(symbol, symbol.name)

    def extra_inputs(self, frame: Call) -> dict[Symbol, str]:
        """The parameters that a network or pure function gains."""
        taken = set(frame.module.namespace_of(frame.node).bindings)
        found: dict[Symbol, str] = {}
        for symbol in frame.outside:
            base = (symbol.aliases or [symbol.name])[0].lstrip("_")
            name = next((x for x in (base, f"{base}_input") if x not in taken), None)
            if name is None:
                raise frame.visits[0].refuse(f"no name is left for `{base}` as a parameter")
            found[symbol] = name
            taken.add(name)
        return found


def _always_evaluates(visit: Visit, node: ast.AST) -> bool:
    """Whether the statement does so once, and before any test of its own."""
    between = itertools.takewhile(lambda x: x is not visit.node, visit.module.ancestors(node))
    is_simple = isinstance(visit.node, ast.Assign | ast.Expr | ast.Return | ast.With)
    passes_on = ast.Call | ast.keyword | ast.Attribute | ast.withitem | ast.Tuple
    return is_simple and all(isinstance(each, passes_on) for each in between)


def _scope_parameter(visit: Visit, listing: ast.AST) -> str:
    """The parameter that the listing reads, if it holds a string and nothing else reads it."""
    module, frame = visit.module, visit.call
    for node in ast.walk(listing):
        slot = visit.slots.get(node)
        if slot and slot.home is frame and isinstance(slot.target, ast.arg):
            uses = module.uses(module.namespace_of(frame.node), slot.name)
            if (
                isinstance(slot.value, Constant | Text)
                and [*uses] == [node]
                and not visit.guards[len(frame.visits[0].guards) :]
            ):
                return slot.name
    return ""


def _unpacks_graph(visit: Visit, node: ast.Call, callee: Call) -> bool:
    unpacked = [each.value for each in node.args if isinstance(each, ast.Starred)]
    unpacked += [each.value for each in node.keywords if each.arg is None]
    if callee.kind is not Kind.INLINE:
        return bool(unpacked)
    return any(is_erased(x) for each in unpacked for x in leaves(visit.values[each]))
