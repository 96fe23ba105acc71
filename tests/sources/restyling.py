"""The same program as other people would have typed and saved it."""

import ast
import io
import re
import tokenize
from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    unit: str = "    "
    line_end: str = "\n"
    encoding: str = "utf-8"
    has_last_newline: bool = True
    has_form_feeds: bool = False
    has_comments: bool = False
    breaks_calls: bool = False

    def save(self, source):
        # Unparsing gives four spaces, and a statement on each line but for docstrings.
        text = ast.unparse(_without_docstrings(ast.parse(source))) + "\n"
        text = re.sub(r"\bx\b(?![\"'])", "é", text)
        if self.breaks_calls:
            text = _broken_after_commas(text)
        text = re.sub(r"(?m)^(    )+", lambda found: self.unit * (len(found[0]) // 4), text)
        if self.has_comments:
            lines = enumerate(text.splitlines())
            text = "".join(f"{line}  # nº {at}\n" if line else "\n" for at, line in lines)
        if self.has_form_feeds:
            text = re.sub(r"(?m)^(?=def )", "\f\n", text).replace("\nclass ", "\n\fclass ")
        if self.encoding == "latin-1":
            text = "# coding: latin-1\n" + text
        text = text if self.has_last_newline else text[:-1]
        return text.replace("\n", self.line_end).encode(self.encoding)


def comments(text):
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    found = (token.string for token in tokens if token.type == tokenize.COMMENT)
    return {number for comment in found for number in re.findall(r"# nº \d+", comment)}


def indentations(text):
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    levels = [""]
    for token in tokens:
        if token.type == tokenize.INDENT:
            yield token.string.removeprefix(levels[-1])
            levels.append(token.string)
        elif token.type == tokenize.DEDENT:
            levels.pop()


def _without_docstrings(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(
            node
        ):
            node.body = node.body[1:] or [ast.Pass()]
    return tree


def _broken_after_commas(text):
    lines, depth, places = text.splitlines(keepends=True), 0, []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
            places += [token.end] if token.string == "," and depth else []
    for row, column in reversed(places):
        line = lines[row - 1]
        margin = line[: len(line) - len(line.lstrip())]
        lines[row - 1] = f"{line[:column]}\n{margin}        {line[column:].lstrip(' ')}"
    return "".join(lines)
