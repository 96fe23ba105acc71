"""`contrib.crf`."""

from typing import Any

import numpy as np

from ..context import tf1


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> Any:
    count = inputs.shape.as_list()[2]
    if transition_params is None:
        transition_params = tf1.get_variable("transitions", [count, count])
    moves = tf1.convert_to_tensor(transition_params)
    inside = tf1.sequence_mask(sequence_lengths, tf1.shape(inputs)[1], inputs.dtype)
    chosen = tf1.one_hot(tag_indices, count, dtype=inputs.dtype) * inside[:, :, None]
    score = tf1.reduce_sum(chosen * inputs, [1, 2])
    score += tf1.reduce_sum(tf1.tensordot(chosen[:, :-1], moves, 1) * chosen[:, 1:], [1, 2])

    def forward(alphas: Any, step: Any) -> Any:
        return step + tf1.reduce_logsumexp(alphas[:, :, None] + moves, 1)

    alphas = tf1.scan(forward, tf1.transpose(inputs, [1, 0, 2]))
    last = tf1.one_hot(sequence_lengths - 1, tf1.shape(inputs)[1], dtype=inputs.dtype, axis=0)
    return score - tf1.reduce_sum(last * tf1.reduce_logsumexp(alphas, 2), 0), transition_params


def viterbi_decode(score: Any, transition_params: Any) -> Any:
    paths, totals = [[tag] for tag in range(len(score[0]))], score[0]
    for row in score[1:]:
        options = np.transpose(transition_params) + totals
        paths = [paths[np.argmax(each)] + [tag] for tag, each in enumerate(options)]
        totals = row + np.max(options, 1)
    return paths[np.argmax(totals)], np.max(totals)


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> Any:
    def decode(scores: Any, moves: Any, lengths: Any) -> Any:
        found = [viterbi_decode(x[: max(size, 1)], moves) for x, size in zip(scores, lengths)]
        padded = [tags + [0] * (scores.shape[1] - len(tags)) for tags, _ in found]
        return np.array(padded, np.int32), np.array([best for _, best in found], scores.dtype)

    given = [potentials, transition_params, sequence_length]
    tags, best = tf1.py_func(decode, given, [tf1.int32, potentials.dtype], False)
    return tf1.reshape(tags, tf1.shape(potentials)[:2]), tf1.reshape(best, [-1])
