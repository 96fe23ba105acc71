import numpy as np
import tensorflow as tf

from tf2_support import (
    Adam,
    FedIterator,
    Input,
    compute,
    functions_of,
    listed_variable,
    output_shapes,
    output_types,
    to_numpy,
)

features = Input([None, 2], tf.float32)
batch_size = Input([], tf.int64)


def build_testing(features, batch_size):
    fed = tf.data.Dataset.from_tensor_slices({"x": features, "y": features[:, :1] * 3})
    fed = fed.map(lambda row: {"x": row["x"] / 2, "y": row["y"]}).batch(batch_size)
    training = FedIterator(fed)
    held_out = tf.data.Dataset.from_tensors({"x": tf.eye(2), "y": tf.ones([2, 1])}).repeat()
    testing = FedIterator.started(held_out)
    return fed, training, testing


fed, training, testing = functions_of(build_testing, features, batch_size)

handle = Input([], tf.string)


def build_train(handle, fed):
    either = FedIterator.from_string_handle(handle, output_types(fed), output_shapes(fed))
    batch = either.get_next()
    w = listed_variable(tf.zeros([2, 1]))
    loss = tf.reduce_mean(tf.square(tf.matmul(batch["x"], w) - batch["y"]))
    train = Adam(0.1).minimize(loss)
    return loss, train


loss, train = functions_of(build_train, handle, fed)

to_train, to_test = to_numpy([training.string_handle(), testing.string_handle()])
for size in (2, 3):
    rows = np.cos(np.arange(10.0) + size).reshape(5, 2)
    compute(training.initializer, {features: rows, batch_size: size})
    while True:
        try:
            print(compute([loss, train], {handle: to_train})[0])
        except tf.errors.OutOfRangeError:
            break
    print("held out", compute(loss, {handle: to_test}))
