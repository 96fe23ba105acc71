"""Which changes their verdicts let through."""

import pytest

from tests.projects import migrate
from tfmigrate_rl.engine.verdict_gate import accepted
from tfmigrate_rl.model.verdicts import Outcome, Verdict

FILES = {
    "maths.py": "import tensorflow as tf\n\ndef log(x):\n    return tf.log(x)\n",
    "model.py": "import tensorflow as tf\nimport maths\n\ndef f(x):\n    return tf.to_float(x)\n",
}


@pytest.mark.parametrize(
    ("library", "user", "lenient", "written"),
    [
        ("equivalent", "repaired", False, ["maths.py", "model.py"]),
        ("equivalent", "unverified", False, ["maths.py"]),
        ("equivalent", "unverified", True, ["maths.py", "model.py"]),
        ("equivalent", "differs", True, ["maths.py"]),
        ("differs", "equivalent", True, []),
        ("unverified", "equivalent", False, []),
    ],
)
def test_a_change_needs_its_own_verdict_and_those_of_its_imports(
    tmp_path, library, user, lenient, written
):
    plan = migrate(tmp_path, FILES).plan
    outcomes = dict(zip(plan.changes, (Outcome(Verdict(v)) for v in (library, user)), strict=True))
    chosen = accepted(plan, outcomes, allow_unverified=lenient)
    assert [path.name for path in plan.files(chosen)] == written
