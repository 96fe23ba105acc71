"""A moving average that is given no variables keeps all the trainable ones."""

import ast

from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.analysis.tf_api.makers import maker
from tfmigrate_rl.editing.calls import setting
from tfmigrate_rl.rules.name_uses import File


def spell_out_averaged(file: File) -> None:
    """The rules for sharing and sessions then find a list that they know."""
    for call in file.module.nodes(ast.Call):
        match call:
            case ast.Call(ast.Attribute(average, "apply"), [], []):
                if entry(maker(file.project, file.module, average)).role is Role.MOVING_AVERAGE:
                    listed = setting({"var_list": f"{file.tf}.trainable_variables()"})
                    file.step.editor(file.module).edit_call(call, ("var_list",), listed)
                    file.step.fixed(file.module, call, "TF2 has no list of all trainable variables")
