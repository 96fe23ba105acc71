"""An iterator that a loop turns into ops becomes a list, since a function may be traced again."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.syntax import inside, reads_of
from tfmigrate_rl.rules.plain.reading import ITERATORS
from tfmigrate_rl.rules.rule import Step


def make_lists(step: Step, files: list[Module]) -> None:
    for module in files:
        for statement in module.nodes(ast.Assign):
            match statement:
                case ast.Assign([ast.Name() as name], ast.Call(ast.Name(maker)) as made):
                    reads = reads_of(module, name) if maker in ITERATORS else []
                    if len(reads) == 1 and _builds_from(step, module, reads[0]):
                        step.editor(module).replace(made, lambda text: f"list({text})")


def _builds_from(step: Step, module: Module, read: ast.Name) -> bool:
    loop = module.parent(read)
    return isinstance(loop, ast.For | ast.comprehension) and any(
        step.project.tf_call(module, call) or getattr(call.func, "attr", "").startswith("assign")
        for call in inside(module.statement(read), ast.Call)
    )
