"""`tf.distributions`, which left TensorFlow for a package of its own."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External, Package
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Recipe
from tfmigrate_rl.analysis.tf_api.makers import maker
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.rules.name_uses import Site
from tfmigrate_rl.rules.respelling import Respelling
from tfmigrate_rl.rules.spellings.carrying import Recipes, carried_over
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT

_MISSING_MEMBERS = words(
    "log_cdf survival_function log_survival_function event_shape event_size batch_shape_tensor "
    "event_shape_tensor reparameterization_type is_scalar_batch is_scalar_event validate_args "
    "allow_nan_stats"
)
# Other things have these too, so they count only on what is seen to be a distribution.
_COMMON_MEMBERS = words("batch_shape copy dtype name parameters")
_MISSING_METHODS = words("covariance quantile cross_entropy")


def _distribution(site: Site, form: Adapted) -> Respelling:
    name = site.name.rpartition(".")[2]
    if member := _missing_member(site):
        raise site.declined(
            NO_EQUIVALENT, f"the project uses `{member}`, which the added `{name}` lacks"
        )
    drops = words("validate_args allow_nan_stats")
    dtype = site.arguments().get("dtype") if site.call else None
    if dtype is not None and site.file.project.tf(site.file.module, dtype) == "int32":
        drops += ("dtype",)
    return carried_over(site, form.target, drops=drops)


def _missing_member(site: Site) -> str | None:
    """Objects cannot be followed everywhere, so any use of these names counts."""
    project = site.file.project
    has_cdf = site.file.project_uses("distributions.Normal", "contrib.distributions.Normal")
    methods = _MISSING_METHODS if has_cdf else (*_MISSING_METHODS, "cdf")
    # The scale of this one was a matrix operator.
    own = (*_COMMON_MEMBERS, *["scale"] * site.name.endswith("Diag"))
    for module in filter(project.tf_references, project):
        for node in module.nodes(ast.Attribute):
            is_called = call_of(module, node) is not None
            wanted = node.attr in _MISSING_MEMBERS or (is_called and node.attr in methods)
            if wanted and not _is_another_thing(site, module, node):
                return node.attr
            if node.attr in own and maker(project, module, node.value) == site.name:
                return node.attr
    return None


def _is_another_thing(site: Site, module: Module, node: ast.Attribute) -> bool:
    owner = site.file.project.resolve(module, node.value)
    return isinstance(owner, External | Package) or ast.unparse(node.value) == "self"


RECIPES: Recipes = {
    Recipe.DISTRIBUTION: _distribution,
}
