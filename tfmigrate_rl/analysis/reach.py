"""Which functions each program of a project may run. Doubt errs towards too many."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from tfmigrate_rl.analysis import skimming
from tfmigrate_rl.analysis.main_guard import main_guard_around
from tfmigrate_rl.analysis.module import Module, Namespace
from tfmigrate_rl.analysis.names import SUPPORT, Definition, Package
from tfmigrate_rl.analysis.programs import is_test, looks_like_script
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.transitive import reachable

AT_IMPORT, AS_SCRIPT = "", "__main__"
Part = tuple[Path, str]
"""A file, and `function`, `Class`, `Class.method`, `AT_IMPORT` or `AS_SCRIPT`."""
_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_PLAIN_BASES = ("object", "abc.ABC")


def part_of(module: Module, node: ast.AST) -> str:
    """The part that runs `node`. Class bodies and default arguments run at import."""
    if (name := _part_with(module.namespace(node))) is not None:
        return name
    return AS_SCRIPT if main_guard_around(module, node) else AT_IMPORT


@lru_cache(maxsize=256)  # one function's nodes are asked about in a row
def _part_with(space: Namespace | None) -> str | None:
    owners: list[ast.AST] = []
    while space:
        owners.insert(0, space.node)
        space = space.outer
    named = [each for each in owners if isinstance(each, _DEFINITIONS)]
    function = next((each for each in named if not isinstance(each, ast.ClassDef)), None)
    if function is None:
        return None
    return function.name if function is named[0] else f"{named[0].name}.{function.name}"


@dataclass(frozen=True)
class Program:
    start: Path
    parts: dict[Path, set[str]]
    """For each file that it loads."""


@dataclass
class _Mentions:
    parts: set[Part] = field(default_factory=set)
    members: set[str] = field(default_factory=set)
    """Attributes, which may be methods of any class that the program uses."""
    names: set[str] = field(default_factory=set)
    """What could not be resolved, and may be a function or class of any file."""


class Reach:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._mentions: dict[Path, dict[str, _Mentions]] = {}
        self._named: dict[str, list[Part]] = defaultdict(list)
        self._methods: dict[Part, set[str]] = defaultdict(set)
        self._parts: dict[Path, set[str]] = defaultdict(set)
        for module in project:
            self._index(module)

    def programs(self) -> Iterator[Program]:
        """One for each script, and for each other file that nothing in the project loads."""
        project = self._project
        imported = set[Path]().union(*self._imports.values())
        scripts = {m.path for m in project if looks_like_script(m)} | project.unparsed.keys()
        covered: set[Path] = set()
        # The files that are still uncovered after those are packages, or import one another.
        for path in sorted(self._imports, key=lambda p: (p not in scripts, p in imported, p)):
            is_unused = path not in imported and path.stem != "__init__"
            if path.stem != SUPPORT and (path in scripts or is_unused or path not in covered):
                files = set(reachable([path], self._run_by))
                covered |= files
                yield Program(path, self._run(self._entries(path, path in scripts), files))

    @cached_property
    def _imports(self) -> dict[Path, set[Path]]:
        project, imports = self._project, self._project.imports
        found = {m.path: {path for path, _ in imports.imported_by(m)} for m in project}
        for path, text in project.unparsed.items():
            found[path] = {p for p, _ in imports.reached(path, skimming.possible_imports(text))}
        return {path: (paths & found.keys()) - {path} for path, paths in found.items()}

    def _run_by(self, path: Path) -> set[Path]:
        module = self._project.modules.get(path)
        run = self._project.imports.run_by(module) if module else self._imports[path]
        return self._imports.keys() & run

    def _entries(self, start: Path, is_script: bool) -> list[Part]:
        """Callers that are out of sight may use all of a library, and of what a package gathers."""
        module = self._project.modules.get(start)
        if module is None or (is_script and not is_test(module)):
            return [(start, AS_SCRIPT), (start, "main")]  # `tf.app.run` finds `main` by itself
        offered = reachable([start], lambda p: self._imports[p] if p.stem == "__init__" else ())
        parts = [(path, name) for path in offered for name in self._parts[path]]
        return [(start, AS_SCRIPT), *parts]

    def _run(self, entries: list[Part], files: set[Path]) -> dict[Path, set[str]]:
        queue = [*entries, *((path, AT_IMPORT) for path in files)]
        reached: dict[Path, set[str]] = {path: set() for path in files}
        members: set[str] = set()
        waiting: dict[str, list[Part]] = defaultdict(list)
        for path, part in queue:
            if path not in reached or part in reached[path]:
                continue
            reached[path].add(part)
            for method in self._methods.get((path, part), ()):
                is_called = method in members or method.startswith("__")
                (queue if is_called else waiting[method]).append((path, f"{part}.{method}"))
            if mentions := self._mentions_in(path).get(part):
                members |= mentions.members
                queue += mentions.parts
                queue += (each for name in mentions.members for each in waiting.pop(name, ()))
                queue += (each for name in mentions.names for each in self._named.get(name, ()))
        return reached

    def _index(self, module: Module) -> None:
        for function in (*module.nodes(ast.FunctionDef), *module.nodes(ast.AsyncFunctionDef)):
            part = _part_with(module.namespace_of(function)) or AT_IMPORT
            owner, _, method = part.partition(".")
            if owner not in self._parts[module.path]:
                self._named[owner].append((module.path, owner))
            self._parts[module.path] |= {owner, part}
            if method:
                self._methods[module.path, owner].add(method)

    def _mentions_in(self, path: Path) -> dict[str, _Mentions]:
        if path not in self._mentions:
            if module := self._project.modules.get(path):
                self._mentions[path] = self._read(module)
            else:
                words = skimming.words(self._project.unparsed[path])
                self._mentions[path] = {AT_IMPORT: _Mentions(members=words, names=words)}
        return self._mentions[path]

    def _read(self, module: Module) -> dict[str, _Mentions]:
        found: dict[str, _Mentions] = defaultdict(_Mentions)
        wanted = {x.asname or x.name.partition(".")[0] for x in module.nodes(ast.alias)}
        wanted |= {x.name for x in module.nodes(ast.FunctionDef)}
        wanted |= {x.name for x in module.nodes(ast.AsyncFunctionDef)}
        wanted |= {x.name for x in module.nodes(ast.ClassDef)}
        for name in module.nodes(ast.Name):
            # Most are plain variables, which lead nowhere.
            if isinstance(name.ctx, ast.Load) and (name.id in wanted or not module.bindings(name)):
                self._follow(module, name, found[self._user_of(module, name)])
        for attribute in module.nodes(ast.Attribute):
            found[part_of(module, attribute)].members.add(attribute.attr)
        for constant in module.nodes(ast.Constant):
            if isinstance(constant.value, str) and constant.value.isidentifier():  # for `getattr`
                mentions = found[part_of(module, constant)]
                mentions.members.add(constant.value)
                mentions.names.add(constant.value)
        for name_, bindings in module.globals.bindings.items():
            for node in (each for each in bindings if isinstance(each, _DEFINITIONS)):
                if node.decorator_list:  # it may be put in a registry
                    found[AT_IMPORT].parts.add((module.path, name_))
                if isinstance(node, ast.ClassDef) and self._has_foreign_base(module, node):
                    found[name_].members |= self._methods.get((module.path, name_), set())
        return found

    def _has_foreign_base(self, module: Module, cls: ast.ClassDef) -> bool:
        """A library may call any method of such a class."""
        project = self._project
        bases = project.lineage(Definition(module, cls))
        return any(
            not isinstance(base, Definition) and project.dotted(base) not in _PLAIN_BASES
            for base in bases
        )

    def _user_of(self, module: Module, name: ast.Name) -> str:
        """Deriving from a class does not use it until the new class is used."""
        statement = module.statement(name)
        if isinstance(statement, ast.ClassDef) and module.parent(statement) is module.tree:
            return statement.name
        return part_of(module, name)

    def _follow(self, module: Module, name: ast.Name, mentions: _Mentions) -> None:
        bindings = module.bindings(name)
        if any(isinstance(each, _DEFINITIONS) for each in bindings):
            mentions.parts.add((module.path, name.id))
        if bindings and not any(isinstance(each, ast.alias) for each in bindings):
            return
        node: ast.AST = name
        while isinstance(target := self._project.resolve(module, node), Package):
            if not isinstance(outer := module.parent(node), ast.Attribute):
                # The module is passed on as a value.
                if path := self._project.imports.file(target.location):
                    mentions.parts |= {(path, part) for part in self._parts.get(path, ())}
                return
            node = outer
        if isinstance(target, Definition) and isinstance(target.node, _DEFINITIONS):
            mentions.parts.add((target.module.path, target.node.name))
        elif target is None:
            mentions.names |= {each.name for each in bindings if isinstance(each, ast.alias)}
            mentions.names.add(getattr(node, "attr", name.id))
            if isinstance(outer := module.parent(node), ast.Attribute):
                mentions.names.add(outer.attr)
