import tensorflow as tf


def encode(frames, is_training, reuse=False):
    with tf.variable_scope("encoder", reuse=reuse):
        x = tf.layers.conv2d(frames, 4, 3, strides=2, activation=tf.nn.relu)
        x = tf.layers.dense(tf.layers.flatten(x), 6, use_bias=False)
        x = tf.layers.batch_normalization(x, momentum=0.9, training=is_training)
        gain = tf.get_variable("gain", [6], initializer=tf.ones_initializer(), trainable=False)
        return tf.nn.softplus(x) * gain
