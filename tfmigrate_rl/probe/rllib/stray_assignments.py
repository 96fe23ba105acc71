"""Lets the original assign a policy's variable a tensor of another graph, as its source says to.

TF1 raises there, so there is no behaviour to keep. The comparison is with what was asked for.
"""

import functools
from typing import Any, Callable

from ..context import tf, tf1
from ..course import Course
from . import CARRIED_OUT
from .policies import listed


def allowing(adopt: Callable[[Any], Any], course: Course, build: Callable[[], Any]) -> Any:
    """The policy that `adopt` makes of `build`."""
    policy = adopt(build)
    session = policy.get_session() if hasattr(policy, "get_session") else None
    if session is not None and getattr(policy, "model", None) is not None:
        for variable in listed(policy.model.variables()):
            variable.assign = functools.partial(_assign, variable.assign, session, course)
    return policy


def _assign(assign: Any, session: Any, course: Course, value: Any, *args: Any, **named: Any) -> Any:
    if not isinstance(value, tf.Tensor) or getattr(value, "graph", session.graph) is session.graph:
        return assign(value, *args, **named)
    course.use(CARRIED_OUT)
    with tf1.Session(graph=value.graph) as own:
        numbers = own.run(value)
    with session.graph.as_default():
        update = assign(numbers, *args, **named)
    session.run(update)
    return update
