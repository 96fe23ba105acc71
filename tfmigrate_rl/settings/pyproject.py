"""Reads `[tool.tfmigrate-rl]` from the project's pyproject.toml."""

from __future__ import annotations

import contextlib
import difflib
import json
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TABLE = "tfmigrate-rl"
MODEL_KEYS: Mapping[str, type] = {
    "arguments": dict,
    "inputs": dict,
    "observation_space": str,
    "action_space": str,
    "model_config": dict,
    "num_outputs": int,
    "factory": str,
    "argv": list,
}
ACCEPTANCE_KEYS = ("model", "subject", "code")
ARRAY_KEYS = frozenset({"shape", "dtype", "low", "high"})
DTYPES = ("float16", "float32", "float64", "int32", "int64", "uint8", "bool")
_TOML_NAMES = {dict: "a table", str: "a string", int: "an integer", list: "an array"}


class ConfigError(Exception):
    """The configuration cannot be used. The message names the file and the cause."""


@dataclass(frozen=True)
class Acceptance:
    """A difference that the user has reviewed."""

    model: str
    subject: str
    code: str
    """A fingerprint of the old and the new code that the model runs."""


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Descriptions by `file.py:Name` or `script.py`, relative to the folder of `path`."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The other keys that are set, with their values checked."""
    accepted: tuple[Acceptance, ...] = ()


class Configs:
    """The configuration in force in each folder: that of the nearest file that has the table."""

    def __init__(self) -> None:
        self._found: dict[Path, Config] = {}

    def at(self, folder: Path) -> Config:
        if folder not in self._found:
            own = _read(folder / "pyproject.toml")
            is_top = folder == folder.parent
            self._found[folder] = own or (Config() if is_top else self.at(folder.parent))
        return self._found[folder]


def find_config(start: Path) -> Config:
    """The nearest pyproject.toml, at or above a folder, that has the tool's table."""
    return Configs().at(start)


def hint(word: str, known: Iterable[str]) -> str:
    """What to say after a word that is not among the known ones."""
    names = list(known)
    close = difflib.get_close_matches(word, names, n=1)
    return f"did you mean {close[0]}?" if close else "known: " + ", ".join(names)


def version(text: object) -> tuple[int, ...]:
    if not isinstance(text, str):
        # As a number, 2.10 would be 2.1.
        raise ValueError('must be a string such as "2.61"')
    if not re.fullmatch(r"[0-9]{1,9}\.[0-9]{1,9}(\.[0-9]{1,9})?", text):
        raise ValueError(f"{text!r} is not a version such as 2.61")
    return tuple(map(int, text.split(".")))


def _strings(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(each, str) for each in value):
        raise ValueError('must be an array of strings, such as ["a", "b"]')
    return tuple(value)


