"""Restate the planned functions and runs without the frames and values that they came from."""

import ast
import functools

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import (
    Access,
    Call,
    Fed,
    Feeds,
    Function,
    Invocation,
    Piece,
    Ref,
    Route,
    RunSite,
    Scope,
    Way,
    refs_in,
)
from tfmigrate_rl.rules.sessions.flow.feeds import key_name
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.values import NONE, Map, Tensor, TfObject, tensors
from tfmigrate_rl.rules.sessions.plan.functions import Outline
from tfmigrate_rl.rules.sessions.plan.keys import has_dict, spelled_feeds
from tfmigrate_rl.rules.sessions.plan.races import race_in
from tfmigrate_rl.rules.sessions.plan.requests import ForeignCall, Handle, Request, Requests
from tfmigrate_rl.rules.sessions.plan.runs import PlannedPiece, PlannedRun, fed_tensors
from tfmigrate_rl.rules.sessions.plan.scopes import FollowedScope
from tfmigrate_rl.rules.sessions.plan.slices import Slice, out_of_reach
from tfmigrate_rl.rules.sessions.syntax import is_inert

_SUMMARIES_APART = (
    "Each of these merged summaries now holds only those of its own object. "
    "In TF1 one could repeat those of another."
)


class Describer:
    def __init__(
        self,
        requests: Requests,
        outlines: dict[FollowedScope, list[Outline]],
        runs: dict[ast.Call, list[PlannedRun]],
    ) -> None:
        self._requests = requests
        self._fed = functools.cache(lambda tensor: Fed(key_name(tensor)))
        planned = (each for cases in runs.values() for each in cases)
        with_dicts = (each for each in planned if each.is_joint or has_dict(each.run))
        self._by_name = {x.request.final for each in with_dicts for x in each.pieces if x.request}
        self._functions: dict[Outline, Function] = {}
        for followed, found in outlines.items():
            scope = _scope(followed)
            self._functions |= {each: self._function(scope, each, found) for each in found}
        self._answers = {x.request: function for x, function in self._functions.items()}

    # Functions

    def functions(self) -> dict[Scope, tuple[Function, ...]]:
        found: dict[Scope, tuple[Function, ...]] = {}
        for function in self._functions.values():
            found[function.scope] = (*found.get(function.scope, ()), function)
        return found

    def calls(self) -> dict[Function, tuple[Call, ...]]:
        return {each: tuple(map(self._call, x.calls)) for x, each in self._functions.items()}

    def _function(self, scope: Scope, outline: Outline, others: list[Outline]) -> Function:
        request = outline.request
        return Function(
            scope,
            outline.place,
            outline.body,
            outline.params,
            outline.result,
            fetches=request.fetches if request else None,
            owner=request.owner if request else None,
            takes_keywords=request in self._by_name,
            is_dependent=outline.is_dependent,
            differentiated=frozenset()
            if outline.is_dependent
            else self._differentiated(outline, others),
        )

    def _differentiated(self, outline: Outline, others: list[Outline]) -> frozenset[Ref]:
        scopes, first = self._requests.scopes, outline.place.statements[0].node
        inlined = (x for x in outline.calls if isinstance(x, Outline) and x.is_dependent)
        own = {built.node for x in (outline, *inlined) if x.body for built in x.body.statements}
        askers = [x.request for x in others if x.request and first in x.request.statements]
        fed = {
            ref for each in ([outline.request] if outline.request else askers) for ref in each.fed
        }
        found = set()
        for gradient in self._requests.fed_gradients:
            tensor, frame = gradient.fed, gradient.execution.frame
            if gradient.execution.statement in own and (ref := scopes.ref(frame, tensor)) in fed:
                inputs = self._requests.slicer.of(tensor.execution.frame, (tensor,)).params
                needed = {ref, *(scopes.ref(frame, each) for each in inputs)}
                if not ref.is_mentioned or not needed <= set(outline.params):
                    raise gradient.declined()
                found.add(ref)
        return frozenset(found)

    def _call(self, call: Outline | ForeignCall) -> Call:
        if isinstance(call, Outline):
            return Call(self._functions[call], call.params, tuple(refs_in(call.result)), None)
        route = self._route(call.request, call.handles)
        return Call(route.function, call.args, call.outputs, route)

    def _route(self, request: Request, handles: list[Handle]) -> Route:
        access, handle = self._requests.way_to(request.final, handles)
        is_carried = access is Access.ATTACHED
        carrier = self._answers[self._requests.alone(handle.stored)] if is_carried else None
        return Route(self._answers[request.final], access, handle.node, handle.path, carrier)

    # Runs

    def site(self, cases: list[PlannedRun], is_reset: bool) -> RunSite:
        first, run = cases[0], cases[0].run
        forms = {
            frozenset((x.way, *x.elements, None, *x.returned) for x in each.pieces)
            for each in cases
        }
        if len(forms) > 1:
            self._requests.slicer.needs.last_resorts.add((Decision.JOINT, run.call))
            raise Declined(run.module, run.call, refusals.UNKNOWN_FETCH, refusals.NO_ONE_CALL)
        distinct = {each.elements[0]: each for each in first.pieces}.values()
        pieces = tuple(self._piece(each, cases, is_reset) for each in distinct)
        calls = sum(bool(each.invocations) for each in pieces)
        if run.feed_node and calls > 1 and not is_inert(run.feed_node):
            self._requests.slicer.needs.edits.hoists[run.feed_node] = run.module
            raise Declined(run.module, run.call, refusals.TANGLED, "the feeds are needed twice")
        notes = [*filter(None, (race_in(each.run) for each in cases))][:1]
        if not first.is_joint and any(
            x.part and any(out_of_reach(x.part, fed_tensors(run))) for x in first.pieces
        ):
            notes.append(_SUMMARIES_APART)
        return RunSite(
            run.module,
            run.call,
            fetches=run.node,
            feeds=run.feed_node,
            may_lack_feeds=NONE in run.feeds,
            pieces=pieces,
            targets=first.targets,
            notes=tuple(notes),
        )

    def _piece(self, piece: PlannedPiece, cases: list[PlannedRun], is_reset: bool) -> Piece:
        way, element = piece.way, piece.elements[0]
        if way is Way.RESET and not (is_reset and getattr(piece.value, "origins", True)):
            way = Way.START
        is_fetch = any(each.node is element for each in cases[0].run.fetches)
        if way is Way.EAGER and is_fetch and isinstance(piece.value, TfObject):
            way = Way.STATE
        invocations = tuple(
            Invocation(
                self._route(each.request, each.handles),
                {self._fed(k): x for k, x in self._inputs(each.request, each.part).items()},
                self._feeds(case),
            )
            for case in cases
            for each in case.pieces
            if each.request and each.part and each.elements[0] is element
        )
        returned = piece.returned if way is Way.CALL else piece.elements
        return Piece(way, tuple(piece.elements), tuple(returned), invocations)

    def _inputs(self, request: Request, part: Slice) -> dict[Tensor, tuple[Function, int]]:
        own = [(self._answers[request.final], index) for index in range(len(request.params))]
        if not any(ref.is_rest for ref in request.params):
            return dict(zip(part.params, own, strict=True))
        theirs: dict[Tensor, tuple[Function, int]] = {}
        for call, inner in zip(request.imports, part.imports, strict=True):
            if any(ref.is_rest for ref in call.args):
                theirs |= self._inputs(self._requests.imported[inner], inner)
        refs = {each: self._requests.scopes.ref(part.frame, each) for each in part.params}
        return {
            k: theirs[k] if x.is_rest else own[request.params.index(x)] for k, x in refs.items()
        }

    def _feeds(self, planned: PlannedRun) -> Feeds:
        run = planned.run
        stays = planned.is_joint and run.feed_node is not None
        spelled = None if stays else spelled_feeds(run)
        dicts = (each.entries for each in run.feeds if isinstance(each, Map))
        return Feeds(
            None if spelled is None else {self._fed(key): x for key, x in spelled.items()},
            tuple(tuple(tuple(map(self._fed, tensors(key))) for key, _ in each) for each in dicts),
            stays or has_dict(run),
        )


def _scope(scope: FollowedScope) -> Scope:
    classes = (frame.instance and frame.instance.cls for frame in scope.frames)
    owners = frozenset(each.node if each else scope.module.tree for each in classes)
    built = (each for frame in scope.frames for each in frame.built)
    targets = frozenset(x.target for each in built for x in each.writes.defines.values())
    return Scope(scope.module, scope.node, scope.receiver, owners, targets)
