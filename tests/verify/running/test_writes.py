"""A job leaves the files outside its copy as they were. All of them here are the test's own."""

import sys
import textwrap

import pytest

from tests.projects import run_python
from tests.verify.running.scripts import write
from tfmigrate_rl.probe.process import landlock
from tfmigrate_rl.verify.running import staging
from tfmigrate_rl.verify.running.staging import StagedTree

FILES = {"kept.txt": "real", "other.txt": "other", "runs/one/log.txt": "old", "runs/two.txt": "2"}


def contents(folder):
    return {
        path: (path.is_file() and path.read_bytes(), path.lstat().st_mode, path.lstat().st_mtime_ns)
        for path in folder.rglob("*")
    }


@pytest.fixture
def outside(tmp_path):
    folder = write(tmp_path / "outside", FILES)
    (folder / "link.txt").symlink_to("kept.txt")
    before = contents(folder)
    yield folder
    assert contents(folder) == before


@pytest.fixture(params=["current", pytest.param("tf1", marks=pytest.mark.tf1)])
def python(request):
    return request.getfixturevalue("tf1_python") if request.param == "tf1" else sys.executable


OBSERVED = """
import glob, json, os, pathlib, pickle, shutil, tempfile
seen = []
def attempt(action):
    try:
        seen.append(str(action()))
    except OSError as error:
        seen.append(str(error))
def at(name):
    return os.path.join(given, name)
def put(name, mode="w"):
    with open(at(name), mode) as file:
        file.write("new")
        return file.name
def in_a_fork(action):
    if os.fork() == 0:
        action()
        os._exit(0)
    os.wait()
for step in steps:
    attempt(lambda: eval(step))
for folder, _, names in sorted(os.walk(given)):
    seen.append([folder, sorted(os.listdir(folder)), sorted(glob.glob(folder + "/*.txt"))])
    for name in sorted(names):
        attempt(pathlib.Path(folder, name).read_text)
result = json.loads(json.dumps(seen).replace(given, "<given>"))
"""
STEPS = {
    "write": "put('kept.txt'); put('new.txt'); put('other.txt', 'a'); put('absent/new.txt')",
    "exclusive": "put('kept.txt', 'x'); os.mkdir(at('runs')); put('runs'); put('kept.txt/a')",
    "remove": "os.remove(at('other.txt')); os.remove(at('other.txt')); os.remove(at('runs'))",
    "tree": "shutil.rmtree(at('runs')); os.listdir(at('runs')); os.makedirs(at('runs/one/a'))",
    "rmdir": "os.rmdir(at('runs')); os.remove(at('runs/one/log.txt'));"
    "os.removedirs(at('runs/one'))",
    "move": "put('runs/3.txt'); os.rename(at('runs'), at('past'));"
    "os.replace(at('other.txt'), at('kept.txt'))",
    "copy": "put('runs/3.txt'); shutil.copytree(at('runs'), at('again'));"
    "shutil.copy2(at('kept.txt'), at('runs'))",
    "links": "put('link.txt'); os.remove(at('link.txt')); put('link.txt', 'a');"
    "os.symlink(at('runs'), at('last')); put('last/two.txt'); sorted(os.listdir(at('last')))",
    "pathlib": "pathlib.Path(at('a/b')).mkdir(parents=True); pathlib.Path(at('a/c')).touch();"
    "pathlib.Path(at('kept.txt')).write_text('x'); pathlib.Path(at('other.txt')).unlink();"
    "sorted(pathlib.Path(given).rglob('*'))",
    "metadata": "os.truncate(at('kept.txt'), 2); os.chmod(at('other.txt'), 0o600);"
    "os.utime(at('runs/two.txt'), (5, 5)); os.path.getmtime(at('runs/two.txt'))",
    "chdir": "os.mkdir(at('a')); os.chdir(at('a')); os.path.samefile('.', at('a'));"
    "open('b', 'w').write('b'); os.chdir(given); open('kept.txt', 'w').write('c')",
    "fork": "in_a_fork(lambda: [put('new.txt'), os.remove(at('other.txt'))])",
    "builtins": "pickle.loads(pickle.dumps(os.remove))(at('other.txt'));"
    "type('Files', (), {'size': os.stat})().size(at('kept.txt')).st_size;"
    "open(os.devnull, 'w').write('x'); tempfile.TemporaryFile(dir=given).close()",
}


