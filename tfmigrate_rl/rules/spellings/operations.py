"""Operations that TF2 dropped, or kept under the same name with another meaning."""

import ast
from dataclasses import replace

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.tf_api import tables
from tfmigrate_rl.analysis.tf_api.tables import Signature
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.spellings.dialect import Dialect
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT, UNKNOWN_VERSION, Declined
from tfmigrate_rl.rules.spellings.signatures import carried_over, mapped, renamed, then
from tfmigrate_rl.rules.spellings.site import Handler, Respelling, Site, operand, take, words


def by_table(site: Site, name: str | None = None, **changes: object) -> Respelling:
    """The counterpart in `signatures.tsv`."""
    found = tables.counterparts()[name or site.name]
    return carried_over(site, f"tf.{found.name}", found.old, found.new, **changes)  # type: ignore[arg-type]


def _old_parameters(name: str) -> tuple[str, ...]:
    return tables.counterparts()[name].old.positional


def _cast(dtype: str) -> Handler:
    def handler(site: Site) -> Respelling:
        if site.call is None:
            tf = site.file.tf
            return Respelling(f"(lambda x: {tf}.cast(x, {tf}.{dtype}))")
        site.arguments(("x", "name"))

        def edit(call: EditableCall) -> None:
            call["dtype"] = call.function.removesuffix("cast") + dtype
            call.to_keyword("name")
            call.to_position("x", 0)
            call.to_position("dtype", 1)

        return Respelling("tf.cast", ("x", "name"), edit, portable=True)

    return handler


def _div(site: Site) -> Respelling:
    """It floored integers and divided floats."""
    operands = site.call.args[:2] if site.call else []
    if any(map(site.file.tensors.is_float, operands)):
        return Respelling("tf.truediv", portable=True)
    return Respelling("support.divide_by_dtype")


def _where(site: Site) -> Respelling:
    """A vector condition chose rows. It is now broadcast, and so chooses columns."""
    if not site.call or not _ranks_agree(site):
        return Respelling("support.where_rows", why="a vector condition now chooses columns")
    return site.unchanged


def _where_v2(site: Site) -> Respelling:
    # Plain `tf.where` would be taken for TF1's while any TF1 is left in the project.
    return Respelling("tf.where" if site.call and _is_one_rank(site) else "tf.compat.v2.where")


def _is_one_rank(site: Site) -> bool:
    return _ranks_agree(site, both=True)


def _ranks_agree(site: Site, *, both: bool = False) -> bool:
    try:
        given = site.arguments(words("condition x y name"))
    except Declined:
        return False
    if not {"condition", "x", "y"} <= given.keys():
        return True
    condition, *branches = (
        site.file.tensors.rank_sources(given[n]) for n in ("condition", "x", "y")
    )
    return not condition or (all if both else any)(branch <= condition for branch in branches)


def _dropout(site: Site) -> Respelling:
    parameters = _old_parameters("nn.dropout")
    given = site.arguments(parameters)
    if "keep_prob" not in given:
        return by_table(site)

    def edit(call: EditableCall) -> None:
        call.to_keyword("keep_prob")
        if is_constant(given["keep_prob"], None):
            call.pop("keep_prob")
            return
        call.pop("rate")
        call["keep_prob"] = _complement(call["keep_prob"], given["keep_prob"])
        call.rename("keep_prob", "rate")

    why = "the second argument is now the share to drop"
    return Respelling("tf.nn.dropout", parameters, edit, portable=True, why=why)


def check_dropout_of_unknown_version(site: Site) -> None:
    share = site.call.args[1] if site.call and len(site.call.args) > 1 else None
    name = ast.unparse(share) if isinstance(share, ast.Name | ast.Attribute) else ""
    if "keep" in name.lower() and site.file.dialect is Dialect.UNKNOWN:
        raise Declined(UNKNOWN_VERSION, "TF2 would drop the share that this seems meant to keep")


def _complement(text: str, node: ast.expr) -> str:
    match node:
        case ast.Constant(value=float() | int() as number):
            return repr(round(1.0 - number, 12))
        case ast.BinOp(ast.Constant(value=1), ast.Sub(), ast.Name(id=rate)):
            return rate
    return f"1 - {operand(text)}"


