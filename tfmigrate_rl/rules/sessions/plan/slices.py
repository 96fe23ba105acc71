"""What some fetches need of one frame, and whether functions can give exactly that."""

from __future__ import annotations

import ast
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.records import Decisions, Frame, Work
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    Input,
    Named,
    Tensor,
    ancestry,
    has,
    tensors,
)


@dataclass(eq=False)
class Slice:
    frame: Frame
    fetches: tuple[Named, ...]
    works: dict[Work, None] = field(default_factory=dict)
    params: list[Tensor] = field(default_factory=list)
    """Placeholders and fed tensors, oldest first."""
    imports: list[Slice] = field(default_factory=list)
    """What it needs of other frames."""
    collector: Work | None = None
    """The statement that wants it for its summaries or updates alone."""

    def all_works(self) -> Iterator[Work]:
        """A statement comes once for each function that computes it."""
        yield from self.works
        for each in self.imports:
            yield from each.all_works()


class Slicer:
    def __init__(self, decisions: Decisions) -> None:
        self.decisions = decisions
        self._together: dict[Frame, dict[Named, tuple[Named, ...]]] = {}
        self._known: dict[tuple[object, ...], Slice] = {}

    def of(
        self,
        frame: Frame,
        fetches: tuple[Named, ...],
        fed: frozenset[Tensor] = frozenset(),
        anchors: tuple[Work, ...] = (),
    ) -> Slice:
        key = (frame, fetches, frozenset(x for x in fed if isinstance(x, Named)), anchors)
        if key not in self._known:
            self._known[key] = self._slice(Slice(frame, fetches), fed, anchors)
        return self._known[key]

    def _slice(self, result: Slice, fed: frozenset[Tensor], anchors: tuple[Work, ...]) -> Slice:
        frame, params, imported = result.frame, set[Tensor](), dict[tuple[Named, ...], None]()
        queue: list[Tensor | Work] = [*result.fetches, *anchors]
        for each in queue:
            if isinstance(each, Work):
                if each not in result.works:
                    result.works[each] = None
                    queue += tensors(*each.mentions.values())
                    queue += [work for work in each.collects if work.frame is frame]
            elif each in fed or isinstance(each, Input):
                params.add(each)
            elif each.work.frame is frame:
                queue.append(each.work)
            elif isinstance(each, Named):
                group = self._imported_together(frame).get(each, (each,))
                imported[tuple(x for x in group if x not in fed)] = None
        result.imports = [self.of(group[0].work.frame, group, fed) for group in imported]
        self._add_collected(result, fed)
        params.update(x for each in result.imports for x in each.params)
        result.params = sorted(params, key=lambda each: each.serial)
        return result

    def _add_collected(self, result: Slice, fed: frozenset[Tensor]) -> None:
        for work in result.works:
            for home in work.routes:
                present = set(result.all_works())
                missing = tuple(x for x in work.collects if x.frame is home and x not in present)
                if missing and "filters" not in work.traits:
                    result.imports.append(replace(self.of(home, (), fed, missing), collector=work))

    def _imported_together(self, frame: Frame) -> dict[Named, tuple[Named, ...]]:
        """Tensors of another frame that share a computation come from one call."""
        if frame not in self._together:
            self._together[frame] = {}
            named = [x for work in frame.built for x in tensors(*work.mentions.values())]
            foreign = [x for x in named if isinstance(x, Named) and x.work.frame is not frame]
            sets: DisjointSets[Named] = DisjointSets()
            first: dict[Work, Named] = {}
            for each in foreign:
                if not has(ancestry([each]), *EFFECTS):
                    works = self.of(each.work.frame, (each,)).works
                    sets.join(each, *(first.setdefault(work, each) for work in works))
            for group in sets.groups():
                ordered = tuple(sorted(group, key=lambda each: each.serial))
                self._together[frame] |= dict.fromkeys(group, ordered)
        return self._together[frame]

    def check(self, parts: list[Slice], fed: frozenset[Tensor]) -> None:
        """Raises unless calling these does what one run of their fetches did."""
        fetches = [each for part in parts for each in part.fetches]
        cuts = [each for each in fed if isinstance(each, Named)]
        inner = [x for each in cuts for x in each.parents if x.work is each.work]
        wanted = ancestry(fetches, [*cuts, *inner])
        counts = Counter(work for part in parts for work in part.all_works())
        sites = {(each.work, each.site) for each in wanted if has([each], *EFFECTS)}
        for work, count in counts.items():
            for each in work.made:
                if has([each], *EFFECTS) and (work, each.site) not in sites and fetches:
                    raise self._tangled(each, "it builds an op that this run must not start")
            _check_conditions(work)
            if count > 1 and _must_run_once(work, counts):
                raise _declined(work, "two functions would each compute what TF1 computed once")
        _check_training(counts)
        for part in parts:
            _check_single(part)
            _check_collected(part, fed, counts)
        for each in wanted:
            for parent in each.parents:
                if parent in inner and each.work is parent.work:
                    raise self._tangled(parent, "a tensor in the middle of it is fed")

    def _tangled(self, tensor: Tensor, message: str) -> Declined:
        statement = tensor.work.statement
        if isinstance(statement, ast.With):
            self.decisions.split.add(statement)
        elif tensor.builders:
            self.decisions.lifted.add(tensor.builders[0])
        else:
            whole = getattr(statement, "value", None)
            parts = whole.values if isinstance(whole, ast.Dict) else getattr(whole, "elts", ())
            for part in parts:
                if isinstance(part, ast.Call | ast.BinOp):
                    self.decisions.hoists[part] = tensor.work.frame.module
        return _declined(tensor.work, message)


