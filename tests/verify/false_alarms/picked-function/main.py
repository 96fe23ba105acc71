import tensorflow as tf

IS_WIDE = True


def wide(x):
    return tf.layers.dense(x, 4)


def narrow(x):
    return tf.layers.dense(tf.log(x), 2)


body = wide if IS_WIDE else narrow
x = tf.placeholder(tf.float32, [None, 2])
y = tf.matmul(body(x), tf.ones([4 if IS_WIDE else 2, 1]))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    print(sess.run(y, {x: [[1.0, 2.0]]}))
