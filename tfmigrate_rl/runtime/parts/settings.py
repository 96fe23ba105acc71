"""Hyperparameters as attributes, which a string or a dict can override."""

from __future__ import annotations

import json
import re
from typing import Any


class HParams:
    """Each keeps the type that it was first given."""

    def __init__(self, **values: Any) -> None:
        self._types: dict[str, type] = {}
        for name, value in values.items():
            self.add_hparam(name, value)

    def __contains__(self, name: str) -> bool:
        return name in self._types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._types}

    def get(self, key: str, default: Any = None) -> Any:
        return getattr(self, key) if key in self else default

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError(f"There is a hyperparameter {name} already.")
        self._types[name] = type(value[0] if isinstance(value, (list, tuple)) else value)
        setattr(self, name, value)

    def del_hparam(self, name: str) -> None:
        if self._types.pop(name, None):
            delattr(self, name)

    def set_hparam(self, name: str, value: Any) -> None:
        kind = self._types[name]

        def cast(given: Any) -> Any:
            if kind in (int, float, bool, str) and kind(given) != given:
                raise ValueError(f"{name} takes a {kind.__name__}, and not {given!r}.")
            return kind(given) if kind in (int, float) else given

        setattr(self, name, [*map(cast, value)] if isinstance(value, list) else cast(value))

    def override_from_dict(self, values_dict: dict[str, Any]) -> HParams:
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def parse(self, values: str) -> HParams:
        """From such as `rate=0.1,widths=[8,4]`."""
        clause = re.compile(r"\s*([\w.]+)\s*=\s*(?:\[([^\]]*)\]|([^,\[]*))(?:,|$)")
        if clause.sub("", values):
            raise ValueError(f"{values!r} is no list of `name=value`.")
        truths = {"true": True, "1": True, "false": False, "0": False}
        for name, items, text in clause.findall(values):
            if name not in self:
                raise ValueError(f"There is no hyperparameter {name}.")
            kind = self._types[name]
            words = items.replace(",", " ").split() if items else [text]
            read = [truths[word.lower()] if kind is bool else kind(word) for word in words]
            setattr(self, name, read if items else read[0])
        return self

    def parse_json(self, values_json: str) -> HParams:
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        values = {name: value for name, value in self.values().items() if not callable(value)}
        return json.dumps(values, indent=indent, separators=separators, sort_keys=sort_keys)