def _declined(work: Work, message: str) -> Declined:
    return Declined(work.frame.module, work.statement, refusals.TANGLED, message)


def _must_run_once(work: Work, counts: Counter[Work]) -> bool:
    is_collected = "updates" in work.traits and any(work in other.collects for other in counts)

    return has(work.made, "random", *EFFECTS) or is_collected


def _check_training(counts: Counter[Work]) -> None:
    """Functions of different scopes run in turn, so the second would see the first's update."""
    trainers = (work for work in counts if has(work.made, "trains"))
    before = {work: {each.work for each in ancestry(work.made)} for work in trainers}
    for first, second in itertools.combinations(before, 2):
        if first.frame is second.frame or first in before[second] or second in before[first]:
            continue
        if any(counts[x] > 1 and has(x.made, "reads") for x in before[first] & before[second]):
            raise _declined(second, "one run trains this and another op from one forward pass")


def _check_conditions(work: Work) -> None:
    """A function runs the ops that it may use before it knows whether it does."""
    for mention, value in work.mentions.items():
        is_optional = work.is_conditional(mention) and not _refines(work.statement, mention)
        if is_optional and has(ancestry(tensors(value)), *EFFECTS):
            raise _declined(work, f"it uses the op `{ast.unparse(mention)}` only sometimes")


def _refines(statement: ast.stmt, mention: ast.expr) -> bool:
    """After `if c: x = f(x)`, `x` needs what it was before, whichever way that went."""
    match statement:
        case ast.If(_, [ast.Assign([target], ast.Call(args=[first, *_]) | ast.BinOp(first))], []):
            return ast.unparse(target) == ast.unparse(first) == ast.unparse(mention)
    return False


def out_of_reach(part: Slice, fed: frozenset[Tensor]) -> Iterator[tuple[Work, Work]]:
    """Statements that gather summaries or updates, each with a source that it cannot call."""
    present = set(part.all_works())
    for work in (each for each in part.works if "filters" not in each.traits):
        for source in (each for each in work.collects if each not in present):
            # A summary that the run could not have computed was not among the selected ones.
            pending = (each for each in source.made if has([each], "pending"))
            if "selects" not in work.traits or not all(lacks_feeds(x, fed) for x in pending):
                yield work, source
    for each in part.imports:
        yield from out_of_reach(each, fed)


def lacks_feeds(tensor: Tensor, fed: frozenset[Tensor]) -> bool:
    inputs = (each for each in ancestry([tensor], fed - {tensor}) if isinstance(each, Input))
    return any("with_default" not in ast.unparse(each.work.statement) for each in inputs)


def _check_collected(part: Slice, fed: frozenset[Tensor], run: Counter[Work]) -> None:
    for work, source in out_of_reach(part, fed):
        is_repeated = source in run and any(source in x.collects for x in run if x is not work)
        if not (is_repeated and "selects" in work.traits):
            raise _declined(work, "it gathers summaries or updates that another function builds")


def _check_single(part: Slice) -> None:
    statements = Counter(work.statement for work in part.works)
    for work in part.works:
        if statements[work.statement] > 1:
            raise _declined(work, "each pass of the loop builds on the graph of the last")
        for target in (x for _, xs in work.derivatives for x in xs if not isinstance(x, Input)):
            if [*part.all_works()].count(target.work) > 1:
                raise _declined(work, "the tensor that it differentiates by is computed twice")
    for each in part.imports:
        _check_single(each)
