"""Runs in a guarded child: builds PPO policies directly, on Ray 1.0 or a current one."""

import copy

import numpy as np
from ray.rllib.models import MODEL_DEFAULTS
from ray.rllib.policy.sample_batch import SampleBatch
from ray.rllib.utils.framework import try_import_tf

tf1, tf, _ = try_import_tf()
ROWS = 20
OBSERVATIONS = np.random.RandomState(0).uniform(-1, 1, (ROWS, 4)).astype("float32")


def model_config(model_class, **settings):
    defaults = copy.deepcopy(MODEL_DEFAULTS)
    defaults.update(custom_model=model_class, fcnet_hiddens=[7], vf_share_layers=False)
    return dict(defaults, **settings)


def old_policy(model_class):
    """A graph policy on Ray 1.0, with random weights."""
    from gym import spaces
    from ray.rllib.agents.ppo import DEFAULT_CONFIG, PPOTFPolicy

    config = dict(DEFAULT_CONFIG, model=model_config(model_class))
    # A layer from import time belongs to the first graph.
    with tf1.Session().as_default(), tf1.variable_scope(model_class.__name__):
        policy = PPOTFPolicy(spaces.Box(-1, 1, (4,)), spaces.Discrete(2), config)
    weights = policy.get_weights()
    policy.set_weights({name: np.random.uniform(-1, 1, w.shape) for name, w in weights.items()})
    return policy


def eager_policy(model_class, observations=None, **settings):
    from gymnasium import spaces
    from ray.rllib.algorithms.ppo import PPOConfig, PPOTF2Policy

    config = PPOConfig().framework("tf2")
    config.api_stack(enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False)
    config = dict(config.to_dict(), lr=0.01, num_workers=0, worker_index=0, simple_optimizer=True)
    config["model"] = model_config(model_class, **settings)
    return PPOTF2Policy(observations or spaces.Box(-1, 1, (4,)), spaces.Discrete(2), config)


def states(policy):
    return [np.stack([state] * ROWS) for state in policy.get_initial_state()]


def act(policy):
    inputs = {f"state_in_{index}": state for index, state in enumerate(states(policy))}
    return policy.compute_actions_from_input_dict(SampleBatch(obs=OBSERVATIONS, **inputs))


def outputs(extras):
    return np.column_stack([extras["action_dist_inputs"], extras["vf_preds"]]).tolist()


def train(policy):
    """Whether one update changed each of the model's variables."""
    actions, _, extras = act(policy)
    batch = {key: np.array(value) for key, value in extras.items()}
    batch.update(obs=OBSERVATIONS, actions=np.array(actions), advantages=OBSERVATIONS[:, 0])
    batch["value_targets"] = batch["vf_preds"] + OBSERVATIONS[:, 1]
    for index, state in enumerate(states(policy)):
        batch.update({f"state_in_{index}": state[:1], "seq_lens": np.array([ROWS], "int32")})
    before = policy.get_weights()
    policy.learn_on_batch(SampleBatch(batch))
    return [not np.array_equal(old, policy.get_weights()[n]) for n, old in enumerate(before)]
