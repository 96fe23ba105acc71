"""What Ray 1.0 and the current Ray take, as `scripts/derive_ray_table.py` found it in each."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path

TABLE = Path(__file__).with_suffix(".json")
COMMON = "common"


@dataclass(frozen=True)
class Ray:
    version: str
    defaults: dict[str, dict[str, object]]
    """For each algorithm, by key. A key in a section is written `model/dim`."""
    calls: dict[str, dict[str, object]]
    """The parameters of Tune's entry points and of `ray.init`, with their defaults."""
    methods: dict[str, list[str]]
    """The keywords of each method of an `AlgorithmConfig`."""
    results: list[str]
    """The statistics of episodes."""
    episode: list[str]
    """The members of the episode that a callback is given."""


@functools.cache
def _side(name: str) -> Ray:
    found = json.loads(TABLE.read_text(encoding="utf-8"))[name]
    common = found["defaults"].pop(COMMON)
    found["defaults"] = {each: common | own for each, own in found["defaults"].items()}
    return Ray(**found)


def old() -> Ray:
    return _side("old")


def new() -> Ray:
    return _side("new")
