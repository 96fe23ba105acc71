"""Checkpoints in TF1's format, for variables that objects own."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.checkpoints import CheckpointFiles, _readable
from tfmigrate_rl.runtime.parts.tf1_optimizers import tf_variable


class NamedCheckpoint(CheckpointFiles):
    """Saves and restores variables under the names that TF1 gave them, so that old files load.

    `names` maps each name to a variable, or each scope to a layer. An optimizer may come with the
    scopes that it was used in: that of its state for each weight, and that of its other state.
    """

    def __init__(self, names: dict[str, Any], optimizers: Any = (), **keeping: Any) -> None:
        super().__init__(**keeping)
        self.weights: dict[str, tf.Variable] = {}
        for name, item in names.items():
            if isinstance(item, tf.keras.layers.Layer):
                self.weights |= {f"{name}/{each.name}": tf_variable(each) for each in item.weights}
            else:
                self.weights[name] = tf_variable(item)
        scoped = (each if isinstance(each, tuple) else (each, "") for each in optimizers)
        self.optimizers = [each for each in scoped if each[0].slot_starts]

    def save(self, save_path: Any, global_step: Any = None, write_meta_graph: bool = True) -> str:
        variables = self.weights | dict(self._shared_state())
        for optimizer, weight, names in self._slots(lambda each, weight, _: each.slots(weight)):
            variables |= zip(names, optimizer.slots(weight), strict=True)
        return self.write(variables, save_path, global_step, write_meta_graph)

    def restore(self, save_path: Any) -> None:
        self.read(self.weights | dict(self._shared_state()), save_path)
        with _readable(save_path) as source:
            saved = tf.train.load_checkpoint(source)
        for optimizer, *_ in self.optimizers:
            for weight in self.weights.values():
                optimizer.set_slots(weight, [])
        counts = collections.Counter(list(saved.get_variable_to_shape_map()))
        for optimizer, weight, names in self._slots(lambda _, __, names: counts[names[0]], counts):
            optimizer.set_slots(weight, [saved.get_tensor(name) for name in names])

    def _shared_state(self) -> Iterator[tuple[str, tf.Variable]]:
        seen: collections.Counter[str] = collections.Counter()
        for optimizer, *scopes in self.optimizers:
            for name, variable in optimizer.shared_state.items():
                yield _next_name(f"{scopes[-1]}/{name}".lstrip("/"), seen), variable

    def _slots(self, has: Any, saved: Any = None) -> Iterator[tuple[Any, tf.Variable, list[str]]]:
        """TF1 numbered a weight's slots on from one optimizer of a kind to the next."""
        for name, weight in self.weights.items():
            seen: collections.Counter[str] = collections.Counter()
            for optimizer, scope, *_ in self.optimizers:
                stem = f"{scope}/{name}/{optimizer.name}".lstrip("/")
                if saved is not None and f"{stem}_{seen[stem]}" not in saved:
                    seen[stem] = 0  # one optimizer had it, and its first update will tell which
                names = [_next_name(stem, seen) for _ in optimizer.slot_starts]
                if has(optimizer, weight, names):
                    yield optimizer, weight, names
                else:
                    seen[stem] -= len(names)


def _next_name(stem: str, seen: collections.Counter[str]) -> str:
    seen[stem] += 1
    return stem if seen[stem] == 1 else f"{stem}_{seen[stem] - 1}"
