"""An actor-critic for RLlib that registers its variables, which framework="tf2" rejects."""
from ray.rllib.models.tf.misc import normc_initializer
from ray.rllib.models.tf.tf_modelv2 import TFModelV2
from ray.rllib.utils.framework import try_import_tf

tf1, tf, tfv = try_import_tf()


class ActorCritic(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super().__init__(obs_space, action_space, num_outputs, model_config, name)
        observations = tf.keras.layers.Input(shape=obs_space.shape, name="observations")
        hidden = observations
        for index, width in enumerate((32, 16)):
            hidden = tf.keras.layers.Dense(
                width,
                activation="tanh",
                kernel_initializer=normc_initializer(1.0),
                name="hidden_{}".format(index))(hidden)
        # Small first outputs keep the early policy close to uniform.
        logits = tf.keras.layers.Dense(
            num_outputs, kernel_initializer=normc_initializer(0.01), name="logits")(hidden)
        value = tf.keras.layers.Dense(1, name="value")(hidden)
        self.base_model = tf.keras.Model(observations, [logits, value])

    def forward(self, input_dict, state, seq_lens):
        logits, self._value = self.base_model(input_dict["obs"])
        return logits, state

    def value_function(self):
        return tf.reshape(self._value, [-1])