def _file_name(value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("must be the name of a file")
    return value


def _command(value: object) -> tuple[str, ...]:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError('must be a command such as "ruff format"')
    return tuple(shlex.split(value))


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def _seconds(value: Any) -> float:
    if type(value) not in (int, float) or not value > 0:
        raise ValueError("must be a number above 0")
    return float(value)


def _count(value: object) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("must be a whole number above 0")
    return value


SETTINGS: Mapping[str, Callable[[Any], Any]] = {
    "select": _strings,
    "ignore": _strings,
    "exclude": _strings,
    "baseline": _file_name,
    "compat-fallback": _switch,
    "faithful": _switch,
    "partial": _switch,
    "formatter": _command,
    "target-ray": version,
    "timeout": _seconds,
    "time-budget": _seconds,
    "memory-mb": _count,
    "jobs": _count,
}


def _read(path: Path) -> Config | None:
    table = _tool_table(path) if os.path.isfile(path) else None
    if table is None:
        return None
    models, settings = _models(path, table.pop("models", {})), {}
    accepted = _accepted(path, table.pop("accepted", []))
    for key, value in table.items():
        if key not in SETTINGS:
            advice = hint(key, [*SETTINGS, "models", "accepted"])
            raise ConfigError(f"{path}: unknown key {key} in [tool.{TABLE}] ({advice})")
        try:
            settings[key] = SETTINGS[key](value)
        except ValueError as error:
            raise ConfigError(f"{path}: {key}: {error}") from None
    return Config(path, models, settings, accepted)


def _tool_table(path: Path) -> dict[str, Any] | None:
    try:
        raw = path.read_bytes()
        # Another tool's broken file is not ours to complain of. NULs are those of UTF-16.
        if b"tfmigrate" not in raw.replace(b"\0", b""):
            return None
        tools = tomllib.loads(raw.decode("utf-8-sig")).get("tool")
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: TOML must be saved as UTF-8 ({error})") from error
    except (OSError, ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {error}") from error
    if not isinstance(tools, dict):
        return None
    for name in ("tfmigrate", "tfmigrate_rl"):
        if name in tools:
            raise ConfigError(f"{path}: unknown table [tool.{name}] (did you mean [tool.{TABLE}]?)")
    table = tools.get(TABLE)
    if table is not None and not isinstance(table, dict):
        raise ConfigError(f"{path}: tool.{TABLE} must be a table")
    return table


def _accepted(path: Path, entries: object) -> tuple[Acceptance, ...]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ConfigError(f"{path}: begin each accepted difference with [[tool.{TABLE}.accepted]]")
    for number, entry in enumerate(entries, 1):
        place = f"{path}: accepted difference {number}"
        for key in entry:
            if key not in ACCEPTANCE_KEYS:
                raise ConfigError(f"{place}: unknown key {key} ({hint(key, ACCEPTANCE_KEYS)})")
        for key in ACCEPTANCE_KEYS:
            if not isinstance(entry.get(key), str):
                raise ConfigError(f"{place}: {key} must be a string, as the report prints it")
    return tuple(Acceptance(**entry) for entry in entries)


def _models(path: Path, models: object) -> dict[str, dict[str, Any]]:
    if not isinstance(models, dict):
        raise ConfigError(f"{path}: tool.{TABLE}.models must be a table")
    described = {}
    for name, entry in models.items():
        try:
            described[name] = _description(name, entry)
        except ValueError as error:
            raise ConfigError(f'{path}: model "{name}": {error}') from None
    return described


def _description(name: str, entry: object) -> dict[str, Any]:
    if not name.partition(":")[0].endswith(".py"):
        raise ValueError('name it as "file.py:Name", or a script as "file.py"')
    if not isinstance(entry, dict):
        raise ValueError("must be a table")
    for key, value in entry.items():
        if key not in MODEL_KEYS:
            raise ValueError(f"unknown key {key} ({hint(key, MODEL_KEYS)})")
        if type(value) is not MODEL_KEYS[key]:
            raise ValueError(f"{key} must be {_TOML_NAMES[MODEL_KEYS[key]]}")
    try:
        json.dumps(entry)
    except TypeError:
        raise ValueError('give a date or time as { python = "..." }') from None
    if not all(isinstance(word, str) for word in entry.get("argv", ())):
        raise ValueError("argv must be an array of strings")
    if "factory" in entry and ".py:" not in entry["factory"]:
        raise ValueError('factory must look like "file.py:function"')
    for key in ("observation_space", "action_space"):
        _check_expression(key, entry.get(key, "None"))
    described = dict(entry)
    for key, read in (("arguments", _argument), ("inputs", _input)):
        described[key] = {name: read(name, value) for name, value in entry.get(key, {}).items()}
    return described


def _argument(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict) and set(value) == {"python"}:
        _check_expression(name, value["python"])
        return value
    return {"value": value}


def _input(name: str, value: Any) -> dict[str, Any]:
    spec = {"shape": value} if isinstance(value, list) else value
    if not isinstance(spec, dict) or not isinstance(spec.get("shape"), list):
        raise ValueError(f"input {name} must be a shape, or a table with a shape")
    if unknown := sorted(set(spec) - ARRAY_KEYS):
        raise ValueError(f"input {name} has the unknown key {unknown[0]}")
    if not all(type(size) is int and size > 0 for size in spec["shape"]):
        raise ValueError(f"the shape of input {name} must hold positive integers")
    if spec.get("dtype", "float32") not in DTYPES:
        raise ValueError(f"the dtype of input {name} must be one of {', '.join(DTYPES)}")
    if not all(type(spec.get(bound, 0)) in (int, float) for bound in ("low", "high")):
        raise ValueError(f"low and high of input {name} must be numbers")
    return spec


def _check_expression(name: str, text: object) -> None:
    if isinstance(text, str):
        with contextlib.suppress(SyntaxError, ValueError):
            compile(text, name, "eval")
            return
    raise ValueError(f"{name} is not a Python expression: {text!r}")
