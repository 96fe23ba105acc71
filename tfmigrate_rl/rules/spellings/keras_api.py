"""`tf.keras` defaults that changed, and Keras 2 spellings that Keras 3 rejects.

What is written here is right under both, since RLlib runs on Keras 2.
"""

import ast
from dataclasses import replace

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.dialect import Dialect
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api import is_tf1_name, signatures, tables
from tfmigrate_rl.analysis.tf_api.signatures import Signature
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.analysis.tf_api.values import maker, own_class
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.name_uses import File, Site
from tfmigrate_rl.rules.respelling import Respelling
from tfmigrate_rl.rules.spellings.carrying import carried_over, then
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT

_HARD_SIGMOID = "support.steep_hard_sigmoid"
_GATES = {"recurrent_activation": _HARD_SIGMOID}
_TF1_DEFAULTS = {
    **dict.fromkeys(words("LSTM LSTMCell ConvLSTM2D"), _GATES),
    **dict.fromkeys(words("GRU GRUCell"), _GATES | {"reset_after": "False"}),
}
_KERAS_2_DEFAULTS = {
    **{f"{name}{n}D": {"pool_size": "2"} for name in ("AveragePooling", "AvgPool") for n in "123"},
    "l1_l2": {"l1": "0.01", "l2": "0.01"},
}
_RENAMES = {"lr": "learning_rate"}
_WITHOUT_EFFECT = words("implementation input_length fused dynamic write_grads")
_ONLY_AT_DEFAULT = {
    "time_major": "False",
    "decay": "0",
    "virtual_batch_size": "None",
    "adjustment": "None",
}
_NEW_NAMES = {
    "keras.losses.mean_squared_error": "keras.losses.mse",
    "keras.losses.mean_absolute_error": "keras.losses.mae",
    "keras.losses.mean_absolute_percentage_error": "keras.losses.mape",
    "keras.losses.mean_squared_logarithmic_error": "keras.losses.msle",
    "keras.metrics.mean_squared_error": "keras.metrics.mse",
    "keras.metrics.mean_absolute_error": "keras.metrics.mae",
    "keras.layers.CuDNNLSTM": "keras.layers.LSTM",
    "keras.layers.CuDNNGRU": "keras.layers.GRU",
}
# Old code reaches into the files that define things: `keras.layers.core.Dense`.
_PUBLIC_HOMES = {
    "layers": ("layers",),
    "engine": ("layers", "models"),
    "utils": ("utils",),
    "optimizer_v2": ("optimizers",),
}
_METHODS = {
    "fit_generator": "fit",
    "predict_generator": "predict",
    "evaluate_generator": "evaluate",
}
_WORKER_OPTIONS = words("workers use_multiprocessing max_queue_size")
_ADD_WEIGHT = words("name shape dtype initializer regularizer trainable constraint")


def respell_keras(site: Site) -> Respelling | None:
    name = _public_name(site.name)
    if name is None:
        return None
    target, last = f"tf.{name}", name.rpartition(".")[2]
    if name == "keras.activations.hard_sigmoid" and site.means_tf1:
        return Respelling(_HARD_SIGMOID)
    if site.call is None or site.dotted.startswith("tf_keras"):
        if site.means_tf1 and last in _TF1_DEFAULTS and _is_passed_on(site):
            raise site.hidden_arguments()
        return Respelling(target)
    if site.name.startswith("keras.layers.CuDNN"):
        kept = {"recurrent_activation": "'sigmoid'"} | (
            {"reset_after": "True"} if last == "GRU" else {}
        )
        units = Signature.parse("units **rest")
        return carried_over(site, target, units, units, adds=kept)
    pair = signatures.of_counterparts(name)
    keywords = {keyword.arg: keyword.value for keyword in site.call.keywords}
    for keyword, default in _ONLY_AT_DEFAULT.items():
        if keyword in keywords and ast.unparse(keywords[keyword]).removesuffix(".0") != default:
            raise site.declined(NO_EQUIVALENT, f"`{keyword}` of `tf.{site.name}` is gone")
    result = _with_arguments(site, target, pair)
    return _with_values(site, result, pair[0].positional if pair else ())


def _public_name(name: str) -> str | None:
    name = _NEW_NAMES.get(name, name)
    if not is_tf1_name(f"tensorflow.{name}"):
        return name
    parts = name.split(".")
    homes = (f"keras.{home}.{parts[-1]}" for home in _PUBLIC_HOMES.get(parts[1], ()))
    return next((each for each in homes if tables.tf2_has(f"tensorflow.{each}")), None)


def _is_passed_on(site: Site) -> bool:
    parent = site.file.module.parent(site.node)
    checked = isinstance(parent, ast.Call) and ast.unparse(parent.func) == "isinstance"
    return not checked


