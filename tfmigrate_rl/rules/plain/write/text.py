"""Take text from the source with some of its nodes replaced, and lay new statements out."""

import ast
import functools
import io
import itertools
import tokenize
from collections.abc import Callable, Iterable, Iterator, Mapping

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing import layout

Replacer = Callable[[ast.AST], str | None]
_ATOMS = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.List | ast.ListComp | ast.Dict
_NARROWEST, _WIDEST = 88, 120
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_LAYOUT = (
    tokenize.COMMENT,
    tokenize.NL,
    tokenize.NEWLINE,
    tokenize.INDENT,
    tokenize.DEDENT,
    tokenize.ENDMARKER,
)


def source(module: Module, node: ast.AST) -> str:
    start, end = module.span(node)
    return str(module.text[start:end])


def flat_source(module: Module, node: ast.expr) -> str:
    return one_line(f"({source(module, node)}\n)")[1:-1]


@functools.lru_cache(maxsize=8)
def _lines(module: Module) -> list[str]:
    return str(module.text).split("\n")


def _located_children(node: ast.AST) -> list[ast.AST]:
    found = []
    for child in ast.iter_child_nodes(node):
        found += [child] if hasattr(child, "lineno") else _located_children(child)
    return sorted(found, key=lambda x: (getattr(x, "lineno", 0), getattr(x, "col_offset", 0)))


def with_children(module: Module, node: ast.AST, replace: Replacer) -> str:
    """The node's text, with each outermost node below it for which `replace` has a text."""
    if isinstance(node, ast.JoinedStr):
        return _formatted(module, node, replace)
    position, end = module.span(node)
    parts = []
    for child in _located_children(node):
        start, stop = module.span(child)
        new = replace(child)
        if new is None:
            new = with_children(module, child, replace)
        elif _binds_tightly(node, child) and isinstance(child, _ATOMS):
            new = operand(new)
        parts += [module.text[position:start], new]
        position = stop
    return "".join([*parts, module.text[position:end]])


def _formatted(module: Module, node: ast.JoinedStr, replace: Replacer) -> str:
    """Before Python 3.12, the nodes inside an f-string have no reliable places."""

    class Replacing(ast.NodeTransformer):
        changed = False

        def visit(self, node: ast.AST) -> ast.AST:
            if isinstance(node, ast.Name | ast.Attribute | ast.Call) and (new := replace(node)):
                self.changed = True
                return ast.parse(f"({new})", mode="eval").body
            fields = {
                k: [*map(self._field, v)] if isinstance(v, list) else self._field(v)
                for k, v in ast.iter_fields(node)
            }
            return type(node)(**fields)

        def _field(self, value: object) -> object:
            return self.visit(value) if isinstance(value, ast.AST) else value

    replacing = Replacing()
    copy = replacing.visit(node)
    return ast.unparse(copy) if replacing.changed else source(module, node)


def _binds_tightly(outer: ast.AST, inner: ast.AST) -> bool:
    if isinstance(outer, ast.Attribute | ast.Subscript | ast.Starred):
        return outer.value is inner
    if isinstance(outer, ast.Call):
        return outer.func is inner
    return isinstance(outer, ast.BinOp | ast.UnaryOp | ast.Compare)


def operand(text: str) -> str:
    """In brackets, unless a dot or an operator can safely follow it."""
    node = ast.parse(f"({text}\n)", mode="eval").body
    return text if isinstance(node, _ATOMS | ast.Constant) else f"({text})"


def call(function: str, *arguments: str, options: Mapping[str, str] | None = None) -> str:
    keywords = (f"{name}={value}" for name, value in (options or {}).items())
    return f"{function}({', '.join([*arguments, *keywords])})"


def _tokens(text: str) -> Iterator[tokenize.TokenInfo]:
    return tokenize.generate_tokens(io.StringIO(text).readline)


def one_line(text: str) -> str:
    """A simple statement without its line breaks and comments."""
    if "\n" not in text and "#" not in text:
        return text
    lines, result, last = text.split("\n"), "", (1, 0)
    for token in (x for x in _tokens(text) if x.type not in _LAYOUT):
        if token.start[0] == last[0]:
            result += lines[last[0] - 1][last[1] : token.start[1]]
        elif token.string in ("]", "}"):  # before ")", a comma may be what makes a tuple
            result = result.removesuffix(",")
        elif result and not result.endswith(_OPENERS) and token.string not in (")", ",", "."):
            result += " "
        result, last = result + token.string, token.end
    return result


