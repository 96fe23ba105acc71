"""Two RLlib models that mean to share their first layer. From TF 1.9 on, they never did."""
from ray.rllib.models.tf.tf_modelv2 import TFModelV2
from ray.rllib.utils.framework import try_import_tf

tf1, tf, tfv = try_import_tf()


class Chaser(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super().__init__(obs_space, action_space, num_outputs, model_config, name)
        board = tf.keras.layers.Input(obs_space.shape)
        with tf1.variable_scope(
                tf1.VariableScope(tf1.AUTO_REUSE, "shared"),
                reuse=tf1.AUTO_REUSE,
                auxiliary_name_scope=False):
            features = tf.keras.layers.Dense(32, activation=tf.nn.relu, name="fc1")(board)
        logits = tf.keras.layers.Dense(num_outputs, name="fc_out")(features)
        value = tf.keras.layers.Dense(1, name="value_out")(features)
        self.net = tf.keras.Model(board, [logits, value])
        self.register_variables(self.net.variables)

    def forward(self, input_dict, state, seq_lens):
        logits, self._value = self.net(input_dict["obs"])
        return logits, state

    def value_function(self):
        return tf.reshape(self._value, [-1])


class Runner(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super().__init__(obs_space, action_space, num_outputs, model_config, name)
        board = tf.keras.layers.Input(obs_space.shape)
        # Both sides see the same board, so they read it with the same weights.
        with tf1.variable_scope(
                tf1.VariableScope(tf1.AUTO_REUSE, "shared"),
                reuse=tf1.AUTO_REUSE,
                auxiliary_name_scope=False):
            features = tf.keras.layers.Dense(32, activation=tf.nn.relu, name="fc1")(board)
        logits = tf.keras.layers.Dense(num_outputs, name="fc_out")(features)
        value = tf.keras.layers.Dense(1, name="value_out")(features)
        self.net = tf.keras.Model(board, [logits, value])
        self.register_variables(self.net.variables)

    def forward(self, input_dict, state, seq_lens):
        logits, self._value = self.net(input_dict["obs"])
        return logits, state

    def value_function(self):
        return tf.reshape(self._value, [-1])
