"""Gives Keras 2 the numbers of TF 1.15's `tf.keras` or of Keras 2.3, where they have changed.

`tests/verify/keras_survey.py` finds such places by calling each part on both.
"""

import functools
import inspect
import sys
from typing import Any, Callable, Dict, Tuple

from ..context import tf, tf1, wrap

OPTIMIZERS = ("Adadelta", "Adagrad", "Adam", "Adamax", "Ftrl", "Nadam", "RMSprop", "SGD")
Correction = Callable[..., Any]


def _negated(function: Any, *args: Any, **kwargs: Any) -> Any:
    return -function(*args, **kwargs)


def _elementwise(huber: Any, y_true: Any, y_pred: Any, delta: Any = 1.0) -> Any:
    return huber(tf.expand_dims(y_true, -1), tf.expand_dims(y_pred, -1), delta)


def _logits_of_its_own_kind(_: Any, output: Any, from_logits: bool, op_type: str, *__: Any) -> Any:
    """A cross-entropy undid only its own activation, and not a sigmoid in place of a softmax."""
    is_node = not (from_logits or isinstance(output, tf.Variable) or hasattr(output, "_numpy"))
    if is_node and output.op.type == op_type:
        return output.op.inputs[0], True
    return output, from_logits


def _named_adagrad(from_config: Any, config: Any, *args: Any, **kwargs: Any) -> Any:
    return from_config(dict({"initial_accumulator_value": 0.0}, **config), *args, **kwargs)


def _defaults(**defaults: Any) -> Correction:
    def construct(init: Any, *args: Any, **kwargs: Any) -> None:
        given = inspect.signature(init).bind_partial(*args, **kwargs).arguments
        init(*args, **kwargs, **{name: x for name, x in defaults.items() if name not in given})

    return construct


def _unbiased_again(call: Any, layer: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    """Batch normalization corrected the variance that it averaged, even an unbiased one."""
    count = tf.cast(tf.size(inputs) // int(inputs.shape[layer.axis[0]]), tf.float32)
    average = type(layer)._assign_moving_average

    def corrected(variable: Any, value: Any, *rest: Any) -> Any:
        if variable is layer.moving_variance:
            value *= count / (count - (1.0 + layer.epsilon))
        return average(layer, variable, value, *rest)

    vars(layer)["_assign_moving_average"] = corrected
    return call(layer, inputs, *args, **kwargs)


def _with_frozen_states(reset: Any, *args: Any, **kwargs: Any) -> Any:
    """A stateful layer's states were flagged trainable, but no model listed them for training."""
    with tf.variable_creator_scope(lambda make, **options: make(**dict(options, trainable=False))):
        return reset(*args, **kwargs)


def _refused(init: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
    init(layer, *args, **kwargs)
    if getattr(layer, "interpolation", None) != "nearest":
        raise NotImplementedError(
            "{} of the `keras` package computed other numbers on TF1, so it needs a real TF 1.x "
            "as --baseline-python".format(type(layer).__name__)
        )


# By the path of a function in Keras. Each correction is given the present function first.
BOTH: Dict[str, Correction] = {
    "backend._get_logits": _logits_of_its_own_kind,
    "layers.RNN.reset_states": _with_frozen_states,
    "losses.huber": _elementwise,
    "optimizers.Adagrad.from_config": _named_adagrad,
}
TF_KERAS: Dict[str, Correction] = {"losses.cosine_similarity": _negated}
STANDALONE: Dict[str, Correction] = {
    "layers.BatchNormalization.call": _unbiased_again,
    "layers.UpSampling2D.__init__": _refused,
    "metrics.cosine_proximity": _negated,
    "optimizers.Adadelta.__init__": _defaults(learning_rate=1.0),
    "optimizers.Adagrad.__init__": _defaults(learning_rate=0.01, initial_accumulator_value=0.0),
    "optimizers.Adamax.__init__": _defaults(learning_rate=0.002),
    "optimizers.Nadam.__init__": _defaults(learning_rate=0.002),
    **{
        "layers.{}.__init__".format(name): _defaults(recurrent_activation="sigmoid")
        for name in ("GRU", "GRUCell", "LSTM", "LSTMCell")
    },
}
# A function, and the other names by which `compile` knew it.
ALIASES: Dict[str, Tuple[str, ...]] = {"cosine_similarity": ("cosine", "cosine_proximity")}


def correct(is_standalone: bool) -> None:
    """For TF1 code. `is_standalone` says that it imports `keras`, and not `tf.keras`."""
    keras = tf1.keras
    if not hasattr(keras.backend, "get_session"):
        return
    homes = {
        "backend": sys.modules[keras.backend.epsilon.__module__.replace("_config", "")],
        "losses": sys.modules[keras.losses.Huber.__module__],
    }
    for path, correction in {**BOTH, **(STANDALONE if is_standalone else TF_KERAS)}.items():
        first, *middle, name = path.split(".")
        owner = functools.reduce(getattr, middle, homes.get(first) or getattr(keras, first))
        earlier = getattr(owner, name, None)
        wrap(owner, name, correction)
        if first in homes and earlier is not None:
            _replace_exports(earlier, getattr(owner, name), owner.__name__.partition(".")[0])
    for name, aliases in ALIASES.items():
        vars(homes["losses"]).update(dict.fromkeys(aliases, getattr(homes["losses"], name)))
    keras.metrics.cosine = keras.metrics.cosine_proximity
    metrics = vars(sys.modules[keras.metrics.get.__module__])
    metrics.setdefault("cosine", metrics.get("cosine_similarity"))


def _replace_exports(earlier: Any, corrected: Any, package: str) -> None:
    for name, module in list(sys.modules.items()):
        if name.startswith(package + "."):
            # Keras's public modules are wrappers, which keep copies of what they were asked for.
            for names in (vars(module), vars(vars(module).get("_tfmw_wrapped_module", module))):
                names.update({key: corrected for key, value in names.items() if value is earlier})


def honour_old_optimizer_arguments() -> None:
    """The optimizers of Keras 2.11 and later ignore `lr` and reject `decay`."""
    for name in OPTIMIZERS:
        present = getattr(tf.keras.optimizers, name, None)
        earlier = getattr(getattr(tf.keras.optimizers, "legacy", None), name, None)
        if hasattr(earlier, "_set_hyper") and present is not None and present is not earlier:
            present.__new__ = staticmethod(functools.partial(_either_optimizer, earlier))


def _either_optimizer(earlier: Any, present: Any, *args: Any, **kwargs: Any) -> Any:
    is_old_call = present.__name__ == earlier.__name__ and not {"lr", "decay"}.isdisjoint(kwargs)
    return earlier(*args, **kwargs) if is_old_call else object.__new__(present)
