"""Which parts of a visited statement are tensors, feed dicts or other things that go."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.tf_api import is_tf1_name
from tfmigrate_rl.rules.plain.graph import Erased, Tensor
from tfmigrate_rl.rules.plain.trace import Symbol, Visit
from tfmigrate_rl.rules.plain.values import (
    PART_OF_PLACE,
    Constant,
    Dictionary,
    Library,
    Value,
    holds,
    is_place,
    leaves,
    options_of,
)

ITERATORS = ("zip", "map", "filter", "iter", "enumerate", "reversed")
"""What these give can be gone through only once."""


def is_feed(value: Value | None) -> bool:
    return isinstance(value, Dictionary) and any(isinstance(x, Tensor) for x in value.entries)


def zipped_feed(node: ast.AST | None) -> tuple[ast.expr, ast.expr] | None:
    """The two lists of `dict(zip(placeholders, values))`, or of the comprehension that does so."""
    match node:
        case ast.Call(ast.Name("dict"), [ast.Call(ast.Name("zip"), [keys, values])], []):
            return keys, values
        case ast.DictComp(
            key,
            value,
            [ast.comprehension(ast.Tuple(names), ast.Call(ast.Name("zip"), [keys, values]), [])],
        ):
            if [*map(ast.unparse, names)] == [ast.unparse(key), ast.unparse(value)]:
                return keys, values
    return None


def feed_pairs(node: ast.AST | None) -> list[tuple[ast.expr, ast.expr]] | None:
    """Each tensor with its value, if the run itself spells them all out."""
    if node is None:
        return []
    if isinstance(node, ast.Dict) and all(node.keys):
        return [(key, value) for key, value in zip(node.keys, node.values, strict=True) if key]
    pair = zipped_feed(node)
    return [pair] if pair else None


def is_erased(value: Value | None) -> bool:
    """Whether nothing is left of it. A list that holds other things too is not."""
    if value is None or any(map(is_feed, options_of(value))):
        return False
    found = [each for each in leaves(value) if not isinstance(each, Constant)]
    return bool(found) and all(map(_is_of_tf1, found))


def _is_of_tf1(value: Value) -> bool:
    return isinstance(value, Erased) or (isinstance(value, Library) and is_tf1_name(value.dotted))


def symbols_in(value: Value) -> list[Symbol]:
    return [x.symbol for x in leaves(value) if isinstance(x, Tensor) and x.symbol]


def root_of(node: ast.AST) -> ast.AST:
    while isinstance(node, PART_OF_PLACE):
        node = node.value
    return node


def is_inner(visit: Visit, node: ast.AST) -> bool:
    """Whether it starts with a variable that lives only within the statement."""
    slot = visit.slots.get(root_of(node))
    if slot is None:
        return False
    return slot.visit is visit or slot.is_transient


def is_tensor_read(visit: Visit, node: ast.AST) -> bool:
    """Whether the expression as a whole gives tensors that earlier statements have named."""
    value = visit.values.get(node)
    if value is None or node in visit.actions or not holds(value, Tensor):
        return False
    if not (is_place(node) or node in visit.callees) or is_inner(visit, node):
        return False
    if isinstance(node, ast.Subscript) and not _is_literal(node.slice):
        return False
    tensors = (each for each in leaves(value) if isinstance(each, Tensor))
    return all(x.symbol and x.symbol.visit is not visit for x in tensors)


def _is_literal(node: ast.AST) -> bool:
    return not any(isinstance(each, ast.Name) for each in ast.walk(node))


def tensor_reads(visit: Visit, node: ast.AST) -> Iterator[ast.AST]:
    if is_tensor_read(visit, node):
        yield node
    elif node not in visit.actions or visit.actions[node].reads_arguments:
        for child in visit.module.children(node):
            yield from tensor_reads(visit, child)


def is_alive(visit: Visit) -> bool:
    """Whether the result of its function depends on it. TF1 never ran an op that nothing used."""
    if isinstance(visit.node, ast.Return) or not visit.is_step:
        return True
    is_lambda = isinstance(visit.call.node, ast.Lambda)
    queue = [x for x in visit.call.visits if is_lambda or isinstance(x.node, ast.Return)]
    for each in queue:
        earlier = (x.visit for symbol in each.writes.values() for x in symbol.earlier if x.visit)
        queue += [x for x in (*each.needs(), *earlier) if x not in queue]
    return visit in queue


def head_of(node: ast.stmt) -> list[ast.AST]:
    """The parts of a statement that its own visit covers, unless it is a loop that builds graph."""
    match node:
        case ast.If() | ast.While():
            return [node.test]
        case ast.For():
            return [node.iter, node.target]
        case ast.With():
            return list(node.items)
        case ast.FunctionDef() | ast.ClassDef() | ast.Try():
            return []
    return [node]
