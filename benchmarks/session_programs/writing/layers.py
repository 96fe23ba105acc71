"""One layer, in the author's library of choice."""

from dataclasses import dataclass

from benchmarks.session_programs.writing import starts
from benchmarks.session_programs.writing.draft import Draft, block, lines

BIAS_START = "tf.constant_initializer(0.1)"
CONVOLUTION = "tf.nn.conv2d({}, {}, strides=[1, 1, 1, 1], padding='SAME')"


@dataclass(frozen=True)
class Layer:
    name: str
    shape: str
    """Of its kernel."""
    units: str
    activation: str = ""
    convolves: bool = False
    has_bias: bool = True


def library(draft: Draft, *, must_reuse: bool = False) -> str:
    variable = 0 if must_reuse else 24
    return draft.habit("layers", variable=variable, get_variable=28, layers=35, contrib=13)


def write_layer(draft: Draft, layer: Layer, source: str, result: str) -> tuple[str, list[str]]:
    """The statements, and the names that they give to the layer's variables, if any."""
    seed = str(draft.random.randrange(100))
    if library(draft) in ("layers", "contrib"):
        return f"{result} = {_library_call(draft, layer, source, seed)}", []
    helped = draft.habit("variables", helper=3, inline=2) == "helper"
    if library(draft) == "get_variable" and helped and layer.has_bias and not layer.convolves:
        call = f"{_linear_helper(draft)}({source}, {layer.units}, '{layer.name}', {seed})"
        return f"{result} = {_activated(layer, call)}", []
    kernel, bias = f"w_{layer.name}", f"b_{layer.name}"
    product = (CONVOLUTION if layer.convolves else "tf.matmul({}, {})").format(source, kernel)
    made = _variables(draft, layer, seed, helped)
    code = lines(
        f"{kernel} = {made[0]}",
        f"{bias} = {made[1]}" if layer.has_bias else "",
        f"{result} = {_activated(layer, f'{product} + {bias}' if layer.has_bias else product)}",
    )
    if library(draft) == "get_variable":
        code = block(f"with tf.variable_scope('{layer.name}')", code)
    return code, [kernel, bias] if layer.has_bias else [kernel]


def batch_norm(draft: Draft, source: str, training: str) -> str:
    if library(draft) == "layers" or draft.chance(0.3):
        return f"tf.layers.batch_normalization({source}, momentum=0.8, training={training})"
    at_once = ", updates_collections=None" if draft.chance(0.4, "batch norm in place") else ""
    return (
        f"tf.contrib.layers.batch_norm({source}, decay=0.8, scale=True, "
        f"is_training={training}{at_once})"
    )


def dropout(draft: Draft, source: str, keep: str) -> str:
    if library(draft) == "layers" and draft.chance(0.5):
        return f"tf.layers.dropout({source}, rate=1.0 - {keep}, training=True)"
    return f"tf.nn.dropout({source}, {draft.one_of('', 'keep_prob=')}{keep})"


def pool_and_flatten(draft: Draft, source: str, width: int) -> str:
    match library(draft):
        case "layers":
            return f"tf.layers.flatten(tf.layers.max_pooling2d({source}, 2, 2))"
        case "contrib":
            return f"{_contrib(draft)}.flatten({_contrib(draft)}.max_pool2d({source}, 2))"
    pooled = f"tf.nn.max_pool({source}, [1, 2, 2, 1], [1, 2, 2, 1], padding='SAME')"
    return f"tf.reshape({pooled}, [-1, {width}])"


def _activated(layer: Layer, code: str) -> str:
    return f"{layer.activation}({code})" if layer.activation else code


def _contrib(draft: Draft) -> str:
    return "slim" if draft.habit("contrib", slim=2, layers=3) == "slim" else "tf.contrib.layers"


def _library_call(draft: Draft, layer: Layer, source: str, seed: str) -> str:
    arguments = [source, layer.units, "3" if layer.convolves else ""]
    start = starts.initializer(draft, layer.shape, seed)
    explicit = starts.kind(draft) != "loaded" or draft.chance(0.4)
    named = draft.habit("layer names", given=3, automatic=2) == "given"
    if library(draft) == "layers":
        function = "tf.layers.conv2d" if layer.convolves else "tf.layers.dense"
        arguments += [
            "padding='same'" if layer.convolves else "",
            layer.activation and f"activation={layer.activation}",
            "" if layer.has_bias else "use_bias=False",
            f"kernel_initializer={start}" if explicit else "",
            f"bias_initializer={BIAS_START}" if layer.has_bias and draft.chance(0.3) else "",
            f"name='{layer.name}'" if named else "",
        ]
    else:
        function = f"{_contrib(draft)}.{'conv2d' if layer.convolves else 'fully_connected'}"
        arguments += [
            "" if layer.activation == "tf.nn.relu" else f"activation_fn={layer.activation or None}",
            f"weights_initializer={start}" if explicit else "",
            "" if layer.has_bias else "biases_initializer=None",
            f"scope='{layer.name}'" if named else "",
        ]
    return f"{function}({', '.join(filter(None, arguments))})"


def _variables(draft: Draft, layer: Layer, seed: str, helped: bool) -> tuple[str, str]:
    if library(draft) == "get_variable":
        start = starts.initializer(draft, layer.shape, seed)
        return (
            f"tf.get_variable('w', {layer.shape}, initializer={start})",
            f"tf.get_variable('b', [{layer.units}], initializer={BIAS_START})",
        )
    if not helped:
        name = draft.one_of("", f", name='w_{layer.name}'")
        return (
            f"tf.Variable({starts.value(draft, layer.shape, seed)}{name})",
            f"tf.Variable(tf.zeros([{layer.units}]))",
        )
    start = starts.value(draft, "shape", "seed")
    seeded = start.endswith("seed)")
    header = f"def make_weight(shape{', seed' * seeded})"
    draft.helper(block(header, f"return tf.Variable({start})"))
    draft.helper(
        block("def make_bias(size)", "return tf.Variable(tf.constant(0.05, shape=[size]))")
    )
    return f"make_weight({layer.shape}{f', {seed}' * seeded})", f"make_bias({layer.units})"


def _linear_helper(draft: Draft) -> str:
    width = draft.one_of("x.get_shape().as_list()[-1]", "x.get_shape()[1].value", "int(x.shape[1])")
    start = starts.initializer(draft, "[n_in, n_out]", "seed")
    return draft.helper(f"""
        def linear(x, n_out, name, seed):
            n_in = {width}
            with tf.variable_scope(name):
                w = tf.get_variable('w', [n_in, n_out], initializer={start})
                b = tf.get_variable('b', [n_out], initializer={BIAS_START})
                return {draft.one_of("tf.matmul(x, w) + b", "tf.nn.bias_add(tf.matmul(x, w), b)")}
    """)
