"""The command-line flags that a project declares."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable
from typing import Any

from tfmigrate_rl.probe.steering.sites import literal
from tfmigrate_rl.verify.reading.code import Code, last_name


def flag_defaults(code: Code) -> dict[str, Any]:
    """Those of `tf.flags` that are written out, for code that is called without its script."""
    calls = flag_calls(code, code.files).items()
    given = {name: x.args[1] for name, x in calls if "DEFINE_" in last_name(x.func) and x.args[1:]}
    values = {name: literal(node) for name, node in given.items()}
    return {name: x for name, x in values.items() if isinstance(x, str | int | float)}


def flag_calls(code: Code, paths: Iterable[str]) -> dict[str, ast.Call]:
    return {k: x for path in sorted(paths) for k, x in _declared(code.tree(path)).items()}


@functools.lru_cache(maxsize=4096)
def _declared(tree: ast.Module) -> dict[str, ast.Call]:
    calls = (each for each in ast.walk(tree) if isinstance(each, ast.Call))
    found = {}
    for call in (x for x in calls if last_name(x.func).startswith(("add_argument", "DEFINE_"))):
        named = [x.value for x in call.keywords if x.arg == "dest"] or call.args[:2]
        texts = [str(x.value) for x in named if isinstance(x, ast.Constant)]
        for name in ([each for each in texts if each.startswith("--")] or texts)[:1]:
            found[name.lstrip("-").replace("-", "_")] = call
    return found
