"""What is left of a simple statement where it stood, without tensors, sessions and scopes."""

import ast

from tfmigrate_rl.rules.plain.actions import (
    AppliesPart,
    FiltersByName,
    FindsVariables,
    Run,
    Vanishes,
)
from tfmigrate_rl.rules.plain.building import without_subscripts
from tfmigrate_rl.rules.plain.dividing import MID_STATEMENT, MIXED, Unsplit
from tfmigrate_rl.rules.plain.graph import Erased
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.plans import Use
from tfmigrate_rl.rules.plain.reading import is_alive, is_erased, is_feed
from tfmigrate_rl.rules.plain.stages import main_action
from tfmigrate_rl.rules.plain.trace import Call, Slot, Visit
from tfmigrate_rl.rules.plain.values import NONE, Constant, Record, Sequence, Value
from tfmigrate_rl.rules.plain.write import blocks
from tfmigrate_rl.rules.plain.write.making import Making
from tfmigrate_rl.rules.plain.write.networks import is_at_run_time
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.steps import applied_parts


class Remains(Making):
    def remains(self, visit: Visit, place: Place) -> str:
        node, kind = visit.node, visit.call.kind
        if node in self.inlined_starts:
            return ""
        if isinstance(action := main_action(visit), Vanishes) and action.note:
            self.edits.notes[node] = visit.module, action.note
            return ""
        if kind is Kind.PURE:
            return self._in_pure_function(visit, place)
        if visit.is_step or (kind is Kind.NETWORK and is_at_run_time(visit)):
            if Does.RUNS in visit.does:
                raise visit.refuse("one statement both builds graph and runs it")
            self.make_objects(visit, node)
            self.hand_over_weights(visit, node)
            return self._left_of_return(visit, node, place) if isinstance(node, ast.Return) else ""
        if applied_parts(visit):
            return self._left_of_model_call(visit, place)
        match node:
            case ast.Return():
                return self._left_of_return(visit, node, place)
            case ast.Expr():
                return self._left_of_expression(visit, node, place)
            case ast.Assign():
                return self._left_of_assignment(visit, node, place)
            case ast.Delete() | ast.Assert() if _is_about_graph(visit):
                return ""
            case ast.AugAssign(value=value) if is_erased(visit.values.get(value)):
                return ""
        return self.below(visit, node, place)

    def _in_pure_function(self, visit: Visit, place: Place) -> str:
        if Does.ASSIGNS in visit.does and not is_alive(visit):
            self.edits.notes[visit.node] = visit.module, "Nothing ran this op, so it is gone."
            return ""
        if isinstance(visit.node, ast.Expr) and isinstance(main_action(visit), Vanishes):
            return ""
        return self._unless_idle(visit, self.below(visit, visit.node, place))

    def _unless_idle(self, visit: Visit, spelled: str) -> str:
        """An assignment may have come to give a variable the value that it has."""
        left, _, right = spelled.partition(" = ")
        return "" if main_action(visit) and left == right else spelled

    def _left_of_model_call(self, visit: Visit, place: Place) -> str:
        node = visit.node
        match node, main_action(visit):
            case ast.Assign(targets, value), AppliesPart(part, call):
                if isinstance(visit.values[value], Record):
                    names = [self.render(visit, each, place) for each in targets]
                    return " = ".join([*names, self.construct_part(visit, part.node, call)])
        self.make_objects(visit, node)
        self.hand_over_weights(visit, node)
        site = without_subscripts(node.value) if isinstance(node, ast.Assign | ast.Expr) else None
        if site is None or not isinstance(visit.actions.get(site), AppliesPart):
            raise visit.refuse(MID_STATEMENT)
        return ""

    def _left_of_return(self, visit: Visit, node: ast.Return, place: Place) -> str:
        value, bare = node.value, "" if _is_last(visit) else "return"
        if visit.call.kind is not Kind.INLINE:
            return bare
        if value is None:
            return "" if self._ends_moved_code(visit) else "return"
        if is_erased(visit.values[value]) or isinstance(visit.actions.get(value), Vanishes):
            return "\n".join(filter(None, [self._for_its_calls(visit, value, place), bare]))
        if isinstance(value, ast.Tuple):
            kept = [x for x in value.elts if not is_erased(visit.values[x])]
            if kept != value.elts:
                return f"return {self._in_a_row(visit, kept, place)}"
        if _is_mixed(visit.values[value]) and value not in visit.callees:
            raise visit.refuse(MIXED)
        return self.below(visit, node, place)

    def _ends_moved_code(self, visit: Visit) -> bool:
        return _is_last(visit) and any(each.is_step for each in visit.call.visits)

    def _left_of_expression(self, visit: Visit, node: ast.Expr, place: Place) -> str:
        value, run = node.value, main_action(visit)
        if isinstance(run, Run) and run.fetches is None:
            unit = self.unit(place)
            return "\n".join(blocks.for_effect(blocks.flat(self.run(run, place)), unit))
        if isinstance(run, Run) and self.outline.plans[run].use is Use.DROPS:
            return self.run(run, place)
        callees = visit.callees.get(value) if isinstance(value, ast.Call) else None
        if callees and all(x.node in self.known.emptied for x in callees):
            return ""
        if _is_plumbing(visit, value):
            return self._for_its_calls(visit, value, place)
        return self.below(visit, node, place)

    def _left_of_assignment(self, visit: Visit, node: ast.Assign, place: Place) -> str:
        action = main_action(visit)
        if isinstance(action, Run) and (plan := self.outline.plans.get(action)):
            if plan.use is Use.DROPS:
                return self.run(action, place)
            if plan.use is Use.UNPACKS:
                return f"{self._in_a_row(visit, plan.targets, place)} = {self.run(action, place)}"
        value, target = visit.values[node.value], node.targets[0]
        if isinstance(target, ast.Subscript) and is_feed(visit.values.get(target.value)):
            entry = self.render(visit, target, place)
            return f"{entry} = {self.fed(visit, target.slice, node.value, place)}"
        if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple) and is_erased(value):
            parts = (visit.values.get(each) for each in node.value.elts)
            if any(isinstance(each, Constant) and each != NONE for each in parts):
                raise Unsplit(visit.module, node, MIXED)
        is_stand_in = value == NONE and ends_erased(visit.slots.get(target))
        if is_erased(value) or is_stand_in or _is_setting(visit, target):
            return self._for_its_calls(visit, node.value, place)
        lists_weights = visit.call.kind is Kind.NETWORK and isinstance(action, FindsVariables)
        if lists_weights and _is_only_returned(visit, target):
            return ""
        if isinstance(action, FindsVariables) and self._is_only_filtered(visit, target):
            return ""
        if isinstance(value, Sequence) and _is_mixed(value):
            return self._without_tensors(visit, node, value, place)
        return self._unless_idle(visit, self.below(visit, node, place))

    def _is_only_filtered(self, visit: Visit, target: ast.expr) -> bool:
        """Whether the list served only for choices by name, which are now spelled out."""
        module = visit.module
        uses = module.uses(module.namespace(target), ast.unparse(target))
        filters = {
            node.generators[0].iter
            for each in visit.call.visits
            for node, action in each.actions.items()
            if isinstance(node, ast.ListComp) and isinstance(action, FiltersByName | FindsVariables)
        }
        return bool(uses) and filters.issuperset(uses)

    def _without_tensors(
        self, visit: Visit, node: ast.Assign, value: Sequence, place: Place
    ) -> str:
        """An assignment that unpacks tensors and other things keeps the other things."""
        target = node.targets[0]
        if not isinstance(target, ast.Tuple | ast.List):
            raise visit.refuse(MIXED)
        if len(target.elts) != len(value.items) or len(node.targets) > 1:
            raise visit.refuse("tensors and other things are unpacked together")
        kept = [at for at, each in enumerate(value.items) if not is_erased(each)]
        targets = self._in_a_row(visit, [target.elts[at] for at in kept], place)
        if isinstance(node.value, ast.Tuple | ast.List):
            values = [node.value.elts[at] for at in kept]
        elif node.value in visit.callees:
            values = [node.value]
        else:
            raise visit.refuse(MIXED)
        return f"{targets} = {self._in_a_row(visit, values, place)}"

    def _in_a_row(self, visit: Visit, nodes: list[ast.expr], place: Place) -> str:
        return ", ".join(self.render(visit, each, place) for each in nodes)

    def _for_its_calls(self, visit: Visit, node: ast.AST, place: Place) -> str:
        """What has to run of an expression whose value goes."""
        if isinstance(node, ast.Call) and node in visit.callees:
            if not self.has_work_left(visit, node):
                return ""
            return self.project_call(visit, node, place) or self.below(visit, node, place)
        is_python = node in visit.calls_out and node not in visit.actions
        if is_python and not is_erased(visit.values.get(node)):
            return self.render(visit, node, place)
        if isinstance(node, ast.ListComp | ast.IfExp | ast.BoolOp):
            inner = {*ast.walk(node)}
            callees = (each[0] for site, each in visit.callees.items() if site in inner)
            if any(each.node not in self.known.emptied for each in callees):
                raise visit.refuse("tensors are gathered from calls that have other work too")
        lines = (self._for_its_calls(visit, each, place) for each in ast.iter_child_nodes(node))
        return "\n".join(filter(None, lines))


