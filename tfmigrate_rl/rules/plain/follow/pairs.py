"""A statement that takes only the variables from pairs of gradients and variables.

It must not wait for those gradients, since its run may not feed what they need.
"""

import ast

from tfmigrate_rl.rules.plain.actions import DropsGradients
from tfmigrate_rl.rules.plain.follow.tensors import variables_in
from tfmigrate_rl.rules.plain.graph import Tensor, Variable
from tfmigrate_rl.rules.plain.reading import tensor_reads
from tfmigrate_rl.rules.plain.trace import Visit
from tfmigrate_rl.rules.plain.values import Sequence, Value


def drop_unused_gradients(visit: Visit) -> None:
    if not isinstance(visit.node, ast.Assign) or not visit.writes:
        return
    for node in [*tensor_reads(visit, visit.node)]:
        pairs = visit.values[node]
        if not isinstance(pairs, Tensor) or not pairs.items or not all(map(_is_pair, pairs.items)):
            continue
        results = [each.tensor for each in visit.writes.values()]
        reads = (x for key, x in visit.values.items() if key is not node and not _is_target(key))
        tensors = (each for each in (*results, *reads) if isinstance(each, Tensor))
        if not any(pairs.symbol in each.through for each in tensors):
            visit.actions[node] = DropsGradients(variables_in(pairs))


def _is_pair(value: Value) -> bool:
    match value:
        case Sequence([Tensor(), Variable()]):
            return True
    return False


def _is_target(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)
