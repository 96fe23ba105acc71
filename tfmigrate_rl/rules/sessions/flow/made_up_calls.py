"""Call an entry point, and then the functions and methods that nothing in sight has called."""

import ast
import functools
from collections.abc import Iterator

from tfmigrate_rl.analysis.evaluation.methods import MethodKind, is_implicit, method_kind
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.programs import looks_like_script
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Role, names_of
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.records import Execution, Frame
from tfmigrate_rl.rules.sessions.flow.state import Arguments
from tfmigrate_rl.rules.sessions.flow.statements import SessionEvaluator
from tfmigrate_rl.rules.sessions.flow.values import (
    ClassRef,
    Closure,
    Instance,
    Partial,
    Placeholder,
    Value,
)


def start(evaluator: SessionEvaluator) -> None:
    module, node = evaluator.trace.entry
    evaluator.module_frame(module)
    if isinstance(node, ast.FunctionDef):
        _call(evaluator, Closure(module, node), node)
    elif isinstance(node, ast.ClassDef):
        _call(evaluator, ClassRef(Definition(module, node)), node)
    for instance in evaluator.instances:
        if instance.cls:
            for cls in (instance.cls, *_abstract_bases(evaluator, instance.cls)):
                evaluator.trace.executed.setdefault(cls.node, cls.module)


def _abstract_bases(evaluator: SessionEvaluator, cls: Definition) -> Iterator[Definition]:
    """Those that have stubs or are a script's own, and of which the class leaves nothing unused."""
    project, executed = evaluator.project, evaluator.trace.executed
    for base in (x for x in project.lineage(cls) if isinstance(x, Definition) and x != cls):
        methods = (x for x in ast.iter_child_nodes(base.node) if isinstance(x, ast.FunctionDef))
        replaced = [x for x in methods if project.method(cls, x.name) != Definition(base.module, x)]
        stubs = [each for each in replaced if all(map(_does_nothing, each.body))]
        is_own = (base.module, base.module.tree) == evaluator.trace.entry
        is_abstract = stubs or (is_own and looks_like_script(base.module))
        if is_abstract and all(each in stubs or each in executed for each in replaced):
            yield base


def _does_nothing(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass | ast.Raise)


def call_the_rest(evaluator: SessionEvaluator, done: set[ast.AST]) -> None:
    while fresh := [each for each in _not_yet_called(evaluator) if each[1].node not in done]:
        for function, body in fresh:
            if body.node not in evaluator.trace.executed:
                evaluator.trace.executed[body.node] = body.module
                _call(evaluator, function, body.node, is_method=function is not body)


def _not_yet_called(evaluator: SessionEvaluator) -> Iterator[tuple[Value, Closure]]:
    waiting = [*evaluator.uncalled]
    for instance in evaluator.instances[::-1]:
        waiting += _methods(evaluator.project, instance)
    for function in waiting:
        body = function
        while isinstance(body, Partial):
            body = body.function
        executed, followed = evaluator.trace.executed, evaluator.followed
        if isinstance(body, Closure) and body.node not in executed and body.module in followed:
            yield function, body


def _methods(project: Project, instance: Instance) -> list[Value]:
    found: dict[ast.FunctionDef, Value] = {}
    if not (cls := instance.cls):
        return []
    for base in (each for each in project.lineage(cls) if isinstance(each, Definition)):
        for node in ast.iter_child_nodes(base.node):
            here = Definition(base.module, node)
            if isinstance(node, ast.FunctionDef) and project.method(cls, node.name) == here:
                is_static = method_kind(node) in (MethodKind.STATIC, MethodKind.CLASS)
                function = Closure(base.module, node, instance.outer)
                found[node] = Partial(function, [] if is_static else [instance])
    builders = _builders([*found])
    # A public method may call a private one with real arguments, and `build` comes before `act`.
    order = sorted(found, key=lambda node: (node.name.startswith("_"), node not in builders))
    return [found[node] for node in order]


def _builders(methods: list[ast.FunctionDef]) -> set[ast.FunctionDef]:
    """Those that make placeholders, or call another that does."""
    wanted, found = set(names_of(Role.PLACEHOLDER, rewritten=True)), set[ast.FunctionDef]()
    while fresh := {each for each in methods if wanted & _attributes(each)} - found:
        found |= fresh
        wanted |= {each.name for each in fresh}
    return found


@functools.lru_cache(maxsize=1024)
def _attributes(method: ast.FunctionDef) -> frozenset[str]:
    return frozenset(each.attr for each in ast.walk(method) if isinstance(each, ast.Attribute))


def _call(
    evaluator: SessionEvaluator, function: Value, node: ast.AST, *, is_method: bool = False
) -> None:
    trace = evaluator.trace
    for _ in range(2):
        known, older = len(trace.runs), len(trace.frames)
        trace.graph_start = known
        with evaluator.executing(Execution(evaluator.stack[0], ast.Pass())) as execution:
            evaluator.call(function, Arguments(node, is_open=True))
        if execution.graph.tensors and isinstance(function, Partial):
            _wrap_for_hidden_calls(evaluator, function)
        # A second call shows whether an initializer resets what the first one left.
        if isinstance(function, ClassRef) or not trace.initializes_since(known):
            break
        if is_method and _builds_object(trace.frames[older:]):
            break


def _wrap_for_hidden_calls(evaluator: SessionEvaluator, method: Partial) -> None:
    """No traced function is put around a call that is not seen, so its ops would run at once."""
    body, owners = method.function, set(method.args)
    if isinstance(body, Closure) and (is_implicit(body.node) or owners & evaluator.trace.searched):
        if not evaluator.composes:
            message = "this builds ops, and is called where its name does not stand"
            raise Declined(body.module, body.node, refusals.TANGLED, message)
        evaluator.needs.decide(Decision.LIFTED, body.node)


def _builds_object(frames: list[Frame]) -> bool:
    """Whether they gave an object its placeholders, as a constructor does."""
    executions = {execution for frame in frames for execution in frame.executions.values()}
    slots = (slot for frame in frames if frame.instance for slot in frame.instance.slots.values())
    return any(
        isinstance(slot.value, Placeholder) and slot.value.execution in executions for slot in slots
    )
