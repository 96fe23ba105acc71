"""Describe a program whose fetches and feeds stay as they are written, and hold functions."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tfmigrate_rl.analysis.imports import imported_names
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import SUPPORT
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Piece, Program, RunSite, Way
from tfmigrate_rl.rules.sessions.flow.needs import Needs
from tfmigrate_rl.rules.sessions.flow.records import Fetch, Run, Trace
from tfmigrate_rl.rules.sessions.flow.values import (
    EFFECTS,
    NONE,
    UNKNOWN,
    Const,
    Imported,
    Kind,
    Map,
    Placeholder,
    Seq,
    Tensor,
    TfObject,
    Value,
    ancestry,
    has,
    is_a,
    leaves,
    tensors,
    tf_objects,
)
from tfmigrate_rl.rules.sessions.naming import identifiers_in
from tfmigrate_rl.rules.sessions.plan.eager import NEED_A_GRAPH
from tfmigrate_rl.rules.sessions.plan.loaded_graphs import check_loaded_graphs
from tfmigrate_rl.rules.sessions.plan.program import all_uses, surroundings
from tfmigrate_rl.rules.sessions.plan.races import race_in
from tfmigrate_rl.rules.sessions.plan.resets import resetting_runs
from tfmigrate_rl.rules.sessions.plan.stretches import compose


def plan_composed(step: Step, traces: list[Trace], needs: Needs, *, may_assume: bool) -> Program:
    """Raises `Declined`, and adds to `needs` whatever might help."""
    _check_added_module(step)
    uses, runs = all_uses(traces), defaultdict[ast.Call, list[Run]](list)
    for run in (each for trace in traces for each in trace.runs):
        runs[run.call].append(run)
    resetting = set[ast.Call]().union(*map(resetting_runs, traces))
    for trace in traces:
        check_loaded_graphs(trace, resetting)
    # What is not in sight may be a function, unless it may be one of Keras's symbols.
    has_keras = any(
        _names_keras(step.original.modules[m.path])
        for x in traces
        for m in set(x.executed.values())
        if m.path in step.original.modules
    )
    doubts = [cause for trace in traces for cause in trace.doubts]
    sites = [
        _site(each, doubts, is_reset=call in resetting, trusts=not has_keras)
        for call, each in runs.items()
    ]
    if doubts and (has_keras or not may_assume):
        raise doubts[0]
    eager: set[ast.AST] = {each.fetches for each in sites if each.pieces[0].way is not Way.JOINT}
    stretches = [each for trace in traces for each in trace.stretches]
    composition = compose(step, stretches, uses, eager, needs)
    around = surroundings(step, traces, uses, resetting)
    return replace(around, runs=(*sites,), composition=composition, doubts=(*doubts,))


def _names_keras(module: Module) -> bool:
    """In code: a comment that credits Keras makes no symbol."""
    if not module.mentions("keras"):
        return False
    names = [dotted for _, dotted in imported_names(module)]
    return any("keras" in x for x in (*names, *(each.attr for each in module.nodes(ast.Attribute))))


def _check_added_module(step: Step) -> None:
    """An existing one is only added to, and its ops may leave their updates to `traced`."""
    for module in (each for each in step.project if each.path.stem == SUPPORT):
        for cls in module.nodes(ast.ClassDef):
            if cls.name in ("Optimizer", "MovingAverage") and "updates" not in identifiers_in(
                ast.walk(cls)
            ):
                message = f"the op of this `{cls.name}` does not wait for its updates"
                raise Declined(module, cls, refusals.OLD_SUPPORT, message)


def _site(runs: list[Run], doubts: list[Declined], *, is_reset: bool, trusts: bool) -> RunSite:
    run, fetches = runs[0], [fetch for each in runs for fetch in each.fetches]
    is_statement = isinstance(run.module.parent(run.call), ast.Expr)
    pieces: tuple[Piece, ...]
    held = [x for each in fetches for x in leaves(each.value)]
    is_list = any(isinstance(each.value, Seq) for each in fetches)
    if is_reset and is_list and all(is_a(each, Kind.INITIALIZER) for each in held):
        pieces = (Piece(Way.JOINT, (run.node,), (run.node,), ()),)  # each is a function by now
    elif tf_objects(held, Kind.INITIALIZER, Kind.ACTION):
        pieces = tuple(_starting(run, each, is_reset=is_reset) for each in run.fetches)
    else:
        doubts += _unknown_fetches(runs, trusts=trusts)
        way = Way.JOINT
        if run.feed_node is None and all(map(_is_eager, fetches)):
            is_state = all(x.node is run.node and isinstance(x.value, TfObject) for x in fetches)
            way = Way.STATE if is_state else Way.EAGER
        else:
            doubts += _unknown_feeds(runs, trusts=trusts)
        pieces = (Piece(way, (run.node,), (run.node,), ()),)
    return RunSite(
        run.module,
        run.call,
        fetches=run.node,
        feeds=run.feed_node,
        may_lack_feeds=False,
        pieces=pieces,
        targets={} if is_statement and pieces[0].way is not Way.JOINT else None,
        notes=tuple(filter(None, [race_in(run)])),
    )


def _starting(run: Run, fetch: Fetch, *, is_reset: bool) -> Piece:
    held = [each for each in leaves(fetch.value) if each is not NONE]
    if not is_reset and all(is_a(each, Kind.INITIALIZER) for each in held):
        way = Way.START
    elif is_a(fetch.value, Kind.INITIALIZER) and not tensors(fetch.value):
        way = Way.RESET if getattr(fetch.value, "origins", True) else Way.START
    elif is_a(fetch.value, Kind.ACTION) and run.feed_node is None:
        way = Way.ACTION
    else:
        message = f"`{ast.unparse(fetch.node)}` is fetched together with an initializer"
        raise Declined(run.module, fetch.node, refusals.MIXED_START, message)
    return Piece(way, (fetch.node,), (fetch.node,), ())


def _is_eager(fetch: Fetch) -> bool:
    """Whether it builds all that it needs itself, and nothing else that acts."""
    execution, needed = fetch.execution, ancestry(tensors(fetch.value))
    return (
        UNKNOWN not in leaves(fetch.value)
        and bool(leaves(fetch.value))
        and not tf_objects(fetch.value, Kind.NAME)
        and all(x.execution is execution and not isinstance(x, Placeholder) for x in needed)
        and not has(set(execution.graph.tensors) - needed, *EFFECTS)
        and not execution.has(*NEED_A_GRAPH)
    )


def _unknown_fetches(runs: list[Run], *, trusts: bool) -> Iterator[Declined]:
    held: dict[ast.expr, list[Value]] = defaultdict(list)
    for fetch in (each for run in runs for each in run.fetches):
        held[fetch.node] += leaves(fetch.value)
    for node, values in held.items():
        if not _are_known(values, runs, Kind.VARIABLE, Kind.CONSTANT, Kind.NAME, trusts=trusts):
            message = f"what `{ast.unparse(node)}` holds cannot be seen"
            cause = Declined(runs[0].module, node, refusals.UNKNOWN_FETCH, message)
            if any(isinstance(each, Imported) for each in values):  # a library's own op
                raise cause
            yield cause


def _unknown_feeds(runs: list[Run], *, trusts: bool) -> Iterator[Declined]:
    feeds, run = [feed for each in runs for feed in each.feeds], runs[0]
    keys = [
        x for each in feeds if isinstance(each, Map) for key, _ in each.entries for x in leaves(key)
    ]
    if tf_objects(keys, Kind.VARIABLE):
        raise Declined(run.module, run.call, refusals.UNKNOWN_FEED, "it feeds a variable")
    if not _are_known(keys + [x for x in feeds if not isinstance(x, Map)], runs, trusts=trusts):
        message = "not all of what is fed can be seen"
        yield Declined(run.module, run.feed_node or run.call, refusals.UNKNOWN_FEED, message)


def _are_known(values: list[Value], runs: list[Run], *kinds: Kind, trusts: bool) -> bool:
    """An unknown one will do beside others, or if it comes from a caller that is not in sight."""
    known = [x for x in values if isinstance(x, Tensor) or is_a(x, *kinds)]
    # As in `[0] * steps`. One that is still there is an error, as it was in TF1.
    fillers = [x for x in values if known and isinstance(x, Const) and x.value == 0]
    others = {*values} - {*known, *fillers, NONE}
    may_be_functions = trusts and (bool(known) or all(each.is_made_up for each in runs))
    return not others or (others == {UNKNOWN} and may_be_functions)
