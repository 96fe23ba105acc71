"""The user's formatter runs on what was written, and cannot cost any of it."""

import shlex
import sys
from pathlib import Path

import pytest

from tests.commands import GONE, NATIVE, SPELLING, run, settings, texts
from tests.projects import write
from tfmigrate_rl import api

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def formatter(action, ending=""):
    code = f"import sys, pathlib\nfor p in map(pathlib.Path, sys.argv[1:]): {action}\n{ending}"
    return shlex.join([sys.executable, "-c", code])


HEADING = formatter("p.write_text('# formatted\\n' + p.read_text())")


def test_it_gets_the_written_files_only_and_lines_are_given_as_it_left_them():
    stuck = SPELLING.replace("    return", "    tf.estimator\n    return")
    write(".", {"a b.py": SPELLING, "gone.py": GONE, "native.py": NATIVE})
    write(".", {"half.py": stuck.replace("-tf.log(p)", "tf.to_float(p)")})
    result = api.rewrite(".", api.Options(formatter=HEADING), verify=False)
    formatted = {name for name, text in texts().items() if text.startswith("# formatted")}
    assert formatted == {"a b.py", "half.py"} and texts()["a b.py"] == "# formatted\n" + NATIVE
    assert result.files == {path: path.read_bytes() for path in result.files}
    (left,) = (each for each in result.findings if each.path.name == "half.py")
    assert "estimator" in texts()["half.py"].split("\n")[left.line - 1]


def test_it_is_a_setting_too_which_only_rewrite_uses_and_the_flag_replaces():
    write(".", {"a.py": SPELLING, "b.py": SPELLING})
    settings(f"formatter = '''{HEADING} '''")
    run("diff", "."), run("check", ".")
    assert texts() == {"a.py": SPELLING, "b.py": SPELLING}
    run("rewrite", "--no-verify", "a.py"), run("rewrite", "--no-verify", "b.py", "--formatter", "")
    assert texts() == {"a.py": "# formatted\n" + NATIVE, "b.py": NATIVE}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (formatter("p.write_text('')", "sys.exit('disk full')"), "exit code 1: disk full"),
        (formatter("p.unlink()"), "model.py"),
        ("./no-such-formatter", "No such file"),
    ],
)
def test_one_that_fails_loses_nothing(command, said):
    write(".", SPELLING)
    result = run("rewrite", "--no-verify", ".", "--formatter", command)
    assert (result.exit_code, texts()) == (0, {"model.py": NATIVE})
    assert said in result.stderr.partition("the formatter failed")[2].partition("\n")[0]


def test_a_command_that_cannot_be_split_is_refused_before_anything_is_written():
    write(".", SPELLING)
    result = run("rewrite", "--no-verify", ".", "--formatter", "black 'open")
    assert (result.exit_code, texts()) == (2, {"model.py": SPELLING})


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("pyproject.toml", "[tool.black]\n", "black"),
        ("pyproject.toml", "[tool.ruff.format]\n", "ruff format"),
        (".pre-commit-config.yaml", "    hooks:\n      - id: ruff-format\n", "ruff format"),
        ("pyproject.toml", "[tool.ruff.lint]\n", None),
    ],
)
def test_a_configured_one_is_offered_once_something_is_written(name, text, command):
    write(".", SPELLING)
    Path(name).write_text(text)
    first, second = (run("rewrite", "--no-verify", ".").stderr for _ in range(2))
    assert (f'--formatter "{command}"' in first) == bool(command)
    assert (first.count("hint: "), second.count("hint: ")) == (bool(command), 0)
