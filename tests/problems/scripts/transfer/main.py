"""Restore a PPO agent, start its first layer over, and save it."""
import gym
import numpy as np
import ray
import tensorflow as tf
from ray.rllib.agents import ppo
from ray.rllib.models import ModelCatalog
from ray.rllib.models.tf.tf_modelv2 import TFModelV2
from ray.tune.registry import register_env


class ConvNet(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super(ConvNet, self).__init__(obs_space, action_space, num_outputs, model_config, name)
        inputs = tf.keras.layers.Input(shape=obs_space.shape, name="observations")
        x = tf.keras.layers.Conv2D(4, 3, strides=2, activation="relu", name="conv1")(inputs)
        x = tf.keras.layers.Flatten()(x)
        logits = tf.keras.layers.Dense(num_outputs, name="logits")(x)
        value = tf.keras.layers.Dense(1, name="value")(x)
        self.base_model = tf.keras.Model(inputs, [logits, value])
        self.register_variables(self.base_model.variables)

    def forward(self, input_dict, state, seq_lens):
        logits, self._value = self.base_model(input_dict["obs"])
        return logits, state

    def value_function(self):
        return tf.reshape(self._value, [-1])


class Screen(gym.Env):
    observation_space = gym.spaces.Box(0.0, 1.0, (8, 8, 1), np.float32)
    action_space = gym.spaces.Discrete(3)

    def reset(self):
        self.time = 0
        return np.zeros((8, 8, 1), np.float32)

    def step(self, action):
        self.time += 1
        return np.full((8, 8, 1), action / 3, np.float32), float(action), self.time == 5, {}


def reinitialise(trainer):
    policy = trainer.get_policy()
    kernel = policy.model.variables()[0]
    before = kernel.eval(session=policy._sess)
    kernel.assign(tf.initializers.glorot_uniform()(shape=kernel.shape.as_list()))
    print("changed:", (kernel.eval(session=policy._sess) != before).any())


def make_config():
    config = ppo.DEFAULT_CONFIG.copy()
    config["num_workers"] = 0
    config["model"] = {"custom_model": "conv_net"}
    return config


if __name__ == "__main__":
    ray.init()
    register_env("screen", lambda config: Screen())
    ModelCatalog.register_custom_model("conv_net", ConvNet)
    trainer = ppo.PPOTrainer(config=make_config(), env="screen")
    trainer.restore("checkpoint_100/checkpoint-100")
    reinitialise(trainer)
    print(trainer.save("transferred"))
