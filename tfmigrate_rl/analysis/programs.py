"""Which files of a project can be loaded into one process together."""

import ast
import builtins
import functools
from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from functools import cached_property
from typing import TypeVar

from tfmigrate_rl.analysis.main_guard import is_main_guard
from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, names_of
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.sources.source import is_notebook

_Sign = TypeVar("_Sign")
_MAY_SKIP = ast.Lambda | ast.IfExp | ast.BoolOp | Comprehension
_STARTS_WORK = (".run", ".placeholder", *(x.rpartition(".")[2] for x in names_of(Role.SESSION)))
_PYTHON_2_BUILTINS = (
    *("apply", "basestring", "buffer", "cmp", "execfile", "file", "intern", "long", "raw_input"),
    *("reduce", "reload", "unichr", "unicode", "xrange"),
)


def looks_like_script(module: Module) -> bool:
    """Whether the file does work of its own when it is run."""
    if is_notebook(module.path):
        return True
    for node in module.tree.body:
        if isinstance(node, ast.With | ast.For | ast.While):
            return True
        if is_main_guard(node):
            return True
        call = getattr(node, "value", None)
        if isinstance(call, ast.Call):
            name = ast.unparse(call.func)
            local = isinstance(node, ast.Expr) and name in module.globals.bindings
            if local or name == "print" or name.endswith(_STARTS_WORK):
                return True
    return False


def never_ran(module: Module) -> bool:
    """Whether a statement that always runs reads a name that nothing defines, as in a draft."""
    if is_notebook(module.path) or "*" in module.globals.bindings:
        return False
    if not module.identifiers.isdisjoint(("exec", "execfile", "globals", "locals", "vars")):
        return False
    plain = (each for each in module.tree.body if isinstance(each, ast.Assign | ast.Expr))
    return any(
        isinstance(node, ast.Name)
        and not (module.bindings(node) or hasattr(builtins, node.id) or node.id.startswith("__"))
        and node.id not in _PYTHON_2_BUILTINS
        and not any(isinstance(x, _MAY_SKIP) for x in module.ancestors(node))
        for statement in plain
        for node in ast.walk(statement)
    )


def is_test(module: Module) -> bool:
    name = module.path.stem
    return name.startswith("test_") or name.endswith("_test") or name == "conftest"


class Programs:
    """A script meets what it imports. All the other files may be imported side by side."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._closures: dict[Module, set[Module]] = {}
        self._meetings: dict[Module, Callable[[Module], bool]] = {}

    def can_meet(self, first: Module, second: Module) -> bool:
        if first is second:
            return True
        if first in self.scripts:
            return second in self.imported(first)
        return second not in self.scripts or first in self.imported(second)

    def meeting(self, first: Module) -> Callable[[Module], bool]:
        """`can_meet` with `first`, for asking about many others."""
        if first not in self._meetings:
            self._meetings[first] = functools.cache(functools.partial(self.can_meet, first))
        return self._meetings[first]

    def gathering(self, shown: Mapping[Module, Set[_Sign]]) -> Callable[[Module], set[_Sign]]:
        """For each file, all that is shown by those that it can meet."""
        common = {
            x for module in self._project if module not in self.scripts for x in shown[module]
        }
        from_scripts: dict[Module, set[_Sign]] = defaultdict(set)
        for script in (each for each in self.scripts if shown[each]):
            for module in self.imported(script):
                from_scripts[module] |= shown[script]

        def gathered(module: Module) -> set[_Sign]:
            if module in self.scripts:
                return {sign for each in (module, *self.imported(module)) for sign in shown[each]}
            return common | from_scripts[module]

        return gathered

    def imported(self, module: Module) -> set[Module]:
        """What importing `module` imports, however indirectly."""
        if module not in self._closures:
            direct = self._direct
            self._closures[module] = set(reachable(direct[module], direct.__getitem__))
        return self._closures[module]

    @cached_property
    def scripts(self) -> set[Module]:
        imported = set[Module]().union(*self._direct.values())
        return {m for m in self._project if m not in imported and looks_like_script(m)}

    @cached_property
    def _direct(self) -> dict[Module, list[Module]]:
        return {module: self._project.imported_by(module) for module in self._project}
