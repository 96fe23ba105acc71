"""Learns what an argument should be from the placeholder that the original feeds it to."""

from typing import Any, Dict

from ..context import BaseSession, is_symbolic, wrap
from ..driving.steps import Driver
from .guesses import Spec, for_tensor


class Feeds:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        # By parameter, for the call that is being tried.
        self.wanted: Dict[str, Spec] = {}
        wrap(BaseSession, "run", self._run)

    def _run(self, run: Any, session: Any, fetches: Any, *args: Any, **kwargs: Any) -> Any:
        fed = args[0] if args else kwargs.get("feed_dict")
        for tensor, value in fed.items() if isinstance(fed, dict) else ():
            names = [name for name, given in self._driver.given if given is value]
            spec = for_tensor(tensor) if names and is_symbolic(tensor) else None
            if spec is not None:
                self.wanted[names[0]] = spec
        return run(session, fetches, *args, **kwargs)
