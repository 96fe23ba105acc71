"""Leads both sides to code that a user would choose: by a flag, or by naming another class."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence, Set
from typing import Any

from tfmigrate_rl.verify.forcing import Edit, Forcing, subject_of
from tfmigrate_rl.verify.reading.changed_lines import Coverage, Statement
from tfmigrate_rl.verify.reading.code import Code, Definition, last_name
from tfmigrate_rl.verify.reading.common_code import copied_names


def by_flags(code: Code, plan: Sequence[Edit]) -> Forcing | None:
    """The way of `plan`, with the flags that its tests wait for, so that all readers agree."""
    declared, copies = _declared_flags(code), copied_names(code, code.files)
    flags = {name: name for name in declared}
    flags |= {copy: source for copy, source in copies if source in declared and copy not in flags}
    chosen: dict[str, Any] = {}
    edits = []
    for edit in plan:
        is_choice = isinstance(edit.head, ast.If | ast.IfExp)
        parts = [*_conditions(subject_of(edit.head), edit.value)] if is_choice else [("", None)]
        chosen |= {flags[name]: value for name, value in parts if name in flags}
        edits += [] if all(name in flags for name, _ in parts) else [edit]
    if not chosen:
        return None
    words = [f"`--{name}` set to {value!r}" for name, value in chosen.items()]
    description = " and ".join(dict.fromkeys([*words, *(each.describe() for each in edits)]))
    return Forcing(description, {"flags": chosen}, tuple(edits))


def _conditions(test: ast.expr, value: bool) -> Iterator[tuple[str, Any]]:
    """Names with the values that give the test this one. The name is empty where none would."""
    match test:
        case ast.BoolOp(operator, parts):
            needs_all = isinstance(operator, ast.And) == value
            for part in parts if needs_all else parts[:1]:
                yield from _conditions(part, value)
        case ast.UnaryOp(ast.Not(), operand):
            yield from _conditions(operand, not value)
        case ast.Compare(subject, [ast.Eq() | ast.Is()], [ast.Constant(wanted)]) if value:
            yield last_name(subject), wanted
        case ast.Compare(subject, [ast.NotEq()], [ast.Constant(wanted)]) if not value:
            yield last_name(subject), wanted
        case ast.Compare(subject, [ast.In()], [ast.Tuple([first, *_]) | ast.List([first, *_])]):
            is_known = value and isinstance(first, ast.Constant)
            yield (last_name(subject), vars(first)["value"]) if is_known else ("", None)
        case _:
            yield last_name(test), value


def _declared_flags(code: Code) -> Set[str]:
    calls = (x for path in code.files for x in ast.walk(code.tree(path)) if isinstance(x, ast.Call))
    found = set()
    for call in calls:
        if last_name(call.func).startswith(("add_argument", "DEFINE_")):
            named = [x.value for x in call.keywords if x.arg == "dest"] or call.args[:2]
            texts = [str(x.value) for x in named if isinstance(x, ast.Constant)]
            long = [each for each in texts if each.startswith("--")] or texts
            found |= {each.lstrip("-").replace("-", "_") for each in long[:1]}
    return found


def substitutes(
    codes: tuple[Code, Code], missed: Sequence[Statement], ran: Coverage
) -> Iterator[Forcing]:
    """Each class or function that never ran, in the place of a sibling that did."""
    for path, name in dict.fromkeys((x.path, x.owner[0]) for x in missed if x.owner):
        old, new = (code.definitions(path) for code in codes)
        if name not in old or ran.entered(path, old[name]):
            continue
        used = [x for x in old.values() if x.name in new and ran.entered(path, x)]
        for other in [x for x in used if _are_siblings(old[name], x)][:1]:
            job = {"substitute": [path, other.name, name]}
            yield Forcing(f"{name} in the place of {other.name}", job, is_one_sided=True)


def _are_siblings(first: Definition, second: Definition) -> bool:
    if isinstance(first, ast.FunctionDef) and isinstance(second, ast.FunctionDef):
        return _required(first) == _required(second) != []
    if not (isinstance(first, ast.ClassDef) and isinstance(second, ast.ClassDef)):
        return False
    bases = [{*map(last_name, each.bases)} - {"object"} for each in (first, second)]
    methods = [{vars(x).get("name") for x in each.body} - {None} for each in (first, second)]
    is_parent = first.name in bases[1] or second.name in bases[0]
    return not is_parent and (bool(bases[0] & bases[1]) or methods[0] == methods[1])


def _required(function: ast.FunctionDef) -> list[str]:
    given = function.args
    return [each.arg for each in given.args[: len(given.args) - len(given.defaults)]]
