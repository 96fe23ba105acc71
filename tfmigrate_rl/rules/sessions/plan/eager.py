"""Graph code that needs no function."""

import ast

from tfmigrate_rl.rules.sessions.flow.records import Run
from tfmigrate_rl.rules.sessions.flow.values import Named, Tensor, tensors
from tfmigrate_rl.rules.sessions.plan.grouping import Uses
from tfmigrate_rl.rules.sessions.plan.slices import Slicer


def eager_statements(run: Run, slicer: Slicer, uses: Uses) -> list[ast.stmt]:
    """Ops that are built for one run, just before it, can simply execute."""
    values = [x for each in run.fetches for x in (each.value, *each.work.mentions.values())]
    named = tuple(x for x in tensors(*values) if type(x) is not Tensor)
    module, statement = run.module, run.module.statement(run.call)
    if not named or not all(isinstance(x, Named) and x.work.frame is run.frame for x in named):
        return []
    part = slicer.of(run.frame, named)  # type: ignore[arg-type]
    block, own = module.block(statement), [work.statement for work in part.works]
    if (
        part.params
        or part.imports
        or isinstance(statement, ast.While)
        or not set(own) <= set(block)
    ):
        return []
    stretch = block[min(map(block.index, own)) : block.index(statement) + 1]
    works = [run.frame.works.get(x) for top in stretch[:-1] for x in ast.walk(top)]  # type: ignore[call-overload]
    inside = {node for top in [*own, run.node] for node in ast.walk(top)}
    targets = [x.target for work in part.works for x in work.written.values()]
    if (
        not any(work.has_run or work.lifted_calls for work in works if work)
        and not any(work.traits & {"traces", "slots", "summaries"} for work in part.works)
        and all(isinstance(x, ast.Name) and uses.get(x, set()) <= inside for x in targets)
    ):
        slicer.check([part], frozenset())
        return own
    return []
