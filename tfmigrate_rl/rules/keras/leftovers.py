"""Keras 2 code that fails on Keras 3, and that no rule has mended.

The members that models, layers, optimizers, tensors and variables have lost come from the
installed versions. While such a finding stands, the programs that load its file are left whole.

```python
model.add_loss(K.mean(K.square(mean)))  # a Keras 3 model takes no symbolic loss
```
"""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.analysis.tf_api.makers import own_class
from tfmigrate_rl.rules.keras import refusals, tables
from tfmigrate_rl.rules.keras.file import KerasFile, on_each_file
from tfmigrate_rl.rules.keras.kinds import Kind
from tfmigrate_rl.rules.keras.names import is_op
from tfmigrate_rl.rules.rule import Rule

_OWNERS = {
    "model": Kind.MODEL,
    "layer": Kind.LAYER,
    "optimizer": Kind.OPTIMIZER,
    "tensor": Kind.TENSOR,
    "variable": Kind.VARIABLE,
}
_REMEDIES = {
    "get_updates": "take a tape's gradients and pass them to `apply_gradients`",
    "get_gradients": "use a `tf.GradientTape`",
    "minimize": "take a tape's gradients and pass them to `apply_gradients`",
    "updates": "call the model with `training=True`",
    "get_weights": "read its `variables`",
    "weights": "read its `variables`",
    "to_yaml": "use `to_json`",
    "eval": "call the model on a value",
}
# What the recurrent layers and the optimizers with such an argument still have.
_OF_SOME = ("stateful", "reset_states", "states", "model", "dynamic")


def _report_members(file: KerasFile) -> None:
    gone = tables.gone_members()
    for node in file.module.nodes(ast.Attribute):
        if not isinstance(node.ctx, ast.Load) or node.attr in _OF_SOME:
            continue
        for owner, kind in _OWNERS.items():
            if node.attr not in gone[owner] or not file.is_a(node.value, kind):
                continue
            is_set = any(file.origins.stores(file.module, node)) and not own_class(
                file.module, node
            )
            if not (is_set or file.is_overridden(node)):
                remedy = _REMEDIES.get(node.attr, "see what Keras 3 offers in its place")
                file.refuse(node, refusals.GONE, f"a Keras {owner} has no `{node.attr}`: {remedy}")


def _report_graph_code(file: KerasFile) -> None:
    module = file.module
    for call, _ in file.method_calls(Kind.MODEL, "add_loss", "add_metric"):
        if file.kinds.symbolic_arguments(module, call):
            file.refuse(call, refusals.SYMBOLIC_TENSOR, "a model takes no symbolic loss or metric")
    for call in module.nodes(ast.Call) if file.era.is_keras_2 else ():
        name = file.project.tf_call(module, call) or ""
        if name == "keras.backend.gradients":
            file.refuse(call, refusals.GONE, "`K.gradients` needs a graph: use a `tf.GradientTape`")
        elif is_op(name) and any(_is_description(file, each) for each in call.args):
            message = "this computes with a placeholder outside the functions that are fed it"
            file.refuse(call, refusals.SYMBOLIC_TENSOR, message)


def _is_description(file: KerasFile, node: ast.expr) -> bool:
    found = file.origins.of(file.module, node)
    return any(file.project.tf_call(x.module, x.node) == "TensorSpec" for x in found)


def _report_subclasses(file: KerasFile) -> None:
    module, project = file.module, file.project
    for cls in module.nodes(ast.ClassDef):
        bases = project.base_names(Definition(module, cls))
        methods = {each.name for each in cls.body if isinstance(each, ast.FunctionDef)}
        is_optimizer = any("keras.optimizers." in each for each in bases)
        if is_optimizer and methods & {"get_updates", "_resource_apply_dense"}:
            file.refuse(cls, refusals.GONE, "a Keras 3 optimizer defines `update_step` instead")
    for node in module.nodes(ast.Attribute):
        owner = own_class(module, node) if isinstance(node.ctx, ast.Store) else None
        if owner and project.is_keras_layer(Definition(module, owner)):
            if node.attr in ("trainable_weights", "non_trainable_weights"):
                file.refuse(node, refusals.GONE, f"`{node.attr}` cannot be set: use `add_weight`")
            elif file.called(module.assigned(node)) == "backend.variable":
                message = "a layer no longer trains a `K.variable`: use `add_weight`"
                file.refuse(node, refusals.OTHER_NUMBERS, message)


def _tie_program(file: KerasFile) -> None:
    """Keras 3 runs a program only whole, so that is also how it must be verified."""

    def is_migrated(module: Module) -> bool:
        is_changed = module.text != file.step.original.modules[module.path].text
        return is_changed and not opens_session(file.project, module)

    if is_migrated(file.module) and file.era.is_keras_2:
        for other in filter(is_migrated, file.origins.programs.imported(file.module)):
            file.step.tie(file.module, other)


def _report(file: KerasFile) -> None:
    # Where a session stays, so does all of its graph, and that has its own findings.
    if not any(opens_session(file.project, each) for each in file.near):
        _report_members(file)
        _report_graph_code(file)
    _report_subclasses(file)


_REFUSALS = (refusals.GONE, refusals.SYMBOLIC_TENSOR, refusals.OTHER_NUMBERS, refusals.KERAS_STAYS)
RULE = Rule("TFM510", "keras-2-api", __doc__, _REFUSALS, on_each_file(_report, _tie_program))
