"""Plans and takes the one step that is made with an environment's class: build it, and walk it."""

import importlib
import inspect
import sys
from typing import Any, Dict, Iterator, List

from ..driving.callables import Step
from ..planning import guesses
from . import transitions
from .spaces import from_rllib, space

MAX_INSTANCES = 2
# What a wrapper is tried on, after the environments of its own file.
WRAPPED = ("CartPole-v1", "MountainCarContinuous-v0", "PongNoFrameskip-v4")


def plan(bench: Any, base: Step, cls: Any, job: Dict[str, Any]) -> Any:
    """Gives the trial that got furthest."""
    trials, kept = [], 0
    for way in _ways(cls, job):
        step = dict(base, kind="transitions", **way)
        step["label"] = "{} with fixed seeds and actions".format(base["label"])
        trials.append(bench.attempt(step))
        if not trials[-1].error:
            walked = bench.driver.results[bench.steps.pop()["id"]]
            trials[-1] = bench.attempt(dict(step, plan=walked))
            kept += not trials[-1].error
        if kept == MAX_INSTANCES or (kept and job["description"].get("arguments")):
            break
    return max(trials, key=lambda trial: (not trial.error, trial.progress))


def _ways(cls: Any, job: Dict[str, Any]) -> Iterator[Step]:
    """What the user describes, what callers pass, and then what RLlib would."""
    accepted = _parameters(cls)
    required = [name for name, each in accepted.items() if each.default is each.empty]
    guessed = {name: guesses.for_name(name, "single", False)[0] for name in required}
    sites = job["sites"].get("members", {}).get("", {}).get("sites", [])
    for given in filter(None, (job["description"].get("arguments"), *sites[:MAX_INSTANCES])):
        yield {"arguments": list(map(list, dict(guessed, **given).items()))}
    first = next(iter(accepted), "")
    rest = [[name, spec] for name, spec in guessed.items() if name != first]
    configs: List[Any] = [*job["env_configs"], {}]
    if first == "env":
        names = vars(sys.modules[cls.__module__]).items()
        own = [x for x, each in names if _is_bare(each) and each.__module__ == cls.__module__]
        for inner in (*own, *WRAPPED):
            yield {"arguments": rest, "inner": inner, "config": configs[0]}
    elif first in required or "conf" in first:
        yield from ({"arguments": rest, "config": config} for config in configs)
    if first not in required or "conf" not in first:
        yield {"arguments": list(map(list, guessed.items()))}


def _parameters(cls: Any) -> Dict[str, Any]:
    listed = list(inspect.signature(cls.__init__).parameters.values())[1:]
    return {x.name: x for x in listed if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)}


def _is_bare(value: Any) -> bool:
    return transitions.is_environment_class(value) and "env" not in _parameters(value)


def take(cls: Any, step: Step, named: Dict[str, Any], is_original: bool) -> Dict[str, Any]:
    """Without a plan the step is a rehearsal, and gives the plan."""
    given = [_context(step["config"])] if "config" in step else []
    if step.get("inner") in WRAPPED:
        is_old = is_original or issubclass(cls, getattr(sys.modules.get("gym"), "Wrapper", ()))
        given = [importlib.import_module("gym" if is_old else "gymnasium").make(step["inner"])]
    elif "inner" in step:
        inner = getattr(sys.modules[cls.__module__], step["inner"])
        given = [inner(*given[: len(_parameters(inner))])]
    env, actions = cls(*given, **named), space(guesses.CHOICES)
    if "plan" in step:
        return transitions.follow(env, step["plan"], actions)
    return transitions.rehearse(env, actions)[0]


def _context(config: Dict[str, Any]) -> Any:
    if "ray.rllib" not in sys.modules:
        return dict(config)
    return from_rllib("env.env_context", "EnvContext")(dict(config), worker_index=0)
