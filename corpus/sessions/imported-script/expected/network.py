import tensorflow as tf

from tf2_support import GradientDescent, listed_state, listed_variable, traced


def weight(shape):
    start = lambda: tf.random.uniform(shape, 0.5, 0.5)
    return listed_variable(start)


def attend(inputs):
    shares = tf.nn.softmax(inputs * weight([2]))
    return tf.reduce_sum(shares * inputs), shares


x = tf.TensorSpec([2], tf.float32)


@traced(x)
def compute_output_and_shares(x):
    output, shares = attend(x)
    return output, shares


@traced(x)
def compute_shares(x):
    _, shares = compute_output_and_shares(x)
    return shares


shares = compute_shares


@traced(x)
def step(x):
    output, _ = compute_output_and_shares(x)
    return GradientDescent(0.5, state=listed_state).minimize(output)
