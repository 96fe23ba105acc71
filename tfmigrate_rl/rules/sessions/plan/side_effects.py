"""Find the project's functions that do more than make the session which they return."""

import ast
from collections import defaultdict
from collections.abc import Container, Mapping

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.sessions.flow.records import Trace

_READ_ONLY = (
    *("int", "float", "str", "bool", "len", "min", "max", "dict", "isinstance", "hasattr"),
    *("getattr", "getenv", "get", "cpu_count", "format", "split"),
)
_OF_A_SESSION = ("__enter__", "as_default", "close")


def calls_with_effects(traces: list[Trace], removed: Mapping[ast.expr, Module]) -> set[ast.Call]:
    """Those in removed expressions that still have to be made."""
    effects = _Effects(traces, removed)
    return {call for node in removed for call in inside(node, ast.Call) if effects.of_call(call)}


class _Effects:
    def __init__(self, traces: list[Trace], removed: Container[ast.expr]) -> None:
        self._removed = removed
        self._callees: dict[ast.AST, set[ast.AST]] = defaultdict(set)
        for trace in traces:
            for call, function in trace.calls:
                self._callees[call].add(function)
        self._known: dict[ast.AST, bool] = {}

    def of_call(self, call: ast.Call) -> bool:
        """False for a call of code that is not the project's."""
        return any(map(self._of_function, self._callees.get(call, ())))

    def _of_function(self, function: ast.AST) -> bool:
        if function not in self._known:
            self._known[function] = False  # for a call of itself
            shared = {
                name
                for each in ast.walk(function)
                if isinstance(each, ast.Global | ast.Nonlocal)
                for name in each.names
            }
            self._known[function] = any(self._is_effect(x, shared) for x in ast.walk(function))
        return self._known[function]

    def _is_effect(self, node: ast.AST, shared: set[str]) -> bool:
        match node:
            case ast.Call() if node in self._callees:
                return self.of_call(node)
            case ast.Call() if node in self._removed:
                return False
            case ast.Call(ast.Attribute(owner, name)) if owner in self._removed:
                return name not in _OF_A_SESSION
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                return name not in _READ_ONLY
            case ast.Assign(targets, value) if value not in self._removed:
                return any(self._outlives_call(each, shared) for each in targets)
            case ast.AugAssign(target) | ast.AnnAssign(target):
                return self._outlives_call(target, shared)
        return isinstance(node, ast.Call | ast.Delete | ast.Import | ast.ImportFrom)

    def _outlives_call(self, target: ast.expr, shared: set[str]) -> bool:
        match target:
            case ast.Name(name):
                return name in shared
            case ast.Tuple(items) | ast.List(items):
                return any(self._outlives_call(each, shared) for each in items)
        return not any(each in self._removed for each in inside(target, ast.expr))
