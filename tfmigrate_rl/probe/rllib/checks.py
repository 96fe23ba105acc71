"""What RLlib needs of a model and does not check. Each is tested on a model that was built."""

import contextlib
from typing import Any, Dict, Iterator, List, Optional

import numpy as np

from ..context import current_line, defined_at, describe_error, internal, tf
from . import policies, spaces
from .policies import Setup, listed, run_model
from .spaces import from_rllib

Fault = Dict[str, Any]
EXAMPLE = (0.5, 0.6, 0.7, 0.8)
NAMES_SHOWN = 3


def fault(kind: str, message: str, line: Optional[str] = None, **more: Any) -> Fault:
    """`line` is `path:number`. With `fixable`, the code has the one shape that a fix is for."""
    return dict({"kind": kind, "message": message, "line": line, "fixable": False}, **more)


def names(variables: List[Any]) -> str:
    shown = ", ".join(variable.name.partition(":")[0] for variable in variables[:NAMES_SHOWN])
    more = len(variables) - NAMES_SHOWN
    return shown + (" and {} more".format(more) if more > 0 else "")


@contextlib.contextmanager
def patched(owner: Any, name: str, wrapper: Any) -> Iterator[None]:
    """Within the block, `owner.name(...)` calls `wrapper(original, ...)`."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))
    try:
        yield
    finally:
        setattr(owner, name, original)


class BuiltModel:
    """A model, with one forward pass."""

    def __init__(self, model_class: Any, setup: Setup, rows: int) -> None:
        self.model_class, self.setup, self.rows = model_class, setup, rows
        self.model = policies.from_catalog(model_class, setup)
        self.inputs = policies.model_inputs(self.model, setup, 0, rows)
        with tf.GradientTape() as tape:
            self.outputs = run_model(self.model, self.inputs)
        self.used = list(tape.watched_variables())
        self.width = int(self.outputs["logits"].shape[-1])


def output_width(built: BuiltModel) -> Iterator[Fault]:
    setup, width = built.setup, built.width
    chosen, needed = policies.distribution(setup)
    # A model that sets `num_outputs` itself gives features, for a wrapper such as `use_lstm`.
    if not setup.get("certain") or width in (needed, built.model.num_outputs):
        return
    actions = spaces.space(setup["action_space"])
    line = defined_at(built.model_class.forward)
    if spaces.kind(actions) != "Box":
        message = "{} needs {} outputs, and `forward` gives {}".format(actions, needed, width)
        yield fault("output-width", message, line)
        return
    size = needed // 2
    message = (
        "a Box of {0} needs {1} outputs, {0} for the mean and {0} for `log_std`, and `forward` "
        "gives {2}".format(size, needed, width)
    )
    if width == 2 and size == 2:
        message += _lost_action(chosen, built)
    elif width % 2 == 0:
        message += ": RLlib takes the last {} as `log_std`".format(width // 2)
    yield fault("missing-log-std" if width == size else "output-width", message, line, fixable=True)


def _lost_action(chosen: Any, built: BuiltModel) -> str:
    output = list(EXAMPLE[: built.width])
    mean = chosen(tf.constant([output]), built.model).deterministic_sample().numpy()[0]
    unit = spaces.space("Box(-1, 1, ({},))".format(built.width))
    action = from_rllib("utils.spaces.space_utils", "unsquash_action")(mean, unit)
    shown = [round(float(number), 3) for number in action]
    return ": the second is taken as `log_std`, so output {} becomes action {}".format(
        output, shown
    )


def value_function(built: BuiltModel, needs_critic: bool) -> Iterator[Fault]:
    value = built.outputs.get("value")
    is_backbone = built.model.num_outputs != policies.model_arguments(built.setup)[2]
    if built.setup["dqn"] or not needs_critic or is_backbone:
        return
    if value is None:
        message = "the model has no `value_function`, so PPO raises NotImplementedError"
        yield fault("missing-value", message, fixable=True)
    elif list(np.shape(value)) != [built.rows]:
        shape = list(np.shape(value))
        message = "for {} observations `value_function` gives shape {}, not {}".format(
            built.rows, shape, [built.rows]
        )
        line = defined_at(built.model_class.value_function)
        yield fault("value-shape", message, line, fixable=np.size(value) == built.rows)


def batch_size(built: BuiltModel) -> Iterator[Fault]:
    """`eager_tracing`, the default, traces again with an open batch size once it has changed."""
    if built.rows != policies.ROWS:
        message = "`forward` works on {} observations, but not on {}"
        line = _failure(built, policies.ROWS) or defined_at(built.model_class.forward)
        yield fault("static-batch", message.format(built.rows, policies.ROWS), line)
        return
    error = _trace(built, lambda tensor: [None, *tensor.shape[1:]])
    if error and not _trace(built, lambda tensor: tensor.shape):
        message = "`forward` fails once RLlib traces it with an open batch size"
        yield fault("static-batch", message, failed_at(error), fixable=True)


def failed_at(error: Dict[str, Any]) -> Optional[str]:
    return str(error["lines"][-1]) if error["lines"] else None


def _failure(built: BuiltModel, rows: int) -> Optional[str]:
    try:
        run_model(built.model, policies.model_inputs(built.model, built.setup, 0, rows))
    except Exception as error:
        return failed_at(describe_error(error))
    return None


def _trace(built: BuiltModel, shape_of: Any) -> Optional[Dict[str, Any]]:
    specs = tf.nest.map_structure(lambda x: tf.TensorSpec(shape_of(x), x.dtype), built.inputs)
    traced = tf.function(lambda inputs: run_model(built.model, inputs), autograph=False)
    try:
        traced.get_concrete_function(specs)
    except Exception as error:
        return describe_error(error)
    return None


def gradients(built: BuiltModel) -> Iterator[Fault]:
    """A variable that reaches the outputs only through NumPy is never trained."""
    lines: List[str] = []

    def note(convert: Any, *args: Any, **kwargs: Any) -> Any:
        if is_watched(args[0]):
            lines.append(current_line() or "")
        return convert(*args, **kwargs)

    def is_watched(tensor: Any) -> bool:
        return bool(tensor.dtype.is_floating and recorder.should_record_backprop([tensor]))

    recorder = internal("eager.record") or internal("eager.tape")
    eager_tensor = internal("framework.ops")._EagerTensorBase
    with contextlib.ExitStack() as stack:
        for name in ("numpy", "__array__"):
            stack.enter_context(patched(eager_tensor, name, note))
        # What the user cuts on purpose is no fault.
        stack.enter_context(patched(tf, "stop_gradient", lambda _, x, name=None: tf.identity(x)))
        tape = stack.enter_context(tf.GradientTape())
        outputs = tf.nest.flatten(run_model(built.model, built.inputs))
    trained = {id(variable) for variable in listed(built.model.trainable_variables())}
    used = [variable for variable in tape.watched_variables() if id(variable) in trained]
    outputs = [each for each in outputs if tf.is_tensor(each) and each.dtype.is_floating]
    found = tape.gradient(outputs, used) if used and outputs else [None] * len(used)
    cut = [variable for variable, gradient in zip(used, found) if gradient is None]
    if cut and any(lines):
        message = "a tensor leaves TensorFlow here, so no gradient reaches " + names(cut)
        yield fault("cut-gradient", message, next(filter(None, lines)))


def keyed_by_name(built: BuiltModel) -> Iterator[Fault]:
    model, base = built.model, from_rllib("models.tf.tf_modelv2", "TFModelV2")
    for name in ("variables", "trainable_variables"):
        line = defined_at(getattr(built.model_class, name))
        try:
            keyed, plain = getattr(model, name)(as_dict=True), listed(getattr(model, name)())
        except TypeError:
            continue
        if not (line and isinstance(keyed, dict) and keyed):
            continue
        if all(key == variable.name for key, variable in keyed.items()):
            message = "`{}` keys its dict by `var.name`, which eager mode does not make unique"
            if len(keyed) < len(plain):
                message += ": it keeps {} of {}".format(len(keyed), len(plain))
            own = list(map(id, getattr(base, name)(model)))
            is_needless = own == list(map(id, plain))
            yield fault("keyed-by-name", message.format(name), line, fixable=is_needless)


def frozen_layers(built: BuiltModel) -> Iterator[Fault]:
    """RLlib reads each variable's own flag, which a layer's does not change."""
    layers = []

    def note(call: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        layers.append(layer)
        return call(layer, *args, **kwargs)

    with patched(tf.keras.layers.Layer, "__call__", note):
        run_model(built.model, built.inputs)
    frozen = {id(weight) for layer in layers if not layer.trainable for weight in layer.weights}
    trained = [v for v in listed(built.model.trainable_variables()) if id(v) in frozen]
    if trained:
        with tf.GradientTape() as tape:
            outputs = run_model(built.model, built.inputs)
        found = tape.gradient([outputs["logits"], outputs.get("value", tf.zeros(1))], trained)
        trained = [variable for variable, gradient in zip(trained, found) if gradient is not None]
    if trained:
        message = "`trainable = False` freezes nothing here: RLlib still trains " + names(trained)
        yield fault("not-frozen", message, word="trainable")


def keras_3_layers(built: BuiltModel) -> Iterator[Fault]:
    """`import keras` gives Keras 3 even under TF_USE_LEGACY_KERAS=1."""
    for name, value in vars(built.model).items():
        parts = value.values() if isinstance(value, dict) else value if type(value) is list else ()
        for part in (value, *parts):
            is_keras = any(base.__module__.startswith("keras.") for base in type(part).__mro__)
            if is_keras and hasattr(part, "weights") and not isinstance(part, tf.Module):
                message = "`self.{}` is made with Keras 3, whose variables RLlib does not find"
                yield fault("keras-3", message.format(name), word=name)
                return
