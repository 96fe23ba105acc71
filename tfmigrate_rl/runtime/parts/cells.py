"""The rarer recurrent cells, with TF1's weight layout, and the base of a project's own."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.layers import _default_name
from tfmigrate_rl.runtime.parts.rnn import LSTMCell, LSTMStateTuple, _zero_state
from tfmigrate_rl.runtime.parts.table import scoped_variable, weight_scope


class RNNCell:
    """A subclass has `state_size`, `output_size` and `call`, and perhaps `build`."""

    built, trainable = False, True
    _own_name: Any = None
    _own_scope: Any = None

    def __init__(
        self, trainable: bool = True, name: Any = None, dtype: Any = None, _reuse: Any = None
    ) -> None:
        self.trainable, self._own_name = trainable, name
        self._own_scope = (name or _default_name(type(self))) if _reuse else None

    def __call__(self: Any, inputs: Any, state: Any, scope: Any = None) -> Any:
        name = self._own_name or _default_name(type(self))
        home = self._own_scope if self.built else scope or self._own_scope
        with weight_scope(home, name, reuse=self.built) as self._own_scope:
            if not self.built and hasattr(self, "build"):
                self.build(tf.nest.map_structure(lambda part: part.shape, inputs))
            self.built = True
            return self.call(inputs, state)

    def add_weight(self, *args: Any, **options: Any) -> Any:
        if not self.trainable:
            options["trainable"] = False
        return scoped_variable(*args, **options)

    add_variable = add_weight

    def zero_state(self: Any, batch_size: Any, dtype: Any) -> Any:
        return _zero_state(self.state_size, batch_size, dtype)


class ProjectedLSTMCell(LSTMCell):
    """Its gates may look at the memory, and its outputs may be projected to another width."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(num_units, **options)
        self._units, self.output_size = num_units, num_proj or num_units
        self._peeps, self._projects, self._output_clip = use_peepholes, num_proj, proj_clip

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._units, self.output_size)
        return sizes if self._is_tuple else sum(sizes)

    def __call__(self, inputs: Any, state: Any) -> Any:
        units, start = self._units, self._initializers.get("kernel_initializer")

        def peep(gate: str, memory: Any) -> Any:
            if not self._peeps:
                return 0.0
            return memory * self._weight("", f"w_{gate}_diag", [units], inputs.dtype, start)

        c, h = state if self._is_tuple else tf.split(state, [units, self.output_size], axis=1)
        i, j, f, o = tf.split(self._affine("", [inputs, h], 4 * units), 4, axis=1)
        kept = c * tf.sigmoid(f + self._forget_bias + peep("f", c))
        c = kept + tf.sigmoid(i + peep("i", c)) * self._activation(j)
        if self._clip is not None:
            c = tf.clip_by_value(c, -self._clip, self._clip)
        h = self._activation(c) * tf.sigmoid(o + peep("o", c))
        if self._projects:
            h @= self._weight("projection/", "kernel", [units, self.output_size], h.dtype, None)
            if self._output_clip is not None:
                h = tf.clip_by_value(h, -self._output_clip, self._output_clip)
        return h, LSTMStateTuple(c, h) if self._is_tuple else tf.concat([c, h], 1)


class StandardizedLSTMCell(LSTMCell):
    """Each gate, and the memory, goes through a layer normalization of its own."""

    def __init__(
        self,
        num_units: int,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(num_units, **options)
        self._starts = {"gamma": norm_gain, "beta": norm_shift} if layer_norm else {}
        self._rate, self._seed = 1 - dropout_keep_prob, dropout_prob_seed

    def __call__(self, inputs: Any, state: Any) -> Any:
        joined, width = tf.concat([inputs, state[1]], 1), 4 * self.output_size
        gates = joined @ self._weight("", "kernel", [joined.shape[1], width], joined.dtype, None)
        if not self._starts:  # this bias started as a kernel does
            start = self._initializers.get("kernel_initializer")
            gates += self._weight("", "bias", [width], joined.dtype, start)
        names = ("input", "transform", "forget", "output")
        i, j, f, o = map(self._normalized, names, tf.split(gates, 4, axis=1))
        new = tf.nn.dropout(self._activation(j), self._rate, seed=self._seed)
        c = state[0] * tf.sigmoid(f + self._forget_bias) + tf.sigmoid(i) * new
        c = self._normalized("state", c)
        h = self._activation(c) * tf.sigmoid(o)
        return h, LSTMStateTuple(c, h)

    def _normalized(self, name: str, x: Any) -> Any:
        if not self._starts:
            return x
        gamma, beta = (
            self._weight(f"{name}/", role, [x.shape[1]], x.dtype, tf.constant_initializer(start))
            for role, start in self._starts.items()
        )
        mean, variance = tf.nn.moments(x, [1], keepdims=True)
        return tf.nn.batch_normalization(x, mean, variance, beta, gamma, 1e-12)


class NASCell(LSTMCell):
    """The cell that Zoph and Le's architecture search found: a tree over eight gates."""

    def __call__(self, inputs: Any, state: Any) -> Any:
        def gates(role: str, x: Any) -> Any:
            shape, start = [x.shape[1], 8 * self.output_size], "kernel_initializer"
            kernel = self._weight("", role, shape, x.dtype, self._initializers.get(start))
            return tf.split(x @ kernel, 8, axis=1)

        old, new = gates("recurrent_kernel", state[1]), gates("kernel", inputs)
        sums = [a + b for a, b in zip(old, new, strict=True)]
        first = tf.tanh(tf.sigmoid(sums[0]) * tf.nn.relu(sums[1]))
        second = tf.tanh(tf.sigmoid(sums[2]) + tf.nn.relu(old[3] * new[3]))
        third = tf.tanh(tf.tanh(sums[4]) * tf.sigmoid(sums[5]))
        fourth = tf.sigmoid(tf.tanh(sums[6]) + tf.sigmoid(sums[7]))
        c = tf.tanh(first + state[0]) * second
        h = tf.tanh(c * tf.tanh(third + fourth))
        return h, LSTMStateTuple(c, h)
