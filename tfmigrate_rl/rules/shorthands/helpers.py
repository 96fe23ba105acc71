"""TF1 source for the file that calls it. It keeps the variable names that checkpoints have.

No statement here is conditional: a line that never runs would leave the change unverified.
"""

HELPERS = {
    "training_step": '''
def training_step(
    total_loss, optimizer, global_step, variables_to_train=None, clip_gradient_norm=0
):
    """The loss, which is given only after the batch norms and the weights have been updated."""
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        loss = tf.identity(total_loss)
    pairs = [
        (tf.clip_by_norm(gradient, clip_gradient_norm) if clip_gradient_norm else gradient, weight)
        for gradient, weight in optimizer.compute_gradients(loss, variables_to_train)
        if gradient is not None
    ]
    with tf.control_dependencies([optimizer.apply_gradients(pairs, global_step)]):
        return tf.debugging.check_numerics(loss, "The loss is inf or nan")
''',
    "optimized_loss": '''
def optimized_loss(
    loss, global_step, learning_rate, optimizer, clip_gradients=None, update_ops=None,
    variables=None, name=None,
):
    """The loss, which is given only after an update. `optimizer` makes one from the rate."""
    with tf.variable_scope(name, "OptimizeLoss"):
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS) if update_ops is None else update_ops
        with tf.control_dependencies(updates):
            loss = tf.identity(loss)
        optimizer = optimizer(
            tf.get_variable("learning_rate", initializer=learning_rate, trainable=False)
            if isinstance(learning_rate, float)
            else learning_rate
        )
        pairs = [x for x in optimizer.compute_gradients(loss, variables) if x[0] is not None]
        slopes, weights = [each[0] for each in pairs], [each[1] for each in pairs]
        tf.summary.scalar("global_norm/gradient_norm", tf.global_norm(slopes))
        slopes = tf.clip_by_global_norm(slopes, clip_gradients)[0] if clip_gradients else slopes
        tf.summary.scalar("loss", loss)
        clip_gradients and tf.summary.scalar(
            "global_norm/clipped_gradient_norm", tf.global_norm(slopes)
        )
        step = optimizer.apply_gradients(list(zip(slopes, weights)), global_step)
        with tf.control_dependencies([step]):
            return tf.identity(loss)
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
    averaged = [x for x in found.values() if x.trainable or averages.average(x) is not None]
    found.update({averages.average_name(each): found.pop(each.name[:-2]) for each in averaged})
    return found
''',
    "model_variables": '''
def model_variables(scope=None):
    """Those of the layers, without the optimizers' and the step counter."""
    kinds = ("weights", "biases", "beta", "gamma", "moving_mean", "moving_variance")
    return [x for x in tf.global_variables(scope) if x.name[:-2].rpartition("/")[2] in kinds]
''',
    "variables_by_name": """
def variables_by_name(given_name):
    return tf.global_variables("(.*/)?%s:" % given_name)
""",
    "variables_by_suffix": """
def variables_by_suffix(suffix):
    return tf.global_variables(".*" + (suffix if ":" in suffix else suffix + ":"))
""",
    "restorer": """
def restorer(model_path, var_list):
    saver = tf.train.Saver(var_list)

    def restore(session):
        saver.restore(session, model_path)

    return restore
""",
    "clip_gradient_norms": """
def clip_gradient_norms(gradients_to_variables, max_norm):
    return [
        (None if gradient is None else tf.clip_by_norm(gradient, max_norm), weight)
        for gradient, weight in gradients_to_variables
    ]
""",
    "unit_norm": """
def unit_norm(inputs, dim, epsilon=1e-7):
    return inputs / tf.sqrt(epsilon + tf.reduce_sum(tf.square(inputs), dim, keepdims=True))
""",
    "maxout": """
def maxout(inputs, num_units):
    groups = tf.split(inputs, num_units, -1)
    return tf.stack([tf.reduce_max(group, -1) for group in groups], -1)
""",
    "unit_scaling": '''
def unit_scaling(factor=1.0):
    """A uniform start that keeps the scale of a layer's input, times `factor`."""

    def start(shape, dtype=tf.float32, partition_info=None):
        limit = factor * (3 / max(tf.TensorShape(shape)[:-1].num_elements(), 1)) ** 0.5
        return tf.random_uniform(shape, -limit, limit, dtype)

    return start
''',
    "assign_unbiased_average": '''
def assign_unbiased_average(variable, value, decay):
    """Sets `variable` to a moving average that is corrected for having started at zero."""
    with tf.variable_scope(variable.name[:-2]):
        zeros = tf.zeros_initializer()
        biased = tf.get_variable("biased", variable.shape, initializer=zeros, trainable=False)
        count = tf.get_variable("local_step", [], initializer=zeros, trainable=False)
    total = tf.assign_sub(biased, (biased - value) * (1 - decay))
    return tf.assign(variable, total / (1 - tf.pow(decay, tf.assign_add(count, 1))))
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
    shape, zeros, ones = inputs.shape.as_list()[-1:], tf.zeros_initializer(), tf.ones_initializer()
    with tf.variable_scope(scope, "InstanceNorm", reuse=reuse):
        beta = tf.get_variable("beta", shape, None, zeros, None, trainable) if center else None
        gamma = tf.get_variable("gamma", shape, None, ones, None, trainable) if scale else None
    mean, variance = tf.nn.moments(inputs, list(range(1, len(inputs.shape) - 1)), keepdims=True)
    outputs = tf.nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon)
    return activation_fn(outputs) if activation_fn else outputs
""",
    "OutputProjectionWrapper": """
class OutputProjectionWrapper(tf.nn.rnn_cell.RNNCell):
    def __init__(self, cell, output_size, activation=None):
        super().__init__()
        self.cell, self.width, self.squash = cell, output_size, activation

    state_size = property(lambda self: self.cell.state_size)
    output_size = property(lambda self: self.width)

    def call(self, inputs, state):
        outputs, state = self.cell(inputs, state)
        kernel = tf.get_variable("kernel", [outputs.shape.as_list()[1], self.width])
        bias = tf.get_variable("bias", [self.width], initializer=tf.zeros_initializer())
        outputs = tf.matmul(outputs, kernel) + bias
        return (self.squash(outputs) if self.squash else outputs), state
""",
    "FlatStack": '''
class FlatStack(tf.nn.rnn_cell.RNNCell):
    """Cells on top of one another, with their states side by side in one tensor."""

    def __init__(self, cells):
        super().__init__(name="multi_rnn_cell")
        self.cells = cells

    state_size = property(lambda self: sum(cell.state_size for cell in self.cells))
    output_size = property(lambda self: self.cells[-1].output_size)

    def call(self, inputs, state):
        states = tf.split(state, [cell.state_size for cell in self.cells], 1)
        for number, cell in enumerate(self.cells):
            with tf.variable_scope("cell_%d" % number):
                inputs, states[number] = cell(inputs, states[number])
        return inputs, tf.concat(states, 1)
''',
    "linear_map": """
def linear_map(args, output_size, bias, names=("kernel", "bias")):
    inputs = tf.concat(list(args) if isinstance(args, (list, tuple)) else [args], 1)
    outputs = tf.matmul(inputs, tf.get_variable(names[0], [inputs.shape.as_list()[1], output_size]))
    zeros = tf.zeros_initializer()
    return outputs + tf.get_variable(names[1], [output_size], None, zeros) if bias else outputs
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
            loss_callback and loss_callback(*fetched)
            return loss, slope.astype("float64")

        start = session.run(self.vector)
        best = optimize.minimize(evaluate, start, jac=True, callback=step_callback, **self.settings)
        load(best.x)
''',
}
