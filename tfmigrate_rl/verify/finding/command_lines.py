"""The defaults of a program's command line, from argparse or from TensorFlow's flags."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfmigrate_rl.verify.reading.code import dotted
from tfmigrate_rl.verify.reading.scopes import Place, Scopes

FLAG_KINDS = ("string", "integer", "float", "bool", "boolean", "enum", "list")
_SWITCHES = {"store_true": False, "store_false": True}


def parsed(scopes: Scopes, path: str) -> Iterator[tuple[str, Place | None]]:
    """Each option of a file's parser, with its default. None where the user must give it."""
    for call, place in _calls(scopes, "add_argument"):
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        flags = [flag for flag in map(_text, call.args) if flag]
        if place.path != path or not flags:
            continue
        flag = next((flag for flag in flags if flag.startswith("--")), flags[0])
        name = _text(given.get("dest")) or flag.lstrip("-").replace("-", "_")
        default = given.get("default") or ast.Constant(_SWITCHES.get(_text(given.get("action"))))
        if _text(default) and dotted(given.get("type", default)) in ("int", "float"):
            default = (
                ast.parse(_text(default), mode="eval").body if _is_number(default) else default
            )
        is_required = "default" not in given and ("required" in given or flag[0] != "-")
        yield name, None if is_required else Place(path, default)


def flags(scopes: Scopes, path: str) -> Iterator[tuple[str, Place | None]]:
    """Flags are global, but the scripts of one project often define the same one."""
    near = scopes.code.closure([path])
    found = [pair for kind in FLAG_KINDS for pair in _calls(scopes, f"DEFINE_{kind}")]
    for call, place in sorted(found, key=lambda pair: pair[1].path in near):
        given = [*call.args, *(k.value for k in call.keywords if k.arg in ("name", "default"))]
        if len(given) > 1 and _text(given[0]):
            yield _text(given[0]), Place(place.path, given[1])


def _calls(scopes: Scopes, name: str) -> list[tuple[ast.Call, Place]]:
    return [(call, p) for p in scopes.mentions(name) if (call := scopes.call_of(p.node))]


def _text(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _is_number(node: ast.AST) -> bool:
    try:
        return isinstance(ast.literal_eval(_text(node)), int | float)
    except (ValueError, SyntaxError):
        return False
