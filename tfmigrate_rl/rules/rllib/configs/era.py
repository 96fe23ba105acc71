"""Which Ray a project was written for, as far as that decides what its configs left unsaid."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.sources.pins import pinned_rays

_WRAPS_CUSTOM_MODELS, _ACTIONS_NORMALIZED, _BUILDERS = (1, 2), (1, 5), (2, 0)
_SIGNS = (
    (
        _BUILDERS,
        re.compile(r"rllib\.algorithms|num_rollout_workers|replay_buffer_config|\bTuner\("),
    ),
    (
        _ACTIONS_NORMALIZED,
        re.compile(r"PolicySpec|evaluation_duration|disable_env_checking|_per_reporting|tf_utils"),
    ),
)
_ID = re.compile(r"""\bregister(?:_env)?\(\s*(?:\w+\s*=\s*)?["']([^"']+)""")
_EAGER = re.compile(r"""\b(tfe|tf2)["'\n\]]|\beager["']?]?\s*[:=]""")


@dataclass(frozen=True)
class Era:
    version: tuple[int, int]
    ran_eagerly: bool
    """Whether any config asked for eager mode before the rules ran."""
    needs_eager: bool = False
    """Whether the migrated code would do the wrong thing in a graph."""
    own_environments: frozenset[str] = frozenset()
    """The names under which the project registers environments."""
    is_pinned: bool = False

    @property
    def has_ray_1_defaults(self) -> bool:
        return self.version < _BUILDERS

    @property
    def wraps_custom_models(self) -> bool:
        return self.version >= _WRAPS_CUSTOM_MODELS

    @property
    def has_raw_actions(self) -> bool:
        return self.version < _ACTIONS_NORMALIZED


def era_of(path: Path, texts: Iterable[str], *, needs_eager: bool = False) -> Era:
    """By a name that only a later Ray has, or by the pinned version. Failing both, Ray 1.0."""
    text = "\n".join(texts)
    shown = (version for version, sign in _SIGNS if sign.search(text))
    # A pin of a current Ray beside old code says where the project is going.
    pin = next((version for version in pinned_rays(path) if version < _BUILDERS), None)
    version, own = max(next(shown, (1, 0)), pin or (1, 0)), frozenset(_ID.findall(text))
    return Era(version, bool(_EAGER.search(text)), needs_eager, own, is_pinned=pin is not None)
