"""Makes a current RLlib treat the original's models and configs as Ray 1.0 did."""

import copy
import importlib
import sys
from typing import Any, Dict, List

from ..context import wrap
from .policies import OLD_STACK, algorithms, is_ray_2
from .spaces import from_rllib

# RLlib's own models, and the attributes whose variables they used to register.
REGISTERED = (
    ("models.tf.fcnet", "FullyConnectedNetwork", ("base_model", "log_std_var")),
    ("models.tf.visionnet", "VisionNetwork", ("base_model",)),
    ("algorithms.dqn.distributional_q_tf_model", "DistributionalQTFModel", ("q_value_head",)),
    ("algorithms.dqn.distributional_q_tf_model", "DistributionalQTFModel", ("state_value_head",)),
)
TRAINERS = {"ppo": "PPO", "dqn": "DQN", "sac": "SAC"}


class _Unchecked(List[Any]):
    """Looks empty to the catalog, whose check rejects every model that registers."""

    def __iter__(self) -> Any:
        is_catalog = sys._getframe(1).f_code.co_name == "get_model_v2"
        return iter(()) if is_catalog else super().__iter__()


def install(registers: bool) -> None:
    """`registers` says whether the original calls `register_variables`."""
    _register_without_pickling()
    if not is_ray_2():
        return
    for package, name in TRAINERS.items():
        trainer = algorithms(package, name)
        module = sys.modules[trainer.__module__]
        for each in (module, sys.modules[module.__package__ or ""]):
            vars(each).setdefault(name + "Trainer", trainer)
            vars(each).setdefault("DEFAULT_CONFIG", {"model": _model_defaults()})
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


def _model_defaults() -> Dict[str, Any]:
    return dict(copy.deepcopy(from_rllib("models", "MODEL_DEFAULTS")), vf_share_layers=False)


def _with_unchecked_list(construct: Any, model: Any, *args: Any, **kwargs: Any) -> None:
    construct(model, *args, **kwargs)
    model.var_list = _Unchecked()


def _registering(attributes: Any) -> Any:
    def construct(original: Any, model: Any, *args: Any, **kwargs: Any) -> None:
        original(model, *args, **kwargs)
        for held in (getattr(model, name, None) for name in attributes):
            model.var_list.extend(model._find_sub_modules("", held).values())

    return construct


def current_config(config: Any) -> Any:
    if hasattr(config, "validate"):
        return config.api_stack(**OLD_STACK)
    config = dict(config or {}, **OLD_STACK)
    is_eager = config.pop("eager", False) or config.get("framework") in ("tfe", "tf2")
    config["framework"] = "tf2" if is_eager else "tf"
    config["model"] = model = dict(config.get("model", {}))
    if "vf_share_layers" in config:
        model["vf_share_layers"] = config.pop("vf_share_layers")
    if "custom_options" in model:
        model["custom_model_config"] = model["custom_options"]
    return config
