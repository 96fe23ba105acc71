"""Libraries that use each kind of creator, reader and scope, with calls to make on them.

Weights start from `start(n)`, which both versions of TensorFlow fill with the same numbers.
"""

from dataclasses import dataclass

from tests.projects import clean

HEADER = """\
import numpy as np
import tensorflow as tf

slim = tf.contrib.slim


def start(seed):
    def draw(shape, dtype=None, partition_info=None):
        return tf.constant(np.random.RandomState(seed).uniform(0.1, 0.6, shape), dtype)
    return draw


"""
IMAGE, SEQUENCE = (2, 6, 6, 3), (3, 4, 2)


@dataclass
class Sample:
    files: dict
    calls: list
    shape: tuple = (3, 2)


def library(source, *calls, shape=(3, 2)):
    calls = [each.replace("(x", "(tf.constant(x)", 1) for each in calls]
    return Sample({"nets.py": HEADER + clean(source)}, calls, shape)


def both_homes(name, body, shape=(3, 2)):
    """The body under a constant scope, and under a computed one whose variables are listed."""
    body = "".join(f"        {line}\n" for line in clean(body).splitlines())
    source = "def net(x, name='a'):\n    with tf.variable_scope(SCOPE):\n" + body
    calls = ["y = nets.net(x)", "y = nets.net(x, 'b')", "y = nets.net(x, 'a')"]
    listing = "\n\ndef listing():\n    return tf.global_variables('[ab]/')\n"
    return {
        f"{name}-plain": library(
            source.replace("SCOPE", "'a', reuse=tf.AUTO_REUSE"), *calls, shape=shape
        ),
        f"{name}-keyed": library(
            source.replace("SCOPE", "name, reuse=tf.AUTO_REUSE") + listing,
            *calls,
            "listed = nets.listing()",
            shape=shape,
        ),
    }


LAYERS = {
    "convolutions": (
        """
        x = tf.layers.conv2d(x, 2, 3, 1, 'same', kernel_initializer=start(1))
        x = tf.layers.max_pooling2d(x, 2, 1)
        x = tf.layers.conv2d(x, 2, (2, 2), dilation_rate=2, kernel_initializer=start(2))
        x = tf.layers.conv2d_transpose(x, 3, 2, 2, kernel_initializer=start(3), use_bias=False)
        x = tf.layers.separable_conv2d(
            x, 2, 2, depthwise_initializer=start(4), pointwise_initializer=start(5))
        x = tf.layers.average_pooling2d(x, 2, 2, padding='same')
        return tf.layers.flatten(x)
        """,
        IMAGE,
    ),
    "other-ranks": (
        """
        x = tf.layers.conv1d(x, 3, 2, padding='SAME', kernel_initializer=start(1))
        x = tf.layers.max_pooling1d(x, 2, 1)
        x = tf.layers.conv3d(x[:, :, :, None, None], 2, (2, 2, 1), kernel_initializer=start(2))
        return tf.layers.dense(x, 2, kernel_initializer=start(3))
        """,
        SEQUENCE,
    ),
    "layer-classes": (
        """
        x = tf.layers.Conv2D(2, 3, kernel_initializer=start(1), name='conv')(x)
        x = tf.layers.MaxPooling2D(2, 2)(x)
        x = tf.layers.Flatten()(x)
        x = tf.layers.Dropout(0.5)(x)
        return tf.layers.Dense(2, tf.tanh, kernel_initializer=start(2)).apply(x * 0.01)
        """,
        IMAGE,
    ),
    "batch-norm": (
        """
        x = tf.layers.batch_normalization(x, training=True, gamma_initializer=start(1))
        x = tf.layers.batch_normalization(
            x * x, center=False, epsilon=0.1, moving_mean_initializer=start(2), name='frozen')
        return tf.layers.dropout(x, 0.9)
        """,
        IMAGE,
    ),
    "slim-convolutions": (
        """
        with slim.arg_scope([slim.conv2d], weights_initializer=start(1), padding='VALID'):
            x = slim.conv2d(x, 2, 2, scope='first')
            x = slim.conv2d(x, 2, [2, 2], 1, padding='SAME', activation_fn=None)
        x = slim.max_pool2d(x, 2)
        x = slim.conv2d_transpose(x, 2, 3, 2, weights_initializer=start(2))
        x = slim.avg_pool2d(x, [2, 2], stride=1, padding='SAME')
        x = slim.dropout(slim.flatten(x), 0.5, is_training=False)
        return tf.contrib.layers.fully_connected(x, 2, weights_initializer=start(3))
        """,
        IMAGE,
    ),
    "slim-norms": (
        """
        x = tf.contrib.layers.layer_norm(x)
        x = slim.batch_norm(x * x, scale=True, activation_fn=tf.tanh)
        return tf.contrib.layers.layer_norm(x, scale=False, begin_norm_axis=2)
        """,
        IMAGE,
    ),
    "slim-normalizer": (
        """
        options = {'weights_initializer': start(1), 'normalizer_fn': slim.layer_norm}
        x = slim.fully_connected(x, 4, **options)
        x = slim.repeat(x, 2, slim.fully_connected, 3, weights_initializer=start(2), scope='r')
        return slim.stack(x, slim.fully_connected, [2, 3], weights_initializer=start(3))
        """,
        (3, 2),
    ),
    "variables": (
        """
        count = tf.get_variable('count', [], tf.int32, tf.zeros_initializer(), trainable=False)
        whole = tf.get_variable('whole', [2], initializer=tf.constant_initializer(2))
        wide = tf.get_variable('wide', [2], initializer=tf.constant_initializer(np.ones(2)))
        given = tf.get_variable('given', initializer=[0.5, 0.25])
        drawn = tf.get_variable('drawn', (2, 2), initializer=start(1))
        ones = tf.get_variable('ones', 2, initializer=tf.ones_initializer)
        return tf.matmul(x * whole * wide + given, drawn) * ones + tf.to_float(count)
        """,
        (3, 2),
    ),
    "doubles": (
        """
        x = tf.layers.dense(tf.cast(x, tf.float64), 2, kernel_initializer=start(1))
        return x * tf.get_variable('w', [2], tf.float64, start(2))
        """,
        (3, 2),
    ),
    "lstm": (
        """
        cell = tf.nn.rnn_cell.LSTMCell(3, initializer=start(1), forget_bias=0.5)
        return tf.nn.dynamic_rnn(cell, x, [4, 1, 2], dtype=tf.float32)
        """,
        SEQUENCE,
    ),
    "stacked-cells": (
        """
        cells = [tf.nn.rnn_cell.GRUCell(2, kernel_initializer=start(n)) for n in range(2)]
        cells[1] = tf.nn.rnn_cell.ResidualWrapper(cells[1])
        stack = tf.nn.rnn_cell.MultiRNNCell([tf.contrib.rnn.DropoutWrapper(c) for c in cells])
        return tf.nn.dynamic_rnn(stack, x, initial_state=stack.zero_state(3, tf.float32))
        """,
        SEQUENCE,
    ),
    "static-rnn": (
        """
        with tf.variable_scope('memory', initializer=start(1)):
            cell = tf.contrib.rnn.BasicLSTMCell(2, state_is_tuple=False)
            return tf.nn.static_rnn(cell, tf.unstack(x, axis=1), dtype=tf.float32, scope='loop')
        """,
        SEQUENCE,
    ),
    "stepped-cell": (
        """
        with tf.variable_scope('memory', initializer=start(1)):
            cell = tf.nn.rnn_cell.BasicRNNCell(2)
            state = cell.zero_state(3, tf.float32)
            for time in range(4):
                output, state = cell(x[:, time], state)
            return output
        """,
        SEQUENCE,
    ),
    "both-directions": (
        """
        forward = tf.nn.rnn_cell.GRUCell(2, kernel_initializer=start(1))
        backward = tf.nn.rnn_cell.GRUCell(3, kernel_initializer=start(2))
        return tf.nn.bidirectional_dynamic_rnn(forward, backward, x, [4, 1, 2], dtype=tf.float32)
        """,
        SEQUENCE,
    ),
}

