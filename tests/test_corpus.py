"""Each project in `corpus/` has `src/`, and in `expected/` the files that `--no-verify` changes."""

import shutil

import pytest

from tests.projects import REPOSITORY, migrate
from tfmigrate_rl.model.verdicts import Candidate, Verdict

CORPUS = REPOSITORY / "corpus"
PROJECTS = sorted(path.name for path in CORPUS.iterdir() if (path / "src").is_dir())
VERDICTS = {
    "shared-layer": Verdict.REPAIRED,
    "rollout-network": Verdict.REPAIRED,
    "reinitialise-policy": Verdict.EQUIVALENT,
    "transfer-script": Verdict.EQUIVALENT,
    "registered-actor-critic": Verdict.EQUIVALENT,
    "pretrained-half-action": Verdict.EQUIVALENT,
}


def copied(name, folder):
    return shutil.copytree(CORPUS / name / "src", folder / "project")


@pytest.mark.parametrize("name", PROJECTS)
def test_the_migration_is_the_expected_one_and_settles(tmp_path, name):
    folder = copied(name, tmp_path)
    expected = {path.name: path.read_text() for path in (CORPUS / name / "expected").glob("*.py")}
    assert migrate(folder, in_place=True).files == expected
    assert migrate(folder).plan.findings == []


@pytest.mark.rllib
@pytest.mark.parametrize("name", PROJECTS)
def test_the_expected_migration_gets_its_verdict(tmp_path, verifier, name):
    folder = copied(name, tmp_path)
    files = {folder / p.name: p.read_bytes() for p in (CORPUS / name / "expected").glob("*.py")}
    (outcome,) = verifier.changes([Candidate(folder, files)])
    assert outcome.verdict is VERDICTS[name], outcome
    if name in ("shared-layer", "registered-actor-critic"):
        trained = 6 if name == "shared-layer" else 8
        for model in outcome.models:
            assert f"one batch in an eager PPO policy trained {trained} of {trained} variables" in (
                model.notes
            )
    if name == "shared-layer":
        assert {model.tied for model in outcome.models} == {
            ("shared/fc1/kernel", "shared/fc1/bias")
        }
