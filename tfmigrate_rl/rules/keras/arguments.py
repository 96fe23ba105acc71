"""An argument that Keras 3 has renamed, moved or removed.

The old and new signatures come from the installed packages. They include the keywords of Keras 1,
which the `keras` package took until 2.3.

```python
model.add(Convolution2D(32, 8, 8, subsample=(4, 4), batch_input_shape=(1, 84, 84, 4)))
model.add(Dense(output_dim=2, init="uniform", name="pi/out"))
model.fit(states, targets, nb_epoch=1)
```

becomes

```python
model.add(Input(batch_shape=(1, 84, 84, 4)))
model.add(Convolution2D(32, (8, 8), strides=(4, 4)))
model.add(Dense(units=2, kernel_initializer="uniform", name="pi_out"))
model.fit(states, targets, epochs=1)
```
"""

import ast
import re

from tfmigrate_rl.analysis.arguments import argument, bind, is_constant
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.syntax import call_around, inside
from tfmigrate_rl.rules.keras import refusals, tables
from tfmigrate_rl.rules.keras.file import KerasFile, on_each_file
from tfmigrate_rl.rules.keras.kinds import Kind
from tfmigrate_rl.rules.keras.names import method_name
from tfmigrate_rl.rules.rule import Rule

_GENERATOR_METHODS = {f"{name}_generator": name for name in ("fit", "evaluate", "predict")}
_RENAMED = {
    "optimizers.": {"lr": "learning_rate"},
    "regularizers.l1": {"l": "l1"},
    "regularizers.l2": {"l": "l2"},
    "layers.ReLU": {"alpha": "negative_slope"},
    "Model.": {
        "nb_epoch": "epochs",
        "generator": "x",
        "samples_per_epoch": "steps_per_epoch",
        "nb_val_samples": "validation_steps",
    },
}
# They tuned speed or logging, and no result depended on them.
_WITHOUT_EFFECT = {
    "Model.": ("workers", "use_multiprocessing", "max_queue_size", "experimental_run_tf_function"),
    "callbacks.TensorBoard": ("batch_size", "write_grads", "embeddings_layer_names"),
    "layers.": ("consume_less",),
}
_ONLY_AT = {
    "sample_weight_mode": "None",
    "target_tensors": "None",
    "reset_metrics": "True",
    "period": "1",
    "mode": "0",
    "dtype": "'float32'",
    "schedule_decay": "0.004",
}
# Keras 3 takes these though its signatures do not say so, or another rule deals with them.
_STILL_TAKEN = frozenset(
    {"name", "trainable", "input_shape", "input_dim", "input_length", "implementation", "alpha"}
    | {"time_major", "dynamic", "fused", "virtual_batch_size", "adjustment", "decay", "weights"}
)
_REMEDIES = {
    "period": "give `save_freq` in batches",
    "target_tensors": "pass the targets to `fit`",
    "reset_metrics": "keep the running values in metrics of your own",
}
_FLOATS = ("lr", "learning_rate", "l", "l1", "l2")
_MERGES = {"sum": "add", "mul": "multiply", "ave": "average", "max": "maximum"}
_FORMATS = {"tf": "channels_last", "th": "channels_first"}
_RECURRENT = ("layers.LSTM", "layers.GRU", "layers.SimpleRNN")


def _below(table: dict[str, dict[str, str]], name: str) -> dict[str, str]:
    return {
        k: v for start, pairs in table.items() if name.startswith(start) for k, v in pairs.items()
    }


