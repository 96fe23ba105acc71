"""The graph is built at import, in a module of its own."""
import tensorflow as tf

from tf2_support import traced

x = tf.TensorSpec([None], "float")
scale = tf.Variable(0.5, name="scale")


@traced(x)
def compute_out(x):
    out = x * scale
    return tf.nn.softplus(out)


out = compute_out


@traced(compute_out.output_spec)
def compute_cost_2(out):
    return tf.reduce_mean(tf.abs(out - 3))


@traced(x)
def compute_out_and_cost(x):
    out = compute_out(x)
    cost = compute_cost_2(out)
    return out, cost


@traced(x)
def compute_cost(x):
    out = compute_out(x)
    cost = compute_cost_2(out)
    return cost


cost = compute_cost
