"""Work that one statement prepares and a later one collects, perhaps in another function."""

from __future__ import annotations

from typing import Any

# (scope, moving average, amount to subtract) for each batch norm update that has not run yet.
pending_updates: list[tuple[str, Any, Any]] = []
