"""Derive what Keras 3 and NumPy 2 moved or removed, from the old and the new installation.

python scripts/derive_keras_tables.py TF1_PYTHON TF2_PYTHON [--output FOLDER]

The first needs Keras 2.3.1 beside TensorFlow 1.15.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Api = dict[str, Any]
Row = tuple[str, ...]

HERE = Path(__file__).resolve().parent
PACKAGES = ("keras", "tf.keras")
# Star imports passed these on, and programs relied on it.
LEAKED = {"K": "backend", "np": "numpy"}


def list_api(python: str) -> Api:
    environment = {key: value for key, value in os.environ.items() if key != "TF_USE_LEGACY_KERAS"}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "api.json")
        command = [python, str(HERE / "list_keras_and_numpy.py"), str(output)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{python} could not list its API:\n{done.stderr[-2000:]}")
        api: Api = json.loads(output.read_text())
    return api


def homes(old: Api, new: Api) -> Iterator[Row]:
    """Each old file, a namespace of today, and the names that went from the one to the other."""
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    for package in PACKAGES:
        survivors, known = defaultdict(list), set()
        for name, entry in old[package]["api"].items():
            known.add(entry["id"])
            if name in new["tf.keras"]["api"] and not name.startswith("Model."):
                survivors[entry["id"]].append(name)
        for file, names in old[package]["files"].items():
            for name, (identity, module) in names.items():
                if name in LEAKED and module:
                    found[file, LEAKED[name]].add(f"{name}=")
                elif identity in survivors:
                    space, _, now = _nearest(file, name, survivors[identity]).rpartition(".")
                    found[file, space].add(name if now == name else f"{name}={now}")
                elif identity in known and f"{file}.{name}" in old[package]["api"]:
                    found[file, "-"].add(name)
    return ((file or ".", space, " ".join(sorted(x))) for (file, space), x in sorted(found.items()))


def _nearest(file: str, name: str, candidates: list[str]) -> str:
    def distance(each: str) -> tuple[bool, bool, bool, str]:
        space, _, last = each.rpartition(".")
        return last != name, not file.startswith(space), space != "models", each

    return min(candidates, key=distance)


def signatures(old: Api, new: Api) -> Iterator[Row]:
    """Name, then its parameters in Keras 2.3, tf.keras 1.15 and Keras 3, and Keras 1's keywords."""
    for name, entry in sorted(new["tf.keras"]["api"].items()):
        before = [old[package]["api"].get(name, {}) for package in PACKAGES]
        if any(before) and not name.startswith("backend."):
            lists = [each.get("parameters", ()) for each in (*before, entry)]
            yield name, *(" ".join(x) or "-" for x in (*lists, before[0].get("keras1", ())))


def gone_members(old: Api, new: Api) -> Iterator[Row]:
    for kind, present in sorted(new["keras"]["members"].items()):
        had = {name for package in PACKAGES for name in old[package]["members"][kind]}
        yield kind, " ".join(sorted(x for x in had - set(present) if not x.startswith("__")))


def gone_numpy(old: Api, new: Api) -> Iterator[Row]:
    """A module or `ndarray` with the names that it lost, or a function with its lost keywords."""
    for owner, names in sorted(old["names"].items()):
        present = {*new["names"][owner], *new["present"].get(owner, ())}
        if gone := set(names) - present - {"absolute_import", "division", "print_function"}:
            yield owner, " ".join(sorted(gone))
    for name, before in sorted(old["parameters"].items()):
        now = new["parameters"].get(name)
        if now and "**" not in now and (gone := set(before) - set(now) - {"*", "**"}):
            yield f"numpy.{name}()", " ".join(sorted(gone))


def write(path: Path, versions: str, rows: Iterable[Row]) -> None:
    header = f"# Written by scripts/derive_keras_tables.py from {versions}.\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(header + "".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tf1_python")
    parser.add_argument("tf2_python")
    parser.add_argument("--output", type=Path, default=HERE.parent / "tfmigrate_rl" / "rules")
    args = parser.parse_args()
    old, new = list_api(args.tf1_python), list_api(args.tf2_python)
    for table in (homes, signatures, gone_members):
        path = args.output / "keras" / f"{table.__name__}.tsv"
        write(path, f"Keras {old['version']}, TF 1.15 and Keras {new['version']}", table(old, new))
    old, new = old["numpy"], new["numpy"]
    versions = f"NumPy {old['version']} and {new['version']}"
    write(args.output / "gone_numpy.tsv", versions, gone_numpy(old, new))


if __name__ == "__main__":
    main()
