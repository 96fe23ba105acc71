"""Plans the runs that lead both sides to changed lines which the program skips, or reaches late."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tfmigrate_rl.probe.steering import PATH_NAME
from tfmigrate_rl.verify.alternatives import by_flags
from tfmigrate_rl.verify.forcing import Edit, Forcing, Head, same_heads, subject_of
from tfmigrate_rl.verify.overrides import Override
from tfmigrate_rl.verify.reading.changed_lines import Coverage, Statement
from tfmigrate_rl.verify.reading.code import Code, dotted, is_main_guard, last_name, lines_of, words

MAX_CALLERS = 3
_JUMPS = (ast.Return, ast.Continue, ast.Break, ast.Raise)


def forcings(
    codes: tuple[Code, Code],
    missed: tuple[Sequence[Statement], Sequence[Statement]],
    coverage: tuple[Coverage, Coverage],
    stopped_at: Sequence[str],
) -> Iterator[Forcing]:
    """Each pair is the original's and the migrated code's. `stopped_at` is the latter's stack."""
    if not any(missed):
        return
    loops = [loop for place in stopped_at for loop in _loops_around(codes[1], place)]
    loops = [loop for loop in loops if same_heads(codes[0], loop)]
    plans = [loops[:count] for count in range(1, len(loops) + 1)]
    for code, statements, ran in zip(codes, missed, coverage, strict=True):
        for statement in statements:
            path = statement.path
            edits = _way_to(code, path, statement.lines.start, ran)
            if edits and ran.ran(edits[0].path, lines_of(subject_of(edits[0].head))):
                plans.append(edits)
            elif edits and loops and ran.loaded(path):
                plans.append([*loops, *edits])
    # Those that lead to the most lines come first.
    for plan, _ in Counter(map(tuple, plans)).most_common():
        edits = _with_rival_modes(codes[1], list(plan))
        is_common = [all(same_heads(code, edit) for edit in edits) for code in codes]
        if paths := [name for edit in edits if (name := _optional_path(edit))]:
            yield Forcing(f"a path for `{'`, `'.join(paths)}`", {"paths": paths})
        flagged = by_flags(codes[0], plan)
        if chosen := _by_its_settings(codes, plan):
            yield chosen
        if flagged and all(same_heads(code, x) for code in codes for x in flagged.edits):
            yield flagged
        if switched := _by_its_switches(codes, plan):
            yield switched
        if is_common[0]:
            description = " and ".join(dict.fromkeys(edit.describe() for edit in edits))
            yield Forcing(description, edits=tuple(edits), is_one_sided=not is_common[1])


def _by_its_settings(codes: tuple[Code, Code], plan: Sequence[Edit]) -> Forcing | None:
    """The same way, with the modes on it chosen as a user would."""
    modes = {edit: mode for edit in plan if (mode := _mode(edit.head))}
    chosen = {mode[0]: mode[1] for edit, mode in modes.items() if edit.value and mode[2]}
    names = {mode[0]: mode[2] for mode in modes.values()}
    edits = tuple(x for x in plan if x not in modes or modes[x][0] not in chosen)
    if not (chosen and all(same_heads(code, edit) for code in codes for edit in edits)):
        return None
    overrides = tuple(Override(names[subject], value) for subject, value in chosen.items())
    parts = [each.describe() for each in overrides] + [each.describe() for each in edits]
    return Forcing(" and ".join(dict.fromkeys(parts)), edits=edits, overrides=overrides)


def _by_its_switches(codes: tuple[Code, Code], plan: Sequence[Edit]) -> Forcing | None:
    """A constant such as `USE_LSTM` also decides what the rest of the program builds."""
    names = {edit: last_name(edit.head.test) for edit in plan if isinstance(edit.head, ast.If)}
    switches = {edit: name for edit, name in names.items() if _is_switch(codes[0], name)}
    edits = tuple(each for each in plan if each not in switches)
    if not (switches and all(same_heads(code, edit) for code in codes for edit in edits)):
        return None
    overrides = tuple(dict.fromkeys(Override(name, x.value) for x, name in switches.items()))
    description = " and ".join([*map(Override.describe, overrides), *map(Edit.describe, edits)])
    return Forcing(description, edits=edits, overrides=overrides)


def _is_switch(code: Code, name: str) -> bool:
    definition = re.compile(rf"^\s*{name} *= *(True|False)\b".encode(), re.MULTILINE)
    return name.isupper() and any(map(definition.search, code.files.values()))


def modes_before(
    code: Code, missed: Sequence[Statement], ran: Coverage
) -> tuple[set[str], set[str]]:
    """Those that lines wait for, as `ddpg` in `if algorithm == "ddpg"`, and those in their way."""
    edits = (x for each in missed for x in _way_to(code, each.path, each.lines.start, ran))
    modes = [(mode[1], edit.value) for edit in edits if (mode := _mode(edit.head))]
    return {name for name, taken in modes if taken}, {name for name, taken in modes if not taken}


def lines_of_modes(code: Code, overrides: Sequence[Override]) -> Iterator[str]:
    """Each `path:line` that only these settings lead to."""
    chosen = {(each.value, each.name) for each in overrides}
    for path in code.files:
        for head in (x for x in ast.walk(code.tree(path)) if isinstance(x, ast.If)):
            if (_mode(head) or ())[1:] in chosen:
                yield from (f"{path}:{line}" for node in head.body for line in lines_of(node))


