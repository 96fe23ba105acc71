"""Collections that are not just summed are left. The numbers are in `tests/api_table/`."""

import pytest

from tests.projects import migrate
from tfmigrate_rl.rules import collected_terms

HEADER = "import tensorflow as tf\n\nsess = tf.Session()\ntf.add_to_collection('losses', x)\n"


@pytest.mark.parametrize(
    ("code", "is_taken"),
    [
        ("y = tf.add_n(tf.get_collection('losses') + [x])", True),
        ("y = tf.get_collection('losses')[0]", False),
        ("terms = tf.get_collection('losses')\ny = sum(terms) * terms[-1]", False),
        ("y = tf.add_n(tf.get_collection('losses', 'tower_1'))", False),
        ("y = tf.add_n(tf.get_collection(key))", False),
        ("tf.train.import_meta_graph('model.meta')", False),
        ("tf.get_variable('w', [], collections=['losses'])\ntf.losses.get_total_loss()", False),
        ("train(tf.losses.huber_loss)\ny = tf.losses.get_total_loss()", False),
    ],
)
def test_which_are_taken(tmp_path, code, is_taken):
    result = migrate(tmp_path, f"{HEADER}{code}\n", rules=[collected_terms.RULE], may_break=True)
    assert any(each.code == "TFM406" for each in result.plan.findings) == is_taken