class _Call:
    """The changes that one call needs."""

    def __init__(self, file: KerasFile, node: ast.Call, name: str) -> None:
        self._file, self._node, self._name = file, node, name
        self._known = tables.signatures()[name]
        old = self._known.standalone if file.era.is_standalone else self._known.tf_keras
        self._old = old if file.era.is_early else self._known.today
        self._parameters = self._old.positional
        self._given = bind(node, self._parameters) or {
            each.arg: each.value for each in node.keywords if each.arg
        }
        self._renames = {**self._known.keras_1, **_below(_RENAMED, name)}
        self._keywords = [each.arg for each in node.keywords if each.arg]
        self._drops: list[str] = []
        self._before = ""
        self._values: dict[str, str] = {}

    def mend(self) -> None:
        node = self._node
        renames = {x: self._renames[x] for x in self._keywords if x in self._renames}
        has_two_sizes = self._has_two_kernel_sizes()
        moved = None if has_two_sizes else self._first_moved()
        self._find_gone([*self._keywords, *self._parameters[: len(node.args)] * bool(moved)])
        self._find_values()
        self._move_input_shape()
        if not (renames or moved or has_two_sizes or self._drops or self._values):
            return

        def edit(call: EditableCall) -> None:
            if has_two_sizes:
                rows, columns = ("nb_row", "nb_col") if "nb_row" in call else self._parameters[1:3]
                call[rows] = f"({call[rows]}, {call.pop(columns, shift=True)})"
                call.rename("nb_row", "kernel_size")
            call.to_keyword(moved or "")
            for name, value in self._values.items():
                call[name] = value.replace("{}", call.get(name, ""))
            call.drop(*self._drops)
            for old, new in renames.items():
                call.rename(old, new)

        self._file.edit_call(node, self._parameters, edit)
        self._file.editor.replace(node, lambda text: self._before + text)
        changed = dict.fromkeys([*renames, *self._drops, *self._values, *filter(None, [moved])])
        listed = ", ".join(f"`{each}`" for each in changed) or "the kernel's size"
        self._file.fixed(node, f"`{self._name}` no longer takes {listed} in this form")

    def _has_two_kernel_sizes(self) -> bool:
        """Keras 2.3 read three numbers as Keras 1 did, and not as filters, size and strides."""
        if not (self._file.era.is_standalone and re.fullmatch(r"layers.Conv\w*2D", self._name)):
            return False
        sizes = self._node.args[1:]
        if len(sizes) != 2 or any(isinstance(each, ast.Tuple | ast.List) for each in sizes):
            return {"nb_row", "nb_col"} <= set(self._keywords)
        origins = (x for each in sizes for x in self._file.origins.of(self._file.module, each))
        return not any(isinstance(each.node, ast.Tuple | ast.List) for each in origins)

    def _first_moved(self) -> str | None:
        today = self._known.today.positional
        for index, name in enumerate(self._parameters[: len(self._node.args)]):
            if index and today[index : index + 1] != (name,) and name != "alpha":
                return name if bind(self._node, self._parameters) else None
        return None

    def _find_gone(self, names: list[str]) -> None:
        known = self._known
        had = {*known.standalone.names, *known.tf_keras.names, *_REMEDIES}
        harmless = [x for k, v in _WITHOUT_EFFECT.items() if self._name.startswith(k) for x in v]
        for name in names:
            value = self._given.get(name)
            if name in known.today.names or name in _STILL_TAKEN:
                continue
            if name in harmless or (value and ast.unparse(value) == _ONLY_AT.get(name)):
                self._drops.append(name)
            elif name in had and name not in self._renames and not known.today.takes_any:
                remedy = _REMEDIES.get(name, "remove it, and do its work in your own code")
                message = f"`{self._name}` has lost `{name}`: {remedy}"
                self._file.refuse(self._node, refusals.GONE, message)
        if (
            "weights" in names
            and self._name.startswith("layers.")
            and "Embedding" not in self._name
        ):
            message = "a layer no longer takes `weights`: call `set_weights` once it is built"
            self._file.refuse(self._node, refusals.GONE, message)

    def _find_values(self) -> None:
        file, name = self._file, self._name
        for parameter, value in self._given.items():
            if parameter == "dim_ordering" and isinstance(value, ast.Constant):
                new = _FORMATS.get(str(value.value))
                self._values[parameter] = file.editor.string(new) if new else "None"
            elif parameter == "epsilon" and is_constant(value, None):
                self._drops.append(parameter)
            elif parameter == "shape" and name == "layers.Input" and self._is_number(value):
                self._values[parameter] = "({},)"
            elif parameter == "units" and any(isinstance(x, ast.Div) for x in ast.walk(value)):
                if not ast.unparse(value).startswith("int("):
                    self._values[parameter] = "int({})"
            elif parameter in _FLOATS and self._is_no_float(value):
                self._values[parameter] = "float({})"

    def _origins(self, value: ast.expr) -> list[ast.expr]:
        return [x.node for x in self._file.origins.of(self._file.module, value) if not x.path]

    def _is_number(self, value: ast.expr) -> bool:
        def is_number(node: ast.expr, path: tuple[int | None, ...]) -> bool:
            if path:
                return len(path) == 1 and getattr(node, "attr", "") == "shape"
            is_int = isinstance(node, ast.Constant) and isinstance(node.value, int)
            return is_int or getattr(node, "attr", "") == "n"

        found = self._file.origins.of(self._file.module, value)
        return bool(found) and all(is_number(each.node, each.path) for each in found)

    def _is_no_float(self, value: ast.expr) -> bool:
        is_rate = self._name.startswith("optimizers.")
        return any(
            method_name(node) == "float32"
            or (is_rate and isinstance(node, ast.Constant) and type(node.value) is int)
            for node in self._origins(value)
        )

    def _move_input_shape(self) -> None:
        """Only `Input` takes a batch size now, and `input_dim` no longer suits a sequence."""
        file, node, given = self._file, self._node, self._given
        if not self._name.startswith("layers.") or self._name == "layers.InputLayer":
            return
        if self._name in _RECURRENT and "input_dim" in given:
            steps, size = given.get("input_length"), ast.unparse(given["input_dim"])
            self._values["input_shape"] = f"({ast.unparse(steps) if steps else None}, {size})"
            self._drops += ["input_dim", "input_length"]
        if "batch_input_shape" in given:
            shape = {"batch_shape": given["batch_input_shape"]}
        elif "batch_size" in given and "input_shape" in given:
            shape = {"shape": given["input_shape"], "batch_size": given["batch_size"]}
        else:
            return
        self._drops += ["batch_input_shape", "batch_size", "input_shape"]
        outer, editor = file.module.parent(node), file.editor
        if isinstance(outer, ast.Call) and outer.func is node:
            return  # called on a tensor, it ignored the shape
        arguments = ", ".join(f"{key}={editor.original(value)}" for key, value in shape.items())
        first = f"{file.spell('layers.Input')}({arguments})"
        if isinstance(outer, ast.Call) and method_name(outer) == "add":
            statement = file.module.statement(node)
            editor.insert_before(statement, f"{editor.original(outer.func)}({first})")
        elif isinstance(outer, ast.List):
            gap = f"\n{' ' * node.col_offset}" if outer.lineno != outer.end_lineno else " "
            self._before = f"{first},{gap}"
        else:
            message = "only `Input` takes a batch size: start the model with one"
            file.refuse(node, refusals.GONE, message)


