"""One statement may compute several results, of which a run must not have all computed."""

import ast
from abc import ABC, abstractmethod

from tfmigrate_rl.rules.plain.trace import NotPlain, Visit
from tfmigrate_rl.rules.rule import Step

MIXED = "a list holds both tensors and other things"
MID_STATEMENT = (
    "a function that adds a placeholder, a gradient or a summary to the graph "
    "is called in the middle of a statement"
)


class Undivided(NotPlain):
    """The results of a function, which can become a class with a method for each."""

    def __init__(self, run: Visit, message: str, function: ast.AST) -> None:
        super().__init__(run.module, run.node, message)
        self.function = function


class Remediable(NotPlain, ABC):
    """An obstacle that goes if the TF1 code is written in another way, with the same meaning."""

    @abstractmethod
    def remedy(self, editing: Step) -> None: ...


class Unhoisted(Remediable):
    """Graph that a run builds in its own argument, which can get a statement before the run."""

    def __init__(self, run: Visit, message: str, built: list[ast.expr]) -> None:
        super().__init__(run.module, built[0], message)
        self._statement, self._built = run.node, built

    def remedy(self, editing: Step) -> None:
        editor, lines = editing.editor(self.module), []
        for node in self._built:
            name = editing.fresh_name(self.module, f"{_what_it_gives(node)}_result")
            lines.append(f"{name} = {editor.operand(node)}")
            editor.replace(node, name)
        editor.insert_before(self._statement, "\n".join(lines))


def _what_it_gives(node: ast.expr) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name.removeprefix("reduce_").lstrip("_")
    return "fetched"


class Unsplit(Remediable):
    """`a, b = x, y`, whose parts go different ways, and can be assigned one after the other."""

    def remedy(self, editing: Step) -> None:
        match self.node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if _are_apart(targets, values):
                editor = editing.editor(self.module)
                pairs = zip(targets, values, strict=True)
                lines = [f"{editor.original(x)} = {editor.operand(y)}" for x, y in pairs]
                editor.replace_statement(self.node, "\n".join(lines))
            case _:
                raise self


def _are_apart(targets: list[ast.expr], values: list[ast.expr]) -> bool:
    """Whether no value reads a target before it."""
    if len(targets) != len(values) or any(isinstance(x, ast.Starred) for x in (*targets, *values)):
        return False
    return not any(
        ast.unparse(target) in map(ast.unparse, ast.walk(value))
        for at, target in enumerate(targets)
        for value in values[at + 1 :]
    )


class UnnamedValue(Remediable):
    """A Python value that a `return` computes beside its tensors."""

    def remedy(self, editing: Step) -> None:
        module, node = self.module, self.node
        assert isinstance(node, ast.expr)
        name = editing.fresh_name(
            module, node.attr if isinstance(node, ast.Attribute) else "setting"
        )
        editor = editing.editor(module)
        editor.insert_before(module.statement(node), f"{name} = {editor.operand(node)}")
        editor.replace(node, name)


class Unnamed(Remediable):
    """The results that a `return` computes, which can get statements of their own."""

    def __init__(self, run: Visit, message: str, step: Visit) -> None:
        super().__init__(run.module, run.node, message)
        self._step = step

    def remedy(self, editing: Step) -> None:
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
    if isinstance(step.node, ast.Assign) and isinstance(step.node.value, ast.Tuple):
        return Unsplit(step.module, step.node, message)
    if isinstance(step.node, ast.Return) and isinstance(step.node.value, ast.Tuple):
        return Unnamed(run, message, step)
    calls = [call for each in step.callees.values() for call in each if call.is_opaque]
    return Undivided(run, message, calls[-1].node) if calls else None