def _softmax_cross_entropy(site: Site) -> Respelling:
    """TF1's let no gradient reach the labels."""
    if site.call and site.call.args:
        return Respelling(f"tf.{site.name}")  # TF1 took keywords only
    parameters = _old_parameters(site.name)
    labels = site.arguments(parameters).get("labels")
    plain = replace(by_table(site), portable=False)
    if labels is None or site.file.tensors.has_no_gradient(labels):
        return plain if plain.edit else site.unchanged

    def edit(call: EditableCall) -> None:
        call["labels"] = f"{site.file.tf}.stop_gradient({call['labels']})"

    return replace(then(plain, parameters, edit), why="gradients now reach its labels")


def _softmax_cross_entropy_v2(site: Site) -> Respelling:
    old = Signature.parse("labels logits axis=None name=None dim=None")
    new = tables.counterparts()["nn.softmax_cross_entropy_with_logits"].new
    plain = carried_over(site, "tf.nn.softmax_cross_entropy_with_logits", old, new)
    given = site.arguments(old.positional)
    assert site.call is not None
    if site.call.args or site.file.tensors.has_no_gradient(given["labels"]):
        return plain

    def edit(call: EditableCall) -> None:
        # TF1's function of this name rejects that, so a later run cannot mistake it.
        call.to_position("labels", 0)
        call.to_position("logits", 1)

    return then(plain, old.positional, edit)


def _sentinel(site: Site) -> Respelling:
    return Respelling(f"tf.{site.name}") if site.call and site.call.args else site.unchanged


def _affine(outer: str | None) -> Handler:
    parameters = words("x weights biases name")

    def handler(site: Site) -> Respelling:
        site.arguments(parameters)

        def edit(call: EditableCall) -> None:
            nn = call.function.rpartition(".")[0]
            x, weights, biases = (take(call, name) for name in parameters[:3])
            product = f"{nn.rpartition('.')[0]}.matmul({x}, {weights})"
            call.prepend(f"{nn}.bias_add({product}, {biases})" if outer else biases)
            if not outer:
                call.prepend(product)

        return Respelling(outer or "tf.nn.bias_add", parameters, edit, portable=True)

    return handler


def _name_scope(site: Site) -> Respelling:
    parameters = words("name default_name values")
    if not site.call or (given := site.arguments(parameters)).keys() == {"name"}:
        return site.unchanged

    def edit(call: EditableCall) -> None:
        call.pop("values")
        default = call.pop("default_name")
        if default is None or is_constant(given["default_name"], None):
            return
        if is_constant(given.get("name"), None):
            call["name"] = default
        elif not isinstance(given.get("name"), ast.Constant):
            call["name"] = f"{operand(call['name'])} or {operand(default)}"

    return Respelling("tf.name_scope", parameters, edit, portable=True)


def _while_loop(site: Site) -> Respelling:
    """TF1 gave a lone loop variable back without its list."""
    plain = by_table(site, drops=("return_same_structure",))
    if not site.call:
        return plain
    given = site.arguments(_old_parameters("while_loop"))
    same = given.get("return_same_structure")
    if same is not None and not isinstance(same, ast.Constant):
        raise Declined(NO_EQUIVALENT, "`return_same_structure` is not a constant")
    variables = given["loop_vars"]
    several = isinstance(variables, ast.List | ast.Tuple) and len(variables.elts) > 1
    if several:
        return plain
    if is_constant(same, True):
        return replace(plain, target="tf.compat.v2.while_loop", portable=False)
    return replace(plain, wrapper="support.unpacked", portable=False)


def _cond(site: Site) -> Respelling:
    """TF1 took a lone result out of its list."""
    plain = by_table(site, drops=("strict",))
    if not site.call or any(isinstance(each, ast.Starred) for each in site.call.args):
        return plain
    given = dict(zip(_old_parameters("cond"), site.call.args, strict=False))
    given |= {keyword.arg or "": keyword.value for keyword in site.call.keywords}
    branches = [given.get(name) for name in words("true_fn false_fn fn1 fn2")]
    if not any(branch and _returns_singleton(site, branch) for branch in branches):
        return plain
    if is_constant(given.get("strict"), True):
        return replace(plain, target="tf.compat.v2.cond", portable=False)
    return replace(plain, wrapper="support.unpacked", portable=False)


