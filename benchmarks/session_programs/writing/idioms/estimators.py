"""Two Q-networks whose settings choose their layers, and a copy by the variables' names."""

from benchmarks.session_programs.writing.draft import Draft, block, lines
from benchmarks.session_programs.writing.idioms.common import opening, optimizer

_COPY = """
    def copy_parameters(sess, source, target):
        sources = [t for t in tf.trainable_variables() if t.name.startswith(source.scope)]
        sources = sorted(sources, key=lambda v: v.name)
        targets = [t for t in tf.trainable_variables() if t.name.startswith(target.scope)]
        targets = sorted(targets, key=lambda v: v.name)
        sess.run([old.assign(new) for old, new in zip(targets, sources)])
"""
_MEASURED = """
    shape = net.get_shape().as_list()
    size = shape[1] * shape[2] * shape[3]
    kernel = tf.get_variable('kernel', [size, 2], initializer=fan_in_init(seed + 3))
    self.q = tf.matmul(tf.reshape(net, [-1, size]), kernel)
"""
_FLATTENED = (
    "self.q = tf.layers.dense(tf.layers.flatten(net), 2, kernel_initializer=fan_in_init(seed))"
)
_MAIN = """
    online, target = Estimator('online', 1), Estimator('target', 7)
    saver = tf.train.Saver()
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    for step in range(4):
        frames = rng.randn(3, 5, 5, 1)
        goal = 1 + 0.5 * sess.run(target.q, {target.frames: frames})
        print(sess.run([online.loss, online.train_op], {online.frames: frames, online.y: goal})[0])
        if step % 2:
            copy_parameters(sess, online, target)
    both = {online.frames: frames, target.frames: -frames}
    print(sess.run(tf.reduce_mean(online.q - target.q), both))
    saver.save(sess, './model')
"""


def _conv(inputs: str, filters: int, seed: int) -> str:
    start = f"kernel_initializer=fan_in_init(seed + {seed})"
    return f"net = tf.layers.conv2d({inputs}, {filters}, 2, activation=tf.tanh, {start})"


def write(draft: Draft) -> str:
    layers = _conv("self.frames", 2, 0)
    if draft.chance(0.6, "layers by a setting"):
        layers = draft.one_of(
            lines(layers, block("if DEEP", _conv("net", 3, 1))),
            lines(
                block("if DEEP", layers, _conv("net", 3, 1)),
                block("else", _conv("self.frames", 4, 2)),
            ),
        )
    graph = block(
        "with tf.variable_scope(scope)",
        "self.frames = tf.placeholder(tf.float32, [None, 5, 5, 1])",
        "self.y = tf.placeholder(tf.float32, [None, 2])",
        layers,
        _MEASURED if draft.chance(0.5, "measured shape") else _FLATTENED,
        "self.loss = tf.reduce_mean(abs(self.q - self.y))",
        f"self.train_op = {optimizer(draft)}.minimize(self.loss)",
    )
    estimator = block("def __init__(self, scope, seed)", "self.scope = scope", graph)
    setting = f"DEEP = {draft.one_of(True, False)}"
    return lines(opening(draft), setting, block("class Estimator", estimator), _COPY, _MAIN)
