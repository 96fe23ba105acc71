"""Lets a training script run with no cluster: its trainer is handed real policies, built directly.

RLlib's own `ray.init`, `tune.run` and trainer constructors are never reached. The config is merged
and validated by RLlib's code, as a trainer would have it done. Its environment is stepped with
fixed actions. Nothing is trained here: `sampling.py` does that, for the migrated side alone.
"""

import collections
import contextlib
import copy
import functools
import importlib
import importlib.util
import inspect
import os
import sys
import types
from typing import Any, Callable, Dict, List, Optional

import numpy as np

from ..context import Stop, tf, tf1, wrap
from ..course import Course
from . import old_ray, transitions
from . import policies as rllib_policies
from . import spaces as rllib_spaces
from .callbacks import Callbacks
from .policies import algorithms, is_ray_2, listed, ray_version
from .spaces import from_rllib

DEFAULT_POLICY = "default_policy"
MAX_ITERATIONS = 200
_GROUPS_OF_METRICS = (
    *("env_runners", "sampler_results", "evaluation", "info", "learner", "learner_stats"),
    *("timers", "custom_metrics", "policy_reward_mean", DEFAULT_POLICY),
)
Config = Dict[str, Any]


class Trainers:
    """The stand-ins of one run. `adopt` is given a function that builds a policy, to call it."""

    def __init__(self, adopt: Any, is_original: bool, course: Optional[Course] = None) -> None:
        self.adopt, self.is_original = adopt, is_original
        self.course = course or Course(None, is_original)
        self.runs_functions = adopt is not None
        self.made: List[StandIn] = []

    def new(self, trainer_class: Any, config: Any = None, env: Any = None, **_: Any) -> "StandIn":
        self.made.append(StandIn(self, trainer_class, config, env))
        return self.made[-1]

    def tune(self, trainable: Any = None, *_: Any, config: Any = None, **named: Any) -> Any:
        """One trial, with the first value of each grid."""
        trainable = trainable or named["run_or_experiment"]
        if isinstance(trainable, str):
            trainable = _tune("registry").get_trainable_cls(trainable)
        config = config if hasattr(config, "validate") else _first_trial(config or {})
        if inspect.isclass(trainable) and issubclass(trainable, _trainer_base()):
            self.new(trainable, config)
        elif self.runs_functions and inspect.isfunction(trainable):
            reporter = [lambda **_: None] * (len(inspect.signature(trainable).parameters) > 1)
            trainable(config, *reporter)
        return _Unfinished(self)

    def experiments(self, experiments: Any, *_: Any, **__: Any) -> Any:
        for spec in experiments.values() if isinstance(experiments, dict) else ():
            env = {"env": spec["env"]} if "env" in spec else {}
            self.tune(spec["run"], config=dict(spec.get("config", {}), **env))
        return _Unfinished(self)

    def tuner(self, trainable: Any = None, *, param_space: Any = None, **_: Any) -> Any:
        return types.SimpleNamespace(fit=lambda: self.tune(trainable, config=param_space))

    def end(self, wanted: str) -> BaseException:
        """What to raise where the script needs more than there is without a cluster."""
        refusal = RuntimeError(
            "verification does not allow a cluster, which {} needs".format(wanted)
        )
        return refusal if self.adopt is None else Stop()

    def outputs(self) -> Dict[str, Any]:
        """What each policy gives for the same observations, with the weights that it now has."""
        found = {}
        for number, trainer in enumerate(self.made, 1):
            for name in trainer.policies:
                found["the outputs of {} in trainer {}".format(name, number)] = trainer.outputs(
                    name
                )
            for name, rows in trainer.transitions.items():
                found["the {} in the environment of trainer {}".format(name, number)] = rows
        return found


def install(adopt: Any = None, is_original: bool = False, course: Any = None) -> Trainers:
    """Without `adopt`, no policy is built: that is for importing a script's model classes."""
    return replace_entry_points(Trainers(adopt, is_original, course))


