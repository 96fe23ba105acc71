"""Work that one statement prepares and a later one collects, perhaps in another function."""

from __future__ import annotations

from typing import Any

# (scope, moving average, amount to subtract) for each batch norm update that has not run yet.
# A summary waits here too, as ("name collection", None, summary). So does a term of a loss.
pending_updates: list[tuple[str, Any, Any]] = []
seeded_functions: list[str] = []
