"""A GAN from a hand-made layer function, with a helper for its optimizers."""

from benchmarks.session_programs.writing.draft import Draft, block, lines
from benchmarks.session_programs.writing.idioms.common import opening, optimizer

_NETWORKS = """
    def linear(x, size, seed, scope=None):
        with tf.variable_scope(scope or 'linear'):
            w = tf.get_variable('w', [x.get_shape()[1], size], initializer=fan_in_init(seed))
            b = tf.get_variable('b', [size], initializer=tf.constant_initializer(0.1))
            return tf.matmul(x, w) + b

    def generator(z, width):
        return linear(tf.tanh(linear(z, width, 1, 'g0')), 2, 2)

    def critic(x, width):
        return linear(tf.tanh(linear(x, width * 2, 3, 'd0')), 1, 4, 'd1')
"""
_PENALTY = """
    between = 0.3 * self.x + 0.7 * self.fake
    with tf.variable_scope('D', reuse=True):
        judged = critic(between, width)
    slopes = tf.gradients(judged, [between])[0]
    self.d_loss += tf.reduce_mean(tf.square(tf.norm(slopes, axis=1) - 1))
"""
_MAIN = """
    model = GAN(3)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    for step in range(3):
        feed = {model.x: rng.randn(4, 2), model.z: rng.randn(4, 1)}
        print(sess.run([model.d_loss, model.d_op], feed)[0])
        print(sess.run([model.g_loss, model.g_op], feed)[0])
"""


def write(draft: Draft) -> str:
    training = draft.one_of(
        "return optimizer.minimize(loss, var_list=variables)",
        lines(
            "grads = list(map(lambda grad: grad / 2, tf.gradients(loss, variables)))",
            "return optimizer.apply_gradients(zip(grads, variables))",
        ),
    )
    graph = lines(
        """
        self.z = tf.placeholder(tf.float32, [None, 1])
        self.x = tf.placeholder(tf.float32, [None, 2])
        with tf.variable_scope('G'):
            self.fake = generator(self.z, width)
        with tf.variable_scope('D') as scope:
            on_real = critic(self.x, width)
            scope.reuse_variables()
            on_fake = critic(self.fake, width)
        self.d_loss = tf.reduce_mean(tf.nn.softplus(on_fake) + tf.nn.softplus(-on_real))
        self.g_loss = -tf.reduce_mean(on_fake)
        """,
        _PENALTY * draft.chance(0.5, "gradient penalty"),
        "self.d_op = training(self.d_loss, tf.trainable_variables('D/'))",
        "self.g_op = training(self.g_loss, tf.trainable_variables('G/'))",
    )
    helper = block("def training(loss, variables)", f"optimizer = {optimizer(draft)}", training)
    model = block("class GAN", block("def __init__(self, width)", graph))
    return lines(opening(draft), _NETWORKS, helper, model, _MAIN)
