"""Read the fallback's own output as the TF1 that it stands for, so that it can still go native."""

import ast
import re

from tfmigrate_rl.analysis.imports import ImportMap
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api.topics.added_module import STAND_INS
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.editing.imports import Imports
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.editing.support_placement import support_imports
from tfmigrate_rl.runtime import bundle
from tfmigrate_rl.runtime.twins import DISPATCH

_OURS = re.compile(r"\b_?v1_")


def restored(project: Project) -> Project:
    """With TF1's names for the stand-ins, and without their definitions. Never to be written."""
    texts, hidden = {}, set()
    for module in project:
        if module.path.stem == SUPPORT and _OURS.search(module.text):
            texts[module.path] = _without_stand_ins(module)
            hidden.add(module.path)
        elif stand_ins(module):
            texts[module.path] = _with_tf1_names(project, module)
    if not texts:
        return project
    project = project.with_texts(texts)
    # A support module that held nothing else is left out, as it was before the fallback.
    empty = {path for path in hidden if _defines_nothing(project.modules[path])}
    modules = {path: module for path, module in project.modules.items() if path not in empty}
    packages = {folder / "__init__.py" for path in modules for folder in path.parents}
    files = modules.keys() | {path for path in packages if project.imports.file(path.parent)}
    imports = ImportMap(files) if empty else project.imports
    return Project(modules, imports, project.selected - hidden)


def stand_ins(module: Module) -> list[ast.alias]:
    """The stand-ins that the file imports."""
    if SUPPORT not in module.text:
        return []
    return [alias for alias in support_imports(module) if alias.name in STAND_INS]


def _with_tf1_names(project: Project, module: Module) -> str:
    editor = Editor(module)
    imports = Imports(project, module, lambda wanted: wanted)
    for alias in stand_ins(module):
        name = STAND_INS[alias.name]
        path = name if name.startswith("contrib.") else f"compat.v1.{name}"
        for use in module.uses(module.namespace(alias), alias.asname or alias.name):
            editor.replace(use, f"{imports.module('tensorflow', 'tf')}.{path}")
    return imports.added_to(editor.result())


def _without_stand_ins(support: Module) -> str:
    editor = Editor(support)
    for statement in support.tree.body:
        names = bundle.defined_names(ast.unparse(statement))
        is_binding = isinstance(statement, ast.Assign) and DISPATCH in ast.unparse(statement)
        if is_binding or (names and all(map(_OURS.match, names))):
            editor.remove(statement)
    return editor.result()


def _defines_nothing(support: Module) -> bool:
    return all(isinstance(n, ast.Import | ast.ImportFrom | ast.Expr) for n in support.tree.body)
