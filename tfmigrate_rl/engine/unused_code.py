"""Leave as it was the code that nothing calls, where its rewrite could not be run.

Otherwise one such function would hold back a whole program that has been verified.
"""

import ast
import copy
from dataclasses import replace

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.engine.verdict_gate import Outcomes
from tfmigrate_rl.engine.working_copy import WorkingCopy
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import leftovers

_Definition = ast.FunctionDef | ast.ClassDef
_Import = ast.Import | ast.ImportFrom


def leaving_target(target: Target, outcomes: Outcomes) -> Target | None:
    """None if no change is held back by such code alone."""
    found = (str(c.root / name) for c, outcome in outcomes.items() for name in outcome.unused)
    return replace(target, unused=names) if (names := frozenset(found)) else None


def leave_unused(working: WorkingCopy) -> None:
    texts = {}
    for path in working.changed(working.original) if working.target.unused else ():
        old, new = working.original.modules[path], working.project.modules[path]
        editor, now, left = Editor(new), _definitions(new), []
        for name, node in _definitions(old).items():
            if f"{path}:{name}" in working.target.unused and name in now:
                editor.replace_span(new.span(now[name]), old.text.part(*old.span(node)))
                texts[path] = editor
                _decline(working, old, node)
                left.append(node)
        if lost := _lost_imports(old, new, left):
            imports = (x for x in new.tree.body if isinstance(x, _Import))
            later = (x for x in imports if getattr(x, "module", "") != "__future__")
            editor.insert_before(next(later, next(iter(now.values()))), "\n".join(lost))
    working.project = working.project.with_texts({p: each.result() for p, each in texts.items()})


def _lost_imports(old: Module, new: Module, left: list[_Definition]) -> list[str]:
    """Those that the rewrite had no more use for, and the code that is left has."""
    read = {x.id for each in left for x in ast.walk(each) if isinstance(x, ast.Name)}
    lost = read - new.identifiers
    found = []
    for statement in (each for each in old.tree.body if isinstance(each, _Import)):
        needed = copy.copy(statement)
        needed.names = [x for x in needed.names if (x.asname or x.name).partition(".")[0] in lost]
        found += [ast.unparse(needed)] if needed.names else []
    return found


def _definitions(module: Module) -> dict[str, _Definition]:
    outer = {node.name: node for node in module.tree.body if isinstance(node, _Definition)}
    return outer | {
        f"{name}.{node.name}": node
        for name, owner in outer.items()
        for node in owner.body
        if isinstance(node, _Definition)
    }


def _decline(working: WorkingCopy, module: Module, node: _Definition) -> None:
    first, last = (module.text.line_on_disk(x or 0) for x in (node.lineno, node.end_lineno))
    places = {(module.path, line) for line in range(first, last + 1)}
    working.notes = [each for each in working.notes if (each.path, each.line) not in places]
    working.findings = [
        replace(each, refusal=each.refusal or leftovers.UNUSED)
        if (each.path, each.line) in places
        else each
        for each in working.findings
    ]
