"""One pass over a syntax tree: each node's parent and namespace, and where names are bound."""

import ast
import functools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from tfmigrate_rl.sources.limits import MAX_DEPTH

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

# Python shares one node for each operator and context, so those have no one parent.
_LEAF_FIELDS = ("ctx", "op", "ops", "type_comment")
_OPENERS = frozenset(
    {ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef}
    | {ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp}
)
_BINDERS = frozenset(
    {ast.alias, ast.arg, ast.Global, ast.Nonlocal, ast.ExceptHandler, ast.MatchAs, ast.MatchStar}
)


@dataclass(eq=False)
class Namespace:
    """The names of a module, class, function or comprehension."""

    node: ast.AST
    outer: "Namespace | None"
    bindings: dict[str, list[ast.AST]] = field(default_factory=dict)
    """Per name: stored `Name`s, `alias`es, `arg`s, definitions and exception handlers."""
    declared: dict[str, ast.Global | ast.Nonlocal] = field(default_factory=dict)
    function: Function | None = field(init=False)
    """The function that this is, or is in."""

    def __post_init__(self) -> None:
        inherited = self.outer.function if self.outer else None
        self.function = self.node if isinstance(self.node, Function) else inherited

    def owner_of(self, name: str) -> "Namespace | None":
        """The namespace in which `name`, when used in this one, is found."""
        space: Namespace | None = self
        while space is not None:
            if space.declared and isinstance(space.declared.get(name), ast.Global):
                while space.outer is not None:
                    space = space.outer
                return space
            if name in space.bindings and (space is self or type(space.node) is not ast.ClassDef):
                return space
            space = space.outer
        return None


class TooDeep(Exception):
    def __init__(self, line: int | None) -> None:
        self.line = line


class Index:
    def __init__(self, tree: ast.Module) -> None:
        top = Namespace(tree, None)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.by_kind: dict[type, list[Any]] = defaultdict(list, {ast.Module: [tree]})
        self.namespaces: dict[ast.AST, Namespace] = {tree: top}
        self.evaluated_in: dict[ast.AST, Namespace] = {tree: top}
        for statement in tree.body:
            self._visit(statement, tree, top, 1)
        self._move_declared_names()

    def _visit(self, node: Any, parent: ast.AST, space: Namespace, depth: int) -> None:
        """This runs for every node of every file, so the commonest kinds take short cuts."""
        kind: type = type(node)
        self.parents[node] = parent
        self.evaluated_in[node] = space
        self.by_kind[kind].append(node)
        if kind is ast.Name:
            if type(node.ctx) is ast.Store:
                self._bind_name(node, parent, space)
            return
        if kind is ast.Constant:
            return
        if depth >= MAX_DEPTH:
            raise TooDeep(getattr(node, "lineno", None))
        depth += 1
        if kind is ast.Attribute:
            self._visit(node.value, node, space, depth)
            return
        # Of the fields, `apart` is evaluated in `other` and the rest in `space`.
        apart, other = "", space
        if kind in _OPENERS:
            apart, other = "body", self._open(node, space)
            space = other if isinstance(node, Comprehension) else space
        elif kind is ast.comprehension and vars(parent)["generators"][0] is node:
            apart, other = "iter", space.outer or space
        elif kind in _BINDERS:
            self._bind(node, parent, space)
        for name in _child_fields(kind):
            value = getattr(node, name)
            if type(value) is list:
                for child in value:
                    if isinstance(child, ast.AST):
                        self._visit(child, node, other if name == apart else space, depth)
            elif isinstance(value, ast.AST):
                self._visit(value, node, other if name == apart else space, depth)

    def _open(self, node: ast.AST, outer: Namespace) -> Namespace:
        if name := getattr(node, "name", None):
            outer.bindings.setdefault(name, []).append(node)
        self.namespaces[node] = Namespace(node, outer)
        return self.namespaces[node]

    def _bind_name(self, node: ast.Name, parent: ast.AST, space: Namespace) -> None:
        while type(parent) is ast.NamedExpr and isinstance(space.node, Comprehension):
            space = space.outer or space
        space.bindings.setdefault(node.id, []).append(node)

    def _bind(self, node: Any, parent: ast.AST, space: Namespace) -> None:
        if isinstance(node, ast.arg):
            name, space = node.arg, self.namespaces[self.parents[parent]]
        elif isinstance(node, ast.alias):
            name = node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Global | ast.Nonlocal):
            space.declared.update(dict.fromkeys(node.names, node))
            return
        else:
            name = node.name
        if name:
            space.bindings.setdefault(name, []).append(node)

    def _move_declared_names(self) -> None:
        for space in self.namespaces.values():
            for name in space.declared:
                moved = space.bindings.pop(name, [])
                if moved and (owner := space.owner_of(name)):
                    owner.bindings.setdefault(name, []).extend(moved)


def children_of(node: ast.AST) -> list[ast.AST]:
    kind: type = type(node)
    values = (getattr(node, name, None) for name in _child_fields(kind))
    items = (each for value in values for each in (value if type(value) is list else [value]))
    return [each for each in items if isinstance(each, ast.AST)]


@functools.cache
def _child_fields(kind: Any) -> tuple[str, ...]:
    return tuple(name for name in kind._fields if name not in _LEAF_FIELDS)
