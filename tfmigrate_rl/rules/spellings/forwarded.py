"""Keywords that only TF1 had, and that reach it by `**`, a `partial` or a function's value."""

import ast
import functools
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.name_uses import File

_RENAMED = {"keep_dims": "keepdims", "reduction_indices": "axis", "squeeze_dims": "axis"}
_PASS_ON = ("dict", "functools.partial")


def respell_forwarded(file: File) -> None:
    project, module = file.project, file.module
    for old, new in _RENAMED.items():
        keys = [*_keys(project, module, old)] if module.mentions(old) else []
        for key in keys if keys and not _is_the_projects_own(project, old) else ():
            file.step.editor(module).replace(key, functools.partial(_renamed, old, new))
            file.step.fixed(module, key, f"`{old}` is now `{new}`")


def _renamed(old: str, new: str, text: str) -> str:
    return text.replace(old, new, 1)


def _keys(project: Project, module: Module, name: str) -> Iterator[ast.keyword | ast.Constant]:
    for call in module.nodes(ast.Call):
        callee = project.qualified(module, call.func)
        if callee in _PASS_ON or not isinstance(project.resolve(module, call.func), External):
            yield from (each for each in call.keywords if each.arg == name)
    for key in (each for mapping in module.nodes(ast.Dict) for each in mapping.keys):
        if isinstance(key, ast.Constant) and key.value == name:
            yield key


def _is_the_projects_own(project: Project, name: str) -> bool:
    """Whether a function takes it, or code reads it from a dict or from an object."""
    for module in (each for each in project if each.mentions(name)):
        texts = (each for each in module.nodes(ast.Constant) if each.value == name)
        if any(not isinstance(module.parent(each), ast.Dict) for each in texts):
            return True
        if any(each.arg == name for each in module.nodes(ast.arg)):
            return True
    return bool(project.attributes(name))
