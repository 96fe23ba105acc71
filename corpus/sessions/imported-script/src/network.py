import tensorflow as tf


def weight(shape):
    start = tf.random_uniform(shape, 0.5, 0.5)
    return tf.Variable(start)


def attend(inputs):
    shares = tf.nn.softmax(inputs * weight([2]))
    return tf.reduce_sum(shares * inputs), shares


x = tf.placeholder(tf.float32, [2])
output, shares = attend(x)
step = tf.train.GradientDescentOptimizer(0.5).minimize(output)
