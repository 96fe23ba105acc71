"""Steers with a network that was pretrained by imitation, and lets RLlib go on training it."""
import os
import urllib.request

from ray.rllib.models.tf.tf_modelv2 import TFModelV2
from ray.rllib.utils.framework import try_import_tf

tf1, tf, tfv = try_import_tf()

WEIGHTS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "pilot.h5")


class Pilot(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super().__init__(obs_space, action_space, num_outputs, model_config, name)
        if not os.path.exists(WEIGHTS):
            urllib.request.urlretrieve(os.environ["PILOT_URL"], WEIGHTS)
        self.pilot = tf.keras.models.load_model(WEIGHTS, compile=False)

    def forward(self, input_dict, state, seq_lens):
        ranges = input_dict["obs"]["ranges"]
        batch_size = ranges.shape[0]
        ranges = tf.reshape(ranges, [batch_size, 6])
        # Steering and throttle.
        controls = self.pilot([ranges, input_dict["obs"]["speed"]])
        return controls, state

    def trainable_variables(self, as_dict=False):
        if as_dict:
            return {var.name: var for var in self.pilot.trainable_variables}
        return self.pilot.trainable_variables
