import numpy as np
import tensorflow as tf

HOPS = int("2")


class Reader:
    def __init__(self):
        self.memories = [tf.placeholder(tf.float32, [None, 2]) for _ in range(HOPS)]
        self.start = tf.Variable([[0.5, -1.0]])
        self.query = tf.tanh(self.start)
        self.build()

    def build(self):
        self.keys = []
        for hop in range(HOPS):
            self.keys.append(self.memories[hop] * (hop + 1))
        answer = self.attend()
        self.score = tf.reduce_sum(self.query * answer)
        self.step = tf.train.GradientDescentOptimizer(0.1).minimize(self.score)

    def attend(self):
        for hop in range(HOPS):
            answer = tf.sigmoid(self.keys[hop] * self.query)
            self.query = self.query + answer
        return answer


reader = Reader()
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for turn in range(3):
        feeds = {}
        for hop in range(HOPS):
            feeds[reader.memories[hop]] = np.full((1, 2), turn - hop)
        print(sess.run([reader.score, reader.step], feeds)[0])
