"""A statement that takes only the variables from pairs of gradients and variables.

It must not wait for those gradients, since its run may not feed what they need.
"""

import ast

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.plain.actions import DropsGradients, Replaced
from tfmigrate_rl.rules.plain.follow.tensors import variables_in
from tfmigrate_rl.rules.plain.graph import Tensor, Variable
from tfmigrate_rl.rules.plain.reading import tensor_reads
from tfmigrate_rl.rules.plain.trace import Visit
from tfmigrate_rl.rules.plain.values import Sequence, Value


def drop_unused_gradients(visit: Visit) -> None:
    if not isinstance(visit.node, ast.Assign) or not visit.writes:
        return
    if not any(type(each) is Tensor and each.items for each in visit.values.values()):
        return
    for node in [*tensor_reads(visit, visit.node)]:
        pairs = visit.values[node]
        if not isinstance(pairs, Tensor) or not pairs.items or not all(map(_is_pair, pairs.items)):
            continue
        results = [each.tensor for each in visit.writes.values()]
        reads = (x for key, x in visit.values.items() if key is not node and not _is_target(key))
        tensors = (each for each in (*results, *reads) if isinstance(each, Tensor))
        if not any(pairs.symbol in each.through for each in tensors):
            visit.actions[node] = DropsGradients(variables_in(pairs), _unpair(visit, node))


def _unpair(visit: Visit, pairs: ast.AST) -> bool:
    """Have a comprehension over the pairs go through the variables, if it can."""
    module = visit.module
    loop, target = _target_for(module, pairs)
    around = module.parent(loop) if loop else None
    if around is None:
        return False
    names = [each for each in ast.walk(around) if isinstance(each, ast.Name)]
    match target:
        case ast.Tuple([ast.Name(gradient), ast.Name(variable)]):
            if sum(each.id == gradient for each in names) == 1:
                visit.actions[target] = Replaced(variable)
                return True
        case ast.Name(pair) if all(each.id != "weight" for each in names):
            uses = [module.parent(each) for each in names if each.id == pair and each is not target]
            if all(isinstance(each, ast.Subscript) and is_constant(each.slice, 1) for each in uses):
                visit.actions |= {each: Replaced("weight") for each in (target, *uses) if each}
                return True
    return False


def _target_for(module: Module, source: ast.AST) -> tuple[ast.AST | None, ast.expr | None]:
    """The comprehension's clause that goes through `source`, and the target for its items."""
    match module.parent(source):
        case ast.comprehension(target, over) as loop if over is source:
            return loop, target
        case ast.Call(ast.Name("zip" | "enumerate" as name), columns) as call:
            outer, whole = _target_for(module, call)
            at = [each is source for each in columns].index(True) + (name == "enumerate")
            if isinstance(whole, ast.Tuple) and at < len(whole.elts):
                return outer, whole.elts[at]
    return None, None


def _is_pair(value: Value) -> bool:
    match value:
        case Sequence([Tensor(), Variable()]):
            return True
    return False


def _is_target(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)
