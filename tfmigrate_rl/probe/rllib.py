"""Builds RLlib's models and policies directly. It starts no Trainer, worker or cluster."""

import contextlib
import copy
import importlib
import inspect
import sys
from typing import Any, Dict, Iterator, List

import numpy as np

from . import arguments
from .runtime import describe_error, tf, tf1
from .variables import Ledger

SEQUENCES, SEQUENCE_LENGTH = 2, 3
ROWS = SEQUENCES * SEQUENCE_LENGTH
TRAINING_ROWS = 20

Setup = Dict[str, Any]


def _from(module: str, name: str) -> Any:
    return getattr(importlib.import_module("ray.rllib." + module), name)


def is_model_class(value: Any) -> bool:
    module = sys.modules.get("ray.rllib.models.tf.tf_modelv2")
    return module is not None and isinstance(value, type) and issubclass(value, module.TFModelV2)


def _model_config(setup: Setup) -> Dict[str, Any]:
    config: Dict[str, Any] = copy.deepcopy(_from("models", "MODEL_DEFAULTS"))
    config.update(setup.get("model_config", {}))
    config["custom_model_config"] = dict(config.get("custom_model_config") or {})
    return config


def _preprocessor(setup: Setup) -> Any:
    space = arguments.evaluate(setup["observation_space"])
    is_plain = type(space).__name__ == "Box"
    make = _from("models.preprocessors", "get_preprocessor")(space)
    return (_from("models.preprocessors", "NoPreprocessor") if is_plain else make)(space)


def output_count(setup: Setup) -> int:
    actions = arguments.evaluate(setup["action_space"])
    needed = _from("models", "ModelCatalog").get_action_dist(actions, _model_config(setup))[1]
    return int(setup.get("num_outputs") or needed)


def build(model_class: Any, step: Dict[str, Any], is_baseline: bool) -> Any:
    setup = step["rllib"]
    config, actions = _model_config(setup), arguments.evaluate(setup["action_space"])
    observations, outputs = _preprocessor(setup).observation_space, output_count(setup)
    if not is_baseline:
        config["custom_model"] = _register(model_class)
        get_model = _from("models", "ModelCatalog").get_model_v2
        return get_model(observations, actions, outputs, config, framework="tf2", name="model")
    # Current Ray's catalog rejects `register_variables`, so the class is called as a worker would.
    options = config["custom_options"] = config["custom_model_config"]
    parameters = inspect.signature(model_class).parameters
    named = {name: value for name, value in options.items() if name in parameters}
    with _policy_scope(step["id"]):
        return model_class(observations, actions, outputs, config, "model", **named)


def _register(model_class: Any) -> str:
    name = "verified_" + model_class.__name__
    _from("models", "ModelCatalog").register_custom_model(name, model_class)
    return str(name)


@contextlib.contextmanager
def _policy_scope(number: int) -> Iterator[None]:
    if tf.executing_eagerly():
        yield
    else:
        with tf1.variable_scope("probed_policy_{}".format(number)):
            yield


def forward(model: Any, step: Dict[str, Any], ledger: Ledger) -> Dict[str, Any]:
    setup, label = step["rllib"], step["id"]
    actions = arguments.evaluate(setup["action_space"])
    inputs = {
        "obs": tf.constant(_observations(setup, ROWS, label)),
        "prev_rewards": arguments.data({"shape": [ROWS]}, label),
        "is_training": step.get("training", False),
    }
    if actions.shape is not None:
        rows = [_sample(actions, label, row) for row in range(ROWS)]
        inputs["prev_actions"] = tf.constant(np.array(rows))
    with _policy_scope(step["on"]["step"]):
        state = [
            arguments.data({"shape": [SEQUENCES, *np.shape(part)]}, label, position)
            for position, part in enumerate(model.get_initial_state())
        ]
        lengths = [SEQUENCE_LENGTH] * SEQUENCES if state else [1] * ROWS
        logits, state = model(inputs, state, tf.constant(lengths))
        result = {"logits": logits, "state": state}
        with contextlib.suppress(NotImplementedError):
            result["value"] = model.value_function()
    for record in ledger.records:
        if record.listed is None and record.step in (label, step["on"]["step"]):
            record.listed = False
    for record in filter(None, map(ledger.find, _listed(model.trainable_variables()))):
        record.listed = True
    return result


def listing(model: Any, ledger: Ledger) -> List[int]:
    """The variables that RLlib would save and copy to workers, in order."""
    return [r.index for r in map(ledger.find, _listed(model.variables())) if r is not None]


def _listed(variables: Any) -> List[Any]:
    return list(variables.values() if isinstance(variables, dict) else variables)


