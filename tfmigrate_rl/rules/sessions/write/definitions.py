"""Write the new functions, each in the place of the statements that become its body."""

import ast
import re

from tfmigrate_rl.editing import layout as text_layout
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.traits import Activity
from tfmigrate_rl.rules.sessions.plan.functions import Function
from tfmigrate_rl.rules.sessions.plan.grouping import Group
from tfmigrate_rl.rules.sessions.plan.program import Program
from tfmigrate_rl.rules.sessions.plan.sheets import Ref, Shape, Sheet, refs_in
from tfmigrate_rl.rules.sessions.syntax import places
from tfmigrate_rl.rules.sessions.write.layouts import Layout
from tfmigrate_rl.rules.sessions.write.names import Names
from tfmigrate_rl.rules.sessions.write.spacing import GAP
from tfmigrate_rl.rules.sessions.write.specs import Specs


class Definitions:
    def __init__(
        self,
        step: Step,
        program: Program,
        sheet: Sheet,
        names: Names,
        layouts: dict[Function, Layout],
    ) -> None:
        self._step, self._sheet, self._layouts = step, sheet, layouts
        self._module, self._editor = sheet.module, step.editor(sheet.module)
        self._functions = program.functions[sheet]
        self._specs = Specs(step, program, sheet, names, layouts)

    def write(self) -> None:
        for group in dict.fromkeys(function.after for function in self._functions):
            functions = [each for each in self._functions if each.after is group]
            self._check_lines(group)
            self._edit_body(self._layouts[functions[0]])
            specs = {each: self._specs.of(each) for each in functions if not each.is_plain}
            self._replace(group, functions, specs)
            self._step.fixed(
                self._module, group.rows[0].statement, "this graph code becomes a function"
            )

    def _check_lines(self, group: Group) -> None:
        text = self._module.text
        for statement in [*group.sunk, *group.span, *group.hoisted]:
            start, end = self._editor.span(statement)
            before = text[text.rfind("\n", 0, start) + 1 : start]
            after = text[end : text.find("\n", end)].lstrip("; \t")
            if before.strip() or after[:1] not in ("", "#"):
                message = "it shares its line with another statement"
                raise Declined(self._module, statement, refusals.TANGLED, message)

    # Inside the body

    def _edit_body(self, layout: Layout) -> None:
        function, editor = layout.function, self._editor
        assert function.body
        renamed = {text: name for text, name in layout.locals.items() if text != name}
        for node in layout.nodes:
            is_place = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
            if is_place and (name := renamed.get(ast.unparse(node))):
                editor.replace(node, name)
        needed = {ref for row in layout.rows for ref in row.needs} | {*refs_in(function.result)}
        for row in layout.rows:
            statement, refs = row.statement, [*row.defines.values()]
            if not (isinstance(statement, ast.Assign) and len(statement.targets) == len(refs) == 1):
                continue
            if refs[0].node is not statement.targets[0]:
                continue
            if self._returns_directly(layout):
                head = "return " if row is layout.rows[-1] else None
            else:
                head = None
            if head is None and refs[0].is_void and refs[0] not in needed:
                head = ""
            self._set_head(statement, head, layout.names[refs[0]])
        for statement in [*function.body.hoisted, *function.body.sunk]:
            editor.remove(statement, with_comments=True)
        for statement in function.body.sunk:
            editor.close_gap(statement, with_comments=True)
            outer = self._module.parent(statement)
            if isinstance(outer, ast.With) and all(map(editor.is_removed, outer.body)):
                editor.unwrap(outer)

    def _returns_directly(self, layout: Layout) -> bool:
        row, result = layout.rows[-1], layout.function.result
        targets = getattr(row.statement, "targets", ())
        is_last = row.statement.end_lineno == layout.function.after.span[-1].end_lineno
        is_result = isinstance(result, Ref) and [*row.defines.values()] == [result]
        return is_last and is_result and targets == [result.node]  # type: ignore[union-attr]

    def _set_head(self, statement: ast.Assign, head: str | None, name: str) -> None:
        """Replace `name = `, and keep lines that are aligned with the first one aligned."""
        target, old = statement.targets[0], self._editor.original(statement.targets[0])
        width = len(old) + len(" = ")

        def change(text: str) -> str:
            equals = re.match(rf"{re.escape(name)} *= *(\\\n\s*)?", text)
            if head is not None and equals:
                text = head + text[equals.end() :]
            first, *rest = text.split("\n")
            is_aligned = rest and _indentation(rest[0]) > target.col_offset + width
            shift = (len(name) + len(" = ") if head is None else len(head)) - width
            is_hanging = first.rstrip().endswith(("(", "[", "{"))
            return (
                text_layout.shift_continuations(text, shift)
                if is_aligned and not is_hanging
                else text
            )

        self._editor.replace(statement, change)

    # Around the body

    def _replace(
        self, group: Group, functions: list[Function], specs: dict[Function, list[str]]
    ) -> None:
        editor, source = self._editor, self._module.text
        start = source.rfind("\n", 0, editor.span(group.span[0])[0]) + 1
        end = source.index("\n", editor.span(group.span[-1])[1]) + 1
        margin = editor.margin(group.span[0])

        def change(text: str) -> str:
            moved = "".join(editor.statement_text(each) for each in group.sunk)
            body = moved + text_layout.dedent(text, margin).strip("\n") + "\n"
            if group.hoisted:
                body = re.sub(r"(?m)^(\s*with .*:\n)(?:[ \t]*\n)+", r"\1", body)
            above = "".join(editor.statement_text(each) for each in group.hoisted)
            parts = [
                self._definition(x, body if x.body else "", specs.get(x), margin) for x in functions
            ]
            whole = above + GAP + GAP.join(parts)
            return text_layout.indent(whole + GAP, margin)

        editor.replace_span((start, end), change)

    def _definition(
        self, function: Function, body: str, specs: list[str] | None, margin: str
    ) -> str:
        layout, unit = self._layouts[function], self._editor.unit
        shared = layout.shared_names()
        is_module = isinstance(self._sheet.node, ast.Module)
        lines = [f"{'global' if is_module else 'nonlocal'} {', '.join(shared)}"] if shared else []
        declared = self._module.namespace_of(self._sheet.node).declared
        stored = places([x for x in layout.nodes if isinstance(x, ast.Name)], ast.Store)
        lines += [
            f"{type(declared[name]).__name__.lower()} {name}"
            for name in sorted((stored & declared.keys()) - layout.locals.keys())
        ]
        used = {*refs_in(function.result), *(x for call in function.calls for x in call.args)}
        used |= {ref for shape in layout.entering.values() for ref in refs_in(shape)}
        for call in function.calls:
            targets = [layout.names[ref] if ref in used else "_" for ref in call.outputs]
            assigned = f"{', '.join(targets)} = " if set(targets) - {"_"} else ""
            args = layout.passed(call.args)
            column = len(margin + unit + assigned)
            lines.append(
                assigned + text_layout.call(layout.callees[call], args, column=column, unit=unit)
            )
        lines += [f"{name} = {self._shape(layout, shape)}" for name, shape in layout.aliases]
        inner = "".join(f"{line}\n" for line in lines) + body
        if refs_in(function.result) and not (body and self._returns_directly(layout)):
            inner += f"return {self._shape(layout, function.result)}\n"
        head = [f"{name} = None" for name, exists in shared.items() if not exists and not is_module]
        if specs is not None:
            traced = self._step.support(self._module, "traced")
            head.append(text_layout.call(f"@{traced}", specs, column=len(margin), unit=unit))
        elif self._leaves_its_scope(function):
            head.append(f"@{self._step.support(self._module, 'in_this_scope')}")
        signature = text_layout.call(
            f"def {function.name}", layout.signature, column=len(margin), unit=unit
        )
        tail = [f"{target} = {function.name}" for target in function.exports] + [
            *function.attachments
        ]
        after = "\n" * (1 if margin else 2) + "".join(f"{line}\n" for line in tail) if tail else ""
        return (
            "".join(f"{line}\n" for line in [*head, f"{signature}:"])
            + text_layout.indent(inner, unit)
            + after
        )

    def _leaves_its_scope(self, function: Function) -> bool:
        """A plain function names its variables and summaries when a caller is traced."""

        def scopes(each: Function) -> set[ast.AST]:
            outer = self._module.ancestors(each.after.span[0])
            blocks = (x for x in outer if isinstance(x, ast.With))
            return {x for x in blocks if any("scope(" in ast.unparse(item) for item in x.items)}

        callers = [function]
        for callee in callers:
            callers += [x for x in self._functions if callee.is_plain and callee in x.calls]
        is_apart = any(scopes(each) != scopes(function) for each in callers)
        return is_apart and function.after.has(
            Activity.MAKES_SLOTS, Activity.MAKES_VARIABLES, Activity.LEAVES_SUMMARIES
        )

    def _shape(self, layout: Layout, shape: Ref | Shape | str) -> str:
        if not isinstance(shape, Shape):
            return shape if isinstance(shape, str) else layout.names[shape]
        parts = [self._shape(layout, part) for part in shape.parts]
        if shape.kind == "dict":
            keys = [
                self._editor.string(x) if isinstance(x := ast.literal_eval(k), str) else k
                for k in shape.keys
            ]
            return "{" + ", ".join(f"{k}: {v}" for k, v in zip(keys, parts, strict=True)) + "}"
        joined = ", ".join(parts)
        if shape.kind == "tuple":
            return f"({joined},)" if len(parts) == 1 else f"({joined})"
        return f"[{joined}]" if shape.kind == "list" else joined


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
