"""`tf.keras` defaults that changed, and Keras 2 spellings that Keras 3 rejects.

What is written here is right under both, since RLlib runs on Keras 2.
"""

import ast
from collections.abc import Mapping
from dataclasses import replace

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.dialect import Dialect
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api import entry, is_tf1_name, signatures, tables
from tfmigrate_rl.analysis.tf_api.forms import KerasCall
from tfmigrate_rl.analysis.tf_api.makers import maker, own_class
from tfmigrate_rl.analysis.tf_api.signatures import Signature
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.analysis.tf_api.topics.keras import HARD_SIGMOID
from tfmigrate_rl.editing.calls import EditableCall, setting
from tfmigrate_rl.rules.name_uses import File, Site
from tfmigrate_rl.rules.respelling import Respelling
from tfmigrate_rl.rules.spellings.carrying import carried_over, then
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT

_RENAMES = {"lr": "learning_rate"}
_WITHOUT_EFFECT = words("implementation input_length fused dynamic write_grads")
_ONLY_AT_DEFAULT = {
    "time_major": "False",
    "decay": "0",
    "virtual_batch_size": "None",
    "adjustment": "None",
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
    target = f"tf.{name}"
    if site.dotted.startswith("keras.") and name != site.name and not site.fails_on_tf2:
        return None  # the `keras` package has kept some names that `tf.keras` has lost
    if site.call is None or site.dotted.startswith("tf_keras"):
        if site.means_tf1 and _form(name).tf1_defaults and _is_passed_on(site):
            raise site.hidden_arguments()
        return Respelling(target)
    if site.name.startswith("keras.layers.CuDNN"):
        units = Signature.parse("units **rest")
        return carried_over(site, target, units, units, adds=_form(site.name).tf1_defaults)
    pair = signatures.of_counterparts(name)
    keywords = site.keywords
    for keyword, default in _ONLY_AT_DEFAULT.items():
        if keyword in keywords and ast.unparse(keywords[keyword]).removesuffix(".0") != default:
            raise site.declined(NO_EQUIVALENT, f"`{keyword}` of `tf.{site.name}` is gone")
    result = _with_arguments(site, target, pair)
    return _with_values(site, result, pair[0].positional if pair else ())


def _form(name: str) -> KerasCall:
    form = entry(name).form
    return form if isinstance(form, KerasCall) else KerasCall(f"tf.{name}")


def _public_name(name: str) -> str | None:
    name = _form(name).target.removeprefix("tf.")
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
    keywords = site.keywords
    # These two kept their places but not their names, so only position suits both versions.
    if last == "LeakyReLU" or target == "tf.keras.activations.relu":
        if last == "LeakyReLU" or "alpha" not in keywords:
            return Respelling(target)
        return Respelling(target, ("x",), _alpha_by_position)
    form = _form(target.removeprefix("tf."))
    adds = dict(form.keras2_defaults) if site.means_tf1 or last != "l1_l2" else {}
    if form.tf1_defaults and not site.dotted.startswith("keras."):
        adds |= _recurrent_defaults(site, form.tf1_defaults)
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


def _recurrent_defaults(site: Site, old: Mapping[str, str]) -> Mapping[str, str]:
    """Code that runs on both versions had other gates on each, and does not show which it used."""
    step, module = site.file.step, site.file.module
    if site.means_tf1 or step.target.ran_on_tf1:
        return old
    is_set = "recurrent_activation" in site.keywords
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
            values[name] = file.spell(HARD_SIGMOID)
        elif isinstance(value, ast.Constant) and name == "shape" and isinstance(value.value, int):
            values[name] = f"({value.value},)"
    if site.name.startswith("keras.losses.") and is_constant(given.get("reduction"), "auto"):
        values["reduction"] = file.string("sum_over_batch_size")
    return then(result, parameters or ("activation",), setting(values)) if values else result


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
        call.drop(*_WORKER_OPTIONS)

    file.step.editor(file.module).edit_call(node, parameters, edit)
    file.step.fixed(file.module, node, f"`{name}` is now `{_METHODS[name]}`")
