"""Cell classes that are chosen at run time, or that a project derives from."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.editing.syntax import inside, reads_of
from tfmigrate_rl.rules.sharing.expressions import own_attribute

_TAKEN_ALIKE = words("num_units forget_bias state_is_tuple activation reuse")
_OF_TF1_LAYERS = words(
    "name dtype scope_name graph losses updates add_loss add_update variables weights "
    "trainable_variables trainable_weights non_trainable_variables non_trainable_weights "
    "get_initial_state get_config _scope _reuse _dtype _name _base_name _trainable_weights"
)


def is_called_plainly(module: Module, node: ast.expr) -> bool:
    """Whether all that happens to the class is calls that its counterpart takes as they are."""
    match parent := module.parent(node):
        case ast.Call(function, arguments, keywords) if function is node:
            is_short = len(arguments) < 2 and not any(type(x) is ast.Starred for x in arguments)
            return is_short and all(each.arg in _TAKEN_ALIKE for each in keywords)
        case ast.IfExp() | ast.Dict() | ast.Subscript():
            return is_called_plainly(module, parent)
        case ast.Assign([ast.Name() as name]) if module.function(name):
            return all(is_called_plainly(module, each) for each in reads_of(module, name))
        case ast.arguments(defaults=defaults) if node in defaults:
            parameter = [*parent.posonlyargs, *parent.args][defaults.index(node) - len(defaults)]
            uses = module.uses(module.namespace(parameter), parameter.arg)
            return all(is_called_plainly(module, each) for each in uses)
    return False


def lacking_member(project: Project, module: Module, base: ast.expr) -> str | None:
    """What the subclass takes from TF1's base, and the added one does not have."""
    cls = module.parent(base)
    assert cls is not None
    family = [Definition(module, cls), *project.subclasses(Definition(module, cls))]
    attributes = [
        node
        for each in family
        for node in inside(each.node, ast.Attribute)
        if own_attribute(each.module, node) in _OF_TF1_LAYERS
        and not project.method(each, node.attr)
    ]
    own = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    return next((node.attr for node in attributes if node.attr not in own), None)
