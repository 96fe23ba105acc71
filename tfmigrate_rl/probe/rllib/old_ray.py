"""Makes a current RLlib treat the original's models and configs as Ray 1.0 did."""

import contextlib
import importlib
import json
import os
import sys
from typing import Any, Dict, List

from ..context import wrap
from . import old_builders
from .policies import OLD_STACK, algorithms, is_ray_2
from .spaces import from_rllib

# RLlib's own models, and the attributes whose variables they used to register.
REGISTERED = (
    ("models.tf.fcnet", "FullyConnectedNetwork", ("base_model", "log_std_var")),
    ("models.tf.visionnet", "VisionNetwork", ("base_model",)),
    ("algorithms.dqn.distributional_q_tf_model", "DistributionalQTFModel", ("q_value_head",)),
    ("algorithms.dqn.distributional_q_tf_model", "DistributionalQTFModel", ("state_value_head",)),
)
# Each trainer's old name, by the package and the class that it has now.
TRAINERS = {
    ("ppo", "PPO"): "PPOTrainer",
    ("appo", "APPO"): "APPOTrainer",
    ("dqn", "DQN"): "DQNTrainer",
    ("sac", "SAC"): "SACTrainer",
    ("impala", "Impala"): "ImpalaTrainer",
    ("marwil", "MARWIL"): "MARWILTrainer",
}
EXAMPLES = {
    "env": "ray.rllib.examples.envs.classes",
    "models": "ray.rllib.examples._old_api_stack.models",
    "policy": "ray.rllib.examples._old_api_stack.policy",
}
# SAC's settings that were merged into their defaults, and the names that they have now.
MERGED = {
    "Q_model": "q_model_config",
    "policy_model": "policy_model_config",
    "optimization": "optimization",
}


class _Unchecked(List[Any]):
    """Looks empty to the catalog, whose check rejects every model that registers."""

    def __iter__(self) -> Any:
        is_catalog = sys._getframe(1).f_code.co_name == "get_model_v2"
        return iter(()) if is_catalog else super().__iter__()


class MultiAgentEnv:
    """It had no base class, and no properties that its subclasses could not set."""

    def reset(self) -> Any:
        raise NotImplementedError

    def step(self, action_dict: Any) -> Any:
        raise NotImplementedError

    def render(self, mode: Any = None) -> None:
        pass


def install(registers: bool, has_old_environments: bool) -> None:
    """`registers` says whether the original calls `register_variables`."""
    _register_without_pickling()
    if not is_ray_2():
        return
    _restore_agents()
    old_builders.install()
    if has_old_environments:
        # RLlib's own subclasses are today's.
        with contextlib.suppress(ImportError):
            importlib.import_module(EXAMPLES["env"] + ".random_env")
        for name in ("ray.rllib", "ray.rllib.env", "ray.rllib.env.multi_agent_env"):
            vars(sys.modules[name])["MultiAgentEnv"] = MultiAgentEnv
    if registers:
        wrap(from_rllib("models.tf.tf_modelv2", "TFModelV2"), "__init__", _with_unchecked_list)
        for module_name, name, attributes in REGISTERED:
            wrap(from_rllib(module_name, name), "__init__", _registering(attributes))


def _register_without_pickling() -> None:
    """The modules that stand in for an old TensorFlow cannot be pickled with a script's classes."""
    registry: Any = importlib.import_module("ray.tune.registry")._global_registry
    own: Dict[Any, Any] = {}
    registry.register = lambda kind, name, value: own.update({(kind, name): value})
    wrap(registry, "contains", lambda contains, *key: key in own or contains(*key))
    wrap(registry, "get", lambda get, *key: own[key] if key in own else get(*key))


