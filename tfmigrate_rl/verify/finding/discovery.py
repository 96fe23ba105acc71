"""Finds what to run, without configuration: scripts, and the functions and classes of modules."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.model.verdicts import SUPPORT_MODULE
from tfmigrate_rl.verify.finding import rllib_hints
from tfmigrate_rl.verify.finding.call_sites import CallSites, literals
from tfmigrate_rl.verify.reading.changed_lines import Statement
from tfmigrate_rl.verify.reading.code import (
    FRAMEWORKS,
    Code,
    Definition,
    dotted,
    is_main_guard,
    last_name,
    top_level,
    words,
)
from tfmigrate_rl.verify.reading.dialect import holds_tf1
from tfmigrate_rl.verify.running import notebooks
from tfmigrate_rl.verify.running.migrations import Migration

SESSION_WORDS = frozenset(
    {"sess", "session", "_sess", "Session", "InteractiveSession", "feed_dict", "eval"}
    | {"get_default_session", "get_session", "placeholder"}
)
WORKING_CALLS = frozenset({"Session", "InteractiveSession", "run", "eval", "fit", "train_on_batch"})
# Unchanged files that use a changed one are run too, the nearest first.
MAX_IMPORTERS = 6
_ENVIRONMENT_BASE = re.compile(
    r"\w*(?<!External)(?<!Vector)Env|(Observation|Reward|Action)?Wrapper"
)


@dataclass(frozen=True)
class Model:
    """A function or class of a module, the module's own graph (no name), or a script."""

    path: str
    name: str = ""
    is_script: bool = False
    uses_session: bool = False
    is_class: bool = False

    @property
    def kind(self) -> str:
        """As far as it is known without running anything."""
        if not self.name:
            return "script" if self.is_script else "module"
        return "class" if self.is_class else "function"

    @property
    def id(self) -> str:
        return self.path if self.is_script else f"{self.path}:{self.name}"

    @property
    def title(self) -> str:
        return self.id.rstrip(":")


