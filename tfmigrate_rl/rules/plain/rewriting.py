"""Try the plain form on each program that runs a session, and keep it where all of it fits."""

import ast
import itertools
import os
import re
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, entry, is_tf1_name, tf1_uses
from tfmigrate_rl.analysis.tf_api.forms import Layer, Lifted, Scoped
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.model.findings import Note
from tfmigrate_rl.rules.numpy_names import modernise_numpy
from tfmigrate_rl.rules.plain.actions import Run, Vanishes
from tfmigrate_rl.rules.plain.follow.program import Followed, follow
from tfmigrate_rl.rules.plain.trace import NotPlain
from tfmigrate_rl.rules.plain.write.edits import Disagreement
from tfmigrate_rl.rules.plain.write.program import write
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.tf1_words import rename_tf1_words
from tfmigrate_rl.sources.origins import MappedText

_OF_A_SESSION = (Role.SESSION, Role.PLACEHOLDER)
_BLANKS = re.compile(r"(?<=\n)(?:[ \t]*\n)+")


def rewrite(step: Step, sharing_code: str) -> None:
    skipped = step.target.faithful
    for files in programs(step.project) if skipped is not True else ():
        paths = {each.path for each in files}
        if skipped and not paths.isdisjoint(skipped):
            continue
        try:
            _rewrite(step, files, sharing_code)
            step.obstacles |= dict.fromkeys(paths)
        except NotPlain as obstacle:
            if os.environ.get("TFMIGRATE_DEBUG") == "plain":
                raise
            line = obstacle.module.line_on_disk(obstacle.node)
            step.obstacles |= dict.fromkeys(
                paths, Note(obstacle.module.path, line, obstacle.message)
            )


def _has_graph(project: Project, module: Module) -> bool:
    return any(_is_left(name) for _, name in project.tf_references(module))


def _is_left(name: str) -> bool:
    """Whether it needs TF1, and not only the prefix `compat.v1`."""
    known = entry(name)
    needs_graph = isinstance(known.form, Layer | Lifted | Scoped) and name not in (
        "Variable",
        "train.ExponentialMovingAverage",
    )
    return needs_graph or is_tf1_name(f"tensorflow.{name}".rstrip("."))


def programs(project: Project) -> list[list[Module]]:
    """The files with graph code that change together, each with the files that load them."""
    if any(module.mentions("rllib") for module in project):
        return []
    graphs = {module.path for module in project if _has_graph(project, module)}
    groups: DisjointSets[Path] = DisjointSets()
    for module in project if graphs else ():
        if loaded := graphs & project.loaded_by([module.path]):
            groups.join(module.path, *loaded)
    found = [[project.modules[path] for path in sorted(group)] for group in groups.groups()]
    return [
        files
        for files in found
        if any(
            entry(name).role in _OF_A_SESSION
            for each in files
            for _, name in project.tf_references(each)
        )
    ]


def _rewrite(step: Step, files: list[Module], sharing_code: str) -> None:
    project = step.project
    if stranger := next(
        (
            x
            for x in files
            if x.mentions("tf2_support") and step.original.modules[x.path].mentions("tf2_support")
        ),
        None,
    ):
        raise NotPlain(stranger, stranger.tree, "an earlier run has partly migrated it")
    if unnamed := next((each for each in files if not project.editable(each)), None):
        raise NotPlain(unnamed, unnamed.tree, "one of its files was not among the paths given")
    followed = follow(project, files, set())
    try:
        writing = write(step, followed)
    except Disagreement:
        ways = [
            (node, taken) for trace in followed.traces for node, taken in trace.branches.items()
        ]
        decided = {
            node
            for node, taken in ways
            if None not in taken and "__main__" not in ast.unparse(node.test)
        }
        if not decided:
            raise
        followed = follow(project, files, set(decided))
        writing = write(step, followed)
    texts = {path: _without_gaps(text) for path, text in writing.texts().items()}
    written = project.with_texts(texts)
    for module in files:
        _require_native(written, written.modules[module.path])
    mending = step.fork(written)
    for path in texts:
        rename_tf1_words(mending, written.modules[path])
    modernise_numpy(mending, set(texts))
    mended = mending.texts()
    for path in mended.keys() - texts.keys():
        writing.fixed(
            project.modules[path],
            project.modules[path].tree,
            "NumPy has dropped a name that this file uses",
        )
    _report(writing, followed, [project.modules[path] for path in texts], sharing_code)
    step.adopt(writing, texts | mended)


def _require_native(project: Project, module: Module) -> None:
    left = [(node, f"tf.{name}") for node, name in project.tf_references(module) if _is_left(name)]
    left += [
        (node, name)
        for node, name in tf1_uses(project, module)
        if not name.startswith(("tf.", "import "))
    ]
    for node, name in left[:1]:
        raise NotPlain(
            module,
            node,
            f"`{name}` is in code that was not seen to run, or has no plain counterpart",
        )


def _report(step: Step, followed: Followed, changed: list[Module], sharing_code: str) -> None:
    step.tie(*changed)
    for module in changed:
        before = len(step.findings)
        for node, name in step.project.tf_references(module):
            if _is_left(name):
                is_sharing = isinstance(entry(name).form, Layer | Scoped)
                becomes = (
                    "objects own the weights now"
                    if is_sharing
                    else "functions take the graph's place"
                )
                step.fixed(
                    module,
                    node,
                    f"`tf.{name}` goes: {becomes}",
                    sharing_code if is_sharing else None,
                )
        visits = (x for trace in followed.traces for x in trace.visits if x.module is module)
        for node in dict.fromkeys(
            x for each in visits for x, y in each.actions.items() if isinstance(y, Run | Vanishes)
        ):
            step.fixed(module, node, "this run becomes a call")
        if len(step.findings) == before:
            step.fixed(
                module,
                module.tree,
                "it passes a session or a tensor to code that no longer takes one",
            )


def _without_gaps(text: MappedText) -> MappedText:
    """Where code has gone from between blank lines, keep no more of them than belong there."""

    def shortened(match: re.Match[str]) -> str:
        first = text.count("\n", 0, match.start()) + 1
        last = first + match[0].count("\n")
        origins = [
            text.origins[line - 1] for line in range(first - 1, min(last, len(text.origins)) + 1)
        ]
        if all(x and y and x.stop == y.start for x, y in itertools.pairwise(origins)):
            return match[0]
        above, below = (
            text[: match.start()].rstrip().rpartition("\n")[2],
            text[match.end() : match.end() + 9],
        )
        if above.partition("#")[0].rstrip().endswith(":") or not below:
            return ""
        is_top = not below[0].isspace() and (
            above[0].isspace() or below.startswith(("def ", "class ", "@"))
        )
        return "\n" * (2 if is_top else 1)

    return text.sub(_BLANKS, shortened)
