"""In a feed dict that stays a dict, each placeholder becomes the name of its parameter."""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.values import Place
from tfmigrate_rl.rules.sessions.naming import base_name
from tfmigrate_rl.rules.sessions.plan.program import Program


def write_keys(step: Step, program: Program, consumed: set[ast.AST]) -> None:
    keys: dict[ast.expr, tuple[Module, set[str]]] = {}
    listed: dict[ast.AST, set[Place]] = defaultdict(set)
    for trace in program.traces:
        for variable, lists in trace.listed.items():
            listed[variable] |= lists
        for node, (module, names) in trace.keys.items():
            keys.setdefault(node, (module, set()))[1].update(names)
    for node, (module, names) in keys.items():
        if node in consumed:
            continue
        bindings = module.bindings(node) if isinstance(node, ast.Name) else []
        reaching = [each for each in bindings if node in program.uses.get(each, ())]
        sources = set[Place]().union(*(listed[each] for each in (node, *reaching)))
        if sources and (len(names) != 1 or not reaching):
            for source in sources:
                _spell_list(step, program, *source)
        elif len(names) == 1 and "" not in names:
            editor = step.editor(module)
            editor.replace(node, editor.string(min(names)))
        else:
            message = f"the key `{ast.unparse(node)}` is one placeholder or another"
            raise Declined(module, node, refusals.UNKNOWN_FEED, message)


def _spell_list(step: Step, program: Program, module: Module, literal: ast.AST) -> None:
    """A list of placeholders that is there to be zipped with their values."""
    names = {}
    for frame in (frame for sheet in program.sheets for frame in sheet.frames):
        for execution in frame.executions.values():
            for node, value in execution.reads.mentions.items():
                if module.parent(node) is literal and not execution.is_graph:
                    names[node] = getattr(value, "name", "") or base_name(
                        getattr(value, "target", node)
                    )
                elif execution.is_graph and getattr(value, "literal", None) == (module, literal):
                    message = "this list of placeholders gives both keys and inputs"
                    raise Declined(frame.module, node, refusals.UNKNOWN_FEED, message)
    if len(names) != len(literal.elts):  # type: ignore[attr-defined]
        raise Declined(module, literal, refusals.UNKNOWN_FEED, "not all of this list can be seen")
    editor = step.editor(module)
    for node, name in names.items():
        editor.replace(node, editor.string(name))
