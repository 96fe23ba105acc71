"""The graph is built at import, in a module of its own."""
import tensorflow as tf

x = tf.placeholder("float", [None])
scale = tf.Variable(0.5, name="scale")
out = x * scale
out = tf.nn.softplus(out)
cost = tf.reduce_mean(tf.abs(out - 3))
