"""The variables of one new function: its parameters, and what its statements call things."""

import ast
import re

from tfmigrate_rl.editing.syntax import end_position, position
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Function, Program, Ref, Structure, refs_in
from tfmigrate_rl.rules.sessions.naming import base_name, unique
from tfmigrate_rl.rules.sessions.write.names import Names


class Variables:
    def __init__(self, program: Program, function: Function, names: Names, imported: set[str]):
        self.function, self._scope, self._uses = function, function.scope, program.uses
        self.statements = function.body.statements if function.body else ()
        self.nodes = [*function.body.nodes()] if function.body else []
        self.callees = {
            call: names.reach(call.route) if call.route else names.of[call.callee]
            for call in program.calls[function]
        }
        self._roots = {re.split(r"\W", text)[0] for text in self.callees.values()}
        self._taken = self._roots | {x.id for x in self.nodes if isinstance(x, ast.Name)}
        self._imported = imported
        self.locals: dict[str, str] = {}
        """By the text of each variable or attribute that held a tensor."""
        self.names: dict[Ref, str] = {}
        self.aliases: list[tuple[str, Ref | Structure | str]] = []
        self.entering = self._entering()
        """What its statements read from outside of it."""
        self._name_everything()

    @property
    def params(self) -> list[str]:
        return [self.names[ref] for ref in self.function.params]

    @property
    def signature(self) -> list[str]:
        refs = sorted(self.function.params, key=lambda ref: ref.is_rest)
        return ["**" * ref.is_rest + self.names[ref] for ref in refs]

    def passed(self, args: tuple[Ref, ...]) -> list[str]:
        """The arguments of a call."""
        spread = "**{}" if len(args) == 1 else "*{}.values()"
        return [(spread if ref.is_rest else "{}").format(self.names[ref]) for ref in args]

    def reads_earlier_value(self, node: ast.AST) -> bool:
        """Whether this attribute or item is read before the function gives it a tensor."""
        text, module = ast.unparse(node), self._scope.module
        if text in self.entering or any(text in built.kept for built in self.statements):
            return False
        is_read = isinstance(getattr(node, "ctx", None), ast.Load)
        if not is_read or (module.function(node) or module.tree) is not self._scope.node:
            return False
        stores = (x for x in self.nodes if isinstance(getattr(x, "ctx", None), ast.Store))
        ends = [end_position(module.statement(x)) for x in stores if ast.unparse(x) == text]
        return bool(ends) and position(node) < min(ends)

    def _entering(self) -> dict[str, Ref | Structure]:
        own = {ref for built in self.statements for ref in built.defines.values()}
        found: dict[str, Ref | Structure] = {}
        for built in self.statements:
            for text, part in built.reads.items():
                if own.isdisjoint(refs_in(part)) and found.setdefault(text, part) != part:
                    raise self._tangled(built.node, f"`{text}` means two tensors here")
        return found

    def _name_everything(self) -> None:
        function = self.function
        defined = {text for built in self.statements for text in built.defines}
        for ref in function.params if function.takes_keywords else ():
            if ref.name not in self._taken:
                self.names[ref] = self._fresh(ref.name)
        for text, part in self.entering.items():
            is_returned = part in refs_in(function.result) and text in defined
            if isinstance(part, Ref) and part in self.names and not text.isidentifier():
                self.locals[text] = self._local(text) if text in defined else self.names[part]
            else:
                hint = part.name if isinstance(part, Ref) and part.is_placeholder else None
                self.locals[text] = self._local(text, hint, keep=isinstance(part, Ref))
            if isinstance(part, Ref) and not is_returned:
                self.names.setdefault(part, self.locals[text])
            if not isinstance(part, Ref) or self.names.get(part) != self.locals[text]:
                self.aliases.append((self.locals[text], part))
        for built in self.statements:
            for text, ref in built.defines.items():
                is_new = text not in self.locals
                self.names[ref] = self.locals[text] = self.locals.get(text) or self._local(text)
                if is_new and text in built.kept:
                    self._start(text, ref, built.kept[text] is not None)
        for ref in [*function.params, *(x for call in self.callees for x in call.outputs)]:
            if ref not in self.names:
                self.names[ref] = self._fresh(ref.name)
        returned = [self.names[ref] for ref in dict.fromkeys(refs_in(function.result))]
        if len(set(returned)) < len(returned):
            raise self._tangled(self.statements[-1].node, "one name holds two results in turn")

    def _start(self, text: str, ref: Ref, had_value: bool) -> None:
        """It is set only sometimes, or changed in place."""
        if not text.isidentifier():
            self.aliases.append((self.locals[text], text if had_value else "None"))
        elif not had_value and ref in refs_in(self.function.result):
            self.aliases.append((self.locals[text], "None"))

    def _local(self, text: str, hint: str | None = None, *, keep: bool = True) -> str:
        if text.isidentifier():
            return text if keep and text not in self._roots else self._fresh(f"{text}_value")
        return self._fresh(hint or base_name(ast.parse(text, mode="eval").body))

    def _fresh(self, wanted: str) -> str:
        taken = self._taken | self._imported
        self._taken.add(name := unique(f"{wanted}_value" if wanted in taken else wanted, taken))
        return name

    def shared_names(self) -> dict[str, bool]:
        """Plain variables that it sets for the code around it, and whether they exist there."""
        inside, module = set(self.nodes), self._scope.module
        space = module.namespace_of(self._scope.node)
        lazy = {text for built in self.statements for text in built.defines} | set(self.entering)
        found = {}
        for name, bindings in space.bindings.items():
            mine = [each for each in bindings if each in inside]
            others = [
                each for each in bindings if each not in inside and each not in self._scope.targets
            ]
            if not mine or name in self.entering:
                continue
            reads_old = any(not inside.isdisjoint(self._uses.get(each, ())) for each in others)
            is_read = name not in lazy and any(
                not inside.issuperset(self._uses.get(x, ())) for x in mine
            )
            earlier = filter(None, (built.kept.get(name) for built in self.statements))
            keeps = any(not x.holds_tensors and inside.isdisjoint(x.bindings) for x in earlier)
            if reads_old or is_read or keeps:
                first = min(getattr(each, "lineno", 0) for each in mine)
                found[name] = any(
                    getattr(each, "lineno", 0) < first and self._stays(each) for each in others
                )
        return found

    def _stays(self, binding: ast.AST) -> bool:
        inside = set(self.nodes)
        return isinstance(binding, ast.arg) or not inside.isdisjoint(self._uses.get(binding, ()))

    def _tangled(self, node: ast.AST, message: str) -> Declined:
        return Declined(self._scope.module, node, refusals.TANGLED, message)
