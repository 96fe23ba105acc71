"""The arguments of `traced`: for each parameter, an expression that gives its spec."""

import ast

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.plan.functions import Function
from tfmigrate_rl.rules.sessions.plan.program import Program
from tfmigrate_rl.rules.sessions.plan.requests import Import
from tfmigrate_rl.rules.sessions.plan.sheets import Ref, Sheet
from tfmigrate_rl.rules.sessions.write.layouts import Layout
from tfmigrate_rl.rules.sessions.write.names import Names


class Specs:
    def __init__(
        self,
        step: Step,
        program: Program,
        sheet: Sheet,
        names: Names,
        layouts: dict[Function, Layout],
    ) -> None:
        self._program, self._sheet, self._names, self._layouts = program, sheet, names, layouts
        self._module, self._editor = sheet.module, step.editor(sheet.module)
        self._functions = program.functions[sheet]
        self._unset: set[tuple[ast.stmt, str]] = set()

    def of(self, function: Function) -> list[str]:
        """Where gradients flow through a parameter, the function that it replaces is its spec."""
        sheets, requests = self._program.sheets, self._program.requests
        plain = [x for x in function.calls if isinstance(x, Function) and x.is_plain]
        own = {row.statement for x in (function, *plain) if x.body for row in x.body.rows}
        replaced = {}
        for conduit in requests.conduits:
            fed, frame = conduit.fed, conduit.execution.frame
            ref = sheets.ref(frame, fed)
            if conduit.execution.statement not in own or not self._is_cut(function, ref):
                continue
            inputs = requests.slicer.of(fed.execution.frame, (fed,)).params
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
                if isinstance(call, Function) and len(call.args) > 1:
                    return self._spec(call, ref)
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
        for other in self._functions[: self._functions.index(function)]:
            if other.result == ref and not other.is_plain:
                return f"{other.name}.output_spec"
        self._program.needs.decide(Decision.SHAPED, ref.node)
        message = f"`{ref.name}` comes from gradients that several runs take in their own way"
        raise Declined(self._module, function.after.span[0], refusals.TANGLED, message)

    def _spec_or_none(self, ref: Ref) -> str:
        node, module = ref.node, self._module
        if isinstance(node, ast.Attribute) and not ref.path:
            return f"getattr({ast.unparse(node.value)}, {self._editor.string(node.attr)}, None)"
        bindings = module.bindings(node) if isinstance(node, ast.Name) and not ref.path else []
        body = self._sheet.node.body  # type: ignore[attr-defined]
        top = next((x for each in bindings[:1] for x in module.ancestors(each) if x in body), None)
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
