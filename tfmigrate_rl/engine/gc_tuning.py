"""Collect syntax trees when memory calls for it, and not after every 700 new objects.

Left to itself, the collector walks millions of live nodes again and again, and frees them all one
by one as the process ends. That takes longer than parsing them.
"""

import atexit
import contextlib
import gc
from collections.abc import Iterator

# In characters of source, each of which takes about 150 bytes once it is parsed and analysed.
_MOST_UNCOLLECTED = 3_000_000
_MOST_NEW_OBJECTS = 3_000_000
_uncollected = 0

atexit.register(gc.freeze)


@contextlib.contextmanager
def rarely_collected() -> Iterator[None]:
    thresholds = gc.get_threshold()
    # Not never: a rule that follows a program many times leaves cycles behind each time.
    gc.set_threshold(_MOST_NEW_OBJECTS, 0, 0)
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This makes every object old without a look at it, so the next collection is short.
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*thresholds)


def make_room(characters: int) -> None:
    """Call it before parsing so much source."""
    global _uncollected
    if _uncollected and _uncollected + characters > _MOST_UNCOLLECTED:
        gc.collect()
        _uncollected = 0
    _uncollected += characters
