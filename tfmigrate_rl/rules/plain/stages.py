"""Cut the graph into functions, so that what several runs need is written, and computed, once.

A run's own function is its *entry*. Statements that several entries need together are a *stage*.
A stage calls another only if no run needs that one for anything else. Otherwise the entry calls
both, and passes the results on.
"""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.rules.plain.actions import (
    AppliesGradients,
    AppliesLayer,
    AppliesPart,
    Differentiates,
)
from tfmigrate_rl.rules.plain.graph import Optimizer, Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.requests import Request, in_order, key_of, kind_of, maker_of, upstream
from tfmigrate_rl.rules.plain.trace import Action, Owner, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Instance

_StepKey = tuple[ast.AST, ast.stmt]
"""A statement, for one class of owner."""


def step_key(step: Visit) -> _StepKey:
    return kind_of(step.call.owner), step.node


def turn_of(step: Visit) -> int:
    """How often its owner had built it before, as a sweep over settings does."""
    if step.turn and isinstance(step.call.owner, Instance):
        raise step.refuse("one object builds the same graph several times")
    return step.turn


def value_of(statement: ast.AST) -> ast.expr | None:
    kinds = ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return
    return statement.value if isinstance(statement, kinds) else None


def main_action(visit: Visit) -> Action | None:
    """That of the statement's whole value."""
    return visit.actions.get(value_of(visit.node) or visit.node)


def with_branches(step: Visit) -> list[Visit]:
    return [step, *(each for inner in step.branches for each in with_branches(inner))]


def written_by(step: Visit) -> list[Symbol]:
    return [symbol for each in with_branches(step) for symbol in each.writes.values()]


def gradients_in(step: Visit) -> list[Differentiates]:
    actions = (action for each in with_branches(step) for action in each.actions.values())
    return [each for each in actions if isinstance(each, Differentiates)]


def optimizers_in(step: Visit) -> list[Optimizer]:
    actions = (action for each in with_branches(step) for action in each.actions.values())
    users = (each for each in actions if isinstance(each, Differentiates | AppliesGradients))
    return [each.optimizer for each in users if each.optimizer]


@dataclass(eq=False, repr=False)
class Stage:
    """As it stands in the source. Each object that has it has a `Block`."""

    keys: frozenset[_StepKey]
    outputs: list[object] = field(default_factory=list)
    """The keys of the symbols that it returns."""


@dataclass(eq=False, repr=False)
class Block:
    stage: Stage
    owner: Owner
    steps: list[Visit]
    inner: list[Block] = field(default_factory=list)
    """Those that it calls itself."""

    @property
    def number(self) -> int:
        return self.steps[-1].number

    @property
    def turn(self) -> int:
        return turn_of(self.steps[0])

    @property
    def outputs(self) -> list[Symbol]:
        own = {key_of(symbol): symbol for step in self.steps for symbol in written_by(step)}
        if missing := [key for key in self.stage.outputs if key not in own]:
            raise self.steps[0].refuse(f"objects of one class differ in {len(missing)} tensors")
        return [own[key] for key in self.stage.outputs]

    @functools.cached_property
    def all_steps(self) -> list[Visit]:
        """With those of its inner blocks. Like `inputs`, it is read once those are settled."""
        return [*self.steps, *(step for each in self.inner for step in each.all_steps)]

    @functools.cached_property
    def inputs(self) -> list[Symbol]:
        read = [x for step in self.steps for x in step.reads]
        read += [x for block in self.inner for x in block.inputs]
        made = {step for block in (self, *self.inner) for step in block.steps}
        return in_order(x for x in read if maker_of(x) not in made)


