"""Start some layers of a trained RLlib policy over, for transfer to a new task."""
import numpy as np
import tensorflow as tf


def reinitialise(policy, layers=("fc_out", "value_out")):
    """Redraw the kernels of the named layers, zero their biases, and say how far each moved."""
    moved = {}
    assert tf.executing_eagerly(), 'The policy must be built with framework="tf2".'
    # The initializer must be in the same graph as the variable.
    for variable in policy.model.variables():
        if variable.name.split("/")[-2] not in layers:
            continue
        before = variable.numpy()
        if "kernel" in variable.name:
            fresh = tf.keras.initializers.glorot_uniform()(shape=variable.shape.as_list())
            variable.assign(fresh)
        else:
            variable.assign(np.zeros_like(before))
        moved[variable.name] = float(np.abs(variable.numpy() - before).max())
    return moved


def damp_first_layer(policy, factor=0.5):
    kernel = policy.model.variables()[0]
    assert tf.executing_eagerly(), 'The policy must be built with framework="tf2".'
    kernel.assign(kernel.numpy() * factor)
