"""Checkpoints in TF1's format, and the rest of what goes by the table's list of variables."""

from __future__ import annotations

import contextlib
import functools
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.table import current_scope, scoped_variables


@contextlib.contextmanager
def _readable(prefix: Any) -> Iterator[Any]:
    """TensorFlow's readers take a prefix that is also a folder for a list of checkpoints."""
    if not os.path.isdir(prefix):
        yield prefix
        return
    with tempfile.TemporaryDirectory() as folder:
        listing = f"model_checkpoint_path: {os.path.join(os.getcwd(), prefix)!r}"
        tf.io.write_file(os.path.join(folder, "checkpoint"), listing)
        yield folder


class CheckpointFiles:
    """Writes and reads variables by name in TF1's format, and deletes all but the latest files."""

    def __init__(self, max_to_keep: Any = 5, keep_checkpoint_every_n_hours: float = 1e4) -> None:
        self.max_to_keep, self.last_checkpoints = max_to_keep, list[str]()
        self.period, self.times = keep_checkpoint_every_n_hours * 3600, dict[str, float]()
        self.due = time.time() + self.period  # the first one saved after this is never deleted

    def write(
        self,
        variables: dict[str, Any],
        save_path: Any,
        global_step: Any,
        meta: bool,
        latest_filename: str | None = None,
    ) -> str:
        path = f"{save_path}" if global_step is None else f"{save_path}-{int(global_step)}"
        names, values = list(variables), [tf.identity(each) for each in variables.values()]
        whole, folder = [""] * len(names), os.path.dirname(path) or "."
        tf.io.gfile.makedirs(folder)
        tf.raw_ops.SaveV2(prefix=path, tensor_names=names, shape_and_slices=whole, tensors=values)
        if meta and not tf.io.gfile.exists(f"{path}.meta"):
            tf.io.write_file(f"{path}.meta", "")  # no graph, but code looks for it before resuming
        kept = self.last_checkpoints = [x for x in self.last_checkpoints if x != path] + [path]
        self.times[path] = time.time()
        while len(kept) > (self.max_to_keep or len(kept)):
            stays = self.times.pop(old := kept.pop(0)) > self.due
            self.due += self.period * stays
            patterns = [f"{old}.index", f"{old}.data-*", f"{old}.meta"]
            for file in () if stays else tf.io.gfile.glob(patterns):
                tf.io.gfile.remove(file)
        lines = [f"all_model_checkpoint_paths: {os.path.relpath(x, folder)!r}\n" for x in kept]
        latest = f"model_checkpoint_path: {os.path.basename(path) or './'!r}\n"
        listing = os.path.join(folder, latest_filename or "checkpoint")
        tf.io.write_file(listing, "".join([latest, *lines]))
        return path

    def read(self, variables: dict[str, Any], save_path: Any) -> None:
        """All or nothing: a variable that is missing or does not fit is an error."""
        if not save_path or not tf.io.gfile.glob([f"{save_path}", f"{save_path}.index"]):
            raise ValueError(f"There is no checkpoint at {save_path}")
        with _readable(save_path) as source:
            saved = tf.train.load_checkpoint(source)
        values = {name: tf.constant(saved.get_tensor(name)) for name in variables}
        for name, value in values.items():
            if not tf.TensorSpec.from_tensor(value).is_compatible_with(variables[name][...]):
                raise ValueError(f"{name} is {value.shape}, {value.dtype.name} in {save_path}")
        for name, value in values.items():
            variables[name].assign(value)


def _by_name(variables: Any) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for each in (x if isinstance(x, tf.Variable) else x.value for x in variables):
        if named.setdefault(each.name[:-2], each) is not each:
            raise ValueError(f"Two variables would be saved as {each.name[:-2]}")
    return named


class Saver(CheckpointFiles):
    """Saves and restores the table's variables, or those given, so that old checkpoints load."""

    def __init__(
        self, var_list: Any = None, max_to_keep: Any = 5, keep_checkpoint_every_n_hours: float = 1e4
    ) -> None:
        super().__init__(max_to_keep, keep_checkpoint_every_n_hours)
        chosen = scoped_variables() if var_list is None else var_list
        self.variables = chosen if isinstance(chosen, dict) else _by_name(chosen)

    def save(
        self, save_path: Any, global_step: Any = None, write_meta_graph: bool = True, **named: Any
    ) -> str:
        return self.write(self.variables, save_path, global_step, write_meta_graph, **named)

    def restore(self, save_path: Any) -> None:
        self.read(self.variables, save_path)


def checkpoint_exists(checkpoint_prefix: str) -> bool:
    return bool(tf.io.gfile.glob([checkpoint_prefix, f"{checkpoint_prefix}.index"]))


def global_step_variable(*, create: bool = True) -> tf.Variable | None:
    """The variable named `global_step`, which counts updates."""
    found = scoped_variables("(.*/)?global_step:0")
    if create and not found:
        make = functools.partial(tf.Variable, 0, False, dtype=tf.int64)
        return current_scope().table.get(current_scope().path("global_step"), make)
    return found[0] if found else None


def resetter(variables: Any) -> Callable[[], None]:
    """A function that gives each of these variables a new initial value."""
    table = current_scope().table
    weights = [x if isinstance(x, tf.Variable) else x.value for x in tf.nest.flatten(variables)]

    def reset() -> None:
        for weight in weights:
            weight.assign(table.starts[weight.name[:-2]]())

    return reset
