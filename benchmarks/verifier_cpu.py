"""The CPU time of verifying 20 small models, against two fresh processes for each.

python -m benchmarks.verifier_cpu
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = 20
OLD = """\
import tensorflow as tf


def network(x):
    with tf.compat.v1.variable_scope("net{n}", reuse=tf.compat.v1.AUTO_REUSE):
        x = tf.compat.v1.layers.dense(x, {width}, tf.tanh, name="hidden")
        return tf.compat.v1.layers.dense(x, 2, name="out")
"""
NEW = """\
import tensorflow as tf

HIDDEN = tf.keras.layers.Dense({width}, tf.tanh)
OUT = tf.keras.layers.Dense(2)


def network(x):
    return OUT(HIDDEN(x))
"""
# The least that a process of its own would have to do for each side.
RUN_OLD = """\
import tensorflow.compat.v1 as tf, model{n}
tf.disable_eager_execution()
y = model{n}.network(tf.ones([7, 4]))
session = tf.Session()
session.run(tf.global_variables_initializer())
session.run([y, tf.gradients(y, tf.trainable_variables())])
"""
RUN_NEW = """\
import tensorflow as tf, model{n}
with tf.GradientTape() as tape:
    y = model{n}.network(tf.ones([7, 4]))
tape.gradient(y, tape.watched_variables())
"""


def cpu_seconds(command: list[str], folder: Path, **environment: str) -> tuple[float, str]:
    """Counts the command and every process that it waits for."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for side, source in (("old", OLD), ("new", NEW)):
            (root / side).mkdir()
            for n in range(MODELS):
                (root / side / f"model{n}.py").write_text(source.format(n=n, width=4 + n))
        command = [sys.executable, "-m", "tfmigrate_rl", "verify", "old", "new", "--no-cache"]
        verifier, report = cpu_seconds([*command, "--python", sys.executable], root)
        assert report.count("equivalent model") == MODELS, report
        sides = (("old", RUN_OLD, "1"), ("new", RUN_NEW, "0"))
        fresh = sum(
            cpu_seconds(
                [sys.executable, "-c", code.format(n=n)], root / side, TF_USE_LEGACY_KERAS=legacy
            )[0]
            for n in range(MODELS)
            for side, code, legacy in sides
        )
    print(f"verifier {verifier:.1f} s, fresh processes {fresh:.1f} s: 1/{fresh / verifier:.1f}")


if __name__ == "__main__":
    main()