def replace_entry_points(trainers: Trainers) -> Trainers:
    ray = sys.modules["ray"]
    vars(ray).update(init=lambda *_, **__: None, shutdown=lambda *_, **__: None)
    for module in (importlib.import_module("ray.tune"), _tune("tune")):
        vars(module).update(run=trainers.tune, run_experiments=trainers.experiments)
        vars(module).update(report=lambda *_, **__: None, Tuner=trainers.tuner)
    if is_ray_2():
        wrap(_tune("registry"), "get_trainable_cls", _one_algorithm)
    base = _trainer_base()
    # What `__new__` gives is no instance of the class, so Python does not call its `__init__`.
    base.__new__ = staticmethod(lambda cls, *args, **named: trainers.new(cls, *args[:2], **named))
    return trainers


def _one_algorithm(look_up: Any, name: str) -> Any:
    """Tune's own look-up imports every algorithm, and some need packages that RLlib lacks."""
    load = algorithms("registry", "ALGORITHMS").get(name)
    return look_up(name) if load is None else load()[0]


def _trainer_base() -> Any:
    return algorithms(*(("algorithm", "Algorithm") if is_ray_2() else ("trainer", "Trainer")))


def _tune(module: str) -> Any:
    return importlib.import_module("ray.tune." + module)


def _first_trial(value: Any, whole: Any = None) -> Any:
    if isinstance(value, dict) and "grid_search" in value:
        return value["grid_search"][0]
    if isinstance(value, dict):
        return {key: _first_trial(item, whole or value) for key, item in value.items()}
    if not type(value).__module__.startswith("ray.tune"):
        return value
    if hasattr(value, "func"):
        others = {key: x for key, x in whole.items() if isinstance(x, (int, float, str))}
        spec = types.SimpleNamespace(config=types.SimpleNamespace(**others))
        return value.func(*[spec][: len(inspect.signature(value.func).parameters)])
    if hasattr(value, "sample"):
        return (getattr(value, "categories", None) or [value.lower])[0]
    return value


class _Unfinished:
    """A search that was not run, or its one trial. The script ends where it needs real results."""

    def __init__(self, owner: Trainers) -> None:
        self._owner = owner
        self.trials, self.best_trial = [self], self
        self.last_result = self.best_result = self.metrics = _Metrics()

    def __getitem__(self, index: int) -> Any:
        return self.trials[index]

    def get_best_trial(self, *_: Any, **__: Any) -> Any:
        return self

    get_best_result = get_best_trial

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else self._owner.end(name)


class _Metrics(Dict[str, Any]):
    def __missing__(self, key: str) -> Any:
        return _Metrics() if key in _GROUPS_OF_METRICS else 0.0


class _Saved(str):
    """The path that `save` once gave, and that is now part of what it gives."""

    @property
    def checkpoint(self) -> Any:
        return types.SimpleNamespace(path=str(self))


