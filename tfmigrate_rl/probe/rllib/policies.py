"""Builds RLlib's models and policies directly. It starts no Trainer, worker or cluster.

A set-up is JSON: expressions for the two spaces, a model config, and whether the model is DQN's.
"""

import contextlib
import copy
import sys
from typing import Any, Dict, Iterator, List, Tuple

import numpy as np

from ..context import tf, tf1
from ..driving import arguments
from . import spaces
from .spaces import from_rllib, space

Setup = Dict[str, Any]

SEQUENCES, SEQUENCE_LENGTH = 2, 3
ROWS = SEQUENCES * SEQUENCE_LENGTH
TRAINING_ROWS = 20
Q_HEADS: Dict[str, Any] = {"q_hiddens": (8,), "dueling": True}
OLD_STACK = {"enable_rl_module_and_learner": False, "enable_env_runner_and_connector_v2": False}


def ray_version() -> Tuple[int, ...]:
    return tuple(int(part) for part in sys.modules["ray"].__version__.split(".")[:2])


def is_ray_2() -> bool:
    return ray_version() >= (2, 0)


def algorithms(module: str, name: str) -> Any:
    return from_rllib(("algorithms." if is_ray_2() else "agents.") + module, name)


def is_model_class(value: Any) -> bool:
    module = sys.modules.get("ray.rllib.models.tf.tf_modelv2")
    return module is not None and isinstance(value, type) and issubclass(value, module.TFModelV2)


def listed(variables: Any) -> List[Any]:
    return list(variables.values() if isinstance(variables, dict) else variables)


def model_config(setup: Setup) -> Dict[str, Any]:
    config: Dict[str, Any] = copy.deepcopy(from_rllib("models", "MODEL_DEFAULTS"))
    config.update(copy.deepcopy(setup.get("model_config", {})))
    config["custom_model_config"] = dict(config.get("custom_model_config") or {})
    return config


def distribution(setup: Setup) -> Tuple[Any, int]:
    """The class of the action distribution, and how many outputs it needs."""
    choose = from_rllib("models", "ModelCatalog").get_action_dist
    chosen, needed = choose(space(setup["action_space"]), model_config(setup), framework="tf")
    return chosen, int(needed)


def model_arguments(setup: Setup) -> List[Any]:
    observed = spaces.flattened(space(setup["observation_space"]))
    outputs = setup.get("num_outputs") or distribution(setup)[1]
    return [observed, space(setup["action_space"]), outputs, model_config(setup)]


def q_interface() -> Any:
    return algorithms("dqn.distributional_q_tf_model", "DistributionalQTFModel")


def register(model_class: Any) -> str:
    name = "verified_{}".format(model_class.__name__)
    from_rllib("models", "ModelCatalog").register_custom_model(name, model_class)
    return name


def from_catalog(model_class: Any, setup: Setup) -> Any:
    given = model_arguments(setup)
    given[-1]["custom_model"] = register(model_class)
    heads = dict(Q_HEADS, model_interface=q_interface()) if setup.get("dqn") else {}
    get_model = from_rllib("models", "ModelCatalog").get_model_v2
    return get_model(*given, framework="tf2", name="model", **heads)


