"""A TensorFlow op on a tensor of a functional model, which Keras 3 rejects.

It becomes the Keras op that computes the same, or else goes into a `Lambda` layer.

```python
q = value + advantage - tf.reduce_mean(advantage, axis=1, keepdims=True)
unit = tf.math.l2_normalize(hidden, axis=1)
```

becomes

```python
q = value + advantage - tf.keras.ops.mean(advantage, axis=1, keepdims=True)
unit = tf.keras.layers.Lambda(lambda x: tf.math.l2_normalize(x, axis=1))(hidden)
```
"""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import all_arguments, bind
from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.keras import refusals
from tfmigrate_rl.rules.keras.file import KerasFile, on_each_file
from tfmigrate_rl.rules.keras.kinds import Kind
from tfmigrate_rl.rules.keras.names import is_op
from tfmigrate_rl.rules.rule import Rule

_UNARY = "abs exp log square tanh sigmoid softplus relu sin cos sign negative stop_gradient"
_BINARY = "add subtract multiply divide maximum minimum"
_REDUCTIONS = ("mean", "sum", "max", "min", "prod")
# The op in `keras.ops`, and the old parameters in its order. Those after `|` keep their names.
_OPS = {
    **{name: (name, "x |") for name in _UNARY.split()},
    **{name: (name, "x y |") for name in _BINARY.split()},
    **{f"reduce_{name}": (name, "input_tensor | axis keepdims") for name in _REDUCTIONS},
    **{f"backend.{name}": (name, "x | axis keepdims") for name in _REDUCTIONS},
    "sqrt": ("sqrt", "x |"),
    "pow": ("power", "x y |"),
    "matmul": ("matmul", "a b |"),
    "softmax": ("softmax", "logits | axis"),
    "clip_by_value": ("clip", "t clip_value_min clip_value_max |"),
    "backend.clip": ("clip", "x min_value max_value |"),
    "concat": ("concatenate", "values | axis"),
    "stack": ("stack", "values | axis"),
    "expand_dims": ("expand_dims", "input | axis"),
    "squeeze": ("squeeze", "input | axis"),
    "backend.concatenate": ("concatenate", "tensors | axis"),
    "backend.expand_dims": ("expand_dims", "x | axis"),
}
_LAST_AXIS_BY_DEFAULT = ("backend.concatenate", "backend.expand_dims")
_OTHER_IN_BACKEND = ("sqrt", "stack", "relu")
_SYMBOLIC_ALREADY = ("keras.ops.", "keras.activations.", "keras.losses.")


def _op_name(file: KerasFile, node: ast.AST) -> str:
    """That of a TensorFlow op which is given such a tensor."""
    name = file.project.tf_call(file.module, node) or ""
    if not isinstance(node, ast.Call) or not is_op(name) or name.startswith(_SYMBOLIC_ALREADY):
        return ""
    return name if file.kinds.symbolic_arguments(file.module, node) == Kind.TENSOR else ""


def _mend_ops(file: KerasFile) -> None:
    if not file.kinds.may_have_tensors or any(opens_session(file.project, x) for x in file.near):
        return
    wrapped: set[ast.AST] = set()
    calls = sorted(file.module.nodes(ast.Call), key=lambda x: len([*file.module.ancestors(x)]))
    for call in calls:
        if call in wrapped or not (name := _op_name(file, call)):
            continue
        if name.endswith("gradients"):
            file.refuse(call, refusals.SYMBOLIC_TENSOR, "take this gradient with a tape")
        elif _uses_variable(file, call):
            _refuse_variable(file, call)
        elif not _respell(file, call, name):
            wrapped |= _wrap(file, call)
    if any(_op_name(file, call) for call in calls) and file.program_mentions("load_weights"):
        message = "Keras 3 may list the layers of a branching model in another order. "
        message += "Check that the weights of old files reach the right ones."
        file.step.note(file.module, next(x for x in calls if _op_name(file, x)), message)
    for node in file.module.nodes(ast.BinOp):
        if file.kinds.of(file.module, node) == Kind.TENSOR and _uses_variable(file, node):
            _refuse_variable(file, node)


