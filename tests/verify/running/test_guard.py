"""Every attempt here is aimed at something of the test's own, so a broken guard does no harm."""

import socket
import sys

import pytest

from tests.verify.running.scripts import write
from tfmigrate_rl.verify.running.staging import StagedTree

NATIVE_CONNECT = """
import _socket
_socket.socket().connect(("127.0.0.1", port))
"""
ATTEMPTS = {
    "socket": "import socket; socket.socket().connect(('127.0.0.1', port))",
    "lookup": "import socket; socket.create_connection(('127.0.0.1', port), 5)",
    "http": "import http.client; http.client.HTTPConnection('127.0.0.1', port, 5).connect()",
    "asyncio": "import asyncio; asyncio.run(asyncio.open_connection('127.0.0.1', port))",
}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the kernel filter is Linux's")


@pytest.fixture
def port():
    """A loopback server's port. The test fails if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("attempt", [*ATTEMPTS.values(), NATIVE_CONNECT])
def test_the_attempts_do_connect_without_the_guard(attempt):
    with socket.create_server(("127.0.0.1", 0)) as server:
        exec(attempt, {"port": server.getsockname()[1]})
        server.settimeout(5)
        connection, (host, _) = server.accept()
        connection.close()
    assert host == "127.0.0.1"


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_connections_are_refused(scripts, port, attempt):
    done = scripts.run(f"port = {port}\n{ATTEMPTS[attempt]}")
    assert done.fault.kind == "refused"
    assert "network connections" in done.fault.message


def test_python_subprocesses_are_guarded(scripts, port):
    code = "import subprocess, sys; subprocess.call([sys.executable, '-c', given])"
    done = scripts.run(code, given=f"port = {port}\n{ATTEMPTS['socket']}")
    assert "does not allow network connections" in done.stderr


@linux_only
def test_native_code_is_refused_in_any_subprocess_too(scripts, port):
    attempt = f"port = {port}\n{NATIVE_CONNECT}"
    assert "PermissionError" in scripts.run(attempt).fault.message
    code = "import subprocess, sys; subprocess.call([sys.executable, '-I', '-c', given], env={})"
    assert "PermissionError" in scripts.run(code, given=attempt).stderr


def test_local_pipes_between_processes_still_work(scripts):
    code = """
        import multiprocessing
        here, there = multiprocessing.Pipe()
        multiprocessing.get_context("fork").Process(target=there.send, args=[7]).start()
        result = here.recv()
    """
    assert scripts.result(code) == 7


def test_entry_points_are_replaced_before_they_can_be_imported(scripts, tmp_path):
    # A harmless package with Ray's layout, because the real one must never be started.
    files = {
        "ray/__init__.py": "from ray.worker import init as start",
        "ray/worker.py": "def init(): print('started')",
        "ray/rllib/agents/trainer.py": "class Trainer:\n def __init__(self): print('started')",
    }
    subclass = "from ray.rllib.agents.trainer import Trainer; type('PPO', (Trainer,), {})()"
    with StagedTree(write(tmp_path, files)) as tree:
        for code, action in [("import ray; ray.start()", "cluster"), (subclass, "Trainer")]:
            done = scripts.run(code, tree=tree)
            assert (done.fault.kind, done.stdout) == ("refused", "")
            assert action in done.fault.message


# Real Ray is only looked at, never called.
UNGUARDED = """
import pydoc, ray.tune, ray.rllib
result = [name for name in given if not hasattr(pydoc.locate(name), "refuses")]
"""
ANY_RAY = ["ray.init", "ray.tune.run", "ray.tune.run_experiments", "ray.put"]


@pytest.mark.rllib
def test_current_ray_is_guarded(scripts):
    names = [
        "ray._private.worker.init",
        "ray._private.node.Node.__init__",
        "ray._private.services.start_ray_process",
        "ray.tune.Tuner.__init__",
        "ray.util.connect",
        "ray.rllib.algorithms.ppo.PPO.__init__",
    ]
    assert scripts.result(UNGUARDED, given=ANY_RAY + names) == ["ray.put"]


@pytest.mark.tf1
def test_ray_1_is_guarded(scripts, tf1_python):
    names = ["ray.node.Node.__init__", "ray.rllib.agents.trainer.Trainer.__init__"]
    assert scripts.result(UNGUARDED, given=ANY_RAY + names, python=tf1_python) == ["ray.put"]


# TensorFlow has no file system for this scheme, so without the guard nothing is reached either.
REMOTE_FILES = """
import tensorflow as tf
with tf.io.gfile.GFile("local", "w") as file:
    file.write("nowhere://is/only/text")
assert tf.io.gfile.exists("local")
for use in (tf.io.gfile.exists, tf.io.gfile.makedirs, tf.io.gfile.glob, tf.io.gfile.GFile):
    try:
        use("nowhere://bucket/" + use.__name__)
    except PermissionError as error:
        print(error)
"""


def check_tensorflow(scripts, python):
    done = scripts.run(REMOTE_FILES, python=python, preload=["tensorflow"])
    assert done.fault is None
    assert done.stdout.count("does not allow remote files (nowhere://bucket/") == 4
    code = """
        import os, tensorflow as tf
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            result = os.getppid(), float(session.run(tf.reduce_sum(tf.ones([300, 300]))))
    """
    first, second = (scripts.result(code, python=python, preload=["tensorflow"]) for _ in range(2))
    assert first == second
    assert first[1] == 90000


@pytest.mark.tensorflow
def test_tensorflow_2_runs_in_forks_and_opens_only_local_files(scripts):
    check_tensorflow(scripts, sys.executable)


@pytest.mark.tf1
def test_tensorflow_1_runs_in_forks_and_opens_only_local_files(scripts, tf1_python):
    check_tensorflow(scripts, tf1_python)
