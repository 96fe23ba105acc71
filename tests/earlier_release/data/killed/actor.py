import tensorflow as tf

from critic import critic
from tf2_support import scoped_layer, weight_scope


def actor(x, scope):
    with weight_scope(scope):
        return critic(scoped_layer(tf.keras.layers.Dense, 2, name="fc")(x))
