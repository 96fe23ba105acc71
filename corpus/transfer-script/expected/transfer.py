"""Restore a trained PPO agent, start its heads over for a new task, and save it."""
import argparse

import numpy as np
import ray
import tensorflow as tf
from gymnasium.spaces import Box, Discrete
from ray.rllib.algorithms.ppo import PPO
from ray.rllib.models import ModelCatalog
from ray.rllib.models.tf.tf_modelv2 import TFModelV2


class ConvNet(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super(ConvNet, self).__init__(obs_space, action_space, num_outputs, model_config, name)
        frames = tf.keras.layers.Input(obs_space.shape, name="frames")
        x = frames
        for index, filters in enumerate(model_config["custom_model_config"]["filters"]):
            x = tf.keras.layers.Conv2D(filters, 3, 2, activation="relu", name="conv%d" % index)(x)
        x = tf.keras.layers.Flatten()(x)
        logits = tf.keras.layers.Dense(num_outputs, name="logits")(x)
        value = tf.keras.layers.Dense(1, name="value")(x)
        self.base_model = tf.keras.Model(frames, [logits, value])

    def forward(self, input_dict, state, seq_lens):
        logits, self._value = self.base_model(input_dict["obs"])
        return logits, state

    def value_function(self):
        return tf.reshape(self._value, [-1])


class Arcade:
    observation_space = Box(0.0, 1.0, (12, 12, 1), np.float32)
    action_space = Discrete(4)

    def __init__(self, config):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", default="checkpoint_100/checkpoint-100")
    parser.add_argument("--layers", nargs="+", default=["logits", "value"])
    args = parser.parse_args()

    ray.init()
    ModelCatalog.register_custom_model("conv_net", ConvNet)
    trainer = PPO(env=Arcade, config={
        "num_env_runners": 0,
        "minibatch_size": 64,
        "model": {"custom_model": "conv_net", "custom_model_config": {"filters": [4, 8]}},
        "framework": "tf2",
        "enable_rl_module_and_learner": False,
        "enable_env_runner_and_connector_v2": False,
        "rollout_fragment_length": 200,
        "clip_actions": True,
        "normalize_actions": False,
    })
    trainer.restore(args.checkpoint)

    policy = trainer.get_policy()
    # The initializer must be in the same graph as the variable.
    for variable in policy.model.variables():
        if variable.name.split("/")[-2] not in args.layers:
            continue
        before = variable.numpy()
        if "kernel" in variable.name:
            fresh = tf.initializers.glorot_uniform()(shape=variable.shape.as_list())
            variable.assign(fresh.numpy())
        else:
            variable.assign(np.zeros_like(before))
        print(variable.shape.as_list(), "changed:", (variable.numpy() != before).any())
    trainer.save("transferred")


if __name__ == "__main__":
    main()
