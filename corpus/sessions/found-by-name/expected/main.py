"""Tensors and variables that are found by their names, and a graph that is frozen."""
import numpy as np
import tensorflow as tf

from tf2_support import (
    GradientDescent,
    Input,
    compute,
    frozen_graph,
    function_named,
    functions_of,
    listed_state,
    scoped_variable,
    scoped_variables,
    to_numpy,
    weight_scope,
)


def build():
    x = Input([None, 2], tf.float32, name="input")

    def build_y(x):
        with weight_scope("net"):
            w = scoped_variable("w", initializer=[[1.0], [2.0]])
            hidden = tf.tanh(tf.matmul(x, w))
        y = tf.multiply(hidden, 3.0, name="output")
        return y

    y = functions_of(build_y, x)
    return x, functions_of(
        lambda y: GradientDescent(0.1, state=listed_state).minimize(tf.reduce_sum(y)), y)


x, train = build()
print(len(tf.constant([], tf.string).numpy()),
      all(to_numpy([tf.constant(True) for v in scoped_variables()])))
compute(train, {x: np.eye(2)})
output = function_named("output:0")
given = function_named("input").outputs[0]
print(compute(output, {given: np.eye(2)}), compute("net/Tanh:0", {"input:0": [[1, 1]]}))
print(compute([v.name for v in scoped_variables(trainable=True)])[0])

frozen = frozen_graph(["output"])
nodes = {node.name: node for node in frozen.node}
print(nodes["input"].op, nodes["output"].op, any("Variable" in node.op for node in frozen.node))
constants = functions_of(
    lambda: [tf.make_ndarray(node.attr["value"].tensor) for node in frozen.node if node.op == "Const"])
print([each for each in constants if each.shape == (2, 1)][0])
