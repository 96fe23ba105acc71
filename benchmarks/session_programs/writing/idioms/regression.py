"""One model, built by slim's shorthands or by a loop, with penalties and gathered gradients."""

from benchmarks.session_programs.writing.draft import Draft, block, lines
from benchmarks.session_programs.writing.idioms.common import SAVED_NAMES, opening, optimizer

_IN_A_LOOP = """
    net, width = x, 3
    for index, size in enumerate(SIZES):
        w = tf.get_variable('w%d' % index, [width, size], initializer=fan_in_init(index))
        b = tf.Variable(tf.zeros([size]))
        net = tf.tanh(tf.matmul(net, w) + b)
        width = size
"""
_UNROLLED = """
    net = x
    for _ in range(len(SIZES)):
        net = tf.layers.dense(
            net, 3, tf.tanh, kernel_initializer=fan_in_init(1), name='step', reuse=tf.AUTO_REUSE
        )
"""
_OWN_VARIABLE = """
    decay = tf.contrib.layers.l2_regularizer(0.1)
    w = tf.get_variable('w', [3, 4], initializer=fan_in_init(1), regularizer=decay)
    net = tf.tanh(tf.matmul(x, w))
"""
_ACCUMULATED = """
    weights = tf.trainable_variables()
    sums = [tf.Variable(tf.zeros_like(w.initialized_value()), trainable=False) for w in weights]
    pairs = optimizer.compute_gradients(loss, weights)
    gather_op = [sums[i].assign_add(pair[0]) for i, pair in enumerate(pairs)]
    train_op = optimizer.apply_gradients({})
"""
_FED = """
    weights = tf.trainable_variables()
    holders = []
    for weight in weights:
        holder = tf.placeholder(tf.float32)
        holders.append(holder)
    gradients = tf.gradients(loss, weights)
    train_op = optimizer.apply_gradients(zip(holders, weights))
"""
_FEEDING = (
    "feed.update(zip(holders, values))",
    "feed = dict(zip(holders, values))",
    "for holder, value in zip(holders, values):\n    feed[holder] = value",
    "for i in range(len(values)):\n    feed[holders[i]] = values[i]",
)
_BY_AN_INNER_SHAPE = """
    net = tf.layers.dense(x, len(SIZES), tf.tanh, kernel_initializer=fan_in_init(1))
    w = tf.get_variable('w', [net.get_shape()[1], 2], initializer=fan_in_init(2))
    net = tf.matmul(net, w)
"""


def _slim(draft: Draft) -> str:
    layers = draft.one_of(
        "net = slim.stack(x, slim.fully_connected, [4, 3], weights_initializer=start, scope='fc')",
        "net = slim.repeat(x, 2, slim.fully_connected, 4, weights_initializer=start)",
        block(
            "with slim.arg_scope([slim.fully_connected], weights_initializer=start"
            + draft.one_of("", ", activation_fn=tf.tanh")
            + draft.one_of("", ", normalizer_fn=slim.batch_norm, normalizer_params=settings")
            + ")",
            "net = slim.fully_connected(x, 4)",
            "net = slim.fully_connected(net, 3, activation_fn=None, scope='last')",
        ),
    )
    settings = "settings = {'decay': 0.8, 'updates_collections': None}" * ("settings" in layers)
    return lines("start = fan_in_init(1)", settings, layers)


def write(draft: Draft) -> str:
    kind = draft.pick("body", slim=3, loop=2, unrolled=1, variable=2, inner_shape=2)
    bodies = {"loop": _IN_A_LOOP, "unrolled": _UNROLLED, "variable": _OWN_VARIABLE}
    bodies["inner_shape"] = _BY_AN_INNER_SHAPE
    network = lines(
        bodies.get(kind) or _slim(draft),
        "out = tf.layers.dense(net, 1, kernel_initializer=fan_in_init(9))",
    )
    if draft.chance(0.5, "in a function"):
        network = lines(block("def network(x)", network, "return out"), "out = network(x)")
    loss = "loss = tf.reduce_mean(tf.square(out - y))"
    if draft.chance(0.4, "a collection of losses"):
        loss = lines(
            loss,
            "tf.add_to_collection('losses', loss)",
            "tf.add_to_collection('losses', 0.1 * tf.reduce_mean(abs(out)))",
            "loss = tf.add_n(tf.get_collection('losses'))",
        )
    if kind == "variable":
        loss = lines(loss, "loss += tf.losses.get_regularization_loss()")
    training, gathering = "train_op = optimizer.minimize(loss)", ""
    if kind != "loop" and draft.chance(0.3, "gradients are gathered"):
        applied = draft.one_of(
            "[(sums[i], pair[1]) for i, pair in enumerate(pairs)]",
            "[(total, w) for total, (_, w) in zip(sums, pairs)]",
        )
        training, gathering = _ACCUMULATED.format(applied), "sess.run(gather_op, feed)"
    step = "sess.run(train_op)" if gathering else "sess.run(train_op, feed)"
    if kind != "loop" and not gathering and draft.chance(0.3, "gradients are fed"):
        training, gathering = (
            _FED,
            lines("values = sess.run(gradients, feed)", draft.one_of(*_FEEDING)),
        )
    saves = kind != "loop" and not gathering
    return lines(
        opening(draft, "import tensorflow.contrib.slim as slim" * (kind == "slim")),
        f"SIZES = {draft.one_of('[4, 2]', '[int(x) for x in str(342)]')}",
        "x, y = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32, [None, 1])",
        network,
        loss,
        f"optimizer = {optimizer(draft)}",
        training,
        "saver = tf.train.Saver()" * saves,
        "sess = tf.Session()",
        "sess.run(tf.global_variables_initializer())",
        block(
            "for step in range(3)",
            "feed = {x: rng.randn(5, 3), y: rng.randn(5, 1)}",
            gathering,
            step,
            "print(sess.run(loss, {x: np.eye(3), y: np.ones((3, 1))}))",
        ),
        lines("saver.save(sess, './model')", SAVED_NAMES) * saves,
    )
