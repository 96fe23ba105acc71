"""Put a marked to-do in the place of each piece of code that is given up."""

import ast
import dataclasses
import functools
import itertools
import textwrap
from collections.abc import Iterator, Sequence

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.calls import dropping
from tfmigrate_rl.editing.syntax import call_around, call_of, inside, position
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.rules.to_dos import RULE
from tfmigrate_rl.rules.to_dos.cuts import TENSOR, VALUE, Cut, Kind

MARK = "# TODO(tfmigrate-rl):"
_Import = ast.Import | ast.ImportFrom
_Piece = ast.expr | ast.Assign | ast.keyword | ast.alias
_DEFINITION = ast.FunctionDef | ast.ClassDef


def rule_for(cuts: Sequence[Cut]) -> Rule:
    """It has to run first. No cut may cover another."""
    return dataclasses.replace(RULE, run=functools.partial(_run, cuts))


def _run(cuts: Sequence[Cut], step: Step) -> None:
    for module in step.project:
        if own := {cut.span: cut for cut in cuts if cut.cause.path == module.path}:
            nodes = [x for x in ast.walk(module.tree) if isinstance(x, _Piece)]
            # The outermost of the nodes with one span comes first in a walk.
            found = {module.span(x): x for x in reversed(nodes) if module.span(x) in own}
            _File(step, module).write({node: own[span] for span, node in sorted(found.items())})


class _File:
    def __init__(self, step: Step, module: Module) -> None:
        self._step, self._module, self._editor = step, module, step.editor(module)

    def write(self, cuts: dict[_Piece, Cut]) -> None:
        module, editor = self._module, self._editor
        for statement, cut in {module.statement(node): cut for node, cut in cuts.items()}.items():
            why = textwrap.shorten(cut.cause.message, 2 * layout.WIDTH)
            mark = f"{MARK} {why}\n" if editor.is_alone(statement) else ""
            if isinstance(statement, _Import):
                self._import(statement, [each for each in statement.names if each in cuts], mark)
            elif mark:
                editor.insert_before(statement, mark)
        for node, cut in cuts.items():
            message = f"{cut.cause.message}, so a to-do takes its place"
            self._step.fixed(module, node, message, cut.cause.code)
            if isinstance(node, ast.keyword):
                self._option(node)
            elif not isinstance(node, ast.alias):
                inputs = [*dict.fromkeys(self._inputs(node))] if cut.kind is Kind.TENSOR else None
                editor.replace(node, self._call(self._old_code(node), node, inputs))

    def _old_code(self, node: ast.AST) -> str:
        """A name is written in full, since its import goes with its last use."""
        if name := self._step.project.tf(self._module, node):
            return f"tf.{name}"
        text = self._editor.original(node)
        return ast.unparse(node) if "\n" in text else text

    def _call(self, old: str, node: ast.AST, inputs: list[str] | None = None) -> str:
        editor = self._editor
        function = self._step.support(self._module, VALUE if inputs is None else TENSOR)
        margin = editor.margin(node)
        width = max(40, layout.WIDTH - len(margin + editor.unit) - 4)
        pieces = textwrap.wrap(
            old, width, drop_whitespace=False, break_long_words=False, break_on_hyphens=False
        )
        literal = f"\n{margin}{editor.unit}".join(map(editor.string, pieces))
        arguments, column = [literal, *(inputs or ())], position(node)[1]
        return layout.call(function, arguments, column=column, margin=margin, unit=editor.unit)

    def _inputs(self, value: ast.AST) -> Iterator[str]:
        """The variables and attributes that it reads, so that they reach the to-do's function."""
        module = self._module
        own = {each.id for each in inside(value, ast.Name) if not isinstance(each.ctx, ast.Load)}
        own |= {each.arg for each in inside(value, ast.arg)}
        for name in sorted(inside(value, ast.Name), key=position):
            is_variable = any(isinstance(x, ast.Name | ast.arg) for x in module.bindings(name))
            read = module.with_attributes(name)
            if isinstance(read, ast.Attribute) and call_of(module, read):
                read = read.value
            is_library = self._step.project.tf(module, name) is not None
            if is_variable and name.id not in own and not is_library:
                yield ast.unparse(read)

    def _option(self, option: ast.keyword) -> None:
        module, editor = self._module, self._editor
        call, statement = call_around(module, option.value), module.statement(option)
        assert call is not None and option.arg is not None
        old = f"{self._old_code(call.func)}(..., {self._old_code(option)})"
        editor.insert_before(statement, self._in_new_line(old))
        editor.edit_call(call, (), dropping(option.arg))

    def _import(self, statement: _Import, lost: list[ast.alias], mark: str) -> None:
        def importing(names: list[ast.alias]) -> str:
            fields = {**dict(ast.iter_fields(statement)), "names": names}
            return ast.unparse(type(statement)(**fields))

        kept = [each for each in statement.names if each not in lost]
        self._editor.replace_statement(statement, importing(kept) if kept else "")
        for each in lost:
            bound = each.asname or each.name.partition(".")[0]
            target = "" if bound == "*" else f"{bound} = "
            line = mark + target + self._in_new_line(importing([each]))
            self._editor.insert_after(self._last_import_from(statement), line)

    def _last_import_from(self, statement: ast.stmt) -> ast.stmt:
        """The added module is imported below the others, and a to-do has to follow that."""
        block = self._module.block(statement)
        rest = block[block.index(statement) :]
        opening = itertools.takewhile(lambda x: not isinstance(x, _DEFINITION), rest)
        imports = [each for each in opening if isinstance(each, _Import)]
        return imports[-1] if block is self._module.tree.body else statement

    def _in_new_line(self, old: str) -> str:
        return f"{self._step.support(self._module, VALUE)}({self._editor.string(old)})"
