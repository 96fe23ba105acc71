"""The migrations and the verifier on the oldest TensorFlow that the package allows."""

import os
import shutil
import tomllib

import pytest

from tests.corpus.programs import PROGRAMS, assert_alike, stored
from tests.projects import REPOSITORY
from tests.verify.running.scripts import open_scripts
from tfmigrate_rl.model.verdicts import Candidate, Verdict
from tfmigrate_rl.verify.running.interpreters import inspect

pytestmark = pytest.mark.tensorflow
USUAL = [("sessions/dqn", "plain"), ("sessions/saver", "faithful")]


def cases():
    """Enough programs to run each definition of the added module that the corpus has."""
    helpers = {
        (name, form): set(stored(folder).get("tf2_support.txt", "").split())
        for name, program in PROGRAMS.items()
        if name.startswith("sessions/") and name != "sessions/rollout"
        for form, folder in (("plain", program.expected_plain), ("faithful", program.expected))
    }
    yield from USUAL
    covered = set().union(*map(helpers.get, USUAL))
    while helpers[best := max(helpers, key=lambda case: len(helpers[case] - covered))] - covered:
        covered |= helpers[best]
        yield pytest.param(*best, marks=pytest.mark.exhaustive)


@pytest.fixture(scope="module")
def oldest_python():
    if not (python := os.environ.get("TFMIGRATE_OLDEST_PYTHON")):
        pytest.skip("set TFMIGRATE_OLDEST_PYTHON to an interpreter with the oldest TensorFlow 2")
    needs = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    assert "tensorflow>={}.{}".format(*inspect(python).version("tensorflow")) in needs
    return python


@pytest.fixture(scope="module")
def scripts():
    with open_scripts() as opened:
        yield opened


@pytest.mark.parametrize(("name", "form"), [*cases()])
def test_a_migrated_program_prints_what_tf1_did(oldest_python, scripts, name, form):
    program = PROGRAMS[name]
    migration = program.plain_migration if form == "plain" else program.migration
    printed = program.printed_once_migrated(scripts, migration, python=oldest_python)
    assert_alike(printed, program.recording.read_text())


@pytest.mark.exhaustive
def test_the_verifier_tells_right_from_wrong(oldest_python, verifier_with, tmp_path):
    program = PROGRAMS["sessions/dqn"]
    folder = shutil.copytree(program.source, tmp_path / "project")
    right = {folder / name: text.encode() for name, text in program.plain_migration.files.items()}
    wrong = {path: text.replace(b"reduce_mean", b"reduce_sum") for path, text in right.items()}
    candidates = [Candidate(folder, right), Candidate(folder, wrong)]
    outcomes = verifier_with(python=oldest_python).changes(candidates)
    assert [each.verdict for each in outcomes] == [Verdict.EQUIVALENT, Verdict.DIFFERS], outcomes
    assert outcomes[0].baseline.endswith(outcomes[0].target)
