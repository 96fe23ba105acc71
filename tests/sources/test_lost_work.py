"""`rewrite` is killed, runs out of space, or meets a file that has changed."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.projects import REPOSITORY, write
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.applying import write as write_changes
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.sources import journal

pytestmark = pytest.mark.slow

NET = """
    import tensorflow as tf
    {imports}

    def {name}(x, scope):
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE):
            return tf.layers.dense(x, 2, name="fc")
"""
FILES = {
    "actor.py": NET.format(name="actor", imports="from parts import critic"),
    "parts/critic.py": NET.format(name="critic", imports=""),
}
KILLED = """
import itertools, os, signal, sys
from tfmigrate_rl.cli import main
real, calls = getattr(os, sys.argv[1]), itertools.count()
def fatal(*arguments, **options):
    if next(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments, **options)
setattr(os, sys.argv[1], fatal)
main(["rewrite", "--no-verify", "--no-cache", sys.argv[3]])
"""
# The system's own refusal: no file may grow past 2,000 bytes, and the added module is longer.
CRAMPED = """
import resource, sys
from tfmigrate_rl.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
main(["rewrite", "--no-verify", sys.argv[1]])
"""


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def child(code, *arguments):
    command = [sys.executable, "-B", "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)


def kill(folder, function, call):
    assert child(KILLED, function, call, folder).returncode == -signal.SIGKILL


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "project", FILES)


@pytest.fixture
def finished(tmp_path, run):
    assert run("rewrite", "--no-verify", str(write(tmp_path / "whole", FILES))).exit_code == 0
    return contents(tmp_path / "whole")


@pytest.mark.parametrize(
    ("function", "call"),
    [("fsync", 0), ("fsync", 3), ("replace", 1), ("replace", 2), ("unlink", 1)],
)
def test_the_next_rewrite_finishes_one_that_was_killed(folder, finished, run, function, call):
    before = contents(folder)
    kill(folder, function, call)
    assert all(contents(folder)[name] in (before[name], finished[name]) for name in before)
    assert run("rewrite", "--no-verify", "project").exit_code == 0
    assert contents(folder) == finished and len(finished) == 3


def test_check_tells_of_a_kill_and_an_edit_since_stops_the_repair(folder, run):
    original = contents(folder)["actor.py"]
    kill(folder, "replace", 2)
    left = contents(folder)
    result = run("check", "project")
    assert result.exit_code == 2 and "critic.py: was not reached" in result.output
    assert contents(folder) == left

    (folder / "parts/critic.py").write_bytes(left["parts/critic.py"] + b"mine = 1\n")
    left = contents(folder)
    result = run("rewrite", "--no-verify", "project")
    assert result.exit_code == 2 and "critic.py: was changed after" in result.output
    assert contents(folder) == left and original in left.values()


def test_a_write_in_progress_is_not_taken_for_a_killed_one(folder):
    path = folder / "actor.py"
    record = journal.Journal.of({path: b"new"}, {path: path.read_bytes()})
    with record.held():
        assert not journal.interrupted([path])
    assert [each.path for each in journal.interrupted([path])] == [record.path]


def test_no_space_changes_nothing(folder):
    before = contents(folder)
    done = child(CRAMPED, folder)
    assert done.returncode == 2 and "tf2_support.py: cannot be written" in done.stderr
    assert contents(folder) == before


def test_files_that_cannot_be_put_back_are_finished_later(folder, finished, run, monkeypatch):
    real, calls = os.replace, iter(range(100))

    def failing(*paths):
        if next(calls) >= 2:
            raise OSError(5, "Input/output error")
        real(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing)
        failed = run("rewrite", "--no-verify", "--no-cache", "project")
        assert "run `rewrite` again" in failed.output
    assert run("rewrite", "--no-verify", "project").exit_code == 0
    assert contents(folder) == finished


@pytest.mark.parametrize("name", ["parts/critic.py", "parts/tf2_support.py"])
def test_an_edit_between_planning_and_writing_is_kept(folder, name):
    plan = planner.plan([folder], Target())
    assert folder / name in plan.files(plan.changes)
    (folder / name).write_text("mine = 1\n")
    edited = contents(folder)
    assert write_changes(plan, plan.changes) == []
    assert [(e.path, "was edited" in e.cause) for e in plan.errors] == [(folder / name, True)]
    assert contents(folder) == edited


def test_a_link_stays_a_link_and_its_file_is_written_once(tmp_path, run):
    real = write(tmp_path / "elsewhere", "import tensorflow as tf\ntf.log(2.0)\n") / "model.py"
    real.chmod(0o640)
    (tmp_path / "project").mkdir()
    for name in ("one.py", "two.py"):
        (tmp_path / "project" / name).symlink_to(real)
    (tmp_path / "project/loop").symlink_to(tmp_path / "project")
    assert run("rewrite", "--no-verify", "project").exit_code == 0
    assert all(path.is_symlink() for path in (tmp_path / "project").iterdir())
    assert "tf.math.log" in real.read_text() and real.stat().st_mode & 0o777 == 0o640


def test_the_longest_name_can_be_written(tmp_path, run):
    path = tmp_path / ("é" * 126 + ".py")
    path.write_text("import tensorflow as tf\ntf.log(2.0)\n")
    assert run("rewrite", "--no-verify", ".").exit_code == 0
    assert "tf.math.log" in path.read_text()


@pytest.mark.parametrize("name", ["../outside.py", ".git/config"])
def test_a_journal_has_no_say_outside_the_project(folder, name):
    records = [["actor.py", "old", "new"], [name, None, "new"]]
    (folder / ".tfmigrate-0.journal").write_text(json.dumps(records))
    assert not journal.interrupted([folder / "actor.py"])
    (folder / ".tfmigrate-0.journal").write_text(json.dumps(records[:1]))
    assert journal.interrupted([folder / "actor.py"])
