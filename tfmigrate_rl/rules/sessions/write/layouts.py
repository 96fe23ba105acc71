"""The variables of one new function: its parameters, and what its statements call things."""

import ast
import re

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.values import tensors
from tfmigrate_rl.rules.sessions.naming import base_name, unique
from tfmigrate_rl.rules.sessions.plan.functions import Function
from tfmigrate_rl.rules.sessions.plan.grouping import Uses
from tfmigrate_rl.rules.sessions.plan.requests import Import
from tfmigrate_rl.rules.sessions.plan.sheets import Ref, Shape, Sheet, refs_in
from tfmigrate_rl.rules.sessions.write.names import Names


class Layout:
    def __init__(
        self, sheet: Sheet, function: Function, names: Names, uses: Uses, imported: set[str]
    ) -> None:
        self.sheet, self.function, self._uses = sheet, function, uses
        self.rows = function.body.rows if function.body else []
        self.nodes = [*function.body.nodes()] if function.body else []
        self.callees = {
            call: names.reach(call.request, call.handles) if isinstance(call, Import) else call.name
            for call in function.calls
        }
        self._roots = {re.split(r"\W", text)[0] for text in self.callees.values()}
        self._taken = self._roots | {x.id for x in self.nodes if isinstance(x, ast.Name)}
        self._imported = imported
        self.locals: dict[str, str] = {}
        """By the text of each variable or attribute that held a tensor."""
        self.names: dict[Ref, str] = {}
        self.aliases: list[tuple[str, Ref | Shape | str]] = []
        self.entering = self._entering()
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

    def _entering(self) -> dict[str, Ref | Shape]:
        own = {ref for row in self.rows for ref in row.defines.values()}
        found: dict[str, Ref | Shape] = {}
        for row in self.rows:
            for text, shape in row.entering.items():
                if own.isdisjoint(refs_in(shape)) and found.setdefault(text, shape) != shape:
                    raise self._tangled(row.statement, f"`{text}` means two tensors here")
        return found

    def _name_everything(self) -> None:
        function, request = self.function, self.function.request
        defined = {text for row in self.rows for text in row.defines}
        for ref in function.params if request and request.keywords else ():
            if ref.name not in self._taken:
                self.names[ref] = self._fresh(ref.name)
        for text, shape in self.entering.items():
            is_returned = shape in refs_in(function.result) and text in defined
            if isinstance(shape, Ref) and shape in self.names and not text.isidentifier():
                self.locals[text] = self._local(text) if text in defined else self.names[shape]
            else:
                hint = shape.name if isinstance(shape, Ref) and shape.is_input else None
                self.locals[text] = self._local(text, hint, keep=isinstance(shape, Ref))
            if isinstance(shape, Ref) and not is_returned:
                self.names.setdefault(shape, self.locals[text])
            if not isinstance(shape, Ref) or self.names.get(shape) != self.locals[text]:
                self.aliases.append((self.locals[text], shape))
        for row in self.rows:
            for text, ref in row.defines.items():
                is_new = text not in self.locals
                self.names[ref] = self.locals[text] = self.locals.get(text) or self._local(text)
                if is_new and text in row.execution.writes.kept:
                    self._start(text, ref, row.execution.writes.kept[text] is not None)
        for ref in [*function.params, *(x for call in function.calls for x in call.outputs)]:
            if ref not in self.names:
                self.names[ref] = self._fresh(ref.name)
        returned = [self.names[ref] for ref in dict.fromkeys(refs_in(function.result))]
        if len(set(returned)) < len(returned):
            raise self._tangled(self.rows[-1].statement, "one name holds two results in turn")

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
        inside, module = set(self.nodes), self.sheet.module
        space = module.namespace_of(self.sheet.node)
        graph = {
            x.target
            for frame in self.sheet.frames
            for w in frame.built
            for x in w.writes.defines.values()
        }
        lazy = {text for row in self.rows for text in row.defines} | set(self.entering)
        found = {}
        for name, bindings in space.bindings.items():
            mine = [each for each in bindings if each in inside]
            others = [each for each in bindings if each not in inside and each not in graph]
            if not mine or name in self.entering:
                continue
            reads_old = any(not inside.isdisjoint(self._uses.get(each, ())) for each in others)
            is_read = name not in lazy and any(not self._uses.get(x, set()) <= inside for x in mine)
            keeps = any(
                (old := row.execution.writes.kept.get(name))
                and not tensors(old.value)
                and inside.isdisjoint(old.bindings)
                for row in self.rows
            )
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
        return Declined(self.sheet.module, node, refusals.TANGLED, message)