def ends_erased(slot: Slot | None) -> bool:
    """Whether the last value of its variable or attribute is one that goes."""
    if slot is None:
        return False
    table = slot.home.slots if isinstance(slot.home, Call) else slot.home.attributes
    return slot.name in table and is_erased(table[slot.name].value)


def _is_about_graph(visit: Visit) -> bool:
    values = [visit.values.get(each) for each in ast.walk(visit.node)]
    return any(map(is_erased, values)) and not any(map(is_feed, values)) and not visit.calls_out


def _is_plumbing(visit: Visit, node: ast.expr) -> bool:
    if is_erased(visit.values.get(node)) or isinstance(visit.actions.get(node), Vanishes):
        return True
    match node:
        case ast.Call(ast.Attribute(receiver, "append" | "extend")):
            return is_erased(visit.values.get(receiver))
    return False


def _is_setting(visit: Visit, target: ast.expr) -> bool:
    """Whether it is an option of something that has no place in TF2, such as a session's config."""
    return isinstance(target, ast.Attribute) and type(visit.values.get(target.value)) is Erased


def _is_only_returned(visit: Visit, target: ast.expr) -> bool:
    if not isinstance(target, ast.Name):
        return False
    module = visit.module
    uses = module.uses(module.namespace(target), target.id)
    return all(isinstance(module.statement(each), ast.Return) for each in uses)


def _is_mixed(value: Value) -> bool:
    return isinstance(value, Sequence) and not is_erased(value) and any(map(is_erased, value.items))


def _is_last(visit: Visit) -> bool:
    """Whether nothing of its function comes after it."""
    for each in (visit.node, *visit.module.ancestors(visit.node)):
        if each is visit.call.node:
            break
        if not isinstance(each, ast.stmt) or isinstance(each, ast.For | ast.While):
            return False
        block = visit.module.block(each)
        later = block[block.index(each) + 1 :]
        if not all(visit.call.kind is Kind.NETWORK and _only_returns(x) for x in later):
            return False
    return True


def _only_returns(node: ast.stmt) -> bool:
    return isinstance(node, ast.Return) and not any(isinstance(x, ast.Call) for x in ast.walk(node))