@pytest.mark.parametrize("case", STEPS)
@pytest.mark.parametrize("is_project", [False, True], ids=["elsewhere", "in the project"])
def test_a_job_sees_what_it_would_if_its_writes_were_real(
    scripts, tmp_path, outside, python, case, is_project
):
    code = f"steps = {[step.strip() for step in STEPS[case].split(';')]!r}\n{OBSERVED}"
    twin = write(tmp_path / "twin", FILES)
    (twin / "link.txt").symlink_to("kept.txt")
    plain = f"given = {str(twin)!r}\n{code}\nprint(result)"
    with StagedTree(outside) as tree:
        options = {"python": python, "tree": tree if is_project else None}
        seen = scripts.result(code, given=str(outside), **options)
    assert f"{seen}\n" == run_python(tmp_path, plain, python=python)


def test_a_path_in_the_project_is_the_copys_and_no_later_job_sees_the_write(scripts, outside):
    code = """
        result = [open("kept.txt").read()]
        open(given + "/kept.txt", "w").write("new")
        open("other.txt", "w").write("newer")
        result += [open("kept.txt").read(), open(given + "/other.txt").read()]
    """
    with StagedTree(outside) as tree:
        for _ in range(2):
            assert scripts.result(code, tree=tree, given=str(outside)) == ["real", "new", "newer"]


def test_a_new_working_folder_keeps_its_name(scripts, outside):
    code = "import os; os.mkdir(given); os.chdir(given); result = os.getcwd()"
    assert scripts.result(code, given=f"{outside}/new") == f"{outside}/new"


@pytest.mark.skipif(not landlock.is_available(), reason="this kernel has no Landlock")
def test_native_code_and_subprocesses_are_stopped(scripts, outside):
    code = """
        import ctypes, multiprocessing, subprocess
        commands = ["echo x > kept.txt", "echo x >> kept.txt", "rm other.txt", "mv runs past",
                    "mkdir new", "ln kept.txt $HOME/hard", "rm -r runs"]
        def works(command):
            return subprocess.call(command, shell=True, cwd=given) == 0
        result = list(filter(works, commands + ["cat kept.txt > /dev/null", "cp kept.txt $HOME"]))
        result.append(ctypes.CDLL(None).unlink((given + "/kept.txt").encode()))
        multiprocessing.Lock(), multiprocessing.Array("d", 4)
    """
    allowed = ["cat kept.txt > /dev/null", "cp kept.txt $HOME"]
    assert scripts.result(code, given=str(outside)) == [*allowed, -1]


