"""The lifter knows what the sharing rule wrote by its import, however the file spells it."""

from tests.projects import migrate

REDRAWN = """
    import tensorflow as tf

    {taken} = "the user's own"
    x = tf.placeholder(tf.float32, [2])
    with tf.variable_scope("net"):
        w = tf.get_variable("w", initializer=tf.random_normal([2]))
    loss = tf.reduce_sum(x * w)
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    train = optimizer.apply_gradients(optimizer.compute_gradients(loss))
    sess = tf.Session()
    for _ in range(5):
        sess.run(tf.global_variables_initializer())
        sess.run(train, {{x: [1, 2]}})
"""


def test_a_reset_redraws_a_variable_whose_function_has_an_alias(tmp_path):
    text = migrate(tmp_path, REDRAWN.format(taken="scoped_variable")).text
    assert 'scoped_variable_2("w", initializer=lambda: tf.random.normal([2]))' in text


def test_a_name_of_the_users_is_not_taken_for_the_table(tmp_path):
    source = REDRAWN.replace("for _ in range(5):", "if True:").format(taken="scoped_variables")
    result = migrate(tmp_path, source)
    assert not result.refusals and "compute_gradients(loss)" in result.text
