"""Models on each kind of space and head are verified with no description."""

import pytest

from tests.projects import clean, migrate
from tfmigrate_rl.model.verdicts import Candidate, Verdict

pytestmark = pytest.mark.rllib

HEADER = """\
import numpy as np
import tensorflow as tf
from gymnasium.spaces import Box, Dict, Discrete, Tuple
from ray.rllib.agents.dqn.distributional_q_tf_model import DistributionalQTFModel
from ray.rllib.models.tf.recurrent_net import RecurrentNetwork
from ray.rllib.models.tf.tf_modelv2 import TFModelV2

L = tf.keras.layers
"""
MODELS = {
    "nested spaces and a Box of actions": """
        observation_space = Dict(
            {"image": Box(0, 1, (8, 8, 1)), "rest": Tuple([Box(-1, 1, (2,)), Discrete(3)])})
        action_space = Box(-1, 1, (2,))

        class Model(TFModelV2):
            def __init__(self, obs_space, action_space, num_outputs, model_config, name):
                super().__init__(obs_space, action_space, num_outputs, model_config, name)
                image, rest = L.Input((8, 8, 1)), L.Input((5,))
                filters = model_config["custom_options"]["filters"]
                x = L.Concatenate()([L.Flatten()(L.Conv2D(filters, 3)(image)), rest])
                self.net = tf.keras.Model([image, rest], [L.Dense(num_outputs)(x), L.Dense(1)(x)])
                self.register_variables(self.net.variables)

            def forward(self, input_dict, state, seq_lens):
                obs = input_dict["obs"]
                outputs, self._value = self.net([obs["image"], tf.concat(list(obs["rest"]), 1)])
                return outputs, state

            def value_function(self):
                return self._value[:, 0]
    """,
    "DQN head": """
        class Model(DistributionalQTFModel):
            def __init__(self, obs_space, action_space, num_outputs, model_config, name, **heads):
                super().__init__(obs_space, action_space, num_outputs, model_config, name, **heads)
                self.net = tf.keras.Sequential([L.Input(obs_space.shape), L.Dense(num_outputs)])
                self.register_variables(self.net.variables)

            def forward(self, input_dict, state, seq_lens):
                return self.net(input_dict["obs"]), state
    """,
    "recurrent": """
        class Model(RecurrentNetwork):
            def __init__(self, obs_space, action_space, num_outputs, model_config, name):
                super().__init__(obs_space, action_space, num_outputs, model_config, name)
                steps, start = L.Input((None, obs_space.shape[0])), L.Input((3,))
                x, end = L.GRU(3, return_sequences=True, return_state=True)(steps, [start])
                heads = [L.Dense(num_outputs)(x), L.Dense(1)(x), end]
                self.net = tf.keras.Model([steps, start], heads)
                self.register_variables(self.net.variables)

            def forward_rnn(self, inputs, state, seq_lens):
                outputs, self._value, end = self.net([inputs, state[0]])
                return outputs, [end]

            def get_initial_state(self):
                return [np.zeros(3, np.float32)]

            def value_function(self):
                return tf.reshape(self._value, [-1])
    """,
}


@pytest.mark.parametrize("name", MODELS)
def test_it_is_equivalent_and_trains_in_an_eager_policy(tmp_path, verifier, name):
    plan = migrate(tmp_path, HEADER + clean(MODELS[name])).plan
    (outcome,) = verifier.changes([Candidate(tmp_path, plan.files(plan.changes))])
    assert outcome.verdict is Verdict.EQUIVALENT, outcome
    trained = f"in an eager {'DQN' if 'DQN' in name else 'PPO'} policy trained"
    assert any(trained in note and "trained 0" not in note for note in outcome.models[0].notes)
