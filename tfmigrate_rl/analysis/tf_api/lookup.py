"""Ask the table about a name, or for all the names of some kind."""

import functools
import re
from dataclasses import replace

from tfmigrate_rl.analysis.names import SUPPORT
from tfmigrate_rl.analysis.project import tf_name
from tfmigrate_rl.analysis.tf_api import tables
from tfmigrate_rl.analysis.tf_api.entries import Effect, Entry, Role
from tfmigrate_rl.analysis.tf_api.forms import Renamed
from tfmigrate_rl.analysis.tf_api.topics import ENTRIES, PATTERNS
from tfmigrate_rl.analysis.tf_api.topics.operations import MOVED_NAMESPACES

_DECLARED = {each.name: each for each in ENTRIES}


@functools.lru_cache(maxsize=1 << 14)
def entry(name: str | None) -> Entry:
    """For any name below `tf.`, of either version. None gives an entry that says nothing."""
    name = name or ""
    if name in _DECLARED:
        return _DECLARED[name]
    owner = _DECLARED.get(name.rpartition(".")[0])
    if owner and owner.role is Role.OPTIMIZER:
        return replace(owner, name=name)  # subclasses call their base's methods through the class
    for old, new in MOVED_NAMESPACES.items():
        moved = new + name.removeprefix(old)
        if name.startswith(old) and tables.tf2_has(f"tensorflow.{moved}"):
            return replace(entry(moved), name=name, form=Renamed(f"tf.{moved}"))
    role, effects = None, Effect.NONE
    for pattern in PATTERNS:
        if re.fullmatch(pattern.regex, name):
            role, effects = role or pattern.role, effects | pattern.effects
    found = Entry(name, role or Role.OPERATION, effects=effects)
    new_name = found.target.removeprefix("tf.")
    if role or effects or new_name in ("", name):
        return found
    return replace(entry(new_name), name=name, form=None)  # it does what its successor does


def added_entry(name: str) -> Entry:
    """For a name of the added module, or a member of one. The user may have added their own."""
    key = f"support.{name.partition('.')[0]}"
    return _DECLARED.get(key) or Entry(key, effects=Effect.CREATES_VARIABLES)


@functools.lru_cache(maxsize=1 << 14)
def entry_of(dotted: str | None) -> Entry | None:
    """For a full name, if that is TensorFlow's or the added module's."""
    if (name := tf_name(dotted)) is not None:
        return entry(name)
    _, found, rest = f".{dotted}".partition(f".{SUPPORT}.")
    return added_entry(rest) if found else None


@functools.cache
def names_of(*roles: Role, rewritten: bool = False) -> frozenset[str]:
    """The TF1 names that are declared with these roles; with `rewritten`, those with a form."""
    found = (each for each in ENTRIES if each.role in roles and not each.is_added)
    return frozenset(each.name for each in found if each.form or not rewritten)
