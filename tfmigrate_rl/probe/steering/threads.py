"""Runs the project's threads one at a time, in the order in which they were started.

A thread gives way where the pilot says, and wherever it would wait for another.
"""

import _thread
import signal
import threading
import time
from typing import Any, Callable, List, Optional, Set

from ..context import Stop, is_called_by_project, wrap

# These wait on behalf of their caller.
GO_BETWEENS = ("threading.py", "queue.py", "coordinator.py")
# How many rounds may pass with every thread waiting, before one that waits for ever is ended.
IDLE_ROUNDS, IDLE_SECONDS = 200, 0.001

_allocate_lock, _sleep = threading.Lock, time.sleep


class Threads:
    def __init__(self) -> None:
        self.errors: List[BaseException] = []
        self.ordered: List[Any] = [threading.current_thread()]
        self._live = list(self.ordered)
        self._batons = {self._live[0]: _taken_lock()}
        self._ended: Set[Any] = set()
        self._idle = 0
        self._is_starting = False

    def install(self) -> None:
        wrap(threading.Thread, "start", self._start)
        wrap(threading.Thread, "join", self._join)
        wrap(threading.Thread, "is_alive", self._is_alive)
        wrap(_thread, "start_new_thread", _as_a_thread_object)
        wrap(time, "sleep", self._sleep)
        wrap(signal, "pause", self._pause)
        for name in ("Lock", "_allocate_lock"):
            wrap(threading, name, lambda make: _Lock(self, make()) if self._is_own() else make())
        reentrant = vars(threading)["_PyRLock"]
        wrap(threading, "RLock", lambda make: reentrant() if self._is_own() else make())

    def are_several(self) -> bool:
        return len(self._live) > 1

    def switch(self) -> None:
        self._idle = 0
        self._give_way()

    def wait(self, is_ready: Callable[[], bool], has_timeout: bool) -> bool:
        """A timeout runs out when no other thread has anything to do."""
        is_main = threading.current_thread() is self.ordered[0]
        while not is_ready():
            self._idle += 1
            rounds = self._idle / len(self._live)
            if rounds > IDLE_ROUNDS * (1 + is_main):
                raise Stop
            if rounds > 2:
                _sleep(IDLE_SECONDS)
            self._give_way()
            if has_timeout and self._idle > len(self._live):
                return is_ready()
        self._idle = 0
        return True

    def finish(self) -> None:
        """As the interpreter does when the script ends."""
        self.wait(lambda: all(thread.daemon for thread in self._live[1:]), has_timeout=False)

    def end(self, thread: Any) -> None:
        """At its next turn."""
        self._ended.add(thread)

    def takes_turns(self) -> bool:
        return threading.current_thread() in self._live

    def _give_way(self) -> None:
        own = threading.current_thread()
        if self.are_several() and own in self._live:
            self._batons[self._after(own)].release()
            self._batons[own].acquire()
        if own in self._ended:
            raise Stop

    def _after(self, thread: Any) -> Any:
        return self._live[(self._live.index(thread) + 1) % len(self._live)]

    def _is_own(self) -> bool:
        """Whether the project asks. A library's waits are for threads that run freely."""
        return not self._is_starting and is_called_by_project(GO_BETWEENS)

    def _start(self, start: Any, thread: Any) -> None:
        if not (self._is_own() and self.takes_turns()):
            start(thread)
            return
        run, baton = thread.run, _taken_lock()

        def run_in_turn() -> None:
            baton.acquire()
            try:
                run()
            except (Stop, SystemExit):
                pass
            except BaseException as error:
                self.errors.append(error)
            finally:
                following, self._idle = self._after(thread), 0
                self._live.remove(thread)
                self._batons[following].release()

        thread.run, self._batons[thread] = run_in_turn, baton
        self.ordered.append(thread)
        self._live.append(thread)
        # Its own event of having started is set before its first turn.
        self._is_starting = True
        try:
            start(thread)
        finally:
            self._is_starting = False

    def _join(self, join: Any, thread: Any, timeout: Optional[float] = None) -> None:
        if thread in self._batons and self.takes_turns():
            self.wait(lambda: thread not in self._live, timeout is not None)
        else:
            join(thread, timeout)

    def _is_alive(self, is_alive: Any, thread: Any) -> bool:
        return thread in self._live if thread in self._batons else bool(is_alive(thread))

    def _pause(self, _: Any) -> None:
        """A script that waits for Ctrl-C gets it once its threads have ended."""
        self.finish()
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler):
            handler(signal.SIGINT, None)

    def _sleep(self, sleep: Any, seconds: float) -> None:
        if self.are_several() and self._is_own():
            self._give_way()
        else:
            sleep(seconds)


class _Lock:
    def __init__(self, threads: Threads, lock: Any) -> None:
        self._threads = threads
        self._lock = lock
        self.release, self.locked = lock.release, lock.locked

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if not (blocking and self._threads.are_several() and self._threads.takes_turns()):
            return bool(self._lock.acquire(blocking, timeout))
        return self._lock.acquire(False) or self._threads.wait(
            lambda: self._lock.acquire(False), timeout >= 0
        )

    __enter__ = acquire

    def __exit__(self, *_: Any) -> None:
        self.release()


def _taken_lock() -> Any:
    lock = _allocate_lock()
    lock.acquire()
    return lock


def _as_a_thread_object(start: Any, function: Any, args: Any, kwargs: Any = None) -> Any:
    if not is_called_by_project():
        return start(function, args, kwargs or {})
    thread = threading.Thread(target=function, args=args, kwargs=kwargs, daemon=True)
    thread.start()
    return thread.ident
