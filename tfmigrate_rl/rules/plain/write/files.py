"""Put the new statements, functions and classes into the files."""

import ast
import itertools
from collections import defaultdict

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.classes import NewClass
from tfmigrate_rl.rules.plain.write.edits import Role
from tfmigrate_rl.rules.plain.write.function_names import defined_name
from tfmigrate_rl.rules.plain.write.pages import Page
from tfmigrate_rl.rules.plain.write.signatures import change_signature
from tfmigrate_rl.rules.plain.write.statements import Headed, test_of
from tfmigrate_rl.rules.plain.write.writer import Writer


def apply_edits(writer: Writer) -> None:
    modules = {visit.module for visit in writer.outline.visits}
    for module in (each for each in writer.project if each in modules):
        _File(writer, module).apply_block(module.tree.body)
    for module, lines in writer.edits.taken_lines.items():
        for line in sorted(lines):
            writer.step.editor(module).remove_comments(range(line, line + 1))
    for node, (module, message) in writer.edits.notes.items():
        writer.step.note(module, node, message)


class _File(Page):
    def __init__(self, writer: Writer, module: Module) -> None:
        super().__init__(writer, module)
        self._steps = {visit.node for visit in writer.outline.visits if visit.is_step}
        self._lambdas: dict[ast.stmt, list[ast.Lambda]] = defaultdict(list)
        for each in module.nodes(ast.Lambda):
            self._lambdas[module.statement(each)].append(each)

    def apply_block(self, block: list[ast.stmt]) -> None:
        for node in block:
            self._apply(node)

    def _apply(self, node: ast.stmt) -> None:
        edits = self.edits
        self._change_lambdas(node)
        if isinstance(node, ast.FunctionDef) and node in self.writer.part_functions:
            NewClass(self, node).put(self.apply_block)
            return
        if isinstance(node, ast.ImportFrom):
            self._change_import(node)
        if self.writer.is_gone(node):
            self._remove(node)
            return
        before, after = edits.beside(node, is_after=False), edits.beside(node, is_after=True)
        is_simple = not hasattr(node, "body") or edits.has(node, Role.WHOLE)
        if is_simple and self._changes(node):
            self._replace(node, [*before, edits.text(node) or "", *after])
            return
        if before:
            self.editor(node).insert_before(node, self.statements_at(node, before))
        if after:
            self.quote_defined(node)
            self.editor(node).insert_after(node, self.statements_at(node, after))
        self._change_head(node)
        self._apply_inside(node)

    def _changes(self, node: ast.stmt) -> bool:
        new = self.edits.text(node)
        return new is not None and new != self.source(node)

    def _change_lambdas(self, node: ast.stmt) -> None:
        for each in self._lambdas[node]:
            new = self.edits.text(each, Role.LAMBDA)
            if new is None or new == self.source(each.body):
                continue
            if self._changes(node):
                raise self.refuse(node, "a lambda and the statement around it both have to change")
            self.editor(node).replace(each.body, new)

    def _change_import(self, node: ast.ImportFrom) -> None:
        writer = self.writer
        for alias in node.names:
            found = writer.project.resolve(self.module, alias)
            if isinstance(found, Definition) and found.node in writer.part_functions:
                name = writer.class_name(writer.part_functions[found.node])
                if name in self.module.identifiers:
                    raise self.refuse(node, f"the name `{name}` is taken in a file that needs it")
                self.editor(node).replace(alias, name)

    def _replace(self, node: ast.stmt, statements: list[str]) -> None:
        editor, new = self.editor(node), self.statements_at(node, filter(None, statements))
        if node in self.edits.moved and self.edits.text(node) == "":
            editor.remove(node)
            editor.forget_comments(node)
            self.quote_defined(node)
            editor.insert_before(node, new)
        else:
            self.quote_defined(node)
            editor.replace_statement(node, new)

    def _remove(self, node: ast.stmt) -> None:
        editor = self.editor(node)
        for each in ast.walk(node):
            if isinstance(each, ast.FunctionDef) and each in self.writer.part_functions:
                NewClass(self, each).put(self.apply_block)
        editor.remove(node)
        inner = [x for x in ast.walk(node) if isinstance(x, ast.stmt) and not hasattr(x, "body")]
        for each in inner:
            if each in self.edits.moved or each not in self._steps:
                editor.forget_comments(each)
        if self._steps.isdisjoint(inner) and not self._heads_more(node):
            self.edits.taken_lines[self.module].update(text.lines_above(self.module, node))

    def _heads_more(self, node: ast.stmt) -> bool:
        """Whether the comment above a statement that goes is about what follows it too."""
        if node in self._steps or not text.lines_above(self.module, node):
            return False
        block = self.module.block(node)
        for earlier, later in itertools.pairwise(block[block.index(node) :]):
            if later.lineno > (earlier.end_lineno or 0) + 1:
                break
            if not self.writer.is_gone(later):
                return True
        return text.is_banner(self.module, node)

    # Compound statements

    def _change_head(self, node: ast.stmt) -> None:
        if isinstance(node, ast.With) and (items := self.edits.text(node)) is not None:
            self._change_items(node, items)
        elif isinstance(node, Headed) and (test := self.edits.text(node, Role.HEAD)) is not None:
            if not test:
                raise self.refuse(node, "Python tests or goes through a part of the graph")
            if test != self.source(test_of(node)):
                self.editor(node).replace(test_of(node), test)
        elif isinstance(node, ast.FunctionDef) and self.writer.calls_of(node):
            change_signature(self, node)

    def _change_items(self, node: ast.With, new: str) -> None:
        first, last = node.items[0], node.items[-1]
        start, _ = self.module.span(first.context_expr)
        _, end = self.module.span(last.optional_vars or last.context_expr)
        if not new:
            self.editor(node).unwrap(node)
        elif new != self.module.text[start:end]:
            self.editor(node).replace_span((start, end), new)

    def _apply_inside(self, node: ast.stmt) -> None:
        if isinstance(node, ast.If) and node.orelse and all(map(self.writer.is_gone, node.orelse)):
            self._drop_else(node)
            self.apply_block(node.body)
            return
        fields = dict(ast.iter_fields(node))
        for name in ("body", "orelse", "finalbody"):
            self.apply_block(fields.get(name, []))
        for handler in fields.get("handlers", []):
            self.apply_block(handler.body)
        if isinstance(node, ast.ClassDef) and node in self.edits.methods:
            self._add_methods(node)

    def _drop_else(self, node: ast.If) -> None:
        editor, starts = self.editor(node), self.module.text.line_starts
        span = starts[node.body[-1].end_lineno or 0], starts[node.orelse[-1].end_lineno or 0]
        editor.replace_span(span, "")
        for each in node.orelse:
            if not self.edits.moved.isdisjoint(ast.walk(each)):
                editor.forget_comments(each)

    def _add_methods(self, cls: ast.ClassDef) -> None:
        """After the last method that they come from, or else after `__init__`."""
        origins = {each.anchor.call.node for each in self.edits.methods[cls].values()}
        places = [each for each in reversed(cls.body) if each in origins]
        places += [each for each in cls.body if defined_name(each) == "__init__"]
        anchor = places[0] if places else cls.body[-1]
        self.editor(cls).insert_after(anchor, self.new_methods(cls))
