"""What each run asks of the graph: the statements that it needs, and the results that it uses."""

from __future__ import annotations

import ast
import enum
import functools
from collections.abc import Iterable
from dataclasses import dataclass, field

from tfmigrate_rl.rules.plain.actions import Differentiates, Fetch, Run, fetched
from tfmigrate_rl.rules.plain.graph import Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.reading import feed_pairs, symbols_in
from tfmigrate_rl.rules.plain.trace import Owner, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Instance


def kind_of(owner: Owner) -> ast.AST:
    """Its class, function or module."""
    return owner.cls.node if isinstance(owner, Instance) else owner.node


def key_of(fetch: Fetch | None) -> object:
    """The same for the same tensor of another object of its class."""
    if isinstance(fetch, Symbol) and fetch.visit:
        if fetch.placeholder:
            return fetch.placeholder.node
        return fetch.visit.node, next(k for k, x in fetch.visit.writes.items() if x is fetch)
    if isinstance(fetch, Variable):
        return fetch.made_by.node, fetch.role
    if isinstance(fetch, dict):
        return "dict", *((key, key_of(each)) for key, each in fetch.items())
    if isinstance(fetch, list | tuple):
        return type(fetch).__name__, *map(key_of, fetch)
    return None


def is_op(fetch: Fetch) -> bool:
    return isinstance(fetch, Symbol) and fetch.gives is Yield.NOTHING


@dataclass(eq=False, repr=False)
class Request:
    """One call of an entry."""

    visit: Visit
    symbols: list[Symbol]
    feeds: dict[Symbol, bool]
    result: Fetch | None
    """What the entry returns."""
    is_for_building: bool = False
    takes_dict: bool = False
    kept: list[Symbol] = field(default_factory=list)
    """Feeds that it does not need, but whose values have to be computed."""

    @functools.cached_property
    def steps(self) -> list[Visit]:
        return upstream(self.symbols, self.cut)

    @functools.cached_property
    def passed_through(self) -> list[Symbol]:
        """The fed tensors through which TF1 sent gradients on to the variables behind them."""
        gradients = _gradients(upstream(self.symbols, self.feeds))
        return [
            symbol
            for symbol in self.feeds
            if symbol.tensor
            and any(
                symbol in x.target.through and _lies_behind(symbol, symbol.tensor, x)
                for x in gradients
            )
        ]

    @property
    def cut(self) -> dict[Symbol, bool]:
        return {
            x: is_always and x not in self.passed_through for x, is_always in self.feeds.items()
        }

    @functools.cached_property
    def host(self) -> Owner:
        """The owner of the tensor that was made last."""
        return (self.steps[-1] if self.steps else self.visit).call.owner

    @functools.cached_property
    def read(self) -> list[Symbol]:
        return [*dict.fromkeys([*self.symbols, *(x for step in self.steps for x in step.reads)])]

    @functools.cached_property
    def parameters(self) -> list[Symbol]:
        given = [x for x in self.feeds if x in self.read or x in self.kept]
        return sorted(given, key=lambda x: (not self.feeds[x], x.visit.number if x.visit else 0))

    @property
    def watched(self) -> list[Symbol]:
        return [x for each in self.gradients for x in each.sources]

    @functools.cached_property
    def gradients(self) -> list[Differentiates]:
        return _gradients(self.steps)

    @property
    def work(self) -> object:
        """The same for requests that take the same inputs and change the same things."""
        acting = frozenset(step.node for step in self.steps if Does.ASSIGNS in step.does)
        return (
            kind_of(self.host),
            acting,
            tuple((key_of(x), self.feeds[x]) for x in self.parameters),
        )

    @property
    def key(self) -> object:
        return self.work, key_of(self.result), self.is_for_building

    def check(self) -> None:
        if not self.steps:
            raise self.visit.refuse("a run only gives back what it is fed")
        for symbol in self.read:
            if symbol.placeholder and symbol not in self.feeds:
                if symbol.placeholder.default is None and any(
                    symbol in step.reads and not step.branches for step in self.steps
                ):
                    raise self.visit.refuse(
                        f"`{symbol.name}` is not fed, and a statement that this run needs uses it"
                    )
            elif self.cut.get(symbol) and symbol.visit and symbol.visit.unit in self.steps:
                raise self.visit.refuse(
                    f"`{symbol.name}` is fed, and computed together with a tensor that is not"
                )
        for symbol in self.passed_through:
            # An op such as tanh took its gradient from the fed value.
            if not (symbol.tensor and symbol.tensor.ends_linearly and self.feeds[symbol]):
                raise self.visit.refuse(f"a gradient flows through `{symbol.name}`, which is fed")


