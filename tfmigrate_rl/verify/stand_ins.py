"""Chooses the packages that both sides get a stand-in for."""

from __future__ import annotations

import functools
import json
import re
import subprocess
from pathlib import Path, PurePosixPath
from typing import Any

from tfmigrate_rl.verify.code import Code
from tfmigrate_rl.verify.interpreters import Interpreter

# A model is made of these, so a stand-in for one would leave nothing to verify.
NEVER = re.compile(
    r"(tensorflow|keras|tf)(_.*)?|numpy|ray|sonnet|tflearn|tensorlayer|tensorpack|tensorforce"
    r"|prettytensor|trfl|edward|zhusuan|gymnasium"
)
NEED_A_DISPLAY = frozenset({"tkinter", "turtle", "pyglet"})
# From this version on, `reset` and `step` give what TF1-era code does not expect.
NEW_GYM = (0, 26)


def for_job(
    old: Code, new: Code, interpreters: tuple[Interpreter, Interpreter], has_rllib: bool
) -> dict[str, Any]:
    """A package that only one interpreter has is stood in for on both sides."""
    own = own_modules(old) | own_modules(new)
    imported = {name for name in old.packages(old.files) - own if not NEVER.fullmatch(name)}
    absent = imported & NEED_A_DISPLAY
    for interpreter in interpreters:
        absent |= _lacking(interpreter.executable, frozenset(imported))
    first, second = (interpreter.version("gym") for interpreter in interpreters)
    absent |= {"gym"} if not first or first != second or first >= NEW_GYM else set()
    # RLlib, and a migration to Gymnasium, need the real classes.
    is_ported = "gymnasium" in new.packages(new.files) - old.packages(old.files)
    absent -= {"gym"} if has_rllib or is_ported or "gym" in own else set()
    return {
        "absent": sorted(absent),
        "own_modules": sorted(own),
        "has_discrete_actions": any(re.search(rb"_space\.n\b", x) for x in old.files.values()),
    }


def own_modules(code: Code) -> set[str]:
    parts = (PurePosixPath(path).with_suffix("").parts for path in code.files)
    return {code.folder, *(name for names in parts for name in names)}


@functools.cache
def _lacking(executable: Path, names: frozenset[str]) -> set[str]:
    code = "import sys,json;sys.path[:]=[p for p in sys.path if p];import importlib.util as u;print(json.dumps([n for n in sys.argv[1:] if not u.find_spec(n)]))"
    done = subprocess.run([executable, "-c", code, *names - {"__main__"}], capture_output=True)
    return set(json.loads(done.stdout.splitlines()[-1]))