def _way_to(code: Code, path: str, line: int, ran: Coverage, depth: int = 0) -> list[Edit]:
    """The conditions around a line, and around a call of its function if that never ran."""
    edits = [Edit(path, *found) for found in _conditions(code.tree(path), line, path, ran)]
    functions = (x for x in ast.walk(code.tree(path)) if isinstance(x, ast.FunctionDef))
    around = (x for x in functions if x.lineno < line and line in lines_of(x))
    function = next((x for x in around if not ran.entered(path, x)), None)
    if function is None or depth == MAX_CALLERS:
        return edits
    classes = (x for x in code.definitions(path).values() if function in x.body)
    unused = [x.name for x in classes if isinstance(x, ast.ClassDef) and not ran.entered(path, x)]
    for name in (*unused, function.name):
        for caller in filter(ran.loaded, code.files):
            for use in _uses(code.tree(caller), name):
                if outer := _way_to(code, caller, use.lineno, ran, depth + 1):
                    return [*outer, *edits]
        if picks := _picks_of(code, name, ran):
            return [picks[0], *edits]
    return edits


def _uses(tree: ast.Module, name: str) -> list[ast.expr]:
    """Calls first. A function or class may also be chosen in one place and called in another."""
    if name not in words(tree):
        return []
    calls = [x for x in ast.walk(tree) if isinstance(x, ast.Call)]
    chosen = [x.value for x in ast.walk(tree) if isinstance(x, ast.Assign | ast.Return) and x.value]
    passed = [each for call in calls for each in (*call.args, *(x.value for x in call.keywords))]
    return [x for x in (*(call.func for call in calls), *chosen, *passed) if last_name(x) == name]


def _picks_of(code: Code, function: str, ran: Coverage) -> list[Edit]:
    """As in `read = attend if use_attention else glance`."""
    return [
        Edit(path, node, side is node.body)
        for path in filter(ran.loaded, code.files)
        for node in ast.walk(code.tree(path))
        if isinstance(node, ast.IfExp)
        for side in (node.body, node.orelse)
        if last_name(side.func if isinstance(side, ast.Call) else side) == function
    ]


def _optional_path(edit: Edit) -> str | None:
    """The name in `if load_path is not None`, whose branch needs a path and not just forcing."""
    match edit.head:
        case ast.If(ast.Compare(subject, [test], [ast.Constant(None | "")])):
            wants_one = isinstance(test, ast.IsNot | ast.NotEq) == edit.value
        case ast.If(subject):
            wants_one = edit.value
        case _:
            return None
    return name if wants_one and PATH_NAME.fullmatch(name := dotted(subject)) else None


def _with_rival_modes(code: Code, edits: list[Edit]) -> list[Edit]:
    """Making `mode == "soft"` false must make `mode == "hard"` true, or half of each would run."""
    rivals = []
    for edit in edits:
        subject, name, _ = _mode(edit.head) or ("", "", "")
        heads = [x for x in ast.walk(code.tree(edit.path)) if isinstance(x, ast.If) and subject]
        others = {mode[1]: x for x in heads if (mode := _mode(x)) and mode[0] == subject}
        others.pop(name, None)
        for place, head in enumerate(others.values()):
            rivals.append(Edit(edit.path, head, not (edit.value or place)))
    own = {ast.dump(subject_of(edit.head)) for edit in edits}
    return [*edits, *(edit for edit in rivals if ast.dump(subject_of(edit.head)) not in own)]


def _mode(head: Head) -> tuple[str, str, str] | None:
    """What is tested, the text that it is compared with, and its last name if it has one."""
    match head:
        case ast.If(ast.Compare(subject, [ast.Eq()], [ast.Constant(str() as name)])):
            return ast.dump(subject), name, last_name(subject)
    return None


def _loops_around(code: Code, place: str) -> list[Edit]:
    """Outermost first."""
    path, _, line = place.rpartition(":")
    loops = [node for node in ast.walk(code.tree(path)) if isinstance(node, ast.For | ast.While)]
    return [Edit(path, loop) for loop in loops if int(line) in lines_of(loop)]


def _conditions(
    parent: ast.AST, line: int, path: str, coverage: Coverage
) -> Iterator[tuple[Head, bool]]:
    def ran(block: list[ast.stmt]) -> bool:
        return coverage.ran(path, range(block[0].lineno, lines_of(block[-1]).stop))

    for name in ("body", "orelse", "finalbody"):
        block: list[ast.stmt] = getattr(parent, name, [])
        for position, node in enumerate(block):
            if line not in lines_of(node):
                continue
            if isinstance(parent, ast.If) and not ran(block) and not is_main_guard(parent):
                yield parent, name == "body"
            elif isinstance(parent, ast.For) and name == "body" and not ran(block):
                yield from [(parent, False)] if coverage.ran(path, lines_of(parent.iter)) else []
            for earlier in [] if ran(block[position:]) else block[:position]:
                if isinstance(earlier, ast.If) and _leaves(earlier.body[-1]):
                    yield from [(earlier, False)] if ran(earlier.body) else []
            yield from _conditions(node, line, path, coverage)
            return


def _leaves(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function)):
            return dotted(function) in ("exit", "quit", "sys.exit")
    return isinstance(statement, _JUMPS)
