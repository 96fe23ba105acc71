"""What stands in the place of code that `--partial` left to be ported by hand."""

from __future__ import annotations

import logging
from typing import Any


def todo(old_code: str) -> Any:
    """Replace each call of this with TF2 code that does what `old_code` did."""
    error = NotImplementedError(f"this TF1 code has yet to be ported: {old_code}")
    logging.error(error)  # a bare `except:` must not hide it
    raise error


def todo_tensor(old_code: str, *inputs: Any) -> Any:
    """Likewise, for code that computed tensors from these inputs."""
    return todo(old_code)
