"""Turn each run into requests, given what the code around it does with the results."""

import ast
import dataclasses
import enum
from collections import defaultdict
from dataclasses import dataclass, field

from tfmigrate_rl.rules.plain.actions import Fetch, Run, fetched
from tfmigrate_rl.rules.plain.graph import Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.reading import feed_pairs, symbols_in, tensor_reads
from tfmigrate_rl.rules.plain.requests import Request
from tfmigrate_rl.rules.plain.stages import optimizers_in
from tfmigrate_rl.rules.plain.trace import Symbol, Visit
from tfmigrate_rl.rules.plain.values import Sequence


class Use(enum.Enum):
    """What the code around a run does with its result."""

    DROPS = enum.auto()
    UNPACKS = enum.auto()
    PICKS = enum.auto()
    KEEPS = enum.auto()


@dataclass
class RunPlan:
    run: Run
    use: Use
    requests: list[Request]
    """Several if the fetches have nothing in common, and each is a call of its own."""
    targets: list[ast.expr] = field(default_factory=list)
    """Where the results go, if it unpacks them."""


def plan_run(run: Run) -> RunPlan:
    use, targets, wanted = _use_of_labelled(run) if run.is_labelled else _use_of(run)
    symbols = [each for each in fetched(run.fetches) if isinstance(each, Symbol)]
    pairs = feed_pairs(run.feed_node)
    if pairs and isinstance(run.visit.values.get(pairs[0][0]), Sequence):
        pairs = None  # it zips several placeholders, each with a name of its own
    kept = [
        symbols_in(run.visit.values[key])[0]
        for key, value in pairs or ()
        if not run.visit.calls_out.isdisjoint(ast.walk(value))
    ]
    whole = Request(run.visit, symbols, run.feeds, wanted, takes_dict=pairs is None, kept=kept)
    whole.is_labelled = run.is_labelled
    whole.check()
    _require_indexed(run, whole)
    for step in whole.optional_steps:
        for optimizer in optimizers_in(step):
            # Keras's makes its state at its first step, which a second trace may not do.
            optimizer.needs_own_rules |= bool(optimizer.variables)
    return RunPlan(run, use, _split(whole), targets)


def _require_indexed(run: Run, request: Request) -> None:
    """A list of which one item is fed becomes a dict, which only an index reads as a list."""
    for step in request.steps if run.items else ():
        for node in tensor_reads(step, step.node):
            outer = step.module.parent(node)
            is_indexed = isinstance(outer, ast.Subscript) and isinstance(
                outer.slice, ast.Name | ast.Constant
            )
            if not is_indexed and not run.items.isdisjoint(symbols_in(step.values[node])):
                raise run.visit.refuse("a run feeds one placeholder of a list, and needs the list")


def _split(whole: Request) -> list[Request]:
    """One request for each result, if they share no statement and nothing has an effect."""
    is_flat_list = len(whole.symbols) > 1 and whole.result == whole.symbols
    if not is_flat_list or whole.kept or whole.takes_dict or whole.acting or whole.is_labelled:
        return [whole]
    apart = [dataclasses.replace(whole, symbols=[each], result=each) for each in whole.symbols]
    sizes = [len(each.steps) for each in apart]
    return apart if all(sizes) and sum(sizes) == len(whole.steps) else [whole]


def _use_of_labelled(run: Run) -> tuple[Use, list[ast.expr], Fetch | None]:
    return (Use.DROPS, [], None) if _stands_alone(run) else (Use.KEEPS, [], run.fetches)


def _use_of(run: Run) -> tuple[Use, list[ast.expr], Fetch | None]:
    """With the targets that are read, and the fetches that go to them."""
    if _stands_alone(run) and not run.inner:
        return Use.DROPS, [], None
    flat = list(run.fetches) if isinstance(run.fetches, list | tuple) else []
    match run.visit.module.parent(run.node):
        case ast.Assign(targets=[ast.Tuple(elts) | ast.List(elts)]) if len(elts) == len(flat):
            used = {x: y for x, y in zip(elts, flat, strict=True) if not _is_unused(run.visit, x)}
            if not used:
                return Use.DROPS, [], None
            if not any(isinstance(x, ast.Starred) or _is_op(y) for x, y in used.items()):
                values = [*used.values()]
                return Use.UNPACKS, [*used], values if len(values) > 1 else values[0]
        case ast.Assign(targets=[ast.Name("_") as target]) if _is_unused(run.visit, target):
            return Use.DROPS, [], None
        case ast.Subscript(slice=ast.Constant(int(at))) if at < len(flat) and not _is_op(flat[at]):
            return Use.PICKS, [], flat[at]
    return Use.KEEPS, [], None if _is_op(run.fetches) else run.fetches


def _stands_alone(run: Run) -> bool:
    """Whether it is a statement, or the item of a list comprehension that is one."""
    module = run.visit.module
    outer = module.parent(run.node)
    if isinstance(outer, ast.ListComp) and outer.elt is run.node:
        outer = module.parent(outer)
    return isinstance(outer, ast.Expr)


def _is_op(fetch: Fetch | None) -> bool:
    return isinstance(fetch, Symbol) and fetch.gives is Yield.NOTHING


def _is_unused(visit: Visit, target: ast.expr) -> bool:
    if not isinstance(target, ast.Name):
        return False
    space = visit.module.namespace(target).owner_of(target.id)
    return space is not None and not visit.module.uses(space, target.id)


def share_entries(plans: list[RunPlan]) -> None:
    """A run that drops its results calls the entry of one that does the same and keeps them."""
    by_work: dict[object, list[Request]] = defaultdict(list)
    for request in (each for plan in plans for each in plan.requests):
        by_work[request.work].append(request)
    for plan in plans:
        own = plan.requests[0]
        if plan.use is Use.DROPS and own.acting and not own.is_labelled:
            other = next((each for each in by_work[own.work] if _can_stand_in(each, own)), None)
            if other:
                plan.requests = [
                    dataclasses.replace(own, symbols=other.symbols, result=other.result)
                ]


def _can_stand_in(other: Request, own: Request) -> bool:
    if other.result is None or not own.acting <= other.acting:
        return False
    return not any(Does.MOVES_AVERAGES in step.does for step in {*other.steps} - {*own.steps})
