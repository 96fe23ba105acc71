"""Files that are opened as binary and given text, which only Python 2 allowed."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module


def binary_modes_of_text_files(module: Module) -> Iterator[ast.Constant]:
    """The `"wb"` or `"ab"` of each."""
    for call in module.nodes(ast.Call):
        match call:
            case ast.Call(ast.Name("open"), [_, ast.Constant("wb" | "ab") as mode], []):
                uses = _uses(module, call)
                if uses and _takes_only_text(module, uses):
                    yield mode


def _uses(module: Module, opening: ast.Call) -> list[ast.Name]:
    match parent := module.parent(opening):
        case ast.withitem(optional_vars=ast.Name() as name):
            inside = {*ast.walk(module.statement(opening))}
            return [x for x in module.uses(module.namespace(name), name.id) if x in inside]
        case ast.Assign([ast.Name() as name]) if parent and len(module.bindings(name)) == 1:
            return [*module.uses(module.namespace(name), name.id)]
    return []


def _takes_only_text(module: Module, uses: list[ast.Name]) -> bool:
    """If one write is surely of text, all were, or the file would have held a mixture."""
    has_text = False
    for use in uses:
        outer = module.parent(use)
        match outer, outer and module.parent(outer):
            case ast.Attribute(attr="write"), ast.Call(args=[written]):
                has_text |= _is_text(written)
            case ast.keyword("file"), ast.Call(ast.Name("print")):
                has_text = True
            case ast.Call(ast.Attribute(ast.Name("csv" | "json"))), _:
                has_text = True
            case ast.Attribute(attr="flush" | "close"), _:
                pass
            case _:
                return False
    return has_text


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.Constant(str() as text):
            return all(each.isascii() and (each.isprintable() or each.isspace()) for each in text)
        case ast.BinOp(left, ast.Add() | ast.Mod(), right):
            return _is_text(left) or (isinstance(node.op, ast.Add) and _is_text(right))
        case ast.Call(ast.Attribute(owner, "format" | "join")):
            return _is_text(owner)
    return isinstance(node, ast.JoinedStr)
