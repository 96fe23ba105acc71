"""Ops that write to variables: how the source spells them, and their eager form."""

import ast
from collections.abc import Callable
from functools import partial

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, entry, names_of
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.brackets import standalone
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.editing.syntax import reads_of

SETTER = "keras.backend.set_value"
FUNCTIONS = names_of(Role.ASSIGNMENT, Role.SCATTER)
"""A variable has a method of each name."""
_PARAMETERS = {name: entry(name).parameters for name in (*FUNCTIONS, SETTER)}


class Ops:
    """The ops of one file that can be told from its text alone."""

    def __init__(self, project: Project, module: Module) -> None:
        self._project, self._module = project, module

    def origin(self, node: ast.expr) -> ast.expr:
        return (self._module.value(node) if isinstance(node, ast.Name) else None) or node

    def is_assignment(self, node: ast.expr) -> bool:
        """`tf.assign(v, x)`, `v.assign(x)` and their like."""
        match node:
            case ast.Call(func=ast.Attribute(attr=method)) if method in FUNCTIONS:
                return True
        return self._project.tf_call(self._module, node) in FUNCTIONS

    def is_group(self, node: ast.AST) -> bool:
        return self._project.tf_call(self._module, node) == "group"

    def is_op(self, node: ast.expr) -> bool:
        """An assignment, an initializer, or a list or group of nothing else."""
        if isinstance(node, ast.Attribute):
            return node.attr == "initializer"
        parts = self.parts(node)
        return self.is_assignment(node) or (
            bool(parts) and all(self.is_op(self.origin(each)) for each in parts)
        )

    def is_op_list(self, node: ast.expr) -> bool:
        """A list that starts empty, and to which only ops are appended."""
        origin = self.origin(node)
        if not isinstance(node, ast.Name) or not isinstance(origin, ast.List) or origin.elts:
            return False
        added = self.appended(node).values()
        return bool(added) and all(map(self.is_op, added))

    def parts(self, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                return parts
            case ast.ListComp(elt=part) | ast.Starred(value=part):
                return [part]
            case ast.Call(args=parts) if self.is_group(node):
                return parts
        return []

    def appended(self, name: ast.Name) -> dict[ast.stmt, ast.expr]:
        """Each statement that appends to the list, with its item."""
        found: dict[ast.stmt, ast.expr] = {}
        for use in reads_of(self._module, name):
            match statement := self._module.statement(use):
                case ast.Expr(ast.Call(ast.Attribute(owner, "append"), [item])) if owner is use:
                    found[statement] = item
        return found

    def is_only_use(self, name: ast.Name) -> bool:
        """Whether the variable is read nowhere else, but to append to it."""
        return len(reads_of(self._module, name)) == len(self.appended(name)) + 1

    def execute_where_built(self, editor: Editor, name: ast.Name) -> None:
        """Eager ops need no variable to wait in."""
        value = self.origin(name)
        for statement, ops in {self._module.statement(value): value, **self.appended(name)}.items():
            self.execute(editor, statement, ops)

    def execute(self, editor: Editor, statement: ast.stmt, ops: ast.expr) -> None:
        """Put the ops in the place of the statement."""
        if isinstance(ops, ast.List) and not ops.elts:
            editor.remove(statement)
        else:
            editor.replace_statement(statement, partial(self.as_statements, editor, ops))

    def as_statements(self, editor: Editor, ops: ast.expr) -> str:
        """Ops that were listed or grouped to be run together, as statements and loops."""
        match ops:
            case ast.Name():
                return ""
            case ast.ListComp():
                can_loop = self._can_loop(editor, ops)
                return self._as_loop(editor, ops) if can_loop else _line(editor, ops)
        parts = (self.as_statements(editor, each) for each in self.parts(ops))
        return "".join(parts) if self.parts(ops) else _line(editor, ops)

    def _can_loop(self, editor: Editor, comprehension: ast.ListComp) -> bool:
        """A loop needs its own lines, and would overwrite a variable of the code around it."""
        module = self._module
        outer, own = module.namespace(comprehension), module.namespace_of(comprehension)
        hides = any(outer.owner_of(name) for name in own.bindings)
        return not hides and editor.is_alone(module.statement(comprehension))

    def _as_loop(self, editor: Editor, ops: ast.ListComp) -> str:
        text = self.as_statements(editor, ops.elt) or "pass\n"
        for loop in reversed(ops.generators):
            for test in reversed(loop.ifs):
                text = f"if {_bare(editor, test)}:\n{layout.indent(text, editor.unit)}"
            header = f"for {_bare(editor, loop.target)} in {_bare(editor, loop.iter)}:"
            text = f"{header}\n{layout.indent(text, editor.unit)}"
        return text


def obstacle(call: ast.Call, name: str) -> str | None:
    """Why the call has no eager form. TF2 does not let an assignment change a shape."""
    parameters = _PARAMETERS[name]
    given = bind(call, parameters) or {}
    if "**" in given or not set(parameters[:2]) <= given.keys():
        return "its arguments are hidden behind `*`"
    if "validate_shape" in given and not is_constant(given["validate_shape"], None, True):
        return "the argument `validate_shape` has no equal"
    return None


def respell(editor: Editor, call: ast.Call, name: str, tf: Callable[[], str]) -> None:
    """Call the variable's own method. `tf` gives the name of TensorFlow, if that is needed."""
    parameters = _PARAMETERS[name]
    variable = (bind(call, parameters) or {})[parameters[0]]

    def change(edited: EditableCall) -> str | None:
        method = f"{editor.operand(variable)}.{'assign' if name == SETTER else name}"
        if entry(name).role is Role.SCATTER:
            indices, updates = edited["indices"], edited["updates"]
            if "_nd_" in name:
                return f"{method}({indices}, {updates})"
            return f"{method}({tf()}.IndexedSlices({updates}, {indices}))"
        edited.drop(*parameters[2:])
        edited.pop(parameters[0], shift=True)
        edited.to_position("value", 0)
        edited.function = method
        return None

    editor.edit_call(call, parameters, change)


def _line(editor: Editor, node: ast.expr) -> str:
    return _bare(editor, node) + "\n"


def _bare(editor: Editor, node: ast.expr) -> str:
    """The text of an expression that no longer has brackets around it, from column 0."""
    return standalone(layout.dedent(editor.text(node), editor.margin(node)))
