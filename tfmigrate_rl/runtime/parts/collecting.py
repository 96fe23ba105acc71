"""Terms of a sum that are made in one place and added up in another."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.pending import pending_updates


def collect(key: str, term: Any) -> Any:
    """Leave `term` for `collected`, and return it."""
    pending_updates.append((f"term {key}", None, tf.convert_to_tensor(term)))
    return term


def collected(key: str) -> list[Any]:
    """What this traced function, and the functions that it has called, have collected."""
    # A term that came in through several calls has the very same label each time.
    terms = {id(label): term for label, _, term in pending_updates if label == f"term {key}"}
    return list(terms.values())
