"""Chooses the packages that both sides get a stand-in for."""

from __future__ import annotations

import ast
import functools
import re
from typing import Any

from tfmigrate_rl.verify.reading.code import Code, imported_modules, last_name
from tfmigrate_rl.verify.running.dependencies import NEVER_STOOD_IN, own_modules, third_party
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
    is_old = (has_rllib or is_ported) and "gym" not in own and not _steps_give_five(old)
    is_real = (bool(each and each < NEW_GYM) for each in (first, second))
    return {
        "old_gym": dict(zip(("original", "migrated"), is_real, strict=True)) if is_old else {},
        "is_ported": is_old and is_ported,
        "absent": sorted(absent),
        "own_modules": sorted(own),
        "unpublished": sorted(_unpublished(old, own)),
        "has_discrete_actions": any(re.search(rb"_space\.n\b", x) for x in old.files.values()),
    }


def _unpublished(old: Code, own: set[str]) -> set[str]:
    """Parts of its own packages that the project lacks, such as an `env` which git ignored."""
    imports = (each for path in old.files for each in imported_modules(old.tree(path)))
    found = (name.split(".") for name, level in imports if not level)
    return {
        ".".join(parts[:2])
        for parts in found
        if parts[1:] and parts[0] in own and parts[1] not in own
        if not NEVER_STOOD_IN.fullmatch(parts[0])
    }


def alone(code: Code, path: str, interpreter: Interpreter) -> dict[str, Any]:
    """For a migrated file that is run by itself, as its user would. It gets no other Gym."""
    needed = {name for name in third_party(code, [path]) if not NEVER_STOOD_IN.fullmatch(name)}
    absent = lacking(interpreter, frozenset(needed - {"gym"})) | (needed & NEED_A_DISPLAY)
    return {"absent": sorted(absent), "old_gym": {}}


@functools.lru_cache(maxsize=4)
def _steps_give_five(code: Code) -> bool:
    """Whether all of the code's `step` methods and their callers are already of the new kind."""
    found: list[ast.AST | None] = []
    for path in (path for path, text in code.files.items() if b"step(" in text):
        for node in ast.walk(code.tree(path)):
            match node:
                case ast.FunctionDef(name="step"):
                    found += [x.value for x in ast.walk(node) if isinstance(x, ast.Return)]
                case ast.Assign([target], ast.Call(function)) if last_name(function) == "step":
                    found.append(target)
    widths = {len(each.elts) for each in found if isinstance(each, ast.Tuple)}
    return 5 in widths and 4 not in widths
