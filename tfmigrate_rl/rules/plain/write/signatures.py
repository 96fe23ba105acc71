"""Change the head of a function that stays: sessions and tensors go, and objects may come."""

import ast
from collections.abc import Iterable

from tfmigrate_rl.analysis.arguments import defaults, positional
from tfmigrate_rl.editing import layout
from tfmigrate_rl.rules.plain.graph import Session
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.pages import Page


def change_signature(page: Page, node: ast.FunctionDef) -> None:
    extra, gone = _extra_inputs(page, node), _gone_parameters(page, node)
    borrowed, supplied = page.writer.known.borrowed[node], _supplied(page, node)
    if not (gone or borrowed or extra or supplied):
        return
    usual = defaults(node.args)
    replaced = {old: name + "=None" * (old in usual) for name, old in supplied.items() if old}
    kept = (each for each in _all_parameters(node.args) if each not in gone)
    names = [replaced.get(x) or borrowed.get(x, x) + after_name(page, node, x) for x in kept]
    added = [
        *extra,
        *(name + _default(page, node, name) for name, old in supplied.items() if not old),
    ]
    rest = [names.pop()] if node.args.kwarg else []
    names += added
    for at, name in enumerate(names):
        if name.startswith("*"):
            break
        if "=" not in name and name != "/" and any("=" in each for each in names[:at]):
            names.insert(at, "*")
            break
    set_head(page, node, node.name, [*names, *rest])


def _supplied(page: Page, node: ast.FunctionDef) -> dict[str, str]:
    writer = page.writer
    found = writer.supplied_parameters(node)
    if found and writer.keeps_signature(node):
        message = "a function needs another parameter, and its callers are not all in sight"
        raise page.refuse(node, message)
    return found


def _default(page: Page, node: ast.FunctionDef, name: str) -> str:
    """A new parameter is optional if some calls do without it."""
    supplied = page.writer.known.supplied
    return "" if all(name in supplied[x] for x in page.writer.calls_of(node)) else "=None"


def _extra_inputs(page: Page, node: ast.FunctionDef) -> tuple[str, ...]:
    calls = (each for each in page.writer.calls_of(node) if each.kind is Kind.PURE)
    found = {tuple(page.writer.extra_inputs(each).values()) for each in calls}
    if len(found) > 1:
        message = "a function uses different tensors from around it in different calls"
        raise page.refuse(node, message)
    return next(iter(found), ())


def _gone_parameters(page: Page, node: ast.FunctionDef) -> set[str]:
    writer = page.writer
    gone = writer.gone_parameters(node) - writer.known.borrowed[node].keys()
    if not gone or not writer.keeps_signature(node):
        return gone
    given = (call.arguments[name] for call in writer.calls_of(node) for name in gone)
    if not all(isinstance(each, Session) for each in given):
        raise page.refuse(node, "a function takes tensors from callers that are not all in sight")
    return set()


def _all_parameters(accepted: ast.arguments) -> list[str]:
    found = [each.arg for each in positional(accepted)]
    if accepted.posonlyargs:
        found.insert(len(accepted.posonlyargs), "/")
    if accepted.vararg:
        found.append(f"*{accepted.vararg.arg}")
    elif accepted.kwonlyargs:
        found.append("*")
    found += [each.arg for each in accepted.kwonlyargs]
    if accepted.kwarg:
        found.append(f"**{accepted.kwarg.arg}")
    return found


def after_name(page: Page, node: ast.FunctionDef, name: str) -> str:
    """A parameter's annotation and default."""
    accepted = (*positional(node.args), *node.args.kwonlyargs)
    annotation = next((each.annotation for each in accepted if each.arg == name), None)
    annotated = f": {page.source(annotation)}" if annotation else ""
    if usual := defaults(node.args).get(name):
        return annotated + (" = " if annotation else "=") + page.source(usual)
    return annotated


def set_head(
    page: Page, node: ast.FunctionDef, name: str, parameters: list[str], opening: Iterable[str] = ()
) -> None:
    """`opening` has the lines that its body starts with."""
    editor = page.editor(node)
    returns = f" -> {page.source(node.returns)}" if node.returns and name == node.name else ""
    head = text.one_line(f"def {name}({', '.join(parameters)}){returns}:")
    inner = editor.margin(node.body[0]).removeprefix(editor.margin(node)) or editor.unit
    lines = page.laid_out([head, *(inner + each for each in opening)], page.level_of(node))
    editor.replace_span(_head_span(page, node), layout.indent(lines, editor.margin(node)).strip())


def _head_span(page: Page, node: ast.FunctionDef) -> tuple[int, int]:
    module = page.module
    start, body = module.span(node)[0], module.span(node.body[0])[0]
    parts = (x for x in (*ast.walk(node.args), node.returns) if isinstance(x, ast.expr | ast.arg))
    last = max((module.span(each)[1] for each in parts), default=start)
    return start, last + len(text.up_to_colon(module.text[last:body]))
