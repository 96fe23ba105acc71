"""A getter for a shared layer whose arguments are known only when it is first needed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


def built_once(build: Callable[..., Any]) -> Any:
    """Return what the first call built, whatever the later calls pass."""
    built: list[Any] = []

    @functools.wraps(build)
    def get(*args: Any, **kwargs: Any) -> Any:
        if not built:
            built.append(build(*args, **kwargs))
        return built[0]

    vars(get)["cache_clear"] = built.clear
    return get
