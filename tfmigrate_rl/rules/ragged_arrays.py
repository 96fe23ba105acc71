"""Arrays of transitions or weights. NumPy made unequal fields objects, and since 1.24 it raises.

Only a run can tell whether the fields are unequal. `ragged_array` gives the old value either way,
so the signs below decide only where it is worth writing.
"""

import ast
import re
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.rule import Step

_MAKERS = ("array", "asarray", "stack")
_JOINERS = ("stack", "vstack", "hstack", "concatenate")
_FEWEST_FIELDS = 3
_SCALAR_FIELD = re.compile(r"r|rew|.*reward|done|terminal")


def mend_ragged_arrays(step: Step, module: Module) -> None:
    calls = [
        (call, call.func.attr)
        for call in module.nodes(ast.Call)
        if isinstance(call.func, ast.Attribute) and call.args
        if call.func.attr in (*_MAKERS, *_JOINERS)
        and step.project.qualified(module, call.func.value) == "numpy"
    ]
    tables = {
        (module.function(call), table)
        for call, name in calls
        if name in _JOINERS and (table := _table_of_column(module, call.args[0]))
    }
    for call, name in calls:
        if len(call.args) > 1 or call.keywords:
            continue
        if name == "vstack" and any(map(names_a_transition, _appended(module, call.args[0]))):
            step.editor(module).replace(call.func, step.support(module, "ragged_array"))
        if name not in _MAKERS:
            continue
        is_joined = (module.function(call), _assigned_to(module, call)) in tables
        # `asarray` gives an array back as it is, and code may count on writing to that.
        is_mixed = _holds_transitions(module, call.args[0]) or _is_split_in_fields(module, call)
        if is_mixed or _has_one_for_each_weight(call.args[0]) or (is_joined and name != "asarray"):
            step.editor(module).replace(call.func, step.support(module, "ragged_array"))


def _table_of_column(module: Module, column: ast.expr) -> str | None:
    """`batch`, for `batch[:, 0]`, or for `batch[0]` once it has been transposed."""
    match column:
        case ast.Subscript(table, ast.Tuple([ast.Slice(None, None), ast.Constant(int())])):
            return ast.unparse(table)
        case ast.Subscript(ast.Name() as table, ast.Constant(int())):
            values = map(module.assigned, module.bindings(table))
            return table.id if any(x and _before_transposing(x) is not x for x in values) else None
    return None


def _before_transposing(node: ast.expr) -> ast.expr:
    match node:
        case ast.Attribute(inner, "T") | ast.Call(ast.Attribute(inner, "transpose"), []):
            return inner
    return node


def _assigned_to(module: Module, call: ast.Call) -> str | None:
    match module.statement(call):
        case ast.Assign([target], value) if _before_transposing(value) is call:
            return ast.unparse(target)
    return None


def _is_split_in_fields(module: Module, call: ast.Call) -> bool:
    match module.statement(call):
        case ast.Assign([ast.Tuple() as fields], value) if value is not call:
            return _before_transposing(value) is call and len(fields.elts) >= _FEWEST_FIELDS
    return False


def _has_one_for_each_weight(rows: ast.expr) -> bool:
    """Whether its items take their shapes from those of a list, or are a run's several results."""
    match rows:
        case ast.ListComp(ast.Call(args=[shape, *_]), [ast.comprehension(ast.Name(each))]):
            return ast.unparse(shape) in (f"{each}.shape", f"{each}.get_shape()")
        case ast.Call(ast.Name("to_numpy")):
            return True
        case ast.Call(function):
            return "grad" in ast.unparse(function).rpartition(".")[2].lower()
    return False


def _holds_transitions(module: Module, rows: ast.expr) -> bool:
    return any(_is_transition(module, row) for row in (rows, *_appended(module, rows)))


def _appended(module: Module, rows: ast.expr) -> Iterator[ast.expr]:
    """What is added to a list, or to the one that a sample is taken from."""
    if not isinstance(rows, ast.Name | ast.Attribute | ast.Call):
        return
    value = module.value(rows) if isinstance(rows, ast.Name) else None
    for source in (rows, value):
        match source:
            case ast.Call(ast.Attribute(attr="sample"), [population, *_]):
                rows = population
    for call in module.nodes(ast.Call):
        match call:
            case ast.Call(ast.Attribute(owner, "append"), [row]):
                if ast.unparse(owner) == ast.unparse(rows):
                    yield row


def names_a_transition(row: ast.expr) -> bool:
    fields = [ast.unparse(each).rpartition(".")[2] for each in getattr(row, "elts", ())]
    return len(fields) >= _FEWEST_FIELDS and any(map(_SCALAR_FIELD.fullmatch, fields))


def _is_transition(module: Module, row: ast.expr) -> bool:
    """Whether it has several fields, of which one is the reward or end of an environment's step."""
    if names_a_transition(row):
        return True
    if not isinstance(row, ast.List | ast.Tuple) or len(row.elts) < _FEWEST_FIELDS:
        return False
    names = (field for field in row.elts if isinstance(field, ast.Name))
    for binding in (each for name in names for each in module.bindings(name)):
        match module.statement(binding):
            case ast.Assign([ast.Tuple([_, *scalars])], ast.Call(ast.Attribute(attr="step"))):
                if binding in scalars:
                    return True
    return False
