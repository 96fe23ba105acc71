"""Shorthands that need no helper, and whose rewrite depends on the rest of the project."""

import ast
import re
from collections.abc import Callable

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.analysis.tf_api import Role, entry, is_tf1_name
from tfmigrate_rl.editing.calls import EditableCall, setting
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.rules.rule import Step

_MOVED = {
    r"contrib\.data\.(?=Iterator\b|(TFRecord|TextLine|FixedLengthRecord)?Dataset\b)": "data.",
    r"contrib\.data\.(?=[a-z]|AUTOTUNE$)": "data.experimental.",
}
_OF_METRICS = ("GraphKeys.LOCAL_VARIABLES", "GraphKeys.METRIC_VARIABLES")
_STARTS_LOCALS = ("local_variables_initializer", "initialize_local_variables")
_OF_A_CRF = ("inputs", "tag_indices", "sequence_lengths", "transition_params")


def respell(step: Step) -> None:
    project = step.project
    names = {name for module in project for _, name in project.tf_references(module)}
    has_metrics = any(entry(x).role is Role.METRIC or ".streaming_" in x for x in names)
    for module in filter(project.editable, project):
        _reset_before_tests(step, module)
        for node, name in project.tf_references(module):
            call = call_of(module, node)
            if (
                _moved(step, module, node, name)
                or (call and name.endswith("crf_log_likelihood") and _crf(step, module, call))
                or (call and has_metrics and _state_of_metrics(step, module, call, name))
            ):
                step.fixed(module, node, f"`tf.{name}` is short for another call")


def _reset_before_tests(step: Step, module: Module) -> None:
    """`tf.test.TestCase` gave each test a graph, and so variables, of its own."""
    project = step.project
    if not module.mentions("TestCase") or module.mentions("reset_default_graph"):
        return
    for cls in module.nodes(ast.ClassDef) if opens_session(project, module) else ():
        methods = {x.name: x for x in cls.body if isinstance(x, ast.FunctionDef)}
        tests = [method for name, method in methods.items() if name.startswith("test")]
        if "setUp" in methods:
            tests = [methods["setUp"]] if ".setUp(" in ast.unparse(methods["setUp"]) else []
        for test in (
            tests if any(project.tf(module, x) == "test.TestCase" for x in cls.bases) else ()
        ):
            first = test.body[min(bool(ast.get_docstring(test)), len(test.body) - 1)]
            step.editor(module).insert_above(first, f"{step.tf(module)}.reset_default_graph()")


def _moved(step: Step, module: Module, node: ast.expr, name: str) -> bool:
    for old, home in _MOVED.items():
        new, is_moved = re.subn(f"^{old}", home, name)
        if is_moved and (entry(new).form or not is_tf1_name(f"tensorflow.{new}")):
            step.editor(module).replace(node, f"{step.tf(module)}.{new}")
            return True
    return False


def _crf(step: Step, module: Module, call: ast.Call) -> bool:
    """Without its transitions, it made a variable for them."""
    given = bind(call, _OF_A_CRF) or {}
    inputs, transitions = given.get("inputs"), given.get("transition_params")
    if not isinstance(inputs, ast.Name | ast.Attribute) or (
        transitions and not is_constant(transitions, None)
    ):
        return False
    editor, shape = step.editor(module), f"{ast.unparse(inputs)}.shape.as_list()[-1:] * 2"
    made = f"{step.tf(module)}.get_variable({editor.string('transitions')}, {shape})"
    editor.edit_call(call, _OF_A_CRF, setting({"transition_params": made}))
    return True


def _state_of_metrics(step: Step, module: Module, call: ast.Call, name: str) -> bool:
    """It was in the collection of local variables, which had an initializer of its own."""
    editor = step.editor(module)
    if name in _STARTS_LOCALS and not _is_beside_a_global_start(step, module, call):
        tf = step.tf(module)
        editor.replace(call, f"{tf}.variables_initializer({tf}.local_variables())")
        return True
    key = (bind(call, ("key", "scope")) or {}).get("key") if name == "get_collection" else None
    if key and step.project.tf(module, key) in _OF_METRICS:
        editor.edit_call(call, ("key", "scope"), _listing(lambda: step.tf(module)))
        return True
    return False


def _listing(tf: Callable[[], str]) -> Callable[[EditableCall], str]:
    return lambda call: f"{tf()}.local_variables({call.get('scope', '')})"


def _is_beside_a_global_start(step: Step, module: Module, call: ast.Call) -> bool:
    groups = (x for x in module.ancestors(call) if step.project.tf_call(module, x) == "group")
    return any(
        entry(step.project.tf_call(module, inner)).role is Role.INITIALIZES_ALL
        for group in groups
        for inner in ast.walk(group)
    )
