"""How the project calls a model, as `verify/finding/call_sites.py` read it."""

from typing import Any, Dict, List, Optional

from .search import Arguments

_UNSEEN: Dict[str, Any] = {"sites": [], "fixed": {}, "called": False}


class Usage:
    """With no caller in sight, any call may be made."""

    def __init__(self, facts: Dict[str, Any]) -> None:
        self._members = facts.get("members", {})
        self.is_repeated: bool = facts.get("repeated", True)
        self.makes_graphs: bool = facts.get("new_graphs", True)
        self.has_idle_averages: bool = facts.get("idle_averages", False)

    def _of(self, member: Optional[str]) -> Dict[str, Any]:
        """The empty name is the model itself, and None is something that it gave."""
        found: Dict[str, Any] = self._members.get(member, _UNSEEN)
        return found

    def sites(self, member: Optional[str]) -> List[Arguments]:
        return list(self._of(member)["sites"])

    def is_called(self, member: Optional[str]) -> bool:
        return bool(self._of(member)["called"])

    def is_inner(self, member: str) -> bool:
        """Whether only the class itself calls a method."""
        return bool(self._of(member).get("inner"))

    def is_unasked(self, member: Optional[str], change: Arguments) -> bool:
        """Whether no caller passes one of these values."""
        fixed = self._of(member)["fixed"]
        return any(name in fixed and spec not in fixed[name] for name, spec in change.items())
