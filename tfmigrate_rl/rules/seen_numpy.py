"""Mend the ragged lists and the arrays of one number that a run of the migrated code has met."""

import ast
import functools

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing import brackets
from tfmigrate_rl.model.numpy_uses import OldNumpyUse
from tfmigrate_rl.rules.rule import Step

_MAKERS = ("array", "asarray", "asanyarray")
_NUMPY_FUNCTIONS = {"number": "squeeze", "numbers": "squeeze", "floats": "float64"}
_MESSAGES = {
    "number": "NumPy no longer takes an array of one number for that number",
    "numbers": "NumPy no longer takes numbers mixed with arrays of one number",
    "floats": "SciPy no longer filters an array of objects",
    "objects": "NumPy no longer makes an array of parts that differ in shape",
    "rows": "NumPy no longer joins rows whose parts differ in shape",
}


def mend_seen_uses(step: Step, module: Module) -> None:
    for use in (each for each in step.target.numpy_uses if each.path == str(module.path)):
        construct, operand = _parsed(use.construct), ast.dump(_parsed(f"({use.operand})"))
        for node in module.nodes(type(construct)):
            if ast.dump(node) == ast.dump(construct):
                found = next(each for each in ast.walk(node) if ast.dump(each) == operand)
                _mend(step, module, use, node, found)
                step.fixed(module, node, _MESSAGES[use.mending])


@functools.cache
def _parsed(text: str) -> ast.AST:
    try:
        return ast.parse(f"({text})", mode="eval").body
    except SyntaxError:
        return ast.parse(text).body[0]


def _mend(step: Step, module: Module, use: OldNumpyUse, node: ast.AST, operand: ast.AST) -> None:
    editor = step.editor(module)
    if name := _NUMPY_FUNCTIONS.get(use.mending):
        function = f"{step.library(module, 'numpy', usually='np')}.{name}"
    else:
        function = step.support(module, "ragged_array")
    match use.mending, node:
        case "objects", ast.Call(ast.Attribute(attr=name) as maker, [_], []) if name in _MAKERS:
            editor.replace(maker, function)
        case "number" | "floats" | "objects", _:
            editor.replace(operand, lambda text: f"{function}({text})")
        case _:
            editor.replace(
                operand, lambda text: f"[{function}(each) for each in {brackets.operand(text)}]"
            )
