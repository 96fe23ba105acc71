"""Try the plain form on each program that runs a session, and keep it where all of it fits."""

import ast
import functools
from collections.abc import Callable
from pathlib import Path

from tfmigrate_rl.analysis.hidden_graphs import hidden_graph_code
from tfmigrate_rl.analysis.main_guard import is_main_guard
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import SUPPORT
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.saved_graphs import is_loaded_again, may_save_a_graph
from tfmigrate_rl.analysis.session_needs import uses_ray
from tfmigrate_rl.analysis.tf_api import Role, entry, is_tf1_name, tf1_uses
from tfmigrate_rl.analysis.tf_api.forms import Layer, Lifted, Scoped
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.model.findings import Note
from tfmigrate_rl.rules.numpy_names import modernise_numpy
from tfmigrate_rl.rules.plain.actions import Run, Vanishes
from tfmigrate_rl.rules.plain.dividing import Remediable, Undivided
from tfmigrate_rl.rules.plain.follow.effort import Effort
from tfmigrate_rl.rules.plain.follow.program import Followed, follow
from tfmigrate_rl.rules.plain.kinds import Decisions
from tfmigrate_rl.rules.plain.rewording import REWORDINGS
from tfmigrate_rl.rules.plain.spacing import without_gaps
from tfmigrate_rl.rules.plain.trace import NotPlain
from tfmigrate_rl.rules.plain.unused import Unused
from tfmigrate_rl.rules.plain.write.edits import Disagreement
from tfmigrate_rl.rules.plain.write.program import write
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.tf1_words import rename_tf1_words

# The other rules change these, and the plain form can keep them.
_STILL_FIT = ("Variable", "train.ExponentialMovingAverage")


def rewrite(step: Step, sharing_code: str) -> None:
    skipped = step.target.faithful
    if skipped is True:
        return
    for files in programs(step.project):
        paths = {each.path for each in files}
        if paths.isdisjoint(skipped or ()):
            step.obstacles |= dict.fromkeys(paths, _obstacle(step, files, sharing_code))


def programs(project: Project) -> list[list[Module]]:
    """The files with graph code that change together, each with the files that load them."""
    graphs = [module for module in project if _needing_tf1(project, module)]
    if not graphs or any(map(uses_ray, project)):
        return []
    groups: DisjointSets[Path] = DisjointSets()
    loading = project.loading(graphs)
    for module in (each for each in project if each in loading):
        groups.join(module.path, *(x.path for x in project.run_by(module) if x in loading))
    found = ([project.modules[path] for path in sorted(group)] for group in groups.groups())
    return [files for files in found if any(_has_session(project, each) for each in files)]


def _has_session(project: Project, module: Module) -> bool:
    roles = (entry(name).role for _, name in project.tf_references(module))
    return any(role in (Role.SESSION, Role.PLACEHOLDER) for role in roles)


def _needing_tf1(project: Project, module: Module) -> list[tuple[ast.AST, str]]:
    """The names that need more than to lose the prefix `compat.v1`."""
    return [
        (node, name)
        for node, name in project.tf_references(module)
        if is_tf1_name(f"tensorflow.{name}".rstrip("."))
        or (isinstance(entry(name).form, Layer | Lifted | Scoped) and name not in _STILL_FIT)
    ]


def _obstacle(step: Step, files: list[Module], sharing_code: str) -> Note | None:
    """Rewrite the program, or else say what stands in the way."""
    try:
        _rewrite(step, files, sharing_code)
    except NotPlain as obstacle:
        module = obstacle.module
        return Note(module.path, module.line_on_disk(obstacle.node), obstacle.message)
    return None


