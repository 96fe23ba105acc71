"""Searches for spaces and options on which an RLlib model class can be built and called.

What the user describes is taken as it is. Next comes what the project states, and then guesses,
changed one at a time and kept when the model gets further with them.
"""

import inspect
import itertools
import json
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Tuple

import numpy as np

from ..planning import guesses
from . import policies
from .policies import Setup

STANDARD_PARAMETERS = 5
MAX_ATTEMPTS = 40
ATARI = "Box(0, 1, (84, 84, 4))"
ACTIONS = (guesses.CHOICES, guesses.FORCES, "Discrete(2)")
PICTURE_SHAPE = [32, 32, 3]

Choices = Dict[Any, Any]
"""By slot: "actions", "observed", a path into the observation, or ("option", name)."""


class Attempt(NamedTuple):
    error: Optional[Dict[str, Any]]
    progress: int
    width: Optional[int] = None
    """How many outputs the model gave."""


class SetupSearch:
    def __init__(self, model_class: Any, job: Dict[str, Any], attempt: Callable[[Setup], Attempt]):
        self._class = model_class
        self._described, self._hints = job["description"], job["rllib"]
        self._attempt = attempt
        self._tried: Dict[str, Attempt] = {}
        paths = [tuple(path) for path in self._hints["observed"]]
        self._parts = [p for p in paths if not any(q[: len(p)] == p != q for q in paths)]

    def run(self) -> Tuple[Setup, Attempt]:
        """The best set-up. Its "certain" says whether the action space is more than a guess."""
        stated = [self._settle(fixed) for fixed in self._stated()]
        working = [(setup, found) for setup, found in stated if not found.error]
        for setup, found in working:
            if self._fits(setup, found):
                return setup, found
        if "action_space" in self._described or (working and self._hints["states_every_space"]):
            setup, found = (working or stated)[0]
            return dict(self._with_width(setup, found), certain=True), found
        setup, found = self._settle({})
        return (setup, found) if found.error else self._fitted(setup, found)

    def _stated(self) -> Iterator[Choices]:
        pairs = [(None, None)] if "action_space" in self._described else self._hints["stated"]
        for observed, actions in pairs:
            yield {k: v for k, v in (("observed", observed), ("actions", actions)) if v}

    def _fits(self, setup: Setup, found: Attempt) -> bool:
        return bool(found.width == policies.model_arguments(setup)[2])

    def _with_width(self, setup: Setup, found: Attempt) -> Setup:
        """Under DQN a model may end in any number of features."""
        return dict(setup, num_outputs=found.width) if setup["dqn"] and found.width else setup

    def _fitted(self, setup: Setup, found: Attempt) -> Tuple[Setup, Attempt]:
        """A width that is written into the model tells the action space."""
        if self._fits(setup, found) or not found.width:
            return setup, found
        for actions in ("Discrete({})".format(found.width), _box([max(found.width // 2, 1)])):
            other = dict(setup, action_space=actions)
            result = self._try(other)
            if not result.error and self._fits(other, result):
                return other, result
            if not result.error and result.width != found.width:
                # It follows the space, and is wrong for each.
                setup = dict(setup, certain=True)
        return self._with_width(setup, found), found

    def _settle(self, fixed: Choices) -> Tuple[Setup, Attempt]:
        for slot, key in (("observed", "observation_space"), ("actions", "action_space")):
            if key in self._described:
                fixed = dict(fixed, **{slot: self._described[key]})
        best = {slot: options[0] for slot, options in self._slots({}, fixed)}
        best.update(fixed)
        found, start = self._try(self._setup(best)), len(self._tried)
        while found.error and not _is_hopeless(found.error):
            for choices in self._neighbours(best, fixed):
                if len(self._tried) - start >= MAX_ATTEMPTS:
                    return self._setup(best), found
                result = self._try(self._setup(choices))
                if not result.error or result.progress > found.progress:
                    best, found = choices, result
                    break
            else:
                break
        return self._setup(best), found

    def _try(self, setup: Setup) -> Attempt:
        key = json.dumps(setup, sort_keys=True)
        if key not in self._tried:
            self._tried[key] = self._attempt(setup)
        return self._tried[key]

    def _neighbours(self, choices: Choices, fixed: Choices) -> Iterator[Choices]:
        """Each slot's likeliest other values come before any slot's less likely ones."""
        columns = [
            [{**choices, slot: option} for option in options if option != choices[slot]]
            for slot, options in self._slots(choices, fixed)
        ]
        return (each for row in itertools.zip_longest(*columns) for each in row if each)

    def _slots(self, choices: Choices, fixed: Choices) -> Iterator[Tuple[Any, List[Any]]]:
        hints = self._hints
        for name in self._option_names():
            yield ("option", name), self._option_values(name)
        if "actions" not in fixed:
            yield "actions", [*ACTIONS[:1], *hints["spaces"], *ACTIONS[1:]]
        if "observed" in fixed:
            return
        shapes = [v for k, v in choices.items() if k[0] == "option" and _is_shape(v)]
        shapes += hints["shapes"]
        boxes = [_box(s) for shape in shapes for s in (shape, [int(np.prod(shape))])]
        plain = [guesses.VECTORS, *boxes, guesses.IMAGES, ATARI]
        if hints["repeated"]:
            yield "observed", ["Repeated({}, 3)".format(guesses.VECTORS), *plain]
        elif not self._parts:
            yield "observed", plain
        count = choices.get("actions") or fixed.get("actions") or ACTIONS[0]
        for path in self._parts:
            yield ("part", *path), [*_by_name(str(path[-1]).lower(), count), *plain, "Discrete(3)"]

    def _option_names(self) -> List[str]:
        parameters = list(inspect.signature(self._class).parameters.values())[STANDARD_PARAMETERS:]
        named = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        stated = {name for options in self._hints["options"] for name in options}
        names = [p.name for p in named if p.default is p.empty or p.name in stated]
        given = self._given_options()
        return [n for n in dict.fromkeys(names + self._hints["option_names"]) if n not in given]

    def _given_options(self) -> Dict[str, Any]:
        options = dict(self._described.get("model_config", {}).get("custom_model_config", {}))
        specs = self._described.get("arguments", {})
        return dict(options, **{name: s["value"] for name, s in specs.items() if "value" in s})

    def _option_values(self, name: str) -> List[Any]:
        stated = [options[name] for options in self._hints["options"] if name in options]
        likely = [s["value"] for s in guesses.for_name(name, "tensor", False) if "value" in s]
        likely += ["tanh"] if "activ" in name else [PICTURE_SHAPE] if "shape" in name else []
        return [*stated, *likely, guesses.WIDTH, [guesses.WIDTH] * 2, 0.5]

    def _setup(self, choices: Choices) -> Setup:
        options = {slot[1]: value for slot, value in choices.items() if slot[0] == "option"}
        parts = {slot[1:]: value for slot, value in choices.items() if slot[0] == "part"}
        config = dict(self._described.get("model_config", {}))
        config["custom_model_config"] = dict(options, **self._given_options())
        return {
            "observation_space": choices.get("observed") or _nested(parts),
            "action_space": choices["actions"],
            "model_config": config,
            "num_outputs": self._described.get("num_outputs"),
            "dqn": self._is_for_dqn(),
        }

    def _is_for_dqn(self) -> bool:
        derives = hasattr(self._class, "get_q_value_distributions")
        return derives or (self._hints["uses_dqn"] and not self._hints["needs_critic"])


def _is_hopeless(error: Dict[str, Any]) -> bool:
    words = ("already exists", "verification does not allow", "took too long", "register_var")
    return bool(error["missing"]) or any(word in error["message"] for word in words)


def _is_shape(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and bool(value) and all(type(n) is int for n in value)


def _box(shape: Any, low: int = -1) -> str:
    return "Box({}, 1, {})".format(low, tuple(shape))


def _by_name(name: str, actions: str) -> List[str]:
    digits = actions[len("Discrete(") : -1]
    count = int(digits) if digits.isdigit() else guesses.ACTIONS
    if "mask" in name or "valid" in name or "legal" in name:
        return [_box([count], low=0), _box([2], low=0)]
    if "avail" in name or "embed" in name:
        return [_box([count, 2]), _box([count], low=0), _box([count, guesses.WIDTH])]
    is_picture = any(word in name for word in ("image", "img", "pixel", "frame", "cam", "screen"))
    return [guesses.IMAGES] if is_picture else []


def _nested(parts: Dict[Tuple[Any, ...], str]) -> str:
    if not parts or () in parts:
        return parts.get((), guesses.VECTORS)

    def below(key: Any) -> str:
        return _nested({path[1:]: part for path, part in parts.items() if path[0] == key})

    keys = {path[0] for path in parts}
    if all(isinstance(key, int) for key in keys):
        return "Tuple([{}])".format(", ".join(map(below, range(max(keys) + 1))))
    pairs = ("{!r}: {}".format(key, below(key)) for key in sorted(keys, key=str))
    return "Dict({{{}}})".format(", ".join(pairs))
