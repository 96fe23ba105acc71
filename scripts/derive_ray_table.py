"""Write the table of RLlib's settings from two installed Rays.

python -m scripts.derive_ray_table RAY_1_PYTHON
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from tfmigrate_rl.rules.rllib.configs.ray_table import COMMON, TABLE

LISTER = Path(__file__).with_name("list_ray_settings.py")


def listing(python):
    """What all the algorithms have alike is given once."""
    printed = subprocess.run([python, LISTER], check=True, stdout=subprocess.PIPE).stdout
    found = json.loads(printed.splitlines()[-1])
    first, *others = found["defaults"].values()
    common = {key: x for key, x in first.items() if all(o.get(key, ...) == x for o in others)}
    found["defaults"] = {COMMON: common} | {
        name: {key: value for key, value in own.items() if key not in common}
        for name, own in found["defaults"].items()
    }
    return found


def _text(value, depth=0):
    """One setting a line."""
    if not isinstance(value, dict) or not value or depth == 4:
        return json.dumps(value)
    lines = (f"{' ' * (depth + 1)}{json.dumps(k)}: {_text(v, depth + 1)}" for k, v in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{' ' * depth}}}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("old_python", help="an interpreter with Ray 1.0 and RLlib")
    table = {"old": listing(parser.parse_args().old_python), "new": listing(sys.executable)}
    TABLE.write_text(_text(table) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
