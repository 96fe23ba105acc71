import tensorflow as tf


def trainer(model_fn):
    return tf.estimator.Estimator(model_fn)
