"""A library that needs TF1 is named as the cause, and holds back what would break beside it."""

import pytest

from tests.projects import migrate

NEEDS_TF2 = "import tensorflow as tf\n\nx = tf.nn.dropout(tf.to_float([1]), 0.9)\n"


@pytest.mark.parametrize(
    ("line", "library"),
    [
        ("import tflearn", "tflearn"),
        ("from tflearn.layers.core import input_data", "tflearn"),
        ("from baselines import deepq", "baselines"),
        ("from rl.agents.dqn import DQNAgent", "rl"),
    ],
)
def test_it_is_a_finding_that_holds_its_program(tmp_path, line, library):
    session = "import tensorflow as tf\n\nprint(tf.Session().run(tf.ones(2)))\n"
    result = migrate(tmp_path, {"main.py": f"{line}\nimport model\n", "model.py": session})
    (cause,) = (each for each in result.plan.findings if not each.held_by)
    assert (cause.code, cause.line, cause.message) == ("TFM903", 1, f"`{library}` needs TF1")
    assert result.files == {}


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": "from baselines import logger\nimport model\n"},
        {"main.py": "import rl.agents\nimport model\n", "rl/__init__.py": "", "rl/agents.py": ""},
        {
            "rl/agents/own.py": "from rl.agents import other\nimport model\n",
            "rl/agents/other.py": "",
        },
    ],
)
def test_a_part_without_graphs_or_a_package_of_ones_own_is_none(tmp_path, files):
    result = migrate(tmp_path, files | {"model.py": NEEDS_TF2})
    assert result.refusals == set() and "model.py" in result.files
