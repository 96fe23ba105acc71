"""Accepting a difference that has been reviewed."""

import json
import re
from pathlib import Path

import pytest

from tests.commands import SPELLING, documented, run, settings
from tests.projects import write
from tfmigrate_rl import api
from tfmigrate_rl.model.verdicts import Counterexample, ModelResult, Outcome, Verdict, overall
from tfmigrate_rl.settings.pyproject import find_config
from tfmigrate_rl.verify.judging import accepted
from tfmigrate_rl.verify.running import migrations

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

DIFFERS = ModelResult(
    "a.py:f", "function", Verdict.DIFFERS, counterexample=Counterexample('"é"', "", "1", "2")
)
OLD = {"a.py": "import b\nx = 1\n", "b.py": "y = 1\n", "c.py": "z = 1\n"}
NEW = {**OLD, "a.py": "import b, tf2_support\nx = 2\n", "tf2_support.py": "s = 1\n"}


def reviewed(result=DIFFERS):
    with migrations.on_disk(Path("old"), Path("new"), {}) as migration:
        return accepted.review(migration, result)


def entries(report):
    return re.findall(r"^\[\[tool.*\n.*\n.*\n.*\n", report, re.MULTILINE)


@pytest.mark.parametrize(
    ("path", "text", "holds"),
    [
        ("new/a.py", NEW["a.py"].replace("\n", "\r\n"), True),
        ("new/c.py", "z = 2\n", True),
        ("new/tf2_support.py", "s = 2\n", True),
        ("new/a.py", NEW["a.py"] + "x += 1\n", False),
        ("new/b.py", "y = 2\n", False),
        ("old/b.py", "y = 2\n", False),
    ],
)
def test_an_entry_lapses_with_the_code_that_the_model_runs(path, text, holds):
    write("old", OLD), write("new", NEW)
    first = reviewed()
    assert not first.accepted and not first.notes
    Path("pyproject.toml").write_text(first.entry, encoding="utf-8")
    assert reviewed().accepted
    Path(path).write_bytes(text.encode())
    after = reviewed()
    assert (after.accepted, after.notes) == (holds, () if holds else (accepted.LAPSED,))
    assert holds or after.entry not in ("", first.entry)


def test_an_entry_covers_one_subject_of_one_model():
    write("old", OLD), write("new", NEW)
    Path("pyproject.toml").write_text(reviewed().entry, encoding="utf-8")
    example, other = DIFFERS.counterexample, Counterexample("variable w", "", "1", "2")
    for result in (
        ModelResult("a.py:g", "function", Verdict.DIFFERS, counterexample=example),
        ModelResult("a.py:f", "function", Verdict.DIFFERS, counterexample=other),
        ModelResult("a.py:f", "function", Verdict.UNVERIFIED, counterexample=example),
    ):
        assert not reviewed(result).accepted


@pytest.mark.parametrize("other", Verdict)
def test_the_other_models_keep_their_say(other):
    models = ModelResult("f", "", Verdict.DIFFERS, accepted=True), ModelResult("g", "", other)
    outcome = Outcome(overall(models), models)
    assert outcome.label == ("accepted" if other.passed else other.value)
    assert outcome.passed == other.passed and not outcome.verdict.passed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('accepted = ["a.py:f"]', "[[tool.tfmigrate-rl.accepted]]"),
        ('accepted = [{ model = "a.py:f", subject = "x" }]', "1: code must be a string"),
        ('accepted = [{ modle = "a.py:f" }]', "did you mean model?"),
    ],
)
def test_a_bad_entry_names_its_file_and_fault(text, message):
    write(".", SPELLING), settings(text)
    result = run("check", ".")
    assert result.exit_code == 2 and message in result.stderr and "pyproject" in result.stderr


def test_the_documented_entry_loads(tmp_path):
    Path("pyproject.toml").write_text(documented("Accepting a difference", "toml"))
    assert len(find_config(tmp_path).accepted) == 1


@pytest.mark.tensorflow
def test_verify_passes_only_once_every_difference_is_accepted(shared_pool):
    old = SPELLING.replace("(p)\n", "(p * p)\n") + "\n\ndef energy(p):\n    return tf.exp(p)\n"
    new = old.replace("-tf.log", "tf.math.log").replace("tf.exp", "2 * tf.exp")
    write("old", old), write("new", new)
    first, second = entries(run("verify", "old", "new").stdout)
    Path("pyproject.toml").write_text(first)
    result = run("verify", "old", "new")
    assert (result.exit_code, entries(result.stdout)) == (1, [second])
    Path("pyproject.toml").write_text(first + second)
    result = run("verify", "old", "new")
    assert result.exit_code == 0
    assert re.findall(r"^(\w+) +model.py", result.stdout, re.MULTILINE) == ["accepted"] * 2


@pytest.mark.tensorflow
def test_rewrite_writes_an_accepted_difference_and_no_report_calls_it_equivalent(shared_pool):
    # Its result depends on its own text, so any rewrite of it differs.
    source = SPELLING.replace("-tf.log(p)", "tf.log(p * p + 1) * len(open(__file__).read())")
    write(".", source)
    result = run("diff", "--verify", ".")
    assert (result.exit_code, run("rewrite", "--allow-unverified", ".").exit_code) == (1, 1)
    Path("pyproject.toml").write_text(*entries(result.stderr))
    planned = api.diff(".", verify=True)
    document, page = json.loads(planned.render("json")), planned.render("html")
    (change,) = document["changes"]
    assert (planned.exit_code, change["verdict"], change["accepted"]) == (0, "differs", True)
    assert change["models"][0]["accepted"] and document["summary"]["accepted"] == 1
    assert ">accepted</span>" in page and ">equivalent<" not in page
    result = run("rewrite", ".")
    assert result.exit_code == 0 and "tf.math.log" in Path("model.py").read_text()
    assert "model.py: accepted" in result.stderr and ": equivalent" not in result.stderr


@pytest.mark.tensorflow
def test_an_accepted_difference_does_not_excuse_a_line_that_never_ran(shared_pool):
    old = """
        import tensorflow as tf

        def scaled(x):
            try:
                return tf.log(x * x + 1)
            except KeyboardInterrupt:
                return tf.log(x)
    """
    write("old", old), write("new", old.replace("tf.log", "2 * tf.math.log"))
    Path("pyproject.toml").write_text(*entries(run("verify", "old", "new").stdout))
    outcome = api.verify("old", "new")
    assert (outcome.verdict, outcome.unexecuted) == (Verdict.UNVERIFIED, {"model.py": (7,)})