def _lies_behind(symbol: Symbol, tensor: Tensor, gradient: Differentiates) -> bool:
    return bool(
        tensor.weights & {*gradient.variables} or (tensor.through - {symbol}) & {*gradient.sources}
    )


def _gradients(steps: list[Visit]) -> list[Differentiates]:
    queue = [*steps]
    for step in queue:
        queue += step.branches
    return [x for step in queue for x in step.actions.values() if isinstance(x, Differentiates)]


def upstream(symbols: Iterable[Symbol], feeds: dict[Symbol, bool]) -> list[Visit]:
    """The statements that compute these, in their old order."""

    def makers(found: Iterable[Symbol]) -> list[Visit]:
        return [x.visit.unit for x in found if x.visit and not x.placeholder and not feeds.get(x)]

    steps = dict.fromkeys(makers(symbols))
    queue = [*steps]
    for step in queue:
        fresh = [x for x in (*makers(step.reads), *(y.unit for y in step.after)) if x not in steps]
        steps |= dict.fromkeys(fresh)
        queue += fresh
    return sorted(steps, key=lambda step: step.number)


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
    assert run.fetches is not None
    use, targets, wanted = _use_of(run)
    everything = [each for each in fetched(run.fetches) if isinstance(each, Symbol)]
    pairs = feed_pairs(run.feed_node)
    changing = [
        symbols_in(run.visit.values[key])[0]
        for key, value in pairs or ()
        if not run.visit.calls_out.isdisjoint(ast.walk(value))
    ]

    def request(symbols: list[Symbol], result: Fetch | None) -> Request:
        return Request(run.visit, symbols, run.feeds, result, False, pairs is None, changing)

    whole = request(everything, wanted)
    whole.check()
    if isinstance(wanted, list) and len(wanted) > 1 and not changing and wanted == everything:
        apart = [request([each], each) for each in everything]
        if sum(len(each.steps) for each in apart) == len(whole.steps) and all(
            x.steps for x in apart
        ):
            if not any(Does.ASSIGNS in step.does for step in whole.steps) and pairs is not None:
                return RunPlan(run, use, apart, targets)
    return RunPlan(run, use, [whole], targets)


def _use_of(run: Run) -> tuple[Use, list[ast.expr], Fetch | None]:
    module, fetches = run.visit.module, run.fetches
    outer = module.parent(run.node)
    in_dropped_list = (
        isinstance(outer, ast.ListComp)
        and outer.elt is run.node
        and isinstance(module.parent(outer), ast.Expr)
    )
    if (isinstance(outer, ast.Expr) or in_dropped_list) and not run.inner:
        return Use.DROPS, [], None
    flat = list(fetches) if isinstance(fetches, list | tuple) else []
    match outer:
        case ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)]) if len(
            targets
        ) == len(flat):
            pairs = [
                (x, y) for x, y in zip(targets, flat, strict=True) if not _is_unused(run.visit, x)
            ]
            if not any(isinstance(x, ast.Starred) or is_op(y) for x, y in pairs):
                values = [value for _, value in pairs]
                result = values if len(values) > 1 else next(iter(values), None)
                return Use.UNPACKS if pairs else Use.DROPS, [target for target, _ in pairs], result
        case ast.Assign(targets=[target]) if (
            _is_unused(run.visit, target) and ast.unparse(target) == "_"
        ):
            return Use.DROPS, [], None
        case ast.Subscript(slice=ast.Constant(int(index))) if index < len(flat) and not is_op(
            flat[index]
        ):
            return Use.PICKS, [], flat[index]
    return Use.KEEPS, [], None if fetches is not None and is_op(fetches) else fetches


def _is_unused(visit: Visit, target: ast.expr) -> bool:
    if not isinstance(target, ast.Name):
        return False
    space = visit.module.namespace(target).owner_of(target.id)
    return space is not None and not visit.module.uses(space, target.id)


def share_entries(plans: list[RunPlan]) -> None:
    """A run that drops its results calls the entry of one that does the same and keeps them."""
    requests = [request for plan in plans for request in plan.requests]
    for plan in plans:
        own = plan.requests[0]
        if plan.use is Use.DROPS and any(Does.ASSIGNS in step.does for step in own.steps):
            acting = {step for step in own.steps if Does.ASSIGNS in step.does}
            for other in requests:
                same = (
                    acting <= {*other.steps} and other.work == own.work and other.result is not None
                )
                if same and not any(
                    x.does & Does.MOVES_AVERAGES for x in {*other.steps} - {*own.steps}
                ):
                    plan.requests = [
                        Request(
                            own.visit,
                            other.symbols,
                            own.feeds,
                            other.result,
                            False,
                            own.takes_dict,
                            own.kept,
                        )
                    ]
                    break
