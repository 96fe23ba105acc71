"""Gives a script's required command-line arguments a value, if it was given none."""

import argparse
from typing import Any

from ..context import wrap
from ..course import Course
from . import FACTOR, SIZE
from .unknown import Unknown


def install(course: Course) -> None:
    def parse(parse_known: Any, parser: Any, *args: Any, **kwargs: Any) -> Any:
        for action in parser._actions:
            if action.required and action.nargs != argparse.PARSER:
                course.use("the argument " + action.dest)
                action.default, action.required = _value(action), False
                action.nargs = action.nargs if action.option_strings else argparse.OPTIONAL
        return parse_known(parser, *args, **kwargs)

    wrap(argparse.ArgumentParser, "parse_known_args", parse)


def _value(action: Any) -> Any:
    if action.choices:
        return next(iter(action.choices))
    return {int: SIZE, float: FACTOR}.get(action.type, repr(Unknown(action.dest)))