def _rewrite(step: Step, files: list[Module], sharing_code: str) -> None:
    project = step.project
    for module in files:
        if step.original.modules[module.path].mentions(SUPPORT):
            raise NotPlain(module, module.tree, "an earlier run has partly migrated it")
        if not project.editable(module):
            raise NotPlain(module, module.tree, "one of its files was not among the paths given")
        for call, message in hidden_graph_code(project, module):
            raise NotPlain(module, call, message)
    if is_loaded_again((each.text for each in files), (each.text for each in project)):
        for module in (each for each in files if may_save_a_graph(each.text)):
            raise NotPlain(module, module.tree, "another program loads the graph that it saves")
    spelled = step, files
    for edit in REWORDINGS:
        spelled = _edited(*spelled, functools.partial(edit, files=spelled[1]))
    followed, writing = _written(*spelled, Effort(files))
    project = writing.project
    files = [project.modules[each.path] for each in files]
    texts = {path: without_gaps(text) for path, text in writing.texts().items()}
    written = project.with_texts(texts)
    _require_native(written, [written.modules[each.path] for each in files])
    mending = step.fork(written)
    for path in texts:
        rename_tf1_words(mending, written.modules[path])
    modernise_numpy(mending, set(texts))
    mended = mending.texts()
    for module in (project.modules[path] for path in mended.keys() - texts.keys()):
        writing.fixed(module, module.tree, "NumPy has dropped a name that this file uses")
    changed = [project.modules[path] for path in texts]
    writing.tie(*changed)
    for module in changed:
        _report(writing, followed, module, sharing_code)
    step.adopt(writing, texts | mended)


def _written(
    step: Step, files: list[Module], effort: Effort, start: Decisions | None = None
) -> tuple[Followed, Step]:
    """Some obstacles can be got round by following the program again in another way."""
    start = start or Decisions()
    while True:
        try:
            followed = follow(step.project, files, start, effort)
            return followed, write(step, followed)
        except Undivided as obstacle:
            if obstacle.function in start.divided:
                raise
            start.divided.add(obstacle.function)
        except Remediable as obstacle:
            return _written(*_edited(step, files, obstacle.remedy), effort)
        except Disagreement as obstacle:
            # Objects whose settings take other branches may share a text that keeps the tests.
            if start.open_branches or not (decided := _decided_tests(followed)):
                raise
            start.open_branches = decided
            try:
                return _written(step, files, effort, start)
            except NotPlain:
                raise obstacle from None
        except NotPlain as obstacle:
            unused = Unused(step.project, files).around(obstacle.module, obstacle.node)
            if unused is None or unused in start.unused:
                raise
            start.unused.add(unused)


def _edited(
    step: Step, files: list[Module], edit: Callable[[Step], None]
) -> tuple[Step, list[Module]]:
    editing = step.fork(step.project)
    edit(editing)
    if not (texts := editing.texts()):
        return step, files
    project = step.project.with_texts(texts)
    return step.fork(project), [project.modules[each.path] for each in files]


def _decided_tests(followed: Followed) -> set[ast.AST]:
    ways = (pair for trace in followed.traces for pair in trace.branches.items())
    return {test for test, taken in ways if None not in taken and not is_main_guard(test)}


def _require_native(project: Project, files: list[Module]) -> None:
    """But for unused helpers, which the sharing rule goes on to."""
    unused = functools.cache(lambda: Unused(project, files))
    for module in files:
        left = [(node, f"tf.{name}") for node, name in _needing_tf1(project, module)]
        left += [x for x in tf1_uses(project, module) if not x[1].startswith(("tf.", "import "))]
        for node, name in left:
            if not (_can_be_left(name) and unused().around(module, node)):
                why = "is in code that was not seen to run, or has no plain counterpart"
                raise NotPlain(module, node, f"`{name}` {why}")


def _can_be_left(name: str) -> bool:
    if name.startswith("tf.") and not is_tf1_name(f"tensorflow.{name.removeprefix('tf.')}"):
        return True
    return name.startswith("tf.") and isinstance(
        entry(name.removeprefix("tf.")).form, Layer | Scoped
    )


def _report(step: Step, followed: Followed, module: Module, sharing_code: str) -> None:
    before = len(step.findings)
    for node, name in _needing_tf1(step.project, module):
        if not followed.unused.isdisjoint(module.ancestors(node)):
            continue
        if isinstance(entry(name).form, Layer | Scoped):
            step.fixed(module, node, f"`tf.{name}` goes: objects own the weights now", sharing_code)
        else:
            step.fixed(module, node, f"`tf.{name}` goes: functions take the graph's place")
    visits = (each for trace in followed.traces for each in trace.visits if each.module is module)
    actions = {node: action for each in visits for node, action in each.actions.items()}
    for node, action in actions.items():
        if isinstance(action, Run):
            step.fixed(module, node, "this run becomes a call")
        elif isinstance(action, Vanishes):
            step.fixed(module, node, "this has no work left in TF2")
    if len(step.findings) == before:
        message = "it passes a session or a tensor to code that no longer takes one"
        step.fixed(module, module.tree, message)
