"""Has a constructor build the layers that would get their variables in the first forward pass."""

import ast
from dataclasses import dataclass

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.refusals import MADE_IN_FORWARD, UNBUILDABLE
from tfmigrate_rl.rules.rllib.tracing import BUILD_HELPER
from tfmigrate_rl.rules.rllib.tracking import Traces
from tfmigrate_rl.rules.rllib.values import Trace
from tfmigrate_rl.rules.rule import Step

_COMMENT = "# An eager policy allows no new variables after the constructor.\n"


@dataclass(frozen=True)
class Build:
    cls: Definition
    runs_value_function: bool


def plan_builds(project: Project, traces: Traces) -> list[Build]:
    builds = []
    for cls, own in traces.items():
        _check_layers_are_made_once(own)
        _check_no_layer_is_left(project, cls, own)
        above = [base for base in catalogue.own_classes(project, cls)[1:] if _is_late(traces, base)]
        if above and _behaves_alike(project, traces, cls, above[0]):
            continue
        if above:
            cause = f"{cls.name} changes the constructor or forward pass of {above[0].name}"
            raise Declined(cls.module, cls.node, UNBUILDABLE, cause)
        if _is_late(traces, cls):
            _check_dry_run(cls, own)
            methods = {method for trace in own for method in trace.late.values()}
            builds.append(Build(cls, "value_function" in methods))
    return builds


def add_build(step: Step, build: Build, taken_out: set[ast.stmt]) -> None:
    module, cls = build.cls.module, build.cls.node
    assert isinstance(cls, ast.ClassDef)
    editor = step.editor(module)
    constructor = catalogue.member(build.cls, "__init__")
    own = constructor.args.args[0].arg if isinstance(constructor, ast.FunctionDef) else "self"
    lines = f"{_COMMENT}{step.support(module, BUILD_HELPER)}({own}, {cls.name})\n"
    if build.runs_value_function:
        lines += f"{cls.name}.value_function({own})\n"
    if isinstance(constructor, ast.FunctionDef):
        editor.insert_after(constructor.body[-1], lines)
        return
    body = "".join(editor.unit + line for line in lines.splitlines(keepends=True))
    text = "def __init__(self, *args, **kwargs):\n"
    text += f"{editor.unit}super().__init__(*args, **kwargs)\n{body}"
    methods = [n for n in cls.body if isinstance(n, ast.FunctionDef) and n not in taken_out]
    if methods:
        editor.insert_above(methods[0], text + "\n")
    else:
        editor.insert_after(cls.body[-1], "\n" + text)


def _is_late(traces: Traces, cls: Definition) -> bool:
    return any(trace.late for trace in traces.get(cls, ()))


def _behaves_alike(project: Project, traces: Traces, cls: Definition, base: Definition) -> bool:
    """Whether the build in the constructor of `base` does for `cls` as well."""
    ran = [{node for trace in traces[each] for node in trace.entered} for each in (cls, base)]
    return ran[0] == ran[1] and project.method(cls, "__init__") == project.method(base, "__init__")


def _check_layers_are_made_once(traces: list[Trace]) -> None:
    for call in (call for trace in traces for call in trace.remade):
        assert isinstance(call.node, ast.Call)
        cause = f"`{ast.unparse(call.node.func)}` is called in every forward pass"
        raise Declined(call.module, call.node, MADE_IN_FORWARD, cause)


def _check_no_layer_is_left(project: Project, cls: Definition, traces: list[Trace]) -> None:
    """A layer that only some other method calls has inputs that cannot be made up."""
    if not any(trace.registrations for trace in traces):
        return
    built: dict[str, bool] = {}
    for trace in traces:
        for name, value in trace.attributes.items():
            built[name] = built.get(name, False) or all(leaf.built for leaf in value.leaves())
    entered = {node for trace in traces for node in trace.entered}
    for module, node in catalogue.nodes_of(catalogue.own_classes(project, cls)):
        if isinstance(node, ast.Attribute) and not built.get(node.attr, True):
            function = module.function(node)
            if isinstance(function, ast.FunctionDef) and function not in entered:
                cause = f"`{ast.unparse(node)}` is first used in `{function.name}`"
                raise Declined(module, node, UNBUILDABLE, cause)


def _check_dry_run(cls: Definition, traces: list[Trace]) -> None:
    if isinstance(cls.module.namespace(cls.node).node, ast.ClassDef):
        raise Declined(cls.module, cls.node, UNBUILDABLE, "the class is nested in another")
    if constructor := catalogue.member(cls, "__init__"):
        for early in catalogue.own_returns(Definition(cls.module, constructor)):
            raise Declined(cls.module, early, UNBUILDABLE, "the constructor returns early")
    forward = {function for trace in traces for function in trace.forward_functions}
    for module, node in catalogue.nodes_of(forward):
        called = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
        counts = isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Attribute)
        if counts or called.startswith(("assign", "scatter_", "set_weights")):
            raise Declined(module, node, UNBUILDABLE, "a forward pass changes the model's state")
