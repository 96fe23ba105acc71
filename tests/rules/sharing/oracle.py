"""Migrate libraries, and compare what they do afterwards with what they did on real TF1."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.projects import migrate, write
from tests.rules.fallback.samples import STUCK, rewrite

OBSERVER = Path(__file__).with_name("observer.py")


@dataclass
class Trial:
    folder: Path
    outcome: str
    """`right`, `wrong`, `declined`, or `invalid` if TF1 takes too few of its calls."""
    detail: str = ""
    has_table: bool = False


def observe(python, folder, side, jobs, env=None):
    paths = folder / f"{side}-jobs.json", folder / f"{side}-results.json"
    # What TF1 did is kept with the folder, so that a benchmark can be repeated after a fix.
    if side == "old" and paths[1].exists() and paths[0].read_text() == json.dumps(jobs):
        return json.loads(paths[1].read_text())
    paths[0].write_text(json.dumps(jobs))
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [python, OBSERVER, *paths], env=os.environ | quiet | (env or {}), capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    return json.loads(paths[1].read_text())


def at_once(home, files):
    return migrate(home, files, in_place=True).refusals


def beside_a_session(home, files):
    """With the fallback, for a program that uses all the files and whose session must stay."""
    imports = "".join(f"import {name.removesuffix('.py')}\n" for name in files)
    result = rewrite(home, files | {"stuck.py": imports + STUCK})
    (home / "stuck.py").unlink()
    found = (each.refusal for each in result.plan.findings if each.code == "TFM101")
    return {each.name for each in found if each} - {"session-stays", "graph-program"}


def after_the_session(home, files):
    """The same, and then once more, when that program is gone."""
    return beside_a_session(home, files) or at_once(home, {})


def try_programs(folder, programs, tf1_python, *, may_drop=False, env=None, route=at_once):
    """`programs` maps names to objects with `files`, `calls` and perhaps an input `shape`."""
    jobs = {
        name: {
            "folder": str(write(folder / str(name) / "old", program.files)),
            "calls": program.calls,
            "shape": getattr(program, "shape", (3, 2)),
            "may_drop": may_drop,
            "files": program.files,
        }
        for name, program in programs.items()
    }
    before = dict(zip(jobs, observe(tf1_python, folder, "old", [*jobs.values()]), strict=True))
    trials, migrated, in_graph = {}, {}, route is beside_a_session
    env = {"OBSERVE_IN_GRAPH": "1"} if in_graph else env
    for name, old in before.items():
        home = folder / str(name) / "new"
        if len(old.get("outputs", ())) < (2 if may_drop else 1):
            trials[name] = Trial(home, "invalid", old.get("error", ""))
            continue
        shutil.rmtree(home, ignore_errors=True)
        if refusals := route(home, programs[name].files):
            trials[name] = Trial(home, "declined", ", ".join(sorted(refusals)))
        elif not in_graph and any("tf.Graph()" in path.read_text() for path in home.glob("*.py")):
            trials[name] = Trial(home, "declined", "a Graph that holds no TF1 was left as it is")
        else:
            migrated[name] = jobs[name] | {
                "folder": str(home),
                "calls": old["calls"],
                "may_drop": False,
            }
            has_table = any("class LayerTable" in path.read_text() for path in home.glob("*.py"))
            trials[name] = Trial(home, "right", has_table=has_table)
    after = observe(sys.executable, folder, "new", [*migrated.values()], env)
    for name, new in zip(migrated, after, strict=True):
        if difference := first_difference(before[name], new):
            trials[name].outcome = "wrong"
            trials[name].detail = "\n".join([difference, *before[name]["calls"]])
    return trials


def first_difference(old, new):
    if "error" in new:
        return new["error"]
    if "names" in new and new["names"] != old["names"]:
        return f"the graph had {old['names']}, and has {new['names']}"
    for index, (first, second) in enumerate(zip(old["outputs"], new["outputs"], strict=True)):
        if not _close(first, second):
            return f"output {index} was {first}, and is {second}"
    unmatched = list(new["variables"])
    for variable in old["variables"]:
        twin = next((each for each in unmatched if _behaves_alike(variable, each)), None)
        if twin is None:
            return f"nothing does what {variable['name']} did in {list(variable['gradients'])}"
        unmatched.remove(twin)
    if unmatched:
        return f"{unmatched[0]['name']} is new, or was frozen"
    for first, second in zip(old["listings"], new["listings"], strict=True):
        names = [[each["name"] for each in listing] for listing in (first, second)]
        if names[0] != names[1] or not all(map(_behaves_alike, first, second)):
            return f"the listing {names[0]} became {names[1]}"
    return None


def _behaves_alike(old, new):
    return (
        _close(old["start"], new["start"])
        and old["gradients"].keys() == new["gradients"].keys()
        and all(_close(slope, new["gradients"][key]) for key, slope in old["gradients"].items())
    )


def _close(old, new):
    scale = float(np.abs(old).max(initial=0))
    return np.shape(old) == np.shape(new) and np.allclose(old, new, 1e-3, 1e-3 * scale + 1e-5)
