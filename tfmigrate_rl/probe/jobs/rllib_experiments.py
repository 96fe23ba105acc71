"""The job that has the target's Ray validate the configs of a YAML file. It builds no trainer."""

import inspect
import itertools
import json
import os
from typing import Any, Dict, Iterator, Tuple

from ..context import describe_error
from ..rllib import trainer
from ..rllib.policies import algorithms

CONFIGS = ("PPO", "APPO", "IMPALA", "DQN", "SAC", "MARWIL", "BC")
MOST_VARIANTS = 24


def run(job: Dict[str, Any], out_dir: str) -> None:
    import yaml

    trainer.install()
    results: Dict[str, Any] = {}
    for document in yaml.safe_load_all(job["text"]):
        for name, spec in _experiments(document):
            try:
                results[name] = {"valid": _validated(spec)}
            except Exception as error:
                results[name] = {"error": describe_error(error)}
    with open(os.path.join(out_dir, "experiments.json"), "w") as file:
        json.dump(results, file)


def _experiments(document: Any) -> Iterator[Tuple[str, Dict[str, Any]]]:
    """Those that are set to the API stack that runs TensorFlow."""
    named = [("config", document), *document.items()] if isinstance(document, dict) else []
    for name, spec in named:
        if isinstance(spec, dict):
            spec = spec if "run" in spec else {"config": spec}
            if "enable_rl_module_and_learner" in (spec.get("config") or ()):
                yield str(name), spec


def _validated(spec: Dict[str, Any]) -> int:
    """How many of its variants there were. One that names no algorithm must suit some."""
    from ray.tune import Experiment
    from ray.tune.search.variant_generator import generate_variants

    inspect.signature(Experiment).bind_partial(**{k: x for k, x in spec.items() if k != "env"})
    variants = [each for _, each in itertools.islice(generate_variants(spec), MOST_VARIANTS)]
    for variant in variants:
        config = dict(variant["config"], **{k: variant[k] for k in ("env",) if k in variant})
        _builder(variant.get("run") or _likeliest(config)).update_from_dict(config).validate()
    return len(variants)


def _builder(name: str) -> Any:
    return algorithms(name.lower(), name + "Config")()


def _likeliest(config: Dict[str, Any]) -> str:
    return min(CONFIGS, key=lambda name: len(set(config) - set(_builder(name).to_dict())))
