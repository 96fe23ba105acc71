import os
import tempfile

import numpy as np
import tensorflow as tf

from tf2_support import (
    GRUCell,
    GradientDescent,
    GraphSaver,
    Input,
    LSTMCell,
    RNNCell,
    compute,
    dynamic_rnn,
    functions_of,
    listed_state,
    other_gradients,
    scoped_layer,
    scoped_rnn,
    scoped_variable,
    weight_scope,
)


def wave(shape, dtype=None, partition_info=None):
    return tf.constant(np.sin(np.arange(np.prod(shape))).reshape(shape) / 2, tf.float32)


def reverse(x, scale):
    @tf.RegisterGradient("Reversed")
    def gradient(op, grad):
        return [-grad * scale]

    with other_gradients({"Identity": "Reversed"}):
        y = tf.identity(x)
    return y


x = Input([None, 3, 2], tf.float32)
start = Input([None, 7], tf.float32)
scale = Input([], tf.float32)
class FlatStack(RNNCell):
    """Cells on top of one another, with their states side by side in one tensor."""

    def __init__(self, cells):
        super().__init__(name="multi_rnn_cell")
        self.cells = cells

    state_size = property(lambda self: sum(cell.state_size for cell in self.cells))
    output_size = property(lambda self: self.cells[-1].output_size)

    def call(self, inputs, state):
        states = tf.split(state, [cell.state_size for cell in self.cells], 1)
        for number, cell in enumerate(self.cells):
            with weight_scope("cell_%d" % number):
                inputs, states[number] = cell(inputs, states[number])
        return inputs, tf.concat(states, 1)


def linear_map(args, output_size, bias, names=("kernel", "bias")):
    inputs = tf.concat(list(args) if isinstance(args, (list, tuple)) else [args], 1)
    outputs = tf.matmul(inputs, scoped_variable(names[0], [inputs.shape.as_list()[1], output_size]))
    zeros = tf.zeros_initializer()
    return outputs + scoped_variable(names[1], [output_size], None, zeros) if bias else outputs


def build_train(x, start, scale):
    with weight_scope("net", initializer=wave):
        cells = [scoped_layer(LSTMCell, 2, state_is_tuple=False, default_name="basic_lstm_cell"), scoped_layer(GRUCell, 3)]
        stack = FlatStack(cells)
        outputs, state = scoped_rnn(dynamic_rnn, stack, x, initial_state=start)
        domain = linear_map([reverse(outputs[:, -1], scale), x[:, 0]], 1, True)
    loss = tf.reduce_mean(tf.square(domain - 1))
    train = GradientDescent(0.3, state=listed_state).minimize(loss)
    return state, loss, train


state, loss, train = functions_of(build_train, x, start, scale)
saver = GraphSaver()

path = os.path.join(tempfile.mkdtemp(), "model")
feeds = {x: np.cos(np.arange(12.0)).reshape(2, 3, 2), start: np.ones((2, 7)), scale: 2.0}
saver.save(path)
for _ in range(3):
    print(compute([loss, train], feeds)[0], *compute(state, feeds)[0])
GraphSaver.first().restore(path)
print(compute(loss, feeds))
print(*(name for name, _ in tf.train.list_variables(path)))
