import tensorflow as tf


class Agent:
    def __init__(self, logs):
        self.sess = tf.Session()
        self.logs = logs

    def act(self, state):
        return self.sess.run(self.value, {self.state: [state], self.goal: [[1.0]]})[0, 0]

    def learn(self, state):
        feeds = {self.state: [state], self.goal: [[2.0]]}
        _, summary = self.sess.run([self.train, self.summary], feeds)
        return len(summary)

    def variables(self, scope, only_trainable=True):
        key = tf.GraphKeys.TRAINABLE_VARIABLES if only_trainable else tf.GraphKeys.GLOBAL_VARIABLES
        return tf.get_collection(key, scope=scope)

    def build(self):
        self.state = tf.placeholder(tf.float32, [None, 2])
        self.goal = tf.placeholder(tf.float32, [None, 1])

        def network(state, scope, start):
            with tf.variable_scope(scope):
                tf.get_variable("age", [], trainable=False)
                both = tf.concat([state, self.goal], 1)
                return tf.layers.dense(both, 1, kernel_initializer=tf.constant_initializer(start))

        self.value = network(self.state, "online", 0.5)
        if self.logs:
            target = network(self.state * 2, "target", 0.1)
        else:
            target = self.goal
        loss = tf.reduce_mean(tf.square(self.value - target))
        optimizer = tf.train.GradientDescentOptimizer(0.05)
        self.train = optimizer.minimize(loss, var_list=self.variables("online"))
        if self.logs:
            self.summary = tf.summary.scalar("loss", loss)
        else:
            self.summary = None
        self.sess.run(tf.global_variables_initializer())