def _mend_calls(file: KerasFile) -> None:
    for call, name in file.calls():
        if name in tables.signatures():
            _Call(file, call, name).mend()
        elif name == "layers.merge":
            _mend_merge(file, call)
    methods = [x.removeprefix("Model.") for x in tables.signatures() if x.startswith("Model.")]
    for call, method in file.method_calls(Kind.MODEL, *methods):
        _Call(file, call, f"Model.{method.attr}").mend()
    for call, method in file.method_calls(Kind.MODEL, *_GENERATOR_METHODS):
        _mend_generator_method(file, call, method)


def _mend_merge(file: KerasFile, node: ast.Call) -> None:
    """Until Keras 2.1, one function stood for all the merging layers."""
    parameters = ("inputs", "mode", "concat_axis")
    given = bind(node, parameters) or {}
    mode = given.get("mode", ast.Constant("sum"))
    name = {**_MERGES, "concat": "concatenate"}.get(getattr(mode, "value", ""))
    if "inputs" not in given or not (name or isinstance(mode, ast.Lambda)):
        return

    def edit(call: EditableCall) -> str | None:
        call.function = file.spell(f"layers.{name or 'Lambda'}")
        call.rename("concat_axis", "axis")
        if name:
            call.drop("mode", "output_shape")
            return None
        inputs = call.pop("inputs", shift=True)
        call.to_position("mode", 0)
        return call.code(f"({inputs})", wrap=False)

    file.edit_call(node, parameters, edit)
    file.fixed(node, "`merge` is now a function for each mode")


def _mend_generator_method(file: KerasFile, node: ast.Call, method: ast.Attribute) -> None:
    new = _GENERATOR_METHODS[method.attr]
    fitting = ("steps_per_epoch", "epochs", "verbose", "callbacks", "validation_data")
    parameters = ("generator", *(fitting if new == "fit" else ("steps",)))
    if bind(node, parameters) is None:
        return

    def edit(call: EditableCall) -> None:
        call.function = call.function.removesuffix(method.attr) + new
        call.to_keyword(parameters[1])
        call.drop(*_WITHOUT_EFFECT["Model."])
        for old, now in _RENAMED["Model."].items():
            call.rename(old, now)

    file.edit_call(node, parameters, edit)
    file.fixed(node, f"`{method.attr}` is now `{new}`")


def _is_name(file: KerasFile, text: ast.Constant) -> bool:
    holders = (call_around(file.module, x) for x in (text, *file.module.ancestors(text)))
    call = next(filter(None, holders), None)
    return bool(file.called(call)) or method_name(call) in ("get_layer", "compile", "fit")


def _mend_layer_names(file: KerasFile) -> None:
    """A name may no longer hold a slash, here or where a layer or an output is looked up by it."""
    texts = [
        x for x in file.module.nodes(ast.Constant) if "/" in str(x.value) and _is_name(file, x)
    ]
    slashed = {
        text.value
        for module in (file.near if texts else ())
        for call, name in file.beside(module).calls()
        if re.match(r"layers\.|models\.(Model|Sequential)", name) and "Input" not in name
        for text in inside(argument(call, "name") or ast.Pass(), ast.Constant)
        if "/" in str(text.value)
    }
    for text in (each for each in texts if each.value in slashed):
        if file.program_mentions("by_name"):
            message = "a layer's name cannot hold `/`, and weights are loaded by name: rename both"
            file.refuse(text, refusals.GONE, message)
            continue
        parent = file.module.parent(text)
        whole = parent if isinstance(parent, ast.JoinedStr) else text
        file.editor.replace(whole, lambda old: re.sub(r"/(?![^{]*\})", "_", old))
        file.fixed(whole, "a layer's name cannot hold `/`")


RULE = Rule(
    "TFM502",
    "keras-argument",
    __doc__,
    (refusals.GONE, refusals.KERAS_STAYS),
    on_each_file(_mend_layer_names, _mend_calls),
)
