"""Make a trainer's config ask for eager policies."""

import ast

from tfmigrate_rl.analysis.dict_flow import Thing
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.trainers import EAGER, FRAMEWORK, Ray, Trainer
from tfmigrate_rl.editing import dicts
from tfmigrate_rl.editing.calls import setting
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.rules.rule import Step


def files_to_edit(trainer: Trainer) -> set[Module]:
    if trainer.config and not trainer.is_in_sight:
        return {trainer.config[0], *(each.module for each in trainer.frameworks)}
    if trainer.frameworks:
        return {each.module for each in trainer.frameworks}
    return {_origin(each).module for each in trainer.things} or {trainer.module}


def make_eager(step: Step, trainers: list[Trainer]) -> None:
    for entry in {each for trainer in trainers for each in trainer.frameworks}:
        editor = step.editor(entry.module)
        editor.replace(entry.value, editor.string(EAGER))
    unsaid = (each for each in trainers if each.is_in_sight and not each.frameworks)
    for thing in {_origin(thing) for trainer in unsaid for thing in trainer.things}:
        _add_framework(step, thing)
    for module, node in {x.config for x in trainers if x.config and not x.is_in_sight}:
        _override(step.editor(module), node)
    for trainer in (each for each in trainers if not each.things):
        assert isinstance(trainer.call, ast.Call)
        editor = step.editor(trainer.module)
        config = f"{{{editor.string(FRAMEWORK)}: {editor.string(EAGER)}}}"
        editor.edit_call(trainer.call, ("config",), setting({"config": config}))


def _origin(config: Thing) -> Thing:
    """For what a function of the project gives, the dict that it makes."""
    called = ast.unparse(getattr(config.node, "func", config.node)).rpartition(".")[2]
    match list(config.bases):
        case [made] if made.module.function_name(made.node) == called:
            return made
    return config


def _add_framework(step: Step, config: Thing) -> None:
    editor, node = step.editor(config.module), config.node
    key, value = editor.string(FRAMEWORK), editor.string(EAGER)
    statement = config.module.statement(node)
    if isinstance(node, ast.Dict):
        place = node.col_offset, editor.margin(node), editor.unit
        editor.replace(node, lambda text: dicts.with_entries(text, (), [f"{key}: {value}"], *place))
    elif config.kind is Ray.BUILDER:
        editor.replace(node, lambda text: f"{text}.framework({value})")
    elif isinstance(node, ast.Call) and ast.unparse(node.func) == "dict":
        editor.edit_call(node, (), setting({FRAMEWORK: value}))
    elif isinstance(statement, ast.Assign) and statement.value is node:
        editor.insert_after(statement, f"{editor.original(statement.targets[0])}[{key}] = {value}")
    else:
        _override(editor, node)


def _override(editor: Editor, config: ast.AST) -> None:
    entry = f"{editor.string(FRAMEWORK)}: {editor.string(EAGER)}"
    spread = "**({})" if isinstance(config, ast.IfExp | ast.BoolOp) else "**{}"
    editor.replace(config, lambda text: f"{{{spread.format(text)}, {entry}}}")
