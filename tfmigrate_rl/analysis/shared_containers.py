"""Whether a list or dict that code changes in place may also be known under another name.

The rules follow such a change as a new value of the name that it is made through, so a reader
that holds the container by another name would miss it.
"""

import ast
from collections.abc import Sequence

from tfmigrate_rl.analysis.module import Module

_PLACES = (ast.Name, ast.Attribute, ast.Subscript)


def is_parameter(module: Module, place: ast.expr) -> bool:
    """Unless it is `*args` or `**options`, which each call makes anew, or has been replaced."""
    bindings = module.bindings(place) if isinstance(place, ast.Name) else []
    function = module.function(place)
    fresh = (function.args.vararg, function.args.kwarg) if function else ()
    given = [each for each in bindings if isinstance(each, ast.arg) and each not in fresh]
    replacements = (module.statement(each) for each in bindings if isinstance(each, ast.Name))
    return bool(given) and not any(
        type(x) is ast.Assign and module.parent(x) is function and x.lineno < place.lineno
        for x in replacements
    )


def has_other_name(module: Module, place: ast.expr) -> bool:
    """Within its own function."""
    if not isinstance(place, ast.Name | ast.Attribute):
        return True
    text, home = ast.unparse(place), module.function(place)
    others: Sequence[ast.Name | ast.Attribute]
    if isinstance(place, ast.Name):
        others = module.names_by_id.get(place.id, [])
    else:
        others = [each for each in module.nodes(ast.Attribute) if each.attr == place.attr]
    alike = [x for x in others if module.function(x) is home and ast.unparse(x) == text]
    stores = [x for x in alike if isinstance(x.ctx, ast.Store) and x.lineno <= place.lineno]
    made = [x for x in stores if not isinstance(module.parent(x), ast.AugAssign)]
    if made and _is_given_away(module, max(made, key=lambda each: each.lineno)):
        return True
    since = max((each.lineno for each in made), default=0)
    reads = (x for x in alike if isinstance(x.ctx, ast.Load) and since < x.lineno < place.lineno)
    return any(_is_held(module, each) for each in reads)


def _is_given_away(module: Module, target: ast.expr) -> bool:
    """Whether it is bound to something that was there before, or together with another name."""
    match module.statement(target):
        case ast.Assign(targets, value) if target in targets:
            is_copy = isinstance(value, ast.Subscript) and isinstance(value.slice, ast.Slice)
            return len(targets) > 1 or (isinstance(value, _PLACES) and not is_copy)
        case ast.For():
            return True
    return False


def _is_held(module: Module, read: ast.expr) -> bool:
    """Whether the container itself is stored, and not a result of it."""
    match outer := module.parent(read):
        case ast.Assign():
            return True
        case ast.List() | ast.Tuple() | ast.Dict():
            return _is_held(module, outer)
        case ast.Call(ast.Attribute(attr="append")):
            return read in outer.args
    return False
