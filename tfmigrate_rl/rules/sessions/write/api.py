"""Have each use of TF1's API in a lifted program respelled."""

import ast
from collections import Counter

from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.analysis.tf_api import Role, entry, names_of
from tfmigrate_rl.editing.support_placement import added_role
from tfmigrate_rl.editing.syntax import inside, position
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Program
from tfmigrate_rl.rules.sessions.write.methods import MethodRespeller
from tfmigrate_rl.rules.sessions.write.respelling import NameRespeller, changes

_MAY_REPEAT = ast.For | ast.While | ast.IfExp | Comprehension


def respell_api(step: Step, program: Program) -> None:
    for module, node, name in program.references:
        statement = module.statement(node)
        if name in names_of(Role.SWITCH, rewritten=True) and isinstance(statement, ast.Expr):
            step.editor(module).delete(statement)
        elif changes(name) or name == "get_collection":
            how = program.respellings.get(module.parent(node) or node, (module, None))[1]
            NameRespeller(step, program, module).name(node, name, how)
        else:
            continue
        step.fixed(module, node, f"tf.{name} belongs to the session")
    _number_tags(step, program)
    for use, (module, how) in program.respellings.items():
        MethodRespeller(step, program, module).method(use, how)
        if how == "tensor_settings" and _may_be_passed(program, module, use):
            helper = step.support(module, "with_settings")
            step.editor(module).replace(use, f"{helper}({{}})".format)
    for module, initializer in program.resets.initializers:
        MethodRespeller(step, program, module).initializer(initializer)
    for module, variable in program.resets.redrawn:
        _redraw(step, module, variable)
    for (module, group), kept in program.resets.groups.items():
        _ungroup(step, module, group, kept)


def _may_be_passed(program: Program, module: Module, optimizer: ast.AST) -> bool:
    """Whether a function may return the optimizer that this call makes, as through a helper."""
    passed = {x.statement for each in program.calls for x in each.outputs if x.holds_optimizer}
    graph = {built.node for each in program.calls for built in each.place.statements}
    around = graph.intersection(module.ancestors(optimizer))
    return bool(passed & around if around else passed)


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
    """A reset computes the start afresh, if it is random or comes from other variables."""
    assert isinstance(call, ast.Call)
    keywords = {each.arg: each.value for each in call.keywords}
    is_named = added_role(module, call.func) is Role.NAMED_VARIABLE
    start = keywords.get("initializer" if is_named else "initial_value") or (
        None if is_named else call.args[0]
    )
    starts = _only_values(module, start) if isinstance(start, ast.Name) else [start]
    for each in starts or [None]:
        if each is None or not any(isinstance(x, ast.Call | ast.BinOp) for x in ast.walk(each)):
            message = "a reset would have to compute this start again; write it in the call"
            raise Declined(module, call, refusals.SHARED_STATE, message)
        head = f"lambda {', '.join(f'{x}={x}' for x in _set_again(module, each))}".strip()
        step.editor(module).replace(each, f"{head}: {{}}".format)


def _only_values(module: Module, name: ast.Name) -> list[ast.expr | None]:
    """As in `initial = tf.truncated_normal(shape)`, where nothing else reads `initial`."""
    space = module.namespace(name)
    if space is module.globals or [*module.uses(space, name.id)] != [name]:
        return []
    statements = (module.parent(each) for each in module.bindings(name))
    return [
        x.value if isinstance(x, ast.Assign) and not x.targets[1:] else None for x in statements
    ]


def _set_again(module: Module, start: ast.expr) -> list[str]:
    """The variables in it that may mean something else by the time of a reset."""
    own, found = {*ast.walk(start)}, []
    for name in inside(start, ast.Name):
        bindings = [x for x in module.bindings(name) if x not in own]
        outer = (x for each in bindings for x in module.ancestors(each))
        if len(bindings) > 1 or any(isinstance(x, _MAY_REPEAT) for x in outer):
            found.append(name.id)
    return [*dict.fromkeys(found)]
