"""Lets a command clear up when it is told to end."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def unwinding() -> Iterator[None]:
    """SIGTERM and SIGHUP raise `SystemExit`, with the status that a shell gives for them."""
    own_pid, is_main = os.getpid(), threading.current_thread() is threading.main_thread()
    # Under `nohup`, a hang-up stays ignored.
    taken = [n for n in _ENDINGS if is_main and signal.getsignal(n) is signal.SIG_DFL]

    def end(number: int, _: object) -> None:
        if os.getpid() != own_pid:  # a forked worker, which has nothing to clear up
            os._exit(128 + number)
        # A second signal must not cut the clearing up short.
        for each in taken:
            signal.signal(each, lambda *_: None)
        raise SystemExit(128 + number)

    for number in taken:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
