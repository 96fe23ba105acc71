"""The faithful form: each function is traced in the place of its statements."""

import warnings
from pathlib import Path

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Program, Purpose
from tfmigrate_rl.rules.sessions.flow.needs import Needs
from tfmigrate_rl.rules.sessions.write.api import respell_api
from tfmigrate_rl.rules.sessions.write.definitions import Definitions
from tfmigrate_rl.rules.sessions.write.names import Names
from tfmigrate_rl.rules.sessions.write.removal import remove
from tfmigrate_rl.rules.sessions.write.sites import Sites
from tfmigrate_rl.rules.sessions.write.spacing import spaced
from tfmigrate_rl.rules.sessions.write.specs import Specs
from tfmigrate_rl.rules.sessions.write.staleness import check_routes
from tfmigrate_rl.rules.sessions.write.variables import Variables
from tfmigrate_rl.sources.origins import MappedText


def write(step: Step, programs: list[Program], needs: Needs) -> dict[Path, MappedText]:
    """The new texts. Raises `Declined`, and adds to `needs` whatever might help."""
    for program in programs:
        _edit(step, program, needs)
    texts = {path: spaced(text) for path, text in step.texts().items()}
    for path, text in texts.items():
        try:
            with warnings.catch_warnings(action="ignore"):  # they are about the user's own code
                compile(text, str(path), "exec", dont_inherit=True)
        except SyntaxError as error:
            module = step.project.modules[path]
            message = f"the rewrite of this file would not be valid Python ({error.msg})"
            raise Declined(module, module.tree, refusals.TANGLED, message) from error
    return texts


def _edit(step: Step, program: Program, needs: Needs) -> None:
    names = Names(step, program)
    variables = {
        function: Variables(program, function, names, step.imported_names(scope.module))
        for scope, functions in program.functions.items()
        for function in functions
    }
    for function, own in variables.items():
        made_up = (names.of[function], *own.names.values(), *own.locals.values())
        step.reserve(function.scope.module, made_up)
    _write_mentions(step, program, names)
    respell_api(step, program)
    sites = Sites(step, names, variables, needs)
    for run in program.runs:
        sites.write(run)
    for (module, key), name in program.keys.items():
        step.editor(module).replace(key, step.editor(module).string(name))
    remove(step, program)
    for scope in program.functions:
        check_routes(program, scope, names)
        specs = Specs(step, program, scope, names, variables, needs)
        Definitions(step, program, scope, names, variables, specs).write()
    step.tie(*program.changed)


def _write_mentions(step: Step, program: Program, names: Names) -> None:
    """Plain Python that passed a tensor around now passes its function."""
    for (module, node), purpose in program.mentions.items():
        editor = step.editor(module)
        if purpose is Purpose.TESTS:
            attribute = editor.string("output_spec")
            editor.replace(node, f"getattr({names.handle(node)}, {attribute}, None)")
        elif purpose is Purpose.READS_SHAPE:
            editor.replace(node, f"{names.handle(node)}.output_spec")
        elif node in names.handles:
            editor.replace(node, names.handles[node])
