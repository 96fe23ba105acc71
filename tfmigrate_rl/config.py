"""Reads `[tool.tfmigrate-rl]` from the project's pyproject.toml."""

from __future__ import annotations

import difflib
import json
import tomllib
from collections.abc import Mapping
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
ARRAY_KEYS = frozenset({"shape", "dtype", "low", "high"})
DTYPES = ("float16", "float32", "float64", "int32", "int64", "uint8", "bool")
_TOML_NAMES = {dict: "a table", str: "a string", int: "an integer", list: "an array"}


class ConfigError(Exception):
    """The configuration cannot be used. The message names the file and the cause."""


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Descriptions by `file.py:Name` or `script.py`, relative to the folder of `path`."""


def find_config(start: Path) -> Config:
    """The nearest pyproject.toml, at or above a folder, that has the tool's table."""
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        table = _tool_table(path) if path.is_file() else None
        if table is not None:
            return Config(path, _models(path, table.get("models", {})))
    return Config()


def _tool_table(path: Path) -> dict[str, Any] | None:
    try:
        text = path.read_text(encoding="utf-8-sig")
        # Another tool's broken file is not ours to complain of.
        table = tomllib.loads(text).get("tool", {}).get(TABLE) if TABLE in text else None
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path}: {error}") from error
    if table is not None and not isinstance(table, dict):
        raise ConfigError(f"{path}: tool.{TABLE} must be a table")
    return table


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
            close = difflib.get_close_matches(key, MODEL_KEYS, n=1)
            hint = f"did you mean {close[0]}?" if close else "known: " + ", ".join(MODEL_KEYS)
            raise ValueError(f"unknown key {key} ({hint})")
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
    try:
        compile(text, name, "eval")  # type: ignore[call-overload]
    except (SyntaxError, TypeError, ValueError):
        raise ValueError(f"{name} is not a Python expression: {text!r}") from None