GRAPH = """
import os, h5py, tensorflow
tf = tensorflow.compat.v1
result = []
with tf.Graph().as_default(), tf.Session() as sess:
    w = tf.Variable(1.0, name="w")
    sess.run(w.initializer)
    for sharded in (False, True):
        saver = tf.train.Saver(max_to_keep=1, sharded=sharded)
        for step in (1, 2):
            sess.run(w.assign(step + 10.0 * sharded))
            saved = saver.save(sess, given + "/runs/model", global_step=step)
        sess.run(w.initializer)
        saver.restore(sess, tf.train.latest_checkpoint(given + "/runs"))
        result += [saved, float(sess.run(w)), float(tf.train.load_variable(saved, "w"))]
    result += [tf.train.latest_checkpoint(given + "/runs"), tf.gfile.Glob(given + "/runs/*.index")]
    tracked = tf.train.Checkpoint(w=w)
    saved = tracked.save(given + "/tracked")
    sess.run(w.initializer)
    tracked.restore(saved).run_restore_ops()
    result += [saved, float(sess.run(w))]
    sess.run(tf.write_file(given + "/other.txt", "by an op"))
    writer = tf.summary.FileWriter(given + "/logs", sess.graph)
    writer.close()
    (events,) = tf.gfile.ListDirectory(writer.get_logdir())
    result.append(len(list(tf.train.summary_iterator(given + "/logs/" + events))) > 1)
with tf.gfile.GFile(given + "/kept.txt", "a") as file:
    file.write(" and more")
tf.gfile.Rename(given + "/kept.txt", given + "/moved.txt")
tf.gfile.DeleteRecursively(given + "/runs")
with h5py.File(given + "/weights.h5", "w") as file:
    file["w"] = 3
with h5py.File(given + "/weights.h5", "r") as file:
    result.append(int(file["w"][()]))
result += [tf.gfile.GFile(given + name).read() for name in ("/moved.txt", "/other.txt")]
result += [tf.gfile.Exists(given + name) for name in ("/runs", "/kept.txt")]
"""
EAGER = """
import os, tensorflow as tf
w = tf.Variable(2.0)
manager = tf.train.CheckpointManager(tf.train.Checkpoint(w=w), given + "/runs", max_to_keep=1)
result = [manager.save(), manager.save()]
w.assign(0.0)
tf.train.Checkpoint(w=w).restore(tf.train.latest_checkpoint(given + "/runs"))
with tf.summary.create_file_writer(given + "/logs/a").as_default():
    tf.summary.experimental.write_raw_pb(b"", step=0)
model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(1)])
model.save_weights(given + "/net.weights.h5")
model.load_weights(given + "/net.weights.h5")
module = tf.Module()
module.w = w
tf.saved_model.save(module, given + "/export")
result += [float(tf.saved_model.load(given + "/export").w.numpy())]
result += [len(os.listdir(given + "/logs/a"))]
"""


@pytest.mark.tensorflow
def test_tensorflow_saves_and_restores_in_a_graph(scripts, outside, python):
    last = f"{outside}/runs/model-2"
    assert scripts.result(GRAPH, given=str(outside), python=python, preload=["tensorflow"]) == [
        *(last, 2.0, 2.0, last, 12.0, 12.0, last, [f"{last}.index"], f"{outside}/tracked-1", 12.0),
        *(True, 3, "real and more", "by an op", False, False),
    ]


@pytest.mark.tensorflow
def test_tensorflow_saves_and_restores_eagerly(scripts, outside):
    saved = [f"{outside}/runs/ckpt-{number}" for number in (1, 2)]
    assert scripts.result(EAGER, given=str(outside), preload=["tensorflow"]) == [*saved, 2.0, 1]


@pytest.mark.tensorflow
def test_a_checkpoint_too_large_to_copy_is_read_and_not_replaced(scripts, tmp_path, monkeypatch):
    start = "import tensorflow as tf\nw = tf.Variable(tf.fill([999], 7.0))\n"
    start += "state, path = tf.train.Checkpoint(w=w), given + '/trained'\n"
    options = {"given": str(tmp_path), "preload": ["tensorflow"]}
    scripts.result(start + "state.write(path)", writable=[tmp_path], **options)
    before = contents(tmp_path)
    code = """
        result = []
        for _ in range(2):
            w.assign(0 * w)
            state.read(path)
            result.append(float(w[0]))
            w.assign(w + 1)
            state.write(path)
    """
    monkeypatch.setattr(staging, "MAX_DATA_FILE_BYTES", 2000)
    with StagedTree(tmp_path) as tree:
        with tree.private_copy() as copy:
            assert [path.name for path in copy.iterdir()] == ["trained.index"]
        assert scripts.result(start + textwrap.dedent(code), tree=tree, **options) == [7.0, 8.0]
    assert contents(tmp_path) == before
