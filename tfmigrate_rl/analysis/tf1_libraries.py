"""Imports of libraries that are built on TF1, and cannot be loaded beside today's TensorFlow."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.imports import imported_names
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project

_AGENTS = "a2c acer acktr ddpg deepq gail her ppo1 ppo2 trpo_mpi common.tf_util"
_PACKAGES = (
    *("tflearn", "prettytensor", "keras_contrib", "stable_baselines", "rl.agents"),
    *(f"baselines.{each}" for each in _AGENTS.split()),
)


def tf1_library_imports(project: Project, module: Module) -> Iterator[tuple[ast.stmt, str]]:
    """Each with the library's name. A copy of one inside the project is the project's own code."""
    if not any(module.mentions(each.partition(".")[0]) for each in _PACKAGES):
        return
    libraries: dict[ast.stmt, str] = {}
    for alias, name in imported_names(module):
        for package in (each for each in _PACKAGES if f"{name}.".startswith(f"{each}.")):
            libraries.setdefault(module.statement(alias), package)
    for statement, package in libraries.items():
        library = package.partition(".")[0]
        if not any(project.imports.locate(module.path, each, 0) for each in (library, package)):
            yield statement, library
