"""Operations that TF2 dropped, or kept under the same name with another meaning."""

import ast
from dataclasses import replace

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.dialect import Dialect
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Recipe
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.editing.brackets import operand
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.name_uses import Site
from tfmigrate_rl.rules.respelling import Respelling, take
from tfmigrate_rl.rules.spellings.carrying import Recipes, carried_over, then
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT, UNKNOWN_VERSION


def _cast(site: Site, form: Adapted) -> Respelling:
    if site.call is None:
        tf = site.file.tf
        return Respelling(f"(lambda x: {tf}.cast(x, {tf}.{form.detail}))")
    site.arguments()

    def edit(call: EditableCall) -> None:
        call["dtype"] = call.function.removesuffix("cast") + form.detail
        call.to_keyword("name")
        call.to_position("x", 0)
        call.to_position("dtype", 1)

    return Respelling(form.target, site.entry.parameters, edit, portable=True)


def _div(site: Site, form: Adapted) -> Respelling:
    """It floored integers and divided floats."""
    operands = site.call.args[:2] if site.call else []
    if any(map(site.file.tensors.is_float, operands)):
        return Respelling("tf.truediv", portable=True)
    return Respelling(form.target)


def _where(site: Site, form: Adapted) -> Respelling:
    """A vector condition chose rows. It is now broadcast, and so chooses columns."""
    if not site.call or not _ranks_agree(site):
        return Respelling(form.target, why="a vector condition now chooses columns")
    return Respelling.unchanged(site)


def _where_v2(site: Site, form: Adapted) -> Respelling:
    # Plain `tf.where` would be taken for TF1's while any TF1 is left in the project.
    return Respelling(
        form.target if site.call and _ranks_agree(site, both=True) else "tf.compat.v2.where"
    )


def _ranks_agree(site: Site, *, both: bool = False) -> bool:
    try:
        given = site.arguments()
    except Declined:
        return False
    if not {"condition", "x", "y"} <= given.keys():
        return True
    condition, *branches = (
        site.file.tensors.rank_sources(given[n]) for n in ("condition", "x", "y")
    )
    return not condition or (all if both else any)(branch <= condition for branch in branches)


def _dropout(site: Site, form: Adapted) -> Respelling:
    given = site.arguments()
    if "keep_prob" not in given:
        return carried_over(site, form.target)

    def edit(call: EditableCall) -> None:
        call.to_keyword("keep_prob")
        if is_constant(given["keep_prob"], None):
            call.pop("keep_prob")
            return
        call.pop("rate")
        call["keep_prob"] = _complement(call["keep_prob"], given["keep_prob"])
        call.rename("keep_prob", "rate")

    why = "the second argument is now the share to drop"
    return Respelling(form.target, site.entry.parameters, edit, portable=True, why=why)


def check_dropout_of_unknown_version(site: Site) -> None:
    share = site.call.args[1] if site.call and len(site.call.args) > 1 else None
    name = ast.unparse(share) if isinstance(share, ast.Name | ast.Attribute) else ""
    if "keep" in name.lower() and site.file.dialect is Dialect.UNKNOWN:
        raise site.declined(
            UNKNOWN_VERSION, "TF2 would drop the share that this seems meant to keep"
        )


def _complement(text: str, node: ast.expr) -> str:
    match node:
        case ast.Constant(value=float() | int() as number):
            return repr(round(1.0 - number, 12))
        case ast.BinOp(ast.Constant(value=1), ast.Sub(), ast.Name(id=rate)):
            return rate
    return f"1 - {operand(text)}"


def _softmax_cross_entropy(site: Site, form: Adapted) -> Respelling:
    """TF1's let no gradient reach the labels."""
    if site.call and site.call.args:
        return Respelling(form.target)  # TF1 took keywords only
    labels = site.arguments().get("labels")
    plain = replace(carried_over(site, form.target), portable=False)
    if labels is None or site.file.tensors.has_no_gradient(labels):
        return plain if plain.edit else Respelling.unchanged(site)

    def edit(call: EditableCall) -> None:
        call["labels"] = f"{site.file.tf}.stop_gradient({call['labels']})"

    return replace(then(plain, site.entry.parameters, edit), why="gradients now reach its labels")


def _softmax_cross_entropy_v2(site: Site, form: Adapted) -> Respelling:
    plain = carried_over(site, form.target)
    given = site.arguments()
    assert site.call is not None
    if site.call.args or site.file.tensors.has_no_gradient(given["labels"]):
        return plain

    def edit(call: EditableCall) -> None:
        # TF1's function of this name rejects that, so a later run cannot mistake it.
        call.to_position("labels", 0)
        call.to_position("logits", 1)

    return then(plain, site.entry.parameters, edit)


