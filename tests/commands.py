"""Sample code, and ways to run the tool and git on it in the working directory."""

import json
import re
import subprocess
from pathlib import Path

from click.testing import CliRunner

from tests.projects import REPOSITORY
from tfmigrate_rl.cli import main

SPELLING = "import tensorflow as tf\n\n\ndef surprise(p):\n    return -tf.log(p)\n"
NATIVE = SPELLING.replace("tf.log", "tf.math.log")
GONE = "import tensorflow as tf\n\n\ndef trainer(f):\n    return tf.estimator.Estimator(f)\n"
SCOPED = """\
import tensorflow as tf


def critic(x):
    with tf.variable_scope("q", reuse=tf.AUTO_REUSE):
        return tf.layers.dense(x, 2, name="fc")
"""
# The layer's name comes from the caller's scope, so these two change together.
PAIR = {
    "layers.py": """\
import tensorflow as tf


def head(x):
    return tf.layers.dense(x, 2, name="fc")
""",
    "agent.py": """\
import tensorflow as tf

from layers import head


def act(x, role):
    with tf.variable_scope(role, reuse=tf.AUTO_REUSE):
        return head(x)
""",
}


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def report(*words):
    return json.loads(run("check", "--format", "json", *words).stdout)


def found(*words):
    """`path:line` of each finding."""
    return [f"{each['path']}:{each['line']}" for each in report(*words)["findings"]]


def texts():
    return {path.as_posix(): path.read_text() for path in Path().rglob("*.py")}


def notebook(*sources):
    cells = [{"cell_type": "code", "source": s, "metadata": {}, "outputs": []} for s in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1)


def settings(text, folder="."):
    Path(folder, "pyproject.toml").write_text(f"[tool.tfmigrate-rl]\n{text}\n", encoding="utf-8")


def git(*words, cwd=None):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *words]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def commit_all(folder=None):
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Add the code"]):
        git(*words, cwd=folder)


def documented(heading, language):
    """The first example in this language under a heading of docs/ci.md."""
    page = (REPOSITORY / "docs" / "ci.md").read_text(encoding="utf-8")
    return re.search(rf"^## {heading}\n.*?^```{language}\n(.*?)^```", page, re.S | re.M)[1]
