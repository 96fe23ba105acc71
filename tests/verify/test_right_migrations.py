"""`migrations/` holds originals, each with a right migration that this tool did not write."""

import pytest

from tests.verify.mutations import MIGRATIONS
from tfmigrate_rl.model.verdicts import Verdict

pytestmark = pytest.mark.tensorflow

REPAIRED = ("rllib-shared", "rollout-network", "sharing-keras-auto-reuse")
ON_REAL_TF1 = ("programs-dqn", "programs-batch-norm", "sampling-script", "sharing-slim")
ON_REAL_TF1 += ("recurrent-layouts", "rollout-network", "rllib-shared")


def cases(names):
    """Every fifth is in the usual run."""
    return [
        pytest.param(
            name,
            marks=[pytest.mark.rllib] * ("rllib" in name)
            + [pytest.mark.exhaustive] * (place % 5 > 0),
        )
        for place, name in enumerate(names)
    ]


def check(verifier, name):
    outcome = verifier.trees(MIGRATIONS / name / "old", MIGRATIONS / name / "new")
    assert outcome.verdict is (Verdict.REPAIRED if name in REPAIRED else Verdict.EQUIVALENT), (
        outcome
    )
    rows = [row for model in outcome.models for row in model.variables]
    assert rows and all(row.old and row.new for row in rows)
    return outcome


@pytest.mark.parametrize("name", cases(sorted(path.name for path in MIGRATIONS.iterdir())))
def test_it_is_accepted_with_no_description(verifier, name):
    assert check(verifier, name).baseline.startswith("compat.v1")


@pytest.mark.tf1
@pytest.mark.parametrize("name", cases(ON_REAL_TF1))
def test_it_is_accepted_against_real_tf1(verifier_with, tf1_python, name):
    assert "TensorFlow 1." in check(verifier_with(baseline_python=tf1_python), name).baseline
