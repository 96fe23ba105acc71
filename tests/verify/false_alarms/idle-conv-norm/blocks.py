import tensorflow as tf


def block(image, scope, training=False):
    with tf.variable_scope(scope):
        image = tf.layers.conv2d(image, 2, 3)
        return tf.layers.batch_normalization(image, training=training)
