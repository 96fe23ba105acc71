"""Built-in functions that Python 3 has dropped, for code that parses all the same."""

import builtins
import functools
from typing import Any, Dict

from ..course import Course

DROPPED: Dict[str, Any] = {"xrange": range, "reduce": functools.reduce}


def install(course: Course) -> None:
    def call(name: str, *args: Any) -> Any:
        course.use(name + ", which Python 3 has dropped")
        return DROPPED[name](*args)

    vars(builtins).update({name: functools.partial(call, name) for name in DROPPED})
