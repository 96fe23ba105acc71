"""Strings that are put together, as the names of scopes are."""

import re
import string

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.rules.plain.graph import Scope
from tfmigrate_rl.rules.plain.values import Constant, Sequence, Text, Unknown, Value, any_holds


def as_text(value: Value) -> Text:
    return value.path if isinstance(value, Scope) else Text.of(value)


def simplest(text: Text) -> Value:
    return text if text.known is None else Constant(text.known)


def is_string(value: Value) -> bool:
    if isinstance(value, Constant):
        return isinstance(value.value, str)
    return isinstance(value, Text | Scope)


def concatenated(parts: list[Value]) -> Value:
    """What contains a scope's name is one too, and goes with the scope."""
    text = sum(map(as_text, parts), Text())
    return Scope(text, is_name=True) if any_holds(parts, Scope) else simplest(text)


def interpolated(template: str, fields: Value) -> Value:
    """`template % fields`."""
    items = fields.items if isinstance(fields, Sequence) else [fields]
    return _filled(re.split(r"%[sdi]", template), items)


def string_method(text: str, name: str, given: Arguments[Value]) -> Value:
    if name == "format" and not given.named:
        return _formatted(text, given.args)
    strings = [x.value for x in given.args if isinstance(x, Constant) and is_string(x)]
    if name in ("startswith", "endswith", "find", "lower", "upper") and len(strings) == len(
        given.all
    ):
        return Constant(getattr(text, name)(*strings))
    return Unknown()


def _formatted(template: str, fields: list[Value]) -> Value:
    if template.count("{") != template.count("}"):
        return Unknown()
    parts = list(string.Formatter().parse(template))
    if not parts or any(field or spec for _, field, spec, _ in parts):
        return Unknown()
    literals = [literal for literal, *_ in parts]
    ends_with_field = parts[-1][1] is not None
    return _filled([*literals, ""] if ends_with_field else literals, fields)


def _filled(literals: list[str], fields: list[Value]) -> Value:
    if len(literals) != len(fields) + 1 or any("%" in each for each in literals):
        return Unknown()
    parts: list[Value] = [Constant(literals[0])]
    for field, literal in zip(fields, literals[1:], strict=True):
        parts += [field, Constant(literal)]
    return concatenated(parts)