def _returns_singleton(site: Site, branch: ast.expr) -> bool:
    module = site.file.module
    functions = module.bindings(branch) if isinstance(branch, ast.Name) else []
    results = [branch.body] if isinstance(branch, ast.Lambda) else []
    results += [
        n.value for n in module.nodes(ast.Return) if module.function(n) in functions and n.value
    ]
    return any(isinstance(each, ast.List | ast.Tuple) and len(each.elts) == 1 for each in results)


def _embedding_lookup(site: Site) -> Respelling:
    """TF1 spread ids over a list of tables by remainder, and TF2 does by range."""
    tables_given = site.call.args[0] if site.call and site.call.args else None
    if isinstance(tables_given, ast.Name):
        tables_given = site.file.module.value(tables_given)
    if isinstance(tables_given, ast.List | ast.ListComp):
        raise Declined(NO_EQUIVALENT, "ids are now spread over a list of tables in another order")
    return by_table(site)


def _resize(method: str) -> Handler:
    old = "images size align_corners=False name=None half_pixel_centers=False"
    return mapped("support.resize_images", old, _RESIZE, method=repr(method))


def _resize_images(site: Site) -> Respelling:
    old = tables.counterparts()["image.resize"].old
    resized = carried_over(site, "support.resize_images", old, Signature.parse(_RESIZE))
    return replace(resized, why="TF2 samples half a pixel further")


def _dimension(site: Site) -> Respelling | None:
    if not site.call:
        return None
    site.arguments(("value",))
    return Respelling("tf.compat.dimension_value", ("value",), lambda call: operand(call["value"]))


_RESIZE = "images size method='bilinear' align_corners=False half_pixel_centers=False"
_CASTS = {"float": "float32", "double": "float64"}
_CASTS |= {name: name for name in words("int32 int64 bfloat16 complex64 complex128")}
_SAMPLE = "logits num_samples seed=None name=None output_dtype=None"
_CATEGORICAL = "logits num_samples dtype=None seed=None name=None"
_ARG_MAX = "input dimension output_type=? name=None", "input axis=None output_type=? name=None"
_PATCHES = "images ksizes=None strides=None rates=None padding=None name=None sizes=None"

HANDLERS: dict[str, Handler] = {
    **{f"to_{name}": _cast(dtype) for name, dtype in _CASTS.items()},
    "div": _div,
    "floor_div": renamed("tf.math.floordiv"),
    "where": _where,
    "where_v2": _where_v2,
    "nn.dropout": _dropout,
    "nn.softmax_cross_entropy_with_logits": _softmax_cross_entropy,
    "nn.softmax_cross_entropy_with_logits_v2": _softmax_cross_entropy_v2,
    "nn.sigmoid_cross_entropy_with_logits": _sentinel,
    "nn.sparse_softmax_cross_entropy_with_logits": _sentinel,
    "nn.xw_plus_b": _affine(None),
    "nn.relu_layer": _affine("tf.nn.relu"),
    "nn.embedding_lookup": _embedding_lookup,
    "name_scope": _name_scope,
    "keras.backend.name_scope": _name_scope,
    "while_loop": _while_loop,
    "cond": _cond,
    "Dimension": _dimension,
    "Print": renamed("support.printed"),
    "py_func": mapped(
        "tf.numpy_function",
        "func inp Tout stateful=True name=None",
        "func inp Tout stateful=True name=None",
    ),
    **dict.fromkeys(
        ("multinomial", "random.multinomial"),
        mapped("tf.random.categorical", _SAMPLE, _CATEGORICAL),
    ),
    "arg_max": mapped("tf.argmax", *_ARG_MAX),
    "arg_min": mapped("tf.argmin", *_ARG_MAX),
    **dict.fromkeys(
        ("extract_image_patches", "image.extract_image_patches"),
        mapped(
            "tf.image.extract_patches", _PATCHES, "images sizes strides rates padding name=None"
        ),
    ),
    "image.draw_bounding_boxes": lambda site: by_table(site, adds={"colors": "None"}),
    "batch_gather": mapped(
        "tf.gather", "params indices name=None", "params indices * name=None", batch_dims="-1"
    ),
    **dict.fromkeys(("image.resize", "image.resize_images"), _resize_images),
    "image.resize_bilinear": _resize("bilinear"),
    "image.resize_nearest_neighbor": _resize("nearest"),
    "image.resize_bicubic": _resize("bicubic"),
    "image.resize_area": _resize("area"),
    **dict.fromkeys(("set_random_seed", "random.set_random_seed"), renamed("support.set_seed")),
}
