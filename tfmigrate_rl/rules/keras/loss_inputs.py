"""A loss that reads one of its model's inputs, as policy gradients read their advantages.

In Keras 3 an `Input` has no value while the model trains. The model becomes one that tells its
loss what each input holds for the batch.

```python
actor = Model([state, advantage], probabilities)
actor.compile(optimizer, loss=ppo_loss(advantage))
```

becomes

```python
actor = ModelWithInputsInLoss([state, advantage], probabilities)
actor.compile(optimizer, loss=lambda y_true, y_pred: ppo_loss(actor.fed(advantage))(y_true, y_pred))
```
"""

import ast

from tfmigrate_rl.analysis.arguments import all_arguments, argument
from tfmigrate_rl.analysis.module import Function
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.keras import refusals
from tfmigrate_rl.rules.keras.file import KerasFile, on_each_file
from tfmigrate_rl.rules.keras.kinds import Kind
from tfmigrate_rl.rules.keras.names import method_name
from tfmigrate_rl.rules.rule import Rule


def _mend_losses(file: KerasFile) -> None:
    for call, method in file.method_calls(Kind.MODEL, "compile"):
        given = argument(call, "loss", 1)
        losses = given.values if isinstance(given, ast.Dict) else getattr(given, "elts", [given])
        for loss in filter(None, losses):
            reads = _tensors_read(file, loss)
            if reads and not _mend(file, call, method.value, loss, reads):
                message = (
                    "this loss reads a tensor that is not a listed input of a model built here"
                )
                file.refuse(reads[0], refusals.SYMBOLIC_TENSOR, message)


def _tensors_read(file: KerasFile, loss: ast.expr) -> list[ast.expr]:
    """The arguments of the function that makes a loss, or what the loss takes from around it."""
    module = file.module
    if isinstance(loss, ast.Call):
        candidates = all_arguments(loss)
    else:
        bodies = module.bindings(loss) if isinstance(loss, ast.Name) else [loss]
        candidates = [
            name
            for body in bodies
            if isinstance(body, Function)
            for name in inside(body, ast.Name)
            if all(body not in module.ancestors(each) for each in module.bindings(name))
        ]
    unfed = (each for each in candidates if method_name(module.parent(each)) != "fed")
    return [each for each in unfed if file.kinds.of(module, each) == Kind.TENSOR]


def _mend(
    file: KerasFile, call: ast.Call, model: ast.expr, loss: ast.expr, reads: list[ast.expr]
) -> bool:
    module, editor = file.module, file.editor
    made = [x.node for x in file.origins.of(module, model) if x.module is module]
    made = [x for x in made if module.function(x) is module.function(call)]
    if (
        len(made) != 1
        or not isinstance(made[0], ast.Call)
        or file.called(made[0]) != "models.Model"
    ):
        return False
    inputs = argument(made[0], "inputs", 0)
    listed = {ast.unparse(each) for each in getattr(inputs, "elts", [inputs]) if each}
    names = [x for each in (model, *reads) for x in inside(each, ast.Name)]
    is_rebound = any(len(module.bindings(name)) > 1 for name in names)
    if is_rebound or not listed.issuperset(map(ast.unparse, reads)):
        return False
    editor.replace(made[0].func, file.support("ModelWithInputsInLoss"))
    for read in reads:
        editor.replace(read, f"{ast.unparse(model)}.fed({ast.unparse(read)})")
    if isinstance(loss, ast.Call):
        editor.replace(loss, lambda text: f"lambda y_true, y_pred: {text}(y_true, y_pred)")
    file.fixed(loss, "a loss can no longer read an `Input`")
    return True


_REFUSALS = (refusals.SYMBOLIC_TENSOR, refusals.KERAS_STAYS)
RULE = Rule("TFM506", "keras-loss-input", __doc__, _REFUSALS, on_each_file(_mend_losses))
