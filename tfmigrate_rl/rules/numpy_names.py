"""NumPy names that are gone would stop a lifted program as surely as TF1's."""

import ast
from pathlib import Path

from tfmigrate_rl.analysis.programs import Programs
from tfmigrate_rl.rules.removed_numpy import respell_numpy
from tfmigrate_rl.rules.rule import Step


def modernise_numpy(step: Step, lifted: set[Path]) -> None:
    """In the lifted files, in the scripts that use them, and in files whose functions they call."""
    project, programs = step.project, Programs(step.project)
    changed = [project.modules[path] for path in sorted(lifted)]
    scripts = (each for each in project if each in programs.scripts and each.path not in lifted)
    changed += [each for each in scripts if not programs.imported(each).isdisjoint(changed)]
    called = {
        getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        for module in changed
        for call in module.nodes(ast.Call)
    }
    for module in dict.fromkeys(x for each in changed for x in (each, *programs.imported(each))):
        functions = {each.name for each in module.nodes(ast.FunctionDef)}
        if project.editable(module) and (module in changed or functions & called):
            respell_numpy(step, module)
