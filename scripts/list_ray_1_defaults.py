"""Print each trainer's `DEFAULT_CONFIG`, for the verifier's default baseline. Needs Ray 1.0.

RAY_1_PYTHON scripts/list_ray_1_defaults.py > tfmigrate_rl/probe/rllib/ray_1_defaults.json
"""

import importlib
import json

MODULES = ("trainer", "ppo.ppo", "ppo.appo", "dqn.dqn", "sac.sac", "impala.impala", "marwil.marwil")


def main() -> None:
    trainer, *others = (importlib.import_module("ray.rllib.agents." + name) for name in MODULES)
    common = trainer.COMMON_CONFIG
    tables = {"common": common}
    for module in others:
        own = {k: v for k, v in module.DEFAULT_CONFIG.items() if k not in common or common[k] != v}
        tables[module.__name__.rpartition(".")[2]] = own
    # Classes have no JSON form, and None stands for them.
    rows = (f'"{name}": {json.dumps(x, default=lambda _: None)}' for name, x in tables.items())
    print("{\n" + ",\n".join(rows) + "\n}")


if __name__ == "__main__":
    main()