def _restore_agents() -> None:
    """`legacy/imports.py` sends the project's imports of `agents` to `algorithms`."""
    agents = importlib.import_module("ray.rllib.algorithms")
    vars(sys.modules["ray.rllib"]).setdefault("agents", agents)
    for (package, name), old_name in TRAINERS.items():
        trainer = algorithms(package, name)
        module = sys.modules[trainer.__module__]
        for each in (module, sys.modules[module.__package__ or ""]):
            vars(each).setdefault(old_name, trainer)
            vars(each).setdefault("DEFAULT_CONFIG", _defaults(package))
    vars(agents.ppo).update(appo=agents.appo.appo, APPOTrainer=agents.appo.APPO)
    vars(agents).update(trainer=agents.algorithm, Trainer=agents.Algorithm)
    vars(agents.algorithm).update(Trainer=agents.Algorithm, COMMON_CONFIG=_defaults("common"))
    sys.modules[agents.__name__ + ".ppo.appo"] = agents.appo.appo
    appo_policy = importlib.import_module(agents.appo.__name__ + ".appo_tf_policy")
    vars(appo_policy).update(AsyncPPOTFPolicy=appo_policy.APPOTF1Policy)
    for name in ("appo_tf_policy", "appo_policy"):
        sys.modules["{}.ppo.{}".format(agents.__name__, name)] = appo_policy
    sys.modules[agents.__name__ + ".trainer"] = agents.algorithm
    with contextlib.suppress(ImportError):
        moved = importlib.import_module("ray._common.deprecation")
        sys.modules.setdefault("ray.rllib.utils.deprecation", moved)
    for old, new in EXAMPLES.items():
        with contextlib.suppress(ImportError):
            sys.modules["ray.rllib.examples." + old] = importlib.import_module(new)
    vars(importlib.import_module("ray.tune")).setdefault("function", lambda function: function)
    vars(agents.registry).update(get_agent_class=_by_name, get_trainer_class=_by_name)
    for module in (agents.ppo, agents.ppo.ppo, agents.ppo.ppo_tf_policy):
        vars(module).update(PPOTFPolicy=agents.ppo.PPOTF1Policy)
    sys.modules[agents.__name__ + ".ppo.ppo_policy"] = agents.ppo.ppo_tf_policy


def _by_name(name: str) -> Any:
    return importlib.import_module("ray.tune.registry").get_trainable_cls(name)


def _defaults(package: str) -> Dict[str, Any]:
    """Ray 1.0's, as `scripts/list_ray_1_defaults.py` wrote them."""
    with open(os.path.join(os.path.dirname(__file__), "ray_1_defaults.json")) as file:
        tables = json.load(file)
    return dict(tables["common"], **tables.get(package, {}))


def _with_unchecked_list(construct: Any, model: Any, *args: Any, **kwargs: Any) -> None:
    construct(model, *args, **kwargs)
    model.var_list = _Unchecked()


def _registering(attributes: Any) -> Any:
    def construct(original: Any, model: Any, *args: Any, **kwargs: Any) -> None:
        original(model, *args, **kwargs)
        for held in (getattr(model, name, None) for name in attributes):
            model.var_list.extend(model._find_sub_modules("", held).values())

    return construct


def is_config(value: Any) -> bool:
    """Its keys are meant to change, so only the policies that are built from it are compared."""
    return isinstance(value, dict) and len(value.keys() & _defaults("ppo").keys()) > 1


def current_config(trainer_class: Any, config: Any) -> Any:
    """The original's config, as far as this Ray takes it. Only its policies are built from it."""
    if hasattr(config, "validate"):
        return config.api_stack(**OLD_STACK)
    if OLD_STACK.keys() <= (config or {}).keys():
        # It is this Ray's `to_dict()`, in which -1 marks the old keys as unset.
        return _as_far_as_taken(trainer_class, {**config, **OLD_STACK})
    packages = (x[0] for base in trainer_class.__mro__ for x in TRAINERS if algorithms(*x) is base)
    defaults = _defaults(next(packages, "common"))
    config = _changed(config or {}, defaults)
    for key in config.keys() & defaults.keys() & MERGED.keys():
        config[MERGED[key]] = dict(defaults[key], **config.pop(key))
    is_eager = config.pop("eager", False) or config.get("framework") in ("tfe", "tf2")
    config["framework"] = "tf2" if is_eager else "tf"
    config["model"] = model = dict(config.get("model", {}))
    if "vf_share_layers" in config:
        model["vf_share_layers"] = config.pop("vf_share_layers")
    if "custom_options" in model:
        model["custom_model_config"] = model["custom_options"]
    if model.pop("lstm_use_prev_action_reward", False):
        model.update(lstm_use_prev_action=True, lstm_use_prev_reward=True)
    return _as_far_as_taken(trainer_class, config)


def _as_far_as_taken(trainer_class: Any, config: Dict[str, Any]) -> Any:
    current = trainer_class.get_default_config().api_stack(**OLD_STACK)
    for key, value in config.items():
        with contextlib.suppress(Exception):
            current.update_from_dict({key: value})
    return current


def _changed(config: Dict[str, Any], defaults: Dict[str, Any]) -> Dict[str, Any]:
    """Less the defaults that a copy of `DEFAULT_CONFIG` brought, many of which now raise."""
    return {
        key: _changed(value, defaults[key]) if key in ("model", "multiagent") else value
        for key, value in config.items()
        if key not in defaults or repr(value) != repr(defaults[key])
    }
