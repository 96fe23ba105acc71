"""`tf.contrib.training.HParams`, which moved nowhere and holds no TensorFlow."""

import json
import re
from typing import Any, Dict

_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=\s*(\[[^\]]*\]|[^,\[]*)(,|$)")
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


class HParams:
    def __init__(self, **values: Any) -> None:
        vars(self).update(values)

    def __contains__(self, name: str) -> bool:
        return name in vars(self)

    def values(self) -> Dict[str, Any]:
        return dict(vars(self))

    def get(self, key: str, default: Any = None) -> Any:
        return vars(self).get(key, default)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError("Hyperparameter name is reserved: " + name)
        setattr(self, name, value)

    def del_hparam(self, name: str) -> None:
        vars(self).pop(name, None)

    def set_hparam(self, name: str, value: Any) -> None:
        setattr(self, name, _like(vars(self)[name], value))

    def override_from_dict(self, values_dict: Dict[str, Any]) -> "HParams":
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def parse(self, values: str) -> "HParams":
        if _ASSIGNMENT.sub("", values).strip():
            raise NotImplementedError("this form of contrib's HParams.parse is not available")
        for name, text, _ in _ASSIGNMENT.findall(values):
            if name not in self:
                raise ValueError("Unknown hyperparameter type for " + name)
            self.set_hparam(name, re.findall(r"[^\[\], ]+", text) if "[" in text else text)
        return self

    def parse_json(self, values_json: str) -> "HParams":
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, **options: Any) -> str:
        return json.dumps({k: v for k, v in vars(self).items() if not callable(v)}, **options)


def _like(earlier: Any, value: Any) -> Any:
    """A parameter keeps the type that it was first given."""
    if isinstance(earlier, (list, tuple)):
        return [_like(earlier[0], item) for item in value]
    if isinstance(earlier, bool) and isinstance(value, str):
        return _TRUTH[value.lower()]
    return type(earlier)(value) if isinstance(earlier, (int, float)) else value
