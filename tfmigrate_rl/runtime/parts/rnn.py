"""Recurrent cells with TF1's weight layout, and the loops that run them."""

from __future__ import annotations

import collections
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.operations import where_rows
from tfmigrate_rl.runtime.parts.table import initial_value, weight_scope

LSTMStateTuple = collections.namedtuple("LSTMStateTuple", ["c", "h"])


def _zero_state(sizes: Any, batch_size: Any, dtype: Any) -> Any:
    return tf.nest.map_structure(lambda n: tf.zeros([batch_size, *tf.TensorShape(n)], dtype), sizes)


class _Cell(tf.Module):
    """Called with a step's inputs and the state, it returns the outputs and the next state."""

    def __init__(
        self, num_units: int, activation: Any = None, dtype: Any = None, **initializers: Any
    ) -> None:
        super().__init__(name="cell")
        self.output_size = num_units
        self._activation = tf.keras.activations.get(activation or tf.tanh)
        self._initializers = initializers
        self._weights: dict[str, tf.Variable] = {}

    @property
    def state_size(self) -> Any:
        return self.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return _zero_state(self.state_size, batch_size, dtype)

    def _affine(self, prefix: str, parts: list[Any], width: int, bias: str = "zeros") -> Any:
        inputs = tf.concat(parts, 1)
        kernel = self._weight(prefix, "kernel", [inputs.shape[1], width], inputs.dtype, None)
        return inputs @ kernel + self._weight(prefix, "bias", [width], inputs.dtype, bias)

    def _weight(self, prefix: str, role: str, shape: list[int], dtype: Any, usual: Any) -> Any:
        name, initializer = prefix + role, self._initializers.get(f"{role}_initializer") or usual
        if name not in self._weights:
            with tf.init_scope():
                self._weights[name] = tf.Variable(
                    lambda: initial_value(initializer, shape, dtype), name=name
                )
        return self._weights[name]


class BasicRNNCell(_Cell):
    def __call__(self, inputs: Any, state: Any) -> Any:
        outputs = self._activation(self._affine("", [inputs, state], self.output_size))
        return outputs, outputs


class GRUCell(_Cell):
    def __call__(self, inputs: Any, state: Any) -> Any:
        gates = self._affine("gates/", [inputs, state], 2 * self.output_size, bias="ones")
        reset, keep = tf.split(tf.sigmoid(gates), 2, axis=1)
        candidate = self._affine("candidate/", [inputs, reset * state], self.output_size)
        outputs = keep * state + (1 - keep) * self._activation(candidate)
        return outputs, outputs


class LSTMCell(_Cell):
    """Gates are stored as i, j, f, o, and `forget_bias` is added at run time."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        cell_clip: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(num_units, **options)
        self._forget_bias, self._is_tuple, self._clip = forget_bias, state_is_tuple, cell_clip

    @property
    def state_size(self) -> Any:
        units = self.output_size
        return LSTMStateTuple(units, units) if self._is_tuple else 2 * units

    def __call__(self, inputs: Any, state: Any) -> Any:
        c, h = state if self._is_tuple else tf.split(state, 2, axis=1)
        i, j, f, o = tf.split(self._affine("", [inputs, h], 4 * self.output_size), 4, axis=1)
        c = c * tf.sigmoid(f + self._forget_bias) + tf.sigmoid(i) * self._activation(j)
        if self._clip is not None:
            c = tf.clip_by_value(c, -self._clip, self._clip)
        h = self._activation(c) * tf.sigmoid(o)
        return h, LSTMStateTuple(c, h) if self._is_tuple else tf.concat([c, h], 1)


class MultiRNNCell(_Cell):
    def __init__(self, cells: Any) -> None:
        super().__init__(cells[-1].output_size)
        self._cells = list(cells)
        self._home: Any = None

    @property
    def state_size(self) -> Any:
        return tuple(cell.state_size for cell in self._cells)

    def __call__(self, inputs: Any, state: Any) -> Any:
        states = []
        with weight_scope(self._home, "multi_rnn_cell") as self._home:
            for index, cell in enumerate(self._cells):
                with weight_scope(f"cell_{index}"):
                    inputs, after = cell(inputs, state[index])
                states.append(after)
        return inputs, tuple(states)


class StackedCells(_Cell):
    """Each cell's outputs are the next one's inputs, and the state is a tuple of theirs."""

    def __init__(self, cells: Any) -> None:
        super().__init__(cells[-1].output_size)
        self._cells = list(cells)

    @property
    def state_size(self) -> Any:
        return tuple(cell.state_size for cell in self._cells)

    def __call__(self, inputs: Any, state: Any) -> Any:
        states = []
        for cell, before in zip(self._cells, state, strict=True):
            inputs, after = cell(inputs, before)
            states.append(after)
        return inputs, tuple(states)


def cell_weights(cell: Any) -> list[tf.Variable]:
    """In the order in which they were made. A module's own list is sorted by name."""
    inner = getattr(cell, "_cells", None) or ([cell._cell] if hasattr(cell, "_cell") else [])
    return [*cell._weights.values(), *(weight for each in inner for weight in cell_weights(each))]


