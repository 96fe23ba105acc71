"""Print, as JSON, the settings, signatures and result names of the installed Ray.

It runs on Ray 1.0 under Python 3.7 and on a current Ray, and builds only config objects.
"""

import inspect
import json
import re
import sys

import ray
from ray import tune
from ray.rllib.evaluation.metrics import summarize_episodes

ALGORITHMS = ("PPO", "APPO", "IMPALA", "DQN", "SAC", "MARWIL", "BC")
SECTIONS = ("model", "multiagent")
DEPRECATED = -1
IS_OLD = ray.__version__.startswith("1.")


def _config(algorithm):
    if IS_OLD:
        from ray.rllib.agents.registry import get_agent_class

        return get_agent_class(algorithm)._default_config
    from ray.rllib.algorithms.registry import ALGORITHMS as registered

    return registered[algorithm]()[1].api_stack(False, False)


def _defaults(config):
    """By path. A key that is kept only to be warned of is left out."""
    found = {}
    for key, value in (config if IS_OLD else config.to_dict()).items():
        found[key] = {} if key in SECTIONS else value
        if key in SECTIONS:
            found.update({f"{key}/{name}": each for name, each in value.items()})
    if not IS_OLD:
        found["multiagent"] = {}
        found.update({f"multiagent/{name}": None for name in _parameters(config.multi_agent)})
    return {key: value for key, value in found.items() if value != DEPRECATED}


def _parameters(function):
    """With the keywords that it takes out of its `**kwargs`."""
    found = {
        name: None if each.default is each.empty else each.default
        for name, each in inspect.signature(function).parameters.items()
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL) and each.default != DEPRECATED
    }
    popped = re.findall(r'kwargs\.pop\(\s*"(\w+)"', inspect.getsource(function))
    return {**found, **dict.fromkeys(popped)}


def _methods(configs):
    """The keywords of each method that returns the config, for any of the algorithms."""
    found = {}
    for cls in (base for config in configs for base in type(config).__mro__):
        for name, method in vars(cls).items():
            if inspect.isfunction(method) and "NotProvided" in str(inspect.signature(method)):
                found.setdefault(name, set()).update(_parameters(method).keys() - {"self"})
    return {name: sorted(keywords) for name, keywords in found.items()}


def _episode_members():
    if IS_OLD:
        from ray.rllib.evaluation.episode import MultiAgentEpisode as Episode
    else:
        from ray.rllib.evaluation.episode_v2 import EpisodeV2 as Episode
    names = [*vars(Episode), *re.findall(r"self\.(\w+)", inspect.getsource(Episode.__init__))]
    return sorted({name for name in names if not name.startswith("_")})


def main():
    configs = {name: _config(name) for name in ALGORITHMS}
    calls = (tune.run, tune.run_experiments, tune.Experiment, ray.init)
    listing = {
        "version": ray.__version__,
        "defaults": {name: _defaults(config) for name, config in configs.items()},
        "calls": {each.__name__: _parameters(each) for each in calls},
        "methods": {} if IS_OLD else _methods(configs.values()),
        "results": sorted(summarize_episodes([], [])),
        "episode": _episode_members(),
    }
    json.dump(listing, sys.stdout, default=lambda value: f"<{type(value).__name__}>")


if __name__ == "__main__":
    main()