class Stages:
    def __init__(self, requests: list[Request]) -> None:
        self._requests = requests
        self.needed = {step for each in requests for step in each.steps}
        self.blocks: dict[Visit, Block] = {}
        self._parts: dict[Request, list[Visit | Block]] = {}
        self._form(self._shared())
        self._find_outputs()
        self._nest()

    def parts_of(self, request: Request) -> list[Visit | Block]:
        """What its entry consists of, in an order in which it can be computed."""
        if request not in self._parts:
            parts = [*dict.fromkeys(self.blocks.get(step, step) for step in request.steps)]
            called = {x for each in parts if isinstance(each, Block) for x in each.inner}
            self._parts[request] = self.ordered([each for each in parts if each not in called])
        return self._parts[request]

    def ordered(self, parts: list[Visit | Block]) -> list[Visit | Block]:
        """Whatever changes nothing comes first, so that it sees the values from before the run."""
        if len(parts) < 2:
            return parts
        maker = {step: part for part in parts for step in all_steps(part)}
        waiting = sorted(parts, key=lambda x: (acts(x), x.number))
        done: dict[Visit | Block, None] = {}

        def is_ready(part: Visit | Block) -> bool:
            makers = (maker.get(step, part) for step in _needs(part))
            return all(each is part or each in done for each in makers)

        while waiting:
            ready = next(filter(is_ready, waiting), None)
            if ready is None:
                first = all_steps(waiting[0])[0]
                raise first.refuse("two objects compute each other's inputs in turn")
            waiting.remove(ready)
            done[ready] = None
        return [*done]

    def _shared(self) -> dict[_StepKey, set[object]]:
        """For each statement that belongs in a stage, who needs it."""
        users: dict[_StepKey, set[object]] = defaultdict(set)
        entries: dict[_StepKey, set[object]] = defaultdict(set)
        inline, wanted = set[_StepKey](), set[_StepKey]()
        for request in self._requests:
            inline.update(map(step_key, _left_to_entry(request)))
            for step in request.steps:
                key = step_key(step)
                users[key].add((id(request), id(step.call.owner)))
                entries[key].add(request.key)
                if step.call.owner is not request.host or request.is_for_building:
                    wanted.add(key)
        wanted |= {key for key, found in entries.items() if len(found) > 1}
        return {key: users[key] for key in wanted - inline}

    def _form(self, shared: dict[_StepKey, set[object]]) -> None:
        steps = sorted((x for x in self.needed if step_key(x) in shared), key=lambda x: x.number)
        stages: dict[_StepKey, Stage] = {}
        for group in self._groups(steps, shared).groups():
            stages |= dict.fromkeys(group, Stage(frozenset(group)))
        found: dict[tuple[Stage, int, int], Block] = {}
        for step in steps:
            stage, owner = stages[step_key(step)], step.call.owner
            block = found.setdefault((stage, id(owner), turn_of(step)), Block(stage, owner, []))
            block.steps.append(step)
        ends = {x.steps[-1] for x in self._requests if x.steps and not x.is_for_building}
        ends |= {x for each in self._requests if each.is_for_building for x in each.steps}
        worthwhile = {
            x.stage for x in found.values() if x.steps[0] in ends or not _is_just_a_call(x)
        }
        for block in found.values():
            if block.stage in worthwhile:
                self.blocks |= dict.fromkeys(block.steps, block)

    def _groups(
        self, steps: list[Visit], shared: dict[_StepKey, set[object]]
    ) -> DisjointSets[_StepKey]:
        """A statement joins those that it reads from, if the same runs need them."""
        groups: DisjointSets[_StepKey] = DisjointSets()
        watched = {x for each in self._requests for x in each.watched}
        for step in steps:
            own = step_key(step)
            groups.join(own)
            for other in filter(None, (maker_of(x) for x in step.reads if x not in watched)):
                key = step_key(other)
                if other.call.owner is step.call.owner and shared.get(key) == shared[own]:
                    groups.join(own, key)
        return groups

    def _uses(
        self, request: Request, own: Iterable[Symbol]
    ) -> Iterator[tuple[Block | None, Block, Symbol]]:
        """Each tensor that leaves a block, after its user and that block. None is the entry."""
        uses: list[tuple[Block | None, Symbol]] = [(None, x) for x in own]
        uses += [(self.blocks.get(step), x) for step in request.steps for x in step.reads]
        for user, symbol in uses:
            maker = maker_of(symbol)
            if maker in self.blocks and self.blocks[maker] is not user:
                yield user, self.blocks[maker], symbol

    def _find_outputs(self) -> None:
        found: dict[Stage, list[Symbol]] = defaultdict(list)
        for request in self._requests:
            for _, block, symbol in self._uses(request, request.symbols):
                if not request.cut.get(symbol) and symbol.gives is not Yield.NOTHING:
                    found[block.stage].append(symbol)
        for stage, symbols in found.items():
            stage.outputs = [*dict.fromkeys(map(key_of, sorted(symbols, key=_place_in_source)))]

    def _nest(self) -> None:
        pairs, barred = set[tuple[Block, Block]](), set[tuple[Stage, Stage]]()
        for request in self._requests:
            users: dict[Block, set[Block | None]] = defaultdict(set)
            own = *request.symbols, *request.watched, *request.feeds
            for user, block, _ in self._uses(request, own):
                users[block].add(user)
            for block, found in users.items():
                for user in filter(None, found):
                    pairs.add((user, block))
                    if len(found) > 1 or user.owner is not block.owner:
                        barred.add((user.stage, block.stage))
        for user, block in sorted(pairs, key=lambda pair: pair[1].number):
            if (user.stage, block.stage) not in barred:
                user.inner.append(block)


def _is_just_a_call(block: Block) -> bool:
    """Calling a network or layer is as short as calling a method that does."""
    applies = isinstance(main_action(block.steps[0]), AppliesPart | AppliesLayer)
    return applies and len(block.stage.keys) == 1


def _left_to_entry(request: Request) -> set[Visit]:
    """The gradients, what a feed may replace, most updates, and all that follows from those."""
    found, optional = set[Visit](), set[Visit]()
    fed, copies = request.feeds.keys() - request.passed_through, _copies(request)
    for step in request.steps:
        if not fed.isdisjoint(step.writes.values()):
            optional.add(step)
        follows = not found.isdisjoint(_needs(step))
        if (acts(step) and step not in copies) or gradients_in(step) or follows:
            found.add(step)
    return found | optional


def _copies(request: Request) -> set[Visit]:
    """Its updates, if they are one op without result or input, as a target network's copy is."""
    ops = [x for x in request.symbols if x.tensor and x.tensor.acts]
    if len(ops) != 1 or ops[0].gives is not Yield.NOTHING or request.is_labelled:
        return set()
    steps = {*upstream(ops, {})}
    others = {*upstream((x for x in request.symbols if x is not ops[0]), {})}
    has_inputs = any(x.placeholder or x in request.feeds for step in steps for x in step.reads)
    is_apart = others.isdisjoint(steps) and len({id(step.call.owner) for step in steps}) == 1
    is_simple = not any(optimizers_in(x) or x.after for x in steps) and all(
        symbol.tensor and symbol.tensor.acts for x in steps for symbol in x.writes.values()
    )
    return steps if is_apart and is_simple and not has_inputs else set()


def _place_in_source(symbol: Symbol) -> tuple[int, int]:
    assert symbol.visit
    return symbol.visit.node.lineno, [*symbol.visit.writes.values()].index(symbol)


def acts(part: Visit | Block) -> bool:
    return any(Does.ASSIGNS in step.does for step in all_steps(part))


def all_steps(part: Visit | Block) -> list[Visit]:
    return [part] if isinstance(part, Visit) else part.all_steps


def _needs(part: Visit | Block) -> list[Visit]:
    return [each.unit for step in all_steps(part) for each in step.needs()]