class ResidualWrapper(_Cell):
    def __init__(self, cell: Any) -> None:
        super().__init__(cell.output_size)
        self._cell = cell

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    def __call__(self, inputs: Any, state: Any) -> Any:
        outputs, state = self._cell(inputs, state)
        return inputs + outputs, state


class DropoutWrapper(ResidualWrapper):
    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        *_: Any,
        seed: Any = None,
        **__: Any,
    ) -> None:
        """The other arguments are for dropout of the state, which is not done here."""
        super().__init__(cell)
        # One seed for both would drop the same units twice.
        self._seeds = (None, None) if seed is None else (seed + 1, seed + 2)
        self._input_rate, self._output_rate = 1 - input_keep_prob, 1 - output_keep_prob

    def __call__(self, inputs: Any, state: Any) -> Any:
        inputs = tf.nn.dropout(inputs, self._input_rate, seed=self._seeds[0])
        outputs, state = self._cell(inputs, state)
        return tf.nn.dropout(outputs, self._output_rate, seed=self._seeds[1]), state


def _advance(cell: Any, inputs: Any, state: Any, time: Any, lengths: Any) -> Any:
    """One step. A sequence that has ended gives zeros and keeps its state."""
    outputs, after = cell(inputs, state)
    if lengths is None:
        return outputs, after
    live = time < tf.cast(lengths, tf.int32)
    pairs = zip(tf.nest.flatten(after), tf.nest.flatten(state), strict=True)
    kept = [where_rows(live, new, old) for new, old in pairs]
    return where_rows(live, outputs, tf.zeros_like(outputs)), tf.nest.pack_sequence_as(after, kept)


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    time_major: bool = False,
) -> Any:
    """Run `cell` over a [batch, time, features] tensor. Returns all outputs and the last state."""

    def swapped(x: Any) -> Any:
        return x if time_major else tf.transpose(x, [1, 0, *range(2, x.shape.rank or 3)])

    steps = swapped(tf.convert_to_tensor(inputs))
    start = cell.zero_state(tf.shape(steps)[1], steps.dtype)
    if initial_state is not None:
        given = [tf.convert_to_tensor(part, steps.dtype) for part in tf.nest.flatten(initial_state)]
        start = tf.nest.pack_sequence_as(start, given)

    def step(time: Any, outputs: Any, state: Any) -> Any:
        output, state = _advance(cell, steps[time], state, time, sequence_length)
        return time + 1, outputs.write(time, output), state

    length = longest = tf.shape(steps)[0]
    if sequence_length is not None:
        longest = tf.clip_by_value(tf.reduce_max(tf.cast(sequence_length, tf.int32)), 1, length)
    loose = tf.nest.map_structure(lambda part: tf.TensorShape([None, *part.shape[1:]]), start)
    _, outputs, state = tf.while_loop(
        lambda time, *_: time < longest,
        step,
        (0, tf.TensorArray(steps.dtype, longest), start),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape(None), loose),
    )
    shape = [*steps.shape[:2], *tf.TensorShape(cell.output_size)]
    padded = tf.pad(outputs.stack(), [[0, length - longest]] + [[0, 0]] * (len(shape) - 1))
    return swapped(tf.ensure_shape(padded, shape)), state


def static_rnn(
    cell: Any,
    inputs: Any,
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
) -> Any:
    """Run `cell` over a list of [batch, features] tensors."""
    state, outputs = initial_state, []
    if state is None:
        state = cell.zero_state(tf.shape(inputs[0])[0], inputs[0].dtype)
    for time, step in enumerate(inputs):
        output, state = _advance(cell, step, state, time, sequence_length)
        outputs.append(output)
    return outputs, state


def scoped_rnn(run: Callable[..., Any], *args: Any, scope: Any = None, **options: Any) -> Any:
    """`dynamic_rnn` or `static_rnn`, for cells that find their weights by scope."""
    with weight_scope(scope or "rnn"):
        return run(*args, **options)


def bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    time_major: bool = False,
    scope: Any = None,
) -> Any:
    def backwards(steps: Any) -> Any:
        time = int(not time_major)
        if sequence_length is None:
            return tf.reverse(steps, [time])
        return tf.reverse_sequence(steps, sequence_length, time, 1 - time)

    shared = {"sequence_length": sequence_length, "time_major": time_major}
    with weight_scope(scope or "bidirectional_rnn"):
        with weight_scope("fw"):
            fw = dynamic_rnn(cell_fw, inputs, initial_state=initial_state_fw, **shared)
        with weight_scope("bw"):
            bw = dynamic_rnn(cell_bw, backwards(inputs), initial_state=initial_state_bw, **shared)
    return (fw[0], backwards(bw[0])), (fw[1], bw[1])
