"""Train a Keras actor-critic under framework="tf2"."""
import argparse

import ray
import ray.rllib.agents.ppo as ppo
from ray import tune
from ray.rllib.models import ModelCatalog
from ray.rllib.models.tf.misc import normc_initializer
from ray.rllib.models.tf.tf_modelv2 import TFModelV2
from ray.rllib.utils.framework import try_import_tf

tf1, tf, tfv = try_import_tf()


class ActorCritic(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super(ActorCritic, self).__init__(obs_space, action_space, num_outputs, model_config, name)
        self.inputs = tf.keras.layers.Input(shape=obs_space.shape, name="observations")
        first = tf.keras.layers.Dense(
            16, name="first", activation=tf.nn.relu, kernel_initializer=normc_initializer(1.0))(self.inputs)
        second = tf.keras.layers.Dense(
            16, name="second", activation=tf.nn.relu, kernel_initializer=normc_initializer(1.0))(first)
        logits = tf.keras.layers.Dense(
            num_outputs, name="logits", kernel_initializer=normc_initializer(0.01))(second)
        value = tf.keras.layers.Dense(
            1, name="value", kernel_initializer=normc_initializer(0.01))(second)
        self.base_model = tf.keras.Model(self.inputs, [logits, value])
        self.register_variables(self.base_model.variables)

    def forward(self, input_dict, state, seq_lens):
        logits, self._value = self.base_model(input_dict["obs"])
        return logits, state

    def value_function(self):
        return tf.reshape(self._value, [-1])


def make_config(args):
    config = ppo.DEFAULT_CONFIG.copy()
    config.update({
        "env": args.env,
        "framework": "tf2",
        "num_workers": args.workers,
        "lr": args.lr,
        "num_sgd_iter": args.epochs,
        "sgd_minibatch_size": args.minibatch,
        "vf_share_layers": True,
    })
    config["model"].update({"custom_model": "actor_critic"})
    return config


parser = argparse.ArgumentParser()
parser.add_argument("--env", default="CartPole-v1")
parser.add_argument("--workers", type=int, default=1)
parser.add_argument("--lr", type=float, default=3e-4)
parser.add_argument("--epochs", type=int, default=4)
parser.add_argument("--minibatch", type=int, default=64)
parser.add_argument("--logs", default="./results")

if __name__ == "__main__":
    args = parser.parse_args()
    ray.init()
    ModelCatalog.register_custom_model("actor_critic", ActorCritic)
    tune.run(
        ppo.PPOTrainer,
        config=make_config(args),
        local_dir=args.logs,
        stop={"episode_reward_mean": 195},
        checkpoint_at_end=True,
    )
