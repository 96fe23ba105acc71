"""One statement may compute several results, of which a run must not have all computed."""

import ast

from tfmigrate_rl.rules.plain.trace import NotPlain, Visit
from tfmigrate_rl.rules.rule import Step


class Undivided(NotPlain):
    """The results of a function, which can become a class with a method for each."""

    def __init__(self, run: Visit, message: str, function: ast.AST) -> None:
        super().__init__(run.module, run.node, message)
        self.function = function


class Unnamed(NotPlain):
    """The results that a `return` computes, which can get statements of their own."""

    def __init__(self, run: Visit, message: str, step: Visit) -> None:
        super().__init__(run.module, run.node, message)
        self._step = step

    def name_results(self, editing: Step) -> None:
        """One that only finishes a variable takes its name, and another the caller's."""
        step, node = self._step, self._step.node
        assert isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple)
        editor, lines = editing.editor(step.module), []
        taken, returned = _names_in(step.call.node), _names_in(node)
        tensors = {symbol.name for symbol in step.reads}
        for part in node.value.elts:
            if symbol := step.writes.get(f"#{part.lineno}:{part.col_offset}"):
                name, *others = [x for x in _names_in(part) if x in tensors] or [""]
                if others or returned.count(name) != 1:
                    name = symbol.name
                    if name in taken or not name[:1].isalpha():
                        raise self
                taken.append(name)
                lines.append(f"{name} = {editor.operand(part)}")
                editor.replace(part, name)
        editor.insert_before(node, "\n".join(lines))


def _names_in(node: ast.AST) -> list[str]:
    return [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]


def obstacle_at(step: Visit, run: Visit, message: str) -> NotPlain | None:
    """The one with a remedy, if the step has several results that can be told apart."""
    if len(step.writes) < 2:
        return None
    if isinstance(step.node, ast.Return) and isinstance(step.node.value, ast.Tuple):
        return Unnamed(run, message, step)
    calls = [call for each in step.callees.values() for call in each if call.is_opaque]
    return Undivided(run, message, calls[-1].node) if calls else None
