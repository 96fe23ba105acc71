"""The names that star imports carry between the files of a project."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import SUPPORT, Definition
from tfmigrate_rl.analysis.project import Project


def star_sources(project: Project, module: Module) -> Iterator[tuple[ast.stmt, Module]]:
    """Each `from file import *` of the module, with that file."""
    for alias in module.globals.bindings.get("*", ()):
        statement = module.parent(alias)
        if isinstance(statement, ast.ImportFrom):
            location = project.imports.locate(module.path, statement.module, statement.level)
            path = project.imports.file(location) if location else None
            if path in project.modules:
                yield statement, project.modules[path]


def star_importers(project: Project, module: Module) -> Iterator[tuple[Module, ast.stmt]]:
    """Each star import that brings the module's names, however indirectly, with its file."""
    edges = [(x, *each) for x in project.with_star_imports for each in star_sources(project, x)]
    carriers = [module]
    for carrier in carriers:
        for importer, statement, source in edges:
            if source is carrier and importer not in carriers:
                carriers.append(importer)
                yield importer, statement


def is_users_name(project: Project, module: Module, name: str) -> bool:
    """Whether `name` is something of the project's own at the top of this module."""
    target = project.names.global_name(module, name)
    if isinstance(target, Definition):
        return target.module.path.stem != SUPPORT
    return any(not isinstance(x, ast.alias) for x in module.globals.bindings.get(name, ()))


def star_neighbours(project: Project, module: Module) -> list[Module]:
    """The files whose names a new one in `module` could replace, or be replaced by."""
    sources = (source for _, source in star_sources(project, module))
    return [*sources, *(importer for importer, _ in star_importers(project, module))]
