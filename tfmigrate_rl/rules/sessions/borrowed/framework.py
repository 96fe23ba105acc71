"""Make a trainer's config ask for eager policies."""

import ast

from tfmigrate_rl.analysis.trainers import EAGER, FRAMEWORK, Trainer
from tfmigrate_rl.editing.calls import setting
from tfmigrate_rl.editing.editor import Editor


def make_eager(editor: Editor, trainer: Trainer) -> None:
    key, value, config = editor.string(FRAMEWORK), editor.string(EAGER), trainer.config
    if trainer.settings:
        for each in trainer.settings:
            editor.replace(each, value)
    elif config is trainer.call:
        editor.edit_call(trainer.call, (), setting({"config": f"{{{key}: {value}}}"}))
    elif isinstance(config, ast.Dict):
        _add_entry(editor, config, f"{key}: {value}")
    elif isinstance(config, ast.Call) and ast.unparse(config.func) == "dict":
        editor.edit_call(config, (), setting({FRAMEWORK: value}))
    elif config is not None:
        statement = trainer.module.statement(config)
        if isinstance(statement, ast.Assign) and statement.value is config:
            editor.insert_after(
                statement, f"{editor.original(statement.targets[0])}[{key}] = {value}"
            )
        else:
            editor.replace(config, lambda text: f"{{**{text}, {key}: {value}}}")


def _add_entry(editor: Editor, config: ast.Dict, entry: str) -> None:
    if not config.values:
        editor.replace(config, f"{{{entry}}}")
        return
    last = config.keys[-1] or config.values[-1]
    gap = f"\n{editor.margin(last)}" if last.lineno > config.lineno else " "
    editor.replace(config.values[-1], lambda text: f"{text},{gap}{entry}")
