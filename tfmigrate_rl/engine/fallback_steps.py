"""What happens, after the native rules, to the programs that stay in a graph."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tfmigrate_rl.editing.support_placement import support_imports
from tfmigrate_rl.engine.working_copy import WorkingCopy
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.rules import for_engine, leftovers
from tfmigrate_rl.rules.for_engine import RENAMING, GraphPrograms, without_stray_marks
from tfmigrate_rl.rules.rule import Rule


def fall_back(working: WorkingCopy, rules: Sequence[Rule]) -> None:
    _keep_graph_programs_whole(working)
    shared: dict[Path, str] = {}
    if working.target.compat_fallback:
        shared = _as_usual_tf1(working, rules)
        if for_engine.SHARING in rules:
            shared |= _share_in_graphs(working, rules, shared)
    programs = GraphPrograms(working.project, working.original.with_texts(shared))
    working.beside_table = programs.using_table
    _respell(working, for_engine.fallback_rule(shared))


def settle_renamings(working: WorkingCopy, lines_with_tf1: set[tuple[Path, int]]) -> None:
    """The fallback has made again some of the renamings that were undone."""
    working.findings = [
        finding.released()
        if finding.code == RENAMING.code
        and finding.refusal not in RENAMING.refusals
        and (finding.path, finding.line) not in lines_with_tf1
        else finding
        for finding in working.findings
    ]


def _keep_graph_programs_whole(working: WorkingCopy) -> None:
    """Undo the native edits in every file of a program that stays in a graph."""
    while True:
        programs = GraphPrograms(working.project, working.original)
        changed = working.changed(working.original)
        mixed = programs.paths & changed
        if not mixed:
            return
        # Native code that counts on those edits has to go back with them.
        while fresh := _counting_on(working, mixed, programs) & changed - mixed:
            mixed |= fresh
        working.undo(set().union(*working.tied(mixed)), leftovers.GRAPH_PROGRAM)


def _counting_on(working: WorkingCopy, paths: set[Path], programs: GraphPrograms) -> set[Path]:
    tied = set[Path]().union(*working.tied(paths))
    reshaped = {working.project.modules[path] for path in tied if not _only_renamed(working, path)}
    return tied | {module.path for module in programs.users(reshaped)}


def _only_renamed(working: WorkingCopy, path: Path) -> bool:
    """Whether the file will serve its native callers as well after the fallback."""
    now, then = working.project.modules[path], working.original.modules[path]
    codes = {f.code for f in working.findings if f.path == path and f.refusal is None}
    return (
        codes <= {RENAMING.code}
        and len(support_imports(now)) == len(support_imports(then))
        and now.text.count("keras") == then.text.count("keras")
    )


def _as_usual_tf1(working: WorkingCopy, rules: Sequence[Rule]) -> dict[Path, str]:
    """Make again the edits that `compat.v1` needs too. Returns the texts that they change."""
    paths, before = GraphPrograms(working.project, working.original).paths, working.project
    for rule in for_engine.WRITING_TF1 if paths else ():
        if rule in rules:
            step = working.step(rule)
            # It may need to see that all the files can be edited.
            if not paths.issuperset(step.texts()):
                step = working.step(rule, working.project.narrowed(paths))
            working.retake(step)
    if working.changed(before):
        working.tidy()
    return {path: working.project.modules[path].text for path in working.changed(before)}


def _share_in_graphs(
    working: WorkingCopy, rules: Sequence[Rule], earlier: Mapping[Path, str]
) -> Mapping[Path, str]:
    """A session that stays need not keep its scopes. Returns the texts that still mean TF1."""
    as_tf1 = working.original.with_texts(earlier)
    paths = GraphPrograms(working.project, as_tf1).paths
    if not paths:
        return {}
    step = working.step(for_engine.sharing_in_graphs(paths))
    texts = step.texts()
    working.retake(step)
    # A file that only its sharing held in a graph is now native, as the next run would find.
    if freed := paths - GraphPrograms(working.project, as_tf1.with_texts(texts)).paths:
        for rule in for_engine.RESPELLING:
            if rule in rules:
                working.retake(working.step(rule, working.project.narrowed(freed)))
    return texts


def _respell(working: WorkingCopy, rule: Rule) -> None:
    before = working.project
    working.take(working.step(rule))
    modules = map(working.project.modules.__getitem__, working.changed(working.original))
    texts = {m.path: text for m in modules if (text := without_stray_marks(m.text)) != m.text}
    working.project = working.project.with_texts(texts)
    working.tidy()
    for path in sorted(working.changed(before) & working.changed(working.on_disk)):
        message = "the rest of the file can be respelled so that it runs on TF2"
        working.findings.append(Finding(path, 1, rule.code, message))
