import numpy as np
import tensorflow as tf

rng = np.random.RandomState(11)
def net():
    layer = tf.keras.layers.Dense(2, kernel_initializer=tf.random_normal_initializer(0., 0.3, seed=1))
    layer.build([None, 3])
    return layer
q, q_target = net(), net()
a = tf.Variable(tf.random.truncated_normal([3, 2], seed=7))
b = tf.Variable(tf.random.truncated_normal([3, 2], seed=7))   # wrong: the next draw of a's stream
n1 = tf.function(lambda: tf.random.normal([4], seed=5))
n2 = tf.function(lambda: tf.random.normal([4], seed=5))
x = rng.randn(2, 3)
u, v = q(x).numpy(), q_target(x).numpy()
print("twin nets start equal", np.allclose(u, v))
print("twin variables start equal", np.allclose(a.numpy(), b.numpy()))
print("twin noise equal", np.allclose(n1().numpy(), n2().numpy()))
