"""Keep `pickle` working. Python 2 let it use text files, and wrote arrays as strings."""

import ast

from tfmigrate_rl.analysis.arguments import argument
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.sources.origins import MappedText

_Edit = tuple[int, int, str]
_PLACE_OF_FILE = {"load": 0, "dump": 1}


def with_binary_pickles(module: Module) -> MappedText:
    names = {x.asname or x.name for x in module.nodes(ast.alias) if x.name == "pickle"}
    edits: set[_Edit] = set()
    for call in module.nodes(ast.Call):
        match call.func:
            case ast.Attribute(ast.Name(owner), "load" | "dump" as verb) if owner in names:
                if file := argument(call, "file", _PLACE_OF_FILE[verb]):
                    edits.update(_binary_mode(module, _opening(module, file)))
                if verb == "load" and len(call.args) == 1 and not call.keywords:
                    # The one encoding under which NumPy's old arrays come back as they were.
                    edits.add(_after(module, call.args[0], "encoding='latin1'"))
    return module.text.spliced(edits)


def _opening(module: Module, file: ast.expr) -> ast.AST | None:
    """The expression that gave the file, unless something but `pickle` may read or write it."""
    if not isinstance(file, ast.Name):
        return file
    for use in module.uses(module.namespace(file), file.id):
        outer = module.parent(use)
        name = getattr(getattr(outer, "func", outer), "attr", "")
        if name not in (*_PLACE_OF_FILE, "close") and module.bindings(use) == module.bindings(file):
            return None
    for outer in module.ancestors(file):
        for item in outer.items if isinstance(outer, ast.With) else ():
            if getattr(item.optional_vars, "id", None) == file.id:
                return item.context_expr
    return module.value(file)


def _binary_mode(module: Module, opening: ast.AST | None) -> list[_Edit]:
    match opening:
        case ast.Call(ast.Name("open"), [path], []):
            return [_after(module, path, "'rb'")]
        case ast.Call(ast.Name("open"), [_, ast.Constant(str() as mode) as given]):
            if set(mode) <= set("rwa+"):
                end = module.span(given)[1] - 1
                return [(end, end, "b")]
    return []


def _after(module: Module, last: ast.expr, added: str) -> _Edit:
    """Before the closing bracket of the call, since `last` may have brackets of its own."""
    call = module.parent(last) or last
    inner = module.text[: module.span(call)[1] - 1].rstrip()
    if "#" in inner[module.span(last)[1] :]:
        end = module.span(last)[1]
        return end, end, f", {added}"
    return len(inner), len(inner), f" {added}" if inner.endswith(",") else f", {added}"
