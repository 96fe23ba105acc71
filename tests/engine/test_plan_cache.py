"""A stored plan is the one that planning again would give."""

import dataclasses
from pathlib import Path

import pytest

from tests.commands import SPELLING, notebook, run
from tests.projects import write
from tfmigrate_rl.engine import plan_cache, planner
from tfmigrate_rl.model.findings import Note
from tfmigrate_rl.model.target import Target

TF = "import tensorflow as tf\n"
FILES = {
    ".git/HEAD": "",
    "a/maths.py": SPELLING,
    "a/model.py": TF + "import maths, extra\ndef f(x):\n    return tf.to_float(x), tf.estimator\n",
    "b/keyed.py": TF + "def f(x, name):\n    return tf.layers.dense(x, 2, name=name, reuse=True)\n",
    "c/broken.py": TF + "x = = 1\n",
    "d/old.py": TF + "print tf.log(2.)\n",
    "e/book.ipynb": notebook(SPELLING),
}


@pytest.fixture
def planned(tmp_path, monkeypatch):
    """The names of the files that were planned, and not taken from the cache."""
    monkeypatch.setenv("TFMIGRATE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(write(tmp_path / "project", FILES))
    names, real = set(), planner.plan_project
    monkeypatch.setattr(
        planner, "plan_project", lambda *x: names.update(p.name for p in x[0].modules) or real(*x)
    )
    return names


def everything(paths=(".",), target=Target(), *, cache):  # noqa: B008
    plan = planner.Planner([*map(Path, paths)], jobs=1, cache=cache).plan(target)
    changes = [
        vars(change)
        | {"needs": [[*each.contents] for each in change.needs]}
        | {"origins": [text.origins for text in change.texts.values()]}
        for change in plan.changes
    ]
    errors = [(type(error), vars(error), str(error)) for error in plan.errors]
    return dataclasses.replace(plan, changes=changes, errors=errors)


def test_a_second_run_plans_only_the_edited_files_project(planned):
    first = everything(cache=True)
    assert first.changes and first.errors and any(each["ported"] for each in first.changes)
    planned.clear()
    assert everything(cache=True) == first and not planned
    entries = len([*Path("../cache/plans").iterdir()])
    write(".", {"a/maths.py": "# moved down\n" + SPELLING})
    second = everything(cache=True)
    assert planned == {"maths.py", "model.py"} and first != second == everything(cache=False)
    assert len([*Path("../cache/plans").iterdir()]) == entries


@pytest.mark.parametrize(
    ("paths", "change"),
    [
        (["a/model.py"], lambda: Path("a/maths.py").write_text(TF + "x = tf.contrib.foo\n")),
        (["a"], lambda: Path("a/maths.py").unlink()),
        (["a"], lambda: Path("a/extra.py").write_text(SPELLING)),
        (["b"], lambda: Path("b/__init__.py").touch()),
        (["b"], lambda: Path("b/setup.cfg").touch()),
        (["b"], lambda: write("b", {"__init__.py": "", ".gitignore": "__init__.py\n"})),
    ],
    ids=["context", "deleted", "added", "package", "installable", "hidden package"],
)
def test_other_files_count(planned, paths, change):
    everything(paths, cache=True)
    change()
    planned.clear()
    cached = everything(paths, cache=True)
    assert planned and cached == everything(paths, cache=False)


def test_the_named_files_the_target_and_the_tool_count(planned, monkeypatch):
    path = Path("a/model.py").resolve()
    everything(["a"], cache=True)
    for paths, target in [
        (["a/model.py"], Target()),
        (["a"], Target(compat_fallback=True)),
        (["a"], Target(faithful={path: Note(path, 1, "why")})),
    ]:
        planned.clear()
        cached = everything(paths, target, cache=True)
        assert planned and cached == everything(paths, target, cache=False)
    planned.clear()
    monkeypatch.setattr(plan_cache, "code_digest", lambda: "another version")
    everything(["a"], cache=True)
    assert planned


def test_a_crash_is_not_remembered(planned, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.delenv("TFMIGRATE_DEBUG", raising=False)
        patch.setattr(planner, "plan_project", exhausted)
        assert everything(["a"], cache=True).errors
    assert not everything(["a"], cache=True).errors


def test_a_crash_is_reported_without_the_text_of_a_traced_graph(planned, monkeypatch):
    class Node:
        def __repr__(self):
            raise AssertionError("this would take exponential time")

    monkeypatch.delenv("TFMIGRATE_DEBUG", raising=False)
    monkeypatch.setattr(planner, "plan_project", lambda *_: {}[Node()])
    assert "a fault in this tool (KeyError)" in run("check", "a").output


def test_no_cache_neither_reads_nor_writes(planned):
    run("check", "--no-cache", "a")
    assert not Path("../cache").exists()
    first = run("check", "a").output
    planned.clear()
    assert run("check", "a").output == first and not planned
    assert run("check", "--no-cache", "a").output == first and planned
