"""Tell the YAML files that hold RLlib's experiments or configs from all the others."""

import re
from pathlib import Path

from tfmigrate_rl.sources.limits import MAX_CODE_BYTES

YAML_SUFFIXES = (".yaml", ".yml")
_SIGN = re.compile(
    rb"""\brun["']?\s*:\s*["']?(contrib/)?[A-Z][A-Z0-9_]+["']?\s*($|[#,}])"""
    rb"|\b(num_sgd_iter|sgd_minibatch_size|rollout_fragment_length|sample_batch_size|custom_model"
    rb"|timesteps_per_iteration|num_envs_per_worker|fcnet_hiddens|multiagent)\s*:"
    rb"""|\bframework\s*:\s*["']?tf""",
    re.MULTILINE,
)


def is_yaml(path: Path) -> bool:
    return path.name.endswith(YAML_SUFFIXES)


def may_be_experiment(path: Path) -> bool:
    try:
        is_small = path.is_file() and path.stat().st_size <= MAX_CODE_BYTES
        return is_small and bool(_SIGN.search(path.read_bytes()))
    except OSError:
        return False
