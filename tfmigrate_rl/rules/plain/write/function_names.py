"""The names that a new function would like to have, best first."""

import ast

from tfmigrate_rl.rules.plain.actions import fetched
from tfmigrate_rl.rules.plain.requests import Request
from tfmigrate_rl.rules.plain.stages import Block, acts
from tfmigrate_rl.rules.plain.trace import Symbol
from tfmigrate_rl.rules.plain.write.names import identifier
from tfmigrate_rl.rules.plain.write.routes import is_object

_OF_AN_OP = ("op", "ops", "operation")
_OF_AN_OPTIMIZER = ("train", "optimizer", "optimize", "optim", "opt", "minimize", "trainer")


def defined_name(node: ast.AST | None) -> str:
    """Empty for a lambda or a module."""
    return node.name if isinstance(node, ast.FunctionDef | ast.ClassDef) else ""


def tensor_name(symbol: Symbol) -> str:
    return symbol.aliases[0] if symbol.aliases else symbol.name or "result"


def stage_wishes(block: Block, scopes: list[str]) -> list[str]:
    outputs = block.outputs or [*block.steps[-1].writes.values()]
    names = [tensor_name(each) for each in reversed(outputs)]
    if acts(block):
        return _for_op(names[0], trains=False)
    computing = [_with_verb("compute", each) for each in names]
    scoped = [f"{scope}_{names[0]}" for scope in scopes]
    if not is_object(block.owner) or names[0][-1].isdigit():  # a layer is called `conv3`
        return [*computing, *(f"compute_{each}" for each in scoped)]
    return [f"{names[0]}_terms" if len(names) > 1 else names[0], *computing, *scoped]


def entry_wishes(request: Request, *, has_rival: bool) -> list[str]:
    results = fetched(request.result)
    acting = [x for x in request.symbols if x.tensor and x.tensor.acts]
    acting = [x for x in acting if x not in results] or acting
    tensors = (x for x in results or request.symbols if isinstance(x, Symbol))
    values = [tensor_name(x) for x in tensors if x not in acting]
    caller = identifier(defined_name(request.visit.call.node))
    if acting:
        return _for_updates(request, acting, values, caller)
    return _for_values(request, values, caller, has_rival=has_rival)


def _for_updates(
    request: Request, acting: list[Symbol], values: list[str], caller: str
) -> list[str]:
    wishes = []
    if len(acting) > 1 and caller:
        if _is_private(request):
            wishes.append(f"_{caller}")
        if caller != "main":
            wishes.append(f"{caller}_step")
    if len(acting) > 1 and request.gradients:
        wishes.append("train_step")
    for symbol in reversed(acting):
        wishes += _for_op(tensor_name(symbol), trains=bool(request.gradients))
    first = tensor_name(acting[0]).lstrip("_")
    return wishes + [_with_verb(f"{first}_with", each) for each in values]


def _for_op(name: str, *, trains: bool) -> list[str]:
    *start, last = name.split("_")
    short = "_".join(start) if last in _OF_AN_OP and any(start) else name
    fallbacks = [name, _with_verb("run", name)]
    if short.lstrip("_") in _OF_AN_OPTIMIZER:
        return ["train_step", "optimize", "apply_gradients", *fallbacks]
    if trains and any(start) and last in _OF_AN_OPTIMIZER[1:]:
        return [_with_verb("train", "_".join(start)), *fallbacks]
    if short.endswith("train") or (trains and short != name):
        return [f"{short}_step", short, *fallbacks]
    return [short, *fallbacks]


def _for_values(request: Request, values: list[str], caller: str, *, has_rival: bool) -> list[str]:
    """A rival gives the same results from other inputs."""
    is_method, wishes = is_object(request.host), []
    if len(values) > 1:
        wishes.append(f"_{caller}" if _is_private(request) and caller else "evaluate")
    prefix = "" if is_method and len(values) == 1 else "compute_"
    if has_rival and (fed := [x for x in request.parameters if not x.placeholder]):
        wishes.append(f"{prefix}{values[0]}_from_{tensor_name(fed[0])}")
    wishes += [f"{prefix}{each}" for each in values]
    return wishes + [_with_verb(verb, each) for verb in ("compute", "evaluate") for each in values]


def _is_private(request: Request) -> bool:
    """Whether the run is in a method of the object that gets the function."""
    return is_object(request.host) and request.visit.call.receiver is request.host


def _with_verb(verb: str, name: str) -> str:
    return f"{verb}_{name.lstrip('_')}"
