import errno
import os
import subprocess
import sys

import pytest

from tests.projects import REPOSITORY
from tfmigrate_rl.sources.source import SourceError
from tfmigrate_rl.sources.writing import write_together

BEFORE = {"a.py": b"a = 1\n", "b.py": b"b = 1\n"}
AFTER = {"a.py": b"a = 2\n", "b.py": b"b = 2\n", "added.py": b"c = 2\n"}


@pytest.fixture
def folder(tmp_path):
    for name, content in BEFORE.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def write(folder):
    files = {folder / name: content for name, content in AFTER.items()}
    write_together(files, {path: BEFORE.get(path.name) for path in files})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_all_files_are_written_and_keep_their_modes(folder):
    (folder / "a.py").chmod(0o750)
    write(folder)
    assert contents(folder) == AFTER
    assert (folder / "a.py").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    ("function", "failing"),
    [*(("fsync", n) for n in range(5)), *(("replace", n) for n in range(3))],
)
def test_a_failure_at_any_step_changes_nothing(folder, monkeypatch, function, failing):
    real, calls = getattr(os, function), iter(range(100))

    def flaky(*arguments):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, function, flaky)
    with pytest.raises(SourceError, match="No space left"):
        write(folder)
    assert contents(folder) == BEFORE


def test_a_file_that_was_edited_meanwhile_stops_them_all(folder):
    (folder / "b.py").write_bytes(b"mine")
    with pytest.raises(SourceError, match=r"b\.py: was edited"):
        write(folder)
    assert contents(folder) == BEFORE | {"b.py": b"mine"}


def test_a_read_only_file_stops_them_all(folder):
    (folder / "b.py").chmod(0o444)
    with pytest.raises(SourceError, match=r"b\.py: is read-only"):
        write(folder)
    assert contents(folder) == BEFORE


def test_a_signal_waits_until_the_last_file_is_in_place(folder):
    code = """
import os, pathlib, signal, sys
from tests.sources.test_writing import write
# A process that was started in the background inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
real = os.replace
os.replace = lambda *paths: (real(*paths), signal.raise_signal(signal.SIGINT))
write(pathlib.Path(sys.argv[1]))
"""
    done = subprocess.run([sys.executable, "-c", code, folder], cwd=REPOSITORY, capture_output=True)
    assert b"KeyboardInterrupt" in done.stderr
    assert contents(folder) == AFTER
