"""What a run asks of the graph, and the statements that this takes."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable
from dataclasses import dataclass, field

from tfmigrate_rl.rules.plain.actions import Differentiates, Fetch
from tfmigrate_rl.rules.plain.dividing import obstacle_at
from tfmigrate_rl.rules.plain.graph import Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.trace import Call, NotPlain, Owner, Symbol, Visit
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


def in_order(symbols: Iterable[Symbol]) -> list[Symbol]:
    """Each once, as the program made them."""
    return sorted(dict.fromkeys(symbols), key=lambda x: x.visit.number if x.visit else 0)


def maker_of(symbol: Symbol) -> Visit | None:
    """The statement that computes it. Placeholders and parameters have none."""
    return symbol.visit.unit if symbol.visit and not symbol.placeholder else None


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
    is_labelled: bool = False
    """Whether each call names those of the symbols that it wants."""

    @functools.cached_property
    def steps(self) -> list[Visit]:
        return upstream(self.symbols, self.cut)

    @functools.cached_property
    def passed_through(self) -> list[Symbol]:
        """The fed tensors through which TF1 sent gradients on to the variables behind them."""
        gradients = _gradients(upstream(self.symbols, self.feeds))
        return [x for x in self.feeds if any(_passes(each, x) for each in gradients)]

    @functools.cached_property
    def cut(self) -> dict[Symbol, bool]:
        return {
            x: is_always and x not in self.passed_through for x, is_always in self.feeds.items()
        }

    @functools.cached_property
    def host(self) -> Owner:
        """The owner of the tensor that was made last, or of that owner if it needs its tensors."""
        host = (self.steps[-1] if self.steps else self.visit).call.owner
        owners = {step.call.owner for step in self.steps}
        while isinstance(host, Call) and host.part:
            outer = host.part.made_by.call.owner
            makers = [
                x.part.made_by.call.owner for x in owners - {host} if isinstance(x, Call) and x.part
            ]
            is_global = isinstance(kind_of(outer), ast.Module)  # which a method can reach
            if outer not in makers and (outer not in owners or is_global):
                break
            host = outer
        return host

    def place_of(self, step: Visit | None) -> object:
        """Tells apart the objects of one class that the host has."""
        part = step.call.part if step and step.call.owner is not self.host else None
        return part.node if part else None

    @functools.cached_property
    def read(self) -> list[Symbol]:
        return [*dict.fromkeys([*self.symbols, *(x for step in self.steps for x in step.reads)])]

    @functools.cached_property
    def parameters(self) -> list[Symbol]:
        given = in_order(x for x in self.feeds if x in self.read or x in self.kept)
        return sorted(given, key=lambda x: not self.feeds[x])

    @property
    def has_spare_feeds(self) -> bool:
        return len(self.feeds) > len(self.parameters)

    @property
    def watched(self) -> list[Symbol]:
        return [x for each in self.gradients for x in each.sources]

    @functools.cached_property
    def gradients(self) -> list[Differentiates]:
        return _gradients(self.steps)

    @functools.cached_property
    def acting(self) -> set[Visit]:
        """The steps that change something."""
        return {step for step in self.steps if Does.ASSIGNS in step.does}

    @functools.cached_property
    def work(self) -> object:
        """The same for requests that take the same inputs and change the same things."""
        inputs = tuple((key_of(x), self.feeds[x]) for x in self.parameters)
        changes = frozenset((step.node, self.place_of(step)) for step in self.acting)
        return kind_of(self.host), changes, inputs, self.is_labelled

    @functools.cached_property
    def optional_steps(self) -> dict[Visit, list[Symbol]]:
        """Those that must be left out unless one of certain symbols is wanted."""
        if not self.is_labelled:
            return {}
        needs = {symbol: upstream([symbol], self.cut) for symbol in self.symbols}
        found: dict[Visit, list[Symbol]] = {}
        for step in self.steps:
            if Does.ASSIGNS in step.does or any(each.unit in found for each in step.needs()):
                found[step] = [symbol for symbol in self.symbols if step in needs[symbol]]
            elif Does.MOVES_AVERAGES in step.does and not all(step in x for x in needs.values()):
                raise step.refuse("a batch norm's averages move for some fetches only")
        return found

    @functools.cached_property
    def key(self) -> object:
        offered = key_of([*self.symbols]) if self.is_labelled else None
        places = frozenset(filter(None, (self.place_of(x.visit) for x in self.symbols)))
        return self.work, key_of(self.result), places, offered, self.is_for_building

    def check(self) -> None:
        if not self.steps:
            raise self.visit.refuse("a run only gives back what it is fed")
        for symbol in self.read:
            if symbol.placeholder and symbol not in self.feeds:
                users = [x for x in self.steps if symbol in x.reads and not x.branches]
                if users and symbol.placeholder.default is None:
                    raise self._unfed(symbol, users[0])
            elif self.cut.get(symbol) and symbol.visit and symbol.visit.unit in self.steps:
                raise self.visit.refuse(
                    f"`{symbol.name}` is fed, and computed together with a tensor that is not"
                )
        for step in self.steps:
            self._require_no_other_effects(step)
        self._require_no_inner_updates()
        for symbol in self.passed_through:
            # An op such as tanh took its gradient from the fed value.
            if not (symbol.tensor and symbol.tensor.ends_linearly and self.feeds[symbol]):
                raise self.visit.refuse(f"a gradient flows through `{symbol.name}`, which is fed")

    def _unfed(self, symbol: Symbol, user: Visit) -> NotPlain:
        message = f"`{symbol.name}` is not fed, and a statement that this run needs uses it"
        later = (step for step in self.steps if step is user or user in upstream(step.reads, {}))
        obstacles = (obstacle_at(step, self.visit, message) for step in later)
        return next(filter(None, obstacles), None) or self.visit.refuse(message)

    def _require_no_inner_updates(self) -> None:
        """TF1 made one only in the runs that needed the tensor which waits for it."""
        results = [*(x.tensor for x in self.symbols), *(x.target for x in self.gradients)]
        wanted = set[object]().union(*(each.awaits for each in results if each))
        for step in (x for each in self.steps for x in (each, *each.branches)):
            if not step.inner_updates <= wanted:
                message = "a statement makes an update for a tensor that this run does not use"
                raise obstacle_at(step, self.visit, message) or self.visit.refuse(message)

    def _require_no_other_effects(self, step: Visit) -> None:
        """A statement is computed whole, where TF1 ran only the ops that were asked for."""
        ops = [each for each in step.writes.values() if each.tensor and each.tensor.acts]
        if isinstance(step.node, ast.For):  # its other variables end with the turn
            ops = [each for each in ops if each.gives is Yield.STRUCTURE]
        value = step.node.value if isinstance(step.node, ast.Assign | ast.Return) else None
        is_display = isinstance(value, ast.Tuple | ast.List | ast.Dict) and len(step.writes) > 1
        is_display |= isinstance(step.node, ast.Assign) and isinstance(value, ast.Tuple)
        if len(ops) < (1 if is_display else 2) or (
            all(each in self.read for each in ops) and not self.is_labelled
        ):
            return
        message = "a statement makes several updates, of which this run wants only some"
        if obstacle := obstacle_at(step, self.visit, message):
            raise obstacle
        if is_display or isinstance(step.node, ast.For | ast.If | ast.Return):
            raise self.visit.refuse(message)


def _passes(gradient: Differentiates, symbol: Symbol) -> bool:
    """Whether the gradient goes through the tensor, to something that lies behind it."""
    tensor = symbol.tensor
    if tensor is None or symbol not in gradient.target.through:
        return False
    behind = tensor.weights | (tensor.through - {symbol})
    return not behind.isdisjoint([*gradient.variables, *gradient.sources])


def _gradients(steps: list[Visit]) -> list[Differentiates]:
    queue = [*steps]
    for step in queue:
        queue += step.branches
    return [x for step in queue for x in step.actions.values() if isinstance(x, Differentiates)]


def upstream(symbols: Iterable[Symbol], feeds: dict[Symbol, bool]) -> list[Visit]:
    """The statements that compute these, in their old order."""

    def makers(found: Iterable[Symbol]) -> list[Visit]:
        return [step for x in found if not feeds.get(x) and (step := maker_of(x))]

    steps = dict.fromkeys(makers(symbols))
    queue = [*steps]
    for step in queue:
        fresh = [x for x in (*makers(step.reads), *(y.unit for y in step.after)) if x not in steps]
        steps |= dict.fromkeys(fresh)
        queue += fresh
    return sorted(steps, key=lambda step: step.number)
