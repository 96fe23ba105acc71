"""What `contrib` had for sequences: a decoder, the losses and an embedding."""

from typing import Any

from ..context import tf1


def rnn_decoder(
    decoder_inputs: Any, initial_state: Any, cell: Any, loop_function: Any = None, scope: Any = None
) -> Any:
    with tf1.variable_scope(scope or "rnn_decoder") as own:
        steps = [cell(decoder_inputs[0], initial_state)]
        own.reuse_variables()
        for time in range(1, len(decoder_inputs)):
            last, state = steps[-1]
            with tf1.variable_scope("loop_function"):
                given = decoder_inputs[time] if loop_function is None else loop_function(last, time)
            steps.append(cell(given, state))
    return [output for output, _ in steps], steps[-1][1]


def embed_sequence(
    ids: Any, vocab_size: int, embed_dim: int, *, scope: Any = None, reuse: Any = None, **rest: Any
) -> Any:
    rest.pop("unique", None)
    with tf1.variable_scope(scope, "EmbedSequence", reuse=reuse):
        table = tf1.get_variable("embeddings", [vocab_size, embed_dim], **rest)
    return tf1.nn.embedding_lookup(table, ids)


def _surprise(logits: Any, labels: Any, function: Any) -> Any:
    if function is None:
        function = tf1.nn.sparse_softmax_cross_entropy_with_logits
        labels = tf1.reshape(labels, [-1])
    return function(labels=labels, logits=logits)


def sequence_loss_by_example(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: Any = None,
) -> Any:
    total = sum(
        _surprise(logits[time], targets[time], softmax_loss_function) * weights[time]
        for time in range(len(logits))
    )
    return total / (tf1.add_n(weights) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: Any = None,
) -> Any:
    each = sequence_loss_by_example(
        logits, targets, weights, average_across_timesteps, softmax_loss_function
    )
    rows = tf1.shape(targets[0])[0] if average_across_batch else 1
    return tf1.reduce_sum(each) / tf1.cast(rows, each.dtype)


def sequence_loss_of_tensors(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: Any = None,
) -> Any:
    rows = tf1.reshape(logits, [-1, tf1.shape(logits)[2]])
    each = _surprise(rows, tf1.reshape(targets, [-1]), softmax_loss_function)
    each = tf1.reshape(each, tf1.shape(weights)) * weights
    axes = [axis for axis, on in enumerate([average_across_batch, average_across_timesteps]) if on]
    if not axes:
        axes = [axis for axis, on in enumerate([sum_over_batch, sum_over_timesteps]) if on]
        weights = tf1.abs(tf1.sign(weights))
    if not axes:
        return each
    return tf1.div_no_nan(tf1.reduce_sum(each, axes), tf1.reduce_sum(weights, axes))
