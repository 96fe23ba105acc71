"""Have each use of TF1's API in a lifted program respelled."""

import ast
import functools
from collections import Counter

from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.analysis.tf_api import Role, entry, names_of
from tfmigrate_rl.editing.support_placement import added_role
from tfmigrate_rl.editing.syntax import inside, position
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Program
from tfmigrate_rl.rules.sessions.write.respelling import Respeller, changes

_MAY_REPEAT = ast.For | ast.While | ast.IfExp | Comprehension


def respell_api(step: Step, program: Program) -> None:
    speller = functools.partial(Respeller, step, program)
    for module, node, name in program.references:
        statement = module.statement(node)
        if name in names_of(Role.SWITCH, rewritten=True) and isinstance(statement, ast.Expr):
            step.editor(module).delete(statement)
        elif changes(name) or name == "get_collection":
            how = program.respellings.get(module.parent(node) or node, (module, None))[1]
            speller(module).name(node, name, how)
        else:
            continue
        step.fixed(module, node, f"tf.{name} belongs to the session")
    _number_tags(step, program)
    passed = {ref.statement for function in program.calls for ref in function.outputs}
    for use, (module, how) in program.respellings.items():
        speller(module).method(use, how)
        statement = module.statement(use)
        is_passed = statement in passed and getattr(statement, "value", None) is use
        if how == "tensor_settings" and is_passed:
            helper = step.support(module, "with_settings")
            step.editor(module).replace(use, f"{helper}({{}})".format)
    for module, initializer in program.resets.initializers:
        speller(module).initializer(initializer)
    for module, variable in program.resets.redrawn:
        _redraw(step, module, variable)
    for (module, group), kept in program.resets.groups.items():
        _ungroup(step, module, group, kept)


def _number_tags(step: Step, program: Program) -> None:
    """A graph numbered a repeated name, and the two may now be in different functions."""
    counts = Counter[tuple[ast.AST, str]]()
    for module, node, name in sorted(program.references, key=lambda each: position(each[1])):
        if entry(name).role is not Role.SUMMARY:
            continue
        match module.parent(node):
            case ast.Call(args=[ast.Constant(str(tag)) as first, *_]):
                if not any(isinstance(x, _MAY_REPEAT) for x in module.ancestors(node)):
                    key = module.block(module.statement(node))[0], tag
                    if counts[key]:
                        editor = step.editor(module)
                        editor.replace(first, editor.string(f"{tag}_{counts[key]}"))
                    counts[key] += 1


def _ungroup(step: Step, module: Module, group: ast.AST, kept: ast.expr) -> None:
    editor = step.editor(module)
    editor.replace(group, lambda _: editor.text(kept))


def _redraw(step: Step, module: Module, call: ast.AST) -> None:
    """A reset draws a random start afresh."""
    assert isinstance(call, ast.Call)
    keywords = {each.arg: each.value for each in call.keywords}
    is_named = added_role(module, call.func) is Role.NAMED_VARIABLE
    start = keywords.get("initializer" if is_named else "initial_value") or (
        None if is_named else call.args[0]
    )
    if start is None or not inside(start, ast.Call):
        message = "a reset would have to draw this start again; write it in the call"
        raise Declined(module, call, refusals.SHARED_STATE, message)
    step.editor(module).replace(start, lambda text: f"lambda: {text}")
