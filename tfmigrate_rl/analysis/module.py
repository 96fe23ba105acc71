"""One parsed file: its tree, who is whose parent, and where each name is bound."""

import ast
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from tfmigrate_rl.analysis.index import (
    Comprehension,
    Function,
    Index,
    Namespace,
    TooDeep,
    children_of,
)
from tfmigrate_rl.analysis.parsing import parse, too_deep
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.sources.origins import MappedText

__all__ = ["Comprehension", "Function", "Module", "Namespace"]

_Node = TypeVar("_Node", bound=ast.AST)
_NAMED_FUNCTION = ast.FunctionDef | ast.AsyncFunctionDef
_ASSIGNMENT = ast.Assign | ast.AnnAssign | ast.NamedExpr


class Module:
    def __init__(self, path: Path, text: str) -> None:
        """Plain `text` is taken for the file as it is on disk."""
        self.path = path
        self.text = text if isinstance(text, MappedText) else MappedText(text)
        self.tree = parse(path, text)
        try:
            self._index = Index(self.tree)
        except TooDeep as error:
            raise too_deep(path, text, error.line) from None
        self._mentions: dict[str, bool] = {}
        self._children: dict[ast.AST, list[ast.AST]] = {}
        self._unparsed: dict[ast.AST, str] = {}
        self.globals = self._index.namespaces[self.tree]

    def __repr__(self) -> str:
        return f"Module({self.path})"

    def mentions(self, word: str) -> bool:
        """Whether the text has `word` anywhere, which rules out most files at no cost."""
        if word not in self._mentions:
            self._mentions[word] = word in self.text
        return self._mentions[word]

    def line_on_disk(self, node: ast.AST) -> int:
        """The line that the user knows `node` by, whatever has been edited since."""
        return self.text.line_on_disk(line) if (line := getattr(node, "lineno", 0)) else 1

    def span(self, node: ast.AST) -> tuple[int, int]:
        """Where `node` starts and ends in `text`. Its own columns count bytes."""
        at: Any = node
        return self._offset(at.lineno, at.col_offset), self._offset(
            at.end_lineno, at.end_col_offset
        )

    def _offset(self, line: int, byte: int) -> int:
        start = self.text.line_starts[line - 1]
        if self.text.isascii():
            return start + byte
        return start + len(self.text[start : start + byte].encode()[:byte].decode(errors="ignore"))

    def nodes(self, kind: type[_Node]) -> list[_Node]:
        """All nodes of exactly this class, in source order."""
        return self._index.by_kind.get(kind, [])

    def children(self, node: ast.AST) -> list[ast.AST]:
        """Operators and contexts apart. For code that passes the same nodes again and again."""
        if node not in self._children:
            self._children[node] = children_of(node)
        return self._children[node]

    def unparsed(self, node: ast.AST) -> str:
        """`ast.unparse`, remembered."""
        if node not in self._unparsed:
            self._unparsed[node] = ast.unparse(node)
        return self._unparsed[node]

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._index.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        parents = self._index.parents
        while node in parents:
            node = parents[node]
            yield node

    def with_attributes(self, node: ast.expr) -> ast.expr:
        """The longest dotted expression that starts at `node`."""
        while isinstance(outer := self.parent(node), ast.Attribute):
            node = outer
        return node

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that is, or holds, `node`."""
        while not isinstance(node, ast.stmt):
            node = self._index.parents[node]
        return node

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
        return self._index.evaluated_in[node].function

    def function_name(self, node: ast.AST) -> str:
        """That of `function`, or "" at import and in a lambda."""
        return getattr(self.function(node), "name", "")

    def calls_in(self, function: ast.AST | None) -> list[ast.Call]:
        """The calls in a function's own body, or with None those that run at import."""
        return [call for call in self.nodes(ast.Call) if self.function(call) is function]

    def method_class(self, function: ast.AST | None) -> ast.ClassDef | None:
        """The class that `function` is a method of."""
        if not isinstance(function, _NAMED_FUNCTION):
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
            for node in self.names_by_id.get(name, ())
            if not isinstance(node.ctx, ast.Store) and self.namespace(node).owner_of(name) is space
        ]

    def assigned(self, target: ast.AST) -> ast.expr | None:
        """The expression that a plain assignment gives to this stored name or attribute."""
        parent = self.parent(target)
        if isinstance(parent, _ASSIGNMENT):
            return parent.value if parent.value is not target else None
        if isinstance(parent, ast.Tuple | ast.List):
            whole = self.assigned(parent)
            if isinstance(whole, ast.Tuple | ast.List) and len(whole.elts) == len(parent.elts):
                parts = (*whole.elts, *parent.elts)
                if not any(isinstance(part, ast.Starred) for part in parts):
                    values = dict[ast.AST, ast.expr](zip(parent.elts, whole.elts, strict=True))
                    return values[target]
        return None

    def value(self, name: ast.Name) -> ast.expr | None:
        """The expression assigned to `name`, if that is its only binding."""
        bindings = self.bindings(name)
        return self.assigned(bindings[0]) if len(bindings) == 1 else None

    @cached_property
    def identifiers(self) -> frozenset[str]:
        """Every variable name that the file reads or binds, anywhere."""
        bound = (name for space in self._index.namespaces.values() for name in space.bindings)
        return frozenset((*bound, *self.names_by_id))

    @cached_property
    def possible_aliases(self) -> Container[str]:
        """The names that may stand for something imported: too many, but no plain locals."""
        found = {alias.asname or alias.name.partition(".")[0] for alias in self.nodes(ast.alias)}
        if "*" in found:
            return self.identifiers
        takers = defaultdict(list)
        for name in self.nodes(ast.Name):
            if type(name.ctx) is ast.Store:
                value = self.assigned(name)
                parent = self._index.parents[name]
                whole = value or (self.assigned(parent) if type(parent) is ast.Tuple else None)
                if isinstance(whole, ast.Call | ast.Subscript) and self.mentions("try_import_tf"):
                    found.add(name.id)
                for root in _roots(value):
                    takers[root].append(name.id)
        return frozenset(reachable(found, takers.__getitem__))

    @cached_property
    def names_by_id(self) -> dict[str, list[ast.Name]]:
        found = defaultdict(list)
        for node in self.nodes(ast.Name):
            found[node.id].append(node)
        return dict(found)


def _roots(value: ast.expr | None) -> list[str]:
    """The variables that an expression may be, or be an attribute of."""
    while isinstance(value, ast.Attribute):
        value = value.value
    if isinstance(value, ast.IfExp):
        return _roots(value.body) + _roots(value.orelse)
    return [value.id] if isinstance(value, ast.Name) else []
