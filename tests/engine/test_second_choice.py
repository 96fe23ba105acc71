"""Verdicts carry over from one plan to the next."""

from tests.engine.test_staying_behind import SCRIPT
from tests.projects import migrate
from tfmigrate_rl.engine.second_choice import Verdicts
from tfmigrate_rl.model.verdicts import Outcome, Verdict

SUITS_BOTH = "import tensorflow as tf\n\ndef scale(x):\n    return tf.log(x)\n"


def test_a_library_passes_with_a_program_that_passes_only_later(tmp_path):
    def plan(ending):
        files = {"maths.py": SUITS_BOTH, "a.py": SCRIPT + ending, "b.py": SCRIPT}
        return migrate(tmp_path, files).plan

    def verify(candidates):
        mended = (b"mended" in b"".join(each.files.values()) for each in candidates)
        return [Outcome(Verdict.EQUIVALENT if each else Verdict.UNVERIFIED) for each in mended]

    verdicts, passing = Verdicts(verify), []
    for each in (plan(""), plan("mended = 1\n")):
        outcomes = verdicts.of(each, each.changes).items()
        passing.append({path.stem for c, x in outcomes if x.passed for path in c.contents})
    assert passing == [set(), {"maths", "a"}]
