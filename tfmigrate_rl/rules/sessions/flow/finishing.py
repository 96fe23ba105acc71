"""Judge a statement that has been executed: does it build graph, and what does it define?"""

import ast
import itertools

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api import Role, names_of
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.containers import many_inputs
from tfmigrate_rl.rules.sessions.flow.loop_passes import check_apart
from tfmigrate_rl.rules.sessions.flow.needs import Decision, Needs
from tfmigrate_rl.rules.sessions.flow.records import Execution, Fork, Frame
from tfmigrate_rl.rules.sessions.flow.state import State
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    INHERITED,
    UNKNOWN,
    Either,
    Map,
    Placeholder,
    StoredTensor,
    Tensor,
    Value,
    has,
    new_tensors,
    tensors,
)


def finish(state: State, execution: Execution, *, is_header: bool) -> None:
    node, needs, module = execution.statement, state.needs, state.module
    if not is_header:
        _forget_loop_variables(state, execution)
    slots = {text: slot for text, each in execution.writes.stores.items() if (slot := each.read())}
    returned = execution.frame.results[-1:] if isinstance(node, ast.Return) else []
    if _only_unpacks(execution) and not tensors(
        *returned, *(slots[x].value for x in slots if x != "_")
    ):
        execution.reads.peeks.update(execution.reads.mentions)
        if "_" in slots:
            execution.writes.stores["_"].write(UNKNOWN)
        return
    kept = tensors(*(slot.value for slot in slots.values()), *returned)
    outside = any(
        isinstance(x, StoredTensor | Placeholder)
        for each in execution.graph.tensors
        for x in each.parents
    )
    execution.is_graph = (
        bool(new_tensors(*kept))
        or execution.has(*EFFECTS)
        or outside
        or execution.has(Activity.LEAVES_SUMMARIES, Activity.LEAVES_UPDATES, Activity.TRACES_BACK)
        or (state.is_decided(Decision.GRAPH, node) and bool(kept))
    )
    if not execution.is_graph:
        needs.decide(Decision.LIFTED, *execution.reads.peeking_builders)
        return
    if is_header:
        needs.decide(Decision.ATOMIC, node)
    elif isinstance(node, ast.Return) and node.value:
        _hoist_results(needs, module, node.value, returned[0])
    elif execution.has_run and not execution.lifted_calls:
        raise state.declined(node, refusals.TANGLED, "it both builds graph and runs it")
    _separate(state, execution)
    if execution.reads.from_afar:
        home, read = execution.reads.from_afar
        raise Declined(home, read, refusals.ESCAPES, f"`{ast.unparse(read)}` is read from afar")
    for mention, value in execution.reads.mentions.items():
        if not execution.reads.own.isdisjoint([*ast.walk(mention)][1:]):
            if isinstance(outer := module.parent(mention), ast.ListComp):
                needs.edits.hoists[outer] = module
            message = f"which tensor `{ast.unparse(mention)}` is changes within this statement"
            raise state.declined(mention, refusals.TANGLED, message)
        if isinstance(value, Map) and value.sometimes:
            message = f"which tensors `{ast.unparse(mention)}` holds shows only in a run"
            raise state.declined(mention, refusals.TANGLED, message)
        if many := many_inputs(value):
            many.is_whole = True
        if any(isinstance(each, Either) for each in (value, *getattr(value, "items", ()))):
            make_certain(needs, execution.frame, tensors(value))
            _split_cases(needs, execution.frame, tensors(value))
            message = f"`{ast.unparse(mention)}` may be one of several things"
            raise state.declined(mention, refusals.TANGLED, message)
    _provide_for_unset(needs, execution)
    if any(each.execution.nesting.passes for each in tensors(*execution.reads.mentions.values())):
        together = (*execution.frame.built, execution)
        check_apart(state, (x for each in together for x in each.reads.mentions.items()))
    execution.frame.built.append(execution)
    for text, slot in slots.items():
        if found := tensors(slot.value):
            state.check_choices(slot.value)
            written = execution.writes.stores[text]
            traits = frozenset.intersection(*(each.traits for each in found)) & INHERITED
            named = StoredTensor(
                execution, tuple(found), traits, target=written.target, inner=slot.value
            )
            execution.writes.defines[text] = named
            written.write(named)
            if written.in_place or not slot.certain:
                execution.writes.kept[text] = written.before
                if written.before and tensors(written.before.value):
                    execution.reads.mentions.setdefault(written.target, written.before.value)


def _forget_loop_variables(state: State, execution: Execution) -> None:
    """Or the next loop over the same names would seem to need what this one left in them."""
    module = state.module
    for text, written in [*execution.writes.stores.items()]:
        target = written.target
        loop = module.statement(target)
        if isinstance(target, ast.Name) and isinstance(loop, ast.For):
            space = module.namespace(target)
            is_local = space is not module.globals and target.id not in space.declared
            if is_local and all(_in_own_loop(module, x) for x in module.uses(space, target.id)):
                del execution.writes.stores[text]
                state.set(execution.frame.slots, text, None)


