"""Derive the tables in tfmigrate_rl/analysis/tf_api/ from two installed TensorFlows.

python scripts/derive_api_tables.py TF1_PYTHON TF2_PYTHON [--output FOLDER]
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Api = dict[str, dict[str, Any]]
Row = tuple[str, ...]

HERE = Path(__file__).resolve().parent
TABLES = HERE.parent / "tfmigrate_rl" / "analysis" / "tf_api"
KERAS_BASES = ("keras.Model", "keras.Sequential", "keras.layers.Layer", "keras.optimizers.Adam")


def list_api(python: str) -> dict[str, Any]:
    environment = {key: value for key, value in os.environ.items() if key != "TF_USE_LEGACY_KERAS"}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "api.json")
        command = [python, str(HERE / "list_api.py"), str(output)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{python} could not list TensorFlow's API:\n{done.stderr[-2000:]}")
        api: dict[str, Any] = json.loads(output.read_text())
    return api


def namespaces(root: str, api: Api) -> Iterator[Row]:
    members = defaultdict(list)
    for name in sorted(api):
        owner, _, member = f"{root}.{name}".rpartition(".")
        members[owner].append(member)
    return ((owner, " ".join(names)) for owner, names in sorted(members.items()))


def gone_members(old: Api, new: Api) -> Iterator[Row]:
    for name in sorted(old.keys() & new.keys()):
        # Protocol buffers hide their fields from dir(), and every layer lost what Layer lost.
        if name.startswith(("train.", "keras.")) and name not in KERAS_BASES:
            continue
        gone = set(old[name].get("members", ())) - set(new[name].get("members", ()))
        if gone and new[name]["kind"] == "class":
            yield name, " ".join(sorted(gone))


def names_by_home(api: Api) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name, entry in api.items():
        if entry["kind"] != "module" and not name.startswith("keras."):
            found[entry["home"]].append(name)
    return found


def nearest(old: str, candidates: list[str]) -> str | None:
    """The same name if there is one, else a stable one that ends alike, else the shortest."""
    last = old.rpartition(".")[2]

    def distance(name: str) -> tuple[bool, bool, bool, int, str]:
        return name != old, "experimental" in name, not name.endswith(f".{last}"), len(name), name

    return min(candidates, key=distance, default=None)


def signature(entry: dict[str, Any]) -> str:
    return "**unknown" if entry["parameters"] is None else " ".join(entry["parameters"])


def parameters(api: Api) -> list[Row]:
    """A row for each signature, with all the functions and classes that have it."""
    names = defaultdict(list)
    for name, entry in sorted(api.items()):
        if "parameters" in entry:
            names[signature(entry)].append(name)
    return [(" ".join(each), text) for text, each in names.items()]


def lost_parameters(before: str, after: str) -> bool:
    """Whether `after` does more than add parameters at the end."""
    kept = [word for word in before.split() if not word.startswith("*")]
    return after.split()[: len(kept)] != kept


def moved_parameters(name: str, before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Whether a function that TF2 kept now has another parameter in some place."""
    if before["kind"] != "function" or name.startswith("keras."):
        return False
    old, new = (re.sub(r"=\S*", "", signature(each)) for each in (before, after))
    return lost_parameters(old, new)


def counterparts(old: Api, compat: Api, new: Api) -> tuple[list[Row], list[Row]]:
    """Names that TF2 has under another name, and those that it has as another function."""
    renames: list[Row] = []
    replaced: list[Row] = []
    in_new, in_old = names_by_home(new), names_by_home(old)
    for name, entry in sorted(old.items()):
        if entry["kind"] == "module":
            continue
        twins = in_new.get(compat.get(name, {}).get("home", ""), [])
        if entry["kind"] == "value":
            # Constants that are equal by chance are not the same constant.
            last = name.rpartition(".")[2]
            twins = [twin for twin in twins if twin.rpartition(".")[2] == last]
        twin = nearest(name, twins) if name in twins or name not in new else None
        if twin and moved_parameters(name, entry, new[twin]):
            replaced.append((name, twin))
        elif twin and twin != name:
            renames.append((name, twin))
        if twin:
            continue
        aliases = [name, *in_old.get(entry["home"], ())]
        target = nearest(name, [alias for alias in aliases if alias in new])
        if target and entry["kind"] != "value" and new[target]["kind"] != "value":
            before, after = (signature(each) for each in (entry, new[target]))
            if not name.startswith("keras.") or lost_parameters(before, after):
                replaced.append((name, target))
    return renames, replaced


def private_homes(old: Api, compat: Api, new: Api) -> Iterator[Row]:
    """Where the TF1-only functions and classes are defined, as code imports them from there too."""
    kept = names_by_home(new)
    for home, names in sorted(names_by_home({**old, **compat}).items()):
        gone = home.startswith("tensorflow.python.") and home not in kept
        if gone and not any(name in new for name in names) and not home[-1].isdigit():
            yield home, min(names, key=lambda name: (len(name), name))


def gone_private_modules(old: list[str], new: list[str]) -> Iterator[Row]:
    gone = set(old) - set(new)
    parents = {module.rpartition(".")[0] for module in new}
    for module in sorted(gone - parents):
        if module.rpartition(".")[0] not in gone - parents:
            yield (f"tensorflow.{module}",)


def derive(tf1: dict[str, Any], tf2: dict[str, Any]) -> dict[str, str]:
    old, compat, new = tf1["tf"], tf2["v1"], tf2["tf"]
    renames, replaced = counterparts(old, compat, new)
    added = {name for name in new if name not in old and not name.startswith("compat.")}
    eager = [("EagerTensor", " ".join(tf2["not_eager"]))]
    tables = {
        "namespaces": (
            "namespace, its members",
            [*namespaces("tensorflow", new), *namespaces("keras", tf2["keras"])],
        ),
        "renames": ("TF1 name, the same object's TF2 name", renames),
        "counterparts": ("TF1 name, the other function that TF2 has in its place", replaced),
        "tf1_parameters": ("names, their parameters", parameters({**old, **tf1["contrib"]})),
        "tf2_parameters": ("names, their parameters", parameters(new)),
        "gone_members": ("class, members that it lost", [*gone_members(old, new), *eager]),
        "private_homes": ("definition, TF1-only name", list(private_homes(old, compat, new))),
        "gone_modules": ("module", list(gone_private_modules(tf1["private"], tf2["private"]))),
        "added": (
            "namespace, members that TF1 never had",
            list(
                namespaces(
                    "tensorflow", {n: {} for n in added if n.rpartition(".")[0] not in added}
                )
            ),
        ),
    }
    versions = " and ".join(api["version"].rpartition(".")[0] for api in (tf1, tf2))
    return {
        f"{stem}.tsv": f"# Derived by scripts/derive_api_tables.py from TensorFlow {versions}.\n"
        + f"# Columns: {columns}\n"
        + "".join("\t".join(row) + "\n" for row in rows)
        for stem, (columns, rows) in tables.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tf1_python", help="an interpreter with TensorFlow 1.15")
    parser.add_argument("tf2_python", help="one with the TensorFlow 2 and Keras 3 to target")
    parser.add_argument("--output", type=Path, default=TABLES)
    arguments = parser.parse_args()
    tables = derive(list_api(arguments.tf1_python), list_api(arguments.tf2_python))
    for name, text in tables.items():
        (arguments.output / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
