"""The small packages that hold a program's settings, which unknown values would lose."""

from typing import Any, Dict

# Each package's class, and whether it converts the dicts inside.
_CLASSES = {
    "easydict": ("EasyDict", True),
    "attrdict": ("AttrDict", True),
    "dotmap": ("DotMap", True),
    "munch": ("Munch", False),
    "bunch": ("Bunch", False),
}


class Flat(dict):  # type: ignore[type-arg]
    def __init__(self, given: Any = None, **named: Any) -> None:
        super().__init__()
        for name, value in dict(given or {}, **named).items():
            self[name] = value

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


class Nested(Flat):
    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, Nested(value) if type(value) is dict else value)


def modules() -> Dict[str, Dict[str, Any]]:
    return {home: {name: Nested if deep else Flat} for home, (name, deep) in _CLASSES.items()}
