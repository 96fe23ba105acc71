"""Graphs that are saved to a file by one program, and loaded and searched by name by another."""

import json

import pytest

from tests.projects import clean, migrate, run_python, write
from tfmigrate_rl.model.verdicts import Candidate, Verdict

TRAIN = """
    import numpy as np
    import tensorflow as tf

    x = tf.placeholder(tf.float32, [None, 3, 2], name="x")
    keep = tf.placeholder(tf.float32, name="keep")
    training = tf.placeholder_with_default(False, [], name="training")
    start = tf.constant_initializer(np.linspace(-1, 1, 20).reshape(5, 4)[:, :3])
    with tf.variable_scope("memory", initializer=start):
        _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicRNNCell(3), x, dtype=tf.float32)
    hidden = tf.layers.batch_normalization(tf.nn.dropout(state, keep), training=training)
    gain = tf.Variable([1.0, 2.0, 3.0], name="gain")
    with tf.name_scope("output"):
        scores = tf.multiply(hidden, gain, name="scores")
    step = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_mean(tf.square(scores - 1)))
    saver = tf.train.Saver()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for _ in range(3):
            sess.run(step, {x: np.arange(12).reshape(2, 3, 2) / 9, keep: 1})
        saver.save(sess, "./model")
"""
PREDICT = """
    import numpy as np
    import tensorflow as tf

    with tf.Session() as sess:
        saver = tf.train.import_meta_graph("./model.meta", clear_devices=True)
        saver.restore(sess, "./model")
        graph = tf.get_default_graph()
        x = graph.get_operation_by_name("x").outputs[0]
        scores = graph.get_tensor_by_name("output/scores:0")
        feeds = {x: np.ones((1, 3, 2)), "keep:0": 1}
        chances, gain = sess.run([tf.nn.softmax(scores), "gain:0"], feeds)
        print([*chances[0].tolist(), *gain.tolist()])
"""
EXPORT = """
    import runpy, tensorflow as tf
    made = runpy.run_path("train.py")
    with tf.Session() as sess:
        made["saver"].restore(sess, "./model")
        inputs = {"x": made["x"], "keep": made["keep"]}
        tf.saved_model.simple_save(sess, "../served", inputs, {"scores": made["scores"]})
        frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["gain/read"])
        open("../frozen.pb", "wb").write(frozen.SerializeToString())
"""
SERVE = """
    import numpy as np
    import tensorflow as tf

    def served():
        with tf.Session(graph=tf.Graph()) as sess:
            tags = [tf.saved_model.tag_constants.SERVING]
            meta = tf.saved_model.loader.load(sess, tags, "../served")
            names = meta.signature_def["serving_default"]
            feeds = {names.inputs["x"].name: np.ones((1, 3, 2)), "keep:0": 1}
            return sess.run(names.outputs["scores"].name, feeds)[0].tolist()

    def frozen():
        graph_def = tf.GraphDef()
        with tf.gfile.GFile("../frozen.pb", "rb") as file:
            graph_def.ParseFromString(file.read())
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(graph_def, name="old")
        with tf.Session(graph=graph) as sess:
            return sess.run(graph.get_tensor_by_name("old/gain/read:0")).tolist()

    print(served() + frozen() + served())
"""
BOTH = {"train.py": TRAIN, "predict.py": PREDICT}


def printed(folder, script, **options):
    return json.loads(run_python(folder, f"import runpy; runpy.run_path({script!r})", **options))


@pytest.mark.tf1
@pytest.mark.tensorflow
def test_old_and_new_files_give_what_tf1_did(tmp_path, tf1_python):
    project = write(tmp_path / "project", BOTH)
    server = write(tmp_path / "server", {"serve.py": SERVE})
    run_python(project, EXPORT, python=tf1_python)
    predicted = printed(project, "predict.py", python=tf1_python)
    served = printed(server, "serve.py", python=tf1_python)
    for folder in (project, server):
        assert migrate(folder, in_place=True, faithful=False).refusals == set()
    assert printed(server, "serve.py") == pytest.approx(served, rel=1e-4)
    assert printed(project, "predict.py") == pytest.approx(predicted, rel=1e-4)
    (project / "model.meta").unlink()
    run_python(project, "import train")
    assert printed(project, "predict.py") == pytest.approx(predicted, rel=1e-4)


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("mistake", "verdict"), [("GraphSaver", Verdict.EQUIVALENT), ("Saver", Verdict.DIFFERS)]
)
def test_the_reader_is_verified_on_what_its_own_trainer_saves(tmp_path, verifier, mistake, verdict):
    texts = migrate(tmp_path, BOTH).files
    texts["train.py"] = texts["train.py"].replace("GraphSaver", mistake)
    contents = {tmp_path / name: text.encode() for name, text in texts.items()}
    assert verifier.changes([Candidate(tmp_path, contents)])[0].verdict is verdict


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        ("sess.run('Mean:0')", "unnamed"),
        ("saver.save(sess, './again')", "loaded-graph"),
        ("sess.run(tf.global_variables_initializer())", "loaded-graph"),
        ("tf.Variable(1.0)", "loaded-graph"),
        ("tf.train.import_meta_graph('./other.meta')", "loaded-graph"),
    ],
)
def test_what_a_loaded_graph_cannot_do_is_declined(tmp_path, line, refusal):
    reader = PREDICT.replace("graph = tf", f"{line}\n        graph = tf")
    result = migrate(tmp_path, {**BOTH, "predict.py": reader})
    assert refusal in result.refusals and "predict.py" not in result.files


def test_only_the_trainer_whose_names_are_looked_up_saves_its_graph(tmp_path):
    other = clean(TRAIN).replace('name="', 'name="other_')
    texts = migrate(tmp_path, {**BOTH, "other.py": other}).files
    assert "GraphSaver()" in texts["train.py"] and "GraphSaver" not in texts["other.py"]
