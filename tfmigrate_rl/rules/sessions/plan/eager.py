"""Graph code that needs no function."""

import ast

from tfmigrate_rl.rules.sessions.flow.records import Run
from tfmigrate_rl.rules.sessions.flow.traits import Activity
from tfmigrate_rl.rules.sessions.flow.values import StoredTensor, Tensor, tensors
from tfmigrate_rl.rules.sessions.plan.grouping import Uses
from tfmigrate_rl.rules.sessions.plan.slices import Slicer


def eager_statements(run: Run, slicer: Slicer, uses: Uses) -> list[ast.stmt]:
    """Ops that are built for one run, just before it, can simply execute."""
    values = [
        x for each in run.fetches for x in (each.value, *each.execution.reads.mentions.values())
    ]
    named = tuple(x for x in tensors(*values) if type(x) is not Tensor)
    module, statement = run.module, run.module.statement(run.call)
    if not named or not all(
        isinstance(x, StoredTensor) and x.execution.frame is run.frame for x in named
    ):
        return []
    part = slicer.of(run.frame, named)  # type: ignore[arg-type]
    block, own = module.block(statement), [execution.statement for execution in part.executions]
    if (
        part.params
        or part.imports
        or isinstance(statement, ast.While)
        or not set(own) <= set(block)
    ):
        return []
    stretch = block[min(map(block.index, own)) : block.index(statement) + 1]
    executions = [run.frame.executions.get(x) for top in stretch[:-1] for x in ast.walk(top)]  # type: ignore[call-overload]
    inside = {node for top in [*own, run.node] for node in ast.walk(top)}
    targets = [x.target for execution in part.executions for x in execution.writes.stores.values()]
    if (
        not any(
            execution.has_run or execution.lifted_calls for execution in executions if execution
        )
        and not any(
            execution.activities
            & {Activity.TRACES_BACK, Activity.MAKES_SLOTS, Activity.LEAVES_SUMMARIES}
            for execution in part.executions
        )
        and all(isinstance(x, ast.Name) and uses.get(x, set()) <= inside for x in targets)
    ):
        slicer.check([part], frozenset())
        return own
    return []
