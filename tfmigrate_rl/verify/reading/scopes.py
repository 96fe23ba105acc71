"""Where a project's names are bound, and where its functions and classes are used."""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from tfmigrate_rl.verify.reading.code import Code, Definition

Function = ast.FunctionDef | ast.Lambda
Body = ast.Module | ast.ClassDef | Function
LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Place:
    path: str
    node: ast.AST


@dataclass(frozen=True)
class Library:
    """A dotted name outside the project."""

    name: str


class Scopes:
    def __init__(self, code: Code) -> None:
        self.code = code
        self._parents: dict[ast.AST, ast.AST] = {}
        self._mentions: dict[str, list[Place]] = defaultdict(list)
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        for path in code.files:
            nodes = list(ast.walk(code.tree(path)))
            self._parents.update({c: node for node in nodes for c in ast.iter_child_nodes(node)})
            renamed = {n.asname: n.name for n in nodes if isinstance(n, ast.alias) and n.asname}
            for node in nodes:
                if isinstance(node, ast.Name | ast.Attribute):
                    name = node.id if isinstance(node, ast.Name) else node.attr
                    self._mentions[renamed.get(name, name)].append(Place(path, node))
                if bound := _bound_name(node):
                    self._bindings[self.body_of(node), bound].append(node)

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(node)

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """What holds a node, innermost first, up to and including its function or module."""
        while (outer := self._parents.get(node)) is not None:
            yield outer
            if isinstance(outer, Body):
                return
            node = outer

    def body_of(self, node: ast.AST) -> ast.AST:
        return [node, *self.around(node)][-1]

    def bindings(self, body: ast.AST, name: str) -> list[ast.AST]:
        """The names, parameters, imports and definitions that bind a name there, in order."""
        return sorted(self._bindings.get((body, name), ()), key=position)

    def mentions(self, name: str) -> list[Place]:
        """Of a name or an attribute, whatever it stands for."""
        return sorted(self._mentions.get(name, ()), key=lambda p: (p.path, position(p.node)))

    def call_of(self, node: ast.AST) -> ast.Call | None:
        parent = self.parent(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def home(self, path: str, node: ast.Name) -> tuple[Place, str] | None:
        """The function, class or module that holds a name, and what it is called there."""
        body = first = self.body_of(node)
        while not isinstance(body, ast.Module):
            is_visible = body is first or not isinstance(body, ast.ClassDef)
            if is_visible and self.bindings(body, node.id):
                return Place(path, body), node.id
            body = self.body_of(body)
        return self._exported(path, node.id, frozenset())

    def _exported(self, path: str, name: str, seen: frozenset[str]) -> tuple[Place, str] | None:
        tree = self.code.tree(path)
        if self.bindings(tree, name):
            return Place(path, tree), name
        for star in self.bindings(tree, "*"):
            source = self._source(path, star)
            if isinstance(source, Place) and source.path not in seen:
                found = self._exported(source.path, name, seen | {path})
                if found:
                    return found
        return None

    def meaning(self, path: str, node: ast.AST, depth: int = 0) -> Place | Library | None:
        """The module, definition or binding that a dotted name leads to, through imports."""
        if isinstance(node, ast.Attribute):
            return self._member(self.meaning(path, node.value, depth), node.attr, depth)
        found = self.home(path, node) if isinstance(node, ast.Name) else None
        return self._followed(*found, depth) if found else None

    def _member(
        self, owner: Place | Library | None, name: str, depth: int
    ) -> Place | Library | None:
        if isinstance(owner, Library):
            return Library(f"{owner.name}.{name}")
        if owner is None or not isinstance(owner.node, ast.Module) or depth > 8:
            return None
        found = self._exported(owner.path, name, frozenset())
        inner = self._followed(*found, depth + 1) if found else None
        return inner or self._module_at(PurePosixPath(owner.path).parent / name)

    def _followed(self, home: Place, name: str, depth: int) -> Place | Library | None:
        binding = self.bindings(home.node, name)[-1]
        if not isinstance(binding, ast.alias):
            return Place(home.path, binding)
        source = self._source(home.path, binding)
        is_member = isinstance(self.parent(binding), ast.ImportFrom)
        return self._member(source, binding.name, depth) if is_member else source

    def _source(self, path: str, alias: ast.AST) -> Place | Library | None:
        statement = self.parent(alias)
        assert isinstance(alias, ast.alias)
        name, level = alias.name if alias.asname else alias.name.partition(".")[0], 0
        if isinstance(statement, ast.ImportFrom):
            name, level = statement.module or "", statement.level
        folders, parts = list(PurePosixPath(path).parents), name.split(".")
        roots = folders[level - 1 : level] if level else [*folders, PurePosixPath("src")]
        stems = [root.joinpath(*parts) for root in roots]
        stems += [PurePosixPath(*parts[1:])] if parts[0] == self.code.folder else []
        found = next(filter(None, map(self._module_at, stems)), None)
        return found or (None if level else Library(name))

    def _module_at(self, stem: PurePosixPath) -> Place | None:
        package = str(stem / "__init__.py")
        if f"{stem}.py" in self.code.files:
            return Place(f"{stem}.py", self.code.tree(f"{stem}.py"))
        return Place(package, self.code.tree(package)) if stem in self._folders else None

    @functools.cached_property
    def _folders(self) -> set[PurePosixPath]:
        return {folder for path in self.code.files for folder in PurePosixPath(path).parents}

    def uses(self, definition: Place) -> list[Place]:
        """The names that stand for a function or class, and any attribute of a method's name."""
        node = definition.node
        assert isinstance(node, Definition)
        named = [p for p in self.mentions(node.name) if isinstance(vars(p.node)["ctx"], ast.Load)]
        if isinstance(self.parent(node), ast.ClassDef):
            return [place for place in named if isinstance(place.node, ast.Attribute)]
        return [place for place in named if self.meaning(place.path, place.node) == definition]

    def calls(self, definition: Place) -> list[Place]:
        return [
            Place(p.path, call) for p in self.uses(definition) if (call := self.call_of(p.node))
        ]


def position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def method(owner: ast.AST, name: str) -> ast.FunctionDef | None:
    functions = (node for node in vars(owner)["body"] if isinstance(node, ast.FunctionDef))
    return next((function for function in functions if function.name == name), None)


def _bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.arg):
        return node.arg
    return node.name if isinstance(node, Definition) else None
