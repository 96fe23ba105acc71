"""Judge a statement that has been executed: does it build graph, and what does it define?"""

import ast
import itertools

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import catalogue, refusals
from tfmigrate_rl.rules.sessions.flow.containers import many_inputs
from tfmigrate_rl.rules.sessions.flow.plurals import check_apart
from tfmigrate_rl.rules.sessions.flow.records import Decisions, Fork, Frame, Work
from tfmigrate_rl.rules.sessions.flow.state import State
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    INHERITED,
    UNKNOWN,
    Either,
    Input,
    Named,
    Tensor,
    Value,
    has,
    leaves,
    tensors,
)


def finish(state: State, work: Work, *, is_header: bool) -> None:
    node, decisions, module = work.statement, state.decisions, state.module
    if not is_header:
        _forget_loop_variables(state, work)
    slots = {text: slot for text, each in work.written.items() if (slot := each.read())}
    returned = work.frame.results[-1:] if isinstance(node, ast.Return) else []
    if _only_unpacks(work) and not tensors(*returned, *(slots[x].value for x in slots if x != "_")):
        work.peeks.update(work.mentions)
        if "_" in slots:
            work.written["_"].write(UNKNOWN)
        return
    kept = tensors(*(slot.value for slot in slots.values()), *returned)
    outside = any(isinstance(x, Named | Input) for each in work.made for x in each.parents)
    work.is_graph = (
        any(type(each) is Tensor for each in kept)
        or has(work.made, *EFFECTS)
        or outside
        or bool(work.traits & {"summaries", "updates", "traces"})
        or (node in decisions.graph and bool(kept))
    )
    if not work.is_graph:
        decisions.lifted |= work.peekers
        return
    if is_header:
        decisions.atomic.add(node)
    elif isinstance(node, ast.Return) and node.value:
        _hoist_results(decisions, module, node.value, returned[0])
    elif work.has_run and not work.lifted_calls:
        raise state.declined(node, refusals.TANGLED, "it both builds graph and runs it")
    _separate(state, work)
    if work.unseen_read:
        home, read = work.unseen_read
        raise Declined(home, read, refusals.ESCAPES, f"`{ast.unparse(read)}` is read from afar")
    for mention, value in work.mentions.items():
        if not work.own_reads.isdisjoint([*ast.walk(mention)][1:]):
            if isinstance(outer := module.parent(mention), ast.ListComp):
                decisions.hoists[outer] = module
            message = f"which tensor `{ast.unparse(mention)}` is changes within this statement"
            raise state.declined(mention, refusals.TANGLED, message)
        if many := many_inputs(value):
            many.is_whole = True
        if any(isinstance(each, Either) for each in (value, *getattr(value, "items", ()))):
            make_certain(decisions, work.frame, tensors(value))
            _split_cases(decisions, work.frame, tensors(value))
            message = f"`{ast.unparse(mention)}` may be one of several things"
            raise state.declined(mention, refusals.TANGLED, message)
    _provide_for_unset(decisions, work)
    if any(each.work.passes for each in tensors(*work.mentions.values())):
        check_apart(state, (x for each in (*work.frame.built, work) for x in each.mentions.items()))
    work.frame.built.append(work)
    for text, slot in slots.items():
        if found := tensors(slot.value):
            state.check_choices(slot.value)
            written = work.written[text]
            traits = frozenset.intersection(*(each.traits for each in found)) & INHERITED
            named = Named(work, tuple(found), traits, target=written.target, inner=slot.value)
            work.defines[text] = named
            written.write(named)
            if written.in_place or not slot.certain:
                work.kept[text] = written.before
                if written.before and tensors(written.before.value):
                    work.mentions.setdefault(written.target, written.before.value)


def _forget_loop_variables(state: State, work: Work) -> None:
    """Or the next loop over the same names would seem to need what this one left in them."""
    module = state.module
    for text, written in [*work.written.items()]:
        target = written.target
        loop = module.statement(target)
        if isinstance(target, ast.Name) and isinstance(loop, ast.For):
            space = module.namespace(target)
            is_local = space is not module.globals and target.id not in space.declared
            if is_local and all(_in_own_loop(module, x) for x in module.uses(space, target.id)):
                del work.written[text]
                state.set(work.frame.slots, text, None)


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


