import numpy as np
import tensorflow as tf

from tf2_support import (
    GradientDescent,
    Input,
    Saver,
    compute,
    functions_of,
    listed_state,
    listed_variable,
    metric_variables,
    resetter,
    running_accuracy,
    running_auc,
    running_mae,
    running_mean,
    running_precision,
    running_recall,
    running_rmse,
    scoped_variables,
)

x = Input([None, 2], tf.float32)
labels = Input([None], tf.int64)
w = listed_variable([[0.5], [-0.25]])


def build_others(x, labels):
    chance = tf.sigmoid(tf.matmul(x, w))
    truth, guess = tf.cast(labels, tf.float32), tf.cast(chance > 0.5, tf.int64)
    loss = tf.reduce_mean(tf.square(chance[:, 0] - truth))
    train = GradientDescent(1.0, state=listed_state).minimize(loss)

    with tf.name_scope("counts"):
        accuracy, count_accuracy = running_accuracy(labels, guess)
        precision, count_precision = running_precision(labels, guess)
        recall, count_recall = running_recall(predictions=guess, labels=labels, weights=x[:, 1] ** 2)
    others = {
        "auc": running_auc(labels, chance, num_thresholds=20),
        "loss": running_mean(loss, weights=2.0, name="mean_loss"),
        "mae": running_mae(truth, chance),
        "rmse": running_rmse(truth, chance),
    }
    return (
        train, accuracy, count_accuracy, precision, count_precision, recall, count_recall, others)


(
    train, accuracy, count_accuracy, precision, count_precision, recall, count_recall, others) = functions_of(
    build_others, x, labels)
updates = [count_accuracy, count_precision, count_recall] + [each[1] for each in others.values()]
reset_counts = resetter(metric_variables("counts"))
saver = Saver()

data = np.sin(np.arange(48.0) * 1.7).reshape(3, 8, 2)
for epoch in range(3):
    resetter(metric_variables())()
    for batch in data:
        feeds = {x: batch, labels: batch[:, 1] > batch[:, 0] ** 2}
        print(*compute(updates, feeds))
        compute(train, feeds)
    print(*compute([accuracy, precision, recall, others["auc"][0]]))
    reset_counts()
    print(*compute([accuracy, others["loss"][0]]))
print(len(scoped_variables()))
