import numpy as np
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 2])
labels = tf.placeholder(tf.int64, [None])
w = tf.Variable([[0.5], [-0.25]])
chance = tf.sigmoid(tf.matmul(x, w))
truth, guess = tf.cast(labels, tf.float32), tf.cast(chance > 0.5, tf.int64)
loss = tf.reduce_mean(tf.square(chance[:, 0] - truth))
train = tf.train.GradientDescentOptimizer(1.0).minimize(loss)

with tf.variable_scope("counts"):
    accuracy, count_accuracy = tf.metrics.accuracy(labels, guess)
    precision, count_precision = tf.metrics.precision(labels, guess)
    recall, count_recall = tf.contrib.metrics.streaming_recall(guess, labels, weights=x[:, 1] ** 2)
others = {
    "auc": tf.metrics.auc(labels, chance, num_thresholds=20),
    "loss": tf.metrics.mean(loss, weights=2.0, name="mean_loss"),
    "mae": tf.metrics.mean_absolute_error(truth, chance),
    "rmse": tf.metrics.root_mean_squared_error(truth, chance),
}
updates = [count_accuracy, count_precision, count_recall] + [each[1] for each in others.values()]
reset_counts = tf.variables_initializer(tf.get_collection(tf.GraphKeys.LOCAL_VARIABLES, "counts"))
saver = tf.train.Saver()

data = np.sin(np.arange(48.0) * 1.7).reshape(3, 8, 2)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for epoch in range(3):
        sess.run(tf.local_variables_initializer())
        for batch in data:
            feeds = {x: batch, labels: batch[:, 1] > batch[:, 0] ** 2}
            print(*sess.run(updates, feeds))
            sess.run(train, feeds)
        print(*sess.run([accuracy, precision, recall, others["auc"][0]]))
        sess.run(reset_counts)
        print(*sess.run([accuracy, others["loss"][0]]))
print(len(tf.global_variables()))
