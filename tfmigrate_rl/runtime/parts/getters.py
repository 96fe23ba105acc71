"""Scopes in which a function decides which variable a name stands for."""

from __future__ import annotations

import copy
from typing import Any

from tfmigrate_rl.runtime.parts.table import current_scope


def redirected(choose: Any) -> Any:
    """A view of the table that gives `choose(getter, path)`, such as a variable's average."""
    if choose is None:
        return None
    table = current_scope().table

    def get(path: str, *args: Any, **options: Any) -> Any:
        return choose(lambda name, *_, **__: table.get(name, *args, **options), path)

    view: Any = copy.copy(table)
    view.layers, view.get = {}, get
    return view
