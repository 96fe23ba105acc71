import json
from pathlib import Path

import pytest

from tests.commands import GONE, NATIVE, PAIR, SPELLING, found, run, settings
from tests.projects import write

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

FILE = Path("known.json")
HEAD = "import tensorflow as tf\n\n\n"
ACT = 'def act(p):\n    return tf.log(p, name="a")\n\n\n'
LEARN = "def learn(q):\n    return tf.rsqrt(q)\n\n\n"


@pytest.fixture(autouse=True)
def recorded(in_an_empty_folder):
    write(".", HEAD + ACT + LEARN)
    settings(f'baseline = "{FILE}"')
    assert run("check", ".", "--update-baseline").exit_code == 0


@pytest.mark.parametrize(
    "code",
    [
        "# Moved down.\n\n\n" + HEAD + LEARN + ACT,
        HEAD + LEARN + "class Agent:\n\tdef renamed(p):\n\t\treturn tf.log(p, name='a')  # why\n",
        HEAD + LEARN + 'def act(p):\n    return tf.log(\n        p,\n        name="a",\n    )\n',
        (HEAD + ACT + LEARN).replace("\n", "\r\n"),
    ],
    ids=["moved", "into a class", "wrapped", "crlf"],
)
def test_known_code_passes_wherever_it_goes(code):
    Path("model.py").write_bytes(code.encode())
    result = run("check", ".")
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr == "1 Python file, no finding, besides 2 in the baseline.\n"
    assert len(found(".", "--no-baseline")) == 2


@pytest.mark.parametrize(
    ("files", "new"),
    [
        ({"model.py": HEAD + ACT.replace("act", "copy") + ACT + LEARN}, "model.py:5"),
        ({"model.py": HEAD + ACT + LEARN.replace("(q)\n", "(tf.log(q))\n")}, "model.py:9"),
        ({"model.py": HEAD + LEARN + "x = tf.ceil(1.5)\n"}, "model.py:8"),
        ({"other.py": HEAD + ACT}, "other.py:5"),
    ],
    ids=["copied", "grown", "one for another", "in another file"],
)
def test_new_code_fails_and_only_it_is_listed(files, new):
    write(".", files)
    assert (run("check", ".").exit_code, set(found("."))) == (1, {new})


def test_moving_code_does_not_change_the_file():
    before = FILE.read_bytes()
    write(".", HEAD + LEARN + ACT)
    run("check", ".", "--update-baseline")
    assert FILE.read_bytes() == before


def test_fixed_code_is_pointed_out_and_dropped_by_an_update():
    assert run("rewrite", "--no-verify", ".").exit_code == 0
    assert "the baseline has 2 statements too many" in run("check", ".").stderr
    run("check", ".", "--update-baseline")
    assert json.loads(FILE.read_text())["files"] == {}


def test_an_update_keeps_what_it_did_not_or_could_not_look_at():
    write(".", {"b.py": GONE, "c.py": GONE, "d.py": GONE})
    run("check", "b.py", "c.py", "d.py", "--update-baseline", "--select", "TFM1")
    Path("c.py").unlink()
    write(".", {"d.py": GONE + "def ("})
    assert run("check", ".", "--update-baseline").exit_code == 2
    assert list(json.loads(FILE.read_text())["files"]) == ["b.py", "d.py", "model.py"]


def test_it_holds_for_each_file_alone_and_from_any_folder(monkeypatch):
    write("é pair", PAIR)
    run("check", ".", "--update-baseline")
    monkeypatch.chdir("é pair")
    for name in PAIR:
        assert found(name) == [] != found(name, "--no-baseline")


def test_each_project_has_its_own_and_the_flag_stands_in_for_both():
    write(".", {"sub/a.py": SPELLING, "sub/b.py": NATIVE})
    settings('baseline = "own.json"', "sub")
    run("check", ".", "--update-baseline")
    assert list(json.loads(Path("sub/own.json").read_text())["files"]) == ["a.py"]
    assert (found("."), found(".", "--baseline", FILE)) == ([], ["sub/a.py:5"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<<<<<<< HEAD\n", "is not JSON"),
        ('{"name": "precious"}', "is not a baseline"),
        ('{"tfmigrate-rl-baseline": 2}', "version 2"),
        ('{"tfmigrate-rl-baseline": 1, "files": {"a.py": [[1, 2]]}}', "must map paths"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--update-baseline"]])
def test_a_file_that_is_no_baseline_is_named_and_kept(content, message, flags):
    FILE.write_text(content)
    result = run("check", ".", *flags)
    assert (result.exit_code, FILE.read_text()) == (2, content)
    assert f"{FILE}: " in result.stderr and message in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--baseline", "absent.json"], "absent.json: there is no such baseline"),
        (["--baseline", "absent/a.json", "--update-baseline"], "a.json: cannot be written"),
        (["--update-baseline"], "needs a file"),
        (["--update-baseline", "--no-baseline"], "goes with neither"),
    ],
)
def test_a_baseline_that_cannot_be_had_is_an_error(flags, message):
    settings("")
    result = run("check", ".", *flags)
    assert result.exit_code == 2
    assert message in result.stderr
