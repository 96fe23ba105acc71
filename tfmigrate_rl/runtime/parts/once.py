"""A getter for a shared layer whose arguments are known only when it is first needed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


def built_once(build: Callable[..., Any]) -> Any:
    """Return what the first call built. Later calls may differ only in how it would start."""
    built: list[Any] = []

    @functools.wraps(build)
    def get(**arguments: Any) -> Any:
        if not built:
            built.extend([build(**arguments), arguments])
        for name, value in arguments.items():
            binding = not name.endswith(("izer", "trainable", "shape", "dtype"))
            if binding and value is not built[1][name] and value != built[1][name]:
                raise ValueError(f"{build.__name__} has {name}={built[1][name]}, not {value}")
        return built[0]

    vars(get)["cache_clear"] = built.clear
    return get
