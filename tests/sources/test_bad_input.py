"""Files that cannot be used are named with their cause, and cost no other file."""

import os

import pytest

from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.sources.limits import MAX_CODE_BYTES, MAX_DEPTH

IMPORT = "import tensorflow as tf\n"
GOOD = IMPORT + "y = tf.log(2.0)\n"
TOO_DEEP = "is nested deeper than the limit"
BAD = {
    "print 'a'\nb = (": "is Python 2 (it has a print statement), and could not be ported",
    "x.async = settings['async']": "uses `async` as a name",
    "a = ('print x' +)  # print y": "cannot be parsed",
    "a = 1\0": "cannot be parsed",
    "a = '\udce9'": "is not valid utf-8",
    "a = " + "[" * 3000 + "]" * 3000: TOO_DEEP,
    "a = " + "1 + " * MAX_DEPTH + "1": TOO_DEEP,
    "a = " + "1 + " * 50_000 + "1": TOO_DEEP,
    "a = " + "-" * 50_000 + "1": TOO_DEEP,
    "a = b" + ".c()" * 5000: TOO_DEEP,
    "if a: pass\n" + "elif a: pass\n" * 5000: TOO_DEEP,
    "".join(" " * level + "if a:\n" for level in range(150)) + " " * 150 + "b": TOO_DEEP,
    "#" * MAX_CODE_BYTES + "\n": "is over the limit of 2 MiB",
}


def planned(folder, content):
    raw = content if isinstance(content, bytes) else content.encode(errors="surrogateescape")
    (folder / "bad.py").write_bytes(raw)
    (folder / "good.py").write_text(GOOD)
    return planner.plan([folder], Target())


@pytest.mark.slow
@pytest.mark.parametrize("code", BAD, ids=lambda code: ascii(code[:24]))
def test_it_is_an_error_only_with_a_sign_of_tensorflow(tmp_path, code):
    plan = planned(tmp_path, IMPORT + code)
    assert [(e.path.name, e.cause[: len(BAD[code])]) for e in plan.errors] == [
        ("bad.py", BAD[code])
    ]
    assert [path.name for path in plan.files(plan.changes)] == ["good.py"]
    assert not planned(tmp_path, "import good\n" + code).errors


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (GOOD.encode("utf-16"), "is UTF-16"),
        (b"# coding: nothing\n" + GOOD.encode(), "cannot be decoded"),
        (b"# coding: rot13\n" + GOOD.encode(), "cannot be decoded"),
        (b"# coding: cp932\n# \x87\x90\n" + GOOD.encode(), "would not survive cp932"),
        (b"from utils import *\nprint tf.log(2.0\n", "is Python 2"),
    ],
)
def test_other_causes(tmp_path, raw, cause):
    assert [cause in error.cause for error in planned(tmp_path, raw).errors] == [True]


@pytest.mark.parametrize(
    "deep",
    [
        "x + " * (MAX_DEPTH - 8) + "x",
        "[" * (MAX_DEPTH - 8) + "x" + "]" * (MAX_DEPTH - 8),
        "tf.log(" * (MAX_DEPTH - 8) + "x" + ")" * (MAX_DEPTH - 8),
        "x" + ".y" * (MAX_DEPTH - 8),
    ],
    ids=["sum", "lists", "calls", "attributes"],
)
def test_code_just_inside_the_limit_is_migrated(tmp_path, deep):
    plan = planned(
        tmp_path, f"{IMPORT}def f(x):\n    return tf.reduce_sum({deep}, keep_dims=True)\n"
    )
    assert not plan.errors
    assert b"keepdims=True" in plan.files(plan.changes)[tmp_path / "bad.py"]


def test_an_endless_chain_of_aliases_is_refused(tmp_path):
    chain = "".join(f"a{number + 1} = a{number}\n" for number in range(5000))
    plan = planned(tmp_path, f"{IMPORT}def f():\n    return a5000.log(2.0)\na0 = tf\n{chain}")
    assert ["too long to follow" in error.cause for error in plan.errors] == [True]


def test_a_pipe_and_a_dangling_link_are_named(tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "link.py").symlink_to("gone.py")
    errors = planned(tmp_path, "").errors
    assert [error.path.name for error in errors] == ["gone.py", "pipe.py"]


def test_the_run_fails_only_for_the_file_with_tensorflow(tmp_path, run):
    (tmp_path / "setup.py").write_text("print 'a'\n")
    assert run("check", ".").exit_code == 0
    (tmp_path / "old.py").write_text(IMPORT + "print 'a' = 1\n")
    result = run("check", ".")
    assert result.exit_code == 2 and "old.py:2: is Python 2" in result.output
