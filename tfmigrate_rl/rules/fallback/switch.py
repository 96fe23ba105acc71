"""Turn graph mode on for the programs that need it, and for no other."""

import ast
import re

from tfmigrate_rl.analysis.dialect import Dialect
from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.tf_api import Effect, entry
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.fallback.programs import FEEDS_OR_RUNS, GraphPrograms
from tfmigrate_rl.rules.name_uses import File

MARK = "# TF1 code remains, and needs graph mode."
"""Above each switch that the fallback wrote. Later runs know its output by this."""
_STRAY_MARK = re.compile(
    rf"(?:(?<=\n\n){re.escape(MARK)}\n\n|^[ \t]*{re.escape(MARK)}\n(?!.*disable_v2_behavior))",
    re.MULTILINE,
)
_IMPORTS = ast.Import | ast.ImportFrom


def switch_to_graph(file: File, programs: GraphPrograms) -> bool:
    """Returns whether importing the file now turns graph mode on."""
    module = file.module
    references = file.project.tf_references(module)
    switches = [module.statement(node) for node, name in references if _is_switch(name)]
    at_import = [each for each in switches if module.function(each) is None]
    is_shared = module in programs.shared
    if at_import and is_shared and MARK in module.text:
        # A program that loads this file has gone native since.
        file.step.editor(module).delete(at_import[0], with_comments=True)
    elif switches or not _lacks_graph(file, programs):
        return bool(at_import)
    anchor = None if is_shared else _last_opening_import(file)
    if anchor:
        file.step.editor(module).insert_after(anchor, f"\n{_switch(file.tf)}")
    else:
        _switch_when_called(file)
    return anchor is not None


def without_stray_marks(text: str) -> str:
    """The rule that removed a switch may have kept the comment above it."""
    return _STRAY_MARK.sub("", text)


def _lacks_graph(file: File, programs: GraphPrograms) -> bool:
    module = file.module
    if not programs.needs_graph(module) or programs.is_eager(module):
        return False
    if file.dialect is Dialect.TF1:
        return True
    # Code for TF2 may keep a graph of its own beside eager code, or be switched by another file.
    names = {name for other in programs.members for _, name in file.project.tf_references(other)}
    own = {name for _, name in file.project.tf_references(module)}
    return "placeholder" in own and "Graph" not in names and not any(map(_is_switch, names))


def _switch_when_called(file: File) -> None:
    """No native program can be calling a function that makes a placeholder or a session."""
    module = file.module
    done: set[ast.stmt] = set()
    for node, name in file.project.tf_references(module):
        is_called = file.project.tf_call(module, module.parent(node)) == name
        if not (is_called and name in FEEDS_OR_RUNS):
            continue
        functions = [each for each in module.ancestors(node) if isinstance(each, ast.FunctionDef)]
        first = _first_to_run(file, functions[-1] if functions else module.tree, node)
        if first not in done:
            done.add(first)
            root = inside(node, ast.Name)[0]
            tf = root.id if _is_tensorflow(file, root) else file.tf
            file.step.editor(module).insert_above(first, _switch(tf))


def _first_to_run(file: File, owner: ast.FunctionDef | ast.Module, use: ast.expr) -> ast.stmt:
    """The first statement after the docstring and the import of TensorFlow, if that is here."""
    body = owner.body[ast.get_docstring(owner) is not None :]
    body = [statement for statement in body if statement.lineno <= use.lineno] or body
    if isinstance(owner, ast.Module):
        return body[-1]
    imports = [at for at, each in enumerate(body[:-1]) if _imports_tensorflow(file, each)]
    return body[imports[-1] + 1] if imports else body[0]


def _last_opening_import(file: File) -> ast.stmt | None:
    """The end of the run of imports that brings TensorFlow in."""
    found = None
    for statement in file.module.tree.body:
        if found and not isinstance(statement, _IMPORTS):
            break
        if found or (
            not isinstance(statement, ast.FunctionDef | ast.ClassDef)
            and _imports_tensorflow(file, statement)
        ):
            found = statement
    is_optional = isinstance(found, ast.Try | ast.If)
    return None if is_optional else found


def _imports_tensorflow(file: File, statement: ast.stmt) -> bool:
    return any(file.project.tf(file.module, x) is not None for x in inside(statement, ast.alias))


def _is_tensorflow(file: File, name: ast.Name) -> bool:
    return file.project.resolve(file.module, name) == External("tensorflow")


def _is_switch(name: str) -> bool:
    return Effect.GRAPH_MODE in entry(name).effects


def _switch(tf: str) -> str:
    return f"{MARK}\n{tf}.compat.v1.disable_v2_behavior()"
