"""Which files run in a TF1 graph, and which of those a native program loads too."""

import ast
import functools
import re
from functools import cached_property
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition, Package
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.session_needs import feeds_or_runs, opens_session
from tfmigrate_rl.analysis.tf_api import Role, names_of, tf1_uses
from tfmigrate_rl.analysis.tf_api.topics.added_module import STAND_INS
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.editing.support_placement import support_imports
from tfmigrate_rl.runtime import bundle

FEEDS_OR_RUNS = names_of(Role.SESSION, Role.PLACEHOLDER)
_BUILDS_GRAPH = re.compile(
    r"(get|reset)_default_|get_variable|variable_scope|make_template|\w+_collection|assign"
    r"|\w+_variables|\w*variables_initializer|layers\.|contrib\.(layers|slim|rnn)\.|nn\.\w*rnn"
    r"|train\.(\w*Optimizer|Saver|\w*global_step)|summary\.(merge|FileWriter)"
)
_EAGER = ("function", "GradientTape", "enable_eager_execution", "enable_v2_behavior")
_RLLIB = re.compile(r"\btry_import_tf\b|\bray\.rllib\b")


class GraphPrograms:
    """`project` is what the native rules left of `original`."""

    def __init__(self, project: Project, original: Project) -> None:
        self._project, self._original = project, original
        self._depends_on = functools.cache(self._dependencies)
        self.needs_graph = functools.cache(self._needs_graph)
        self.is_eager = functools.cache(self._is_eager)

    @cached_property
    def members(self) -> set[Module]:
        """The files that need a graph, those that call them, and all that either makes use of."""
        others = [m for m in self._project if m.path.stem != SUPPORT and not self.is_eager(m)]
        # What a lifted program could leave in a file that it uses is no part of that program.
        lifted = set(reachable(filter(self._was_lifted, self._project), self._depends_on))
        roots = {m for m in others if self.needs_graph(m) and not (m in lifted and self._edited(m))}
        callers = [m for m in others if not self.is_rllib(m)]
        while fresh := {m for m in callers if m not in roots and self._depends_on(m) & roots}:
            roots |= fresh
        return {m for m in reachable(roots, self._depends_on) if m.path.stem != SUPPORT}

    @property
    def paths(self) -> set[Path]:
        return {module.path for module in self.members}

    @property
    def using_table(self) -> set[Path]:
        """All their files, if any of them has the table's functions."""
        names = {alias.name for module in self.members for alias in support_imports(module)}
        return self.paths if bundle.brings(names, "LayerTable") else set()

    @cached_property
    def shared(self) -> set[Module]:
        """The files that are run by importing a native one, if only through an `__init__.py`."""
        native = [m for m in self._project if m not in self.members and self._is_native(m)]
        return set(reachable(native, self._runs_on_import))

    def users(self, used: set[Module]) -> set[Module]:
        return {module for module in self._project if self._depends_on(module) & used}

    def is_rllib(self, module: Module) -> bool:
        """RLlib chooses between graph and eager mode for the code that it runs."""
        return bool(_RLLIB.search(module.text)) and not opens_session(self._project, module)

    def _needs_graph(self, module: Module) -> bool:
        if self.is_rllib(module):
            return False
        names = (name.removeprefix("tf.") for _, name in tf1_uses(self._project, module))
        return any(n in FEEDS_OR_RUNS or _BUILDS_GRAPH.match(n) or "feed_" in n for n in names)

    def _is_eager(self, module: Module) -> bool:
        """Whether its author wrote it for eager mode, or this run has lifted its session."""
        if opens_session(self._project, module):
            return False
        names = self._original.tf_references(self._original.modules[module.path])
        is_written_so = any(name in _EAGER for _, name in names)
        return self._was_lifted(module) or (
            is_written_so and not feeds_or_runs(self._project, module)
        )

    def _is_native(self, module: Module) -> bool:
        if module.path.stem == SUPPORT or self.is_rllib(module):
            return False
        names = (name for _, name in self._project.tf_references(module))
        return (
            self.is_eager(module)
            or any(name in _EAGER or name.startswith("keras.") for name in names)
            or any(alias.name not in STAND_INS for alias in support_imports(module))
        )

    def _was_lifted(self, module: Module) -> bool:
        before = self._original.modules[module.path]
        return (
            self._edited(module)
            and feeds_or_runs(self._original, before)
            and not feeds_or_runs(self._project, module)
        )

    def _edited(self, module: Module) -> bool:
        return module.text != self._original.modules[module.path].text

    def _runs_on_import(self, module: Module) -> set[Module]:
        """A script in a plain folder does not run the packages that lie above that folder."""
        project = self._project
        # The support module may not be on disk yet, but the package that will hold it is.
        homes = [
            (package, node.level, ())
            for node in module.nodes(ast.ImportFrom)
            for package, _, name in [(node.module or "").rpartition(".")]
            if package and name == SUPPORT
        ]
        imported = (
            *project.imports.imported_by(module),
            *project.imports.reached(module.path, homes),
        )
        paths = set()
        for path, root in ((module.path, None), *imported):
            top = root or project.imports.root_of(path)
            paths |= {path, *(up / "__init__.py" for up in path.parents if top in up.parents)}
        return {project.modules[path] for path in paths if path in project.modules}

    def _dependencies(self, module: Module) -> set[Module]:
        """A package's `__init__.py` that only hands a name on is passed over."""
        project = self._project
        found = set()
        if module.path.stem != "__init__":
            found = set(project.imported_by(module))
            if all(each.path.stem != "__init__" for each in found):
                return found
        for name in module.nodes(ast.Name):
            node: ast.AST | None = name
            while isinstance(node, ast.Name | ast.Attribute):
                target = project.resolve(module, node)
                if isinstance(target, Definition):
                    found.add(target.module)
                node = module.parent(node) if isinstance(target, Package) else None
        return found - {module}
