import numpy as np
import tensorflow as tf

from tf2_support import (
    BasicRNNCell,
    GRUCell,
    GradientDescent,
    LSTMCell,
    RNNCell,
    bidirectional_rnn,
    crf_decode,
    crf_log_likelihood,
    dynamic_rnn,
    global_step_variable,
    listed_state,
    run_updates,
    scoped_layer,
    scoped_rnn,
    scoped_variable,
    scoped_variables,
    traced,
    viterbi_decode,
    weight_scope,
)


def wave(shape, dtype=None, partition_info=None):
    return tf.constant(np.sin(np.arange(np.prod(shape))).reshape(shape) / 2, tf.float32)


ids = tf.TensorSpec([2, 4], tf.int32)
lengths = tf.constant([4, 2])
def embed_sequence(
    ids, vocab_size, embed_dim, initializer=None, regularizer=None, trainable=True, scope=None,
    reuse=None,
):
    with weight_scope(scope, "EmbedSequence"):
        shape = [vocab_size, embed_dim]
        table = scoped_variable("embeddings", shape, None, initializer, regularizer, trainable)
    return tf.gather(table, ids)


def instance_norm(
    inputs, center=True, scale=True, epsilon=1e-6, activation_fn=None, reuse=None, trainable=True,
    scope=None,
):
    shape, zeros, ones = inputs.shape.as_list()[-1:], tf.zeros_initializer(), tf.ones_initializer()
    with weight_scope(scope, "InstanceNorm"):
        beta = scoped_variable("beta", shape, None, zeros, None, trainable) if center else None
        gamma = scoped_variable("gamma", shape, None, ones, None, trainable) if scale else None
    mean, variance = tf.nn.moments(inputs, list(range(1, len(inputs.shape) - 1)), keepdims=True)
    outputs = tf.nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon)
    return activation_fn(outputs) if activation_fn else outputs


def stacked_bidirectional_rnn(
    cells_fw, cells_bw, inputs, dtype=None, sequence_length=None, time_major=False, scope=None
):
    forward_states, backward_states = [], []
    with weight_scope(scope or "stack_bidirectional_rnn"):
        for number, (forward, backward) in enumerate(zip(cells_fw, cells_bw)):
            with weight_scope("cell_%d" % number):
                outputs, states = bidirectional_rnn(
                    forward, backward, inputs, sequence_length, dtype=dtype, time_major=time_major
                )
            inputs = tf.concat(outputs, 2)
            forward_states.append(states[0])
            backward_states.append(states[1])
    return inputs, tuple(forward_states), tuple(backward_states)


class OutputProjectionWrapper(RNNCell):
    def __init__(self, cell, output_size, activation=None):
        super().__init__()
        self.cell, self.width, self.squash = cell, output_size, activation

    state_size = property(lambda self: self.cell.state_size)
    output_size = property(lambda self: self.width)

    def call(self, inputs, state):
        outputs, state = self.cell(inputs, state)
        kernel = scoped_variable("kernel", [outputs.shape.as_list()[1], self.width])
        bias = scoped_variable("bias", [self.width], initializer=tf.zeros_initializer())
        outputs = tf.matmul(outputs, kernel) + bias
        return (self.squash(outputs) if self.squash else outputs), state


def training_step(
    total_loss, optimizer, global_step, variables_to_train=None, clip_gradient_norm=0
):
    """The loss, which is given only after the batch norms and the weights have been updated."""
    with tf.control_dependencies(run_updates()):
        loss = tf.identity(total_loss)
    pairs = [
        (tf.clip_by_norm(gradient, clip_gradient_norm) if clip_gradient_norm else gradient, weight)
        for gradient, weight in optimizer.compute_gradients(loss, variables_to_train)
        if gradient is not None
    ]
    with tf.control_dependencies([optimizer.apply_gradients(pairs, global_step)]):
        return tf.debugging.check_numerics(loss, "The loss is inf or nan")


def variables_to_restore(include=None, exclude=None):
    scopes = [None] if include is None else include
    unwanted = {each.name for scope in exclude or () for each in scoped_variables(scope)}
    return [x for scope in scopes for x in scoped_variables(scope) if x.name not in unwanted]


forward, backward = [scoped_layer(LSTMCell, 2), scoped_layer(GRUCell, 2)], [scoped_layer(GRUCell, 2), scoped_layer(
    GRUCell, 1)]


@traced(ids)
def compute_scores_likelihood_transitions(ids):
    with weight_scope("tagger", initializer=wave):
        words = embed_sequence(ids, 6, embed_dim=3)
        words = instance_norm(words[:, :, None], activation_fn=tf.tanh)[:, :, 0]
        both, _, _ = stacked_bidirectional_rnn(
            forward, backward, inputs=words, dtype=tf.float32, sequence_length=lengths
        )
        cell = OutputProjectionWrapper(scoped_layer(BasicRNNCell, 2), output_size=3)
        scores, _ = scoped_rnn(dynamic_rnn, cell, both, dtype=tf.float32)
        scores += tf.raw_ops.SparseToDense(
            sparse_indices=[0, 2], output_shape=[3], sparse_values=0.5, default_value=0)
        likelihood, transitions = crf_log_likelihood(
            scores,
            ids % 3,
            lengths,
            transition_params=scoped_variable("transitions", scores.shape.as_list()[-1:] * 2))
    return scores, likelihood, transitions


@traced(ids)
def compute_scores_and_transitions(ids):
    scores, _, transitions = compute_scores_likelihood_transitions(ids)
    return scores, transitions


@traced(ids)
def compute_tags_and_best(ids):
    scores, _, transitions = compute_scores_likelihood_transitions(ids)
    tags, best = crf_decode(scores, transitions, lengths)
    return tags, best


@traced(ids)
def compute_tags(ids):
    tags, _ = compute_tags_and_best(ids)
    return tags


@traced(ids)
def compute_best(ids):
    _, best = compute_tags_and_best(ids)
    return best


@traced(ids)
def train(ids):
    _, likelihood, _ = compute_scores_likelihood_transitions(ids)
    rate = tf.keras.optimizers.schedules.ExponentialDecay(
        0.5, 2, tf.exp(-(0.7)), False)(global_step_variable())
    optimizer = GradientDescent(rate, state=listed_state)
    return training_step(
        -tf.reduce_mean(likelihood),
        optimizer,
        clip_gradient_norm=0.3,
        global_step=global_step_variable())


feeds = {"ids": [[1, 5, 2, 0], [4, 3, 0, 0]]}
for _ in range(3):
    print(train(**feeds))
rows, moves = compute_scores_and_transitions(**feeds)
print(*viterbi_decode(rows[0], moves)[0], *compute_tags(**feeds).ravel())
print(*compute_best(**feeds))
print(*sorted(each.name for each in variables_to_restore(exclude=["tagger/Inst"])))
