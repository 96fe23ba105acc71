"""The calls that build a project's RLlib trainers, and which framework their configs ask for."""

import ast
import functools
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import argument
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project

FRAMEWORK, EAGER = "framework", "tf2"
_REPLACEABLE = ("tf", "tfe")


@dataclass
class Trainer:
    """A call that builds a trainer, and what its config says."""

    module: Module
    call: ast.Call
    settings: list[ast.expr]
    """Every value that the config's `framework` is given."""
    config: ast.expr | None
    """What makes the config, if the file shows it. The call itself if it has no config."""

    @property
    def is_eager(self) -> bool:
        return bool(self.settings) and all(_text(each) == EAGER for each in self.settings)

    @property
    def can_be_eager(self) -> bool:
        known = all(_text(each) in (*_REPLACEABLE, EAGER) for each in self.settings)
        return known and self.config is not None


@functools.lru_cache(maxsize=1)
def find_trainers(project: Project) -> list[Trainer]:
    return [
        _describe(project, module, call)
        for module in project
        if "ray" in module.text
        for call in module.nodes(ast.Call)
        if _builds_trainer(project, module, call)
    ]


def _builds_trainer(project: Project, module: Module, call: ast.Call) -> bool:
    function = call.func
    if isinstance(function, ast.Name) and isinstance(found := module.value(function), ast.Call):
        function = found
    if isinstance(function, ast.Call):
        looked_up = project.qualified(module, function.func) or ""
        return looked_up.startswith("ray.") and looked_up.endswith(("_class", "_cls"))
    name = project.qualified(module, function) or ""
    package, _, last = name.rpartition(".")
    if not name.startswith(("ray.rllib.agents.", "ray.rllib.algorithms.", "ray.rllib.contrib.")):
        return False
    return last.endswith(("Trainer", "Agent")) or (
        package.endswith("." + last.lower()) and (last[0].isupper())
    )


def _describe(project: Project, module: Module, call: ast.Call) -> Trainer:
    config = argument(call, "config", 0)
    if config is None:
        hidden = any(keyword.arg is None for keyword in call.keywords)
        return Trainer(module, call, [], None if hidden else call)
    settings: list[ast.expr] = []
    if isinstance(name := config, ast.Name):
        config = module.value(name)
        for use in module.uses(module.namespace(name).owner_of(name.id) or module.globals, name.id):
            parent = module.parent(use)
            if isinstance(parent, ast.Subscript) and _text(parent.slice) == FRAMEWORK:
                settings += filter(None, [module.assigned(parent)])
            elif isinstance(parent, ast.Attribute) and parent.attr == "update":
                update = module.parent(parent)
                if not isinstance(update, ast.Call) or (found := _entries(update)) is None:
                    return Trainer(module, call, [], None)
                settings += found
    if config is None or (found := _settings_in(project, module, config)) is None:
        return Trainer(module, call, [], None)
    return Trainer(module, call, found + settings, config)


def _settings_in(project: Project, module: Module, config: ast.expr) -> list[ast.expr] | None:
    """None if the config comes from somewhere that cannot be read."""
    if isinstance(config, ast.Dict):
        pairs = list(zip(config.keys, config.values, strict=True))
        merged = [_settings_in(project, module, value) for key, value in pairs if key is None]
        if any(each is None for each in merged):
            return None
        return [value for key, value in pairs if _text(key) == FRAMEWORK]
    if isinstance(config, ast.Call):
        if (
            isinstance(config.func, ast.Attribute)
            and config.func.attr == "copy"
            and not config.args
        ):
            return _settings_in(project, module, config.func.value)
        if project.qualified(module, config.func) in ("dict", "copy.copy", "copy.deepcopy"):
            inner = _settings_in(project, module, config.args[0]) if config.args else []
            own = [keyword.value for keyword in config.keywords if keyword.arg == FRAMEWORK]
            hidden = any(keyword.arg is None for keyword in config.keywords)
            return None if inner is None or hidden else inner + own
        return None
    name = project.qualified(module, config) or ""
    return [] if name.startswith("ray.") and name.endswith("CONFIG") else None


def _entries(update: ast.Call) -> list[ast.expr] | None:
    found = [keyword.value for keyword in update.keywords if keyword.arg == FRAMEWORK]
    for display in update.args:
        if not isinstance(display, ast.Dict) or None in display.keys:
            return None
        pairs = zip(display.keys, display.values, strict=True)
        found += [value for key, value in pairs if _text(key) == FRAMEWORK]
    return None if any(keyword.arg is None for keyword in update.keywords) else found


def _text(node: ast.AST | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None
