"""Workers that a loop makes, and that find the global network by the name of its scope."""

from benchmarks.session_programs.writing.draft import Draft, block, lines
from benchmarks.session_programs.writing.idioms.common import SAVED_NAMES, opening, optimizer

_COPY = """
    def update_target_graph(from_scope, to_scope):
        from_vars = tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, from_scope)
        to_vars = tf.trainable_variables(to_scope)
        ops = []
        for source, target in zip(from_vars, to_vars):
            ops.append(target.assign(source))
        return ops
"""
_MEMORY = """
    cell = tf.nn.rnn_cell.LSTMCell(3, initializer=fan_in_init(2))
    self.state_init = [np.zeros((1, cell.state_size.c)), np.zeros((1, cell.state_size.h))]
    c_in = tf.placeholder(tf.float32, [1, cell.state_size.c])
    h_in = tf.placeholder(tf.float32, [1, cell.state_size.h])
    self.state_in = (c_in, h_in)
    start = tf.nn.rnn_cell.LSTMStateTuple(c_in, h_in)
    outputs, state = tf.nn.dynamic_rnn(cell, tf.expand_dims(hidden, [0]), initial_state=start)
    self.state_out = (state[0][:1, :], state[1][:1, :])
    hidden = tf.reshape(outputs, [-1, 3])
"""


def write(draft: Draft) -> str:
    has_memory, logs = draft.chance(0.6, "LSTM"), draft.chance(0.4, "summaries")
    parts = _network(draft, has_memory, logs), _worker(draft, has_memory, logs), _main(draft)
    return lines(opening(draft, "import re" * logs, "import threading"), _COPY, *parts)


def _dense(draft: Draft, units: int, activation: str, seed: int, inputs: str = "hidden") -> str:
    if draft.habit("layers", slim=1, core=1) == "slim":
        options = f"activation_fn={activation}, weights_initializer=fan_in_init({seed})"
        return f"tf.contrib.slim.fully_connected({inputs}, {units}, {options})"
    options = f"{activation}, kernel_initializer=fan_in_init({seed})"
    return f"tf.layers.dense({inputs}, {units}, {options})"


def _network(draft: Draft, has_memory: bool, logs: bool) -> str:
    training = block(
        "if scope != 'global'",
        """
        self.returns = tf.placeholder(tf.float32, [None])
        entropy = -tf.reduce_sum(self.policy * tf.log(self.policy))
        self.loss = tf.reduce_sum(tf.square(self.returns - self.value[:, 0])) - 0.1 * entropy
        local_vars = tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, scope)
        grads, self.norm = tf.clip_by_global_norm(tf.gradients(self.loss, local_vars), 2.0)
        global_vars = tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, 'global')
        self.apply_grads = trainer.apply_gradients(zip(grads, global_vars))
        """,
        "self.summary = tf.summary.scalar('loss', self.loss)" * logs,
    )
    graph = block(
        "with tf.variable_scope(scope)",
        "self.inputs = tf.placeholder(tf.float32, [None, 4])",
        f"hidden = {_dense(draft, 5, 'tf.tanh', 1, 'self.inputs')}",
        _MEMORY * has_memory,
        f"self.policy = {_dense(draft, 2, 'tf.nn.softmax', 3)}",
        f"self.value = {_dense(draft, 1, 'None', 4)}",
        training,
    )
    return block("class Network", block("def __init__(self, scope, trainer)", graph))


def _worker(draft: Draft, has_memory: bool, logs: bool) -> str:
    name = draft.one_of("'worker_' + str(number)", "'worker_%d' % number", "f'w{number}'")
    state = ", net.state_in[0]: state[0], net.state_in[1]: state[1]" * has_memory
    turn = block(
        "for step in range(2)",
        "sess.run(self.pull)",
        "states = rng.randn(3, 4)",
        f"feed = {{net.inputs: states, net.returns: states.sum(1){state}}}",
        "print(*sess.run([net.loss, net.norm, net.apply_grads], feed)[:2])",
        "print(re.findall(b'w[a-z_0-9]+/loss', sess.run(net.summary, feed)))" * logs,
        "state = sess.run(net.state_out, feed)" * has_memory,
    )
    start = lines(
        f"self.name = {name}",
        "self.local = Network(self.name, trainer)",
        "self.pull = update_target_graph('global', self.name)",
    )
    work = lines("net = self.local", "state = net.state_init" * has_memory, turn)
    return block(
        "class Worker",
        block("def __init__(self, number, trainer)", start),
        block("def work(self, sess)", work),
    )


def _main(draft: Draft) -> str:
    count = draft.one_of("2", "3", "len('ab')")
    work = draft.one_of(
        "worker.work(sess)",
        "t = threading.Thread(target=worker.work, args=(sess,))\nt.start()\nt.join()",
    )
    body = lines(
        f"trainer = {optimizer(draft)}",
        "master = Network('global', None)",
        draft.one_of(
            f"workers = [Worker(i, trainer) for i in range({count})]",
            lines(
                "workers = []",
                block(f"for i in range({count})", "workers.append(Worker(i, trainer))"),
            ),
        ),
        "saver = tf.train.Saver()",
        "sess = tf.Session()",
        "sess.run(tf.global_variables_initializer())",
        block("for worker in workers", work),
        "saver.save(sess, './model')",
        SAVED_NAMES,
        "workers[0].work(sess)",
        "saver.restore(sess, './model')",
        "print(sess.run(tf.trainable_variables('global')[-1]))",
    )
    return (
        lines(block("def main()", body), "main()") if draft.chance(0.5, "in a function") else body
    )
