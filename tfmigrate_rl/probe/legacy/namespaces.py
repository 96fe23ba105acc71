"""A view of a module in which some names mean what they used to."""

import types
from typing import Any, List


class Namespace(types.ModuleType):
    """A module made of some names of its own and, behind them, other modules."""

    def __init__(self, name: str, behind: List[Any], **names: Any) -> None:
        super().__init__(name)
        vars(self).update(names, _behind=behind)

    def __dir__(self) -> List[str]:
        return sorted({*vars(self), *(name for module in self._behind for name in dir(module))})

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [name for name in dir(self) if name[0] != "_" and hasattr(self, name)]
        for module in self._behind:
            if hasattr(module, name):
                return getattr(module, name)
        raise AttributeError("module '{}' has no attribute '{}'".format(self.__name__, name))
