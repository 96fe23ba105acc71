"""Put lines of new code together into blocks."""

import ast
import itertools
from collections.abc import Callable, Iterable

from tfmigrate_rl.editing import layout
from tfmigrate_rl.rules.plain.write import text


def indented(lines: list[str], unit: str) -> list[str]:
    """As a block, which starts with no blank line."""
    return [layout.indent(line, unit) for line in itertools.dropwhile(lambda x: not x, lines)]


def flat(expression: str) -> str:
    """On one line, even if only brackets around it held its lines together."""
    return text.one_line(f"({expression}\n)")[1:-1]


def code_of(lines: Iterable[str]) -> str:
    """Without the lines of comment."""
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


def structured(
    block: list[ast.stmt],
    lines_of: Callable[[ast.stmt], list[str] | None],
    head_of: Callable[[ast.If], str],
    unit: str,
) -> list[str]:
    """What `lines_of` has for the statements, under their tests. None means to look inside."""
    found: list[str] = []
    for node in block:
        lines = lines_of(node)
        if lines is not None:
            found += lines
        elif isinstance(node, ast.With):
            found += structured(node.body, lines_of, head_of, unit)
        elif isinstance(node, ast.If):
            body = structured(node.body, lines_of, head_of, unit)
            other = structured(node.orelse, lines_of, head_of, unit)
            if body or other:
                found += [f"if {flat(head_of(node))}:", *indented(body or ["pass"], unit)]
            if other:
                found += _else(node, other, unit)
    return found


def _else(node: ast.If, lines: list[str], unit: str) -> list[str]:
    was_elif = len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If)
    if was_elif and lines[0].startswith("if "):
        return [f"el{lines[0]}", *lines[1:]]
    return ["else:", *indented(lines, unit)]


def for_effect(value: str, unit: str) -> list[str]:
    """An expression whose value nobody reads, as statements."""

    def spelled(part: ast.AST) -> str:
        return ast.get_source_segment(value, part) or ""

    def each_of(parts: Iterable[ast.expr]) -> list[str]:
        plain = (x.value if isinstance(x, ast.Starred) else x for x in parts)
        return [line for each in plain for line in for_effect(spelled(each), unit)]

    match ast.parse(value, mode="eval").body:
        case ast.Call(func, args) if spelled(func).endswith((".group", ".no_op", ".tuple")):
            return each_of(args)
        case ast.List(items) | ast.Tuple(items):
            return each_of(items)
        case ast.BinOp(ast.List() | ast.ListComp() | ast.Constant(None) as left, ast.Add(), right):
            return each_of([left, right])  # None is what a list of updates has become
        case ast.BinOp(left, ast.Add(), ast.Constant(None)):
            return each_of([left])
        case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
            lines = each_of([item]) or ["pass"]
            for loop in reversed(loops):
                for test in reversed(loop.ifs):
                    lines = [f"if {spelled(test)}:", *indented(lines, unit)]
                head = f"for {spelled(loop.target)} in {spelled(loop.iter)}:"
                lines = [head, *indented(lines, unit)]
            return lines
        case ast.Name() | ast.Constant():
            return []
    return [value]


def without_unread_lists(body: list[str], unit: str) -> list[str]:
    """Lists of ops that were only there to be run go, and their items stay as statements."""
    for line in [*body]:
        target, _, value = line.partition(" = ")
        if not (target.isidentifier() and value.startswith("[") and value.endswith("]")):
            continue
        others = [_without_append(each, target) for each in body if each is not line]
        if target not in text.loaded_names(code_of(others)):
            at = body.index(line)
            body = [*others[:at], *for_effect(value, unit), *others[at:]]
    return body


def _without_append(line: str, target: str) -> str:
    margin, call, item = line.partition(f"{target}.append(")
    return margin + item[:-1] if call and not margin.strip() and item.endswith(")") else line
