"""Which runs and lines a verdict has to wait for."""

import pytest

from tests.projects import clean
from tfmigrate_rl.verify.branches import later_stages
from tfmigrate_rl.verify.reading.changed_lines import Changes
from tfmigrate_rl.verify.reading.code import Code

AGENT = """
    class Agent:
        def __init__(self, size, sess=None):
            self.size = size
            if sess is None:
                sess = tf.Session()
                sess.run({})
"""
MIGRATED = """
    class Agent:
        def __init__(self, size):
            self.size = size
"""
INITIALIZER = "tf.global_variables_initializer()"


def code(text):
    return Code({"main.py": text.encode()}, "project")


@pytest.mark.parametrize(
    ("run", "callers", "is_needed"),
    [
        (INITIALIZER, "Agent(1, sess), Agent(2, sess=sess)", False),
        (INITIALIZER, "Agent(1, sess), Agent(2)", True),
        (INITIALIZER, "Agent(1, None)", True),
        (INITIALIZER, "Agent(1, sess), build(Agent)", True),
        (INITIALIZER, "", True),
        ("self.sync", "Agent(1, sess)", True),
    ],
)
def test_a_session_that_no_caller_asks_for_need_not_be_opened(run, callers, is_needed):
    old, new = (code(clean(text) + callers) for text in (AGENT.format(run), MIGRATED))
    dropped = [gone.lines.start for gone, _ in Changes(old, new, ["main.py"]).dropped]
    assert 4 in dropped
    assert (6 in dropped) is is_needed


@pytest.mark.parametrize(
    ("added", "is_moved"),
    [
        ("self.global_step.assign_add(1)", False),
        ("saver.save(path, global_step=tf.train.get_global_step())", False),
        ("rate = 1 / self.global_step", True),
        ("optimizer.minimize(loss / global_step)", True),
        ("rate = schedules.ExponentialDecay(1, 2, 3)", True),
    ],
)
def test_step_counters_are_moved_ahead_if_either_side_reads_them(added, is_moved):
    old = "global_step = tf.Variable(0)\noptimizer.minimize(loss, global_step)\n"
    for sides in ((old, old + added), (old + added, old)):
        stages = later_stages((code(sides[0]), code(sides[1])), "main.py", was_stopped=False)
        assert bool(list(stages)) is is_moved
