"""All the edits for one plan."""

import ast

from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions.plan.program import Program
from tfmigrate_rl.rules.sessions.plan.resets import resetting_runs
from tfmigrate_rl.rules.sessions.write import removal
from tfmigrate_rl.rules.sessions.write.api import ApiChanges
from tfmigrate_rl.rules.sessions.write.definitions import Definitions
from tfmigrate_rl.rules.sessions.write.keys import write_keys
from tfmigrate_rl.rules.sessions.write.layouts import Layout
from tfmigrate_rl.rules.sessions.write.names import Names
from tfmigrate_rl.rules.sessions.write.sites import Sites, needs_keywords
from tfmigrate_rl.rules.sessions.write.staleness import check_handles


def write(step: Step, program: Program) -> None:
    resets = set[ast.Call]().union(*map(resetting_runs, program.traces))
    for site in (site for sites in program.sites.values() for site in sites):
        for piece in site.pieces if needs_keywords(site.run) else ():
            if piece.request:
                piece.request.final.keywords = True
    names = Names(step, program)
    layouts = {
        function: Layout(sheet, function, names, program.uses, step.imported_names(sheet.module))
        for sheet, functions in program.functions.items()
        for function in functions
    }
    for function, layout in layouts.items():
        made_up = (function.name, *layout.names.values(), *layout.locals.values())
        step.reserve(layout.sheet.module, made_up)
    inside = {node for layout in layouts.values() for node in layout.nodes}
    _write_mentions(step, program, names, inside)
    gone = ApiChanges(step, program, resets).write()
    sites = Sites(step, program, names, layouts, resets)
    for found in program.sites.values():
        sites.write(found)
    write_keys(step, program, sites.consumed)
    removal.remove(step, gone, set(program.sites))
    for sheet in program.functions:
        check_handles(program, sheet, inside)
        Definitions(step, program, sheet, names, layouts).write()


def _write_mentions(step: Step, program: Program, names: Names, inside: set[ast.AST]) -> None:
    """Plain Python that passed a tensor around now passes its function."""
    done = set(inside)
    for frame in (frame for sheet in program.sheets for frame in sheet.frames):
        for execution in frame.executions.values():
            for node in execution.reads.mentions.keys() - done:
                done.add(node)
                editor = step.editor(frame.module)
                if node in program.peeks:
                    text = names.handle(node)
                    maybe = f"getattr({text}, {editor.string('output_spec')}, None)"
                    editor.replace(node, maybe if node in program.tests else f"{text}.output_spec")
                elif node in names.handles and not execution.is_graph:
                    editor.replace(node, names.handles[node])
