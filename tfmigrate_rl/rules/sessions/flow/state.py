"""The evaluator's state: frames, slots, and the statement that is being executed."""

from __future__ import annotations

import abc
import ast
import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import TypeVar

from tfmigrate_rl.analysis import arguments
from tfmigrate_rl.analysis.evaluation.errors import may_be_cut_short
from tfmigrate_rl.analysis.evaluation.evaluator import Evaluator
from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.analysis.programs import is_test
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.needs import Decision, Decisions, Needs
from tfmigrate_rl.rules.sessions.flow.records import (
    Execution,
    Fork,
    Frame,
    Nesting,
    Sides,
    Slot,
    Trace,
)
from tfmigrate_rl.rules.sessions.flow.traits import Trait
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    INHERITED,
    UNKNOWN,
    Closure,
    Const,
    Either,
    Instance,
    Kind,
    Map,
    Partial,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    TfObject,
    Value,
    ancestry,
    constant_from,
    has,
    is_a,
    join,
    leaves,
    options,
    tensors,
    tf_objects,
)
from tfmigrate_rl.rules.sessions.syntax import has_unbound_name

Arguments = arguments.Arguments[Value]
Slots = dict[str, Slot]
_Way = TypeVar("_Way")
_Result = TypeVar("_Result")


class State(Evaluator[Value, Frame]):
    composes = False
    """Whether the functions are put together at run time, so that a tensor needs no one source."""
    may_assume = False

    def __init__(self, project: Project, trace: Trace, followed: set[Module]) -> None:
        super().__init__(Frame(trace.entry[0], ast.Pass(), lifted=True))
        self.project, self.trace = project, trace
        self._decisions, self.needs = Decisions(), Needs()
        self.undecided: set[tuple[Decision, ast.AST]] = set()
        """What it has taken to be so. Until one of these is decided, it would do the same again."""
        self.followed = followed
        """The files that use TensorFlow, or import one that does."""
        self.execution = Execution(self.stack[0], ast.Pass())
        self.modules: dict[Module, Frame] = {}
        self.instances: list[Instance] = []
        self.uncalled: list[Value] = []
        self.path: list[object] = []
        self.pending: list[Execution] = []
        self.controls: list[Tensor] = []
        self.session: TfObject | None = None
        self.depth = self.loops = 0
        self.sides: Sides = ()
        self.passes: tuple[object, ...] = ()
        self.open_subscripts: set[ast.Subscript] = set()
        """The subscripts that take any one of a container's items."""
        self.seeded_draws: dict[Tensor, dict[ast.AST, tuple[Module, str]]] = {}
        """Ops that have a seed of their own, with the respelling that a variable's start needs."""
        self.tf_events = 0
        """Grows whenever something happens that has to do with TensorFlow."""
        self.inert_results: dict[tuple[object, ...], Value] = {}
        """The results of calls during which it did not."""
        self._journals: list[dict[tuple[int, str], tuple[Slots, Slot | None]]] = []

    @abc.abstractmethod
    def call(self, function: Value, arguments: Arguments) -> Value: ...

    @property
    def at_level(self) -> bool:
        """Whether the code being followed is written in the statement that is at work."""
        return self.frame is self.execution.frame or self.frame.inside is self.execution

    @property
    def is_made_up(self) -> bool:
        """Whether the outermost call is one that nothing in sight makes."""
        return len(self.stack) > 1 and not isinstance(self.stack[1].node, ast.Module)

    def declined(self, node: ast.AST, refusal: Refusal, message: str) -> Declined:
        return Declined(self.module, node, refusal, message)

    def require_composing(self, node: ast.AST, message: str) -> None:
        if not self.composes:
            raise self.declined(node, refusals.GRAPH_API, message)

    def doubt(self, cause: Declined) -> None:
        """Composed functions can go where tensors went. If they got there, only a run shows."""
        # A test or a draft that cannot run would keep the code that it uses from its verdict.
        is_draft = has_unbound_name(cause.module, cause.module.statement(cause.node))
        if not self.may_assume or is_draft or is_test(self.trace.entry[0]):
            raise cause
        self.trace.doubts.append(cause)

    def builders(self) -> tuple[ast.AST, ...]:
        running = [frame.node for frame in self.stack if not frame.lifted]
        return tuple([node for node in running if type(node) is ast.FunctionDef])

    def resume(self, decisions: Decisions) -> None:
        """Go on under these decisions, with a new report of what is needed."""
        self._decisions, self.needs = decisions, Needs()

    def is_decided(self, decision: Decision, node: ast.AST) -> bool:
        """What it has asked for counts at once: a hopeless program is followed only one time."""
        if (key := (decision, node)) in self._decisions or key in self.needs.decisions:
            return True
        self.undecided.add(key)
        return False

    def lift(self) -> None:
        """The functions that are running cannot stay builders."""
        self.needs.decide(Decision.LIFTED, *self.builders())

    def hand_over(self, *values: Value) -> None:
        """To code that is not followed, which may call them or their methods."""
        for each in (leaf for value in values for leaf in leaves(value)):
            if isinstance(each, Closure | Partial):
                self.uncalled.append(each)
            if isinstance(each, Closure | Partial | Instance):
                self.trace.note_hidden_call()

    def respell(self, node: ast.AST, how: str) -> None:
        self.trace.respellings[node] = self.module, how

    def note_hashed(self, node: ast.AST, *keys: Value) -> None:
        if any(is_a(each, Kind.VARIABLE) for each in keys):
            self.trace.hashed = self.trace.hashed or (self.module, node)

    @contextlib.contextmanager
    def executing(self, execution: Execution) -> Iterator[Execution]:
        outer, self.execution = self.execution, execution
        try:
            yield execution
        finally:
            self.execution = outer

    @contextlib.contextmanager
    def within(self, step: ast.Call | int) -> Iterator[None]:
        """A call, or the pass of an unrolled loop with this number."""
        self.path.append(step)
        try:
            yield
        finally:
            self.path.pop()

    @contextlib.contextmanager
    def for_all_passes(self) -> Iterator[None]:
        outer, self.passes = self.passes, (*self.passes, object())
        try:
            yield
        finally:
            self.passes = outer

    def twice_if_it_initializes(self, follow: Callable[[], _Result]) -> _Result:
        """For what may be repeated. The second time shows whether it resets variables."""
        known, result = len(self.trace.runs), follow()
        return follow() if self.trace.initializes_since(known) else result

    def aside(self) -> contextlib.AbstractContextManager[Execution]:
        """Keep what an expression mentions and makes apart from its statement's."""
        return self.executing(Execution(self.frame, self.execution.statement, Nesting(self.depth)))

    def fork(
        self, node: ast.AST, ways: Sequence[_Way], follow: Callable[[_Way], _Result]
    ) -> list[Callable[[], _Result]]:
        """A function that follows each of the ways which this trace takes."""
        fork, outer, case = Fork(node, self._runs_once()), self.sides, self.trace.case
        taken = range(len(ways))
        if self.is_decided(Decision.CASES, node):
            if node not in case:
                self.trace.other_cases += [case | {node: index} for index in taken[1:]]
            taken = taken[: case.setdefault(node, 0) + 1][-1:]

        def side(index: int) -> _Result:
            self.sides = (*outer, (fork, index)) if len(ways) > 1 else outer
            try:
                return follow(ways[index])
            finally:
                self.sides = outer

        return [functools.partial(side, index) for index in taken]

    def either(self, node: ast.AST, ways: Sequence[_Way], follow: Callable[[_Way], Value]) -> Value:
        """What an expression gives that takes one of these ways."""
        self.depth += 1
        values = [way() for way in self.fork(node, ways, follow)]
        self.depth -= 1
        return join(values)

    def _runs_once(self) -> bool:
        """For the object under construction, or in all."""
        for frame in reversed(self.stack):
            if isinstance(frame.node, Comprehension):
                break
            if isinstance(frame.node, ast.Module) or getattr(frame.node, "name", "") == "__init__":
                return frame.loops == self.loops
        return False

    # Slots

    def set(self, slots: Slots, name: str, slot: Slot | None) -> None:
        if self._journals:
            self._journals[-1].setdefault((id(slots), name), (slots, slots.get(name)))
        if slot is None:
            slots.pop(name, None)
        else:
            slots[name] = slot

    def slot(self, value: Value, binding: ast.AST) -> Slot:
        return Slot(value, self.execution, frozenset({binding}), self.builders())

    def read(self, slot: Slot, node: ast.expr) -> Value:
        for binding in slot.bindings:
            self.trace.uses[binding].add(node)
        if slot.execution is self.execution and self.at_level:
            self.execution.reads.own.add(node)
        if slot.value is UNKNOWN or isinstance(slot.value, Const):
            return slot.value
        inside = [x for x in leaves(slot.value) if isinstance(x, (Tensor, TfObject))]
        self.tf_events += bool(inside)
        found = [x for x in inside if isinstance(x, Tensor)]
        if not found:
            return slot.value
        if slot.execution is self.execution:
            if isinstance(node, ast.Attribute) and not self.at_level and not slot.builders:
                self.lift()
            return slot.value
        raw = [each for each in found if type(each) is Tensor]
        if any(each.execution is not self.execution for each in raw):
            self.needs.decide(Decision.LIFTED, *slot.builders)
            message = f"`{ast.unparse(node)}` holds tensors that were put there from afar"
            raise self.declined(node, refusals.ESCAPES, message)
        if not self.at_level:
            self.lift()
            self.execution.reads.from_afar = self.module, node
        elif not raw:
            self.execution.reads.mentions[node] = slot.value
            self.execution.reads.unsure.update([] if slot.certain else [node])
        return slot.value

    def branches(self, *ways: Callable[[], bool]) -> bool:
        """Follow each way from the same state, and join what they leave."""
        outcomes = []
        touched: dict[tuple[int, str], tuple[Slots, Slot | None]] = {}
        self.depth += 1
        for way in ways:
            self._journals.append({})
            try:
                goes_on = way()
            finally:
                journal = self._journals.pop()
            left = {key: slots.get(key[1]) for key, (slots, _) in journal.items()}
            for (_, name), (slots, before) in journal.items():
                slots.pop(name, None) if before is None else slots.update({name: before})
            touched |= journal
            outcomes.append((goes_on, left))
        self.depth -= 1
        for key, (slots, before) in touched.items():
            is_local = slots is self.frame.slots
            live = [left for goes_on, left in outcomes if goes_on or not is_local]
            ends = [left.get(key, before) for left in live or [left for _, left in outcomes]]
            self.set(slots, key[1], _joined(ends, self.execution))
            for each in (x for slot in ends if slot for x in options(slot.value)):
                if isinstance(each, Seq | Map):  # a later branch is not the one that made it
                    each.depth = min(each.depth, self.depth)
        return any(goes_on for goes_on, _ in outcomes)

    @contextlib.contextmanager
    def attempting(self, node: ast.Try | ast.With) -> Iterator[None]:
        """After an error in the block, a variable that it binds anew may have its old value."""
        if not may_be_cut_short(node):
            yield
            return
        self._journals.append({})
        self.depth += 1
        try:
            yield
        finally:
            journal = self._journals.pop()
        self.depth -= 1
        for (_, name), (slots, before) in journal.items():
            after = slots.pop(name, None)
            slots.update({name: before} if before else {})
            self.set(slots, name, _joined([before, after], self.execution) if before else after)
            for each in options(after.value) if after else ():
                if isinstance(each, Seq | Map):
                    each.depth = min(each.depth, self.depth)

    # Tensors

    def op(self, *inputs: Value, traits: tuple[Trait, ...] = ()) -> Value:
        if self.is_decided(Decision.EAGER, self.execution.statement):
            return constant_from(inputs, traits)
        variables = set(tf_objects(inputs, Kind.VARIABLE))
        self.execution.graph.variables |= variables
        reads = (Trait.READS,) if variables else ()
        traits += (Trait.OP,) if EFFECTS.intersection(traits) - {Trait.ACTS} else ()
        parents = (*tensors(*inputs), *self.controls)
        self.tf_events += 1
        self.check_choices(*inputs)
        for each in parents:
            if isinstance(each, Placeholder):
                each.is_used = True
        site, own = (*self.path,), frozenset(traits + reads)
        return self._add(Tensor(self.execution, parents, own, site, self.builders(), self.depth))

    def part_of(self, whole: Value, traits: tuple[Trait, ...] = ()) -> Value:
        """An item or attribute of a tensor, or of what may be a structure of them."""
        return self.op(whole, traits=traits)

    def fixed_tensor(self, inputs: list[Value]) -> Value:
        return constant_from(inputs, execution=self.execution)

    def note_start(self, sources: Set[Tensor]) -> None:
        """A variable's start is computed from these."""
        named = (each for each in sources if isinstance(each, StoredTensor))
        self.needs.decide(Decision.EAGER, *(each.execution.statement for each in named))

    def _add(self, tensor: Tensor) -> Tensor:
        self.execution.graph.tensors.append(tensor)
        return tensor

    def check_choices(self, *values: Value) -> None:
        """A traced function runs every op that it builds, not only the one that it picks."""
        for value in values:
            if isinstance(value, Seq):
                self.check_choices(*(each for each in value.items if not isinstance(each, Seq)))
            elif isinstance(value, Either):
                reached = [ancestry(tensors(each)) for each in value.options]
                odd = set[Tensor]().union(*reached) - set[Tensor].intersection(*reached)
                sure = (
                    x
                    for x in odd
                    if x.execution is self.execution and x.depth <= self.execution.nesting.depth
                )
                built = (each for each in sure if has([each], *EFFECTS))
                self.refuse_effects(built, "it builds several ops and then picks one")

    def refuse_effects(self, found: Iterable[Tensor], message: str) -> None:
        if has(found, Trait.OP):
            raise self.execution.declined(refusals.TANGLED, message)

    def opened(self, value: Value) -> Value:
        """What is inside a named value, for the statement at work to take apart."""
        return self._reopened(value.inner, value) if isinstance(value, StoredTensor) else value

    def _reopened(self, value: Value, whole: StoredTensor) -> Value:
        match value:
            case Seq():
                return Seq([self._reopened(item, whole) for item in value.items], value.exact)
            case Map():
                entries = [(key, self._reopened(item, whole)) for key, item in value.entries]
                return Map(entries, value.exact)
            case Either():
                return join(self._reopened(each, whole) for each in value.options)
            case Tensor():
                traits = value.traits & INHERITED | {Trait.PART}
                return self._add(Tensor(self.execution, (value,), traits))
        return value


def _joined(slots: list[Slot | None], execution: Execution) -> Slot | None:
    present = list(dict.fromkeys(slot for slot in slots if slot))
    if not present:
        return None
    certain = None not in slots and all(slot.certain for slot in present)
    if len(present) == 1:
        only = present[0]
        return Slot(only.value, only.execution, only.bindings, only.builders, certain)
    values = [slot.value for slot in present]
    # Placeholders that the branches make for one name are one input.
    unused = [each for each in values if isinstance(each, Placeholder) and not each.is_used]
    if len(unused) == len(values) and len({each.name for each in unused}) == 1:
        values = values[:1]
    mine = [slot for slot in present if slot.execution is execution]
    return Slot(
        join(values) if values else UNKNOWN,
        execution if mine else present[0].execution,
        frozenset[ast.AST]().union(*(slot.bindings for slot in present)),
        tuple(dict.fromkeys(node for slot in present for node in slot.builders)),
        certain and len(mine) in (0, len(present)),
    )
