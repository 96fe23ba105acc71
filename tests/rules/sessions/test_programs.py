"""Each sample session program, once lifted, prints what it printed on real TF 1.15."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.projects import REPOSITORY, migrate
from tfmigrate_rl.editing.layout import comments
from tfmigrate_rl.model.verdicts import Candidate, Verdict

CORPUS = REPOSITORY / "corpus" / "sessions"
MIGRATIONS = REPOSITORY / "tests" / "verify" / "migrations"
SOURCES = {path.name: path for path in CORPUS.iterdir()} | {
    path.name.partition("-")[2]: path / "old"
    for kind in ("assignment", "programs")
    for path in MIGRATIONS.glob(f"{kind}-*")
}
PROGRAMS = sorted(SOURCES)
NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
TF1_WORDS = r"\b(Session|feed_dict|placeholder|variable_scope|get_collection|compat)\b"


def copied(name, folder):
    return Path(shutil.copytree(SOURCES[name], folder / name))


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_becomes_native_keeps_its_comments_and_settles(tmp_path, name):
    folder = copied(name, tmp_path)
    before = {path.name: path.read_text() for path in folder.glob("*.py")}
    files = migrate(folder, in_place=True).files
    del files["tf2_support.py"]
    for path, text in files.items():
        assert set(comments(before[path])) <= set(comments(text))
        assert not re.search(TF1_WORDS, re.sub(r'""".*?"""|#[^\n]*', "", text, flags=re.DOTALL))
    assert migrate(folder).plan.findings == []


@pytest.fixture(scope="module")
def printed(tmp_path_factory, tf1_python):
    old, new = (tmp_path_factory.mktemp(side) for side in ("old", "new"))
    for name in PROGRAMS:
        copied(name, old)
        migrate(copied(name, new), in_place=True)
    runner = str(Path(__file__).with_name("runner.py"))
    running = [
        subprocess.Popen([python, runner, *(str(side / name) for name in PROGRAMS)])
        for python, side in ((tf1_python, old), (sys.executable, new))
    ]
    assert [each.wait(timeout=600) for each in running] == [0, 0]
    return lambda name: [(side / name / "printed.txt").read_text() for side in (old, new)]


def words_and_numbers(text):
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)  # NumPy 2 shows a scalar's type
    return re.sub(rf"\s|{NUMBER}", "", text), [float(each) for each in re.findall(NUMBER, text)]


@pytest.mark.tf1
@pytest.mark.tensorflow
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name != "rollout"])
def test_it_prints_what_tf1_printed(printed, name):
    old, new = printed(name)
    assert "FAILED" not in old + new and re.search(NUMBER, old), old + new
    (words, numbers), (new_words, new_numbers) = words_and_numbers(old), words_and_numbers(new)
    assert new_words == words
    np.testing.assert_allclose(new_numbers, numbers, rtol=1e-4, atol=1e-5)


@pytest.mark.tf1
@pytest.mark.tensorflow
def test_the_rollout_now_sees_the_trained_weights(printed):
    old, new = printed("rollout")
    assert (old, new) == ("steps 12 rollout learned False\n", "steps 12 rollout learned True\n")


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    "name",
    [
        "dqn",
        "batch-norm",
        "two-optimizers",
        "step-with-update",
        "fed-variables",
        "idle-initializer",
        "callers-scopes",
    ],
)
def test_the_verifier_agrees(tmp_path, verifier, name):
    folder = copied(name, tmp_path)
    plan = migrate(folder).plan
    (outcome,) = verifier.changes([Candidate(folder, plan.files(plan.changes))])
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
