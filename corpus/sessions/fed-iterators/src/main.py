import numpy as np
import tensorflow as tf

features = tf.placeholder(tf.float32, [None, 2])
batch_size = tf.placeholder(tf.int64, [])
fed = tf.data.Dataset.from_tensor_slices({"x": features, "y": features[:, :1] * 3})
fed = fed.map(lambda row: {"x": row["x"] / 2, "y": row["y"]}).batch(batch_size)
training = fed.make_initializable_iterator()
held_out = tf.data.Dataset.from_tensors({"x": tf.eye(2), "y": tf.ones([2, 1])}).repeat()
testing = held_out.make_one_shot_iterator()

handle = tf.placeholder(tf.string, [])
either = tf.data.Iterator.from_string_handle(handle, fed.output_types, fed.output_shapes)
batch = either.get_next()
w = tf.Variable(tf.zeros([2, 1]))
loss = tf.reduce_mean(tf.square(tf.matmul(batch["x"], w) - batch["y"]))
train = tf.train.AdamOptimizer(0.1).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    to_train, to_test = sess.run([training.string_handle(), testing.string_handle()])
    for size in (2, 3):
        rows = np.cos(np.arange(10.0) + size).reshape(5, 2)
        sess.run(training.initializer, {features: rows, batch_size: size})
        while True:
            try:
                print(sess.run([loss, train], {handle: to_train})[0])
            except tf.errors.OutOfRangeError:
                break
        print("held out", sess.run(loss, {handle: to_test}))
