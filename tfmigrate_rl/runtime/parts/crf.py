"""A linear-chain conditional random field over the tags of padded sequences."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> tuple[Any, Any]:
    """`inputs` scores each tag at each step, and `transition_params` each tag after another."""
    inputs, tags = tf.convert_to_tensor(inputs), tf.cast(tag_indices, tf.int32)
    transitions = tf.convert_to_tensor(transition_params)
    is_inside = tf.sequence_mask(sequence_lengths, tf.shape(inputs)[1])
    mask = tf.cast(is_inside, inputs.dtype)
    moves = tf.gather_nd(transitions, tf.stack([tags[:, :-1], tags[:, 1:]], -1))
    score = tf.reduce_sum(tf.gather(inputs, tags, batch_dims=2) * mask, 1)
    score += tf.reduce_sum(moves * mask[:, 1:], 1)

    def extend(step: Any, totals: Any) -> tuple[Any, Any]:
        longer = inputs[:, step] + tf.reduce_logsumexp(totals[:, :, None] + transitions, 1)
        kept = tf.where(is_inside[:, step, None], longer, totals)
        return step + 1, tf.ensure_shape(kept, totals.shape)

    _, totals = tf.while_loop(lambda step, _: step < tf.shape(inputs)[1], extend, (1, inputs[:, 0]))
    return score - tf.reduce_logsumexp(totals, 1) * mask[:, 0], transition_params


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[Any], Any]:
    """The best tags for one sequence, given as arrays, and their score."""
    best, sources = score[0], []
    for row in score[1:]:
        paths = best[:, None] + transition_params
        best = row + paths.max(0)
        sources.append(paths.argmax(0))
    tags = [np.argmax(best)]
    for source in reversed(sources):
        tags.append(source[tags[-1]])
    return tags[::-1], np.max(best)


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> tuple[Any, Any]:
    """`viterbi_decode` for a batch of tensors. The tags past a sequence's end are 0."""

    def decode(scores: Any, transitions: Any, lengths: Any) -> tuple[Any, Any]:
        tags, best = np.zeros(scores.shape[:2], np.int32), np.zeros(len(scores), scores.dtype)
        for row, length in enumerate(np.maximum(lengths, 1)):
            tags[row, :length], best[row] = viterbi_decode(scores[row, :length], transitions)
        return tags, best

    potentials = tf.convert_to_tensor(potentials)
    given = [potentials, transition_params, sequence_length]
    tags, best = tf.numpy_function(decode, given, [tf.int32, potentials.dtype], stateful=False)
    return tf.ensure_shape(tags, potentials.shape[:2]), tf.ensure_shape(best, potentials.shape[:1])
