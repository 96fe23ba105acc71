"""The pieces of a statement that a to-do can stand for, from the smallest up."""

import ast
import enum
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, entry, is_tf1_name
from tfmigrate_rl.editing.syntax import call_of, inside, is_whole_value
from tfmigrate_rl.model.findings import Finding

VALUE, TENSOR = "todo", "todo_tensor"
"""The functions of the added module."""
# Their programs have another design, which no few lines could bridge.
_OTHER_DESIGNS = ("estimator.", "contrib.tpu.", "train.ClusterSpec", "train.Server")
_COMPUTED = ("value", "test", "iter", "context_expr", "bases", "defaults", "decorator_list")


class Kind(enum.Enum):
    VALUE = "an expression, or a statement that binds no name"
    TENSOR = "an expression that builds ops from the variables that it reads"
    OPTION = "a keyword argument, without which the call can be migrated"
    IMPORT = "one of the names of an import"


@dataclass(frozen=True)
class Cut:
    kind: Kind
    span: tuple[int, int]
    """In the text that the first rule is given."""
    cause: Finding
    hides_variables: bool

    def covers(self, other: "Cut") -> bool:
        (start, end), (other_start, other_end) = self.span, other.span
        is_within = start <= other_start and other_end <= end
        # An expression whose inputs were the trouble is given up once more, without them.
        return is_within and (self.span, self.kind, other.kind) != (other.span, *_WITHOUT_INPUTS)


_WITHOUT_INPUTS = (Kind.TENSOR, Kind.VALUE)


def choices(project: Project, module: Module, cause: Finding) -> Iterator[list[Cut]]:
    """Ways to take what was declined out of its line. None takes a block or a definition."""
    if any(name.startswith(_OTHER_DESIGNS) for _, name in project.tf_references(module)):
        return

    def cuts(kind: Kind, nodes: list[ast.AST], *, hides: bool = True) -> list[Cut]:
        return [Cut(kind, module.span(node), cause, hides) for node in nodes]

    def is_here(node: ast.AST) -> bool:
        return module.line_on_disk(node) == cause.line

    aliases = [x for x in module.nodes(ast.alias) if is_here(x) or is_here(module.statement(x))]
    named: list[ast.AST] = [
        x for x in aliases if re.search(rf"\b{re.escape(x.name)}`", cause.message)
    ]
    yield cuts(Kind.IMPORT, named or [*aliases], hides=False)

    values = [each for each in _whole_values(module) if any(map(is_here, inside(each, ast.expr)))]
    nodes = {node for value in values for node in ast.walk(value)}
    references = [(x, name) for x, name in project.tf_references(module) if x in nodes]
    lost = [x for x, name in references if is_here(x) and _is_lost(project, module, x, name)]
    yield cuts(Kind.VALUE, [*lost], hides=False)

    calls = [call for value in values for call in inside(value, ast.Call)]
    options = [x for call in calls if project.tf(module, call.func) for x in call.keywords]
    yield cuts(Kind.OPTION, [each for each in options if _is_blamed(each, cause)])

    runs = [x for x in calls if getattr(x.func, "attr", "") in ("run", "eval") and is_here(x)]
    yield cuts(Kind.VALUE, [*runs[:1]])

    roles = {entry(name).role for _, name in references}
    if not values or Role.SCOPE in roles:  # no code in its place could bring back its sharing
        return
    value, statement = values[-1], module.statement(values[-1])
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return
    if not runs:
        reads = (x for x in ast.walk(value) if isinstance(x, ast.Name | ast.Attribute))
        blamed = [x for x in reads if f"`{ast.unparse(x)}`" in cause.message]
        yield cuts(Kind.VALUE, [x for x in blamed if not call_of(module, x)])
    is_computed = is_whole_value(module, value) and isinstance(value, ast.Call | ast.BinOp)
    if is_computed and not runs and Role.SESSION not in roles:
        yield cuts(Kind.TENSOR, [value])
    yield cuts(Kind.VALUE, [value])
    if isinstance(statement, ast.Assign) and isinstance(statement.targets[-1], ast.Subscript):
        yield cuts(Kind.VALUE, [statement])


def _whole_values(module: Module) -> Iterator[ast.expr]:
    """What each statement computes, apart from its targets and its blocks."""
    for node in ast.walk(module.tree):
        if isinstance(node, ast.stmt | ast.withitem | ast.arguments):
            for field in (getattr(node, name, None) for name in _COMPUTED):
                items = field if isinstance(field, list) else [field]
                yield from (each for each in items if isinstance(each, ast.expr))


def _is_lost(project: Project, module: Module, node: ast.expr, name: str) -> bool:
    """Whether it is TF1's, and no rule has a rewrite for it."""
    api = entry(name)
    is_member = not {"GraphKeys", "FLAGS"}.isdisjoint(name.split("."))
    has_rewrite = api.form or api.successor or is_member
    return is_tf1_name(project.qualified(module, node)) and not has_rewrite


def _is_blamed(option: ast.keyword, cause: Finding) -> bool:
    refusal = cause.refusal.name.replace("-", "_") if cause.refusal else ""
    return option.arg is not None and (option.arg == refusal or f"`{option.arg}`" in cause.message)
