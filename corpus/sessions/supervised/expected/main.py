import tempfile

import numpy as np
import tensorflow as tf

from tf2_support import (
    Adam,
    LayerTable,
    Saver,
    Supervisor,
    global_step_variable,
    listed_state,
    scoped_variable,
    traced,
)

FOLDER = tempfile.mkdtemp()


def model():
    x = tf.TensorSpec([None, 2], tf.float32)
    w = scoped_variable("w", initializer=[[1.0], [2.0]])

    @traced(x)
    def compute_loss(x):
        return tf.reduce_mean(tf.square(tf.matmul(x, w)))

    step = global_step_variable()

    @traced(x)
    def train_op(x):
        loss = compute_loss(x)
        train_op = Adam(0.1, state=listed_state).minimize(loss, step)
        return [loss, train_op]

    return x, w, compute_loss, train_op


def monitored(last_step):
    with LayerTable().active():
        x, _, loss, train = model()
        supervisor = Supervisor(
            FOLDER, Saver(), global_step_variable(create=False), saves_at_end=True, last_step=last_step)
        with supervisor:
            if supervisor.latest_checkpoint():
                supervisor.saver.restore(supervisor.latest_checkpoint())
            supervisor.start()
            while not supervisor.should_stop():
                print(train(np.eye(2))[0])


def supervised(folder):
    with LayerTable().active():
        x, w, loss, train = model()

        @traced()
        def double():
            return w.assign(w * 2)

        sv = Supervisor(folder, Saver(), global_step_variable(create=False))
        with sv:
            if sv.latest_checkpoint():
                sv.saver.restore(sv.latest_checkpoint())
            else:
                double()
            sv.start()
            for _ in range(2):
                if sv.should_stop():
                    break
                print(train(np.eye(2))[0])


monitored(2)
monitored(3)
print(tf.train.latest_checkpoint(FOLDER)[-12:])
supervised(FOLDER)
supervised(tempfile.mkdtemp())
