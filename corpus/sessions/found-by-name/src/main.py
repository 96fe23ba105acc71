"""Tensors and variables that are found by their names, and a graph that is frozen."""
import numpy as np
import tensorflow as tf


def build():
    x = tf.placeholder(tf.float32, [None, 2], name="input")
    with tf.variable_scope("net"):
        w = tf.get_variable("w", initializer=[[1.0], [2.0]])
        hidden = tf.tanh(tf.matmul(x, w))
    y = tf.multiply(hidden, 3.0, name="output")
    return x, tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(y))


x, train = build()
sess = tf.Session()
sess.__enter__()
sess.run(tf.global_variables_initializer())
print(len(sess.run(tf.report_uninitialized_variables())),
      all(sess.run([tf.is_variable_initialized(v) for v in tf.global_variables()])))
sess.run(train, {x.name: np.eye(2)})
graph = tf.get_default_graph()
output = graph.get_tensor_by_name("output:0")
given = graph.get_operation_by_name("input").outputs[0]
print(sess.run(output, {given: np.eye(2)}), sess.run("net/Tanh:0", {"input:0": [[1, 1]]}))
print(sess.run([v.name for v in tf.trainable_variables()])[0])

frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["output"])
nodes = {node.name: node for node in frozen.node}
print(nodes["input"].op, nodes["output"].op, any("Variable" in node.op for node in frozen.node))
constants = [tf.make_ndarray(node.attr["value"].tensor) for node in frozen.node if node.op == "Const"]
print([each for each in constants if each.shape == (2, 1)][0])
