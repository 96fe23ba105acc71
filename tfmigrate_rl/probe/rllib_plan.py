"""Plans the steps for an RLlib model class, trying the usual spaces until one fits."""

import inspect
import itertools
import re
from typing import Any, Dict, Iterator, List, Tuple

from . import guesses, rllib
from .search import Trial
from .steps import Step
from .trials import Bench

STANDARD_PARAMETERS = 5
OBSERVATIONS = (guesses.VECTORS, guesses.IMAGES, "Box(0, 1, (84, 84, 4), np.float32)")
OBSERVED_KEY = re.compile(r"""\[["']obs["']\]\[["'](\w+)["']\]|original_space\[["'](\w+)["']\]""")
OPTION = re.compile(r"""custom_(?:model_config|options)["']\]\[["'](\w+)["']\]""")


def plan(bench: Bench, base: Step, model_class: Any, described: Any) -> Tuple[Trial, Any]:
    """Two instances, each called twice. Gives the last trial and the set-up that it used."""
    failures: List[Tuple[Trial, Any]] = []
    for setup in _setups(model_class, described):
        bench.abandon_model()
        trial = _instance(bench, base, setup, "")
        if not trial.error:
            build = bench.steps[-2]
            outputs = dict(bench.last.outputs if bench.last else ())
            width = getattr(outputs.get("['logits']"), "shape", (0,))[-1]
            build["train"] = "['value']" in outputs and width == rllib.output_count(setup)
            first_forward = bench.steps[-1]
            _instance(bench, base, setup, ", second instance")
            again = dict(first_forward, label=first_forward["label"] + " again")
            bench.attempt(again)
            return trial, setup
        failures.append((trial, setup))
        if trial.error["missing"] or "already exists" in trial.message:
            break
    return max(failures, key=lambda failure: failure[0].progress)


def _instance(bench: Bench, base: Step, setup: Any, suffix: str) -> Trial:
    common: Step = dict(base, rllib=setup, arguments=[])
    label = base["label"].rstrip("()")
    built = bench.attempt(dict(common, kind="rllib_build", label=label + "()" + suffix))
    if built.error:
        return built
    on = {"step": bench.steps[-1]["id"], "leaf": None}
    forward = dict(common, kind="rllib_forward", on=on, gradients=True)
    trial = bench.attempt(dict(forward, label=label + ".forward()" + suffix))
    trial.progress += built.progress
    return trial


def _setups(model_class: Any, described: Dict[str, Any]) -> Iterator[Dict[str, Any]]:
    source = ""
    for owner in model_class.__mro__[:-1]:
        if not owner.__module__.startswith("ray.rllib.models"):
            source += inspect.getsource(owner)
    parameters = list(inspect.signature(model_class).parameters.values())[STANDARD_PARAMETERS:]
    required = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    options = {
        name: guesses.for_name(name, "tensor", False)[0].get("value", guesses.WIDTH)
        for name in [*required, *OPTION.findall(source)]
    }
    config = dict(described.get("model_config", {}))
    options.update(config.get("custom_model_config", {}))
    options.update(
        {n: s["value"] for n, s in described.get("arguments", {}).items() if "value" in s}
    )
    config["custom_model_config"] = options
    observations = [*_structured(source), *OBSERVATIONS]
    pairs = itertools.product(
        [described["action_space"]] if "action_space" in described else _actions(),
        [described["observation_space"]] if "observation_space" in described else observations,
    )
    for actions, observed in pairs:
        setup = {"observation_space": observed, "action_space": actions, "model_config": config}
        yield dict(setup, num_outputs=described.get("num_outputs"))


def _actions() -> List[str]:
    return [guesses.CHOICES, guesses.FORCES, "Discrete(2)"]


def _structured(source: str) -> List[str]:
    keys = sorted({first or second for first, second in OBSERVED_KEY.findall(source)})
    if keys:
        spaces = [guesses.FORCES if "mask" in key else guesses.VECTORS for key in keys]
        parts = ["{!r}: {}".format(key, space) for key, space in zip(keys, spaces)]
        return ["Dict({{{}}})".format(", ".join(parts))]
    places = [int(n) for n in re.findall(r"""\[["']obs["']\]\[(\d)\]""", source)]
    return ["Tuple([{}] * {})".format(guesses.VECTORS, max(places) + 1)] if places else []