class Discovery:
    def __init__(self, migration: Migration) -> None:
        self.old, self.new, self.changes = migration.old, migration.new, migration.changes
        self.descriptions = migration.descriptions.models
        self._whole = set(migration.asked)
        self._sites = CallSites(self.old, works_at_import)

    def first_round(self) -> list[Model]:
        models: list[Model] = []
        for path in self._files():
            if is_script(self.old, path) or path in self.descriptions:
                models.append(Model(path, is_script=True))
            elif self._builds_at_import(path):
                models.append(Model(path))
            if works_at_import(self.old, path):
                names = [n for n in self.old.definitions(path) if self._is_rllib(path, n)]
            else:
                entry_points = _called_as_main(self.old.tree(path))
                names = [name for name in self._relevant(path) if name not in entry_points]
            names += [n for n in self.old.definitions(path) if self._is_environment(path, n)]
            names += [
                key.partition(":")[2] for key in self.descriptions if key.startswith(f"{path}:")
            ]
            models += [self._model(path, name) for name in dict.fromkeys(names) if name]
        return models

    def is_guessed(self, model: Model) -> bool:
        """Whether only the verifier's own guesses say how it is called."""
        tests = (self._is_rllib, self._is_environment)
        is_rllib = any(test(model.path, model.name) for test in tests)
        return not (model.is_script or is_rllib or model.id in self.descriptions)

    def may_run(self, model: Model, statements: Iterable[Statement]) -> bool:
        """Whether calling the model may reach one of them, in the original or as it is now."""
        paths = self.old.closure([model.path])
        definition = self.old.definitions(model.path).get(model.name)
        reach = self._reach(model.path, definition) if definition else None
        for statement in (each for each in statements if each.path in paths):
            known = self.old.definitions(statement.path).keys() & statement.owner[:1]
            if reach is None or not known or known <= reach:
                return True
        return False

    def groups(self, models: Sequence[Model]) -> list[list[Model]]:
        """Models that may share variables run in one process, so that the sharing shows."""
        sets: DisjointSets[Model] = DisjointSets()
        for model in models:
            sets.join(model, *(other for other in models if self._may_share(model, other)))
        return [sorted(group, key=models.index) for group in sets.groups()]

    def _may_share(self, one: Model, other: Model) -> bool:
        if one.is_script or other.is_script or one.path == other.path:
            return not (one.is_script or other.is_script)
        scopes = [_reused_scopes(self.old.tree(model.path)) for model in (one, other)]
        if scopes[0].isdisjoint(scopes[1]):
            return False
        paths = {one.path, other.path}
        is_beside = len({path.rpartition("/")[0] for path in paths}) == 1
        return is_beside or any(paths <= self.old.closure([path]) for path in self.old.files)

    def paths(self, models: Sequence[Model]) -> list[str]:
        """The files that running these models starts from."""
        factories = [self.descriptions.get(model.id, {}).get("factory") for model in models]
        return [m.path for m in models] + [f.rpartition(":")[0] for f in factories if f]

    def around(self, missed: Iterable[Statement], tried: Iterable[Model]) -> list[Model]:
        """Private helpers and scripts' own functions, for the lines that nothing else ran."""
        done = {model.id for model in tried}
        names = dict.fromkeys((s.path, s.owner[0]) for s in missed if s.owner)
        models = [self._model(p, name) for p, name in names if name in self.old.definitions(p)]
        return [model for model in models if model.id not in done]

    def job(self, model: Model) -> dict[str, Any]:
        """What the planner is told of a model."""
        definition = self.old.definitions(model.path).get(model.name)
        numbers, texts = literals([self.old.tree(model.path)])
        return {
            "id": model.id,
            "path": notebooks.importable(model.path),
            "session": model.uses_session,
            "kind": model.kind,
            "description": notebooks.described(model.id, self.descriptions.get(model.id, {})),
            "sites": self._sites.of(model.path, definition) if definition else {},
            "scoped": bool(definition) and self._sites.are_scoped(model.path, model.name),
            "numbers": numbers,
            "texts": texts,
            "rllib": rllib_hints.hints(self.old, model.path, model.name),
            "env_configs": rllib_hints.environment_configs(self.old)
            if self._is_environment(model.path, model.name)
            else None,
        }

    def surviving_names(self, paths: list[str]) -> list[str]:
        """The original's attribute and method names that the migrated code still has."""
        sides = [
            {word for path in code.closure(paths) for word in _member_names(code.tree(path))}
            for code in (self.old, self.new)
        ]
        return sorted(sides[0] & sides[1])

    def survives(self, model: Model) -> bool:
        tree = self.new.tree(model.path)
        is_named = not model.name or model.name in words(tree) or not tree.body
        return model.path in self.new.files and is_named

    def _files(self) -> list[str]:
        chosen = [p for p in self.old.files if p in self._whole or p in self.changes.paths]
        importers: list[str] = []
        reached = set(self.changes.paths)
        while not self._whole and len(importers) < MAX_IMPORTERS:
            more = [p for p in self.old.files if p not in reached and self.old.imports(p) & reached]
            if not more:
                break
            reached.update(more)
            importers += [path for path in more if self._can_run_migrated(path)]
        files = [*chosen, *importers[:MAX_IMPORTERS]]
        files = [p for p in files if self.old.uses_tensorflow(p) or self._is_for_gymnasium(p)]
        return [p for p in files if not p.endswith(SUPPORT_MODULE)]

    def _is_for_gymnasium(self, path: str) -> bool:
        return not {"gymnasium", "ray"}.isdisjoint(self.new.packages(self.new.closure([path])))

    def _is_environment(self, path: str, name: str) -> bool:
        """One that the change may have ported, or a wrapper."""
        definition = self.old.definitions(path).get(name)
        if not isinstance(definition, ast.ClassDef) or not self._is_for_gymnasium(path):
            return False
        if path not in self._whole and self.old.closure([path]).isdisjoint(self.changes.paths):
            return False
        own = {each.name for each in definition.body if isinstance(each, ast.FunctionDef)}
        bases = {word for base in definition.bases for word in self._reach(path, base)}
        return any(map(_ENVIRONMENT_BASE.fullmatch, bases)) or (
            {"reset", "step"} <= own and "action_space" in words(definition)
        )

    def _can_run_migrated(self, path: str) -> bool:
        return not (_is_test(path) or holds_tf1(self.new, path))

    def _model(self, path: str, name: str) -> Model:
        definition = self.old.definitions(path).get(name)
        if definition is None:
            return Model(path, name)
        reach = self._reach(path, definition)
        uses_session = not SESSION_WORDS.isdisjoint(reach) and not self._is_rllib(path, name)
        return Model(path, name, False, uses_session, isinstance(definition, ast.ClassDef))

    def _is_rllib(self, path: str, name: str) -> bool:
        definition = self.old.definitions(path).get(name)
        reach = self._reach(path, definition) if isinstance(definition, ast.ClassDef) else set()
        return "model_config" in reach and not {"forward", "forward_rnn"}.isdisjoint(reach)

    def _relevant(self, path: str) -> list[str]:
        """Public definitions that use TensorFlow and that the change may affect."""
        closure = self.old.closure([path])
        frameworks = {name for file in closure for name in _framework_names(self.old.tree(file))}
        touched = self._touched_names(closure)
        found = []
        for name, definition in self.old.definitions(path).items():
            reach = self._reach(path, definition)
            is_affected = path in self._whole or not touched.isdisjoint(reach)
            is_torch = any("Torch" in dotted(base) for base in getattr(definition, "bases", ()))
            uses_tensorflow = not (frameworks | SESSION_WORDS).isdisjoint(reach)
            if is_affected and uses_tensorflow and not is_torch and not name.startswith("_"):
                found.append(name)
        return found

    def _touched_names(self, paths: set[str]) -> set[str]:
        """Definitions with a changed statement, and what changed top-level statements bind."""
        names: set[str] = set()
        for code, found in ((self.old, self.changes.removed), (self.new, self.changes.written)):
            for statement in (s for s in found if s.path in paths):
                names.update(statement.owner[:1])
                for node in () if statement.owner else top_level(code.tree(statement.path)):
                    if node.lineno in statement.lines:
                        names.update(_bound_names(node))
        return names

    def _reach(self, path: str, definition: ast.AST) -> set[str]:
        """The words of a definition and of every definition that it names, in any file."""
        known: dict[str, list[Definition]] = {}
        for file in self.old.closure([path]):
            for name, other in self.old.definitions(file).items():
                known.setdefault(name, []).append(other)
        reach: set[str] = set()
        waiting = [definition]
        while waiting:
            more = words(waiting.pop()) - reach
            reach |= more
            waiting += [other for word in more for other in known.get(word, ())]
        return reach

    def _builds_at_import(self, path: str) -> bool:
        builders = {"get_variable", "Variable", "placeholder", "layers"}
        return path in self.changes.paths and any(
            isinstance(node, ast.Call) and not builders.isdisjoint(words(node.func))
            for statement in top_level(self.old.tree(path))
            if not isinstance(statement, Definition)
            for node in ast.walk(statement)
        )


