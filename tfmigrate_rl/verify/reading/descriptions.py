"""The user's descriptions of models: reading them for one project, and offering one to paste."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tfmigrate_rl.model.errors import SetupError
from tfmigrate_rl.settings.pyproject import TABLE, Config, ConfigError, find_config
from tfmigrate_rl.verify.reading.code import Code, words

RLLIB_KEYS = ("observation_space", "action_space", "model_config")


class Descriptions:
    """`roots` are the folders of the migrated and of the original code."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        try:
            found = [config for root in roots if (config := find_config(root)).path]
        except ConfigError as error:
            raise SetupError(str(error)) from error
        config = found[0] if found else Config()
        self.file = config.path or roots[0] / "pyproject.toml"
        self.models: dict[str, Mapping[str, Any]] = {}
        self._factories: dict[Path, Path] = {}
        for key, entry in config.models.items():
            path, colon, name = key.partition(":")
            if inside := self._inside(path):
                self.models[inside + colon + name] = self._with_factory(key, entry)

    def _inside(self, path: str) -> str | None:
        """A path as the project knows it. It may be given from the file or from the project."""
        file = self.file.parent / path
        for root in self._roots:
            if file.is_relative_to(root) and file.exists():
                return file.relative_to(root).as_posix()
        is_from_project = not file.exists() and any((root / path).exists() for root in self._roots)
        return path if is_from_project else None

    def _with_factory(self, key: str, entry: Mapping[str, Any]) -> Mapping[str, Any]:
        if "factory" not in entry:
            return entry
        path, _, function = entry["factory"].rpartition(":")
        inside = self._inside(path) or Path(path).name
        places = [*(root / inside for root in self._roots), self.file.parent / path]
        source = next((place for place in places if place.is_file()), None)
        if source is None:
            raise SetupError(f'{self.file}: model "{key}": its factory {path} was not found')
        self._factories[Path(inside)] = source
        return {**entry, "factory": f"{inside}:{function}"}

    def factories_for(self, root: Path) -> dict[Path, bytes]:
        """One factory file serves both sides, unless each has its own."""
        lacking = {
            path: file for path, file in self._factories.items() if not (root / path).exists()
        }
        return {path: file.read_bytes() for path, file in lacking.items()}

    def check(self, old: Code) -> None:
        for key, entry in self.models.items():
            for path, _, name in (text.partition(":") for text in (key, entry.get("factory", ""))):
                if name and name not in words(old.tree(path)):
                    raise SetupError(f'{self.file}: model "{key}": {path} has no {name}')

    def entry(self, model: str, report: Mapping[str, Any]) -> str:
        """TOML that holds the planner's best guesses, for the user to correct."""
        root, folder = self._roots[0], self.file.parent
        prefix = root.relative_to(folder) if root.is_relative_to(folder) else Path()
        lines = [f"[tool.{TABLE}.models.{json.dumps((prefix / model).as_posix())}]"]
        if ":" not in model:
            return "\n".join([*lines, "argv = []"])
        if setup := report.get("rllib"):
            return "\n".join([*lines, *(f"{key} = {_toml(setup[key])}" for key in RLLIB_KEYS)])
        guess = {**report.get("inputs", {}), **report.get("guess", {})}
        tables = {
            "arguments": {
                name: spec.get("value", {"python": spec.get("python")})
                for name, spec in guess.items()
                if "value" in spec or "python" in spec
            },
            "inputs": {name: _input(spec) for name, spec in guess.items() if "shape" in spec},
        }
        lines += [f"{key} = {_toml(table)}" for key, table in tables.items() if table]
        factory = 'factory = "file.py:function", which builds the model and returns it'
        if unknown := [name for name, spec in guess.items() if not spec]:
            lines.append(f"# No value is known for {', '.join(unknown)}. Give one, or instead:")
        lines.append(f"# {factory}" if unknown else f"# or: {factory}")
        return "\n".join(lines)


def _input(spec: Mapping[str, Any]) -> Any:
    if spec.get("dtype", "float").startswith("float"):
        return spec["shape"]
    return {key: value for key, value in spec.items() if key != "as"}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        keys = [key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key) for key in value]
        pairs = [f"{key} = {_toml(item)}" for key, item in zip(keys, value.values(), strict=True)]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if value is None:
        return '{ python = "None" }'
    return (
        str(value) if isinstance(value, float) and not math.isfinite(value) else json.dumps(value)
    )
