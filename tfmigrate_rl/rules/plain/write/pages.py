"""Lay new code out as the file that it goes into has its own."""

import ast
from collections.abc import Iterable

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.rules.plain.trace import NotPlain
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.writer import Writer


class Page:
    """One file, with the settled edits of the whole program."""

    def __init__(self, writer: Writer, module: Module) -> None:
        self.writer, self.edits, self.module = writer, writer.edits, module
        self._width = text.width_of(module)

    @property
    def unit(self) -> str:
        return self.writer.step.editor(self.module).unit

    def editor(self, node: ast.AST) -> Editor:
        """For a change at this node."""
        if not self.writer.project.editable(self.module):
            raise self.refuse(node, "it must change together with a file that was not named")
        return self.writer.step.editor(self.module)

    def refuse(self, node: ast.AST, message: str) -> NotPlain:
        return NotPlain(self.module, node, message)

    def source(self, node: ast.AST) -> str:
        return text.source(self.module, node)

    def level_of(self, node: ast.stmt) -> int:
        """How many blocks will be around it."""
        level = 0
        for each in self.module.ancestors(node):
            if each in self.writer.part_functions:
                return level + 2  # a class, and its method
            is_unwrapped = isinstance(each, ast.With) and self.edits.text(each) == ""
            if isinstance(each, ast.stmt) and not is_unwrapped:
                level += 1
        return level

    def laid_out(self, lines: Iterable[str], level: int) -> str:
        result = []
        for each in lines:
            has_long_string = '"""' in each or "'''" in each
            result += [
                self._fitted(x, level) for x in ([each] if has_long_string else each.split("\n"))
            ]
        return "\n".join(result) + "\n"

    def _fitted(self, line: str, level: int) -> str:
        code = line.lstrip()
        margin = line.removesuffix(code)
        comment = "".join(layout.comments(code)[-1:])
        code = code.removesuffix(comment).rstrip()
        room = self._width - level * len(self.unit.expandtabs(4)) - len(margin.expandtabs(4))
        broken = text.wrapped(code, room, self.unit) if code else ""
        if comment and code and ("\n" in broken or len(f"{code}  {comment}") > room):
            return f"{margin}{comment}\n{layout.indent(broken, margin)}"
        return layout.indent("  ".join(filter(None, (broken, comment))), margin)

    def statements_at(self, node: ast.stmt, statements: Iterable[str]) -> str:
        return self.laid_out(map(_flat, statements), self.level_of(node))

    def quote_defined(self, node: ast.stmt) -> None:
        """For the functions that are defined after this statement."""
        if any("\ndef " in each for each in self.edits.beside(node, is_after=True)):
            self._quote_moved(self.module.function(node) or self.module.tree)

    def _quote_moved(self, kind: ast.AST) -> None:
        """So that the lines which the next edit brings keep their origins."""
        for statement in self.edits.moved_into[kind]:
            if self.module.parent(statement):
                self.writer.step.editor(self.module).original(statement)

    def new_methods(self, kind: ast.AST) -> str:
        self._quote_moved(kind)
        methods = self.edits.methods.get(kind, {}).values()
        return "".join("\n" + self.laid_out(each.lines, 1) for each in methods)


def _flat(lines: str) -> str:
    """A statement on one line, so that it can be laid out afresh. Several stay as they are."""
    try:
        body = ast.parse(lines).body
    except SyntaxError:
        return lines
    if len(body) != 1 or hasattr(body[0], "body"):
        return lines
    return "  ".join([text.one_line(lines), *layout.comments(lines.split("\n")[-1])])
