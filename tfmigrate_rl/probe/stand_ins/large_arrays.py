"""A replay buffer that is larger than this machine takes memory only where it is written to."""

import mmap
from typing import Any

import numpy as np

from ..context import wrap

# Linux's `MAP_NORESERVE`, which Python names only from 3.13 on.
_UNRESERVED = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | 0x4000


def install() -> None:
    for name in ("zeros", "empty"):
        wrap(np, name, _allocate)


def _allocate(make: Any, shape: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    try:
        return make(shape, dtype, *args, **kwargs)
    except MemoryError:
        kind = np.dtype(dtype)
        if kind.hasobject:
            raise
        pages = mmap.mmap(-1, int(np.prod(shape, dtype=np.int64)) * kind.itemsize, _UNRESERVED)
        return np.frombuffer(pages, kind).reshape(shape)
