import os
from pathlib import Path

import pytest

from tests.verify.running.scripts import write
from tfmigrate_rl.verify.running import staging
from tfmigrate_rl.verify.running.staging import StagedTree, StagingError


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}


def test_an_overlay_replaces_and_adds_in_the_copy_alone(tmp_path):
    files = {"a.py": "old", "b.py": "kept"}
    overlay = {tmp_path / "a.py": b"new", Path("pkg/d.py"): b"added"}
    with StagedTree(write(tmp_path, files), overlay) as tree, tree.private_copy() as copy:
        assert contents(copy) == {"a.py": "new", "b.py": "kept", "pkg/d.py": "added"}
    assert contents(tmp_path) == files
    assert not copy.exists()


def test_history_environments_and_data_sets_stay_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "MAX_DATA_FILE_BYTES", 10)
    monkeypatch.setattr(staging, "MAX_DATA_FILES_PER_FOLDER", 3)
    kept = {"env/maze.py": "long source " * 9, "frames/labels.json": "{}", "settings.yaml": "a: 1"}
    data = {"replay.npz": "x" * 11} | {f"frames/{n}.png": "" for n in range(4)}
    other = {".git/HEAD": "", "py37/pyvenv.cfg": "", "py37/lib/six.py": "", "c/conda-meta/a": ""}
    write(tmp_path, kept | data | other)
    os.mkfifo(tmp_path / "pipe")
    with StagedTree(tmp_path) as tree, tree.private_copy() as copy:
        assert contents(copy) == kept


def test_the_smallest_data_files_are_kept_within_the_total(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "MAX_DATA_BYTES", 10)
    write(tmp_path, {"a.bin": "x" * 9, "z.json": "{}"})
    with StagedTree(tmp_path) as tree, tree.private_copy() as copy:
        assert contents(copy) == {"z.json": "{}"}


def test_writing_through_a_link_reaches_nothing_real(tmp_path):
    files = {"project/net.py": "real", "outside/lib.py": "real", "one.py": "real"}
    project = write(tmp_path, files) / "project"
    links = {"alias.py": project / "net.py", "lib": "../outside", "one.py": "../one.py"}
    for name, target in {**links, "up": "..", "dangling": "absent", "loop": "loop"}.items():
        (project / name).symlink_to(target)
    (tmp_path / "outside/again").symlink_to(".")
    with StagedTree(project, {Path("net.py"): b"new"}) as tree, tree.private_copy() as copy:
        assert (copy / "alias.py").read_text() == "new"
        assert (copy / "lib/lib.py").read_text() == "real"
        for name in ("alias.py", "lib/lib.py", "one.py"):
            (copy / name).write_text("damaged")
    assert [(tmp_path / name).read_text() for name in files] == ["real"] * 3


def test_a_copy_is_lent_to_one_job_at_a_time_and_again_if_unchanged(tmp_path):
    with StagedTree(write(tmp_path, {"a.py": "1"})) as tree:
        with tree.private_copy() as first, tree.private_copy() as second:
            assert first != second
            (first / "a.py").write_text("2")
        with tree.private_copy() as third:
            assert third == second


def test_the_digest_follows_names_and_contents_but_not_the_location(tmp_path):
    def digest(folder, files, overlay=None):
        with StagedTree(write(tmp_path / folder, files), overlay) as tree:
            return tree.digest

    plain = digest("one", {"a.py": "1"})
    assert digest("two", {"a.py": "2"}, {Path("a.py"): b"1"}) == plain
    assert plain not in (digest("three", {"a.py": "2"}), digest("four", {"b.py": "1"}))


def test_bad_paths_are_named(tmp_path):
    with pytest.raises(StagingError, match="absent is not a folder"):
        StagedTree(tmp_path / "absent")
    with pytest.raises(StagingError, match=r"out\.py is outside the project"):
        StagedTree(tmp_path, {Path("../out.py"): b""})
