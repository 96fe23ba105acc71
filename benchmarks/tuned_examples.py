"""Rewrite Ray 1.0's `tuned_examples`, and validate each config on the installed Ray.

python -m benchmarks.tuned_examples RAY_CHECKOUT/rllib/tuned_examples

The folder is copied first. Only config objects are built: no cluster and no algorithm. A config
counts if it is TensorFlow's and its algorithm is still in RLlib. The exit code is 1 if one fails
to validate with no finding in its lines.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules.rllib.configs import ray_table

# Each value of a grid is tried, but for PyTorch, which need not be installed.
VALIDATE = """
import importlib, json, sys
from ray.tune.search.variant_generator import generate_variants

def problem(spec):
    name = spec["run"]
    package = importlib.import_module("ray.rllib.algorithms." + name.lower())
    try:
        for _, variant in generate_variants(spec):
            config = getattr(package, name + "Config")().environment(variant["env"])
            config.update_from_dict(variant.get("config", {}))
            if not config.framework_str.startswith("tf"):
                assert "torch" in json.dumps(spec), "it has become a PyTorch config"
            else:
                config.validate()
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:150]

print(json.dumps([problem(spec) for spec in json.load(sys.stdin)]))
"""


def experiments(path, text):
    """Each that counts, with its name and its lines."""
    top, specs = yaml.compose(text), yaml.safe_load(text)
    for (name, node), spec in zip(top.value, specs.values(), strict=True):
        config = spec.get("config", {})
        is_torch = config.get("framework") == "torch" or config.get("use_pytorch")
        if spec["run"] in ray_table.new().defaults and not is_torch:
            lines = range(name.start_mark.line + 1, node.end_mark.line + 1)
            yield f"{path.name}:{name.value}", lines, spec


def problems(specs):
    environment = os.environ | {"TF_USE_LEGACY_KERAS": "1"}
    command = [sys.executable, "-c", VALIDATE]
    given = json.dumps(specs).encode()
    done = subprocess.run(command, input=given, env=environment, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        only_yaml = shutil.ignore_patterns("*.py")
        shutil.copytree(parser.parse_args().folder, folder, ignore=only_yaml, dirs_exist_ok=True)
        plan = planner.plan([folder], Target())
        rewritten = plan.files(plan.changes)
        rows = []
        for path in sorted(folder.rglob("*.yaml")):
            old = path.read_text()
            new = experiments(path, rewritten.get(path, old.encode()).decode())
            left = [each for each in plan.findings if each.path == path and each.refusal]
            for (name, lines, before), (_, _, after) in zip(
                experiments(path, old), new, strict=True
            ):
                rows.append((name, before, after, [x.message for x in left if x.line in lines]))
    found = problems([spec for _, *specs, _ in rows for spec in specs])
    counts = Counter()
    for (name, _, _, findings), before, after in zip(rows, found[::2], found[1::2], strict=True):
        state = "explained" if after and findings else "unexplained" if after else "valid"
        counts.update([state, *["valid before"] * (before is None)])
        counts["valid with no finding"] += not (after or findings)
        for line in filter(None, [after, *findings]):
            print(f"{name} ({state}): {line}")
    print(f"{len(rows)} configs")
    for state in ("valid before", "valid", "valid with no finding", "explained", "unexplained"):
        print(f"{counts[state]:4} {state}")
    return int(bool(counts["unexplained"]))


if __name__ == "__main__":
    sys.exit(main())
