"""The commands, as a user runs them."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.projects import REPOSITORY, write
from tfmigrate_rl.cli import main

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

KEYED = """\
import tensorflow as tf


def critic(x, scope):
    with tf.variable_scope(scope, reuse=tf.AUTO_REUSE):
        return tf.layers.dense(x, 2, name="fc")
"""
PLAIN = KEYED.replace("scope, reuse", '"q", reuse')
DECLINED = KEYED.replace("reuse=tf.AUTO_REUSE", "partitioner=x")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    return lambda *words: CliRunner().invoke(main, words, catch_exceptions=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "raw",
    [
        KEYED.encode(),
        KEYED.replace("\n", "\r\n").encode(),
        KEYED.rstrip().encode("utf-8-sig"),
        ("# coding: latin-1\n# café\n" + KEYED.replace("    ", "\t")).encode("latin-1"),
    ],
    ids=["plain", "crlf", "bom and no last newline", "latin-1 and tabs"],
)
def test_git_applies_the_patch_and_gets_what_rewrite_writes(tmp_path, run, monkeypatch, raw):
    for name in ("patched", "rewritten"):
        (tmp_path / name / "my nets").mkdir(parents=True)
        (tmp_path / name / "my nets" / "modèle.py").write_bytes(raw)
    assert run("rewrite", "--no-verify", "rewritten").exit_code == 0
    monkeypatch.chdir(tmp_path / "patched")
    shown = run("diff", ".")
    assert (shown.exit_code, contents(tmp_path / "patched")) == (0, {"modèle.py": raw})
    subprocess.run(["git", "apply", "-"], input=shown.stdout_bytes, check=True)
    assert contents(tmp_path / "patched") == contents(tmp_path / "rewritten")
    assert sorted(contents(tmp_path / "patched")) == ["modèle.py", "tf2_support.py"]


@pytest.mark.parametrize(("has_git", "start"), [(True, "../.."), (False, "..")])
def test_a_patch_to_files_above_says_where_git_applies_it(
    tmp_path, run, monkeypatch, has_git, start
):
    write(tmp_path, {"nets/model.py": KEYED, "nets/plots/notes.py": ""})
    if has_git:
        subprocess.run(["git", "init", "--quiet"], check=True)
    monkeypatch.chdir(tmp_path / "nets" / "plots")
    shown = run("diff", "..")
    assert f"apply the patch with: git -C {start} apply\n" in shown.stderr
    subprocess.run(["git", "-C", start, "apply"], input=shown.stdout_bytes, check=True)
    assert (tmp_path / "nets" / "tf2_support.py").exists() and run("check", "..").exit_code == 0


def test_check_fails_until_the_code_is_rewritten(tmp_path, run):
    write(tmp_path, KEYED)
    found = run("check", ".")
    assert found.exit_code == 1
    assert found.stdout.startswith("model.py:5: TFM101 ")
    assert contents(tmp_path) == {"model.py": KEYED.encode()}
    assert run("rewrite", "--no-verify", ".").exit_code == 0
    written = contents(tmp_path)
    assert [run("check", ".").exit_code, run("rewrite", "--no-verify", ".").exit_code] == [0, 0]
    assert contents(tmp_path) == written


def test_a_refusal_says_why_and_what_to_do(tmp_path, run):
    write(tmp_path, DECLINED)
    result = run("rewrite", "--no-verify", "model.py")
    assert (result.exit_code, contents(tmp_path)) == (1, {"model.py": DECLINED.encode()})
    assert "model.py:5: TFM101 variables here are partitioned [partitioner]" in result.stderr
    assert "Remove the partitioner" in result.stderr
    assert (run("diff", ".").exit_code, run("check", ".").exit_code) == (0, 1)


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"import tensorflow as tf\n\ndef f(:\n", "broken.py:3: cannot be parsed"),
        (b"import tensorflow as tf\n# \xff\n", "broken.py:2: is not valid utf-8"),
        (b"import tensorflow as tf\n\0", "broken.py:1: cannot be parsed"),
    ],
)
def test_a_bad_file_is_named_and_the_rest_go_on(tmp_path, run, raw, message):
    write(tmp_path, PLAIN)
    (tmp_path / "broken.py").write_bytes(raw)
    result = run("rewrite", "--no-verify", ".")
    assert result.exit_code == 2
    assert message in result.stderr
    assert contents(tmp_path)["broken.py"] == raw
    assert b"variable_scope" not in contents(tmp_path)["model.py"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check", "absent.py"], "absent.py"),
        (["verify", ".", "model.py"], "two files or two folders"),
        (["rewrite", ".", "--python", "no-such-python"], "no-such-python"),
        (["diff", ".", "--target-ray", "new"], "not a version"),
    ],
)
def test_a_usage_error_exits_2(tmp_path, run, words, message):
    write(tmp_path, PLAIN)
    result = run(*words)
    assert (result.exit_code, contents(tmp_path)) == (2, {"model.py": PLAIN.encode()})
    assert message in result.stderr


def test_the_tools_own_process_never_imports_tensorflow(tmp_path):
    write(tmp_path, KEYED)
    code = "import sys; from tfmigrate_rl.cli import main\ntry: main(['diff', sys.argv[1]])\n"
    code += "finally: print('tensorflow' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path], capture_output=True, cwd=REPOSITORY
    )
    assert done.stdout.endswith(b"\nFalse\n")


@pytest.mark.tensorflow
def test_rewrite_writes_what_is_verified_and_leaves_what_cannot_be_run(tmp_path, run):
    needy = "import tensorflow_absent\n" + PLAIN
    write(tmp_path, {"ready/model.py": PLAIN, "needy/agent.py": needy})
    result = run("rewrite", ".")
    assert result.exit_code == 1
    assert "ready/model.py: equivalent" in result.stderr
    assert "needy/agent.py: unverified" in result.stderr
    assert "tensorflow_absent" in result.stderr and "--python" in result.stderr
    assert contents(tmp_path)["agent.py"] == needy.encode()
    assert b"variable_scope" not in contents(tmp_path)["model.py"]
    assert run("rewrite", "--allow-unverified", ".").exit_code == 0
    assert b"variable_scope" not in contents(tmp_path)["agent.py"]


@pytest.mark.tensorflow
def test_verify_shows_the_counterexample_and_the_variables(tmp_path, run):
    fresh = (
        "import tensorflow as tf\n\ndef critic(x, scope):\n    return tf.keras.layers.Dense(2)(x)"
    )
    write(tmp_path, {"old/model.py": PLAIN, "new/model.py": fresh})
    result = run("verify", "old/model.py", "new/model.py")
    assert result.exit_code == 1
    assert result.stdout.startswith("differs    model.py:critic (function)")
    assert "at model.py:4" in result.stdout and "q/fc/kernel" in result.stdout


def test_verify_fails_if_it_finds_no_model(tmp_path, run):
    write(tmp_path, {"old/tools.py": "x = 1\n", "new/tools.py": "x = 2\n"})
    result = run("verify", "old", "new")
    assert result.exit_code == 1
    assert "no model was found" in result.stdout
