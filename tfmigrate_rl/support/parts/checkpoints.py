"""Checkpoints in TF1's format, and the rest of what goes by the table's list of variables."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfmigrate_rl.support.parts.table import current_scope, scoped_variables


class Saver:
    """Saves and restores variables by name, in TF1's format, so that old checkpoints load."""

    def __init__(self, var_list: Any = None, max_to_keep: int | None = 5) -> None:
        chosen = scoped_variables() if var_list is None else var_list
        self.variables = chosen if isinstance(chosen, dict) else {v.name[:-2]: v for v in chosen}
        self.max_to_keep, self.last_checkpoints = max_to_keep, list[str]()

    def save(self, save_path: Any, global_step: Any = None) -> str:
        path = f"{save_path}" if global_step is None else f"{save_path}-{int(global_step)}"
        names, values = list(self.variables), [tf.identity(v) for v in self.variables.values()]
        whole = [""] * len(names)
        tf.raw_ops.SaveV2(prefix=path, tensor_names=names, shape_and_slices=whole, tensors=values)
        kept = self.last_checkpoints = [
            *(old for old in self.last_checkpoints if old != path),
            path,
        ]
        while len(kept) > (self.max_to_keep or len(kept)):
            for file in tf.io.gfile.glob([f"{kept[0]}.index", f"{kept.pop(0)}.data-*"]):
                tf.io.gfile.remove(file)
        folder, name = os.path.split(path)
        with tf.io.gfile.GFile(os.path.join(folder, "checkpoint"), "w") as state:
            state.write(f"model_checkpoint_path: {name!r}\n")
            for old in kept:
                state.write(
                    f"all_model_checkpoint_paths: {os.path.relpath(old, folder or '.')!r}\n"
                )
        return path

    def restore(self, save_path: Any) -> None:
        """All or nothing: a variable that is missing or does not fit is an error."""
        if not save_path or not tf.io.gfile.glob([f"{save_path}", f"{save_path}.index"]):
            raise ValueError(f"There is no checkpoint at {save_path}")
        reader = tf.train.load_checkpoint(save_path)
        values = [tf.constant(reader.get_tensor(name)) for name in self.variables]
        for (name, variable), value in zip(self.variables.items(), values, strict=True):
            if (value.shape, value.dtype) != (variable.shape, variable.dtype):
                raise ValueError(f"{name} is {value.shape}, {value.dtype.name} in {save_path}")
        for variable, value in zip(self.variables.values(), values, strict=True):
            variable.assign(value)


def global_step_variable(*, create: bool = True) -> tf.Variable | None:
    """The variable named `global_step`, which counts updates."""
    scope = current_scope()
    found = [v for v in scope.table.variables if v.name.split("/")[-1] == "global_step:0"]
    if found or not create:
        return found[0] if found else None
    return scope.table.get(
        scope.path("global_step"),
        lambda name: tf.Variable(0, False, name=name, dtype=tf.int64),
        start=0,
    )


def resetter(variables: Any) -> Callable[[], None]:
    """A function that gives each of these variables a new initial value."""
    table = current_scope().table
    weights = [x if isinstance(x, tf.Variable) else x.value for x in tf.nest.flatten(variables)]

    def reset() -> None:
        for weight in weights:
            weight.assign(table.starts[weight.name[:-2]]())

    return reset
