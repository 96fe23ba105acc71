"""TF1 source for the file that calls it. It keeps the variable names that checkpoints have."""

HELPERS = {
    "training_step": '''
def training_step(
    total_loss, optimizer, global_step, variables_to_train=None, clip_gradient_norm=0
):
    """The loss, which is given only after the batch norms and the weights have been updated."""
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        loss = tf.identity(total_loss)
    pairs = optimizer.compute_gradients(loss, variables_to_train)
    if clip_gradient_norm > 0:
        pairs = [(tf.clip_by_norm(x, clip_gradient_norm), v) for x, v in pairs if x is not None]
    with tf.control_dependencies([optimizer.apply_gradients(pairs, global_step)]):
        return tf.debugging.check_numerics(loss, "The loss is inf or nan")
''',
    "variables_to_restore": """
def variables_to_restore(include=None, exclude=None):
    scopes = [None] if include is None else include
    unwanted = {each.name for scope in exclude or () for each in tf.global_variables(scope)}
    return [x for scope in scopes for x in tf.global_variables(scope) if x.name not in unwanted]
""",
    "averages_to_restore": '''
def averages_to_restore(averages):
    """The variables by their names in a checkpoint, where a weight takes its average's value."""
    found = {each.name[:-2]: each for each in tf.global_variables()}
    for name, each in list(found.items()):
        if each.trainable or averages.average(each) is not None:
            found[averages.average_name(each)] = found.pop(name)
    return found
''',
    "model_variables": '''
def model_variables(scope=None):
    """Those of the layers, without the optimizers' and the step counter."""
    kinds = ("weights", "biases", "beta", "gamma", "moving_mean", "moving_variance")
    return [x for x in tf.global_variables(scope) if x.name[:-2].rpartition("/")[2] in kinds]
''',
    "embed_sequence": """
def embed_sequence(
    ids, vocab_size, embed_dim, initializer=None, regularizer=None, trainable=True, scope=None,
    reuse=None,
):
    with tf.variable_scope(scope, "EmbedSequence", reuse=reuse):
        shape = [vocab_size, embed_dim]
        table = tf.get_variable("embeddings", shape, None, initializer, regularizer, trainable)
    return tf.gather(table, ids)
""",
    "instance_norm": """
def instance_norm(
    inputs, center=True, scale=True, epsilon=1e-6, activation_fn=None, reuse=None, trainable=True,
    scope=None,
):
    shape, beta, gamma = inputs.shape.as_list()[-1:], None, None
    with tf.variable_scope(scope, "InstanceNorm", reuse=reuse):
        if center:
            beta = tf.get_variable("beta", shape, None, tf.zeros_initializer(), None, trainable)
        if scale:
            gamma = tf.get_variable("gamma", shape, None, tf.ones_initializer(), None, trainable)
    mean, variance = tf.nn.moments(inputs, list(range(1, len(inputs.shape) - 1)), keepdims=True)
    outputs = tf.nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon)
    return activation_fn(outputs) if activation_fn else outputs
""",
    "OutputProjectionWrapper": """
class OutputProjectionWrapper(tf.nn.rnn_cell.RNNCell):
    def __init__(self, cell, output_size, activation=None):
        super().__init__()
        self.cell, self.width, self.squash = cell, output_size, activation

    @property
    def state_size(self):
        return self.cell.state_size

    @property
    def output_size(self):
        return self.width

    def zero_state(self, batch_size, dtype):
        return self.cell.zero_state(batch_size, dtype)

    def call(self, inputs, state):
        outputs, state = self.cell(inputs, state)
        kernel = tf.get_variable("kernel", [outputs.shape.as_list()[1], self.width])
        bias = tf.get_variable("bias", [self.width], initializer=tf.zeros_initializer())
        outputs = tf.matmul(outputs, kernel) + bias
        return (self.squash(outputs) if self.squash else outputs), state
""",
    "stacked_bidirectional_rnn": """
def stacked_bidirectional_rnn(
    cells_fw, cells_bw, inputs, dtype=None, sequence_length=None, time_major=False, scope=None
):
    forward_states, backward_states = [], []
    with tf.variable_scope(scope or "stack_bidirectional_rnn"):
        for number, (forward, backward) in enumerate(zip(cells_fw, cells_bw)):
            with tf.variable_scope("cell_%d" % number):
                outputs, states = tf.nn.bidirectional_dynamic_rnn(
                    forward, backward, inputs, sequence_length, dtype=dtype, time_major=time_major
                )
            inputs = tf.concat(outputs, 2)
            forward_states.append(states[0])
            backward_states.append(states[1])
    return inputs, tuple(forward_states), tuple(backward_states)
""",
    "ScipyOptimizer": '''
class ScipyOptimizer:
    """Has `scipy.optimize.minimize` set the weights, which it sees as one vector."""

    def __init__(self, loss, var_list=None, method="L-BFGS-B", options=None, tol=None):
        self.loss, self.settings = loss, {"method": method, "options": options, "tol": tol}
        self.weights = tf.trainable_variables() if var_list is None else var_list
        slopes = tf.gradients(loss, self.weights, unconnected_gradients="zero")
        self.slope = tf.concat([tf.reshape(each, [-1]) for each in slopes], 0)
        self.vector = tf.concat([tf.reshape(each, [-1]) for each in self.weights], 0)

    def minimize(self, session, feed_dict=None, fetches=(), step_callback=None, loss_callback=None):
        def load(vector):
            for weight in self.weights:
                size = weight.shape.num_elements()
                weight.load(vector[:size].reshape(weight.shape.as_list()), session)
                vector = vector[size:]

        def evaluate(vector):
            load(vector)
            loss, slope, fetched = session.run([self.loss, self.slope, fetches], feed_dict)
            if loss_callback:
                loss_callback(*fetched)
            return loss, slope.astype("float64")

        start = session.run(self.vector)
        best = optimize.minimize(evaluate, start, jac=True, callback=step_callback, **self.settings)
        load(best.x)
''',
}
