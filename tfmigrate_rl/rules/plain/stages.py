"""Cut the graph into functions, so that what several runs need is written, and computed, once.

A run's own function is its *entry*. Statements that several entries need together are a *stage*.
A stage calls another only if no run needs that one for anything else. Otherwise the entry calls
both, and passes the results on.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.rules.plain.actions import AppliesPart, Differentiates
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.requests import Request, key_of, kind_of
from tfmigrate_rl.rules.plain.trace import Owner, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Instance

_StepKey = tuple[ast.AST, ast.AST]
"""A statement, for one class of owner."""


def step_key(step: Visit) -> _StepKey:
    return kind_of(step.call.owner), step.node


def turn_of(step: Visit) -> int:
    """How often its owner had built it before, as a sweep over settings does."""
    earlier = [x for x in step.call.visits if x.node is step.node and x.number < step.number]
    if earlier and isinstance(step.call.owner, Instance):
        raise step.refuse("one object builds the same graph several times")
    return len(earlier)


def with_branches(step: Visit) -> list[Visit]:
    return [step, *(each for inner in step.branches for each in with_branches(inner))]


def gradients_in(step: Visit) -> list[Differentiates]:
    actions = (action for each in with_branches(step) for action in each.actions.values())
    return [each for each in actions if isinstance(each, Differentiates)]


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
        own = {
            key_of(x): x for s in self.steps for y in with_branches(s) for x in y.writes.values()
        }
        if missing := [key for key in self.stage.outputs if key not in own]:
            raise self.steps[0].refuse(f"objects of one class differ in {len(missing)} tensors")
        return [own[key] for key in self.stage.outputs]

    @property
    def inputs(self) -> list[Symbol]:
        read = [x for step in self.steps for x in step.reads]
        read += [x for block in self.inner for x in block.inputs]
        made = {step for block in (self, *self.inner) for step in block.steps}
        return in_order(x for x in read if x.placeholder or not x.visit or x.visit.unit not in made)


def in_order(symbols: Iterable[Symbol]) -> list[Symbol]:
    return sorted(dict.fromkeys(symbols), key=lambda x: x.visit.number if x.visit else 0)


class Stages:
    def __init__(self, requests: list[Request]) -> None:
        self._requests = requests
        self.blocks: dict[Visit, Block] = {}
        self._form(self._shared())
        self._find_outputs()
        self._nest()

    def parts_of(self, request: Request) -> list[Visit | Block]:
        """What its entry consists of, in an order in which it can be computed."""
        parts = [*dict.fromkeys(self.blocks.get(step, step) for step in request.steps)]
        called = {x for each in parts if isinstance(each, Block) for x in each.inner}
        return self.ordered([each for each in parts if each not in called])

    def ordered(self, parts: list[Visit | Block]) -> list[Visit | Block]:
        """Whatever changes nothing comes first, so that it sees the values from before the run."""
        maker = {step: part for part in parts for step in _all_steps(part)}
        waiting, done = sorted(parts, key=lambda x: (_acts(x), x.number)), list[Visit | Block]()
        while waiting:
            ready = next(
                (x for x in waiting if all(maker.get(y, x) in (*done, x) for y in _needs(x))), None
            )
            if ready is None:
                raise _all_steps(waiting[0])[0].refuse(
                    "two objects compute each other's inputs in turn"
                )
            waiting.remove(ready)
            done.append(ready)
        return done

    def _shared(self) -> dict[_StepKey, frozenset[object]]:
        """For each statement that belongs in a stage, who needs it."""
        users: dict[_StepKey, set[object]] = defaultdict(set)
        entries: dict[_StepKey, set[object]] = defaultdict(set)
        inline, wanted = set[_StepKey](), set[_StepKey]()
        for request in self._requests:
            late = set[Visit]()
            for step in request.steps:
                key = step_key(step)
                users[key].add((id(request), id(step.call.owner)))
                entries[key].add(request.key)
                if step.call.owner is not request.host or request.is_for_building:
                    wanted.add(key)
                is_optional = any(
                    x in request.feeds and x not in request.passed_through
                    for x in step.writes.values()
                )
                if (
                    _acts(step)
                    or gradients_in(step)
                    or is_optional
                    or late & {x.unit for x in step.needs()}
                ):
                    late.add(step)
                    inline.add(key)
        return {
            key: frozenset(found)
            for key, found in users.items()
            if key not in inline and (len(entries[key]) > 1 or key in wanted)
        }

    def _form(self, shared: dict[_StepKey, frozenset[object]]) -> None:
        steps = sorted(
            {x for each in self._requests for x in each.steps if step_key(x) in shared},
            key=lambda x: x.number,
        )
        groups: DisjointSets[_StepKey] = DisjointSets()
        watched = {x for each in self._requests for x in each.watched}
        readers: dict[Visit, list[Visit]] = defaultdict(list)
        for step in steps:
            own = step_key(step)
            groups.join(own)
            for symbol in step.reads:
                other = symbol.visit.unit if symbol.visit and not symbol.placeholder else None
                if other and symbol not in watched and other.call.owner is step.call.owner:
                    readers[other].append(step)
                    if shared.get(step_key(other)) == shared[own]:
                        groups.join(own, step_key(other))
        stages = {
            key: stage
            for group in groups.groups()
            for stage in [Stage(frozenset(group))]
            for key in group
        }
        found: dict[tuple[Stage, int, int], Block] = {}
        for step in steps:
            stage, owner = stages[step_key(step)], step.call.owner
            block = found.setdefault((stage, id(owner), turn_of(step)), Block(stage, owner, []))
            block.steps.append(step)
        for block in found.values():
            if not self._is_just_a_call(block.stage, found.values()):
                self.blocks |= dict.fromkeys(block.steps, block)

    def _is_just_a_call(self, stage: Stage, blocks: Iterable[Block]) -> bool:
        """Calling a network is as short as calling a method that does."""
        own = [each for each in blocks if each.stage is stage]
        step = own[0].steps[0]
        if len(stage.keys) > 1 or not isinstance(
            step.actions.get(getattr(step.node, "value", step.node)), AppliesPart
        ):
            return False
        last = {x.steps[-1] for x in self._requests if x.steps and not x.is_for_building}
        built = {x for each in self._requests if each.is_for_building for x in each.steps}
        return not any(each.steps[0] in last or each.steps[0] in built for each in own)

    def _find_outputs(self) -> None:
        found: dict[Stage, list[Symbol]] = defaultdict(list)
        for request in self._requests:
            uses = [(None, x) for x in request.symbols]
            uses += [(self.blocks.get(step), x) for step in request.steps for x in step.reads]
            for user, symbol in uses:
                block = self.blocks.get(symbol.visit.unit) if symbol.visit else None
                if (
                    block
                    and block is not user
                    and not symbol.placeholder
                    and not request.cut.get(symbol)
                ):
                    found[block.stage].append(symbol)
        for stage, symbols in found.items():
            symbols.sort(
                key=lambda x: (
                    (x.visit.node.lineno, [*x.visit.writes.values()].index(x))
                    if x.visit
                    else (0, 0)
                )
            )
            stage.outputs = [*dict.fromkeys(map(key_of, symbols))]

    def _nest(self) -> None:
        pairs, barred = set[tuple[Block, Block]](), set[tuple[Stage, Stage]]()
        for request in self._requests:
            users: dict[Block, set[object]] = defaultdict(set)
            uses = [(None, x) for x in (*request.symbols, *request.watched, *request.feeds)]
            uses += [(self.blocks.get(step), x) for step in request.steps for x in step.reads]
            for user, symbol in uses:
                block = self.blocks.get(symbol.visit.unit) if symbol.visit else None
                if block and block is not user and not symbol.placeholder:
                    users[block].add(user)
            for block, found in users.items():
                for user in (each for each in found if isinstance(each, Block)):
                    pairs.add((user, block))
                    if len(found) > 1 or user.owner is not block.owner:
                        barred.add((user.stage, block.stage))
        for user, block in sorted(pairs, key=lambda pair: pair[1].number):
            if (user.stage, block.stage) not in barred:
                user.inner.append(block)


def _acts(part: Visit | Block) -> bool:
    return isinstance(part, Visit) and Does.ASSIGNS in part.does


def _all_steps(part: Visit | Block) -> list[Visit]:
    if isinstance(part, Visit):
        return [part]
    return [*part.steps, *(step for each in part.inner for step in _all_steps(each))]


def _needs(part: Visit | Block) -> list[Visit]:
    return [each.unit for step in _all_steps(part) for each in step.needs()]
