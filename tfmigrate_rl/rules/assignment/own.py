"""A session that the file itself opens can go only if all the variables live exactly as long."""

import ast

from tfmigrate_rl.analysis.main_guard import main_guard_around
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.programs import Programs
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import is_tf1_name
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.rules.assignment import refusals, respelling
from tfmigrate_rl.rules.assignment.refusals import Declined
from tfmigrate_rl.rules.assignment.sessions import OPENERS, Sessions
from tfmigrate_rl.rules.sharing.expressions import is_conditional

_INITIALIZERS = ("global_variables_initializer", "initialize_all_variables")
_HANDLED = (*OPENERS, *_INITIALIZERS, *respelling.FUNCTIONS, "")
_HANDLED += ("disable_eager_execution", "disable_v2_behavior")


def upkeep(project: Project, module: Module, sessions: Sessions) -> list[ast.stmt]:
    """The statements that initialize the variables and close the session."""
    opening = sessions.own[0]
    _require_alone(project, module, sessions)
    calls = module.nodes(ast.Call)
    starts = [call for call in calls if project.tf_call(module, call) in _INITIALIZERS]
    closes = [call for call in calls if _is_method(call, "close", sessions)]
    runs = [module.statement(start) for start in starts]
    for start, run in zip(starts, runs, strict=True):
        is_once = start is starts[0] and module.function(start) is module.function(opening)
        if not (is_once and _runs_once(module, start) and _only_runs(run, start, sessions)):
            raise Declined(start, refusals.OTHER_WORK, "this may initialize the variables again")
    return [*runs, *(module.statement(call) for call in closes if _is_statement(module, call))]


def _require_alone(project: Project, module: Module, sessions: Sessions) -> None:
    opening, home = sessions.own[0], module.function(sessions.own[0])
    if len(sessions.sources) > 1 or opening.args or opening.keywords:
        raise Declined(
            opening, refusals.OTHER_WORK, "this session has options, or is not the only one"
        )
    references = project.tf_references(module)
    for node, name in references:
        # Under a `tf` that is compat.v1 every name is TF1's, so the plain name decides.
        is_tf1 = name not in _HANDLED and is_tf1_name(f"tensorflow.{name}")
        # Keras uses the default session behind the scenes, before the initializer too.
        if is_tf1 or (name.startswith("keras.") and ".initializers." not in name):
            raise Declined(node, refusals.OTHER_WORK, f"tf.{name} needs the session")
    made_elsewhere = home is not None and any(
        module.function(node) is not home and not name.startswith("disable_")
        for node, name in references
    )
    if made_elsewhere or not _runs_once(module, opening):
        raise Declined(opening, refusals.OTHER_WORK, "each new session starts the variables over")
    programs = Programs(project)
    for other in project:
        is_linked = other in programs.imported(module) or module in programs.imported(other)
        if is_linked and other.path.stem != SUPPORT and project.tf_references(other):
            raise Declined(opening, refusals.OTHER_WORK, f"{other.path.name} may use its graph")


def _runs_once(module: Module, node: ast.AST) -> bool:
    return not is_conditional(module, node, main_guard_around(module, node))


def _only_runs(statement: ast.stmt, op: ast.Call, sessions: Sessions) -> bool:
    match statement:
        case ast.Expr(ast.Call(args=[fetch], keywords=[]) as run) if fetch is op:
            return _is_method(run, "run", sessions)
        case ast.Expr(ast.Call(ast.Attribute(owner, "run"), [], [] | [ast.keyword("session")])):
            return owner is op
    return False


def _is_method(call: ast.Call, name: str, sessions: Sessions) -> bool:
    method = call.func
    is_named = isinstance(method, ast.Attribute) and method.attr == name
    return is_named and sessions.is_session(getattr(method, "value", None))


def _is_statement(module: Module, call: ast.Call) -> bool:
    return isinstance(module.parent(call), ast.Expr)