class StandIn:
    def __init__(self, owner: Trainers, trainer_class: Any, config: Any, env: Any) -> None:
        self._owner, self._class = owner, trainer_class
        self.iteration = 0
        self.policies: Dict[str, Any] = collections.OrderedDict()
        self._observed: Dict[str, Any] = {}
        self.transitions: Dict[str, Any] = {}
        if owner.adopt is None:
            return
        self.config, default_class = resolved(trainer_class, config, env, owner.is_original)
        settings = self.config.to_dict() if is_ray_2() else self.config
        made = functools.lru_cache(None)(lambda: environment(settings, owner.is_original))
        specs = _policy_specs(settings, made)
        for name, (chosen, observed, actions, own) in specs.items():
            merged = from_rllib("utils", "merge_dicts")(settings, dict(own or {}))
            merged.update(num_workers=0, num_env_runners=0, worker_index=0, num_gpus=0)
            self._observed[name] = observed
            # Up to Ray 1.5 a worker's policies had one graph, and so could share variables.
            beside = list(self.policies.values()) if owner.is_original else []
            build = _builder(name, chosen or default_class, (observed, actions), merged, beside)
            self.policies[name] = owner.adopt(build)
        given = config if isinstance(config, dict) else {}
        key, course = "trainer {}".format(len(owner.made)), owner.course
        walk = next(iter(specs.values()))[2], given.get("horizon")
        if course.leads:
            # As far as the original can. What stops that is no fault of the script's.
            with contextlib.suppress(Exception):
                course.spaces[key], self.transitions = transitions.rehearse(made(), *walk)
        elif key in course.spaces:
            self.transitions = transitions.follow(made(), course.spaces[key], *walk)
        chosen = given.get("callbacks") or getattr(self.config, "callbacks_class", None)
        self._callbacks = Callbacks(chosen, course, key)
        self._callbacks.while_sampling()
        self._report(_Metrics(training_iteration=0))

    def _report(self, result: _Metrics) -> _Metrics:
        if self._owner.adopt is not None:
            named = {"algorithm": self, "metrics_logger": None, "result": result}
            self._callbacks.call("on_train_result", named)
        return result

    def __getattr__(self, name: str) -> Any:
        """What the real class lacks is an error. What it has and this lacks ends the run."""
        if name.startswith("_") or not (hasattr(self._class, name) or name in _OLD_ATTRIBUTES):
            raise AttributeError("{!r} object has no attribute {!r}".format(self._class, name))
        if name in ("compute_action", "compute_single_action"):
            return self._act
        raise self._owner.end(name)

    def get_policy(self, policy_id: str = DEFAULT_POLICY) -> Any:
        if not self.policies:
            raise self._owner.end("a trainer outside a script")
        return self.policies.get(policy_id)

    def get_weights(self, policies: Any = None) -> Dict[str, Any]:
        return {name: self.policies[name].get_weights() for name in policies or self.policies}

    def set_weights(self, weights: Dict[str, Any]) -> None:
        for name, values in weights.items():
            self.policies[name].set_weights(values)

    def train(self) -> Dict[str, Any]:
        self.iteration += 1
        if self.iteration > MAX_ITERATIONS:
            raise self._owner.end("training")
        return self._report(_Metrics(training_iteration=self.iteration))

    def save(self, checkpoint_dir: Any = None) -> str:
        return _Saved(os.path.join(str(checkpoint_dir or "."), "checkpoint"))

    def restore(self, checkpoint_path: Any) -> None:
        """The weights stay those that both sides were started from."""

    def stop(self) -> None:
        pass

    def _act(self, observation: Any, *_: Any, policy_id: str = DEFAULT_POLICY, **__: Any) -> Any:
        flat = rllib_spaces.preprocessor(self._observed[policy_id]).transform(observation)
        policy = self.policies[policy_id]
        return policy.compute_single_action(flat, policy.get_initial_state(), explore=False)[0]

    def outputs(self, name: str) -> Any:
        policy, rows = self.policies[name], rllib_policies.ROWS
        observations = rllib_spaces.observations(self._observed[name], rows, name)
        states = [np.stack([state] * rows) for state in policy.get_initial_state()]
        if is_ray_2():
            named = {"state_in_{}".format(index): state for index, state in enumerate(states)}
            action = np.zeros_like(tf.nest.flatten(policy.action_space.sample())[0])
            named.update(prev_actions=np.stack([action] * rows), prev_rewards=np.zeros(rows, "f"))
            batch = from_rllib("policy.sample_batch", "SampleBatch")(obs=observations, **named)
            extras = policy.compute_actions_from_input_dict(batch, explore=False)[2]
        else:
            extras = policy.compute_actions(observations, states, explore=False)[2]
        found = [extras[key] for key in ("action_dist_inputs", "vf_preds") if key in extras]
        return np.concatenate([np.ravel(values) for values in found or [[]]])


_OLD_ATTRIBUTES = ("workers", "optimizer", "logdir", "env_creator", "env_runner_group")


