"""Cut the text of a call into its pieces, with the brackets, spaces and comments that ast drops."""

import ast
import itertools
import re
import warnings
from dataclasses import dataclass

# These read bytes, which is what a node's columns count. They never meet a string literal.
_SPACE = rb"(?:[\s\\]|#.*+)*+"
_OPENING = re.compile(rb"%b\((%b)" % (_SPACE, _SPACE))
_CLOSING = re.compile(rb"(?:%b\))*" % _SPACE)
_STAR = re.compile(rb"(\**)%b" % _SPACE)
_KEYWORD = re.compile(rb"[^\s\\#=]+%b=%b" % (_SPACE, _SPACE))
_SEPARATOR = re.compile(rb"%b(,?)%b" % (_SPACE, _SPACE))


@dataclass(frozen=True)
class ArgumentText:
    keyword: str | None
    star: str
    value: str
    after: str
    """All up to the next argument or the closing bracket."""
    has_comma: bool


def split_call(text: str) -> tuple[str, str, list[ArgumentText]]:
    """The function, what follows the opening bracket, and the arguments."""
    code = f"({text})".encode()
    with warnings.catch_warnings(action="ignore"):  # old code is full of invalid escapes
        call = ast.parse(code.decode(), mode="eval").body
    if not isinstance(call, ast.Call):
        raise ValueError(f"not a call: {text}")
    starts = [0, 0, *itertools.accumulate(len(line) + 1 for line in code.split(b"\n"))]

    def end(node: ast.expr | ast.keyword) -> int:
        return starts[node.end_lineno or 0] + (node.end_col_offset or 0)

    def read(pattern: re.Pattern[bytes], position: int) -> re.Match[bytes]:
        found = pattern.match(code, position, end(call) - 1)
        assert found
        return found

    position = read(_CLOSING, end(call.func)).end()
    function = code[starts[call.lineno] + call.col_offset : position].decode()
    opening, arguments = read(_OPENING, position), []
    position = opening.end()
    nodes: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    for node in sorted(nodes, key=end):
        keyword = node.arg if isinstance(node, ast.keyword) else None
        prefix, form = read(_KEYWORD if keyword else _STAR, position), "{}"
        if isinstance(node, ast.GeneratorExp) and end(node) == end(call):  # the call's brackets
            node, form = [node.generators[-1].iter, *node.generators[-1].ifs][-1], "({})"
        after = read(_SEPARATOR, read(_CLOSING, end(node)).end())
        value = form.format(code[prefix.end() : after.start()].decode())
        star = "" if keyword else prefix[1].decode()
        arguments.append(ArgumentText(keyword, star, value, after[0].decode(), bool(after[1])))
        position = after.end()
    return function, opening[1].decode(), arguments
