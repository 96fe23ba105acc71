"""The lifted Saver against checkpoints that real TF 1.15 wrote."""

import json

import pytest

from tests.projects import migrate, run_python, write

pytestmark = [pytest.mark.tf1, pytest.mark.tensorflow]

MODEL = """
    import numpy as np
    import tensorflow as tf


    class Agent:
        def __init__(self, width=3):
            self.graph = tf.Graph()
            with self.graph.as_default():
                self.x = tf.placeholder(tf.float32, [None, 2])
                with tf.variable_scope("net"):
                    hidden = tf.layers.dense(self.x, width, tf.tanh)
                    hidden = tf.layers.batch_normalization(hidden)
                    out = tf.layers.dense(hidden, 1) * tf.Variable(2.0, name="gain")
                self.loss = tf.reduce_mean(tf.square(out - 1))
                with tf.variable_scope("train"):
                    self.steps = tf.train.get_or_create_global_step()
                    self.train = tf.train.AdamOptimizer(0.05).minimize(self.loss, self.steps)
                self.saver = tf.train.Saver()
                self.sess = tf.Session()
                self.sess.run(tf.global_variables_initializer())

        def learn(self):
            loss, _ = self.sess.run([self.loss, self.train], {self.x: np.eye(2)})
            return [float(loss), int(self.sess.run(self.steps))]

        def save(self, path):
            self.saver.save(self.sess, path)

        def restore(self, path):
            self.saver.restore(self.sess, path)
"""
ON_TF1 = """
    import json, model
    agent = model.Agent()
    [agent.learn() for _ in range(3)]
    agent.save("./old")
    print(json.dumps([agent.learn() for _ in range(3)]))
"""
ON_TF2 = """
    import json, model, tensorflow as tf
    agent = model.Agent()
    agent.restore("./old")
    agent.save("./new")
    result = {"steps": [agent.learn() for _ in range(3)], "errors": []}
    result["same_names"] = tf.train.list_variables("./new") == tf.train.list_variables("./old")
    wider = model.Agent(4)
    before = [v.numpy().tolist() for v in wider.saver.variables.values()]
    del agent.saver.variables["net/gain"]
    agent.save("./partial")
    for other, path in [(wider, "./old"), (model.Agent(), "./partial"), (agent, "./absent")]:
        try:
            other.restore(path)
        except Exception as error:
            result["errors"].append(str(error))
    result["untouched"] = before == [v.numpy().tolist() for v in wider.saver.variables.values()]
    for hours in (0, 2):
        saver = type(agent.saver)(agent.saver.variables, 1, keep_checkpoint_every_n_hours=hours)
        [saver.save(f"./every{hours}", step) for step in range(3)]
    result["kept"] = sorted(tf.io.gfile.glob("./every*.index"))
    print(json.dumps(result))
"""


def test_a_tf1_checkpoint_restores_whole_or_not_at_all(tmp_path, tf1_python):
    expected = json.loads(run_python(write(tmp_path, MODEL), ON_TF1, python=tf1_python))
    old = {path: path.read_bytes() for path in tmp_path.glob("old.*")}
    assert migrate(tmp_path, in_place=True).refusals == set()
    result = json.loads(run_python(tmp_path, ON_TF2))
    assert sum(result["steps"], []) == pytest.approx(sum(expected, []), rel=1e-4)  # noqa: RUF017
    assert result["same_names"] and result["untouched"]
    assert result["kept"] == [f"./every{x}.index" for x in ("0-0", "0-1", "0-2", "2-2")]
    mismatched, missing, absent = result["errors"]
    assert "net/dense/kernel" in mismatched and "net/gain" in missing and "absent" in absent
    assert old and old == {path: path.read_bytes() for path in old}
