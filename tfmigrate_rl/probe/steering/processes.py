"""Runs the project's worker processes as threads, which take turns and can be watched.

Each gets a graph of its own, or its own results of the project's cached functions, which hold the
migrated code's layers. It also gets copies of what it is sent.
"""

import collections
import contextlib
import copy
import functools
import multiprocessing
import multiprocessing.process
import queue
import threading
from typing import Any, Callable, Deque, Dict, Optional, Tuple

from ..context import is_called_by_project, tf, tf1, wrap, wrapping
from ..observers.updates import Updates
from .threads import Threads

# With more, the script is run again with fewer, if a setting says how many.
MOST_WORKERS = 4
NOTE = "threads in the place of its worker processes"

_own = threading.local()


class Processes:
    def __init__(self, threads: Threads, updates: Updates, use: Callable[[str], None]) -> None:
        self._threads = threads
        self._updates = updates
        self._use = use
        self._workers: Dict[Any, threading.Thread] = {}
        # Those that were started after TensorFlow had begun to compute, which a fork breaks.
        self._late: Dict[Any, bool] = {}

    def install(self) -> None:
        process = multiprocessing.process.BaseProcess
        wrap(process, "start", self._start)
        self._as_thread("join", lambda thread, timeout=None: thread.join(timeout))
        self._as_thread("is_alive", lambda thread: thread.is_alive())
        for name in ("terminate", "kill"):
            self._as_thread(name, self._threads.end)
        for name in ("Queue", "SimpleQueue"):
            _replace(name, lambda maxsize=0: _Queue(self._threads, maxsize))
        wrap(functools, "cache", _cached_in_each_process)
        _replace("Pipe", lambda duplex=True: self._pipe())
        for name in ("Lock", "RLock", "Event", "Condition", "Semaphore", "Barrier"):
            _replace(name, getattr(threading, name))

    def describe(self) -> Dict[str, Any]:
        """For each worker, whether it was started late and whether it ran a session."""
        runners = self._updates.runners
        return {"workers": [[self._late[p], x in runners] for p, x in self._workers.items()]}

    def _as_thread(self, name: str, method: Callable[..., Any]) -> None:
        def call(plain: Any, process: Any, *args: Any, **kwargs: Any) -> Any:
            if process in self._workers:
                return method(self._workers[process], *args, **kwargs)
            return plain(process, *args, **kwargs)

        wrap(multiprocessing.process.BaseProcess, name, call)

    def _start(self, start: Any, process: Any) -> None:
        if not (is_called_by_project() and self._threads.takes_turns()):
            start(process)
            return
        if len(self._workers) == MOST_WORKERS:
            self._updates.give_up()
        has_variables = bool(self._updates.ledger.records)
        graph = None if tf.executing_eagerly() else tf1.get_default_graph()
        inherits = has_variables or bool(graph and graph.version)

        def work() -> None:
            _own.process = None if inherits else process
            own_graph = graph if inherits or graph is None else tf.Graph()
            with own_graph.as_default() if own_graph else contextlib.ExitStack():
                process.run()

        self._use(NOTE)
        self._late[process] = bool(self._updates.runs) or (has_variables and graph is None)
        self._workers[process] = threading.Thread(target=work, daemon=process.daemon)
        self._workers[process].start()

    def _pipe(self) -> Tuple["_End", "_End"]:
        there, back = _Queue(self._threads), _Queue(self._threads)
        return _End(self._threads, there, back), _End(self._threads, back, there)


def _replace(name: str, make: Callable[..., Any]) -> None:
    def made(plain: Any, *args: Any, **kwargs: Any) -> Any:
        return (make if is_called_by_project() else plain)(*args, **kwargs)

    wrap(multiprocessing, name, made)


def _cached_in_each_process(cache: Any, function: Any) -> Any:
    if not is_called_by_project():
        return cache(function)
    caches: Dict[Any, Any] = collections.defaultdict(lambda: cache(function))

    def own() -> Any:
        return caches[getattr(_own, "process", None)]

    cached = wrapping(function, lambda _, *args, **kwargs: own()(*args, **kwargs))
    cached.cache_clear = lambda: own().cache_clear()
    return cached


class _Queue:
    def __init__(self, threads: Threads, maxsize: int = 0) -> None:
        self._threads = threads
        self._maxsize = maxsize
        self._items: Deque[Any] = collections.deque()

    def qsize(self) -> int:
        return len(self._items)

    def empty(self) -> bool:
        return not self._items

    def full(self) -> bool:
        return 0 < self._maxsize <= len(self._items)

    def put(self, item: Any, block: bool = True, timeout: Optional[float] = None) -> None:
        if not self._threads.wait(lambda: not self.full(), not block or timeout is not None):
            raise queue.Full
        self._items.append(copy.deepcopy(item))

    def get(self, block: bool = True, timeout: Optional[float] = None) -> Any:
        if not self._threads.wait(lambda: not self.empty(), not block or timeout is not None):
            raise queue.Empty
        return self._items.popleft()

    def put_nowait(self, item: Any) -> None:
        self.put(item, block=False)

    def get_nowait(self) -> Any:
        return self.get(block=False)

    def close(self) -> None:
        """Each process had a copy to close, and the others' stay open."""

    join_thread = cancel_join_thread = close


class _End:
    """Of a pipe."""

    def __init__(self, threads: Threads, outgoing: _Queue, incoming: _Queue) -> None:
        self.send, self.recv, self.close = outgoing.put, incoming.get, outgoing.close
        self._threads, self._incoming = threads, incoming

    def poll(self, timeout: Optional[float] = 0) -> bool:
        return self._threads.wait(lambda: not self._incoming.empty(), timeout is not None)
