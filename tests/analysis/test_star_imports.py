"""Which definition a name has when several star imports give one."""

import pytest

from tests.projects import migrate

NETWORK = """
    import tensorflow as tf

    class Network:
        def __init__(self):
            self.x = tf.placeholder(tf.float32, [None, 2])
            self.q = tf.layers.dense(self.x, {width})
"""
RUN = """
network = Network()
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    print(sess.run(network.q, {network.x: [[1.0, 2.0]]}))
"""


def migrated(folder, imports):
    files = {"wide.py": NETWORK.format(width=8), "narrow.py": NETWORK.format(width=2)}
    main = f"import sys\nimport tensorflow as tf\n{imports}\n{RUN}"
    return migrate(folder, files | {"main.py": main}, faithful=False)


@pytest.mark.parametrize(
    "imports",
    [
        "if sys.argv[1:]:\n    from wide import *\nelse:\n    from narrow import *",
        "from wide import *\nif sys.argv[1:]:\n    from narrow import *",
        "try:\n    from wide import *\nexcept ImportError:\n    from narrow import *",
    ],
)
def test_one_of_two_classes_that_a_branch_chooses_is_not_taken_for_both(tmp_path, imports):
    result = migrated(tmp_path, imports)
    assert not result.refusals
    assert not any("placeholder" in result.files[name] for name in ("wide.py", "narrow.py"))


def test_the_last_import_wins_where_it_surely_runs(tmp_path):
    result = migrated(tmp_path, "from wide import *\nfrom narrow import *")
    assert "sess" not in result.files["main.py"]
    assert "placeholder" not in result.files["narrow.py"]