def _with_arguments(
    site: Site, target: str, pair: tuple[Signature, Signature] | None
) -> Respelling:
    assert site.call is not None
    last = target.rpartition(".")[2]
    keywords = [keyword.arg for keyword in site.call.keywords]
    # These two kept their places but not their names, so only position suits both versions.
    if last == "LeakyReLU" or target == "tf.keras.activations.relu":
        if last == "LeakyReLU" or "alpha" not in keywords:
            return Respelling(target)
        return Respelling(target, ("x",), _alpha_by_position)
    adds = _KERAS_2_DEFAULTS.get(last, {}) if site.means_tf1 or last != "l1_l2" else {}
    if last in _TF1_DEFAULTS and not site.dotted.startswith("keras."):
        adds = adds | _recurrent_defaults(site, _TF1_DEFAULTS[last])
    drops = tuple(each for each in (*_WITHOUT_EFFECT, *_ONLY_AT_DEFAULT) if each in keywords)
    if not site.means_tf1:
        drops = tuple(each for each in drops if each not in ("implementation", "input_length"))
        if not (site.fails_on_tf2 or adds):
            return Respelling(target)
    unnamed = Signature.parse(
        " ".join([*(f"#{n}=?" for n in range(len(site.call.args))), "**rest"])
    )
    old, new = pair or (unnamed, unnamed)
    if not site.means_tf1 and len(site.call.args) > 2:
        old = new  # Keras changed the order more than once, so the positions are not ours to move
    new = replace(new, defaults=new.defaults | dict.fromkeys(_inherited(old, new), "?"))
    renames = _RENAMES if target.startswith("tf.keras.optimizers.") else {}
    result = carried_over(site, target, old, new, renames=renames, drops=drops, adds=adds)
    return replace(result, portable=False)


def _recurrent_defaults(site: Site, old: dict[str, str]) -> dict[str, str]:
    """Code that runs on both versions had other gates on each, and does not show which it used."""
    assert site.call is not None
    step, module = site.file.step, site.file.module
    if site.means_tf1 or step.target.ran_on_tf1:
        return old
    is_set = any(keyword.arg in _GATES for keyword in site.call.keywords)
    knows_both = {"tf1", "try_import_tf"} & module.identifiers
    if not is_set and (knows_both or site.file.dialect is Dialect.UNKNOWN):
        message = (
            "On TF 1.x this layer's gates were `hard_sigmoid`. If its weights were trained there, "
            "migrate with that environment as --baseline-python to keep them."
        )
        step.note(module, site.node, message)
    return {}


def _inherited(old: Signature, new: Signature) -> list[str]:
    """Arguments that Keras 3 still takes, but hands to the base class or only warns about."""
    kept = words(
        "name trainable dtype activity_regularizer input_shape input_length implementation"
    )
    return [name for name in kept if name in old.defaults and new.takes_any]


def _alpha_by_position(call: EditableCall) -> None:
    call.to_position("x", 0)
    call.to_position("alpha", 1)


def _with_values(site: Site, result: Respelling, parameters: tuple[str, ...]) -> Respelling:
    """Arguments that Keras 3 has too, with a value that it rejects or reads differently."""
    assert site.call is not None
    file, values = site.file, dict[str, str]()
    given = bind(site.call, parameters or ("activation",) * site.name.endswith(".Activation"))
    given = given or {keyword.arg or "": keyword.value for keyword in site.call.keywords}
    is_layer = site.name.startswith(("keras.layers.", "keras.Input", "keras.Model", "keras.Seq"))
    for name, value in given.items() if is_layer else ():
        if name.endswith("activation") and is_constant(value, "hard_sigmoid") and site.means_tf1:
            values[name] = file.spell(_HARD_SIGMOID)
        elif isinstance(value, ast.Constant) and name == "shape" and isinstance(value.value, int):
            values[name] = f"({value.value},)"
    if not values:
        return result

    def edit(call: EditableCall) -> None:
        for name, text in values.items():
            call[name] = text

    return then(result, parameters or ("activation",), edit)


def respell_keras_methods(file: File) -> None:
    for call in file.module.nodes(ast.Call):
        match call.func:
            case ast.Attribute(attr="add_weight" | "add_variable") as method:
                _respell_add_weight(file, call, method)
            case ast.Attribute(attr=name) as method if name in _METHODS:
                made_by = maker(file.project, file.module, method.value) or ""
                if made_by.startswith("keras.") and len(call.args) < 3:
                    _respell_generator_method(file, call, name)


def _respell_add_weight(file: File, node: ast.Call, method: ast.Attribute) -> None:
    """The name came first, and the shape does now."""
    owner = own_class(file.module, method)
    if owner is None or not file.project.is_keras_layer(Definition(file.module, owner)):
        return
    first = node.args[0] if node.args else None
    is_text = isinstance(first, ast.JoinedStr) or isinstance(getattr(first, "value", None), str)
    is_name = is_text or (first is not None and file.dialect is Dialect.TF1)
    if not is_name or bind(node, _ADD_WEIGHT) is None:
        return

    def edit(call: EditableCall) -> None:
        call.function = call.function.removesuffix(method.attr) + "add_weight"
        call.to_keyword("name")

    file.step.editor(file.module).edit_call(node, _ADD_WEIGHT, edit)
    file.step.fixed(file.module, node, "`add_weight` now takes the shape first")


def _respell_generator_method(file: File, node: ast.Call, name: str) -> None:
    parameters = ("generator", "steps_per_epoch" if name == "fit_generator" else "steps")

    def edit(call: EditableCall) -> None:
        call.function = call.function.removesuffix(name) + _METHODS[name]
        call.to_keyword(parameters[1])
        call.rename("generator", "x")
        for option in _WORKER_OPTIONS:
            call.pop(option)

    file.step.editor(file.module).edit_call(node, parameters, edit)
    file.step.fixed(file.module, node, f"`{name}` is now `{_METHODS[name]}`")
