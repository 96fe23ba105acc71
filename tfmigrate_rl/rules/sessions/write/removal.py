"""Take out what only served a session: itself, its graph, its configuration, its initializer."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Callable, Container

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.dead_imports import is_exported
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.editing.syntax import alias_bound_to, call_around, inside
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Program


def remove(step: Step, program: Program) -> None:
    gone, runs = program.removed, {run.call for run in program.runs}
    items: dict[ast.With, list[ast.withitem]] = defaultdict(list)
    tests: dict[ast.If, Module] = {}
    pairs: dict[ast.stmt, Module] = {}
    statements: dict[ast.stmt, Module] = {}
    for node, module in gone.items():
        parent, statement = module.parent(node), module.statement(node)
        outer = itertools.takewhile(
            lambda x: not isinstance(x, ast.stmt) and x not in program.kept_calls,
            module.ancestors(node),
        )
        is_callee = isinstance(parent, ast.Attribute) and module.parent(parent) in runs
        if any(each in gone for each in outer):
            continue
        kept = _outermost(node, program.kept_calls)
        if is_callee or call_around(module, node) in runs:
            _refuse_any(module, kept)
        elif isinstance(parent, ast.withitem) and isinstance(statement, ast.With):
            items[statement].append(parent)
            earlier = statement.items[: statement.items.index(parent)]
            if not all(each.context_expr in gone for each in earlier):
                _refuse_any(module, kept)
            _call_before(step, module, statement, kept)
        elif kept:
            _keep_calls(step, module, node, kept)
        elif _is_imported_elsewhere(step, module, node):
            step.editor(module).replace(node, "None")
        elif (
            isinstance(statement, ast.Assert)
            or (parent is statement and not isinstance(parent, ast.Return | ast.If))
            or (isinstance(parent, ast.Attribute) and isinstance(parent.ctx, ast.Store))
        ):
            statements[statement] = module
        elif isinstance(statement, ast.If):
            tests[statement] = module
        elif isinstance(parent, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.IfExp):
            raise Declined(module, node, refusals.ESCAPES, "a choice depends on the session")
        elif any(value is node for _, value in _pairs(statement)):
            pairs[statement] = module
        elif not _is_parameter(module, node):
            step.editor(module).replace(node, "None")
    for statement, module in statements.items():
        _remove(step, module, statement)
    for statement, module in pairs.items():
        _drop_pairs(step, module, statement, gone)
    for block, dropped in items.items():
        step.editor(gone[dropped[0].context_expr]).remove_with_items(block, dropped)
    for branch, module in sorted(tests.items(), key=lambda each: -each[0].lineno):
        if not (step.editor(module).is_emptied(branch) or _demands_session(branch, gone)):
            raise Declined(module, branch, refusals.ESCAPES, "a choice depends on the session")
        _remove(step, module, branch)


def _outermost(node: ast.AST, calls: Container[ast.Call]) -> list[ast.Call]:
    if isinstance(node, ast.Call) and node in calls:
        return [node]
    return [call for child in ast.iter_child_nodes(node) for call in _outermost(child, calls)]


def _keep_calls(step: Step, module: Module, node: ast.expr, kept: list[ast.Call]) -> None:
    """A function that returned a session now returns None, so its call can stand for one."""
    editor, parent = step.editor(module), module.parent(node)
    is_value = isinstance(parent, ast.Assign | ast.AnnAssign | ast.Expr)
    if any(inside(node, kind) for kind in (ast.IfExp, ast.BoolOp)) and kept != [node]:
        _refuse_any(module, kept)
    if is_value and not _is_imported_elsewhere(step, module, node):
        editor.replace_statement(module.statement(node), _one_on_each_line(editor, kept))
    elif isinstance(
        parent, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.IfExp | ast.If | ast.Assert
    ):
        raise Declined(module, node, refusals.ESCAPES, "a choice depends on the session")
    elif kept != [node]:
        if not isinstance(parent, ast.Return | ast.Assign):
            _refuse_any(module, kept)
        _call_before(step, module, module.statement(node), kept)
        editor.replace(node, "None")


def _call_before(step: Step, module: Module, statement: ast.stmt, calls: list[ast.Call]) -> None:
    if calls:
        editor = step.editor(module)
        editor.insert_before(statement, _one_on_each_line(editor, calls))


def _one_on_each_line(editor: Editor, calls: list[ast.Call]) -> Callable[[], str]:
    return lambda: "\n".join(map(editor.text, calls))


def _refuse_any(module: Module, kept: list[ast.Call]) -> None:
    if kept:
        message = "this call does more than make a session; give it a statement of its own"
        raise Declined(module, kept[0], refusals.ESCAPES, message)


def _demands_session(branch: ast.If, gone: Container[ast.expr]) -> bool:
    """As in `if not sess: raise ValueError`."""
    match branch:
        case ast.If(
            ast.UnaryOp(ast.Not(), tested)
            | ast.Compare(tested, [ast.Is() | ast.Eq()], [ast.Constant(None)]),
            [ast.Raise()],
            [],
        ):
            return tested in gone
    return False


def _remove(step: Step, module: Module, statement: ast.stmt) -> None:
    editor = step.editor(module)
    editor.delete(statement)
    # A branch that only configured the session has nothing left to do.
    outer = module.parent(statement)
    if isinstance(outer, ast.If) and not inside(outer.test, ast.Call):
        is_elif = getattr(module.parent(outer), "orelse", None) == [outer]
        if not is_elif and editor.is_emptied(outer):
            editor.remove(outer)


def _is_imported_elsewhere(step: Step, module: Module, value: ast.expr) -> bool:
    name = alias_bound_to(module, value)
    if name is None or module.namespace(name) is not module.globals:
        return False
    return is_exported(step.project, module, name.id)


def _is_parameter(module: Module, node: ast.expr) -> bool:
    bindings = module.bindings(node) if isinstance(node, ast.Name) else []
    return any(isinstance(each, ast.arg) for each in bindings)


def _pairs(statement: ast.stmt) -> list[tuple[ast.expr, ast.expr]]:
    """The targets and values of `a, b = x, y`."""
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            return [*zip(targets, values, strict=True)]
    return []


def _drop_pairs(step: Step, module: Module, statement: ast.stmt, gone: Container[ast.expr]) -> None:
    editor = step.editor(module)
    kept = [pair for pair in _pairs(statement) if pair[1] not in gone]
    if not kept:
        editor.remove(statement)
        return
    sides = list(zip(*kept, strict=True))
    editor.replace(statement, lambda _: " = ".join(", ".join(map(editor.text, x)) for x in sides))