def _keywords_only(site: Site, form: Adapted) -> Respelling:
    return Respelling(form.target) if site.call and site.call.args else Respelling.unchanged(site)


def _affine(site: Site, form: Adapted) -> Respelling:
    site.arguments()
    has_activation = form.target != "tf.nn.bias_add"

    def edit(call: EditableCall) -> None:
        nn = call.function.rpartition(".")[0]
        x, weights, biases = (take(call, name) for name in ("x", "weights", "biases"))
        product = f"{nn.rpartition('.')[0]}.matmul({x}, {weights})"
        call.prepend(f"{nn}.bias_add({product}, {biases})" if has_activation else biases)
        if not has_activation:
            call.prepend(product)

    return Respelling(form.target, site.entry.parameters, edit, portable=True)


def _name_scope(site: Site, form: Adapted) -> Respelling:
    if not site.call or (given := site.arguments()).keys() == {"name"}:
        return Respelling.unchanged(site)

    def edit(call: EditableCall) -> None:
        call.pop("values")
        default = call.pop("default_name")
        if default is None or is_constant(given["default_name"], None):
            return
        if is_constant(given.get("name"), None):
            call["name"] = default
        elif not isinstance(given.get("name"), ast.Constant):
            call["name"] = f"{operand(call['name'])} or {operand(default)}"

    return Respelling(form.target, site.entry.parameters, edit, portable=True)


def _while_loop(site: Site, form: Adapted) -> Respelling:
    """TF1 gave a lone loop variable back without its list."""
    plain = carried_over(site, form.target, drops=("return_same_structure",))
    if not site.call:
        return plain
    given = site.arguments()
    same = given.get("return_same_structure")
    if same is not None and not isinstance(same, ast.Constant):
        raise site.declined(NO_EQUIVALENT, "`return_same_structure` is not a constant")
    variables = given["loop_vars"]
    several = isinstance(variables, ast.List | ast.Tuple) and len(variables.elts) > 1
    if several:
        return plain
    if is_constant(same, True):
        return replace(plain, target="tf.compat.v2.while_loop", portable=False)
    return replace(plain, wrapper="support.unpacked", portable=False)


def _cond(site: Site, form: Adapted) -> Respelling:
    """TF1 took a lone result out of its list."""
    plain = carried_over(site, form.target, drops=("strict",))
    if not site.call or any(isinstance(each, ast.Starred) for each in site.call.args):
        return plain
    given = dict(zip(site.entry.parameters, site.call.args, strict=False))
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


def _embedding_lookup(site: Site, form: Adapted) -> Respelling:
    """TF1 spread ids over a list of tables by remainder, and TF2 does by range."""
    signature = site.entry.signature
    assert signature is not None
    given = (bind(site.call, signature.positional) if site.call else None) or {}
    tables_given, strategy = given.get(signature.positional[0]), given.get("partition_strategy")
    by_range = (
        ast.unparse(strategy) if strategy else signature.defaults["partition_strategy"]
    ) == "'div'"
    if isinstance(tables_given, ast.Name):
        tables_given = site.file.module.value(tables_given)
    if isinstance(tables_given, ast.List | ast.ListComp) and not by_range:
        raise site.declined(
            NO_EQUIVALENT, "ids are now spread over a list of tables in another order"
        )
    return carried_over(site, form.target, drops=("partition_strategy",))


def _resize(site: Site, form: Adapted) -> Respelling:
    return replace(carried_over(site, form.target), why="TF2 samples half a pixel further")


def _dimension(site: Site, form: Adapted) -> Respelling | None:
    if not site.call:
        return None
    site.arguments()
    return Respelling("tf.compat.dimension_value", ("value",), lambda call: operand(call["value"]))


RECIPES: Recipes = {
    Recipe.AFFINE: _affine,
    Recipe.CAST: _cast,
    Recipe.COND: _cond,
    Recipe.DIMENSION: _dimension,
    Recipe.DIV: _div,
    Recipe.DROPOUT: _dropout,
    Recipe.EMBEDDING_LOOKUP: _embedding_lookup,
    Recipe.KEYWORDS_ONLY: _keywords_only,
    Recipe.NAME_SCOPE: _name_scope,
    Recipe.RESIZE: _resize,
    Recipe.SOFTMAX_CROSS_ENTROPY: _softmax_cross_entropy,
    Recipe.SOFTMAX_CROSS_ENTROPY_V2: _softmax_cross_entropy_v2,
    Recipe.WHERE: _where,
    Recipe.WHERE_V2: _where_v2,
    Recipe.WHILE_LOOP: _while_loop,
}