def _observations(setup: Setup, rows: int, label: int) -> Any:
    preprocessor, space = _preprocessor(setup), arguments.evaluate(setup["observation_space"])
    samples = [preprocessor.transform(_sample(space, label, row)) for row in range(rows)]
    return np.array(samples, np.float32)


def _sample(space: Any, *labels: Any) -> Any:
    """Gym's own samples differ from one version to the next."""
    kind = type(space).__name__
    if kind == "Dict":
        return type(space.spaces)((k, _sample(s, *labels, k)) for k, s in space.spaces.items())
    if kind == "Tuple":
        return tuple(_sample(part, *labels, i) for i, part in enumerate(space.spaces))
    if kind == "Repeated":
        return [_sample(space.child_space, *labels, i) for i in range(min(2, space.max_len))]
    share = arguments.numbers({"shape": space.shape, "low": 0, "high": 1}, *labels)
    if kind == "Box":
        low = np.where(np.isfinite(space.low), space.low, -1.5).astype(np.float64)
        high = np.where(np.isfinite(space.high), space.high, low + 3)
        return (low + share * (high - low)).astype(space.dtype)
    counts = 2 if kind == "MultiBinary" else getattr(space, "nvec", None)
    chosen = np.floor(share * (space.n if counts is None else counts)).astype(np.int64)
    return chosen if chosen.ndim else int(chosen)


def default_policy(setup: Setup) -> Any:
    """A PPO policy with RLlib's own network: eager if the code runs eagerly, else in a graph."""
    if tf.executing_eagerly():
        return _ppo_policy(setup, _model_config(setup))
    with tf.Graph().as_default(), tf1.Session().as_default(), tf1.variable_scope("default_policy"):
        return _ppo_policy(setup, _model_config(setup))


def _ppo_policy(setup: Setup, model_config: Dict[str, Any]) -> Any:
    eager = tf.executing_eagerly()
    if _has_algorithms():
        config = _from("algorithms.ppo", "PPOConfig")()
        if hasattr(config, "api_stack"):
            config.api_stack(
                enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
            )
        config = config.framework("tf2" if eager else "tf").to_dict()
        name = "PPOTF2Policy" if eager else "PPOTF1Policy"
        policy_class = _from("algorithms.ppo.ppo_tf_policy", name)
    else:
        config = copy.deepcopy(_from("agents.ppo", "DEFAULT_CONFIG"))
        policy_class = _from("agents.ppo.ppo_tf_policy", "PPOTFPolicy")
        policy_class = policy_class.as_eager() if eager else policy_class
    config.update(lr=0.01, num_gpus=0, num_workers=0, worker_index=0, simple_optimizer=True)
    config["model"] = model_config
    actions = arguments.evaluate(setup["action_space"])
    return policy_class(_preprocessor(setup).observation_space, actions, config)


def _has_algorithms() -> bool:
    return int(sys.modules["ray"].__version__.partition(".")[0]) >= 2


def train_in_policy(model_class: Any, setup: Setup) -> Dict[str, Any]:
    """Train one batch in a real eager policy. Says which of `variables()` it left unchanged."""
    try:
        config = dict(_model_config(setup), custom_model=_register(model_class))
        policy = _ppo_policy(setup, config)
        variables = _listed(policy.model.variables())
        before = [variable.numpy() for variable in variables]
        policy.learn_on_batch(_training_batch(policy, setup))
    except Exception as error:
        return {"error": describe_error(error)}
    pairs = zip(before, variables)
    return {"unchanged": [np.array_equal(value, variable.numpy()) for value, variable in pairs]}


def _training_batch(policy: Any, setup: Setup) -> Any:
    sample_batch = _from("policy.sample_batch", "SampleBatch")
    actions = arguments.evaluate(setup["action_space"])
    batch = {"obs": _observations(setup, TRAINING_ROWS, 0)}
    batch["prev_rewards"] = np.zeros(TRAINING_ROWS, np.float32)
    if actions.shape is not None:
        batch["prev_actions"] = np.array([_sample(actions, row) for row in range(TRAINING_ROWS)])
    states = {
        "state_in_{}".format(i): np.stack([state] * TRAINING_ROWS)
        for i, state in enumerate(policy.get_initial_state())
    }
    chosen, _, extras = policy.compute_actions_from_input_dict(sample_batch(**batch, **states))
    batch.update({name: np.array(value) for name, value in extras.items()}, actions=chosen)
    batch["advantages"] = arguments.numbers({"shape": [TRAINING_ROWS]}, "advantages")
    # Near the prediction, so that PPO's clipping leaves the value head a gradient.
    batch["value_targets"] = batch["vf_preds"] + arguments.numbers({"shape": [TRAINING_ROWS]}, 1)
    if states:
        batch.update({name: state[:1] for name, state in states.items()})
        batch["seq_lens"] = np.array([TRAINING_ROWS], np.int32)
    return sample_batch(batch)
