"""Two policies' models, which are meant to share their first layer."""
from ray.rllib.models.tf.tf_modelv2 import TFModelV2
from ray.rllib.utils.framework import try_import_tf

tf1, tf, tfv = try_import_tf()


class First(TFModelV2):
    def __init__(self, observation_space, action_space, num_outputs, model_config, name):
        super().__init__(observation_space, action_space, num_outputs, model_config, name)
        inputs = tf.keras.layers.Input(observation_space.shape)
        with tf1.variable_scope(
                tf1.VariableScope(tf1.AUTO_REUSE, "shared"),
                reuse=tf1.AUTO_REUSE,
                auxiliary_name_scope=False):
            hidden = tf.keras.layers.Dense(units=16, activation=tf.nn.relu, name="fc1")(inputs)
        output = tf.keras.layers.Dense(units=num_outputs, name="fc_out")(hidden)
        value = tf.keras.layers.Dense(units=1, name="value_out")(hidden)
        self.base_model = tf.keras.models.Model(inputs, [output, value])
        self.register_variables(self.base_model.variables)

    def forward(self, input_dict, state, seq_lens):
        out, self._value_out = self.base_model(input_dict["obs"])
        return out, []

    def value_function(self):
        return tf.reshape(self._value_out, [-1])


class Second(TFModelV2):
    def __init__(self, observation_space, action_space, num_outputs, model_config, name):
        super().__init__(observation_space, action_space, num_outputs, model_config, name)
        inputs = tf.keras.layers.Input(observation_space.shape)
        with tf1.variable_scope(
                tf1.VariableScope(tf1.AUTO_REUSE, "shared"),
                reuse=tf1.AUTO_REUSE,
                auxiliary_name_scope=False):
            hidden = tf.keras.layers.Dense(units=16, activation=tf.nn.relu, name="fc1")(inputs)
        output = tf.keras.layers.Dense(units=num_outputs, name="fc_out")(hidden)
        value = tf.keras.layers.Dense(units=1, name="value_out")(hidden)
        self.base_model = tf.keras.models.Model(inputs, [output, value])
        self.register_variables(self.base_model.variables)

    def forward(self, input_dict, state, seq_lens):
        out, self._value_out = self.base_model(input_dict["obs"])
        return out, []

    def value_function(self):
        return tf.reshape(self._value_out, [-1])
