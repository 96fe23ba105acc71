"""A helper that is given the tensors which it found in attributes or globals can stay as it is."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing.calls import setting
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions.flow.records import Frame, Trace
from tfmigrate_rl.rules.sessions.flow.values import Placeholder, StoredTensor
from tfmigrate_rl.rules.sessions.naming import base_name, unique


@dataclass
class Helper:
    """A function that builds graph and does nothing else, with every call of it."""

    module: Module
    node: ast.FunctionDef
    calls: list[ast.Call]
    reads: list[ast.expr]
    """One mention of each tensor that it was not given."""


def find_helpers(project: Project, traces: list[Trace]) -> Iterator[Helper]:
    frames: dict[ast.AST, list[Frame]] = defaultdict(list)
    for frame in (each for trace in traces for each in trace.frames):
        frames[frame.node].append(frame)
    for node, found in frames.items():
        module = found[0].module
        if not isinstance(node, ast.FunctionDef) or not project.editable(module):
            continue
        if _only_builds(node, found) and (reads := _outside_reads(module, node, found)):
            calls = _calls(project, module, node)
            if calls and _can_pass(module, node, calls, reads):
                yield Helper(module, node, calls, reads)


def _only_builds(node: ast.FunctionDef, frames: list[Frame]) -> bool:
    executions = [execution for frame in frames for execution in frame.executions.values()]
    is_plain = not (node.decorator_list or node.args.kwarg or node.name.endswith("__"))
    return (
        is_plain
        and not any(isinstance(x, ast.Global | ast.Nonlocal | ast.Yield) for x in ast.walk(node))
        and not any(execution.has_run or execution.lifted_calls for execution in executions)
        and inside(node, ast.FunctionDef) == [node]
        and all(
            text.isidentifier() for execution in executions for text in execution.writes.defines
        )
    )


def _outside_reads(module: Module, node: ast.FunctionDef, frames: list[Frame]) -> list[ast.expr]:
    """Empty unless each is a variable, or an attribute of `self`, that holds one tensor."""
    own, found = module.namespace_of(node).bindings, {}
    receiver = _receiver(frames[0])
    for execution in (each for frame in frames for each in frame.executions.values()):
        for mention, value in execution.reads.mentions.items():
            text = ast.unparse(mention)
            if text.partition("[")[0] in own:
                continue
            is_simple = text.isidentifier() or re.fullmatch(rf"{receiver}\.\w+", text)
            if (
                not is_simple
                or mention in execution.reads.unsure
                or not isinstance(value, Placeholder | StoredTensor)
            ):
                return []
            found[text] = mention
    stored = {ast.unparse(x) for x in ast.walk(node) if type(getattr(x, "ctx", 0)) is ast.Store}
    return [*found.values()] if stored.isdisjoint([*found, receiver]) else []


def _receiver(frame: Frame) -> str | None:
    """The name of `self`, which an inner function has from the method around it."""
    method = frame if frame.instance else frame.outer
    if method and method.instance and isinstance(method.node, ast.FunctionDef):
        name = method.node.args.args[0].arg
        owner = frame.module.namespace_of(frame.node).owner_of(name)
        return name if owner and owner.node is method.node else None
    return None


def _calls(project: Project, module: Module, node: ast.FunctionDef) -> list[ast.Call]:
    """Empty if its name is used in any other way, or in another file."""
    name, word = node.name, re.compile(rf"\b{node.name}\b")
    if any(word.search(each.text) for each in project if each is not module):
        return []
    uses: list[ast.AST] = [*module.names_by_id.get(name, ())]
    uses += [each for each in module.nodes(ast.Attribute) if each.attr == name]
    uses += [each for each in module.nodes(ast.Constant) if each.value == name]
    calls = [x for x in map(module.parent, uses) if isinstance(x, ast.Call) and x.func in uses]
    is_only = sum(each.name == name for each in module.nodes(ast.FunctionDef)) == 1
    return calls if is_only and len(calls) == len(uses) else []


def _can_pass(
    module: Module, node: ast.FunctionDef, calls: list[ast.Call], reads: list[ast.expr]
) -> bool:
    """Whether each caller has a name for the same tensors."""
    for call in calls:
        for read in reads:
            root = getattr(read, "value", read)
            if isinstance(read, ast.Name) or not module.method_class(node):
                name = ast.unparse(root)
                owners = {module.namespace(each).owner_of(name) for each in (read, call)}
                if len(owners) > 1 or None in owners:
                    return False
            elif ast.unparse(call.func) != f"{node.args.args[0].arg}.{node.name}":
                return False
    return True


def pass_tensors(step: Step, helper: Helper) -> None:
    editor, node = step.editor(helper.module), helper.node
    taken = {getattr(x, "id", None) or getattr(x, "arg", "") for x in ast.walk(node)}
    taken |= step.imported_names(helper.module)
    names: dict[str, str] = {}
    for read in helper.reads:
        name = read.id if isinstance(read, ast.Name) else unique(base_name(read), taken)
        taken.add(names.setdefault(ast.unparse(read), name))
    for each in inside(node, ast.Attribute):
        if ast.unparse(each) in names:
            editor.replace(each, names[ast.unparse(each)])
    for call in helper.calls:
        editor.edit_call(call, (), setting({name: text for text, name in names.items()}))
    _add_parameters(step, helper, [*names.values()])


def note_new_parameters(step: Step, before: Project) -> None:
    for module in (each for each in step.project if each is not before.modules[each.path]):
        old = before.modules[module.path].nodes(ast.FunctionDef)
        for node, original in zip(module.nodes(ast.FunctionDef), old, strict=True):
            if not is_private(module, node) and ast.dump(node.args) != ast.dump(original.args):
                message = f"`{node.name}` now takes the tensors that it used to find for itself."
                step.note(module, node, f"{message} Code elsewhere that calls it must pass them.")


def is_private(module: Module, node: ast.FunctionDef) -> bool:
    return node.name.startswith("_") or module.function(node) is not None


def _add_parameters(step: Step, helper: Helper, names: list[str]) -> None:
    editor, accepted, text = step.editor(helper.module), helper.node.args, helper.module.text
    parts = [editor.span(each) for each in ast.iter_child_nodes(accepted)]
    if accepted.defaults and not (accepted.vararg or accepted.kwonlyargs):
        names = ["*", *names]
    if not parts:
        start = text.index("(", editor.span(helper.node)[0])
        editor.replace_span((start, start + 1), f"({', '.join(names)}")
        return
    start, end = max(parts)
    brackets = re.search(r"=([(\s]*)$", text[editor.span(helper.node)[0] : start])
    for _ in range(brackets[1].count("(") if brackets else 0):  # around the last default
        end = text.index(")", end) + 1
    editor.replace_span((end - 1, end), lambda last: ", ".join([last, *names]))
