import tensorflow as tf


def exported(x):
    y = tf.log(x)  # tfmigrate: ignore[TFM401] the exporter reads this name
    return tf.rsqrt(y)