def model_inputs(model: Any, setup: Setup, label: Any, rows: int = ROWS) -> Dict[str, Any]:
    """Tensors for one forward pass. A recurrent model gets the rows as a few sequences."""
    observations = spaces.observations(space(setup["observation_space"]), rows, label)
    sequences = SEQUENCES if rows % SEQUENCES == 0 else 1
    state = [
        arguments.data({"shape": [sequences, *np.shape(part)]}, label, position)
        for position, part in enumerate(model.get_initial_state())
    ]
    return {
        "obs": tf.constant(observations),
        "prev_actions": tf.constant(spaces.actions(space(setup["action_space"]), rows, label)),
        "prev_rewards": arguments.data({"shape": [rows]}, label),
        "state": state,
        "seq_lens": tf.constant([rows // sequences] * sequences if state else [1] * rows),
    }


def run_model(model: Any, inputs: Dict[str, Any], training: bool = False) -> Dict[str, Any]:
    batch: Any = {name: inputs[name] for name in ("obs", "prev_actions", "prev_rewards")}
    if ray_version() >= (1, 9):
        tensors, batch = batch, from_rllib("policy.sample_batch", "SampleBatch")()
        batch.update(tensors)
        batch.set_training(training)
    else:
        batch["is_training"] = tf.constant(training)
    logits, state = model(batch, inputs["state"], inputs["seq_lens"])
    result = {"logits": logits, "state": state}
    with contextlib.suppress(NotImplementedError):
        result["value"] = model.value_function()
    if hasattr(model, "q_value_head") and logits.shape[-1] == model.num_outputs:
        result["q_values"] = model.get_q_value_distributions(logits)[0]
        if hasattr(model, "state_value_head"):
            result["state_value"] = model.get_state_value(logits)
    return result


@contextlib.contextmanager
def own_graph(name: str = "default_policy", session: Any = None) -> Iterator[None]:
    """What a worker opens around a policy that is not eager."""
    session = session or tf1.Session(graph=tf.Graph())
    with session.graph.as_default(), session.as_default(), tf1.variable_scope(name):
        yield


def policy(setup: Setup, model_class: Any = None) -> Any:
    """A PPO or DQN policy, eager if the caller is. With no class, it has RLlib's own network."""
    eager, is_dqn = tf.executing_eagerly(), setup.get("dqn")
    name = "dqn" if is_dqn else "ppo"
    if is_ray_2():
        builder = algorithms(name, name.upper() + "Config")()
        if hasattr(builder, "api_stack"):
            builder.api_stack(**OLD_STACK)
        config = builder.framework("tf2" if eager else "tf").to_dict()
    else:
        config = copy.deepcopy(algorithms(name, "DEFAULT_CONFIG"))
        config["framework"] = "tf2" if eager else "tf"
    config.update(lr=0.01, num_gpus=0, num_workers=0, worker_index=0, simple_optimizer=True)
    config["model"] = model_config(setup)
    if model_class is not None:
        config["model"]["custom_model"] = register(model_class)
    if is_dqn:
        # With hidden layers in its head, DQN asks the model for as many outputs as the last has.
        config["hiddens"] = list(Q_HEADS["q_hiddens"]) if setup.get("num_outputs") else []
        if setup.get("num_outputs"):
            config["model"]["fcnet_hiddens"] = [setup["num_outputs"]]
    observed, actions = model_arguments(setup)[:2]
    return _policy_class(name, eager)(observed, actions, config)


def _policy_class(algorithm: str, eager: bool) -> Any:
    module = "{0}.{0}_tf_policy".format(algorithm)
    if algorithm == "ppo" and is_ray_2():
        return algorithms(module, "PPOTF2Policy" if eager else "PPOTF1Policy")
    found = algorithms(module, algorithm.upper() + "TFPolicy")
    return found.as_eager() if eager else found


def train(trained: Any, setup: Setup) -> List[bool]:
    """Learn on one batch. Says which of the model's variables that left unchanged."""
    variables = listed(trained.model.variables())
    before = [variable.numpy() for variable in variables]
    trained.learn_on_batch(_training_batch(trained, setup))
    return [np.array_equal(old, variable.numpy()) for old, variable in zip(before, variables)]


def _training_batch(trained: Any, setup: Setup) -> Any:
    sample_batch, rows = from_rllib("policy.sample_batch", "SampleBatch"), TRAINING_ROWS
    observed = space(setup["observation_space"])
    batch = {
        "obs": spaces.observations(observed, rows, 0),
        "prev_rewards": np.zeros(rows, np.float32),
        "prev_actions": spaces.actions(space(setup["action_space"]), rows, 0),
    }
    states = {
        "state_in_{}".format(index): np.stack([state] * rows)
        for index, state in enumerate(trained.get_initial_state())
    }
    chosen, _, extras = trained.compute_actions_from_input_dict(sample_batch(**batch, **states))
    if isinstance(chosen, (dict, tuple)):
        chosen = np.column_stack(tf.nest.flatten(chosen)).astype(np.float32)
    batch.update({name: np.array(value) for name, value in extras.items()}, actions=chosen)
    batch["advantages"] = batch["rewards"] = arguments.numbers({"shape": [rows]}, "advantages")
    if setup.get("dqn"):
        batch["new_obs"] = spaces.observations(observed, rows, 1)
        batch["dones"] = batch["terminateds"] = np.zeros(rows, bool)
        batch["weights"] = np.ones(rows, np.float32)
    else:
        # Near the prediction, so that PPO's clipping leaves the value head a gradient.
        batch["value_targets"] = batch["vf_preds"] + arguments.numbers({"shape": [rows]}, 1)
    if states:
        batch.update({name: state[:1] for name, state in states.items()})
        batch["seq_lens"] = np.array([rows], np.int32)
    return sample_batch(batch)
