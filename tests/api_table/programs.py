"""The TF1 source around a case. A `call` is a function of its inputs; the rest are scripts."""

import ast
import re
import textwrap

from tests.api_table import inputs

_HEADER = "import numpy as np\nimport tensorflow as tf\n\n"
_OF_TF1 = "from tensorflow.python.platform import tf_logging\n\n\n"
_OF_TF1 += "def shows_the_version(x):\n    return tf.log(x)\n\n\n"
_SHAPES = {"x": (3, 3), "sequence": (2, 4, 3), "image": (2, 4, 4, 3), "volume": (2, 3, 3, 3, 3)}

# It trains `y` and a gain on its input for two steps, and then evaluates it.
_LAYER = """\
data = np.sin(np.arange({size}) * 1.7 + 0.4).reshape({shape})
fed = tf.placeholder(tf.{dtype}, {open_shape})
{flag}gain = tf.Variable(np.linspace(0.5, 1.5, 3), dtype=tf.{dtype}, name="gain")
{input} = fed * gain
{code}
loss = tf.reduce_mean(tf.sin(y)){penalty}
with tf.control_dependencies({updates}[loss]):
    train = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
{saver}seen = []
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for turn in range(3):
        seen.append(sess.run([y, train], {{fed: data{flag_feed}}})[0])
{save}"""
# It runs `y` three times, and reads `w` after each.
_STEPS = """\
data = np.sin(np.arange(6) * 1.7 + 0.4).reshape(2, 3)
x = tf.placeholder(tf.float32, [None, 3])
w = tf.Variable(np.cos(np.arange(6.0)).reshape(3, 2), dtype=tf.float32, name="w")
{step}{loss}{code}
{saver}seen = []
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for turn in range(3):
        seen.append(sess.run(y, {{x: data}}))
        seen.append(sess.run(w))
{save}"""
# It writes the summary `y` to a log.
_LOG = """\
x = tf.placeholder(tf.float32, [None, 3])
{code}
seen, writer = [], tf.summary.FileWriter("log")
with tf.Session() as sess:
    writer.add_summary(sess.run(y, {{x: np.sin(np.arange(6.0)).reshape(2, 3)}}), 3)
writer.close()
"""
_SCRIPT = """\
import glob
import os

seen = []
{code}
"""


def module_of_calls(codes: list[str]) -> tuple[str, list[int]]:
    """With the line at which each function starts. They are `case_0`, `case_1` and so on."""
    text, starts = _HEADER + _OF_TF1, []
    for number, code in enumerate(codes):
        *statements, result = code.replace("tf.python.platform.", "").split("\n")
        words = (x.id for x in ast.walk(ast.parse(code)) if isinstance(x, ast.Name))
        parameters = sorted(filter(inputs.is_input, set(words)))
        body = textwrap.indent("\n".join([*statements, f"return {result}"]), "    ")
        starts.append(text.count("\n") + 1)
        text += f"def case_{number}({', '.join(parameters)}):\n{body}\n\n\n"
    return text, starts


def script(template: str, code: str, *, saves: bool) -> str:
    """With `saves`, it ends by writing all its variables to a checkpoint."""
    if template == "script":
        return _HEADER + _SCRIPT.format(code=code)
    *statements, result = code.split("\n")
    if template == "layer" and not statements and "reuse=tf.AUTO_REUSE" in result:
        statements, result = [f"first = {result}"], f"first * {result}"
    parts = {
        "code": "\n".join([*statements, f"y = {result}"]),
        "saver": "saver = tf.train.Saver()\n" * saves,
        "save": '    saver.save(sess, "./final", write_meta_graph=False)\n' * saves,
    }
    if template == "log":
        return _HEADER + _LOG.format(code=parts["code"])
    words = set(re.findall(r"(?<![\w.])\w+\b(?!=)", code))
    if template == "layer":
        return _HEADER + _LAYER.format(**parts, **_of_layer(code, words))
    step = 'step = tf.Variable(0, trainable=False, name="step")\n' * ("step" in words)
    loss = "loss = tf.reduce_sum(tf.sin(tf.matmul(x, w)))\n" * ("loss" in words)
    return _HEADER + _STEPS.format(**parts, step=step, loss=loss)


def _of_layer(code: str, words: set[str]) -> dict[str, object]:
    name = next(word for word in sorted(words) if word.partition("_")[0] in _SHAPES)
    shape, has_flag = _SHAPES[name.partition("_")[0]], "training" in words
    penalty = " + tf.losses.get_regularization_loss()"
    return {
        "input": name,
        "dtype": inputs.array(name).dtype.name,
        "shape": shape,
        "open_shape": [None, *shape[1:]],
        "size": inputs.array(name).size,
        "flag": "training = tf.placeholder(tf.bool, [])\n" * has_flag,
        "flag_feed": ", training: turn < 2" * has_flag,
        "penalty": penalty * ("regularizer" in code),
        "updates": "tf.get_collection(tf.GraphKeys.UPDATE_OPS) + " * ("orm" in code),
    }