def _refuse_variable(file: KerasFile, node: ast.expr) -> None:
    message = "a model would freeze this variable's value: make it the weight of a layer"
    file.refuse(node, refusals.SYMBOLIC_TENSOR, message)


def _uses_variable(file: KerasFile, node: ast.expr) -> bool:
    parts = (x for x in inside(node, ast.expr) if isinstance(x, ast.Name | ast.Attribute))
    made = (origin for part in parts for origin in file.origins.of(file.module, part))
    makers = ("Variable", "keras.backend.variable")
    return any(file.project.tf_call(x.module, x.node) in makers for x in made)


def _respell(file: KerasFile, node: ast.Call, name: str) -> bool:
    last, is_backend = name.rpartition(".")[2], name.startswith("keras.backend.")
    own = f"backend.{last}" if is_backend else last
    if (own not in _OPS and is_backend and last in _OTHER_IN_BACKEND) or name.startswith("image."):
        return False
    new, signature = _OPS.get(own) or _OPS.get(last) or ("", "")
    by_place, _, by_name = (part.split() for part in signature.partition("|"))
    parameters = (*by_place, *by_name)
    given = bind(node, parameters)
    if not new or given is None or not {*by_place} <= {*given} <= {*parameters, "name"}:
        return False

    def edit(call: EditableCall) -> None:
        call.function = file.spell(f"ops.{new}")
        call.drop("name")
        for index, parameter in enumerate(by_place):
            call.to_position(parameter, index)
        if own in _LAST_AXIS_BY_DEFAULT and "axis" not in call:
            call["axis"] = "-1"

    file.edit_call(node, parameters, edit)
    file.fixed(node, f"`tf.{name}` does not take a Keras tensor")
    return True


def _operands(file: KerasFile, node: ast.expr) -> Iterator[ast.expr]:
    """The largest parts of an op's arguments that the model computes without TensorFlow's ops."""
    if isinstance(node, ast.Call) and _op_name(file, node):
        for each in all_arguments(node):
            yield from _operands(file, each)
    elif any(_op_name(file, x) for x in ast.walk(node)) or isinstance(node, ast.List | ast.Tuple):
        for child in ast.iter_child_nodes(node):
            yield from _operands(file, child) if isinstance(child, ast.expr) else ()
    elif file.kinds.held(file.module, node) == Kind.TENSOR:
        yield node


def _wrap(file: KerasFile, call: ast.Call) -> set[ast.AST]:
    """The nodes that now run inside the layer."""
    editor, module = file.editor, file.module
    operands = list(_operands(file, call))
    inner = set(ast.walk(call)) - {x for each in operands for x in ast.walk(each)}
    names = [x for x in inner if isinstance(x, ast.Name)]
    is_in_loop = any(isinstance(x, ast.For | ast.While) for x in module.ancestors(call))
    varying = sorted(
        {x.id for x in names if any(type(y) is ast.Name for y in module.bindings(x))}
        if is_in_loop
        else {x.id for x in names if len(module.bindings(x)) > 1}
    )
    parameter = next(x for x in ("x", "t", "tensors", "operands") if all(y.id != x for y in names))
    texts = list(dict.fromkeys(editor.original(each) for each in operands))
    for each in operands:
        index = texts.index(editor.original(each))
        editor.replace(each, parameter if len(texts) == 1 else f"{parameter}[{index}]")
    header = ", ".join([parameter, *(f"{name}={name}" for name in varying)])
    given = texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
    layer = file.spell("layers.Lambda")
    editor.replace(call, lambda text: f"{layer}(lambda {header}: {text})({given})")
    file.fixed(call, "TensorFlow's ops do not take a Keras tensor")
    return inner


_REFUSALS = (refusals.SYMBOLIC_TENSOR, refusals.KERAS_STAYS)
RULE = Rule("TFM507", "keras-symbolic-op", __doc__, _REFUSALS, on_each_file(_mend_ops))
