"""Graph code that needs no function."""

import ast

from tfmigrate_rl.rules.sessions.description import Uses
from tfmigrate_rl.rules.sessions.flow.records import Run
from tfmigrate_rl.rules.sessions.flow.traits import Activity
from tfmigrate_rl.rules.sessions.flow.values import Placeholder, tensors
from tfmigrate_rl.rules.sessions.plan.slices import Slicer
from tfmigrate_rl.rules.sessions.plan.tensors import stored_in

NEED_A_GRAPH = (Activity.TRACES_BACK, Activity.MAKES_SLOTS, Activity.LEAVES_SUMMARIES)


def eager_statements(run: Run, slicer: Slicer, uses: Uses) -> list[ast.stmt]:
    """Ops that are built for one run, just before it, can simply execute."""
    values = [x for f in run.fetches for x in (f.value, *f.execution.reads.mentions.values())]
    stored, statement = tuple(stored_in(*values)), run.module.statement(run.call)
    if not stored or any(isinstance(each, Placeholder) for each in tensors(*values)):
        return []
    if any(each.execution.frame is not run.frame for each in stored):
        return []
    part = slicer.of(run.frame, stored)
    block, own = run.module.block(statement), [each.statement for each in part.executions]
    if part.params or part.imports or isinstance(statement, ast.While) or set(own) - set(block):
        return []
    stretch = block[min(map(block.index, own)) : block.index(statement)]
    between = {node for top in stretch for node in ast.walk(top)}
    inside = {node for top in [*own, run.node] for node in ast.walk(top)}
    targets = [x.target for each in part.executions for x in each.writes.stores.values()]
    if (
        any(x.has_run or x.lifted_calls for k, x in run.frame.executions.items() if k in between)
        or any(each.has(*NEED_A_GRAPH) for each in part.executions)
        or not all(isinstance(x, ast.Name) and inside.issuperset(uses.get(x, ())) for x in targets)
    ):
        return []
    slicer.check([part], frozenset())
    return own
