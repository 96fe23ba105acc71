"""`libraries/` holds classes that no script runs, each with a model-written migration."""

import shutil
from pathlib import Path

import pytest

from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

LIBRARIES = Path(__file__).with_name("libraries")


@pytest.mark.parametrize("name", sorted(path.name for path in LIBRARIES.iterdir()))
def test_every_method_is_driven(verifier, name):
    outcome = verifier.trees(LIBRARIES / name / "old", LIBRARIES / name / "new")
    assert outcome.verdict is Verdict.EQUIVALENT, outcome


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("gaussians", "self.mean - other.mean", "self.mean - self.mean"),
        ("weight-setters", "self.net.set_weights(weights)", "self.net.get_weights()"),
    ],
)
def test_an_argument_that_the_object_gave_shows_a_mistake(tmp_path, verifier, name, right, wrong):
    file = shutil.copytree(LIBRARIES / name / "new", tmp_path / "new") / "lib.py"
    file.write_text(file.read_text().replace(right, wrong))
    assert verifier.trees(LIBRARIES / name / "old", file.parent).verdict is Verdict.DIFFERS
