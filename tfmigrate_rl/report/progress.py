"""Progress as plain lines, for a log or a pipe."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfmigrate_rl.report.patch import relative
from tfmigrate_rl.report.screen import Screen

QUIET_SECONDS = 30.0
_MOST_NAMED = 3


class ProgressLines:
    """At most two lines for each change, and one more for each silence."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._lock = threading.RLock()
        self._started = self._last_said = time.monotonic()
        self._running: list[str] = []
        self._judged = 0
        self._models = ""

    def examining(self, files: Sequence[Path]) -> None:
        with self._lock:
            self._running.append(_named(files))
            self._say(f"running {_named(files)}")

    def judged(self, files: Sequence[Path], verdict: str, total: int) -> None:
        with self._lock:
            with contextlib.suppress(ValueError):
                self._running.remove(_named(files))
            self._judged += 1
            self._say(f"{self._judged}/{total} {verdict} {_named(files)}")

    def another_round(self, text: str) -> None:
        with self._lock:
            self._judged = 0
            self._say(text)

    def count(self, done: int, total: int, _: str) -> None:
        self._models = f" ({done} of {total} models done)"

    @contextlib.contextmanager
    def verifying(self) -> Iterator[None]:
        done = threading.Event()

        def break_silences() -> None:
            while not done.wait(self._last_said + QUIET_SECONDS - time.monotonic()):
                with self._lock:
                    if time.monotonic() - self._last_said >= QUIET_SECONDS:
                        doing = f"running {'; '.join(self._running)}{self._models}"
                        self._say(f"still {doing if self._running else 'verifying'}")

        self._last_said = time.monotonic()
        thread = threading.Thread(target=break_silences, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    @contextlib.contextmanager
    def waiting(self, label: str) -> Iterator[None]:
        """By a timer's signal, since work that finds another thread alive does not fork."""
        is_main = threading.current_thread() is threading.main_thread()
        if not (is_main and hasattr(signal, "setitimer")) or signal.getsignal(signal.SIGALRM):
            yield
            return
        signal.signal(signal.SIGALRM, lambda *_: self._say(f"still {label}"))
        signal.setitimer(signal.ITIMER_REAL, QUIET_SECONDS, QUIET_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)

    def _say(self, text: str) -> None:
        self._last_said = time.monotonic()
        minutes, seconds = divmod(int(self._last_said - self._started), 60)
        self._screen.say(f"[{minutes}:{seconds:02}] {text}")
        self._screen.stream.flush()


def _named(files: Sequence[Path]) -> str:
    more = f" and {len(files) - _MOST_NAMED} more" if len(files) > _MOST_NAMED else ""
    return ", ".join(map(relative, files[:_MOST_NAMED])) + more
