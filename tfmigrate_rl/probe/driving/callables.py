"""What a function, class or layer takes, on either side, and how a step's arguments fit that."""

import contextlib
import inspect
from typing import Any, Dict, List, Optional, Tuple

from ..context import defined_at
from .arguments import Incomparable
from .evaluation import Leaves

Step = Dict[str, Any]
# A migration may drop these parameters and still be the same function.
TF1_PARAMETERS = ("sess", "session", "reuse", "graph")


def signature(target: Any) -> Optional[inspect.Signature]:
    """A Keras layer is called with the parameters of its `call`."""
    if not isinstance(target, type) and hasattr(target, "add_weight"):
        target = target.call
    try:
        return inspect.signature(target)
    except (TypeError, ValueError):
        return None


def definition_line(target: Any) -> Optional[str]:
    """Where the code that a step calls begins."""
    inner = [getattr(target, name, None) for name in ("forward", "call", "__init__")]
    return next(filter(None, map(defined_at, [target, *inner])), None)


def takes_nothing(value: Any) -> bool:
    found = signature(value) if callable(value) else None
    return found is not None and all(p.default is not p.empty for p in found.parameters.values())


def bind_arguments(
    step: Step, target: Any, given: Leaves
) -> Tuple[List[Any], Dict[str, Any], bool]:
    """Positional and named arguments, and whether the target calls them by other names."""
    found = signature(target) if callable(target) else None
    if found is None:
        raise Incomparable("{} cannot be called".format(step["label"]))
    parameters = found.parameters
    if step.get("packed"):
        values = [value for name, value in given if name != "training"]
        named = {name: value for name, value in given if name == "training"}
        return [values if len(values) > 1 else values[0]], named, False
    takes_any = any(p.kind == p.VAR_KEYWORD for p in parameters.values())
    given = [pair for pair in given if pair[0] in parameters or pair[0] not in TF1_PARAMETERS]
    leading = 0
    while leading < len(given) and list(parameters)[leading : leading + 1] == [given[leading][0]]:
        kind = parameters[given[leading][0]].kind
        if kind == inspect.Parameter.KEYWORD_ONLY or given[leading][0] == "training":
            break
        leading += 1
    attempts = [(leading, False)]
    if step["kind"] == "call":
        attempts.append((len([p for p in given if p[0] in step["required"]]), True))
    for count, renamed in attempts:
        positional, named = [value for _, value in given[:count]], dict(given[count:])
        with contextlib.suppress(TypeError):
            found.bind(*positional, **named)
            return positional, named, renamed and not takes_any
    raise Incomparable("{} has other parameters".format(step["label"]))
