"""Calls a config's callbacks as each side's RLlib would, on an unknown episode."""

import inspect
from typing import Any, Dict

from ..context import defined_at
from ..course import Course
from ..stand_ins.unknown import Unknown

_OF_AN_EPISODE = ("worker", "base_env", "policies", "episode", "env_index")
WHILE_SAMPLING = {
    "on_episode_start": _OF_AN_EPISODE,
    "on_episode_step": _OF_AN_EPISODE,
    "on_postprocess_trajectory": (
        *("worker", "episode", "agent_id", "policy_id", "policies"),
        *("postprocessed_batch", "original_batches"),
    ),
    "on_episode_end": _OF_AN_EPISODE,
    "on_sample_end": ("worker", "samples"),
}
# A dict of functions was given one dict, which had other names for some of these.
_OLD_NAMES = {
    "on_postprocess_trajectory": "on_postprocess_traj",
    "base_env": "env",
    "policies": "policy",
    "postprocessed_batch": "post_batch",
    "original_batches": "all_pre_batches",
    "algorithm": "trainer",
}


class Callbacks:
    def __init__(self, given: Any, course: Course, key: str) -> None:
        """`given` is the config's class of callbacks, or its dict of functions."""
        self._given = given() if inspect.isclass(given) else given
        self._course = course
        self._failed = course.spaces.setdefault("the callbacks that fail in " + key, [])

    def while_sampling(self) -> None:
        for name, parameters in WHILE_SAMPLING.items():
            self.call(name, {each: Unknown(each) for each in parameters})

    def call(self, name: str, named: Dict[str, Any]) -> None:
        """One that fails on the original needs more than it is given here, and is let fail."""
        try:
            self._call(name, named)
        except Exception:
            if self._course.leads:
                self._failed.append(name)
            elif name not in self._failed:
                raise

    def _call(self, name: str, named: Dict[str, Any]) -> None:
        known = {**named, **{_OLD_NAMES[key]: named[key] for key in named if key in _OLD_NAMES}}
        if isinstance(self._given, dict):
            (self._given.get(_OLD_NAMES.get(name, name)) or len)(known)
        elif defined_at(getattr(self._given, name, None)):
            method = getattr(self._given, name)
            accepted = inspect.signature(method).parameters
            old = {key: value for key, value in known.items() if key in accepted}
            method(**(old if self._course.is_original else named))
