import tempfile

import numpy as np
import tensorflow as tf

FOLDER = tempfile.mkdtemp()


def model():
    x = tf.placeholder(tf.float32, [None, 2])
    w = tf.get_variable("w", initializer=[[1.0], [2.0]])
    loss = tf.reduce_mean(tf.square(tf.matmul(x, w)))
    step = tf.train.get_or_create_global_step()
    return x, w, loss, tf.train.AdamOptimizer(0.1).minimize(loss, step)


def monitored(last_step):
    with tf.Graph().as_default():
        with tf.device(tf.train.replica_device_setter(0)):
            x, _, loss, train = model()
        hooks = [tf.train.StopAtStepHook(last_step=last_step)]
        with tf.train.MonitoredTrainingSession(checkpoint_dir=FOLDER, hooks=hooks) as sess:
            while not sess.should_stop():
                print(sess.run([loss, train], {x: np.eye(2)})[0])


def supervised(folder):
    with tf.Graph().as_default():
        x, w, loss, train = model()
        double = w.assign(w * 2)
        sv = tf.train.Supervisor(logdir=folder, init_fn=lambda sess: sess.run(double))
        with sv.managed_session() as sess:
            for _ in range(2):
                if sv.should_stop():
                    break
                print(sess.run([loss, train], {x: np.eye(2)})[0])


monitored(2)
monitored(3)
print(tf.train.latest_checkpoint(FOLDER)[-12:])
supervised(FOLDER)
supervised(tempfile.mkdtemp())
