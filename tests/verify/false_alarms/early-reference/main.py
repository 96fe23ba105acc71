import tensorflow as tf

weight = tf.Variable([1.0, 2.0])
loss = tf.reduce_sum(tf.mul(weight, weight))
(slope,) = tf.gradients(loss, [weight.ref()])
step = weight.assign_sub(0.1 * slope)
with tf.Session() as sess:
    sess.run(tf.initialize_all_variables())
    for _ in range(3):
        print(sess.run(step))
