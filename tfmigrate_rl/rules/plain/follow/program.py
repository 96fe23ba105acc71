"""Follow every entry point of some files, again and again until nothing new is learnt."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.main_guard import is_main_guard
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import tf1_uses
from tfmigrate_rl.rules.plain.follow.effort import Effort
from tfmigrate_rl.rules.plain.follow.labels import places_to_label, settle_labelled_runs
from tfmigrate_rl.rules.plain.follow.tensorflow import TensorFlow
from tfmigrate_rl.rules.plain.kinds import Decisions, Kind
from tfmigrate_rl.rules.plain.trace import NotPlain, Symbol, Trace
from tfmigrate_rl.rules.plain.values import Class, Closure, Instance, Unknown

_Definition = ast.ClassDef | ast.FunctionDef
_MOST_PASSES = 16
_OF_SESSIONS = ("run", "eval", "sess", "session", "save", "restore")
"""The attributes that suggest graph code where TensorFlow is not named."""


@dataclass
class Followed:
    traces: list[Trace]
    uncalled: set[ast.AST]
    """The functions and classes that nothing in sight calls."""
    unused: set[ast.AST]
    """Those of them that were not followed, and stay as they are."""


def follow(project: Project, files: list[Module], start: Decisions, effort: Effort) -> Followed:
    known, mains = _lasting(start), _entry_points(project, files)
    importers_first = sorted(files, key=lambda each: -len(project.loaded_by([each.path])))
    definitions = {
        module: [
            x
            for x in _graph_definitions(project, module)
            if start.unused.isdisjoint([x, *module.ancestors(x)])
        ]
        for module in importers_first
    }
    for _ in range(_MOST_PASSES):
        effort.start_pass()
        seen = _lasting(known)
        followers = [TensorFlow(project, main, known, seen, effort) for main in mains]
        for follower in followers:
            follower.module_frame(follower.main)
        uncalled = set(_call_the_rest(project, definitions, followers))
        traces = [each.trace for each in followers]
        seen.open_branches.update(_one_sided(traces))
        if seen == known:  # earlier passes know too little to tell what changes
            seen.labelled.update(node for each in traces for node in places_to_label(each))
        if seen == known:
            if failure := next((each.failure for each in traces if each.failure), None):
                raise failure
            for trace in traces:
                settle_labelled_runs(trace)
                _forget_rival_aliases(trace)
            return Followed(traces, uncalled, start.unused)
        known = seen
    raise NotPlain(files[0], files[0].tree, "the program is too tangled to follow")


def _lasting(known: Decisions) -> Decisions:
    """What a pass starts from. It finds out anew what functions and loops do."""
    return Decisions(
        repeated=set(known.repeated),
        computed=set(known.computed),
        eager=set(known.eager),
        divided=set(known.divided),
        labelled=set(known.labelled),
        restarts=set(known.restarts),
        rates=set(known.rates),
        measured=set(known.measured),
        open_branches=set(known.open_branches),
    )


def _forget_rival_aliases(trace: Trace) -> None:
    """What one caller calls `q_target` and another `q_online` keeps its name in their class."""
    twins: dict[object, list[Symbol]] = defaultdict(list)
    for visit in (each for each in trace.visits if each.call.kind is Kind.MODEL):
        for target, symbol in visit.writes.items():
            if target.isidentifier():
                twins[visit.node, target].append(symbol)
    for symbols in twins.values():
        if len({tuple(each.aliases) for each in symbols}) > 1:
            for each in symbols:
                each.aliases = [each.name]


def _entry_points(project: Project, files: list[Module]) -> list[Module]:
    imported = {other for each in files for other in project.run_by(each) if other is not each}
    return [x for x in files if x not in imported or any(map(is_main_guard, x.tree.body))]


def _one_sided(traces: list[Trace]) -> Iterator[ast.If]:
    """The tests that always went one way. A change of a setting must find the other migrated."""
    ways: dict[ast.If, set[bool | None]] = {}
    for trace in traces:
        for node, taken in trace.branches.items():
            ways.setdefault(node, set()).update(taken)
    for node, taken in ways.items():
        is_trivial = all(map(_is_trivial, (*node.body, *node.orelse)))
        if taken in ({True}, {False}) and not is_main_guard(node) and not is_trivial:
            yield node


def _is_trivial(node: ast.stmt) -> bool:
    match node:
        case ast.Assign(targets=[ast.Name()], value=ast.Constant()) | ast.Raise() | ast.Pass():
            return True
    return False


def _call_the_rest(
    project: Project, definitions: dict[Module, list[_Definition]], followers: list[TensorFlow]
) -> Iterator[ast.AST]:
    """With unknown arguments, and on the objects that the scripts have made where there are any."""
    for module in definitions:
        homes = [each for each in followers if module in each.trace.modules]
        if not homes:
            continue
        for node in definitions[module]:
            if isinstance(node, ast.ClassDef):
                yield from _make_instance(homes, Definition(module, node))
            elif not any(each.trace.calls_of[node] for each in followers):
                yield from _call_function(project, homes, module, node)


def _graph_definitions(project: Project, module: Module) -> list[_Definition]:
    signs: list[ast.AST] = [node for node, _ in tf1_uses(project, module)]
    signs += [each for each in module.nodes(ast.Attribute) if each.attr in _OF_SESSIONS]
    around = {each for node in signs for each in module.ancestors(node)}
    definitions: list[_Definition] = [*module.nodes(ast.ClassDef)]
    definitions += module.nodes(ast.FunctionDef)
    return sorted((each for each in definitions if each in around), key=_callers_first)


def _callers_first(node: _Definition) -> tuple[bool, bool, int]:
    return (
        node.name.startswith("_"),
        isinstance(node, ast.FunctionDef),
        -node.lineno if isinstance(node, ast.ClassDef) else node.lineno,
    )


def _instances(homes: list[TensorFlow], cls: Definition) -> list[tuple[TensorFlow, Instance]]:
    return [(each, instance) for each in homes for instance in each.trace.instances_of[cls]]


def _make_instance(homes: list[TensorFlow], cls: Definition) -> Iterator[ast.AST]:
    if not _instances(homes, cls):
        follower = homes[0]
        with follower.inside(follower.module_frame(cls.module)), follower.visiting(ast.Pass()):
            follower.instantiate(Class(cls), Arguments(cls.node, rest=Unknown()))
        yield cls.node


def _call_function(
    project: Project, homes: list[TensorFlow], module: Module, node: ast.FunctionDef
) -> Iterator[ast.AST]:
    if _is_stale(project, module, node):
        return
    if found := next(_closures(homes, module, node), None):
        follower, closure = found
        with follower.inside(follower.module_frame(module)), follower.visiting(ast.Pass()):
            follower.invoke(closure, Arguments(node, rest=Unknown()))
        yield node


def _is_stale(project: Project, module: Module, method: ast.FunctionDef) -> bool:
    """Whether it runs an attribute that its object never has, and so fails in TF1 too."""
    cls = module.method_class(method)
    runs = (x for x in module.calls_in(method) if getattr(x.func, "attr", "") == "run" and x.args)
    fetched = {
        x.attr
        for run in runs
        for x in ast.walk(run.args[0])
        if _is_on_self(x) and isinstance(x, ast.Attribute)
    }
    if cls is None or not fetched or project.mentions("setattr") or project.mentions("__getattr__"):
        return False
    own = Definition(module, cls)
    relatives = (x for each in (own, *project.subclasses(own)) for x in project.lineage(each))
    family = [each for each in relatives if project.dotted(each) != "object"]
    members = [each for each in family if isinstance(each, Definition)]
    inside = {node for each in members for node in ast.walk(each.node)}
    stores = (
        x for each in project for x in each.nodes(ast.Attribute) if isinstance(x.ctx, ast.Store)
    )
    known = {x.attr for x in stores if x in inside or not _is_on_self(x)}
    known.update(*(each.module.namespace_of(each.node).bindings for each in members))
    return len(members) == len(family) and not fetched <= known


def _is_on_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"


def _closures(
    homes: list[TensorFlow], module: Module, node: ast.FunctionDef
) -> Iterator[tuple[TensorFlow, Closure]]:
    """The function, with each object or frame that a program could call it on."""
    if cls := module.method_class(node):
        is_static = any(ast.unparse(each) == "staticmethod" for each in node.decorator_list)
        # An object may have skipped the part of its constructor that the method is for.
        made = _instances(homes, Definition(module, cls))
        for follower, instance in sorted(made, key=lambda pair: -len(pair[1].attributes)):
            yield follower, Closure(module, node, None, None if is_static else instance)
        return
    outer = module.function(node) or module.tree
    for follower in homes:
        frames = follower.trace.calls_of[outer]
        yield from ((follower, Closure(module, node, frame)) for frame in frames)
