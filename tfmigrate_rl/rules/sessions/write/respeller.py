"""What the respelling of TF1's names and of its objects' methods have in common."""

import ast
from collections.abc import Sequence

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api import entry
from tfmigrate_rl.analysis.tf_api.topics.training import TRUE_BY_DEFAULT
from tfmigrate_rl.editing.calls import Edit, EditableCall
from tfmigrate_rl.editing.syntax import call_of, inside
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Program


class Respeller:
    def __init__(self, step: Step, program: Program, module: Module) -> None:
        self._step, self._module, self._editor = step, module, step.editor(module)
        self._program = program

    def _add_state(self, call: EditableCall) -> None:
        if self._program.lists_slots:
            call["state"] = self._support("listed_state")

    def _check(
        self, call: ast.Call, parameters: Sequence[str], allowed: Sequence[str]
    ) -> dict[str, ast.expr]:
        given = bind(call, parameters)
        if given is None:
            raise self._declined(call, "its arguments are hidden behind `*`")
        for name, value in given.items():
            is_usual = is_constant(value, None, name in TRUE_BY_DEFAULT)
            if name not in allowed and not is_usual:
                raise self._declined(call, f"the argument `{name}` has no equal")
        return given

    def _edit(self, node: ast.expr, name: str, edit: Edit) -> None:
        call, parameters = self._call(node), entry(name).parameters
        if (given := bind(call, parameters)) is None or "**" in given:
            raise self._declined(call, "its arguments are hidden behind `*`")
        self._editor.edit_call(call, parameters, edit)

    def _call(self, node: ast.expr) -> ast.Call:
        if (call := call_of(self._module, node)) is None:
            raise self._declined(node, f"`{ast.unparse(node)}` is passed on, not called")
        return call

    def _iterator_helper(self, name: str) -> str:
        helper = entry(name).target.removeprefix("support.")
        if self._program.feeds_iterators:
            helper = helper.replace("Restartable", "Fed").replace("iterate", "FedIterator.started")
        return self._support(helper)

    def _support(self, name: str) -> str:
        return self._step.support(self._module, name)

    def _tf(self, node: ast.AST) -> str:
        """A `tf` that is `compat.v1` will do: a later rule makes it plain."""
        names = inside(self._module.statement(node), ast.Name)
        return "tf" if any(each.id == "tf" for each in names) else self._step.tf(self._module)

    def _declined(self, node: ast.AST, message: str) -> Declined:
        return Declined(self._module, node, refusals.GRAPH_API, message)