def _in_own_loop(module: Module, name: ast.Name) -> bool:
    """Whether it is read in the body of a loop that sets it."""
    outer = [name, *module.ancestors(name)]
    for inner, loop in itertools.pairwise(outer):
        if isinstance(loop, ast.FunctionDef | ast.Lambda):
            break
        targets = ast.walk(loop.target) if isinstance(loop, ast.For) and inner in loop.body else ()
        if any(getattr(each, "id", "") == name.id for each in targets):
            return True
    return False


def _provide_for_unset(needs: Needs, execution: Execution) -> None:
    """A function names its inputs, and calls what it needs, before it takes any branch."""
    for mention in filter(
        execution.is_conditional, execution.reads.unsure & execution.reads.mentions.keys()
    ):
        for each in tensors(execution.reads.mentions[mention]):
            if isinstance(each, Placeholder):
                each.may_be_unset = True
            else:
                make_certain(needs, each.execution.frame, [each])


def _only_unpacks(execution: Execution) -> bool:
    """As in taking the variables out of pairs of gradients and variables."""
    is_plain = not (execution.has_run or execution.lifted_calls or execution.reads.from_afar)
    is_named = all(isinstance(each, StoredTensor) for each in execution.reads.mentions.values())
    return (
        is_plain
        and is_named
        and {has([each], Trait.PART) for each in execution.graph.tensors} == {True}
    )


def make_certain(needs: Needs, frame: Frame, sources: list[Tensor]) -> None:
    """Build what branches define as one statement, so that it has one source."""
    for source in sources:
        if isinstance(source, StoredTensor) and source.execution.frame is frame:
            for outer in frame.module.ancestors(source.execution.statement):
                if isinstance(outer, ast.FunctionDef):
                    break
                if isinstance(outer, ast.If | ast.Try | ast.For | ast.While):
                    needs.decide(Decision.ATOMIC, outer)
                    break


def _split_cases(needs: Needs, frame: Frame, sources: list[Tensor]) -> None:
    """What rival functions have built can be used alike, if one text suits each of them."""
    if not any(
        isinstance(each, StoredTensor) and each.execution.frame is frame for each in sources
    ):
        taken: dict[Fork, int] = {}
        for fork, side in (pair for each in sources for pair in each.execution.nesting.sides):
            if taken.setdefault(fork, side) != side:
                needs.decide(Decision.CASES, fork.node)


def _hoist_results(needs: Needs, module: Module, node: ast.expr, value: Value) -> None:
    parts = getattr(value, "items", None) or [each for _, each in getattr(value, "entries", ())]
    nodes = getattr(node, "elts", None) or (node.values if isinstance(node, ast.Dict) else [])
    if nodes and len(nodes) == len(parts):
        for each, part in zip(nodes, parts, strict=True):
            _hoist_results(needs, module, each, part)
    elif new_tensors(value):
        needs.edits.hoists[node] = module


def _separate(state: State, execution: Execution) -> None:
    """Placeholders, runs and lifted functions cannot be inside a traced function."""
    module, needs = state.module, state.needs
    own = set(ast.walk(execution.statement))
    for call in execution.lifted_calls:
        statement = module.statement(call) if call in own else None
        if statement is execution.statement:
            # If all its tensors come from the call, it is the callee's results that need names.
            needs.edits.hoists |= (
                {call: module} if execution.graph.tensors or not _is_returned(execution) else {}
            )
        elif statement and state.project.tf_call(module, call) in names_of(
            Role.PLACEHOLDER, rewritten=True
        ):
            if getattr(statement, "value", None) is call:
                needs.edits.moves[statement] = module, execution.statement
            else:
                needs.edits.hoists[call] = module
        elif any(control_dependencies(state, x) for x in ast.iter_child_nodes(execution.statement)):
            needs.decide(Decision.SPLIT, execution.statement)
        message = "a placeholder or a run is made in the middle of one piece of graph code"
        raise state.declined(statement or execution.statement, refusals.TANGLED, message)


def _is_returned(execution: Execution) -> bool:
    slots = filter(None, (each.read() for each in execution.writes.stores.values()))
    return bool(new_tensors(*(slot.value for slot in slots)))


def control_dependencies(state: State, item: ast.AST) -> ast.Call | None:
    """The call, if this is an item of a `with` statement that opens such a block."""
    match item:
        case ast.withitem(ast.Call() as call):
            if state.project.tf_call(state.module, call) == "control_dependencies":
                return call
    return None
