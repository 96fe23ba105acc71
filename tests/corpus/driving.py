"""For the `main.py` that drives a corpus library. The same text runs on TF 1.15 and on TF2."""

import numpy as np
import tensorflow as tf

ON_TF1 = tf.__version__.startswith("1.")
if not ON_TF1:
    tf.compat.v1.enable_eager_execution()  # importing RLlib turns it off


def drawn(shape, seed=0):
    return np.random.RandomState(seed).uniform(-0.5, 0.5, tuple(shape)).astype("float32")


def session():
    return tf.keras.backend.get_session()


def value(tensor):
    return session().run(tensor) if ON_TF1 else np.array(tensor)


def fill(variables):
    """Give each variable values that depend on its place in the list, and on its shape."""
    for place, variable in enumerate(variables):
        value(variable.assign(drawn(variable.shape.as_list(), place)))


def show(label, tensor):
    print(label, " ".join(f"{number:.6f}" for number in value(tensor).ravel()))


def policy_with(model_class):
    """A PPO policy with filled weights: in a graph on Ray 1.0, and eager on a current Ray."""
    import policies

    if ON_TF1:
        policy = policies.old_policy(model_class)
        tf.keras.backend.set_session(policy.get_session())
    else:
        policy = policies.eager_policy(model_class)
    weights = policy.get_weights()
    if ON_TF1:
        policy.set_weights({n: drawn(weights[n].shape, place) for place, n in enumerate(weights)})
    else:
        policy.set_weights([drawn(weight.shape, place) for place, weight in enumerate(weights)])
    return policy


def show_outputs(label, policy):
    extras = policy.compute_actions(drawn([3, 4]))[2]
    show(f"{label} logits", tf.constant(extras["action_dist_inputs"]))
    show(f"{label} values", tf.constant(extras["vf_preds"]))