SAMPLES = {
    **{k: v for name, case in LAYERS.items() for k, v in both_homes(name, *case).items()},
    "activation-differs": library(
        """
        def logits(x):
            with tf.variable_scope('pi', reuse=tf.AUTO_REUSE):
                return tf.layers.dense(x, 3, kernel_initializer=start(1), name='out')

        def probabilities(x):
            with tf.variable_scope('pi', reuse=tf.AUTO_REUSE):
                return tf.layers.dense(x, 3, tf.nn.softmax, name='out')
        """,
        "y = nets.logits(x)",
        "y = nets.probabilities(x)",
    ),
    "weight-of-a-layer": library(
        """
        def encode(x):
            with tf.variable_scope('tied'):
                return tf.layers.dense(x, 2, kernel_initializer=start(1), name='fc')

        def decode(x):
            with tf.variable_scope('tied/fc', reuse=True):
                return tf.matmul(x, tf.get_variable('kernel'), transpose_b=True)
        """,
        "y = nets.encode(x)",
        "y = nets.decode(x)",
    ),
    "penalties": library(
        """
        def net(x, name):
            decay = tf.contrib.layers.l2_regularizer(0.5)
            with tf.variable_scope(name, reuse=tf.AUTO_REUSE, regularizer=decay):
                x = tf.layers.dense(x, 2, kernel_initializer=start(1), bias_initializer=start(2))
            x = slim.fully_connected(
                x, 2, weights_initializer=start(3), weights_regularizer=slim.l1_regularizer(0.1))
            return tf.layers.dense(x, 1, kernel_initializer=start(4), kernel_regularizer=decay)

        def penalties(scope):
            listed = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES, scope)
            return tf.stack(listed), tf.losses.get_regularization_loss()
        """,
        "y = nets.net(x, 'a')",
        "y = nets.net(x, 'a')",
        "y = nets.net(x, 'b')",
        "y = nets.penalties('a')",
        "y = nets.penalties(None)",
    ),
    "scope-lists-its-variables": library(
        """
        class Tower:
            def __init__(self, x, name):
                with tf.variable_scope(name) as self.scope:
                    self.output = tf.layers.dense(x, 2, kernel_initializer=start(len(name)))

            def weights(self):
                return self.scope.trainable_variables()

            def by_name(self):
                return tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, self.scope.name)
        """,
        "first = nets.Tower(x, 'q'); y = first.output",
        "second = nets.Tower(x, 'q2'); y = second.output",
        "listed = first.weights()",
        "listed = first.by_name()",
    ),
    "slim-readers": library(
        """
        def net(x):
            with tf.variable_scope("a"):
                shift = tf.get_variable("shift", [2], initializer=start(1), trainable=False)
                return x * tf.get_variable("gain", [2], initializer=start(2)) + shift

        def listing():
            key = tf.GraphKeys.TRAINABLE_VARIABLES
            return [
                *slim.get_variables(scope="a", collection=tf.GraphKeys.TRAINABLE_VARIABLES),
                *slim.get_variables("a", None, key),
                *slim.get_variables("a"),
                *slim.get_trainable_variables(),
            ]
        """,
        "y = nets.net(x)",
        "listed = nets.listing()",
    ),
    "getter-with-hidden-arguments": library(
        """
        def layer(x):
            return x * tf.get_variable("w", [2], initializer=start(1))

        def net(x):
            def custom_getter(getter, *args, **kwargs):
                found = getter(*args, **kwargs)
                return found

            with tf.variable_scope("a"):
                x = layer(x)
            with tf.variable_scope("a", reuse=True, custom_getter=custom_getter):
                return layer(x)
        """,
        "y = nets.net(x)",
    ),
    "own-collection": library(
        """
        def net(x):
            for name in ('online', 'target'):
                with tf.variable_scope(name):
                    keys = [name + '_params', tf.GraphKeys.GLOBAL_VARIABLES]
                    x = x * tf.get_variable('w', [2], initializer=start(1), collections=keys)
            return x

        def listing():
            return tf.get_collection('target_params')
        """,
        "y = nets.net(x)",
        "listed = nets.listing()",
    ),
    "collection-by-flag": library(
        """
        def net(x):
            with tf.variable_scope('a'):
                x = x * tf.get_variable('w', [2], initializer=start(1))
                return x + tf.get_variable('fixed', [2], initializer=start(2), trainable=False)

        def listing(every):
            keys = tf.GraphKeys
            return tf.get_collection(keys.GLOBAL_VARIABLES if every else keys.TRAINABLE_VARIABLES)
        """,
        "y = nets.net(x)",
        "listed = nets.listing(True)",
        "listed = nets.listing(False)",
    ),
    "public-method-that-the-constructor-calls": library(
        """
        class Critic:
            def __init__(self, x):
                self.graph = tf.Graph()
                self.first = self.value(x)

            def value(self, x):
                with self.graph.as_default(), tf.variable_scope('v', reuse=tf.AUTO_REUSE):
                    x = tf.convert_to_tensor(x) * tf.get_variable('w', [2], initializer=start(1))
                    return tf.layers.dense(x, 1, kernel_initializer=start(2))
        """,
        "critic = nets.Critic(1 * x); y = critic.first",
        "y = critic.value(2 * x)",
    ),
    "plain-variables-under-one-path": library(
        """
        def net(x):
            with tf.variable_scope('a/b'):
                x = x + tf.Variable([0.5, 1.5], name='shift')
            with tf.variable_scope('a'), tf.variable_scope('b'):
                x = x + tf.Variable([0.25, 1.0], name='shift')
            with tf.variable_scope(None, default_name='a'):
                x = x + tf.Variable([0.75, 2.0], name='shift')
            return x * tf.get_variable('a', [2], initializer=start(1))

        def listing(scope):
            return tf.trainable_variables(scope)
        """,
        "y = nets.net(x)",
        "listed = nets.listing(None)",
        "listed = nets.listing('a/b/')",
    ),
    "scope-dtype": library(
        """
        def net(x):
            with tf.variable_scope('a', dtype=tf.float64, initializer=start(1)):
                return tf.cast(x, tf.float64) * tf.get_variable('w', [2])
        """,
        "y = nets.net(x)",
    ),
    "name-scopes": library(
        """
        def net(x, label):
            with tf.name_scope(label), tf.variable_scope('a', reuse=tf.AUTO_REUSE):
                x = x * tf.get_variable('w', [2], initializer=start(1))
                return x + tf.Variable([0.5, 1.5], name='shift')

        def listing():
            return tf.trainable_variables()
        """,
        "y = nets.net(x, 'rollout')",
        "y = nets.net(x, 'train')",
        "listed = nets.listing()",
    ),
    "partial-layer": library(
        """
        import functools

        layer = functools.partial(tf.layers.dense, activation=tf.tanh, kernel_initializer=start(1))

        def net(x, reuse=False):
            with tf.variable_scope('a', reuse=reuse):
                return layer(layer(x, 3), units=2, name='out')
        """,
        "y = nets.net(x)",
        "y = nets.net(x, True)",
    ),
}
