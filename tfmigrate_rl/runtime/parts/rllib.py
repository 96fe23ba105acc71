"""For RLlib's TensorFlow models."""

from __future__ import annotations

import functools
from typing import Any

import tensorflow as tf


def build_layers(model: Any, cls: Any) -> None:
    """Give a model's layers their variables, by one forward pass on a blank observation.

    The pass is that of `cls`, since RLlib may wrap it in a class that is not ready yet.
    """
    from ray.rllib.models.modelv2 import restore_original_dimensions
    from ray.rllib.policy.sample_batch import SampleBatch

    def blank(space: Any) -> Any:
        if space.shape is not None:
            dtype = tf.float32 if space.dtype == "float64" else space.dtype
            return tf.zeros((1, *space.shape), dtype)
        if hasattr(space.spaces, "items"):
            return {key: blank(part) for key, part in space.spaces.items()}
        return tuple(blank(part) for part in space.spaces)

    obs = blank(model.obs_space)
    batch = SampleBatch(prev_rewards=tf.zeros([1]), _is_training=False)
    batch["prev_actions"] = blank(model.action_space)
    batch["obs"] = restore_original_dimensions(obs, model.obs_space, "tf")
    batch["obs_flat"] = tf.reshape(obs, [1, -1]) if tf.is_tensor(obs) else obs
    state = [tf.convert_to_tensor(part)[None] for part in cls.get_initial_state(model)]
    cls.forward(model, batch, state, tf.ones([1], tf.int32))


def keeps_training_flag(cls: Any) -> Any:
    """RLlib drops `is_training` when it copies a batch for `forward`. This puts it back."""
    call, forward = cls.__call__, cls.forward
    cls._is_training = None

    def remembering(self: Any, input_dict: Any, *args: Any, **kwargs: Any) -> Any:
        self._is_training = getattr(input_dict, "is_training", None)
        try:
            return call(self, input_dict, *args, **kwargs)
        finally:
            self._is_training = None

    @functools.wraps(forward)
    def restoring(self: Any, input_dict: Any, *args: Any, **kwargs: Any) -> Any:
        if self._is_training is not None and hasattr(input_dict, "set_training"):
            input_dict.set_training(self._is_training)
        return forward(self, input_dict, *args, **kwargs)

    cls.__call__, cls.forward = remembering, restoring
    return cls
