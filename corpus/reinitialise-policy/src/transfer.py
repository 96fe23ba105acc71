"""Start some layers of a trained RLlib policy over, for transfer to a new task."""
import numpy as np
import tensorflow as tf


def reinitialise(policy, layers=("fc_out", "value_out")):
    """Redraw the kernels of the named layers, zero their biases, and say how far each moved."""
    moved = {}
    sess = policy._sess
    with sess.as_default():
        # The initializer must be in the same graph as the variable.
        with sess.graph.as_default():
            for variable in policy.model.variables():
                if variable.name.split("/")[-2] not in layers:
                    continue
                before = variable.eval()
                if "kernel" in variable.name:
                    fresh = tf.keras.initializers.glorot_uniform()(shape=variable.shape.as_list())
                    sess.run(variable.assign(fresh))
                else:
                    tf.keras.backend.set_value(variable, np.zeros_like(before))
                moved[variable.name] = float(np.abs(variable.eval(session=sess) - before).max())
    return moved


def damp_first_layer(policy, factor=0.5):
    kernel = policy.model.variables()[0]
    sess = policy.get_session()
    kernel.load(sess.run(kernel) * factor, sess)
