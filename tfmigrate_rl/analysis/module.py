"""One parsed file: its tree, who is whose parent, and where each name is bound."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from tfmigrate_rl.sources.source import SourceError

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Node = TypeVar("_Node", bound=ast.AST)
_SHARED_LEAVES = (ast.expr_context, ast.operator, ast.unaryop, ast.cmpop, ast.boolop)


@dataclass(eq=False)
class Namespace:
    """The names of a module, class, function or comprehension."""

    node: ast.AST
    outer: "Namespace | None"
    bindings: dict[str, list[ast.AST]] = field(default_factory=dict)
    """Per name: stored `Name`s, `alias`es, `arg`s, definitions and exception handlers."""
    declared: dict[str, ast.Global | ast.Nonlocal] = field(default_factory=dict)

    def owner_of(self, name: str) -> "Namespace | None":
        """The namespace in which `name`, when used in this one, is found."""
        space: Namespace | None = self
        while space is not None:
            if isinstance(space.declared.get(name), ast.Global):
                while space.outer is not None:
                    space = space.outer
                return space
            visible = space is self or not isinstance(space.node, ast.ClassDef)
            if visible and name in space.bindings:
                return space
            space = space.outer
        return None


class Module:
    def __init__(self, path: Path, text: str) -> None:
        self.path, self.text = path, text
        self.tree = _parse(path, text)

    def __repr__(self) -> str:
        return f"Module({self.path})"

    @cached_property
    def _index(self) -> "_Index":
        return _Index(self.tree)

    @property
    def globals(self) -> Namespace:
        return self._index.namespaces[self.tree]

    def nodes(self, kind: type[_Node]) -> list[_Node]:
        """All nodes of exactly this class, in source order."""
        return self._index.by_kind.get(kind, [])  # type: ignore[return-value]

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._index.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        parents = self._index.parents
        while node in parents:
            node = parents[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that is, or holds, `node`."""
        return next(n for n in (node, *self.ancestors(node)) if isinstance(n, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that `statement` is in."""
        parent = self._index.parents[statement]
        blocks = (getattr(parent, name, []) for name in ("body", "orelse", "finalbody"))
        return next(block for block in blocks if statement in block)

    def namespace(self, node: ast.AST) -> Namespace:
        """The namespace in which `node` is evaluated."""
        return self._index.evaluated_in[node]

    def namespace_of(self, owner: ast.AST) -> Namespace:
        """The namespace that a function, class, comprehension or module opens."""
        return self._index.namespaces[owner]

    def function(self, node: ast.AST) -> Function | None:
        """The function in whose body `node` runs, or None if it runs at import."""
        space: Namespace | None = self.namespace(node)
        while space is not None and not isinstance(space.node, Function):
            space = space.outer
        return space.node if space and isinstance(space.node, Function) else None

    def method_class(self, function: ast.AST | None) -> ast.ClassDef | None:
        """The class that `function` is a method of."""
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            return None
        owner = self.namespace(function).node
        return owner if isinstance(owner, ast.ClassDef) else None

    def bindings(self, name: ast.Name) -> list[ast.AST]:
        """Every place that binds the variable which `name` refers to, in source order."""
        owner = self.namespace(name).owner_of(name.id)
        return owner.bindings.get(name.id, []) if owner else []

    def uses(self, space: Namespace, name: str) -> list[ast.Name]:
        """Every read of the variable `name` of `space`."""
        return [
            node
            for node in self._names_by_id.get(name, ())
            if not isinstance(node.ctx, ast.Store) and self.namespace(node).owner_of(name) is space
        ]

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """The expression that a plain assignment gives to this stored name or attribute."""
        parent = self.parent(target)
        if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            return parent.value if parent.value is not target else None
        if isinstance(parent, ast.Tuple | ast.List):
            whole = self.assigned(parent)
            if isinstance(whole, ast.Tuple | ast.List) and len(whole.elts) == len(parent.elts):
                parts = (*whole.elts, *parent.elts)
                if not any(isinstance(part, ast.Starred) for part in parts):
                    return whole.elts[parent.elts.index(target)]  # type: ignore[arg-type]
        return None

    def value(self, name: ast.Name) -> ast.expr | None:
        """The expression assigned to `name`, if that is its only binding."""
        bindings = self.bindings(name)
        return self.assigned(bindings[0]) if len(bindings) == 1 else None

    @cached_property
    def identifiers(self) -> frozenset[str]:
        """Every variable name that the file reads or binds, anywhere."""
        bound = (name for space in self._index.namespaces.values() for name in space.bindings)
        return frozenset((*bound, *self._names_by_id))

    @cached_property
    def _names_by_id(self) -> dict[str, list[ast.Name]]:
        found = defaultdict(list)
        for node in self.nodes(ast.Name):
            found[node.id].append(node)
        return found


def _parse(path: Path, text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # old code is full of invalid escapes
            return ast.parse(text, str(path))
    except SyntaxError as error:
        raise SourceError(path, f"cannot be parsed: {error.msg}", error.lineno or 1) from error
    except (ValueError, RecursionError, MemoryError) as error:
        cause = str(error) if isinstance(error, ValueError) else "it is nested too deeply"
        raise SourceError(path, f"cannot be parsed: {cause}", 1) from error


class _Index:
    def __init__(self, tree: ast.Module) -> None:
        self.parents: dict[ast.AST, ast.AST] = {}
        self.by_kind: dict[type, list[ast.AST]] = defaultdict(list)
        self.namespaces: dict[ast.AST, Namespace] = {tree: Namespace(tree, None)}
        self.evaluated_in: dict[ast.AST, Namespace] = {}
        self._elsewhere: dict[ast.AST, Namespace] = {}
        # A stack, not recursion: long chains of `+` would overflow Python's.
        stack: list[tuple[ast.AST, Namespace]] = [(tree, self.namespaces[tree])]
        while stack:
            node, space = stack.pop()
            space = self._elsewhere.get(node, space)
            self.evaluated_in[node] = space
            self.by_kind[type(node)].append(node)
            self._bind(node, space)
            for child in reversed(list(ast.iter_child_nodes(node))):
                if not isinstance(child, _SHARED_LEAVES):
                    self.parents[child] = node
                    stack.append((child, space))
        self._move_declared_names()

    def _bind(self, node: ast.AST, space: Namespace) -> None:
        name = None
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Store):
                return
            name = node.id
            while isinstance(self.parents[node], ast.NamedExpr) and isinstance(
                space.node, Comprehension
            ):
                space = space.outer or space
        elif isinstance(node, ast.Attribute | ast.Call | ast.Constant):
            return
        elif isinstance(node, ast.alias):
            name = node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.arg):
            name, space = node.arg, self.namespaces[self.parents[self.parents[node]]]
        elif isinstance(node, Function | ast.ClassDef):
            name = getattr(node, "name", None)
            self._open(node, space, node.body if isinstance(node.body, list) else [node.body])
        elif isinstance(node, Comprehension):
            self._open(node, space, list(ast.iter_child_nodes(node)))
            self._elsewhere[node.generators[0].iter] = space
        elif isinstance(node, ast.Global | ast.Nonlocal):
            space.declared.update(dict.fromkeys(node.names, node))
        elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            name = node.name
        if name:
            space.bindings.setdefault(name, []).append(node)

    def _open(self, node: ast.AST, outer: Namespace, inside: Sequence[ast.AST]) -> None:
        self.namespaces[node] = Namespace(node, outer)
        self._elsewhere.update(dict.fromkeys(inside, self.namespaces[node]))

    def _move_declared_names(self) -> None:
        for space in self.namespaces.values():
            for name in space.declared:
                moved = space.bindings.pop(name, [])
                if moved and (owner := space.owner_of(name)):
                    owner.bindings.setdefault(name, []).extend(moved)