def width_of(module: Module) -> int:
    """The length that the file's own lines keep to, but for a few."""
    lengths = sorted(len(line.expandtabs(4)) for line in _lines(module))
    return min(max(lengths[len(lengths) * 98 // 100], _NARROWEST), _WIDEST)


def wrapped(line: str, room: int, unit: str, *, is_inside: bool = False) -> str:
    """One line of code, broken until it fits in `room` columns. `is_inside` means in brackets."""
    if len(line) <= room or "\n" in line:
        return line
    if is_inside and (cuts := _cuts(line)):
        pieces = (line[a:b].strip() for a, b in itertools.pairwise([0, *cuts, len(line)]))
        return "\n".join(_in_brackets(each, room, unit) for each in pieces)
    start = 0 if is_inside else _loose_value(line)
    return _in_brackets(f"{line[:start]}({line[start:]})" if start else line, room, unit)


def _in_brackets(line: str, room: int, unit: str) -> str:
    groups = _bracketed(line)
    if len(line) <= room or not groups:
        return line
    start, commas, end = max(groups, key=lambda each: each[2] - each[0])
    inner, left = line[start + 1 : end].strip(), room - len(unit.expandtabs(4))
    if len(inner) <= left or not commas:
        body = wrapped(inner, left, unit, is_inside=True)
    else:
        cuts = itertools.pairwise([start, *commas, end])
        items = filter(None, (line[first + 1 : last].strip() for first, last in cuts))
        body = "\n".join(wrapped(item + ",", left, unit, is_inside=True) for item in items)
    return f"{line[: start + 1]}\n{layout.indent(body, unit)}\n{line[end:]}"


def _loose_value(line: str) -> int:
    """Where the value of a statement starts, if it is a sum or a tuple without brackets."""
    try:
        statement = ast.parse(line).body[0]
    except SyntaxError:
        return 0
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.Return) or not line.isascii():
        return 0
    match value := statement.value:
        case ast.Tuple([first, *_]) if first.col_offset == value.col_offset:
            return value.col_offset
        case ast.BinOp(op=ast.Add() | ast.Sub()) if value.end_col_offset == len(line):
            return value.col_offset
    return 0


def _cuts(text: str) -> list[int]:
    """Where the terms of a sum start, or else each `for` of a comprehension."""
    outermost = [(x.string, x.start[1]) for x, depth in _with_depths(text) if not depth]
    signs = [at for x, at in outermost if x in ("+", "-") and text[at - 1 : at + 2] == f" {x} "]
    return signs or [at for x, at in outermost if x == "for" and at]


def _with_depths(text: str) -> Iterator[tuple[tokenize.TokenInfo, int]]:
    """Each token, with how many brackets are open after it."""
    depth = 0
    for token in _tokens(text):
        if _is_among(token, _OPENERS):
            depth += 1
        elif _is_among(token, _CLOSERS):
            depth -= 1
        yield token, depth


def _is_among(token: tokenize.TokenInfo, operators: tuple[str, ...]) -> bool:
    return token.type == tokenize.OP and token.string in operators


def _bracketed(line: str) -> list[tuple[int, list[int], int]]:
    """Each outermost pair of brackets, with the commas that may start a new line."""
    found, start, commas, is_list = [], 0, list[int](), True
    in_lambda = False  # among its parameters
    for token, depth in _with_depths(line):
        at = token.start[1]
        if depth == 1 and _is_among(token, _OPENERS):
            start, commas, is_list = at, [], True
        elif depth == 0 and _is_among(token, _CLOSERS) and at > start + 1:
            found.append((start, commas if is_list else [], at))
        elif depth == 1 and token.string == "," and not in_lambda:
            commas.append(at)
        elif depth == 1 and token.string in ("lambda", ":"):
            in_lambda = token.string == "lambda"
        elif depth == 1 and token.string == "for":
            is_list = False
    return found


def up_to_colon(rest: str) -> str:
    """What is left of a definition's head after its last parameter."""
    lines = rest.split("\n")
    at = next(at for at, line in enumerate(lines) if ":" in line.partition("#")[0])
    return "\n".join([*lines[:at], lines[at][: lines[at].index(":") + 1]])


def lines_above(module: Module, statement: ast.stmt) -> range:
    """The numbers of the lines of comment just above it, unless they open the file."""
    lines, block = _lines(module), module.block(statement)
    first = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
    index, line = block.index(statement), first - 1
    floor = (block[index - 1].end_lineno or 0) if index else 0
    if lines[line][: statement.col_offset].strip():
        return range(0)
    while line > floor and lines[line - 1].lstrip().startswith("#"):
        line -= 1
    return range(line + 1, first) if line else range(0)


def lines_below(module: Module, statement: ast.stmt) -> range:
    """Those between it and a blank line, such as a line of code that is switched off."""
    end = statement.end_lineno or 0
    lines, column = _lines(module), statement.col_offset
    count = end
    while count < len(lines) and _is_comment_at(lines[count], column):
        count += 1
    is_before_code = count < len(lines) and lines[count].strip()
    return range(0) if is_before_code else range(end + 1, count + 1)


def _is_comment_at(line: str, column: int) -> bool:
    return line[column:].startswith("#") and not line[:column].strip()


def stripped(module: Module, numbers: Iterable[int]) -> list[str]:
    lines = _lines(module)
    return [lines[number - 1].strip() for number in numbers]


def comments_above(module: Module, statement: ast.stmt) -> list[str]:
    return stripped(module, lines_above(module, statement))


def is_banner(module: Module, statement: ast.stmt) -> bool:
    """Whether the comment above it heads a whole section."""
    return any(mark * 3 in line for line in comments_above(module, statement) for mark in "-=#*")


def follows_gap(module: Module, statement: ast.stmt) -> bool:
    line = statement.lineno - len(lines_above(module, statement)) - 1
    return line > 0 and not _lines(module)[line - 1].strip()


def comments_in(module: Module, statement: ast.stmt) -> list[str]:
    """Those on the statement's own lines, or on the head of a compound one."""
    body = getattr(statement, "body", None)
    last = statement.lineno if body else statement.end_lineno
    return layout.comments("\n".join(_lines(module)[statement.lineno - 1 : last]))


def loaded_names(text: str) -> set[str]:
    """Every word in a piece of code that may be a variable."""
    tokens = [*_tokens(f"({text}\n)")]
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    names = {
        x.string
        for before, x, after in triples
        if x.type == tokenize.NAME and before.string != "." and after.string != "="
    }
    strings = [x.string for x in tokens if x.type == tokenize.STRING and x.string[0] in "fF"]
    return names | {
        x.id for each in strings for x in ast.walk(ast.parse(each)) if isinstance(x, ast.Name)
    }
