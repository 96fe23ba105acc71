"""What an optimizer that is written by hand takes from the inside of TensorFlow."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.optimizers import listed_state
from tfmigrate_rl.runtime.parts.tf1_optimizers import tf_variable


def create_slot(primary: Any, val: Any, name: str) -> tf.Variable:
    """State that belongs to a variable, under the name that TF1's checkpoints have for it."""
    start = tf.get_static_value(val) if tf.is_symbolic_tensor(val) else val
    if start is None:
        raise ValueError(f"The slot {name} has to start from a constant.")
    return listed_state(start, f"{tf_variable(primary).name[:-2]}/{name}")


def create_zeros_slot(primary: Any, name: str, dtype: Any = None) -> tf.Variable:
    with tf.init_scope():
        return create_slot(primary, tf.zeros(primary.shape, dtype or primary.dtype), name)


def _applied(kernel: str, variables: dict[str, Any], **inputs: Any) -> Any:
    """The new value of `var`."""
    handles = {name: tf_variable(each).handle for name, each in variables.items()}
    with tf.control_dependencies([getattr(tf.raw_ops, kernel)(**handles, **inputs)]):
        return tf_variable(variables["var"]).read_value()


def apply_rms_prop(
    var: Any,
    ms: Any,
    mom: Any,
    lr: Any,
    rho: Any,
    momentum: Any,
    epsilon: Any,
    grad: Any,
    use_locking: bool = False,
) -> Any:
    settings = {"lr": lr, "rho": rho, "momentum": momentum, "epsilon": epsilon}
    state = {"var": var, "ms": ms, "mom": mom}
    return _applied("ResourceApplyRMSProp", state, grad=grad, use_locking=use_locking, **settings)
