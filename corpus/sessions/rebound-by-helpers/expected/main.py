import numpy as np
import tensorflow as tf

from tf2_support import GradientDescent, Input, compute, functions_of, result_of

HOPS = int("2")


class Reader:
    def __init__(self):
        self.memories = [Input([None, 2], tf.float32) for _ in range(HOPS)]
        self.start = tf.Variable([[0.5, -1.0]])
        self.query = functions_of(lambda: tf.tanh(self.start))
        self.build()

    def build(self):
        self.keys = []

        def build_step(keys, memories):
            for hop in range(HOPS):
                keys.append(memories[hop] * (hop + 1))
            answer = self.attend()
            score = tf.reduce_sum(result_of(self.query) * answer)
            step = GradientDescent(0.1).minimize(score)
            return score, step

        self.score, self.step = functions_of(build_step, self.keys, self.memories)

    def attend(self):
        for hop in range(HOPS):
            answer = tf.sigmoid(result_of(self.keys)[hop] * result_of(self.query))
            self.query = result_of(self.query) + answer
        return answer


reader = Reader()
for turn in range(3):
    feeds = {}
    for hop in range(HOPS):
        feeds[reader.memories[hop]] = np.full((1, 2), turn - hop)
    print(compute([reader.score, reader.step], feeds)[0])
