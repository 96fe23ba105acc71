"""The cells of `contrib.rnn` that moved nowhere."""

import functools
from typing import Any, Dict

from ..context import tf1

_CLASSES = ("LayerNormBasicLSTMCell", "NASCell", "OutputProjectionWrapper", "LSTMBlockCell")


def _normalized(x: Any, scope: str, gain: float, shift: float) -> Any:
    with tf1.variable_scope(scope):
        gamma = tf1.get_variable("gamma", x.shape[1:], x.dtype, tf1.constant_initializer(gain))
        beta = tf1.get_variable("beta", x.shape[1:], x.dtype, tf1.constant_initializer(shift))
    centred = x - tf1.reduce_mean(x, 1, True)
    return centred * tf1.rsqrt(tf1.reduce_mean(centred**2, 1, True) + 1e-12) * gamma + beta


def _linear(args: Any, output_size: int, bias: bool, names: Any = ("kernel", "bias")) -> Any:
    product = _times(tf1.concat(tf1.nest.flatten(args), 1), names[0], output_size)
    zeros = tf1.zeros_initializer()
    return product + (tf1.get_variable(names[1], [output_size], initializer=zeros) if bias else 0)


def _times(x: Any, name: str, width: int) -> Any:
    return tf1.matmul(x, tf1.get_variable(name, [x.shape[1], width], x.dtype))


@functools.lru_cache(maxsize=None)
def classes() -> Dict[str, Any]:
    """Made on demand, since their base needs tf-keras."""
    home = tf1.nn.rnn_cell
    base: Any = home.RNNCell

    class WithMemory(base):
        output_size = property(lambda self: self.units)
        state_size = property(lambda self: home.LSTMStateTuple(self.units, self.units))

    class LayerNormBasicLSTMCell(WithMemory):
        def __init__(
            self,
            num_units: int,
            forget_bias: float = 1.0,
            *,
            activation: Any = tf1.tanh,
            layer_norm: bool = True,
            norm_gain: float = 1.0,
            norm_shift: float = 0.0,
            dropout_keep_prob: Any = 1.0,
            dropout_prob_seed: Any = None,
            reuse: Any = None,
        ) -> None:
            super().__init__(_reuse=reuse)
            self.units, self.forget_bias, self.squash = num_units, forget_bias, activation
            self.normalizes, self.gain, self.shift = layer_norm, norm_gain, norm_shift
            self.keep_prob, self.seed = dropout_keep_prob, dropout_prob_seed

        def call(self, inputs: Any, state: Any) -> Any:
            def norm(x: Any, scope: str) -> Any:
                return _normalized(x, scope, self.gain, self.shift) if self.normalizes else x

            joined = _times(tf1.concat([inputs, state[1]], 1), "kernel", 4 * self.units)
            if not self.normalizes:
                joined += tf1.get_variable("bias", [4 * self.units], joined.dtype)
            scopes = ("input", "transform", "forget", "output")
            entry, new, forget, out = map(norm, tf1.split(joined, 4, 1), scopes)
            new = tf1.nn.dropout(self.squash(new), self.keep_prob, seed=self.seed)
            kept = state[0] * tf1.sigmoid(forget + self.forget_bias)
            memory = norm(kept + tf1.sigmoid(entry) * new, "state")
            outputs = self.squash(memory) * tf1.sigmoid(out)
            return outputs, home.LSTMStateTuple(memory, outputs)

    class NASCell(WithMemory):
        def __init__(self, num_units: int, *, reuse: Any = None) -> None:
            super().__init__(_reuse=reuse)
            self.units = num_units

        def call(self, inputs: Any, state: Any) -> Any:
            tanh, sigmoid, relu = tf1.tanh, tf1.sigmoid, tf1.nn.relu
            own = tf1.split(_times(state[1], "recurrent_kernel", 8 * self.units), 8, 1)
            given = tf1.split(_times(inputs, "kernel", 8 * self.units), 8, 1)
            leaves = [
                squash(own[at] * given[at] if at == 3 else own[at] + given[at])
                for at, squash in enumerate([sigmoid, relu] * 2 + [tanh, sigmoid] * 2)
            ]
            memory = tanh(tanh(leaves[0] * leaves[1]) + state[0]) * tanh(leaves[2] + leaves[3])
            gate = tanh(tanh(leaves[4] * leaves[5]) + sigmoid(leaves[6] + leaves[7]))
            outputs = tanh(memory * gate)
            return outputs, home.LSTMStateTuple(memory, outputs)

    class OutputProjectionWrapper(base):
        output_size = property(lambda self: self.width)
        state_size = property(lambda self: self.inner.state_size)

        def __init__(self, cell: Any, output_size: int, activation: Any = None) -> None:
            super().__init__()
            self.inner, self.width, self.squash = cell, output_size, activation or tf1.identity

        def call(self, inputs: Any, state: Any) -> Any:
            outputs, state = self.inner(inputs, state)
            outputs = _times(outputs, "kernel", self.width)
            bias = tf1.get_variable("bias", [self.width], initializer=tf1.zeros_initializer())
            return self.squash(outputs + bias), state

    def block_cell(num_units: int, forget_bias: float = 1.0, **naming: Any) -> Any:
        return home.BasicLSTMCell(num_units, forget_bias, **dict({"name": "lstm_cell"}, **naming))

    made = (LayerNormBasicLSTMCell, NASCell, OutputProjectionWrapper, block_cell)
    return dict(zip(_CLASSES, made))


def stack_bidirectional_dynamic_rnn(
    cells_fw: Any, cells_bw: Any, inputs: Any, *, scope: Any = None, **options: Any
) -> Any:
    states: Any = []
    with tf1.variable_scope(scope or "stack_bidirectional_rnn"):
        for level in range(len(cells_fw)):
            with tf1.variable_scope("cell_{}".format(level)):
                both, state = tf1.nn.bidirectional_dynamic_rnn(
                    cells_fw[level], cells_bw[level], inputs, **options
                )
            inputs, states = tf1.concat(both, -1), [*states, state]
    return (inputs, *zip(*states))


def __getattr__(name: str) -> Any:
    if name not in _CLASSES:
        raise AttributeError(name)
    return classes()[name]
