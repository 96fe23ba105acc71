"""Imports TensorFlow once, and forks for each program named on stdin. It runs on Python 3.7 too."""

from __future__ import annotations

import contextlib
import gc
import glob
import importlib
import itertools
import json
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

SECONDS = 300


def whole_events(path: str) -> Iterator[Any]:
    """A writer that was never closed may be in the middle of its graph."""
    with contextlib.suppress(tf.errors.DataLossError):
        yield from tf.compat.v1.train.summary_iterator(path)


def print_logged_scalars() -> None:
    """TensorBoard's scalars are results too. TF1 and TF2 store them in different fields."""
    logged = [
        (
            value.tag.split("/")[-1],
            event.step,
            tf.make_ndarray(value.tensor) if value.HasField("tensor") else value.simple_value,
        )
        for path in glob.glob("**/events.out.*", recursive=True)
        for event in whole_events(path)
        for value in event.summary.value
        if value.HasField("simple_value") or value.metadata.plugin_data.plugin_name == "scalars"
    ]
    for tag, step, number in sorted(logged):
        print("logged", tag, step, number)


def keep_event_files_apart() -> None:
    """TF1 names an event file by the second, so a second writer would overwrite the first."""
    construct, numbers = tf.summary.FileWriter.__init__, itertools.count()

    def numbered(writer: Any, *args: Any, **kwargs: Any) -> None:
        construct(writer, *args, filename_suffix=f".{next(numbers)}", **kwargs)

    tf.summary.FileWriter.__init__ = numbered


def nudge_feeds() -> None:
    """Moves each fed float to its neighbour, which is as little as rounding can do."""
    run = tf.Session.run

    def nudged(value: Any) -> Any:
        is_float = isinstance(value, np.ndarray) and value.dtype.kind == "f"
        return np.nextafter(value.astype("float32"), np.float32("inf")) if is_float else value

    def run_nudged(session: Any, fetches: Any, feed_dict: Any = None) -> Any:
        return run(session, fetches, {key: nudged(x) for key, x in (feed_dict or {}).items()})

    tf.Session.run = run_nudged


def run_main(folder: str, eagerly: bool = False, nudged: bool = False) -> int:
    os.chdir(folder)
    sys.path[0], sys.argv = folder, ["main.py"]
    signal.alarm(SECONDS)
    with open("stdout", "w") as out, open("stderr", "w") as errors:
        os.dup2(out.fileno(), 1)
        os.dup2(errors.fileno(), 2)
    try:
        if eagerly:
            tf.config.run_functions_eagerly(True)
        if nudged:
            nudge_feeds()
        runpy.run_path("main.py", run_name="__main__")
        print_logged_scalars()
    except BaseException as error:
        traceback.print_exc()
        with open("failure", "w") as failure:
            failure.write(f"{type(error).__name__}: {error}")
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def serve() -> None:
    # TensorFlow loads these on first use, which each child would pay for.
    if tf.__version__.startswith("1."):
        importlib.import_module("tensorflow.contrib.slim")
        keep_event_files_apart()
    else:
        importlib.import_module("keras")
    gc.freeze()
    for line in sys.stdin:
        child = os.fork()
        if not child:
            os._exit(run_main(**json.loads(line)))
        print("status", os.waitpid(child, 0)[1], flush=True)


if __name__ == "__main__":
    serve()
