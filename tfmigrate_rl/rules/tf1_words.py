"""Rename the variables whose names speak of things that a migrated program no longer has."""

import ast
from functools import partial

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.layout import shift_continuations
from tfmigrate_rl.rules.rule import Step

TF1_WORDS = {"placeholder": "spec", "feed_dict": "feeds"}


def rename_tf1_words(step: Step, module: Module) -> None:
    """A `feed_dict` is now a dict of arguments, and a `placeholder` a spec."""
    editor = step.editor(module)
    functions = {node.name for node in module.nodes(ast.FunctionDef)}
    for old, wanted in TF1_WORDS.items():
        nodes: list[ast.AST] = [
            x for x in module.nodes(ast.Name) if x.id == old and module.bindings(x)
        ]
        nodes += [x for x in module.nodes(ast.arg) if x.arg == old]
        keywords = [x for x in module.nodes(ast.keyword) if x.arg == old]
        stays = any(
            getattr(getattr(module.parent(x), "func", 0), "attr", "") in ("run", "eval")
            for x in keywords
        )
        imported = any((x.asname or x.name) == old for x in module.nodes(ast.alias))
        if old in functions or stays or imported or wanted in module.identifiers:
            continue
        for node in [*nodes, *keywords]:
            start = editor.span(node)[0]
            editor.replace_span((start, start + len(old)), wanted)
            statement = module.statement(node)
            if getattr(statement, "targets", None) == [node]:
                editor.replace(statement, partial(_realigned, by=len(wanted) - len(old)))


def _realigned(text: str, by: int) -> str:
    is_hanging = text.partition("\n")[0].rstrip().endswith(("(", "[", "{", "\\"))
    return text if is_hanging else shift_continuations(text, by)
