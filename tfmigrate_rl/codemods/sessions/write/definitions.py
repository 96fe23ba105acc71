"""Write the new functions, each in the place of the statements that become its body."""

import ast
import re

from tfmigrate_rl.codemods.rule import Step
from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.plan.functions import Function
from tfmigrate_rl.codemods.sessions.plan.grouping import Group, places
from tfmigrate_rl.codemods.sessions.plan.program import Program
from tfmigrate_rl.codemods.sessions.plan.requests import Import
from tfmigrate_rl.codemods.sessions.plan.sheets import Ref, Shape, Sheet, refs_in
from tfmigrate_rl.codemods.sessions.refusals import Declined
from tfmigrate_rl.codemods.sessions.write.layouts import Layout
from tfmigrate_rl.codemods.sessions.write.names import Names
from tfmigrate_rl.codemods.sessions.write.spacing import GAP
from tfmigrate_rl.editing import layout as text_layout


class Definitions:
    def __init__(
        self,
        step: Step,
        program: Program,
        sheet: Sheet,
        names: Names,
        layouts: dict[Function, Layout],
    ) -> None:
        self._step, self._program, self._sheet = step, program, sheet
        self._names, self._layouts = names, layouts
        self._module, self._editor = sheet.module, step.editor(sheet.module)
        self._functions = program.functions[sheet]
        self._unset: set[tuple[ast.stmt, str]] = set()

    def write(self) -> None:
        for group in dict.fromkeys(function.after for function in self._functions):
            functions = [each for each in self._functions if each.after is group]
            self._check_lines(group)
            self._edit_body(self._layouts[functions[0]])
            specs = {each: self._specs(each) for each in functions if not each.is_plain}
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

    def _specs(self, function: Function) -> list[str]:
        """Where gradients flow through a parameter, the function that it replaces is its spec."""
        sheets, requests = self._program.sheets, self._program.requests
        plain = [x for x in function.calls if isinstance(x, Function) and x.is_plain]
        own = {row.statement for x in (function, *plain) if x.body for row in x.body.rows}
        replaced = {}
        for conduit in requests.conduits:
            fed, frame = conduit.fed, conduit.work.frame
            ref = sheets.ref(frame, fed)
            if conduit.work.statement not in own or not self._is_cut(function, ref):
                continue
            inputs = requests.slicer.of(fed.work.frame, (fed,)).params
            needed = {ref, *(sheets.ref(frame, each) for each in inputs)}
            if not ref.is_mentioned or not needed <= set(function.params):
                raise conduit.declined()
            source = self._names.of_request[requests.alone(fed)]
            replaced[ref] = source.name if ref.statement else self._names.handle(ref.node, ref.path)
        specs = [replaced.get(ref) or self._spec(function, ref) for ref in function.params]
        if not any(ref.is_rest for ref in function.params):
            return specs
        named = zip(function.params, self._layouts[function].params, specs, strict=True)
        return [f"**{spec}" if ref.is_rest else f"{name}={spec}" for ref, name, spec in named]

    def _is_cut(self, function: Function, ref: Ref) -> bool:
        """Whether a run that uses this function feeds that tensor."""
        askers = [function.request] if function.request else function.after.signature
        return any(ref in request.cuts for request in askers)

    def _spec(self, function: Function, ref: Ref) -> str:
        """An expression for the spec of a parameter, where the function is defined."""
        layout = self._layouts[function]
        own = [text for text, shape in layout.entering.items() if shape == ref]
        known = ref.text if ref.is_mentioned else self._program.sheets.spelling(ref)
        if ref.may_be_unset and (own or not any(ref in call.args for call in function.calls)):
            return self._spec_or_none(ref)
        if ref.is_input and not ref.may_be_unset and (own or (known and self._is_stable(known))):
            return own[0] if own else str(known)
        for call in function.calls:
            callee = (
                self._names.of_request[call.request.final] if isinstance(call, Import) else call
            )
            if ref in call.args and ref.is_rest:
                return f"{layout.callees[call]}.input_spec"
            if ref in call.args and ref.is_input and any(x.is_rest for x in callee.params):
                return f"[*{layout.callees[call]}.input_spec.values()][{call.args.index(ref)}]"
            if ref in call.args and not callee.is_plain:
                name = self._layouts[callee].params[call.args.index(ref)]
                if ref.is_input or not ref.is_mentioned:
                    return f"{layout.callees[call]}.input_spec[{self._editor.string(name)}]"
        if ref.is_input:
            return ref.text
        for other in self._functions:
            for call in [other, *other.calls]:
                is_made = call is not other or (
                    other.body and ref.statement in [r.statement for r in other.body.rows]
                )
                if is_made and ref in call.outputs and not getattr(call, "is_plain", False):
                    name = other.name if call is other else self._layouts[other].callees[call]
                    index = f"[{call.outputs.index(ref)}]" if len(call.outputs) > 1 else ""
                    return f"{name}.output_spec{index}"
        if ref.statement is None and ref.is_mentioned:
            return f"{self._names.handle(ref.node, ref.path)}.output_spec"
        message = f"`{ref.name}` comes from gradients that several runs take in their own way"
        raise Declined(self._module, function.after.span[0], refusals.TANGLED, message)

    def _spec_or_none(self, ref: Ref) -> str:
        node, module = ref.node, self._module
        if isinstance(node, ast.Attribute) and not ref.path:
            return f"getattr({ast.unparse(node.value)}, {self._editor.string(node.attr)}, None)"
        bindings = module.bindings(node) if isinstance(node, ast.Name) and not ref.path else []
        body = self._sheet.node.body  # type: ignore[attr-defined]
        top = (
            next((x for x in module.ancestors(bindings[0]) if x in body), None)
            if bindings
            else None
        )
        if not isinstance(top, ast.If | ast.With | ast.Try | ast.For):
            message = f"`{ref.text}` is a placeholder only sometimes; set it to None otherwise"
            raise Declined(module, node, refusals.TANGLED, message)
        if (top, ref.text) not in self._unset:
            self._unset.add((top, ref.text))
            self._editor.insert_above(top, f"{ref.text} = None")
        return ref.text

    def _is_stable(self, text: str) -> bool:
        """Whether it holds the same placeholder from its first binding on."""
        root = text.partition("[")[0]
        hidden = {node for each in self._layouts.values() for node in each.nodes}
        stores = [
            node
            for node in ast.walk(self._sheet.node)
            if isinstance(getattr(node, "ctx", None), ast.Store) and node not in hidden
            if ast.unparse(node) == root and self._module.namespace(node).node is self._sheet.node
        ]
        return len(stores) < 2 and not any(root in each.exports for each in self._functions)


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