def is_script(code: Code, path: str) -> bool:
    """Whether the file does its work when it is run, rather than offering it to importers."""
    has_main = any(map(is_main_guard, top_level(code.tree(path))))
    return has_main or works_at_import(code, path) or is_for_a_test_runner(code, path)


def is_for_a_test_runner(code: Code, path: str) -> bool:
    """Whether it has tests, and nothing that runs them."""
    if any(map(is_main_guard, top_level(code.tree(path)))) or works_at_import(code, path):
        return False
    return any(
        any(last_name(base).endswith("TestCase") for base in node.bases)
        if isinstance(node, ast.ClassDef)
        else _is_test(path) and name.startswith("test") and not node.args.args
        for name, node in code.definitions(path).items()
    )


def works_at_import(code: Code, path: str) -> bool:
    own = {name for file in code.closure([path]) for name in code.definitions(file)}
    aliases = (x for x in ast.walk(code.tree(path)) if isinstance(x, ast.alias))
    own |= {each.asname for each in aliases if each.asname and each.name in own}
    made: set[str] = set()
    for statement in top_level(code.tree(path)):
        if isinstance(statement, Definition) or is_main_guard(statement):
            continue
        calls = [x.func for x in ast.walk(statement) if isinstance(x, ast.Call)]
        called = set(map(last_name, calls))
        acts = isinstance(statement, ast.Expr | ast.For | ast.While)
        if called & WORKING_CALLS or (acts and called & (own | {"print"})):
            return True
        # As in `agent = Agent()` and then `agent.train()`. A library may fill a registry so.
        uses_own_object = acts and any(made & words(call) for call in calls)
        if uses_own_object and not any(path in code.imports(other) for other in code.files):
            return True
        if isinstance(statement, ast.Assign) and (called & own or made & words(statement.value)):
            made |= _bound_names(statement)
    return False


def _called_as_main(tree: ast.Module) -> set[str]:
    """Functions that run the whole program, which running the script covers."""
    guarded = [s for node in top_level(tree) if is_main_guard(node) for s in ast.walk(node)]
    calls = [s.value for s in guarded if isinstance(s, ast.Expr) and isinstance(s.value, ast.Call)]
    return {dotted(call.func) for call in calls} | ({"main"} if guarded else set())


@functools.lru_cache(maxsize=4096)
def _reused_scopes(tree: ast.Module) -> frozenset[str]:
    """The constant names of the variable scopes that a file opens for reuse."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    scopes = [call for call in calls if dotted(call.func).endswith("variable_scope")]
    reusing = [call for call in scopes if not {"reuse", "AUTO_REUSE"}.isdisjoint(words(call))]
    parts = [part for call in reusing for part in ast.walk(call)]
    texts = {p.value for p in parts if isinstance(p, ast.Constant) and isinstance(p.value, str)}
    return frozenset(texts | {p.id for p in parts if isinstance(p, ast.Name) and p.id.isupper()})


def _is_test(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith("test_") or name.endswith("_test.py") or name == "setup.py"


def _bound_names(node: ast.stmt) -> set[str]:
    if isinstance(node, Definition):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _framework_names(tree: ast.Module) -> set[str]:
    """Names that stand for TensorFlow, Keras or RLlib, or for something made from them."""
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [getattr(node, "module", None) or alias.name for alias in node.names]
            if any(module.partition(".")[0] in FRAMEWORKS for module in modules):
                names |= _bound_names(node)
    for node in top_level(tree):
        if isinstance(node, ast.Assign | ast.With) and not names.isdisjoint(words(node)):
            names |= _bound_names(node)
    return names


def _member_names(tree: ast.Module) -> set[str]:
    names = {name for node in top_level(tree) for name in _bound_names(node)}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
    return names
