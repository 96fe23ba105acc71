"""The arguments that the project itself passes to a function, class or method."""

from __future__ import annotations

import ast
import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from tfmigrate_rl.verify.code import Code, Definition, top_level

Arguments = dict[str, dict[str, Any]]
MAX_SITES = 3


class CallSites:
    def __init__(self, code: Code) -> None:
        self._code = code

    def of(self, path: str, definition: Definition) -> dict[str, list[Arguments]]:
        """The constant arguments of each call, by method. The empty name is the model itself."""
        functions = {"": definition} if isinstance(definition, ast.FunctionDef) else {}
        for node in definition.body if isinstance(definition, ast.ClassDef) else ():
            if isinstance(node, ast.FunctionDef):
                functions["" if node.name == "__init__" else node.name] = node
        sites: dict[str, list[Arguments]] = defaultdict(list)
        for caller in self._callers(path):
            tree = self._code.tree(caller)
            constants = _constants(tree)
            for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
                called = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
                member = "" if called == definition.name else called or "?"
                if member in functions:
                    found = _bind(call, functions[member], definition, constants)
                    sites[member] += [found] if found and found not in sites[member] else []
        return {m: sorted(found, key=len, reverse=True)[:MAX_SITES] for m, found in sites.items()}

    def are_scoped(self, path: str, name: str) -> bool:
        """Whether the project builds several of these, and tells them apart by its own scopes."""
        nodes = [node for each in self._callers(path) for node in ast.walk(self._code.tree(each))]
        blocks = (x for x in nodes if isinstance(x, ast.With))
        scopes = (x for x in blocks if "variable_scope(" in ast.unparse(x.items[0]))
        inside = {node for block in scopes for node in ast.walk(block)}
        calls = (x for x in nodes if isinstance(x, ast.Call))
        builds = [x for x in calls if ast.unparse(x.func).rpartition(".")[2] == name]
        return len(builds) > 1 and inside.issuperset(builds)

    def _callers(self, path: str) -> list[str]:
        return [p for p in self._code.files if p == path or path in self._code.imports(p)]


def _constants(tree: ast.Module) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for node in top_level(tree):
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            pairs: Iterable[tuple[ast.expr, ast.expr]] = [(target, value)]
            if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
                pairs = zip(target.elts, value.elts, strict=False)
            for name, expression in pairs:
                if isinstance(name, ast.Name) and (spec := _literal(expression, found)):
                    found[name.id] = spec
    return found


def _bind(
    call: ast.Call, function: ast.FunctionDef, owner: Definition, constants: dict[str, Any]
) -> Arguments:
    names = [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]
    if function is not owner and names[:1] in (["self"], ["cls"]):
        names = names[1:]
    given = [] if any(isinstance(a, ast.Starred) for a in call.args) else call.args
    pairs = [*zip(names, given, strict=False), *((k.arg, k.value) for k in call.keywords)]
    specs = {name: _literal(value, constants) for name, value in pairs if name and name != "reuse"}
    return {name: spec for name, spec in specs.items() if spec}


def _literal(node: ast.expr, constants: dict[str, Any]) -> dict[str, Any] | None:
    if isinstance(node, ast.Name):
        return constants.get(node.id) if node.id.isupper() else None
    try:
        value = ast.literal_eval(node)
        is_plain = json.loads(json.dumps(value)) == value
    except (ValueError, TypeError, SyntaxError):
        return None
    return {"value": value} if is_plain else {"python": repr(value)}


def literals(trees: Iterable[ast.AST]) -> tuple[list[int], list[str]]:
    """The small whole numbers and short words in some code, which may be sizes and names."""
    values = [n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant)]
    numbers = [value for value in values if type(value) is int and 1 < value <= 1024]
    texts = [value for value in values if isinstance(value, str) and value.isidentifier()]
    return list(dict.fromkeys(numbers))[:12], list(dict.fromkeys(texts))[:30]
