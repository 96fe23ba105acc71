"""Go on training a driver that was pretrained by imitation."""
import os

import gym
import numpy as np
import ray
import tensorflow as tf
from azure.storage.blob import BlobClient
from gym import spaces
from ray import tune
from ray.rllib.models import ModelCatalog
from ray.rllib.models.tf.tf_modelv2 import TFModelV2

WEIGHTS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "pilot.h5")


class Track(gym.Env):
    def __init__(self, config):
        self.observation_space = spaces.Dict({
            "ranges": spaces.Box(0.0, 1.0, (2, 3), np.float32),
            "speed": spaces.Box(0.0, 1.0, (1,), np.float32),
        })
        self.action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)

    def observe(self):
        return {
            "ranges": np.full((2, 3), self.time / 10, np.float32),
            "speed": np.full(1, 0.5, np.float32),
        }

    def reset(self):
        self.time = 0
        return self.observe()

    def step(self, action):
        self.time += 1
        return self.observe(), float(action[1] - abs(action[0])), self.time == 10, {}


class Pilot(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super(Pilot, self).__init__(obs_space, action_space, num_outputs, model_config, name)
        if not os.path.exists(WEIGHTS):
            blob = BlobClient.from_connection_string(os.environ["STORAGE"], "models", "pilot.h5")
            with open(WEIGHTS, "wb") as file:
                file.write(blob.download_blob().readall())
        self.pilot = tf.keras.models.load_model(WEIGHTS, compile=False)
        self.register_variables(self.pilot.variables)

    def forward(self, input_dict, state, seq_lens):
        ranges = input_dict["obs"]["ranges"]
        batch_size = ranges.shape[0]
        ranges = tf.reshape(ranges, [batch_size, 6])
        controls = self.pilot([ranges, input_dict["obs"]["speed"]])
        print_op = tf.print("controls:", controls)
        print(print_op)
        return controls, state

    def trainable_variables(self, as_dict=False):
        if as_dict:
            return {var.name: var for var in self.pilot.trainable_variables}
        return self.pilot.trainable_variables


if __name__ == "__main__":
    ray.init()
    ModelCatalog.register_custom_model("pilot", Pilot)
    tune.run("PPO", stop={"training_iteration": 5}, config={
        "env": Track,
        "framework": "tf2",
        "num_workers": 0,
        "model": {"custom_model": "pilot"},
    })