def resolved(trainer_class: Any, config: Any, env: Any, is_original: bool) -> Any:
    """The whole config, and the class of its policies."""
    if is_ray_2():
        if is_original:
            config = old_ray.current_config(trainer_class, config)
        elif not hasattr(config, "validate"):
            config = trainer_class.get_default_config().update_from_dict(dict(config or {}))
        config = config.copy(copy_frozen=False)
        if env is not None:
            config.environment(env)
        # The original was written for the checks of another Ray.
        with contextlib.suppress(*[Exception] * is_original):
            config.resources(num_gpus=0).validate()
        return config, trainer_class.get_default_policy_class(config)
    config = trainer_class.merge_trainer_configs(trainer_class._default_config, dict(config or {}))
    config["env"] = env or config["env"]
    return config, getattr(trainer_class, "_policy_class", None) or trainer_class._policy


def _policy_specs(config: Config, made: Callable[[], Any]) -> Dict[str, Any]:
    """Each policy's class, spaces and own settings."""
    given = config.get("multiagent", {}).get("policies") or config.get("policies")
    specs: Dict[str, Any] = collections.OrderedDict()
    for name in sorted(given or [DEFAULT_POLICY]):
        spec = given.get(name) if isinstance(given, dict) else None
        if not isinstance(spec, (tuple, list)):
            fields = ("policy_class", "observation_space", "action_space", "config")
            spec = [getattr(spec, field, None) for field in fields]
        spaces = [spec[1], spec[2]]
        for place, field in enumerate(("observation_space", "action_space")):
            if spaces[place] is None:
                spaces[place] = config.get(field)
            if spaces[place] is None:
                spaces[place] = _space_of_policy(made(), field, name)
        specs[name] = (spec[0], spaces[0], spaces[1], spec[3])
    return specs


def _space_of_policy(env: Any, field: str, name: str) -> Any:
    """An environment of several agents may have a dict with a space for each."""
    space = getattr(env, field)
    parts = getattr(space, "spaces", None)
    agents = {*getattr(env, "possible_agents", ()), *getattr(env, "_agent_ids", ())}
    if not (agents and isinstance(parts, dict) and agents == set(parts)):
        return space
    return parts.get(name, next(iter(parts.values())))


def environment(config: Config, is_original: bool) -> Any:
    env, registry = config["env"], _tune("registry")
    given = from_rllib("env.env_context", "EnvContext")(config["env_config"], worker_index=0)
    if not isinstance(env, str):
        return env(given)
    if registry._global_registry.contains(registry.ENV_CREATOR, env):
        return registry._global_registry.get(registry.ENV_CREATOR, env)(given)
    if "." in env and ":" not in env:
        return from_rllib("utils.from_config", "from_config")(env, given)
    if ray_version() < (2, 3) or (is_original and importlib.util.find_spec("gym")):
        return importlib.import_module("gym").make(env)
    return importlib.import_module("gymnasium").make(env, **given)


def _builder(name: str, chosen: Any, spaces: Any, config: Config, beside: List[Any]) -> Any:
    def build() -> Any:
        given = (rllib_spaces.flattened(spaces[0]), spaces[1], copy.copy(config))
        if config.get("framework") == "torch":
            raise ValueError("the config leaves `framework` at RLlib's default, PyTorch")
        if config.get("framework") not in ("tf2", "tfe") and not config.get("eager"):
            sessions = (getattr(each, "_sess", None) for each in beside)
            with rllib_policies.own_graph(name, next(filter(None, sessions), None)):
                return chosen(*given)
        if not tf.executing_eagerly():
            tf1.enable_eager_execution()
        eager = chosen.as_eager() if hasattr(chosen, "as_eager") else chosen
        with tf1.variable_scope(name):
            traces = config.get("eager_tracing") and hasattr(eager, "with_tracing")
            return (eager.with_tracing() if traces else eager)(*given)

    return build


def adopter(ledger: Any) -> Callable[[Callable[[], Any]], Any]:
    """Of the variables that a policy makes, only its model's are compared."""

    def adopt(build: Callable[[], Any]) -> Any:
        before = len(ledger.records)
        with ledger.holding_starts():
            policy = build()
        model = getattr(policy, "model", None)
        ledger.compare_only(listed(model.variables() if model else ()), since=before, role="model")
        return policy

    return adopt
