"""Chooses the packages that both sides get a stand-in for."""

from __future__ import annotations

import re
from typing import Any

from tfmigrate_rl.verify.reading.code import Code
from tfmigrate_rl.verify.running.dependencies import NEVER_STOOD_IN, own_modules
from tfmigrate_rl.verify.running.interpreters import Interpreter, lacking

NEED_A_DISPLAY = frozenset({"tkinter", "turtle", "pyglet"})
# From this version on, `reset` and `step` give what TF1-era code does not expect.
NEW_GYM = (0, 26)


def for_job(
    old: Code, new: Code, interpreters: tuple[Interpreter, Interpreter], has_rllib: bool
) -> dict[str, Any]:
    """A package that only one interpreter has is stood in for on both sides."""
    own = own_modules(old) | own_modules(new)
    imported = {
        name for name in old.packages(old.files) - own if not NEVER_STOOD_IN.fullmatch(name)
    }
    absent = imported & NEED_A_DISPLAY
    for interpreter in interpreters:
        absent |= lacking(interpreter, frozenset(imported))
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
