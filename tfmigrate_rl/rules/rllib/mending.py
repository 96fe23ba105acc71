"""The edits that mend a model's faults. Each says whether the code had a shape that it knows."""

import ast
from collections.abc import Callable

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.tracing import BUILD_HELPER
from tfmigrate_rl.rules.rule import Step

_LOG_STD = """\
# RLlib takes the second half of the outputs as log standard deviations.
{self}.{name} = {tf}.Variable({tf}.zeros({self}.num_outputs // 2), name={label})
"""
_VALUE_HEAD = """\
{self}.{name} = {tf}.keras.Sequential([
\t{tf}.keras.Input([{math}.prod({self}.obs_space.shape)]),
\t{tf}.keras.layers.Dense(64, activation={tanh}),
\t{tf}.keras.layers.Dense(1),
])
"""


def _flatten_value(step: Step, _: Definition, place: Definition) -> bool:
    values = [each.value for each in catalogue.own_returns(place) if each.value]
    for value in values:
        flattened = f"{step.tf(place.module)}.reshape({{}}, [-1])"
        step.editor(place.module).replace(value, flattened.format)
    return bool(values)


def _open_batch_size(step: Step, _: Definition, place: Definition) -> bool:
    module = place.module
    function = module.function(place.node)
    sizes = {
        node: tensor
        for node in (ast.walk(function) if function else ())
        if (tensor := whose_first_size(node)) and "space" not in ast.unparse(tensor)
    }
    editor = step.editor(module)
    for node, tensor in sizes.items():
        if module.parent(node) not in sizes:
            editor.replace(node, f"{step.tf(module)}.shape({editor.original(tensor)})[0]")
    return bool(sizes)


def whose_first_size(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Call(ast.Name("int"), [size]):
            return whose_first_size(size)
        case ast.Subscript(shape, ast.Constant(0)):
            return _whose_shape(shape)
    return None


def _whose_shape(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Attribute(tensor, "shape") | ast.Call(ast.Attribute(tensor, "get_shape"), []):
            return tensor
        case ast.Call(ast.Attribute(shape, "as_list"), []):
            return _whose_shape(shape)
    return None


def _drop_override(step: Step, _: Definition, place: Definition) -> bool:
    if not isinstance(place.node, ast.FunctionDef):
        return False
    editor = step.editor(place.module)
    editor.remove(place.node, with_comments=True)
    editor.close_gap(place.node, with_comments=True)
    return True


def _own_methods(cls: Definition, *names: str) -> tuple[ast.FunctionDef, ast.FunctionDef] | None:
    """The class's constructor, and the first that it has of the named methods."""
    start = catalogue.member(cls, "__init__")
    method = next(filter(None, (catalogue.member(cls, name) for name in names)), None)
    if isinstance(start, ast.FunctionDef) and isinstance(method, ast.FunctionDef):
        return start, method
    return None


def _new_attribute(step: Step, cls: Definition, wanted: str) -> str:
    owners = catalogue.own_classes(step.project, cls)
    taken = {node.attr for each in owners for node in each.module.nodes(ast.Attribute)}
    return next(name for n in range(len(taken) + 1) if (name := wanted + "_" * n) not in taken)


def _end_constructor(step: Step, cls: Definition, start: ast.FunctionDef, lines: str) -> None:
    """Add lines last, but before any forward pass that builds the layers."""
    editor = step.editor(cls.module)
    lines = lines.replace("\t", editor.unit)
    if builds := [each for each in start.body if ast.unparse(each).startswith(BUILD_HELPER)]:
        editor.insert_above(builds[0], lines)
    else:
        editor.insert_after(start.body[-1], lines)


def _add_log_std(step: Step, cls: Definition, _: Definition) -> bool:
    module, methods = cls.module, _own_methods(cls, "forward", "forward_rnn")
    returns = catalogue.own_returns(Definition(module, methods[1])) if methods else []
    outputs = [each.value.elts[0] for each in returns if isinstance(each.value, ast.Tuple)]
    if not methods or len(outputs) != len(returns):
        return False
    editor, tf, name = step.editor(module), step.tf(module), _new_attribute(step, cls, "log_std")
    first, second = (method.args.args[0].arg for method in methods)
    lines = _LOG_STD.format(self=first, name=name, tf=tf, label=editor.string(name))
    _end_constructor(step, cls, methods[0], lines)
    mean, spread = step.fresh_name(module, "mean"), step.fresh_name(module, "log_std")
    for statement, output in zip(returns, outputs, strict=True):
        given = output.id if isinstance(output, ast.Name) else mean
        if not isinstance(output, ast.Name):
            editor.insert_before(statement, f"{mean} = {editor.original(output)}")
        broadcast = f"{tf}.broadcast_to({second}.{name}, {tf}.shape({given}))"
        editor.insert_before(statement, f"{spread} = {broadcast}")
        editor.replace(output, f"{tf}.concat([{given}, {spread}], axis=-1)")
    return True


def _add_value_head(step: Step, cls: Definition, _: Definition) -> bool:
    module, methods = cls.module, _own_methods(cls, "forward")
    if not methods or step.project.method(cls, "value_function") or len(methods[1].args.args) < 2:
        return False
    editor, tf, (start, forward) = step.editor(module), step.tf(module), methods
    head, value = (_new_attribute(step, cls, name) for name in ("value_head", "_value"))
    names = {"tf": tf, "math": step.library(module, "math"), "tanh": editor.string("tanh")}
    _end_constructor(
        step, cls, start, _VALUE_HEAD.format(self=start.args.args[0].arg, name=head, **names)
    )
    own, inputs = (parameter.arg for parameter in forward.args.args[:2])
    first = forward.body[ast.get_docstring(forward) is not None]
    editor.insert_above(
        first, f"{own}.{value} = {own}.{head}({inputs}[{editor.string('obs_flat')}])"
    )
    method = f"\ndef value_function(self):\n{editor.unit}return {tf}.reshape(self.{value}, [-1])\n"
    editor.insert_after(forward, method)
    return True


FIXES: dict[str, Callable[[Step, Definition, Definition], bool]] = {
    "value-shape": _flatten_value,
    "static-batch": _open_batch_size,
    "keyed-by-name": _drop_override,
    "missing-log-std": _add_log_std,
    "missing-value": _add_value_head,
}
