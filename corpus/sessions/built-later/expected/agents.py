import tensorflow as tf

from tf2_support import (
    GradientDescent,
    scalar_summary,
    scoped_layer,
    scoped_variable,
    scoped_variables,
    traced,
    weight_scope,
    with_own_table,
)


class Agent:
    def __init__(self, logs):
        self.logs = logs

    def act(self, state):
        return self.value([state], [[1.0]])[0, 0]

    def learn(self, state):
        feeds = {"state": [state], "goal": [[2.0]]}
        summary = self.run_train_with_summary(**feeds)
        return len(summary)

    @with_own_table
    def variables(self, scope, only_trainable=True):
        return scoped_variables(scope=scope, trainable=only_trainable)

    @with_own_table
    def build(self):
        self.state = tf.TensorSpec([None, 2], tf.float32)
        self.goal = tf.TensorSpec([None, 1], tf.float32)

        def network(state, scope, start, goal):
            with weight_scope(scope):
                scoped_variable("age", [], trainable=False)
                both = tf.concat([state, goal], 1)
                return scoped_layer(
                    tf.keras.layers.Dense, 1, kernel_initializer=tf.constant_initializer(start))(both)

        @traced(self.state, self.goal)
        def compute_value(state, goal):
            return network(state, "online", 0.5, goal=goal)

        self.value = compute_value

        optimizer = GradientDescent(0.05)

        @traced(self.state, self.goal)
        def run_train(state, goal):
            value = compute_value(state, goal)
            if self.logs:
                target = network(state * 2, "target", 0.1, goal=goal)
            else:
                target = goal
            loss = tf.reduce_mean(tf.square(value - target))
            optimizer.minimize(loss, var_list=self.variables("online"))
            return loss

        if self.logs:
            @traced(self.state, self.goal)
            def run_train_with_summary(state, goal):
                loss = run_train(state, goal)
                summary = scalar_summary("loss", loss)
                return summary

            self.run_train_with_summary = run_train_with_summary

        else:
            self.summary = None
