"""The plain form is ordinary TF2, and its checkpoints are TF1's."""

import json

import pytest

from tests.projects import migrate, run_python, write

pytestmark = pytest.mark.tensorflow

AGENT = """
    import numpy as np
    import tensorflow as tf


    def network(x, scope):
        with tf.variable_scope(scope):
            hidden = tf.layers.dense(x, 3, tf.tanh)
            return tf.layers.dense(hidden, 1)


    class Agent:
        def __init__(self):
            self.x = tf.placeholder(tf.float32, [None, 2])
            self.value = network(self.x, "critic")
            self.action = network(self.x, "actor")
            with tf.variable_scope("train"):
                self.loss = tf.reduce_mean(tf.square(self.value - 1))
                self.critic_op = tf.train.AdamOptimizer(0.05).minimize(self.loss)
                cost = tf.reduce_mean(tf.square(self.action + self.value))
                self.actor_op = tf.train.AdamOptimizer(0.02).minimize(cost)
            self.saver = tf.train.Saver()
            self.sess = tf.Session()
            self.sess.run(tf.global_variables_initializer())

        def learn(self):
            self.sess.run(self.actor_op, {self.x: np.eye(2)})
            loss, _ = self.sess.run([self.loss, self.critic_op], {self.x: np.eye(2)})
            return float(loss)

        def estimate(self, x):
            return self.sess.run(self.value, {self.x: x})

        def save(self, path):
            self.saver.save(self.sess, path)

        def restore(self, path):
            self.saver.restore(self.sess, path)
"""


def migrated(folder):
    result = migrate(folder, AGENT, faithful=False, in_place=True)
    assert [change.obstacle for change in result.plan.changes] == [None]
    return folder


def test_tapes_checkpoints_and_breakpoints_work_on_it(tmp_path):
    code = """
        import json, sys, model, numpy as np, tensorflow as tf
        agent, x, result = model.Agent(), np.float32([[1, 2]]), {}
        with tf.GradientTape() as tape:
            value = agent.value(x)
        gradients = tape.gradient(value, agent.critic.trainable_weights)
        result["gradients"] = [bool(np.any(each)) for each in gradients]
        checkpoint = tf.train.Checkpoint(critic=agent.critic)
        path, before = checkpoint.save("./objects"), agent.estimate(x)
        agent.learn()
        result["moved"] = not np.allclose(agent.estimate(x), before)
        checkpoint.restore(path).assert_consumed()
        result["restored"] = np.allclose(agent.estimate(x), before)
        tf.config.run_functions_eagerly(True)
        seen = []
        def stop(frame, event, _):
            if frame.f_code.co_name == "call" and frame.f_globals is vars(model):
                seen.append(frame.f_locals["x"].numpy().tolist())
        sys.settrace(stop)
        agent.estimate(x)
        sys.settrace(None)
        print(json.dumps(result | {"seen": seen}))
    """
    assert json.loads(run_python(migrated(tmp_path), code)) == {
        "gradients": [True] * 4,
        "moved": True,
        "restored": True,
        "seen": [[[1, 2]]],
    }


@pytest.mark.tf1
def test_training_goes_on_from_a_checkpoint_of_tf1_as_it_did_there(tmp_path, tf1_python):
    on_tf1 = """
        import json, model
        agent = model.Agent()
        [agent.learn() for _ in range(3)]
        agent.save("./old")
        print(json.dumps([agent.learn() for _ in range(3)]))
    """
    on_tf2 = """
        import json, model, tensorflow as tf
        agent = model.Agent()
        agent.restore("./old")
        losses = [agent.learn() for _ in range(3)]
        agent.save("./new")
        names = [tf.train.list_variables(each) for each in ("./old", "./new")]
        print(json.dumps([losses, *names]))
    """
    expected = json.loads(run_python(write(tmp_path, AGENT), on_tf1, python=tf1_python))
    losses, old_names, new_names = json.loads(run_python(migrated(tmp_path), on_tf2))
    assert losses == pytest.approx(expected, rel=1e-4)
    assert new_names == old_names
