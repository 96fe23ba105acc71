"""Leads both sides to code that a user would choose: by a flag, or by naming another class."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Iterator, Sequence, Set
from typing import Any

from tfmigrate_rl.verify.forcing import Edit, Forcing, subject_of
from tfmigrate_rl.verify.reading.changed_lines import Coverage, Statement
from tfmigrate_rl.verify.reading.code import Code, Definition, last_name, words
from tfmigrate_rl.verify.reading.common_code import copied_names
from tfmigrate_rl.verify.reading.flags import flag_calls

# Of the names of two methods, since most take the same arguments as some other.
LIKENESS = 0.7
# Words with commas, bars, slashes or "or" between them, as in a help text.
_LIST = re.compile(r"""\b\w+['"]?(?:(?:, ?| ?[|/] ?| or )['"]?\w+\b(?!=)['"]?)+""")
_SWITCH = re.compile(r"bool|store_(true|false)|default=(True|False|0|1)\b|integer\(.*, [01],")


def by_flags(code: Code, plan: Sequence[Edit]) -> Forcing | None:
    """The way of `plan`, with the flags that its tests wait for, so that all readers agree."""
    calls, copies = flag_calls(code, code.files), copied_names(code, code.files)
    declared = {name: bool(_SWITCH.search(ast.unparse(call))) for name, call in calls.items()}
    flags = {name: name for name in declared}
    flags |= {copy: source for copy, source in copies if source in declared and copy not in flags}
    chosen: dict[str, Any] = {}
    edits = []
    for edit in plan:
        is_choice = isinstance(edit.head, ast.If | ast.IfExp)
        parts = [*_conditions(subject_of(edit.head), edit.value)] if is_choice else [("", None)]
        known = [(flags[name], value) for name, value in parts if name in flags]
        known = [(x, y) for x, y in known if y is not None and (declared[x] or type(y) is not bool)]
        chosen.update(known)
        edits += [] if len(known) == len(parts) else [edit]
    if not chosen:
        return None
    parts_set = [f"`--{name}` set to {value!r}" for name, value in chosen.items()]
    description = " and ".join(dict.fromkeys([*parts_set, *(each.describe() for each in edits)]))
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


def listed_choices(code: Code, script: str, missed: Sequence[Statement]) -> Iterator[Forcing]:
    """The values that a flag's `choices` or help lists, and that are in a missed name."""
    names = {part.lower() for each in missed for part in (each.path, *each.owner)}
    for flag, call in flag_calls(code, code.closure([script])).items():
        if _SWITCH.search(ast.unparse(call)):
            continue
        parts = {each.arg: each.value for each in call.keywords}
        about = [*filter(None, map(parts.get, ("choices", "help"))), *call.args[2:]][:1]
        listed = [found for each in about for found in _LIST.findall(ast.unparse(each))]
        for value in dict.fromkeys(re.findall(r"\w{3,}", " ".join(listed))):
            if any(value.lower() in name for name in names):
                yield Forcing(f"`--{flag}` set to {value!r}", {"flags": {flag: value}})


def substitutes(
    codes: tuple[Code, Code], missed: Sequence[Statement], ran: Coverage
) -> Iterator[Forcing]:
    """Each class, function or method that never ran, in the place of a sibling that did."""
    owners = [*dict.fromkeys((x.path, x.owner[:2]) for x in missed if x.owner)]
    for path, owner in [*owners, *_idle_users(codes[0], {x[0] for _, x in owners}, ran)]:
        old, new = (code.definitions(path) for code in codes)
        outer, name = "", owner[0]
        is_method = len(owner) > 1 and isinstance(old.get(name), ast.ClassDef)
        if is_method and name in new and ran.entered(path, old[name]):
            old, new, (outer, name) = _members(old[name]), _members(new[name]), owner
        if name not in old or ran.entered(path, old[name]):
            continue
        used = [x for x in old.values() if x.name in new and ran.entered(path, x)]
        siblings = [each.name for each in used if _are_siblings(old[name], each)]
        for other in difflib.get_close_matches(name, siblings, 1, LIKENESS if outer else 0):
            job = {"substitute": [path, outer, other, name]}
            yield Forcing(f"{name} in the place of {other}", job, is_one_sided=True)


def _idle_users(code: Code, names: Set[str], ran: Coverage) -> Iterator[tuple[str, tuple[str]]]:
    for path in filter(ran.loaded, code.files):
        for name, node in code.definitions(path).items():
            if name not in names and names & words(node) and not ran.entered(path, node):
                yield path, (name,)


def _members(cls: Definition) -> dict[str, Definition]:
    return {each.name: each for each in cls.body if isinstance(each, Definition)}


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
