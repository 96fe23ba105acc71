"""Gives a script's required arguments and its file of settings a value, if it was given none."""

import argparse
import re
from pathlib import Path
from typing import Any, Dict, Optional

from absl import flags

from ..context import project_root, wrap
from ..course import Course
from . import FACTOR, SIZE
from .unknown import Unknown

# argparse calls these required, and is content with no word for them.
_NEED_NOTHING = (argparse.PARSER, argparse.ZERO_OR_MORE, argparse.REMAINDER)
_SETTINGS_ARGUMENT = re.compile(r"(conf(ig)?|cfg)(_?(file|path))?")
_SETTINGS_FILE = re.compile(r"(?!setup\.)[^.]*(conf|cfg)[^.]*\.(json|ya?ml|ini|cfg)")


def install(course: Course, chosen: Dict[str, Any]) -> None:
    """`chosen` has values for flags, whatever their defaults."""

    def parse(parse_known: Any, parser: Any, *args: Any, **kwargs: Any) -> Any:
        for action in parser._actions:
            settings = _settings_file(action)
            if settings or (action.required and action.nargs not in _NEED_NOTHING):
                course.use("the argument " + action.dest)
                action.default, action.required = settings or _value(action), False
                count = 1 if action.nargs == argparse.ONE_OR_MORE else action.nargs
                action.default = [action.default] * count if type(count) is int else action.default
                if not action.option_strings:
                    action.nargs = argparse.ZERO_OR_MORE if count else argparse.OPTIONAL
        space, rest = parse_known(parser, *args, **kwargs)
        vars(space).update({name: choose(name, value) for name, value in vars(space).items()})
        return space, rest

    def choose(name: str, value: Any) -> Any:
        wanted = chosen.get(name, value)
        if isinstance(value, int) and isinstance(wanted, int):
            return type(value)(wanted)
        is_alike = type(wanted) is type(value) or (value is None and not isinstance(wanted, bool))
        return wanted if is_alike else value

    wrap(argparse.ArgumentParser, "parse_known_args", parse)
    if chosen:
        wrap(flags.FlagValues, "__getattr__", lambda read, own, name: choose(name, read(own, name)))


def default_flags(course: Course, defaults: Dict[str, Any]) -> None:
    """A library reads the flags that its script defines."""

    def read(plain: Any, own: Any, name: str) -> Any:
        if name in own or name not in defaults:
            return plain(own, name)
        course.use("the flags that its scripts define")
        return defaults[name]

    wrap(flags.FlagValues, "__getattr__", read)


def _settings_file(action: Any) -> Optional[str]:
    if (
        action.default is not None
        or action.choices
        or not _SETTINGS_ARGUMENT.fullmatch(action.dest)
    ):
        return None
    root = Path(project_root())
    names = (each.relative_to(root).as_posix() for each in root.rglob("*.*"))
    first = min(filter(_SETTINGS_FILE.fullmatch, names), default=None)
    return first and str(root / first)


def _value(action: Any) -> Any:
    if action.choices:
        return next(iter(action.choices))
    return {int: SIZE, float: FACTOR}.get(action.type, repr(Unknown(action.dest)))
