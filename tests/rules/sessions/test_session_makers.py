"""A function that returns a session may do other things, and those must still happen."""

import ast

import pytest

from tests.projects import migrate

MAKERS = """
import numpy as np
import tensorflow as tf


def make_config():
    print("configured")
    return tf.ConfigProto()


def open_session(config=None):
    print("opened")
    return tf.Session(config=config)


def open_quietly():
    return tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=int("1")))


def open_configured():
    return tf.Session(config=make_config())


def learn(sess):
    x = tf.placeholder(tf.float32, [2])
    y = x * tf.Variable(2.0)
    sess.run(tf.global_variables_initializer())
    print(sess.run(y, {x: np.ones(2)}))


"""
USES = {
    "sess = open_session()\nlearn(sess)": ["opened"],
    "learn(open_session())": ["opened"],
    "with open_session() as sess:\n    learn(sess)": ["opened"],
    "sess = tf.Session(config=make_config())\nlearn(sess)": ["configured"],
    "config = make_config()\nsess = open_session(config)\nlearn(sess)": ["configured", "opened"],
    "sess = open_session(make_config())\nlearn(sess)": ["configured", "opened"],
    "sess = open_configured()\nlearn(sess)": ["configured"],
    "sess = open_quietly()\nlearn(sess)": [],
}


def calls_made(statements, functions):
    """What the code prints, by following its calls in Python's order."""
    printed = []
    for node in statements:
        printed += calls_made(ast.iter_child_nodes(node), functions)
        match node:
            case ast.Call(ast.Name("print"), [ast.Constant(text)]):
                printed.append(text)
            case ast.Call(ast.Name(name)) if name in functions:
                printed += calls_made(functions[name].body, functions)
    return printed


@pytest.mark.parametrize("faithful", [True, False])
@pytest.mark.parametrize("use", USES)
def test_their_other_work_is_still_done(tmp_path, use, faithful):
    result = migrate(tmp_path, MAKERS + use + "\n", faithful=faithful)
    body = ast.parse(result.text).body
    functions = {each.name: each for each in body if isinstance(each, ast.FunctionDef)}
    script = [each for each in body if each not in functions.values()]
    assert "compute_y" in result.text
    assert calls_made(script, functions) == USES[use]


def test_a_function_that_only_made_a_session_is_not_called(tmp_path):
    result = migrate(tmp_path, MAKERS + "sess = open_quietly()\nlearn(sess)\n")
    assert result.text.endswith("\n\nlearn(None)\n")