def _provide_for_unset(decisions: Decisions, work: Work) -> None:
    """A function names its inputs, and calls what it needs, before it takes any branch."""
    for mention in filter(work.is_conditional, work.unsure & work.mentions.keys()):
        for each in tensors(work.mentions[mention]):
            if isinstance(each, Input):
                each.may_be_unset = True
            else:
                make_certain(decisions, each.work.frame, [each])


def _only_unpacks(work: Work) -> bool:
    """As in taking the variables out of pairs of gradients and variables."""
    is_plain = not (work.has_run or work.lifted_calls or work.unseen_read)
    is_named = all(isinstance(each, Named) for each in work.mentions.values())
    return is_plain and is_named and {has([each], "part") for each in work.made} == {True}


def make_certain(decisions: Decisions, frame: Frame, sources: list[Tensor]) -> None:
    """Build what branches define as one statement, so that it has one source."""
    for source in sources:
        if isinstance(source, Named) and source.work.frame is frame:
            branches = _branches_around(frame.module, source.work.statement)
            decisions.atomic.update(branches[:1])


def _split_cases(decisions: Decisions, frame: Frame, sources: list[Tensor]) -> None:
    """What rival functions have built can be used alike, if one text suits each of them."""
    if not any(isinstance(each, Named) and each.work.frame is frame for each in sources):
        taken: dict[Fork, int] = {}
        for fork, side in (pair for each in sources for pair in each.work.sides):
            if taken.setdefault(fork, side) != side:
                decisions.cases.add(fork.node)


def _branches_around(module: Module, statement: ast.stmt) -> list[ast.AST]:
    found: list[ast.AST] = []
    for outer in module.ancestors(statement):
        if isinstance(outer, ast.FunctionDef):
            break
        if isinstance(outer, ast.If | ast.Try | ast.For | ast.While):
            found.append(outer)
    return found


def _hoist_results(decisions: Decisions, module: Module, node: ast.expr, value: Value) -> None:
    parts = getattr(value, "items", None) or [each for _, each in getattr(value, "entries", ())]
    nodes = getattr(node, "elts", None) or (node.values if isinstance(node, ast.Dict) else [])
    if nodes and len(nodes) == len(parts):
        for each, part in zip(nodes, parts, strict=True):
            _hoist_results(decisions, module, each, part)
    elif any(type(each) is Tensor for each in leaves(value)):
        decisions.hoists[node] = module


def _separate(state: State, work: Work) -> None:
    """Placeholders, runs and lifted functions cannot be inside a traced function."""
    module, decisions = state.module, state.decisions
    own = set(ast.walk(work.statement))
    for call in work.lifted_calls:
        statement = module.statement(call) if call in own else None
        if statement is work.statement:
            # If all its tensors come from the call, it is the callee's results that need names.
            decisions.hoists |= {call: module} if work.made or not _is_returned(work) else {}
        elif statement and state.project.tf_call(module, call) in catalogue.PLACEHOLDERS:
            if getattr(statement, "value", None) is call:
                decisions.moves[statement] = module, work.statement
            else:
                decisions.hoists[call] = module
        elif is_control_block(state, work.statement):
            decisions.split.add(work.statement)
        message = "a placeholder or a run is made in the middle of one piece of graph code"
        raise state.declined(statement or work.statement, refusals.TANGLED, message)


def _is_returned(work: Work) -> bool:
    slots = filter(None, (each.read() for each in work.written.values()))
    return any(type(each) is Tensor for each in tensors(*(slot.value for slot in slots)))


def is_control_block(state: State, node: ast.stmt) -> bool:
    calls = (item.context_expr for item in getattr(node, "items", ()))
    return any(state.project.tf_call(state.module, x) == "control_dependencies" for x in calls)
