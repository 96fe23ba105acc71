import ast

import pytest

from tests.projects import migrate
from tfmigrate_rl.analysis.main_guard import is_main_guard


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ('__name__ == "__main__"', True),
        ('"__main__" == __name__', True),
        ('__name__ in ("__main__", "__mp_main__")', True),
        ('__name__ == "__main__" and ready', True),
        ('__name__ != "__main__"', False),
        ('not __name__ == "__main__"', False),
        ('__name__ == "__main__" or debugging', False),
        ('mode == "__main__"', False),
    ],
)
def test_only_a_test_that_fails_at_import_is_a_guard(test, expected):
    assert is_main_guard(ast.parse(f"if {test}: pass").body[0]) is expected


def test_the_other_side_of_a_negated_guard_is_lifted(tmp_path):
    text = migrate(
        tmp_path,
        """
        import tensorflow as tf

        x = tf.placeholder(tf.float32, [2])
        total = tf.reduce_sum(x)
        if __name__ != "__main__":
            print("imported")
        else:
            with tf.Session() as sess:
                print(sess.run(total, {x: [1, 2]}))
        """,
    ).text
    assert "print(compute_total([1, 2]))" in text
    assert "sess" not in text
