"""The arguments of `traced`: for each parameter, an expression that gives its spec."""

import ast
from collections import Counter

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Call, Function, Ref, Scope
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.write.context import Writing
from tfmigrate_rl.rules.sessions.write.staleness import stores_outside


class Specs:
    def __init__(self, writing: Writing, scope: Scope) -> None:
        self._program, self._scope, self._module = writing.program, scope, scope.module
        self._names, self._variables, self._needs = writing.names, writing.variables, writing.needs
        self._editor = writing.step.editor(scope.module)
        self._functions = writing.program.functions[scope]
        self._stores = Counter(map(ast.unparse, stores_outside(writing.program, scope)))
        self._unset: set[tuple[ast.AST, str]] = set()

    def of(self, function: Function) -> list[str]:
        specs = [self._spec(function, ref) for ref in function.params]
        if not any(ref.is_rest for ref in function.params):
            return specs
        named = zip(function.params, self._variables[function].params, specs, strict=True)
        return [f"**{spec}" if ref.is_rest else f"{name}={spec}" for ref, name, spec in named]

    def _spec(self, function: Function, ref: Ref) -> str:
        """An expression for the spec of a parameter, where the function is defined."""
        if ref in function.differentiated:  # the function that it replaces carries the gradients
            if ref.statement:
                return next(self._names.of[each] for each in self._functions if each.owner == ref)
            return self._names.handle(ref.node, ref.path)
        own = self._variables[function]
        texts = [text for text, part in own.entering.items() if part == ref]
        takers = [call for call in own.callees if ref in call.args]
        if ref.may_be_unset and (texts or not takers):
            return self._spec_or_none(ref)
        if ref.is_placeholder and not ref.may_be_unset:
            known = ref.text if ref.is_mentioned else self._program.spellings.get(ref)
            if texts or (known and self._is_stable(known)):
                return texts[0] if texts else str(known)
        for call in takers:
            if spec := self._from_callee(call, own.callees[call], ref):
                return spec
        return ref.text if ref.is_placeholder else self._from_maker(function, ref)

    def _from_callee(self, call: Call, callee: str, ref: Ref) -> str | None:
        index = call.args.index(ref)
        if ref.is_rest:
            is_apart = not call.route and len(call.args) > 1
            return self._spec(call.callee, ref) if is_apart else f"{callee}.input_spec"
        if ref.is_placeholder and any(each.is_rest for each in call.callee.params):
            return f"[*{callee}.input_spec.values()][{index}]"
        if not call.callee.is_dependent and (ref.is_placeholder or not ref.is_mentioned):
            name = self._variables[call.callee].params[index]
            return f"{callee}.input_spec[{self._editor.string(name)}]"
        return None

    def _from_maker(self, function: Function, ref: Ref) -> str:
        """The spec of a fed tensor is that of some function's result."""
        for other in self._functions:
            callees = self._variables[other].callees.items()
            makers = [(x, c.outputs) for c, x in callees if c.route or not c.callee.is_dependent]
            own = [built.node for built in self._variables[other].statements]
            if ref.statement in own and not other.is_dependent:
                makers.insert(0, (self._names.of[other], other.outputs))
            for name, outputs in makers:
                if ref in outputs:
                    index = f"[{outputs.index(ref)}]" if len(outputs) > 1 else ""
                    return f"{name}.output_spec{index}"
        if ref.statement is None and ref.is_mentioned:
            return f"{self._names.handle(ref.node, ref.path)}.output_spec"
        for other in self._functions[: self._functions.index(function)]:
            if other.result == ref and not other.is_dependent:
                return f"{self._names.of[other]}.output_spec"
        self._needs.decide(Decision.SHAPED, ref.node)
        message = f"`{ref.name}` comes from gradients that several runs take in their own way"
        raise Declined(self._module, function.place.span[0], refusals.TANGLED, message)

    def _spec_or_none(self, ref: Ref) -> str:
        node, module = ref.node, self._module
        if isinstance(node, ast.Attribute) and not ref.path:
            return f"getattr({ast.unparse(node.value)}, {self._editor.string(node.attr)}, None)"
        bindings = module.bindings(node) if isinstance(node, ast.Name) and not ref.path else []
        outer = (x for each in bindings[:1] for x in module.ancestors(each))
        top = next((x for x in outer if module.parent(x) is self._scope.node), None)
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
        is_exported = any(root in self._names.exports[each] for each in self._functions)
        return self._stores[root] < 2 and not is_exported
