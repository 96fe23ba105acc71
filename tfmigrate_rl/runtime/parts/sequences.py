"""Loops over lists of steps, and the cross entropy of a sequence."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.rnn import static_rnn
from tfmigrate_rl.runtime.parts.table import weight_scope


def rnn_decoder(
    decoder_inputs: Any, initial_state: Any, cell: Any, loop_function: Any = None, scope: Any = None
) -> Any:
    """With `loop_function(output, time)`, each step after the first is given what that returns."""
    state, outputs = initial_state, list[Any]()
    with weight_scope(scope or "rnn_decoder"):
        for time, step in enumerate(decoder_inputs):
            with weight_scope("loop_function"):
                given = loop_function(outputs[-1], time) if loop_function and time else step
            output, state = cell(given, state)
            outputs.append(output)
    return outputs, state


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Any:
    """Gives the joined outputs of each step, and the last state of each direction."""

    def backwards(steps: Any) -> Any:
        if sequence_length is None:
            return steps[::-1]
        return tf.unstack(tf.reverse_sequence(tf.stack(steps), sequence_length, 0, 1))

    with weight_scope(scope or "bidirectional_rnn"):
        with weight_scope("fw"):
            fw = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length)
        with weight_scope("bw"):
            bw = static_rnn(cell_bw, backwards(inputs), initial_state_bw, dtype, sequence_length)
    pairs = zip(fw[0], backwards(bw[0]), strict=True)
    return [tf.concat(pair, 1) for pair in pairs], fw[1], bw[1]


def _step_loss(logits: Any, labels: Any, function: Any) -> Any:
    if function is not None:
        return function(labels=labels, logits=logits)
    return tf.nn.sparse_softmax_cross_entropy_with_logits(tf.reshape(labels, [-1]), logits)


def sequence_loss_by_example(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
) -> Any:
    """Takes lists, with an entry for each step, and gives a loss for each sequence."""
    steps = zip(logits, targets, weights, strict=True)
    total = tf.add_n([_step_loss(x, y, softmax_loss_function) * weight for x, y, weight in steps])
    return total / (tf.add_n(weights) + 1e-12) if average_across_timesteps else total


def sequence_loss_of_steps(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
) -> Any:
    options = average_across_timesteps, softmax_loss_function
    losses = sequence_loss_by_example(logits, targets, weights, *options)
    return tf.reduce_mean(losses) if average_across_batch else tf.reduce_sum(losses)


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
) -> Any:
    """Takes tensors whose first axes are the batch and the time."""
    rows = tf.reshape(logits, [-1, tf.shape(logits)[2]])
    losses = _step_loss(rows, tf.reshape(targets, [-1]), softmax_loss_function)
    losses = tf.reshape(losses, tf.shape(weights)) * weights
    axes = [0] * average_across_batch + [1] * average_across_timesteps
    if not axes:  # these "sums" are means over the steps that have any weight
        axes = [0] * sum_over_batch + [1] * sum_over_timesteps
        weights = tf.cast(tf.not_equal(weights, 0), losses.dtype)
    if not axes:
        return losses
    return tf.math.divide_no_nan(tf.reduce_sum(losses, axes), tf.reduce_sum(weights, axes))
