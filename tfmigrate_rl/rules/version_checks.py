"""A branch for a TensorFlow older than 1.15, which neither that nor TF2 takes.

Such a branch holds names that no rule can migrate, since nothing can run them. A test that tells
TF1 from TF2 is left as it is. So goes the `except ImportError` that finds a name in an older home.

```python
try:
    writer = tf.train.SummaryWriter(folder)
except AttributeError:
    writer = tf.summary.FileWriter(folder)
if int(tf.__version__.split(".")[0]) < 1:
    joined = tf.concat_v2(parts, 1)
else:
    joined = tf.concat(parts, 1)
```

becomes

```python
writer = tf.summary.FileWriter(folder)
joined = tf.concat(parts, 1)
```
"""

import ast
import operator
from collections.abc import Callable
from typing import Any

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project, tf_name
from tfmigrate_rl.analysis.tf_api import entry, is_tf1_name
from tfmigrate_rl.rules.before_1_0 import DROPPED
from tfmigrate_rl.rules.rule import Rule, Step

_VERSIONS = ("1.15.5", "2.22.0")
_COMPARISONS: dict[type, Callable[[Any, Any], object]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_FUNCTIONS: dict[str | None, Callable[..., object]] = {
    "int": int,
    "float": float,
    **dict.fromkeys(
        (
            *("distutils.version.LooseVersion", "distutils.version.StrictVersion"),
            *("packaging.version.parse", "packaging.version.Version"),
        ),
        lambda text: [*map(int, str.split(text, "."))],
    ),
}
_CATCH_A_MISSING_NAME = (None, "AttributeError", "Exception")


def _run(step: Step) -> None:
    project = step.project
    for module in filter(project.editable, project):
        if not project.tf_references(module):
            continue
        for choice in module.nodes(ast.If):
            _keep_only(step, module, choice, _taken_branch(project, module, choice))
        for attempt in module.nodes(ast.Try):
            _keep_only(step, module, attempt, _taken_attempt(project, module, attempt))


def _keep_only(
    step: Step, module: Module, statement: ast.stmt, taken: list[ast.stmt] | None
) -> None:
    if taken is None or (editor := step.editor(module)).original(statement).startswith("elif"):
        return
    if taken and editor.original(taken[0]).startswith("elif"):
        editor.replace_span((editor.span(statement)[0], editor.span(taken[0])[0] + len("el")), "")
    elif all(map(editor.is_alone, taken)):
        if taken:
            editor.insert_before(statement, lambda: "".join(map(editor.statement_text, taken)))
        editor.remove(statement)
        editor.forget_comments(statement)
    else:
        return
    step.fixed(module, statement, "one branch of this is for a TensorFlow before 1.15")


def _taken_branch(project: Project, module: Module, choice: ast.If) -> list[ast.stmt] | None:
    asks = ("__version__", "VERSION", "")
    if not any(project.tf(module, each) in asks for each in ast.walk(choice.test)):
        return None
    try:
        answers = {bool(_value(project, module, choice.test, each)) for each in _VERSIONS}
    except (LookupError, TypeError, ValueError):
        return None
    taken, other = (choice.body, choice.orelse) if True in answers else (choice.orelse, choice.body)
    names = (project.qualified(module, node) for each in other for node in ast.walk(each))
    holds_tf1 = any(map(is_tf1_name, names))
    return taken if len(answers) == 1 and holds_tf1 else None


def _taken_attempt(project: Project, module: Module, attempt: ast.Try) -> list[ast.stmt] | None:
    if len(attempt.handlers) != 1 or attempt.orelse or attempt.finalbody:
        return None
    (handler,) = attempt.handlers
    if _has_old_home(project, module, attempt.body, handler):
        return list(attempt.body)
    if handler.name or (handler.type and ast.unparse(handler.type)) not in _CATCH_A_MISSING_NAME:
        return None
    # Only a first statement that is sure to reach the name fails before it has done anything.
    for lacking, taken in ((attempt.body, handler.body), (handler.body, attempt.body)):
        value = getattr(lacking[0], "value", None)
        if value and project.tf(module, getattr(value, "func", value)) in DROPPED:
            return list(taken)
    return None


def _has_old_home(
    project: Project, module: Module, imports: list[ast.stmt], handler: ast.ExceptHandler
) -> bool:
    """Whether names of TF 1.15 are imported, or else taken from where they once were."""
    if (handler.type and ast.unparse(handler.type)) not in (None, "ImportError", "Exception"):
        return False
    if not all(isinstance(each, ast.ImportFrom) for each in imports):
        return False
    names = [f"{vars(each)['module']}.{x.name}" for each in imports for x in vars(each)["names"]]
    is_known = all(is_tf1_name(x) and entry(tf_name(x)).signature for x in names)
    is_alias = all(isinstance(each, ast.Assign | ast.ImportFrom) for each in handler.body)
    others = (project.qualified(module, x) for each in handler.body for x in ast.walk(each))
    return is_known and is_alias and any(map(is_tf1_name, others))


def _value(project: Project, module: Module, node: ast.expr | None, version: str) -> Any:
    """Raises LookupError for what depends on more than the version."""

    def value(part: ast.expr | None) -> Any:
        return _value(project, module, part, version)

    match node:
        case None | ast.Constant():
            return node and node.value
        case ast.Attribute() | ast.Name() if project.tf(module, node) in ("__version__", "VERSION"):
            return version
        case ast.Compare(name, [ast.In()], [ast.Call(ast.Name("dir"), [home])]):
            return _has(project.tf(module, home), value(name), version)
        case ast.Call(ast.Name("hasattr"), [home, name]):
            return _has(project.tf(module, home), value(name), version)
        case ast.Compare(left, [comparison], [right]):
            return _COMPARISONS[type(comparison)](value(left), value(right))
        case ast.BoolOp(joining, parts):
            return (all if isinstance(joining, ast.And) else any)(map(value, parts))
        case ast.UnaryOp(ast.Not(), operand):
            return not value(operand)
        case ast.Subscript(whole, index):
            return value(whole)[value(index)]
        case ast.Slice(lower, upper, None):
            return slice(value(lower), value(upper))
        case ast.Call(ast.Attribute(text, "split" | "startswith" as method), arguments, []):
            return getattr(str, method)(value(text), *map(value, arguments))
        case ast.Call(function, [argument], []):
            return _FUNCTIONS[project.qualified(module, function)](value(argument))
    raise LookupError(node)


def _has(home: str | None, member: str, version: str) -> bool:
    name = f"{home}.{member}".lstrip(".")
    if home is None or not (name in DROPPED or entry(name).signature):
        raise LookupError(name)
    in_tf2 = not is_tf1_name(f"tensorflow.{name}")
    return name not in DROPPED and (version.startswith("1.") or in_tf2)


RULE = Rule("TFM404", "version-check", __doc__, (), _run)
