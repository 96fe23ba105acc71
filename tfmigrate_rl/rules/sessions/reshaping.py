"""Runs that no one call can stand for, and the statements that take their place."""

import ast
import re
from collections.abc import Callable
from functools import partial

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.calls import dropping
from tfmigrate_rl.editing.syntax import inside, is_whole_value, position
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions.flow.needs import Edits
from tfmigrate_rl.rules.sessions.syntax import is_inert

# Feeding a resource variable did not change its reads, and another thread would see a lent value.
_IN_DOUBT = re.compile(r"keras|use_resource|resource_variable|compat\b|Thread")


def reshape_runs(step: Step, edits: Edits, is_wanted: Callable[[Module, ast.AST], bool]) -> bool:
    """Whether any was. Those inside of a larger statement get one of their own first."""
    changes: dict[ast.Call, tuple[Module, Callable[[], None]]] = {}
    for run, (module, keys) in edits.overrides.items():
        if _can_override(step.original) and _keeps_order(module, keys):
            changes[run] = module, partial(_override, step, module, run, keys)
    for run, (module, choice) in edits.choices.items():
        if _comes_first(module, choice):
            changes[run] = module, partial(_split_choice, step, module, choice)
    unfolded: set[ast.stmt] = set()
    for run, (module, change) in changes.items():
        statement = module.statement(run)
        if not is_wanted(module, run) or statement in unfolded:
            continue
        if is_whole_value(module, run) and step.editor(module).is_alone(statement):
            change()
        elif _unfold(step, module, statement):
            unfolded.add(statement)
        elif _comes_first(module, run):
            edits.hoists[run] = module
    return bool(step.texts())


def _comes_first(module: Module, node: ast.expr) -> bool:
    """Whether its statement calls nothing that matters before it."""
    outer = {*module.ancestors(node)}
    calls = inside(module.statement(node), ast.Call)
    return all(x in outer or position(x) >= position(node) or is_inert(x) for x in calls)


def _unfold(step: Step, module: Module, statement: ast.stmt) -> bool:
    """Put the only statement of `if c: ...` on a line of its own. Whether it was one."""
    editor, outer = step.editor(module), module.parent(statement)
    start = editor.span(statement)[0]
    head = module.text[:start].rstrip(" \t")
    if outer is None or module.block(statement) != [statement] or not head.endswith(":"):
        return False
    editor.replace_span((len(head) - 1, start), f":\n{editor.margin(outer)}{editor.unit}")
    return True


def _keeps_order(module: Module, keys: list[ast.expr]) -> bool:
    """Whether the values of these keys can be computed before the other feeds."""
    feeds = module.parent(keys[0])
    assert isinstance(feeds, ast.Dict)
    acting = [k in keys for k, x in zip(feeds.keys, feeds.values, strict=True) if not is_inert(x)]
    return acting == sorted(acting, reverse=True)


def _can_override(original: Project) -> bool:
    return not any(_IN_DOUBT.search(module.text) for module in original)


def _override(step: Step, module: Module, run: ast.Call, keys: list[ast.expr]) -> None:
    """A fed variable has another value for one run, which goes into a block that lends it."""
    editor, statement = step.editor(module), module.statement(run)
    feeds = module.parent(keys[0])
    assert isinstance(feeds, ast.Dict)
    pairs = [*zip(feeds.keys, feeds.values, strict=True)]
    helper = step.support(module, "overridden")
    items = [f"{helper}({editor.text(k)}, {editor.text(v)})" for k, v in pairs if k and k in keys]
    rest = [
        f"{editor.text(key)}: {editor.text(value)}" if key else f"**{editor.operand(value)}"
        for key, value in pairs
        if key not in keys
    ]
    if rest:
        editor.replace(feeds, f"{{{', '.join(rest)}}}")
    else:
        names = ["feed_dict" if each is feeds else f"#{i}" for i, each in enumerate(run.args)]
        editor.edit_call(run, names, dropping("feed_dict"))
    margin = editor.margin(statement)
    head = f"with {', '.join(items)}:"
    if len(margin + head) > layout.WIDTH:
        head = head.replace(f", {helper}(", f", \\\n{margin}{editor.unit * 2}{helper}(")
    editor.replace(statement, lambda text: f"{head}\n{margin}{layout.indent(text, editor.unit)}")


def _split_choice(step: Step, module: Module, choice: ast.IfExp) -> None:
    """`run([a, b if c else d])` becomes a run on each side of an `if`."""
    editor, statement = step.editor(module), module.statement(choice)
    (start, end), (first, last) = editor.span(statement), editor.span(choice)
    margin, test = editor.margin(statement), editor.original(choice.test)

    def side(node: ast.expr) -> str:
        text = f"{module.text[start:first]}{editor.operand(node)}{module.text[last:end]}"
        return margin + layout.indent(text, editor.unit)

    head = f"if ({test}):" if "\n" in test else f"if {test}:"
    editor.replace(statement, f"{head}\n{side(choice.body)}\n{margin}else:\n{side(choice.orelse)}")
