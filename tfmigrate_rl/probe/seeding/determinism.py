"""Gives both sides the same Python and numpy random numbers, and the same clock."""

import contextlib
import datetime
import functools
import multiprocessing
import os
import random
import sys
import tempfile
import time
import timeit
from typing import Any, Dict, Iterator, List

import numpy as np

from ..context import (
    FRAMEWORKS,
    SUPPORT_MODULE,
    BaseSession,
    callers,
    internal,
    is_called_by_project,
    package_of,
    project_path,
    tf,
    tf1,
    wrap,
)
from ..course import Course

CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "clock")
# These read the clock if they are given no more than so many arguments.
CALENDARS = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
WORKERS = 2
CLOCK_START, CLOCK_STEP = 1.6e9, 0.01

real_time, cpu_time = time.monotonic, time.process_time
_entropy = random.Random(0)


def install(course: Course) -> None:
    # Keras draws a seed for each layer, which must not move the streams that the program reads.
    _divert(random, "randint", random.Random(1).randint)
    _divert(np.random, "randint", np.random.RandomState(1).randint)
    _replace_entropy()
    _replace_clocks(course)
    wrap(internal("data.util.random_seed"), "get_seed", _dataset_seed)
    _run_graphs_as_written()
    _run_turns_in_order()
    for name in ("", "_like"):
        wrap(np, "empty" + name, functools.partial(_cleared, getattr(np, "zeros" + name)))
    # The number of workers, and so the verdict, must not depend on the machine.
    for module in (os, multiprocessing):
        wrap(module, "cpu_count", lambda count: WORKERS if _is_asked() else count())
    vars(tempfile)["_get_candidate_names"]().rng.seed(0)
    seed(0)


def seed(number: int) -> None:
    random.seed(number)
    np.random.seed(number)
    _entropy.seed(number)


@contextlib.contextmanager
def numpy_aside() -> Iterator[List[bool]]:
    """Run code on a fixed numpy stream of its own. The list then says whether it drew."""
    saved = np.random.get_state()
    np.random.seed(0)
    drew: List[bool] = []
    try:
        yield drew
    finally:
        drew.append(np.random.random_sample() != _FIRST_DRAW)
        np.random.set_state(saved)


_REWRITES = (
    "layout_optimizer constant_folding shape_optimization remapping arithmetic_optimization "
    "dependency_optimization loop_optimization function_optimization implementation_selector"
)
_FIRST_DRAW = np.random.RandomState(0).random_sample()


def _run_graphs_as_written() -> None:
    """The optimizer fuses other ops in a session than in a function, and so rounds otherwise.

    Among the many units of a convolution, one is then on for one side and off for the other.
    """

    def start(
        init: Any, session: Any, target: str = "", graph: Any = None, config: Any = None
    ) -> None:
        own = tf1.ConfigProto()
        own.MergeFrom(config or tf1.ConfigProto())
        own.allow_soft_placement = True  # as in TF2, and there is no GPU here
        own.graph_options.rewrite_options.disable_meta_optimizer = True
        init(session, target, graph, own)

    wrap(BaseSession, "__init__", start)
    # In graph mode this would fix the context, and RLlib could no longer turn eager mode on.
    if not tf.__version__.startswith("1.") and tf.executing_eagerly():
        # Pruning stays, or a function would make the draws that none of its results needs.
        off: Dict[str, Any] = dict.fromkeys(_REWRITES.split(), False)
        tf.config.optimizer.set_experimental_options(dict(off, min_graph_nodes=-1))


def _run_turns_in_order() -> None:
    """A later turn of a graph's loop may otherwise make its draws before an earlier one."""

    def in_a_session(start: Any, context: Any, most: Any, _: int, *args: Any) -> Any:
        return start(context, most, 1, *args)

    def in_a_function(loop: Any, *args: Any, **kwargs: Any) -> Any:
        return loop(*args, **dict(kwargs, parallel_iterations=1))

    wrap(internal("ops.control_flow_ops").WhileContext, "_init_from_args", in_a_session)
    wrap(internal("ops.while_v2"), "while_loop", in_a_function)


def _divert(module: Any, name: str, private: Any) -> None:
    original = getattr(module, name)

    def diverted(*args: Any, **kwargs: Any) -> Any:
        return (private if package_of(sys._getframe(1)) in FRAMEWORKS else original)(
            *args, **kwargs
        )

    setattr(module, name, diverted)


def _replace_entropy() -> None:
    """Generators made without a seed ask the system for one."""
    urandom = os.urandom

    def repeatable(size: int) -> bytes:
        return (
            _entropy.getrandbits(8 * size).to_bytes(size, "big")
            if size and _is_asked()
            else urandom(size)
        )

    def bits(count: int) -> int:
        return int.from_bytes(repeatable(count // 8), "big")

    def seeded(seed: Any, generator: Any, a: Any = None, version: int = 2) -> None:
        seed(generator, bits(32) if a is None else a, version)

    os.urandom = vars(random)["_urandom"] = repeatable
    for name in ("numpy.random.bit_generator", "numpy.random._bit_generator"):
        if name in sys.modules:
            vars(sys.modules[name])["randbits"] = bits
    wrap(random.Random, "seed", seeded)
    random.seed = vars(random)["_inst"].seed


def _is_asked() -> bool:
    """By the project. A framework asks more often on one side, which would shift the stream."""
    for frame in callers():
        if project_path(frame.f_code.co_filename):
            return True
        if package_of(frame) in (*FRAMEWORKS, "tempfile", "importlib", "multiprocessing"):
            return False
    return False


def _replace_clocks(course: Course) -> None:
    """The project's clock moves a fixed step each time that it is read, and sleep is instant."""
    now = [CLOCK_START]

    def replace(name: str) -> None:
        original: Any = getattr(time, name, cpu_time)

        def clock(*args: Any) -> Any:
            # Only one side has the added module, so it must not move the clock.
            is_added = sys._getframe(1).f_code.co_filename.endswith(SUPPORT_MODULE)
            if is_added or not is_called_by_project():
                return original(*args)
            if original is cpu_time and name == "clock":
                course.use("time.clock, which this Python has dropped")
            now[0] += args[0] if args else CLOCK_STEP
            return original(0) if args else now[0]

        setattr(time, name, clock)

    def dated(name: str, function: Any, *args: Any) -> Any:
        if len(args) > CALENDARS[name] or not is_called_by_project():
            return function(*args)
        wants_fields = name in ("asctime", "strftime")
        return function(*args, time.localtime(now[0]) if wants_fields else now[0])

    for name in (*CLOCKS, "sleep"):
        replace(name)
    timeit.default_timer = time.perf_counter
    for name in CALENDARS:
        wrap(time, name, functools.partial(dated, name))


def on_the_projects_clock(method: Any) -> Any:
    """`datetime.now` reads the system's clock, and its class cannot be changed."""
    owner = getattr(method, "__self__", None)
    if not (isinstance(owner, type) and issubclass(owner, datetime.datetime)):
        return method
    return lambda tz=None: owner.fromtimestamp(time.time(), tz)


def _cleared(zeros: Any, empty: Any, *args: Any, **kwargs: Any) -> Any:
    """What the project reads before it writes would be whatever that memory last held."""
    return (zeros if is_called_by_project() else empty)(*args, **kwargs)


def _dataset_seed(get_seed: Any, seed: Any) -> Any:
    return get_seed(1 if seed is None else seed)
