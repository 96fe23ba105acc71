"""Find where in a constructor a layer can be built that its methods used to create."""

import ast

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.editing.syntax import end_position, inside, position
from tfmigrate_rl.rules.sharing.agreement import Agreement
from tfmigrate_rl.rules.sharing.expressions import instance_name, own_attribute
from tfmigrate_rl.rules.sharing.sites import Kind
from tfmigrate_rl.rules.sharing.survey import Survey


def constructor_slot(survey: Survey, agreement: Agreement) -> tuple[ast.stmt, bool] | None:
    """A statement of the constructor, and whether the layer must be built before it."""
    first, sites = agreement.first, list(agreement.arguments)
    module = first.module
    cls = module.method_class(first.function)
    assert cls is not None
    own = [n for n in cls.body if isinstance(n, ast.FunctionDef) and n.name == "__init__"]
    if not own or any(site.module.method_class(site.function) is not cls for site in sites):
        return None
    body = own[-1].body
    # A variable draws its values when it is built, so moving it would reorder the draws.
    draws = first.kind is Kind.VARIABLE and not survey.project.is_rllib_model(
        Definition(module, cls)
    )
    returns = any(module.function(node) is own[-1] for node in module.nodes(ast.Return))
    renamed = instance_name(module, body[0]) != instance_name(module, first.node)
    if draws or returns or renamed or not agreement.has_global_class(first):
        return None

    reached = survey.calls.leading_to(
        [site.function for site in sites if site.function is not own[-1]]
    )
    nodes = {site.node for site in sites}

    def uses_layer(statement: ast.stmt) -> bool:
        return any(
            node in nodes
            or any(each.node in reached for each in survey.calls.callees.get(node, ()))
            for node in ast.walk(statement)
        )

    user = next(filter(uses_layer, body), None)
    values = agreement.arguments[first].nodes
    read = {own_attribute(module, node) for value in values for node in ast.walk(value)} - {None}
    stores = (x for x in inside(own[-1], ast.Attribute) if isinstance(x.ctx, ast.Store))
    if user and any(x.attr in read and end_position(x) > position(user) for x in stores):
        return None
    if user is body[0] and read:
        return None
    return (user, True) if user else (body[-1], False)
